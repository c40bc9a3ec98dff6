package render

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apimachinery/pkg/api/resource"
)

// child is a process that renders, as its parent sees it.
type child struct {
	options   Options
	process   *exec.Cmd
	requests  *json.Encoder
	replies   *json.Decoder
	stderr    head
	exited    chan struct{}
	idleTimer *time.Timer
	// capabilities are the last that it was sent.
	capabilities *chartutil.Capabilities
}

func startChild(options Options) (*child, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	c := &child{options: options, process: exec.Command(self), exited: make(chan struct{})} //nolint:gosec // It is this program.
	// It inherits nothing of the environment, which may hold credentials. A C library would reserve addresses for
	// each thread, and those count against its cap.
	c.process.Env = []string{
		fmt.Sprintf("%s=%d %d", childVariable, options.Memory, options.Timeout),
		"GOMAXPROCS=1",
		"GODEBUG=memprofilerate=0",
		"MALLOC_ARENA_MAX=1",
	}
	c.process.Stderr = &c.stderr
	stdin, stdinErr := c.process.StdinPipe()
	stdout, stdoutErr := c.process.StdoutPipe()
	if err := errors.Join(stdinErr, stdoutErr); err != nil {
		return nil, err
	}
	if err := c.process.Start(); err != nil {
		return nil, err
	}
	c.requests, c.replies = json.NewEncoder(stdin), json.NewDecoder(stdout)
	go func() {
		_ = c.process.Wait() // What it has printed says more.
		close(c.exited)
	}()
	return c, nil
}

func (c *child) stop() {
	_ = c.process.Process.Kill() // It may have ended already.
	<-c.exited
}

func (c *child) alive() bool {
	select {
	case <-c.exited:
		return false
	default:
		return true
	}
}

var errTimeout = errors.New("timeout")

func (c *child) run(ctx context.Context, job Job) reply {
	ctx, cancel := context.WithTimeoutCause(ctx, c.options.Timeout, errTimeout)
	defer cancel()
	stopKilling := context.AfterFunc(ctx, c.stop)
	if job.Slow != nil {
		defer time.AfterFunc(time.Second, job.Slow).Stop()
	}
	end, err := c.exchange(job)
	killed := !stopKilling()
	if err == nil {
		end.Oversized = end.Oversized || killed
		return end
	}
	c.stop()
	return reply{Oversized: true, Error: c.exitCause(context.Cause(ctx), err)}
}

func (c *child) exchange(job Job) (reply, error) {
	next := request{Job: &job, Digest: job.Chart.Digest, HasLookup: job.Lookup != nil}
	if c.capabilities != job.Capabilities {
		c.capabilities, next.Capabilities = job.Capabilities, job.Capabilities
	}
	for {
		var got reply
		err := c.requests.Encode(next)
		if err == nil {
			err = c.replies.Decode(&got)
		}
		next = request{}
		switch {
		case err != nil:
			return got, err
		case got.NeedsChart:
			next.Chart, err = job.Chart.Encode()
		case got.Query != nil:
			var found map[string]any
			if found, err = job.Lookup(*got.Query); err == nil {
				next.Found, err = json.Marshal(found)
			}
		default:
			return got, nil
		}
		if err != nil {
			next.Failure = err.Error()
		}
	}
}

// exitCause says why a child gave no answer. What it printed is not passed on, as it may hold values.
func (c *child) exitCause(cause, err error) *Error {
	said := c.stderr.String()
	limit := func(format string, args ...any) *Error {
		return &Error{Stage: Limit, Message: fmt.Sprintf(format, args...)}
	}
	switch memory := resource.NewQuantity(c.options.Memory, resource.BinarySI); {
	case strings.Contains(said, "stack exceeds"):
		return limit("rendering recurses without end; look for a value or a template that passes itself to tpl")
	case strings.Contains(said, "out of memory") || strings.Contains(said, "cannot allocate memory"):
		return limit(
			"rendering needs more than %s of memory (--render-memory); look for a very long list or text, or a tpl that calls itself",
			memory)
	case errors.Is(cause, errTimeout):
		return limit(
			"rendering takes more than %s (--render-timeout); look for a very long loop, or a tpl that calls itself",
			c.options.Timeout)
	case cause != nil:
		return &Error{Stage: Unavailable, Message: "no time was left to render"}
	case c.process.ProcessState.ExitCode() > 0:
		return limit("rendering ended the renderer (%s); it may need more than %s of memory (--render-memory)",
			c.process.ProcessState, memory)
	default:
		return &Error{Stage: Unavailable, Message: fmt.Sprintf("the renderer was lost (%s): %v", c.process.ProcessState, err)}
	}
}

// head keeps the beginning of what is written to it.
type head struct{ kept bytes.Buffer }

func (h *head) Write(text []byte) (int, error) {
	const most = 4096
	h.kept.Write(text[:min(len(text), most-h.kept.Len())])
	return len(text), nil
}

func (h *head) String() string { return h.kept.String() }
