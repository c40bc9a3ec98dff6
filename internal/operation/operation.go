// Package operation runs actions in the background, so that one that waits holds no worker. It lets them be
// interrupted, and hands them over when the process ends.
package operation

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"
)

// Operation is an action on a goroutine of its own.
type Operation struct {
	*WaitControl
	done chan struct{}
	err  error
}

// Ended tells whether the action has returned.
func (o *Operation) Ended() bool {
	select {
	case <-o.done:
		return true
	default:
		return false
	}
}

// Err returns the result of an action that has ended.
func (o *Operation) Err() error {
	<-o.done
	return o.err
}

// Runner starts operations, and sees them to an end before the process stops. The zero value is ready for use.
type Runner struct {
	// ShutdownTimeout is how long a hook that is running may hold up the end of the process.
	ShutdownTimeout time.Duration

	mu      sync.Mutex
	running map[*Operation]struct{}
	closed  bool
	done    sync.WaitGroup
}

// Run starts an action, and returns when that has ended or first waits. From then on it calls notify whenever the
// action waits for something new, and when it ends. It returns nil, and runs nothing, if the process is stopping.
func (r *Runner) Run(options WaitOptions, notify func(), action func(*WaitControl) error) *Operation {
	waits := make(chan struct{})
	firstWait := sync.OnceFunc(func() { close(waits) })
	op := &Operation{done: make(chan struct{}), WaitControl: NewWaitControl(options, func() {
		firstWait()
		notify()
	})}
	started := r.start(op, func() {
		op.err = Recovering(func() error { return action(op.WaitControl) })
		close(op.done)
		select {
		case <-waits:
			notify()
		default:
		}
	})
	if !started {
		return nil
	}
	select {
	case <-op.done:
	case <-waits:
	}
	return op
}

func (r *Runner) start(op *Operation, run func()) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return false
	}
	if r.running == nil {
		r.running = map[*Operation]struct{}{}
	}
	r.running[op] = struct{}{}
	r.done.Go(func() {
		run()
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.running, op)
	})
	return true
}

// Recovering turns a panic into an error, so that one release's action cannot end the process for all.
func Recovering(run func() error) (err error) {
	defer func() {
		// The panic's own text is left out, as it may quote values.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error (%T); the reconciler's log has the stack", cause)
			log.Log.Error(err, "An action panicked", "stack", string(debug.Stack()))
		}
	}()
	return run()
}

// Start waits for the end of the process, which keeps its lease until this returns. Writes and hooks are finished.
// A wait for workloads is left to the next leader.
func (r *Runner) Start(ctx context.Context) error {
	<-ctx.Done()
	r.handOver(false)
	deadline := time.AfterFunc(r.ShutdownTimeout, func() {
		log.FromContext(ctx).Info("Leaving hooks that are still running to the next reconciler")
		r.handOver(true)
	})
	defer deadline.Stop()
	r.done.Wait()
	return nil
}

func (r *Runner) handOver(all bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	for op := range r.running {
		op.HandOver(all)
	}
}
