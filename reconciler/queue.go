package reconciler

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/helmward/helmward/internal/schedule"
)

// queue is a controller's work queue, with the ways into it that are not watches.
type queue struct {
	items  atomic.Pointer[priorityqueue.PriorityQueue[reconcile.Request]]
	passes atomic.Uint64

	mu sync.Mutex
	// stillSince is when a check first saw work queued with the count of passes at stillAt.
	stillSince time.Time
	stillAt    uint64
}

// controllerOptions make a controller use this queue, with one more worker for a namespace that has no pass running.
func (q *queue) controllerOptions(workers int) controller.Options {
	build := func(
		name string, _ workqueue.TypedRateLimiter[reconcile.Request],
	) workqueue.TypedRateLimitingInterface[reconcile.Request] {
		items := priorityqueue.New(name, func(o *priorityqueue.Opts[reconcile.Request]) {
			o.RateLimiter = workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](50*time.Millisecond,
				10*time.Second)
		})
		items = newFairQueue(items, workers)
		q.items.Store(&items)
		return items
	}
	return controller.Options{MaxConcurrentReconciles: workers + 1, NewQueue: build}
}

func (q *queue) wake(key types.NamespacedName) {
	// A controller that has not started yet looks at everything when it does.
	if items := q.items.Load(); items != nil {
		(*items).Add(reconcile.Request{NamespacedName: key})
	}
}

// wakeWhenFetched returns what to pass as awaited the next time.
func (q *queue) wakeWhenFetched(ctx context.Context, key types.NamespacedName, fetched, awaited <-chan struct{}) <-chan struct{} {
	if fetched != nil && fetched != awaited {
		go func() {
			select {
			case <-fetched:
				q.wake(key)
			case <-ctx.Done():
			}
		}()
	}
	return fetched
}

// pollAt asks for a pass at the earliest of the times that are set. It gives way to any change.
func pollAt(times ...time.Time) reconcile.Result {
	result := reconcile.Result{Priority: new(handler.LowPriority)}
	if at := schedule.Earliest(times...); !at.IsZero() {
		result.RequeueAfter = max(time.Until(at), time.Millisecond)
	}
	return result
}

func (q *queue) depth() int {
	if items := q.items.Load(); items != nil {
		return (*items).Len()
	}
	return 0
}

func (q *queue) moved() {
	q.passes.Add(1)
}

// check fails when every call for as long as limit has found work queued and no pass finished.
func (q *queue) check(limit time.Duration) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	depth, passes := q.depth(), q.passes.Load()
	switch {
	case depth == 0:
		q.stillSince = time.Time{}
	case q.stillSince.IsZero() || passes != q.stillAt:
		q.stillSince, q.stillAt = time.Now(), passes
	case time.Since(q.stillSince) > limit:
		return fmt.Errorf("%d releases are queued, and none has moved for %s", depth, time.Since(q.stillSince).Round(time.Second))
	}
	return nil
}
