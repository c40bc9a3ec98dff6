// Package cache keeps what was fetched from sources, in memory and on disk, and decides when to fetch it again.
// Callers that want the same value share one fetch, which runs in the background.
package cache

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/helmward/helmward/internal/fair"
	"github.com/helmward/helmward/internal/lru"
	"github.com/helmward/helmward/internal/metrics"
	"github.com/helmward/helmward/internal/source/failure"
)

// Freshness says which cached results are acceptable, and how long to wait for a new one.
type Freshness struct {
	// MaxAge is the age at which a result is fetched again. Failures are fetched again sooner.
	MaxAge time.Duration
	// Since, unless zero, requires the result of a fetch that began at or after this time.
	Since time.Time
	// Patience, unless zero, ends the wait once the fetch is this old. The caller's context ends it too.
	Patience time.Duration
	// LastGood accepts the last successful result, however old, without asking the source.
	LastGood bool
}

// NotBefore returns a Freshness that also requires the result of a fetch that began at or after a time.
func (f Freshness) NotBefore(since time.Time) Freshness {
	if f.Since.Before(since) {
		f.Since = since
	}
	return f
}

// Expiry says when a result, successful or not, may change.
type Expiry struct {
	// At is the time from which a request causes a new fetch. It is zero if the result cannot change.
	At time.Time
	// Fetched, unless nil, is closed when the fetch that is running has ended.
	Fetched <-chan struct{}
}

// And returns the Expiry of a result that is built from two others: it expires as soon as either does.
func (e Expiry) And(other Expiry) Expiry {
	otherIsSooner := !other.At.IsZero() && other.At.Before(e.At)
	if e.At.IsZero() || otherIsSooner {
		e.At = other.At
	}
	e.Fetched = cmp.Or(e.Fetched, other.Fetched)
	return e
}

const (
	firstRetry = time.Second
	// LongestRetry is the longest backoff after a failure, unless the server asks for more.
	LongestRetry = time.Minute
	// EntryOverhead is added to the size of each entry, so that the budget also bounds entries that hold only an error.
	EntryOverhead = 4 << 10
)

// Cache holds the latest result for each key, and runs at most one fetch at a time for each key.
// It is safe for concurrent use.
type Cache[T any] struct {
	background context.Context //nolint:containedctx // Fetches outlive the requests that start them.
	kind       string
	timeout    time.Duration
	size       func(T) int64
	memory     *Memory
	slots      *Slots
}

// Memory is a memory budget that several caches share, so that a kind of source that is not in use takes none of it.
type Memory struct {
	mu      sync.Mutex
	entries *lru.Cache[string, untypedEntry]
}

// untypedEntry is an *entry[T] for some T.
type untypedEntry interface {
	expiry(maxAge time.Duration) time.Time
}

// NewMemory returns a budget of this many bytes.
func NewMemory(budget int64) *Memory {
	return &Memory{entries: lru.New[string, untypedEntry](budget, nil)}
}

// entry is the state of one key.
type entry[T any] struct {
	mu sync.Mutex
	// restored is set once the disk has been checked for a value from an earlier process.
	restored bool
	latest   Result[T]
	// began is when the fetch that gave the latest result began.
	began time.Time
	// failures counts the failed fetches since the last successful one.
	failures int
	running  *runningFetch
}

// Result is the last value that was fetched successfully, if there is one, and the outcome of the latest fetch.
type Result[T any] struct {
	Value    T
	HasValue bool
	// Restored is true of a value from an earlier process, until a fetch has succeeded.
	Restored bool
	// Err is why the latest fetch failed. It may be set together with an older Value.
	Err *failure.Error
	// Ended is when the latest fetch ended.
	Ended time.Time
	Expiry
}

// Usable reports whether the value may be used: either it is current, or the source is only unreachable.
func (r Result[T]) Usable() bool {
	return r.HasValue && (r.Err == nil || r.Err.Kind == failure.Unreachable)
}

// Job says how to get the value of one key.
type Job[T any] struct {
	Key string
	// What names the value in messages.
	What string
	// Fetch gets the value from the source. previous is the cached value, or the zero value if there is none.
	Fetch func(ctx context.Context, previous T) (T, *failure.Error)
	// Restore, unless nil, returns the value that an earlier process stored.
	Restore func() (T, bool)
	// Stored must be set with Restore. It says whether there may be a value, as only then a slot is waited for.
	Stored func() bool
	// Immutable means that a value, once there is one, is never fetched again.
	Immutable bool
	// Local means that Fetch contacts no source, so it takes no slot to fetch and is left out of the metrics.
	Local bool
	// Indirect means that Fetch contacts its source only by way of another job, so it takes no slot to fetch. If it did,
	// such jobs could take all the slots and wait for ever.
	Indirect bool
}

// New returns a cache whose fetches run until they end, time out, or background is done. kind labels their metrics.
// size estimates the bytes that a value holds, and may be nil for values of negligible size.
func New[T any](
	background context.Context, kind string, timeout time.Duration, memory *Memory, slots *Slots, size func(T) int64,
) *Cache[T] {
	return &Cache[T]{background: background, kind: kind, timeout: timeout, size: size, memory: memory, slots: slots}
}

// Get returns the cached result if it is fresh enough. Otherwise it starts a fetch, or joins the one that is running,
// and waits for it. If the wait ends first, the fetch continues, and the result's Fetched says when it has ended.
// The work counts against the context's tenant.
func (c *Cache[T]) Get(ctx context.Context, fresh Freshness, job Job[T]) Result[T] {
	e := c.entry(job.Key)
	if c.restore(ctx, e, job) != nil {
		return Result[T]{
			Err:    failure.Newf(failure.Pending, failure.PartURL, "%s is still being loaded", job.What),
			Expiry: Expiry{At: time.Now().Add(firstRetry)},
		}
	}
	// waited is set once this call has seen the end of a fetch that began late enough for fresh.Since.
	waited := false
	for {
		latest, running := c.lookUp(fair.Tenant(ctx), e, job, fresh, waited)
		if running == nil {
			return latest
		}
		if !running.wait(ctx, fresh.Patience) {
			// While a failing source is tried again, its last failure says more than Pending would.
			if latest.Err == nil {
				latest.Err = failure.Newf(failure.Pending, failure.PartURL, "%s is still being fetched", job.What)
			}
			latest.Expiry = Expiry{Fetched: running.done}
			return latest
		}
		waited = !running.began.Before(fresh.Since)
	}
}

// restore loads the value that an earlier process stored, once for each entry. It fails only if ctx ends first.
func (c *Cache[T]) restore(ctx context.Context, e *entry[T], job Job[T]) error {
	e.mu.Lock()
	e.restored = e.restored || job.Restore == nil || !job.Stored()
	restored := e.restored
	e.mu.Unlock()
	if restored {
		return nil
	}
	// The entry is not locked during the wait, or another tenant that wants it would wait in this one's line.
	return Holding(ctx, c.slots.Parsing, func() error {
		e.mu.Lock()
		defer e.mu.Unlock()
		if !e.restored {
			e.restored = true
			e.latest.Value, e.latest.HasValue = job.Restore()
			e.latest.Restored = e.latest.HasValue
			c.recordSize(job.Key, e)
		}
		return nil
	})
}

// lookUp returns the latest result. If that is not fresh enough, it also returns a fetch to wait for, which it starts
// unless one is running.
func (c *Cache[T]) lookUp(
	tenant string, e *entry[T], job Job[T], fresh Freshness, waited bool,
) (Result[T], *runningFetch) {
	e.mu.Lock()
	defer e.mu.Unlock()
	latest := e.latest
	if job.Immutable && latest.HasValue {
		return latest, nil
	}
	latest.At = e.expiry(fresh.MaxAge)
	if waited || e.satisfies(fresh, latest.At) {
		return latest, nil
	}
	if e.running != nil {
		return latest, e.running
	}
	if !c.slots.begin(tenant) {
		latest.Err = failure.Newf(failure.Pending, failure.PartURL,
			"%s is fetched later, as this namespace already has %d fetches under way", job.What, MaxUnfinished)
		latest.At = time.Now().Add(firstRetry)
		return latest, nil
	}
	e.running = &runningFetch{began: time.Now(), done: make(chan struct{}), tenants: map[string]bool{tenant: true}}
	go c.run(tenant, e, e.running, job, latest.Value)
	return latest, e.running
}

func (c *Cache[T]) entry(key string) *entry[T] {
	c.memory.mu.Lock()
	defer c.memory.mu.Unlock()
	found, _ := c.memory.entries.Get(key)
	e, ok := found.(*entry[T])
	if !ok {
		e = &entry[T]{}
		c.memory.entries.Put(key, e, EntryOverhead)
	}
	return e
}

// recordSize charges the entry's value, if it has one, to the memory budget. The caller holds the entry's lock.
func (c *Cache[T]) recordSize(key string, e *entry[T]) {
	if !e.latest.HasValue {
		return
	}
	size := int64(EntryOverhead)
	if c.size != nil {
		size += c.size(e.latest.Value)
	}
	c.memory.entries.Put(key, e, size)
}

// expiry returns when the latest result is due to be fetched again. Failures back off exponentially.
func (e *entry[T]) expiry(maxAge time.Duration) time.Time {
	if err := e.latest.Err; err != nil {
		backoff := min(maxAge, firstRetry<<min(e.failures-1, 12))
		// To find a wrong digest again costs a whole download.
		if err.Kind != failure.DigestMismatch {
			backoff = min(backoff, LongestRetry)
		}
		maxAge = max(err.RetryAfter, backoff)
	}
	return e.latest.Ended.Add(maxAge)
}

func (e *entry[T]) satisfies(fresh Freshness, expiry time.Time) bool {
	now := time.Now()
	lastGoodWillDo := fresh.LastGood && e.latest.Usable()
	mustNotRetryYet := e.latest.Err != nil && now.Before(e.latest.Ended.Add(e.latest.Err.RetryAfter))
	isFresh := !e.latest.Ended.IsZero() && now.Before(expiry) && !e.began.Before(fresh.Since)
	return lastGoodWillDo || mustNotRetryYet || isFresh
}

// run fetches a value and records the outcome. It uses the cache's own context, so that the fetch continues when the
// caller that started it gives up.
func (c *Cache[T]) run(tenant string, e *entry[T], running *runningFetch, job Job[T], previous T) {
	ctx, cancel := context.WithCancelCause(fair.WithTenant(c.background, tenant))
	defer cancel(nil)
	running.timeout = startTimer(c.timeout, func() {
		cancel(failure.Newf(failure.Unreachable, failure.PartURL,
			"%s: timeout: no complete answer within %s", job.What, c.timeout))
	})
	value, err := c.fetchInTurn(context.WithValue(ctx, runningFetchKey{}, running), job, previous)
	running.timeout.pause()
	timedOut := failure.As(context.Cause(ctx))
	if err != nil && timedOut != nil {
		err = timedOut
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	if !job.Local {
		metrics.Fetches.WithLabelValues(c.kind, resultLabel(err)).Inc()
		metrics.FetchDuration.WithLabelValues(c.kind).Observe((c.timeout - running.timeout.left).Seconds())
	}
	e.began = running.began
	e.latest.Ended = time.Now()
	e.latest.Err = err
	if err == nil {
		e.latest.Value, e.latest.HasValue, e.latest.Restored = value, true, false
		e.failures = 0
	} else {
		e.failures++
	}
	c.recordSize(job.Key, e)
	c.slots.end(tenant)
	close(running.done)
	e.running = nil
}

// fetchInTurn waits for a slot to fetch, if the job needs one.
func (c *Cache[T]) fetchInTurn(ctx context.Context, job Job[T], previous T) (value T, err *failure.Error) {
	if job.Local || job.Indirect {
		return fetchAndRecover(ctx, job, previous)
	}
	cancelled := Holding(ctx, c.slots.fetching, func() error {
		value, err = fetchAndRecover(ctx, job, previous)
		return nil
	})
	if cancelled != nil {
		err = failure.Newf(failure.Unreachable, failure.PartURL, "%s was not fetched: %v", job.What, cancelled)
	}
	return value, err
}

// resultLabel returns the metric label for the outcome of a fetch.
func resultLabel(err *failure.Error) string {
	switch {
	case err == nil:
		return "succeeded"
	case err.Kind == failure.NotFound:
		return "not-found"
	case err.Kind == failure.Denied:
		return "denied"
	case err.Kind == failure.Unreachable:
		return "unreachable"
	}
	return "invalid"
}

// fetchAndRecover turns a panic into a failure, so that content which crashes a parser affects only its own source.
func fetchAndRecover[T any](ctx context.Context, job Job[T], previous T) (value T, err *failure.Error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = failure.Newf(failure.BadChart, failure.PartURL, "%s could not be read: %v", job.What, cause)
		}
	}()
	return job.Fetch(ctx, previous)
}
