package cache

import (
	"context"
	"sync"
	"time"

	"github.com/helmward/helmward/internal/fair"
)

// runningFetch is a fetch that has been started, and may still be waiting for a slot.
type runningFetch struct {
	began time.Time
	done  chan struct{}
	// timeout is used only by the fetch's own goroutine.
	timeout *pausableTimer

	mu sync.Mutex
	// tenants are those that have asked for the result.
	tenants map[string]bool
	// onJoin, unless nil, is told of each new tenant.
	onJoin func(tenant string)
}

type runningFetchKey struct{}

// fetchOf returns the fetch whose context this is, or nil.
func fetchOf(ctx context.Context) *runningFetch {
	f, _ := ctx.Value(runningFetchKey{}).(*runningFetch)
	return f
}

// Holding calls work while it holds one of the slots. If ctx is that of a fetch, the wait does not count towards its
// timeout, and it takes the first slot that any namespace which wants the result is given. Such a ctx must not be used
// for two waits at once.
func Holding(ctx context.Context, slots *fair.Slots, work func() error) error {
	acquire := slots.Acquire
	if f := fetchOf(ctx); f != nil {
		acquire = func(ctx context.Context) (func(), error) { return f.acquire(ctx, slots) }
	}
	release, err := acquire(ctx)
	if err != nil {
		return err
	}
	defer release()
	return work()
}

// acquire stands in the line of every tenant of the fetch, so that none waits behind the work of another.
func (f *runningFetch) acquire(ctx context.Context, slots *fair.Slots) (release func(), err error) {
	waiting, leaveLines := context.WithCancel(ctx)
	defer leaveLines()
	granted := make(chan func())
	resume := f.pauseFor(func(tenant string) {
		go func() {
			release, err := slots.Acquire(fair.WithTenant(waiting, tenant))
			if err != nil {
				return
			}
			select {
			case granted <- release:
			case <-waiting.Done():
				release()
			}
		}()
	})
	defer resume()
	select {
	case release := <-granted:
		return release, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// pauseFor begins a wait. Until resume is called the timeout stands still, and enlist is called once for each tenant,
// including those that join meanwhile.
func (f *runningFetch) pauseFor(enlist func(tenant string)) (resume func()) {
	f.timeout.pause()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.onJoin = enlist
	for tenant := range f.tenants {
		enlist(tenant)
	}
	return func() {
		f.timeout.resume()
		f.mu.Lock()
		defer f.mu.Unlock()
		f.onJoin = nil
	}
}

func (f *runningFetch) join(tenant string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.tenants[tenant] {
		return
	}
	f.tenants[tenant] = true
	if f.onJoin != nil {
		f.onJoin(tenant)
	}
}

// wait reports whether the fetch ended in time. maxWait, unless zero, counts from when the fetch was asked for.
func (f *runningFetch) wait(ctx context.Context, maxWait time.Duration) bool {
	f.join(fair.Tenant(ctx))
	if outer := fetchOf(ctx); outer != nil {
		// Whoever wants the outer fetch wants this one too, and this one has a timeout of its own.
		resume := outer.pauseFor(f.join)
		defer resume()
	}
	if maxWait > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, f.began.Add(maxWait))
		defer cancel()
	}
	select {
	case <-f.done:
		return true
	case <-ctx.Done():
		return false
	}
}

// pausableTimer calls a function once it has run for so long, not counting its pauses.
type pausableTimer struct {
	timer   *time.Timer
	left    time.Duration
	resumed time.Time
}

func startTimer(length time.Duration, expired func()) *pausableTimer {
	return &pausableTimer{timer: time.AfterFunc(length, expired), left: length, resumed: time.Now()}
}

func (t *pausableTimer) pause() {
	t.timer.Stop()
	t.left -= time.Since(t.resumed)
}

func (t *pausableTimer) resume() {
	t.resumed = time.Now()
	t.timer.Reset(t.left)
}
