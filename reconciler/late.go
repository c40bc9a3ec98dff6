package reconciler

import (
	"context"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/operation"
	"github.com/helmward/helmward/internal/release"
)

// lateRetry is the pause before a watch that could not read the objects begins again.
const lateRetry = 15 * time.Second

// lateWatch follows the objects of a revision whose wait has timed out. It only reads, and holds no worker.
type lateWatch struct {
	record     types.UID
	revision   int
	generation int64
	cancel     context.CancelFunc
	// One of these is set when the watch ends by itself.
	ready, failed atomic.Bool
}

// watchLate keeps a watch running for as long as the last revision may still succeed. The watch wakes the release.
func (p *pass) watchLate(ctx context.Context) {
	awaited, watch := p.facts.AwaitedLate(), p.state.lateWatch
	current := watch != nil && awaited != nil && watch.record == awaited.UID && watch.generation == p.facts.Generation
	if current && !watch.failed.Load() {
		return
	}
	p.state.endLateWatch()
	if awaited == nil || p.facts.Running != nil {
		return
	}
	session, err := p.openSession()
	if err != nil {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	watch = &lateWatch{record: awaited.UID, revision: awaited.Revision, generation: p.facts.Generation, cancel: cancel}
	p.state.lateWatch = watch
	key, options := p.key(), p.lateOptions()
	go func() {
		err := operation.Recovering(func() error { return session.AwaitLate(ctx, options) })
		if err != nil && ctx.Err() == nil {
			log.FromContext(ctx).V(1).Info("Cannot follow the objects of a revision that has timed out", "error", err.Error())
			select {
			case <-ctx.Done():
			case <-time.After(lateRetry):
			}
		}
		if ctx.Err() == nil {
			watch.ready.Store(err == nil)
			watch.failed.Store(err != nil)
			p.queue.wake(key)
		}
	}()
}

func (p *pass) lateOptions() release.LateOptions {
	spec := p.facts.Spec
	return release.LateOptions{
		Jobs: spec.WaitForJobs, Rules: spec.HealthCheckExprs, Ignore: ptr.Deref(spec.DriftDetection, v1.DriftDetection{}).Ignore,
	}
}

// readyLate returns the revision whose objects the watch has seen ready, or 0.
func (s *cachedState) readyLate() int {
	if s.lateWatch != nil && s.lateWatch.ready.Load() {
		return s.lateWatch.revision
	}
	return 0
}

func (s *cachedState) endLateWatch() {
	if s.lateWatch != nil {
		s.lateWatch.cancel()
		s.lateWatch = nil
	}
}
