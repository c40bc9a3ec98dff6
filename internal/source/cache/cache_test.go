package cache

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/helmward/helmward/internal/source/failure"
)

var (
	// cached accepts any earlier result, and anew accepts none.
	cached = Freshness{MaxAge: time.Hour}
	anew   = Freshness{}
)

// counter is a source whose value is the number of its fetches. Its time is that of a synctest bubble.
type counter struct {
	t       *testing.T
	cache   *Cache[int32]
	fetches atomic.Int32
	takes   time.Duration
	err     *failure.Error
}

func withCounter(t *testing.T, test func(*testing.T, *counter)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		test(t, &counter{t: t, cache: New[int32](t.Context(), "test", time.Minute, NewMemory(1<<20), NewSlots(), nil)})
	})
}

func (c *counter) job() Job[int32] {
	return Job[int32]{Key: "key", What: "the count", Fetch: func(context.Context, int32) (int32, *failure.Error) {
		count := c.fetches.Add(1)
		time.Sleep(c.takes)
		return count, c.err
	}}
}

func (c *counter) get(fresh Freshness) Result[int32] {
	return c.cache.Get(c.t.Context(), fresh, c.job())
}

func (c *counter) expect(fresh Freshness, fetches int32) Result[int32] {
	c.t.Helper()
	got := c.get(fresh)
	if c.fetches.Load() != fetches {
		c.t.Fatalf("there were %d fetches, want %d", c.fetches.Load(), fetches)
	}
	return got
}

func TestAnAnswerIsFetchedAgainAtItsExpiry(t *testing.T) {
	withCounter(t, func(t *testing.T, c *counter) {
		if first := c.expect(cached, 1); time.Until(first.At) != time.Hour {
			t.Errorf("it expires in %s", time.Until(first.At))
		}
		time.Sleep(time.Hour - 1)
		c.expect(cached, 1)
		time.Sleep(time.Nanosecond)
		c.expect(Freshness{LastGood: true}, 1)
		c.expect(cached, 2)
		time.Sleep(time.Second)
		c.expect(Freshness{MaxAge: time.Second}, 3)
	})
}

func TestFailuresBackOffAndASuccessStartsOver(t *testing.T) {
	withCounter(t, func(t *testing.T, c *counter) {
		down := failure.Newf(failure.Unreachable, failure.PartURL, "down")
		c.err = down
		for i, seconds := range []time.Duration{1, 2, 4, 8, 16, 32, 60, 60} {
			c.get(cached)
			if wait := time.Until(c.expect(cached, int32(i+1)).At); wait != seconds*time.Second {
				t.Fatalf("failure %d is kept for %s", i+1, wait)
			}
			time.Sleep(seconds * time.Second)
		}
		c.err = nil
		c.expect(cached, 9)
		c.err = down
		c.get(anew)
		if got := c.expect(cached, 10); time.Until(got.At) != time.Second || !got.Usable() || got.Value != 9 {
			t.Errorf("got %+v, want the last good value for a second", got)
		}
	})
}

func TestRetryAfterEnds(t *testing.T) {
	withCounter(t, func(_ *testing.T, c *counter) {
		c.err = &failure.Error{Kind: failure.Unreachable, RetryAfter: 90 * time.Second}
		c.expect(anew, 1)
		time.Sleep(90*time.Second - 1)
		c.expect(anew, 1)
		time.Sleep(time.Nanosecond)
		c.expect(anew, 2)
	})
}

// A fetch that began before a chart was published may not have seen it.
func TestThoseWhoLookAgainWaitTheirTurnAndShareTheNextFetch(t *testing.T) {
	withCounter(t, func(t *testing.T, c *counter) {
		c.takes = 10 * time.Second
		go c.get(cached)
		time.Sleep(time.Second)
		const callers = 5
		values := make(chan int32, callers)
		for range callers {
			go func() { values <- c.get(Freshness{MaxAge: time.Hour, Since: time.Now()}).Value }()
		}
		synctest.Wait()
		if running := c.fetches.Load(); running != 1 {
			t.Errorf("%d fetches run at once", running)
		}
		for range callers {
			if value := <-values; value != 2 {
				t.Errorf("a caller got the answer of fetch %d, want 2", value)
			}
		}
	})
}

func TestPatienceCountsFromTheStartOfTheFetch(t *testing.T) {
	withCounter(t, func(t *testing.T, c *counter) {
		c.takes = 10 * time.Second
		began := time.Now()
		for range 3 {
			if got := c.expect(
				Freshness{Patience: time.Second},
				1,
			); got.Err == nil || got.Err.Kind != failure.Pending ||
				time.Since(began) != time.Second {
				t.Errorf("got %v after %s", got.Err, time.Since(began))
			}
		}
		c.expect(cached, 1)
	})
}

func TestAFailureStandsWhileTheSourceIsTriedAgain(t *testing.T) {
	withCounter(t, func(t *testing.T, c *counter) {
		c.get(anew)
		c.takes, c.err = 10*time.Second, failure.Newf(failure.Unreachable, failure.PartURL, "down")
		c.get(anew)
		got := c.expect(Freshness{Patience: time.Second}, 3)
		if got.Err != c.err || !got.Usable() {
			t.Errorf("got %+v, want the outage with the last good value", got)
		}
		<-got.Fetched
	})
}

func TestACallerThatGivesUpEndsNoFetch(t *testing.T) {
	withCounter(t, func(t *testing.T, c *counter) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		j := c.job()
		j.Fetch = func(ctx context.Context, _ int32) (int32, *failure.Error) {
			time.Sleep(10 * time.Second)
			if ctx.Err() != nil {
				return 0, failure.Newf(failure.Unreachable, failure.PartURL, "cancelled")
			}
			return 7, nil
		}
		<-c.cache.Get(ctx, cached, j).Fetched
		if got := c.expect(cached, 0); got.Value != 7 {
			t.Errorf("got %+v", got)
		}
	})
}

func TestAPanicInAFetchIsAFailure(t *testing.T) {
	withCounter(t, func(t *testing.T, c *counter) {
		j := c.job()
		j.Fetch = func(context.Context, int32) (int32, *failure.Error) { panic("out of range") }
		if err := c.cache.Get(
			t.Context(),
			cached,
			j,
		).Err; err == nil || err.Kind != failure.BadChart ||
			!strings.Contains(err.Message, "out of range") {
			t.Errorf("got %v", err)
		}
		c.expect(anew, 1)
	})
}
