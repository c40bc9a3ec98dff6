package reconciler

import (
	"cmp"
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/decide"
	"github.com/helmward/helmward/internal/metrics"
	"github.com/helmward/helmward/internal/operation"
	"github.com/helmward/helmward/internal/record"
	"github.com/helmward/helmward/internal/release"
	"github.com/helmward/helmward/internal/vouch"
)

// action is a call of the executor in the background. It holds a worker only until it first has to wait.
type action struct {
	*operation.Operation
	decision decide.Decision
	// records names the Helm release. If the HelmRelease is made anew meanwhile, it may name another.
	records string
	session *release.Session
	// before is the history when the action began.
	before record.History
}

// start runs an action, and returns when that has ended or waits.
func (p *pass) start(ctx context.Context, next decide.Decision, session *release.Session, run work) {
	// A request that is cut off would leave its outcome unknown, so an action is ended only through its WaitControl.
	ctx = context.WithoutCancel(ctx)
	key, queue, events := p.key(), p.queue, p.events()
	a := &action{decision: next, records: recordsOf(p.facts.HelmRelease), session: session, before: p.facts.History}
	logger := log.FromContext(ctx).WithValues("action", next.Action, "why", cmp.Or(next.Mark.Message, next.Message))
	a.Operation = p.runner.Run(next.Wait, func() { queue.wake(key) }, func(control *operation.WaitControl) error {
		logger.V(1).Info("An action begins", "state", next.State)
		began := time.Now()
		metrics.RunningActions.Inc()
		err := operation.Recovering(func() error { return run(ctx, control) })
		metrics.RunningActions.Dec()
		result := resultOf(next.Action, session.History(), err)
		metrics.Actions.WithLabelValues(string(next.Action), string(next.Mark.Cause), result).Inc()
		metrics.ActionDuration.WithLabelValues(string(next.Action)).Observe(time.Since(began).Seconds())
		for _, warning := range session.Warnings() {
			events.repeat(ctx, corev1.EventTypeWarning, reasonWarning, warning)
		}
		if err != nil {
			logger = logger.WithValues("error", session.Describe(err))
		}
		logger.Info("An action has ended", "result", result, "revision", session.History().LastRevision())
		return err
	})
	if a.Operation == nil {
		return
	}
	p.state.action = a
	if a.deployedSomething() && p.state.activity != nil {
		*p.state.activity = p.state.activity.Started()
	}
}

// deployedSomething is true if the action has put what the spec asks for on a record, or is about to.
func (a *action) deployedSomething() bool {
	fromSpec := a.decision.IsNewChange || a.decision.Action == decide.Adopt
	recorded := !a.Ended() || a.Err() == nil || a.session.History().LastRevision() > a.before.LastRevision()
	return fromSpec && a.decision.Action != decide.MarkFailed && recorded
}

// resultOf says in a word how an action has ended.
func resultOf(kind decide.Action, history record.History, err error) string {
	switch {
	case errors.Is(err, operation.ErrHandedOver) || errors.Is(err, cluster.ErrFenced):
		return "handed-over"
	case errors.Is(err, operation.ErrInterrupted):
		return "interrupted"
	case err != nil || kind == decide.Test && history.Last().Outcome != record.TestsPassed:
		return "failed"
	default:
		return "succeeded"
	}
}

// collectAction takes in the end of the action. It remembers a failure only if the records do not tell of it.
func (s *cachedState) collectAction() {
	a, err := s.action, s.action.Err()
	s.action = nil
	if applied := a.session.Applied(); applied != nil && s.objects != nil {
		s.objects.applied = applied
	}
	kind, last := a.decision.Action, a.session.History().Last()
	// The deletion of a namespace may have removed some records first. An uninstall is trusted to be complete only if
	// the newest record that it found was deployed.
	sawAll := kind == decide.Uninstall && a.before.Last().Status == record.Deployed
	s.objectsDeleted = s.objectsDeleted || err == nil && (sawAll || kind == decide.Sweep)

	slot := a.decision.FailureSlot()
	tookUp := kind == decide.Resume || kind == decide.FinishLate && last != nil && last.Outcome != record.TimedOut
	recorded := last != nil && last.Status == record.Failed && (last.Revision > a.before.LastRevision() || tookUp)
	if kind == decide.FinishLate && (err == nil || recorded) {
		s.endLateWatch() // If the objects were not ready after all, another watch begins.
	}
	if err == nil || recorded || errors.Is(err, operation.ErrInterrupted) || errors.Is(err, operation.ErrHandedOver) {
		delete(s.failures, slot)
		return
	}
	failure := decide.Failure{Key: a.decision.Key, Message: a.session.Describe(err), Count: 1, At: time.Now()}
	failure.Unvouched = vouch.ErrorIn(err)
	if before := s.failures[slot]; before.Key == failure.Key {
		failure.Count += before.Count
	}
	if s.failures == nil {
		s.failures = map[decide.FailureSlot]decide.Failure{}
	}
	s.failures[slot] = failure
}
