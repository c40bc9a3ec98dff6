package helmrepo_test

import (
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/internal/source"
	"github.com/helmward/helmward/internal/source/backend"
	"github.com/helmward/helmward/internal/source/cache"
	"github.com/helmward/helmward/internal/source/helmrepo"
	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/sourcetest"
	"github.com/helmward/helmward/test/testchart"
)

func TestAnUnchangedRepositoryIsNotReadAgain(t *testing.T) {
	for name, answer := range map[string]func(*testing.T) chartrepo.Interceptor{
		"with ETags": func(t *testing.T) chartrepo.Interceptor {
			var first sync.Once
			return func(_ http.ResponseWriter, request *http.Request) bool {
				conditional := request.URL.Path != "/index.yaml" || request.Header.Get("If-None-Match") != ""
				first.Do(func() { conditional = true })
				if !conditional {
					t.Error("the index was asked for again without its ETag")
				}
				return false
			}
		},
		"without": func(*testing.T) chartrepo.Interceptor {
			return sourcetest.WithIndex(sourcetest.Listing("web-1.0.0.tgz", cache.Checksum(sourcetest.Packed("1.0.0"))))
		},
	} {
		t.Run(name, func(t *testing.T) {
			repo, options := sourcetest.Serve(t, nil, "1.0.0"), sourcetest.Roomy(t)
			repo.Intercept(answer(t))
			shared, err := backend.NewShared(t.Context(), options)
			if err != nil {
				t.Fatal(err)
			}
			repositories, request := helmrepo.New(t.Context(), shared, nil), sourcetest.Ask(repo.URL, "")
			resolve := func() (*charts.Chart, *helmrepo.Index) {
				resolved, err := repositories.Resolve(t.Context(), request, sourcetest.Anew)
				if err != nil || resolved.Revision != "1.0.0" || resolved.Chart.Version != "1.0.0" {
					t.Fatalf("got %+v, %v", resolved, err)
				}
				return resolved.Chart, repositories.CachedIndex(t.Context(), request.Location)
			}
			chart, parsed := resolve()
			chartAgain, parsedAgain := resolve()
			if chartAgain != chart || parsedAgain != parsed {
				t.Error("the chart or the index was parsed again")
			}
			sourcetest.ExpectRequests(t, repo, 2, 1)

			sourcetest.Start(t, options).Resolves(request, sourcetest.Cached, "1.0.0")
			sourcetest.ExpectRequests(t, repo, 3, 1)
		})
	}
}

func TestANewVersionIsSeenOnceTheIndexIsDue(t *testing.T) {
	repo, sources := sourcetest.Serve(t, nil, "1.0.0"), sourcetest.Start(t, sourcetest.Roomy(t))
	sources.Resolves(sourcetest.Ask(repo.URL, ""), sourcetest.Cached, "1.0.0")
	repo.Publish(sourcetest.Packed("1.1.0"))
	sources.Resolves(sourcetest.Ask(repo.URL+"/", ""), sourcetest.Cached, "1.0.0")
	sources.Resolves(sourcetest.Ask(repo.URL, ""), source.Freshness{MaxAge: time.Hour, Since: time.Now()}, "1.1.0")
}

func TestNewContentUnderAnOldVersionIsSeen(t *testing.T) {
	for name, answer := range map[string]chartrepo.Interceptor{
		"by the digest in the index":      nil,
		"by its ETag where there is none": sourcetest.WithIndex(sourcetest.Listing("web-1.0.0.tgz", "")),
	} {
		t.Run(name, func(t *testing.T) {
			repo, sources := sourcetest.Serve(t, nil, "1.0.0"), sourcetest.Start(t, sourcetest.Roomy(t))
			repo.Intercept(answer)
			before := sources.Resolves(sourcetest.Ask(repo.URL, ""), sourcetest.Anew, "1.0.0").Chart
			if sources.Resolves(sourcetest.Ask(repo.URL, ""), sourcetest.Anew, "1.0.0").Chart != before {
				t.Error("an unchanged archive was loaded again")
			}
			repo.Publish(testchart.New("web", "1.0.0").With("README.md", "new").Archive())
			if sources.Resolves(sourcetest.Ask(repo.URL, ""), sourcetest.Anew, "1.0.0").Chart.Digest == before.Digest {
				t.Error("the digest is the old one")
			}
		})
	}
}

func TestConcurrentResolvesShareOneFetch(t *testing.T) {
	repo, sources := sourcetest.Serve(t, nil, "1.0.0"), sourcetest.Start(t, sourcetest.Roomy(t))
	var started, ended sync.WaitGroup
	const callers = 50
	started.Add(callers)
	repo.Intercept(func(http.ResponseWriter, *http.Request) bool {
		started.Wait()
		return false
	})
	for range callers {
		ended.Go(func() {
			started.Done()
			if _, err := sources.Resolve(t.Context(), sourcetest.Ask(repo.URL, "1.x"), sourcetest.Cached); err != nil {
				t.Error(err)
			}
		})
	}
	ended.Wait()
	sourcetest.ExpectRequests(t, repo, 1, 1)
}

func TestAWithdrawnVersionIsRemembered(t *testing.T) {
	repo, options := sourcetest.Serve(t, nil, "1.0.0", "1.1.0"), sourcetest.Roomy(t)
	request := sourcetest.Ask(repo.URL, "1.x")
	deployed := sourcetest.Start(t, options).Resolves(request, sourcetest.Cached, "1.1.0").Chart
	repo.Withdraw("web", "1.1.0")

	restarted := sourcetest.Start(t, options)
	restarted.Resolves(request, sourcetest.Cached, "1.0.0")
	if got := restarted.Remembered(t.Context(), request, "1.1.0"); got == nil || got.Digest != deployed.Digest {
		t.Errorf("got %+v, want %+v", got, deployed)
	}
	if got := restarted.Remembered(t.Context(), request, "1.2.0"); got != nil {
		t.Errorf("a version that was never fetched gave %+v", got)
	}
}
