package cache

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/helmward/helmward/internal/fair"
	"github.com/helmward/helmward/internal/source/failure"
)

// share is how many fetches one tenant can run.
const share = MaxFetches - ReservedFetches

// crowd is a cache that several tenants use. Its time is that of a synctest bubble.
type crowd struct {
	t       *testing.T
	cache   *Cache[string]
	running atomic.Int32
}

func withCrowd(t *testing.T, test func(*testing.T, *crowd)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		test(t, &crowd{t: t, cache: New[string](t.Context(), "test", time.Minute, NewMemory(1<<30), NewSlots(), nil)})
	})
}

func (c *crowd) as(tenant string) context.Context { return fair.WithTenant(c.t.Context(), tenant) }

// start asks for a value, and returns once everything is waiting.
func (c *crowd) start(tenant string, job Job[string]) Result[string] {
	gaveUp, cancel := context.WithCancel(c.as(tenant))
	cancel()
	result := c.cache.Get(gaveUp, cached, job)
	synctest.Wait()
	return result
}

// stall starts fetches that run until they time out.
func (c *crowd) stall(tenant string, count int) {
	for i := range count {
		c.start(tenant, Job[string]{
			Key: fmt.Sprint(tenant, i),
			Fetch: func(ctx context.Context, _ string) (string, *failure.Error) {
				c.running.Add(1)
				defer c.running.Add(-1)
				<-ctx.Done()
				return "", failure.Newf(failure.Unreachable, failure.PartURL, "stalled")
			},
		})
	}
}

// expect checks that a tenant gets a value after exactly so long.
func (c *crowd) expect(tenant string, job Job[string], after time.Duration) {
	c.t.Helper()
	began := time.Now()
	if got := c.cache.Get(c.as(tenant), cached, job); got.Err != nil || got.Value != "value" || time.Since(began) != after {
		c.t.Errorf("got %q, %v after %s, want the value after %s", got.Value, got.Err, time.Since(began), after)
	}
}

func taking(key string, length time.Duration) Job[string] {
	return Job[string]{Key: key, Fetch: func(ctx context.Context, _ string) (string, *failure.Error) {
		select {
		case <-time.After(length):
			return "value", nil
		case <-ctx.Done():
			return "", failure.Newf(failure.Unreachable, failure.PartURL, "cancelled")
		}
	}}
}

// through returns a job that gets its value from another.
func (c *crowd) through(inner Job[string]) Job[string] {
	fetch := func(ctx context.Context, _ string) (string, *failure.Error) {
		got := c.cache.Get(ctx, cached, inner)
		return got.Value, got.Err
	}
	return Job[string]{Key: "through " + inner.Key, Indirect: true, Fetch: fetch}
}

// fillParsing has a tenant take all the slots to parse that it can, until the test ends.
func (c *crowd) fillParsing(tenant string) {
	for range maxParsing - reservedParsing {
		if _, err := c.cache.slots.Parsing.Acquire(c.as(tenant)); err != nil {
			c.t.Fatal(err)
		}
	}
}

func TestStalledFetchesHoldUpNoOtherTenant(t *testing.T) {
	withCrowd(t, func(t *testing.T, c *crowd) {
		c.stall("noisy", 1200)
		if running := c.running.Load(); running != share {
			t.Errorf("%d fetches run, want %d", running, share)
		}
		c.expect("quiet", taking("chart", time.Second), time.Second)
	})
}

func TestTheWaitForASlotDoesNotCountTowardsTheTimeout(t *testing.T) {
	withCrowd(t, func(_ *testing.T, c *crowd) {
		c.stall("noisy", 2*share)
		c.expect("noisy", c.through(taking("chart", 59*time.Second)), 2*time.Minute+59*time.Second)
	})
}

func TestWhoJoinsAQueuedFetchDoesNotWaitInAnothersLine(t *testing.T) {
	withCrowd(t, func(_ *testing.T, c *crowd) {
		c.stall("noisy", 100)
		for _, job := range []Job[string]{taking("index", time.Second), c.through(taking("pack", time.Second))} {
			c.start("noisy", job)
			c.expect("quiet", job, time.Second)
		}
	})
}

func TestWhoJoinsDoesNotWaitInAnothersLineToParse(t *testing.T) {
	withCrowd(t, func(_ *testing.T, c *crowd) {
		c.fillParsing("noisy")
		job := Job[string]{Key: "index", Fetch: func(ctx context.Context, _ string) (value string, _ *failure.Error) {
			_ = Holding(ctx, c.cache.slots.Parsing, func() error {
				value = "value"
				return nil
			})
			return value, nil
		}}
		c.start("noisy", job)
		time.Sleep(time.Hour)
		c.expect("quiet", job, 0)
	})
}

func TestLoadingFromDiskTakesASlotToParse(t *testing.T) {
	withCrowd(t, func(t *testing.T, c *crowd) {
		c.fillParsing("noisy")
		restores := 0
		job := Job[string]{Key: "chart", Immutable: true, Stored: func() bool { return true }}
		job.Restore = func() (string, bool) {
			restores++
			return "value", true
		}
		if got := c.start("noisy", job); got.Err == nil || got.Err.Kind != failure.Pending || restores != 0 {
			t.Errorf("with no slot free: got %+v after %d loads", got, restores)
		}
		c.expect("quiet", job, 0)
		c.expect("noisy", job, 0)
	})
}

func TestFetchesThatWaitForOthersDoNotDeadlock(t *testing.T) {
	withCrowd(t, func(_ *testing.T, c *crowd) {
		for i := range 3*share - 1 {
			c.start("a", c.through(taking(fmt.Sprint(i), time.Second)))
		}
		c.expect("a", c.through(taking("last", time.Second)), 3*time.Second)
	})
}

func TestATenantCannotQueueWithoutEnd(t *testing.T) {
	withCrowd(t, func(t *testing.T, c *crowd) {
		c.stall("noisy", MaxUnfinished)
		got := c.start("noisy", taking("chart", 0))
		if got.Fetched != nil || !got.At.After(time.Now()) || !strings.Contains(got.Err.Message, "2000 fetches") {
			t.Errorf("got %+v", got)
		}
		c.expect("quiet", taking("other", 0), 0)
		time.Sleep(time.Minute + time.Second)
		if got := c.start("noisy", taking("chart", 0)); got.Fetched == nil {
			t.Errorf("after some fetches have ended: got %+v", got)
		}
	})
}
