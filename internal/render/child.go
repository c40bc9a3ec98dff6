package render

import (
	"bytes"
	"cmp"
	"context"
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
	pipe      pipe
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
		"GOGC=60",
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
	c.pipe = newPipe(stdin, stdout)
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

var errWallTime = errors.New("the wall time is over")

func (c *child) run(ctx context.Context, first request, wallTime time.Duration) reply {
	ctx, cancel := context.WithTimeoutCause(ctx, wallTime, errWallTime)
	defer cancel()
	stopKilling := context.AfterFunc(ctx, c.stop)
	asked := &lookups{find: first.Job.Lookup, memory: c.options.Memory}
	end, err := c.exchange(ctx, first, asked)
	killed := !stopKilling()
	if err == nil {
		end.Oversized = end.Oversized || killed
		return end
	}
	c.stop()
	failed, _ := errors.AsType[*Error](err)
	if failed = cmp.Or(failed, c.exceeded()); failed != nil {
		return reply{Oversized: true, Error: failed}
	}
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, errWallTime) || c.process.ProcessState.ExitCode() == exitAbandoned:
		failed = outOfWallTime(wallTime, asked)
	case cause != nil:
		failed = unavailable("no time was left to render")
	default:
		failed = unavailable("the renderer was lost (%s): %v", c.process.ProcessState, err)
	}
	return reply{Oversized: true, Error: failed}
}

func (c *child) exchange(ctx context.Context, next request, asked *lookups) (reply, error) {
	job := next.Job
	next.Digest, next.Weight, next.HasLookup = job.Chart.Digest, job.Chart.Size, job.Lookup != nil
	if c.capabilities != job.Capabilities {
		c.capabilities, next.Capabilities = job.Capabilities, job.Capabilities
	}
	err := send(c.pipe, next)
	for err == nil {
		got, receiveErr := receive[reply](c.pipe)
		switch {
		case receiveErr != nil:
			return got, receiveErr
		case got.NeedsChart:
			err = job.Chart.Encode(c.pipe.out)
		case got.Query != nil:
			if next, err = asked.answer(ctx, *got.Query); err == nil {
				err = send(c.pipe, next)
			}
		default:
			return got, nil
		}
	}
	if isTooDeep(err) {
		return reply{}, tooDeep()
	}
	return reply{}, err
}

// exceeded returns the cap that has ended a child, or nil. What it printed is not passed on, as it may hold values.
func (c *child) exceeded() *Error {
	said, code := c.stderr.String(), c.process.ProcessState.ExitCode()
	switch memory := resource.NewQuantity(c.options.Memory, resource.BinarySI); {
	case strings.Contains(said, "stack exceeds"):
		return overLimit("rendering recurses without end; look for a value or a template that passes itself to tpl")
	case strings.Contains(said, "out of memory") || strings.Contains(said, "cannot allocate memory"):
		return overLimit(
			"rendering needs more than %s of memory (--render-memory); look for a very long list or text, or a tpl that calls itself",
			memory)
	case code == exitCPUTime:
		return overLimit(
			"rendering takes more than %s of CPU time (--render-timeout); look for a very long loop, or a tpl that calls itself",
			c.options.Timeout)
	case code == exitTooDeep:
		return tooDeep()
	case code > 0 && code != exitAbandoned:
		return overLimit("rendering ended the renderer (%s); it may need more than %s of memory (--render-memory)",
			c.process.ProcessState, memory)
	default:
		return nil
	}
}

// outOfWallTime names what a job has waited for. It stayed within its CPU time, so the chart is not blamed.
func outOfWallTime(wallTime time.Duration, asked *lookups) *Error {
	failed := unavailable("rendering did not end within %s, as the renderer got too little CPU time; "+
		"the node is busy, or the pod's CPU limit is low", wallTime)
	if asked.waited > wallTime/2 {
		failed = unavailable("rendering did not end within %s, as it waited %s for the API server to answer lookup (calls: %d)",
			wallTime, asked.waited.Round(time.Second), asked.count)
	}
	failed.RetryAfter = wallTime
	return failed
}

// head keeps the beginning of what is written to it.
type head struct{ kept bytes.Buffer }

func (h *head) Write(text []byte) (int, error) {
	const most = 4096
	h.kept.Write(text[:min(len(text), most-h.kept.Len())])
	return len(text), nil
}

func (h *head) String() string { return h.kept.String() }
