package render

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/helmward/helmward/internal/metrics"
)

const (
	// idleLife is how long a child with nothing to do is kept.
	idleLife = 2 * time.Minute
	// A child takes 14 MiB and most charts a few milliseconds, so jobs take turns with one child. Another is used
	// beside a job that has run for longestTurn, and by a job that has waited for longestWait.
	longestTurn = 250 * time.Millisecond
	longestWait = time.Second
	// firstTurn leaves a new child the time to start.
	firstTurn = 3 * longestTurn
)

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
	turn    chan struct{}
	slots   chan struct{}

	mu   sync.Mutex
	idle []*child
}

// NewPool returns a Pool. The program's main function must begin with ServeIfChild.
func NewPool(options Options) *Pool {
	return &Pool{options: options, turn: make(chan struct{}, 1), slots: make(chan struct{}, options.Workers)}
}

// Render runs a job.
func (p *Pool) Render(ctx context.Context, job Job) (*Result, *Error) {
	defer prometheus.NewTimer(metrics.RenderDuration).ObserveDuration()
	endTurn := p.awaitTurn(ctx)
	defer endTurn()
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
	turn := longestTurn
	if c.retirement == nil {
		turn = firstTurn
	}
	defer time.AfterFunc(turn, endTurn).Stop()
	end := c.run(ctx, job)
	if end.Bloated {
		c.stop()
	} else {
		p.keep(c)
	}
	return end.Result, end.Error
}

func (p *Pool) awaitTurn(ctx context.Context) (end func()) {
	select {
	case p.turn <- struct{}{}:
		return sync.OnceFunc(func() { <-p.turn })
	case <-time.After(longestWait):
	case <-ctx.Done():
	}
	return func() {}
}

// take prefers the child that was used last, so that the others run out.
func (p *Pool) take() (*child, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.idle) > 0 {
		c := p.idle[len(p.idle)-1]
		if p.idle = p.idle[:len(p.idle)-1]; c.retirement.Stop() && c.alive() {
			return c, nil
		}
	}
	return startChild(p.options)
}

func (p *Pool) keep(c *child) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c.retirement = time.AfterFunc(idleLife, c.stop)
	p.idle = append(p.idle, c)
}
