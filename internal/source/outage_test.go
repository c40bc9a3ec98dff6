package source

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/helmward/helmward/test/chartrepo"
)

func TestAnOutageIsAnsweredFromTheLastGoodIndex(t *testing.T) {
	for name, outage := range map[string]chartrepo.Interceptor{
		"a failing server":     chartrepo.Status(http.StatusServiceUnavailable),
		"a rate limit":         chartrepo.Status(http.StatusTooManyRequests),
		"a dropped connection": func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) },
	} {
		t.Run(name, func(t *testing.T) {
			repo, options := serve(t, nil, "0.9.0", "1.0.0"), roomy(t)
			running, request := start(t, options), ask(repo.URL, "")
			running.resolves(request, anew, "1.0.0")

			repo.Intercept(outage)
			both := map[string]subject{"running": running, "restarted": start(t, options)}
			for which, sources := range both {
				if got := sources.resolves(request, anew, "1.0.0"); got.Outage == nil || got.Outage.Kind != Unreachable {
					t.Errorf("%s: the outage is %v", which, got.Outage)
				}
				sources.fails(ask(repo.URL, "0.9.0"), anew, refusal(Unreachable, PartURL, "web-0.9.0.tgz is unreachable"))
				if _, _, err := sources.Probe(t.Context(), request.Location, anew); err == nil {
					t.Errorf("%s: the probe hides the outage", which)
				}
			}
			start(t, roomy(t)).fails(request, anew, refusal(Unreachable, PartURL, "index.yaml is unreachable"))

			repo.Publish(packed("1.1.0"))
			repo.Intercept(nil)
			for which, sources := range both {
				if got := sources.resolves(request, anew, "1.1.0"); got.Outage != nil {
					t.Errorf("%s: the outage goes on: %v", which, got.Outage)
				}
			}
		})
	}
}

func TestARefusalIsNoOutage(t *testing.T) {
	for code, want := range map[int]Error{
		http.StatusUnauthorized: refusal(Denied, PartCredentials, "401"),
		http.StatusNotFound:     refusal(NotFound, PartURL, "404"),
	} {
		t.Run(http.StatusText(code), func(t *testing.T) {
			repo, sources := serve(t, nil, "1.0.0"), start(t, roomy(t))
			sources.resolves(ask(repo.URL, ""), anew, "1.0.0")
			repo.Intercept(chartrepo.Status(code))
			sources.fails(ask(repo.URL, ""), anew, want)
			sources.fails(ask(repo.URL, ""), Freshness{LastGood: true}, want)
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
			repo, options := serve(t, nil), roomy(t)
			repo.Intercept(answer)
			options.Timeout = 50 * time.Millisecond
			start(t, options).fails(ask(repo.URL, ""), cached, refusal(Unreachable, PartURL, "timeout: no complete answer within 50ms"))
		})
	}
}

func TestASlowFetchGoesOnInTheBackgroundAndHoldsUpNoOther(t *testing.T) {
	slow, quick, sources := serve(t, nil, "1.0.0"), serve(t, nil, "2.0.0"), start(t, roomy(t))
	held, release := context.WithCancel(t.Context())
	defer release()
	slow.Intercept(func(http.ResponseWriter, *http.Request) bool {
		<-held.Done()
		return false
	})
	pending := sources.fails(ask(slow.URL, ""), Freshness{Patience: time.Nanosecond}, refusal(Pending, PartURL, "is still being fetched"))
	sources.resolves(ask(quick.URL, ""), cached, "2.0.0")

	release()
	<-pending.Fetched
	sources.resolves(ask(slow.URL, ""), cached, "1.0.0")
	expectRequests(t, slow, 1, 1)
}

func TestRetryAfterKeepsEveryCallerAway(t *testing.T) {
	repo, sources := serve(t, nil, "1.0.0"), start(t, roomy(t))
	repo.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
		return true
	})
	earliest := time.Now().Add(10 * time.Minute)
	for range 3 {
		if got := sources.fails(ask(repo.URL, ""), Freshness{Since: time.Now()}, refusal(Unreachable, PartURL, "429")); got.At.Before(earliest) {
			t.Errorf("the next try is at %s, before %s", got.At, earliest)
		}
	}
	expectRequests(t, repo, 1, 0)
}
