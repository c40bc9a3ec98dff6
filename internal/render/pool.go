package render

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/helmward/helmward/internal/adoption"
	"github.com/helmward/helmward/internal/fair"
	"github.com/helmward/helmward/internal/metrics"
)

const (
	// idleLife is how long a child with nothing to do is kept.
	idleLife = 2 * time.Minute
	// slowAfter is when a job counts as slow. Small charts in a burst wait and render for much less.
	slowAfter = time.Second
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

	mu   sync.Mutex
	idle []*child
}

// NewPool returns a Pool. The program's main function must begin with ServeIfChild.
func NewPool(options Options) *Pool {
	return &Pool{options: options, wallTime: options.wallTime(), slots: fair.NewSlots(options.Workers, 1)}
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
	release, err := p.slots.Acquire(ctx)
	if err != nil {
		return reply{Error: unavailable("every renderer that this namespace may use is busy (--render-workers)")}
	}
	defer release()
	c, err := p.take()
	if err != nil {
		return reply{Error: unavailable("starting a renderer: %v", err)}
	}
	end := c.run(ctx, first, p.wallTime)
	if end.Oversized {
		c.stop()
	} else {
		p.keep(c)
	}
	return end
}

// take prefers the child that was used last, so that the others stay idle and end.
func (p *Pool) take() (*child, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.idle) > 0 {
		c := p.idle[len(p.idle)-1]
		p.idle = p.idle[:len(p.idle)-1]
		if c.idleTimer.Stop() && c.alive() {
			return c, nil
		}
	}
	return startChild(p.options)
}

func (p *Pool) keep(c *child) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c.idleTimer = time.AfterFunc(idleLife, c.stop)
	p.idle = append(p.idle, c)
}
