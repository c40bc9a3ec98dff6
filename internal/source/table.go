package source

import (
	"context"
	"sync"
	"time"

	"github.com/helmward/helmward/internal/lru"
	"github.com/helmward/helmward/internal/metrics"
)

// Freshness says which cached answers will do, and how long to wait for another.
type Freshness struct {
	// MaxAge is the age at which an answer is fetched again. Failures are fetched again sooner.
	MaxAge time.Duration
	// Since, unless zero, asks for the answer of a fetch that began no earlier.
	Since time.Time
	// Patience, unless zero, ends the wait once the fetch has run this long. The caller's context ends it too.
	Patience time.Duration
	// LastGood takes the last good answer, however old, without asking the source.
	LastGood bool
}

const (
	firstRetry   = time.Second
	longestRetry = time.Minute
	// cellWeight is what an entry costs with nothing in it, so that failures are bounded too.
	cellWeight = 4 << 10
)

// table holds the latest answer for each key, and runs one fetch at a time for each, in the background.
type table[T any] struct {
	background context.Context //nolint:containedctx // Fetches outlive the requests that start them.
	kind       string
	timeout    time.Duration
	weigh      func(T) int64
	*memory
}

// memory is a budget that tables share, so that a kind of source that is not in use takes none of it.
type memory struct {
	mu    sync.Mutex
	cells *lru.Cache[string, resident]
}

// resident is a cell of any table.
type resident interface {
	expiry(maxAge time.Duration) time.Time
}

func newMemory(budget int64) *memory {
	return &memory{cells: lru.New[string, resident](budget, nil)}
}

type cell[T any] struct {
	mu       sync.Mutex
	restored bool
	latest   answer[T]
	began    time.Time
	failures int
	flight   *flight
}

type flight struct {
	began time.Time
	done  chan struct{}
}

// answer is the last good value, if there ever was one, and how the last fetch ended.
type answer[T any] struct {
	value T
	has   bool
	err   *Error
	ended time.Time
	Expiry
}

// usable tells whether the value may be used: it is current, or the source is only unreachable.
func (a answer[T]) usable() bool {
	return a.has && (a.err == nil || a.err.Kind == Unreachable)
}

// job is how to get the value of one key.
type job[T any] struct {
	key string
	// what names the value in messages.
	what string
	// fetch gets the zero value as previous when there is none.
	fetch func(ctx context.Context, previous T) (T, *Error)
	// restore, unless nil, finds the last good value of an earlier process.
	restore func() (T, bool)
	// immutable values are fetched once.
	immutable bool
	// local values come from no source, and are not counted.
	local bool
}

// newTable takes the kind under which its fetches are counted.
func newTable[T any](background context.Context, kind string, timeout time.Duration, shared *memory, weigh func(T) int64) *table[T] {
	return &table[T]{background: background, kind: kind, timeout: timeout, weigh: weigh, memory: shared}
}

func (t *table[T]) get(ctx context.Context, fresh Freshness, j job[T]) answer[T] {
	c := t.cell(j.key)
	for own := false; ; {
		c.mu.Lock()
		if !c.restored && j.restore != nil {
			if c.latest.value, c.latest.has = j.restore(); c.latest.has {
				t.cells.Put(j.key, c, cellWeight+t.weigh(c.latest.value))
			}
		}
		c.restored = true
		latest := c.latest
		if j.immutable && latest.has {
			c.mu.Unlock()
			return latest
		}
		latest.At = c.expiry(fresh.MaxAge)
		if own || c.satisfies(fresh, latest.At) {
			c.mu.Unlock()
			return latest
		}
		if c.flight == nil {
			c.flight = &flight{began: time.Now(), done: make(chan struct{})}
			go t.run(c, j, latest.value) //nolint:contextcheck // The fetch must go on when this caller gives up.
		}
		running := c.flight
		c.mu.Unlock()

		if !running.await(ctx, fresh.Patience) {
			// While a failing source is tried again, its failure stands.
			if latest.err == nil {
				latest.err = failure(Pending, PartURL, "%s is still being fetched", j.what)
			}
			latest.Expiry = Expiry{Fetched: running.done}
			return latest
		}
		own = !running.began.Before(fresh.Since)
	}
}

func (t *table[T]) cell(key string) *cell[T] {
	t.mu.Lock()
	defer t.mu.Unlock()
	found, _ := t.cells.Get(key)
	c, ok := found.(*cell[T])
	if !ok {
		c = &cell[T]{}
		t.cells.Put(key, c, cellWeight)
	}
	return c
}

func (c *cell[T]) expiry(maxAge time.Duration) time.Time {
	if err := c.latest.err; err != nil {
		maxAge = max(err.retryAfter, min(maxAge, longestRetry, firstRetry<<min(c.failures-1, 10)))
	}
	return c.latest.ended.Add(maxAge)
}

func (c *cell[T]) satisfies(fresh Freshness, expiry time.Time) bool {
	now := time.Now()
	switch {
	case fresh.LastGood && c.latest.usable():
		return true
	case c.latest.err != nil && now.Before(c.latest.ended.Add(c.latest.err.retryAfter)):
		return true
	default:
		return !c.latest.ended.IsZero() && now.Before(expiry) && !c.began.Before(fresh.Since)
	}
}

func (t *table[T]) run(c *cell[T], j job[T], previous T) {
	ctx, cancel := context.WithTimeoutCause(t.background, t.timeout,
		failure(Unreachable, PartURL, "%s: timeout: no complete answer within %s", j.what, t.timeout))
	defer cancel()
	value, err := guarded(ctx, j, previous)
	if late := asError(context.Cause(ctx)); err != nil && late != nil {
		err = late
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if !j.local {
		metrics.Fetches.WithLabelValues(t.kind, err.result()).Inc()
		metrics.FetchDuration.WithLabelValues(t.kind).Observe(time.Since(c.flight.began).Seconds())
	}
	c.began, c.latest.ended, c.latest.err = c.flight.began, time.Now(), err
	if err == nil {
		c.latest.value, c.latest.has, c.failures = value, true, 0
	} else {
		c.failures++
	}
	if c.latest.has {
		t.cells.Put(j.key, c, cellWeight+t.weigh(c.latest.value))
	}
	close(c.flight.done)
	c.flight = nil
}

// guarded keeps a parser that panics on what one source sent from ending the process for all.
func guarded[T any](ctx context.Context, j job[T], previous T) (value T, err *Error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = failure(BadChart, PartURL, "%s could not be read: %v", j.what, cause)
		}
	}()
	return j.fetch(ctx, previous)
}

func (f *flight) await(ctx context.Context, patience time.Duration) bool {
	if patience > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, f.began.Add(patience))
		defer cancel()
	}
	select {
	case <-f.done:
		return true
	case <-ctx.Done():
		return false
	}
}
