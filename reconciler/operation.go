package reconciler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/helmward/helmward/internal/helm"
)

// operation is a Helm action on a goroutine of its own. It holds a worker only until it first has to wait.
type operation struct {
	step step
	// records names the Helm release, which is another if the HelmRelease was made anew meanwhile.
	records string
	session *helm.Session
	pace    *helm.Pace
	// before is the last revision when it began.
	before int

	done chan struct{}
	err  error
}

// start runs an action, and returns when that has ended or waits.
func (p *pass) start(ctx context.Context, next step, run func(*helm.Pace) error) {
	key, queue, parked := client.ObjectKeyFromObject(p.release), p.queue, make(chan struct{})
	park := sync.OnceFunc(func() { close(parked) })
	op := &operation{step: next, records: recordsOf(p.release), session: p.session, before: lastRevision(p.seen.history), done: make(chan struct{})}
	op.pace = helm.NewPace(next.patience, func() {
		park()
		queue.wake(key)
	})
	logger, events, began := log.FromContext(ctx).WithValues("action", next.action, "why", cmp.Or(next.mark.Message, next.message)), p.events(), time.Now()
	if !p.operations.start(op, func() {
		logger.V(1).Info("An action begins")
		op.err = guarded(func() error { return run(op.pace) })
		for _, warning := range op.session.Warnings() {
			events.repeat(context.WithoutCancel(ctx), corev1.EventTypeWarning, reasonWarning, warning)
		}
		if op.err != nil {
			logger = logger.WithValues("error", op.err.Error())
		}
		logger.Info("An action has ended", "result", op.count(began), "revision", lastRevision(op.session.History()))
		close(op.done)
		select {
		case <-parked:
			queue.wake(key)
		default:
		}
	}) {
		return
	}
	p.memo.operation = op
	select {
	case <-op.done:
	case <-parked:
	}
}

// guarded keeps a panic in one release's action from ending the process for all.
func guarded(run func() error) (err error) {
	defer func() {
		// The panic's own text is left out, as it may quote values.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error (%T); the reconciler's log has the stack", cause)
			log.Log.Error(err, "An action panicked", "stack", string(debug.Stack()))
		}
	}()
	return run()
}

func (o *operation) ended() bool {
	select {
	case <-o.done:
		return true
	default:
		return false
	}
}

func (o *operation) observe() *running {
	patience, interrupted := o.pace.State()
	return &running{step: o.step, waitingFor: o.pace.WaitingFor(), patience: patience, interrupted: interrupted != ""}
}

// collect takes in the end of the operation. A failure that made a failed revision is told by that revision.
func (m *memo) collect() {
	op := m.operation
	m.operation = nil
	last := op.session.History().Last()
	recorded := last != nil && (last.Revision > op.before || op.step.action == resume) && last.Status == helm.Failed
	if _, interrupted := op.pace.State(); op.err == nil || recorded || interrupted != "" || errors.Is(op.err, helm.ErrHandedOver) {
		m.setback = nil
		return
	}
	m.setBack(op.step, op.err)
}

func lastRevision(history helm.History) int {
	if last := history.Last(); last != nil {
		return last.Revision
	}
	return 0
}
