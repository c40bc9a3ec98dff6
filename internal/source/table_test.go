package source

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// counter is a source whose value is the number of its fetches. Its time is that of a synctest bubble.
type counter struct {
	t       *testing.T
	table   *table[int32]
	fetches atomic.Int32
	takes   time.Duration
	err     *Error
}

func withCounter(t *testing.T, test func(*testing.T, *counter)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		test(t, &counter{t: t, table: newTable(t.Context(), "test", time.Minute, newMemory(1<<20), func(int32) int64 { return 0 })})
	})
}

func (c *counter) job() job[int32] {
	return job[int32]{key: "key", what: "the count", fetch: func(context.Context, int32) (int32, *Error) {
		count := c.fetches.Add(1)
		time.Sleep(c.takes)
		return count, c.err
	}}
}

func (c *counter) get(fresh Freshness) answer[int32] {
	return c.table.get(c.t.Context(), fresh, c.job())
}

func (c *counter) expect(fresh Freshness, fetches int32) answer[int32] {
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
		down := failure(Unreachable, PartURL, "down")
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
		if got := c.expect(cached, 10); time.Until(got.At) != time.Second || !got.usable() || got.value != 9 {
			t.Errorf("got %+v, want the last good value for a second", got)
		}
	})
}

func TestRetryAfterEnds(t *testing.T) {
	withCounter(t, func(_ *testing.T, c *counter) {
		c.err = statusFailure("it", http.StatusServiceUnavailable, http.Header{"Retry-After": {"90"}})
		c.expect(anew, 1)
		time.Sleep(90*time.Second - 1)
		c.expect(anew, 1)
		time.Sleep(time.Nanosecond)
		c.expect(anew, 2)
	})
}

func TestRetryAfterHeader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in := func(wait time.Duration) string { return time.Now().Add(wait).UTC().Format(http.TimeFormat) }
		for header, want := range map[string]time.Duration{
			"120": 2 * time.Minute, in(time.Minute): time.Minute, "86400": time.Hour,
			"": 0, "soon": 0, "-5": 0, in(-time.Minute): 0,
		} {
			if got := retryAfter(header); got != want {
				t.Errorf("%q is %s, want %s", header, got, want)
			}
		}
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
			go func() { values <- c.get(Freshness{MaxAge: time.Hour, Since: time.Now()}).value }()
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
			if got := c.expect(Freshness{Patience: time.Second}, 1); got.err == nil || got.err.Kind != Pending || time.Since(began) != time.Second {
				t.Errorf("got %v after %s", got.err, time.Since(began))
			}
		}
		c.expect(cached, 1)
	})
}

func TestAFailureStandsWhileTheSourceIsTriedAgain(t *testing.T) {
	withCounter(t, func(t *testing.T, c *counter) {
		c.get(anew)
		c.takes, c.err = 10*time.Second, failure(Unreachable, PartURL, "down")
		c.get(anew)
		got := c.expect(Freshness{Patience: time.Second}, 3)
		if got.err != c.err || !got.usable() {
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
		j.fetch = func(ctx context.Context, _ int32) (int32, *Error) {
			if time.Sleep(10 * time.Second); ctx.Err() != nil {
				return 0, failure(Unreachable, PartURL, "cancelled")
			}
			return 7, nil
		}
		<-c.table.get(ctx, cached, j).Fetched
		if got := c.expect(cached, 0); got.value != 7 {
			t.Errorf("got %+v", got)
		}
	})
}

func TestAPanicInAFetchIsAFailure(t *testing.T) {
	withCounter(t, func(t *testing.T, c *counter) {
		j := c.job()
		j.fetch = func(context.Context, int32) (int32, *Error) { panic("out of range") }
		if err := c.table.get(t.Context(), cached, j).err; err == nil || err.Kind != BadChart || !strings.Contains(err.Message, "out of range") {
			t.Errorf("got %v", err)
		}
		c.expect(anew, 1)
	})
}
