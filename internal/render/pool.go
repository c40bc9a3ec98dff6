package render

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/helmward/helmward/internal/adoption"
	"github.com/helmward/helmward/internal/fair"
	"github.com/helmward/helmward/internal/lru"
	"github.com/helmward/helmward/internal/metrics"
)

const (
	// idleLife is how long a child with nothing to do is kept.
	idleLife = 2 * time.Minute
	// slowAfter is when a job counts as slow. Small charts in a burst wait and render for much less.
	slowAfter = time.Second
	// A job waits so long for a busy child before it starts another. Starting one takes as long as rendering several
	// small charts, and each holds its own memory. A job waits longer behind those of its own namespace.
	waitBehindOthers, waitBehindOwn = 100 * time.Millisecond, 2 * time.Second
)

// Options are the caps of a Pool.
type Options struct {
	// Workers is the most children that run at a time. The last of them is only for a tenant that has none.
	Workers int
	// Timeout is the CPU time that a job may use.
	Timeout time.Duration
	// Memory is what each child may use, in bytes.
	Memory int64
}

// wallTime is how long a job may take however little CPU time it gets.
func (o Options) wallTime() time.Duration {
	return max(6*o.Timeout, time.Minute)
}

// Pool starts children as they are needed, and reuses them. It is safe for concurrent use.
type Pool struct {
	options  Options
	wallTime time.Duration
	slots    *fair.Slots

	crds *lru.Cache[string, *parsedCRDs]

	mu   sync.Mutex
	idle []*child
	// busy counts the children at work by tenant.
	busy map[string]int
	// freed is closed and replaced whenever a child is no longer busy.
	freed chan struct{}
}

// NewPool returns a Pool. The program's main function must begin with ServeIfChild.
func NewPool(options Options) *Pool {
	return &Pool{
		options: options, wallTime: options.wallTime(), slots: fair.NewSlots(options.Workers, 1),
		crds: lru.New[string, *parsedCRDs](keptCRDs, nil), busy: map[string]int{}, freed: make(chan struct{}),
	}
}

// Render runs a job for the context's tenant.
func (p *Pool) Render(ctx context.Context, job Job) (*Result, *Error) {
	defer prometheus.NewTimer(metrics.RenderDuration).ObserveDuration()
	end := p.run(ctx, request{Job: &job})
	return end.Result, end.Error
}

// Compare tells how a stored revision differs from the chart, the values and the steps of a job. It has the caps of
// Render. Its errors quote no values.
func (p *Pool) Compare(ctx context.Context, stored adoption.Revision, job Job) (*adoption.Comparison, *Error) {
	end := p.run(ctx, request{Job: &job, Stored: &stored})
	return end.Comparison, end.Error
}

func (p *Pool) run(ctx context.Context, first request) reply {
	if slow := first.Job.Slow; slow != nil {
		defer time.AfterFunc(slowAfter, slow).Stop()
	}
	arrived, tenant := time.Now(), fair.Tenant(ctx)
	release, err := p.slots.Acquire(ctx)
	if err != nil {
		return reply{Error: unavailable("every renderer that this namespace may use is busy (--render-workers)")}
	}
	defer release()
	c, err := p.take(ctx, tenant, arrived)
	if err != nil {
		return reply{Error: unavailable("no time was left to render")}
	}
	defer func() { p.giveBack(tenant, c) }()
	if c == nil {
		if c, err = startChild(p.options); err != nil {
			return reply{Error: unavailable("starting a renderer: %v", err)}
		}
	}
	first.CachedCRDs, _ = p.crds.Get(first.Job.Chart.Digest)
	end := c.run(ctx, first, p.wallTime)
	if end.Oversized {
		c.stop()
	}
	p.shareCRDs(first, end)
	return end
}

// take returns an idle child, or nil if the caller is to start one. It prefers the child that was used last, so that
// the others stay idle and end.
func (p *Pool) take(ctx context.Context, tenant string, arrived time.Time) (*child, error) {
	// With two CPUs, more children do not render faster, so the time spent waiting for a slot does not count.
	if runtime.GOMAXPROCS(0) <= 2 {
		arrived = time.Now()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.awaitIdle(ctx, tenant, arrived)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	p.busy[tenant]++
	for len(p.idle) > 0 {
		c := p.idle[len(p.idle)-1]
		p.idle = p.idle[:len(p.idle)-1]
		if c.idleTimer.Stop() && c.alive() {
			return c, nil
		}
	}
	return nil, nil
}

// awaitIdle returns when a child is idle, or none is busy, or the job has waited long enough. The caller holds the lock.
func (p *Pool) awaitIdle(ctx context.Context, tenant string, since time.Time) {
	for len(p.idle) == 0 && len(p.busy) > 0 && ctx.Err() == nil {
		left := waitBehindOthers - time.Since(since)
		if p.busy[tenant] > 0 {
			left = waitBehindOwn - time.Since(since)
		}
		if left <= 0 {
			return
		}
		freed := p.freed
		p.mu.Unlock()
		select {
		case <-freed:
		case <-time.After(left):
		case <-ctx.Done():
		}
		p.mu.Lock()
	}
}

// giveBack follows each take that succeeds. The child may be nil, or have ended.
func (p *Pool) giveBack(tenant string, c *child) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if c != nil && c.alive() {
		c.idleTimer = time.AfterFunc(idleLife, c.stop)
		p.idle = append(p.idle, c)
	}
	if p.busy[tenant]--; p.busy[tenant] == 0 {
		delete(p.busy, tenant)
	}
	close(p.freed)
	p.freed = make(chan struct{})
}
