package render

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/helmward/helmward/internal/metrics"
)

// idleLife is how long a child with nothing to do is kept.
const idleLife = 2 * time.Minute

// Options are the caps of a Pool.
type Options struct {
	// Workers is the most children that run at a time.
	Workers int
	Timeout time.Duration
	// Memory is what each child may use, in bytes.
	Memory int64
}

// Pool starts children as they are needed, and reuses them. It is safe for concurrent use.
type Pool struct {
	options Options
	slots   chan struct{}

	mu   sync.Mutex
	idle []*child
}

// NewPool returns a Pool. The program's main function must begin with ServeIfChild.
func NewPool(options Options) *Pool {
	return &Pool{options: options, slots: make(chan struct{}, options.Workers)}
}

// Render runs a job.
func (p *Pool) Render(ctx context.Context, job Job) (*Result, *Error) {
	defer prometheus.NewTimer(metrics.RenderDuration).ObserveDuration()
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		return nil, &Error{Stage: Unavailable, Message: "every renderer is busy (--render-workers)"}
	}
	c, err := p.take()
	if err != nil {
		return nil, &Error{Stage: Unavailable, Message: fmt.Sprint("starting a renderer: ", err)}
	}
	end := c.run(ctx, job)
	if end.Oversized {
		c.stop()
	} else {
		p.keep(c)
	}
	return end.Result, end.Error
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
