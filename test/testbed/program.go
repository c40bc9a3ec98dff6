package testbed

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Program is a process that runs beside the control plane.
type Program struct {
	// Health and Metrics are the URLs of a Helmward's two plain servers.
	Health, Metrics string

	command *exec.Cmd
	log     string
	exited  chan struct{}
}

// Launch starts a Helmward, such as "reconciler", and does not wait for it.
func (c *Cluster) Launch(args ...string) (*Program, error) {
	health, metrics := FreeAddress(), FreeAddress()
	p, err := c.launch(c.Binary, append(args, "--health-addr="+health, "--metrics-addr="+metrics)...)
	if err == nil {
		p.Health, p.Metrics = "http://"+health, "http://"+metrics
	}
	return p, err
}

func (c *Cluster) launch(program string, args ...string) (*Program, error) {
	log, err := os.CreateTemp(c.Dir, "*.log")
	if err != nil {
		return nil, err
	}
	p := &Program{command: c.Command(program, args...), log: log.Name(), exited: make(chan struct{})}
	p.command.Stdout, p.command.Stderr = log, log
	if err := errors.Join(p.command.Start(), log.Close()); err != nil {
		return nil, err
	}
	go func() {
		_ = p.command.Wait() // ExitCode tells.
		close(p.exited)
	}()
	return p, nil
}

// Run starts a Helmward, and returns when it is ready.
func (c *Cluster) Run(args ...string) (*Program, error) {
	p, err := c.Launch(args...)
	if err != nil {
		return nil, err
	}
	if err := Until(func() (bool, error) {
		select {
		case <-p.exited:
			return false, errors.New("it has exited")
		default:
			return p.Answers("/readyz"), nil
		}
	}); err != nil {
		p.Kill()
		return nil, fmt.Errorf("helmward %s is not ready: %w\n%s", args[0], err, p.Log())
	}
	return p, nil
}

// Reconciler runs one that needs no lease, and that settles as quickly as it can unless the flags say otherwise.
func (c *Cluster) Reconciler(flags ...string) (*Program, error) {
	return c.Run(append([]string{"reconciler", "--leader-elect=false", "--settle-time=1s"}, flags...)...)
}

// Controllers runs some of the controllers of kube-controller-manager.
func (c *Cluster) Controllers(names ...string) (*Program, error) {
	return c.launch(c.Asset("kube-controller-manager"), "--kubeconfig="+c.Kubeconfig, "--leader-elect=false", "--secure-port=0",
		"--kube-api-qps=1000", "--controllers="+strings.Join(names, ","))
}

// Answers tells whether a probe passes.
func (p *Program) Answers(path string) bool {
	response, err := http.Get(p.Health + path)
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

// Log returns all that the program has printed.
func (p *Program) Log() string {
	content, _ := os.ReadFile(p.log)
	return string(content)
}

// PID is the number of the process.
func (p *Program) PID() int {
	return p.command.Process.Pid
}

// Exited is closed when the program has ended.
func (p *Program) Exited() <-chan struct{} {
	return p.exited
}

// ExitCode waits for the program to end.
func (p *Program) ExitCode() int {
	<-p.exited
	return p.command.ProcessState.ExitCode()
}

// Kill is kill -9.
func (p *Program) Kill() {
	_ = p.command.Process.Kill() // It may have ended already.
	<-p.exited
}

// Terminate sends SIGTERM, and does not wait.
func (p *Program) Terminate() {
	_ = p.command.Process.Signal(syscall.SIGTERM)
}

// Freeze stops the program as a stalled node would.
func (p *Program) Freeze() {
	_ = p.command.Process.Signal(syscall.SIGSTOP)
}

// Thaw undoes Freeze.
func (p *Program) Thaw() {
	_ = p.command.Process.Signal(syscall.SIGCONT)
}

// Until waits, for up to a minute, for a condition.
func Until(done func() (bool, error)) error {
	return wait.PollUntilContextTimeout(context.Background(), 25*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) { return done() })
}

// handedOut has the ports that FreeAddress has returned, as their programs may not be listening yet.
var handedOut sync.Map

// FreeAddress returns a loopback address on which nothing listens. Its port is below those that the kernel hands to
// outgoing connections, which could take it in the meantime.
func FreeAddress() string {
	for {
		port := 10000 + rand.IntN(20000)
		if _, used := handedOut.LoadOrStore(port, true); used {
			continue
		}
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
		if err == nil && listener.Close() == nil {
			return listener.Addr().String()
		}
	}
}
