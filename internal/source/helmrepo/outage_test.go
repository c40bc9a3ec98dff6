package helmrepo_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/helmward/helmward/internal/source"
	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/sourcetest"
)

func TestAnOutageIsAnsweredFromTheLastGoodIndex(t *testing.T) {
	for name, outage := range map[string]chartrepo.Interceptor{
		"a failing server":     chartrepo.Status(http.StatusServiceUnavailable),
		"a rate limit":         chartrepo.Status(http.StatusTooManyRequests),
		"a dropped connection": func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) },
	} {
		t.Run(name, func(t *testing.T) {
			repo, options := sourcetest.Serve(t, nil, "0.9.0", "1.0.0"), sourcetest.Roomy(t)
			running, request := sourcetest.Start(t, options), sourcetest.Ask(repo.URL, "")
			running.Resolves(request, sourcetest.Anew, "1.0.0")

			repo.Intercept(outage)
			both := map[string]sourcetest.Subject{"running": running, "restarted": sourcetest.Start(t, options)}
			for which, sources := range both {
				if got := sources.Resolves(
					request,
					sourcetest.Anew,
					"1.0.0",
				); got.Outage == nil ||
					got.Outage.Kind != source.Unreachable {
					t.Errorf("%s: the outage is %v", which, got.Outage)
				}
				sources.Fails(
					sourcetest.Ask(repo.URL, "0.9.0"),
					sourcetest.Anew,
					sourcetest.Refusal(source.Unreachable, source.PartURL, "web-0.9.0.tgz is unreachable"),
				)
				if _, _, err := sources.Probe(t.Context(), request.Location, sourcetest.Anew); err == nil {
					t.Errorf("%s: the probe hides the outage", which)
				}
			}
			sourcetest.Start(
				t,
				sourcetest.Roomy(t),
			).Fails(
				request,
				sourcetest.Anew,
				sourcetest.Refusal(source.Unreachable, source.PartURL, "index.yaml is unreachable"),
			)

			repo.Publish(sourcetest.Packed("1.1.0"))
			repo.Intercept(nil)
			for which, sources := range both {
				if got := sources.Resolves(request, sourcetest.Anew, "1.1.0"); got.Outage != nil {
					t.Errorf("%s: the outage goes on: %v", which, got.Outage)
				}
			}
		})
	}
}

func TestARefusalIsNoOutage(t *testing.T) {
	for code, want := range map[int]source.Error{
		http.StatusUnauthorized: sourcetest.Refusal(source.Denied, source.PartCredentials, "401"),
		http.StatusNotFound:     sourcetest.Refusal(source.NotFound, source.PartURL, "404"),
	} {
		t.Run(http.StatusText(code), func(t *testing.T) {
			repo, sources := sourcetest.Serve(t, nil, "1.0.0"), sourcetest.Start(t, sourcetest.Roomy(t))
			sources.Resolves(sourcetest.Ask(repo.URL, ""), sourcetest.Anew, "1.0.0")
			repo.Intercept(chartrepo.Status(code))
			sources.Fails(sourcetest.Ask(repo.URL, ""), sourcetest.Anew, want)
			sources.Fails(sourcetest.Ask(repo.URL, ""), source.Freshness{LastGood: true}, want)
		})
	}
}

func TestAServerThatNeverAnswersTimesOut(t *testing.T) {
	for name, answer := range map[string]chartrepo.Interceptor{
		"before the headers": chartrepo.Silence,
		"after them": func(w http.ResponseWriter, request *http.Request) bool {
			w.(http.Flusher).Flush()
			return chartrepo.Silence(w, request)
		},
	} {
		t.Run(name, func(t *testing.T) {
			repo, options := sourcetest.Serve(t, nil), sourcetest.Roomy(t)
			repo.Intercept(answer)
			options.Timeout = 50 * time.Millisecond
			sourcetest.Start(
				t,
				options,
			).Fails(
				sourcetest.Ask(repo.URL, ""),
				sourcetest.Cached,
				sourcetest.Refusal(source.Unreachable, source.PartURL, "timeout: no complete answer within 50ms"),
			)
		})
	}
}

func TestASlowFetchGoesOnInTheBackgroundAndHoldsUpNoOther(t *testing.T) {
	slow, quick, sources := sourcetest.Serve(
		t,
		nil,
		"1.0.0",
	), sourcetest.Serve(
		t,
		nil,
		"2.0.0",
	), sourcetest.Start(
		t,
		sourcetest.Roomy(t),
	)
	held, release := context.WithCancel(t.Context())
	defer release()
	slow.Intercept(func(http.ResponseWriter, *http.Request) bool {
		<-held.Done()
		return false
	})
	pending := sources.Fails(
		sourcetest.Ask(slow.URL, ""),
		source.Freshness{Patience: time.Nanosecond},
		sourcetest.Refusal(source.Pending, source.PartURL, "is still being fetched"),
	)
	sources.Resolves(sourcetest.Ask(quick.URL, ""), sourcetest.Cached, "2.0.0")

	release()
	<-pending.Fetched
	sources.Resolves(sourcetest.Ask(slow.URL, ""), sourcetest.Cached, "1.0.0")
	sourcetest.ExpectRequests(t, slow, 1, 1)
}

func TestRetryAfterKeepsEveryCallerAway(t *testing.T) {
	repo, sources := sourcetest.Serve(t, nil, "1.0.0"), sourcetest.Start(t, sourcetest.Roomy(t))
	repo.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
		return true
	})
	earliest := time.Now().Add(10 * time.Minute)
	for range 3 {
		if got := sources.Fails(
			sourcetest.Ask(repo.URL, ""),
			source.Freshness{Since: time.Now()},
			sourcetest.Refusal(source.Unreachable, source.PartURL, "429"),
		); got.At.Before(
			earliest,
		) {
			t.Errorf("the next try is at %s, before %s", got.At, earliest)
		}
	}
	sourcetest.ExpectRequests(t, repo, 1, 0)
}
