package oci_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/helmward/helmward/internal/source"
	"github.com/helmward/helmward/internal/source/cache"
	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/sourcetest"
	"github.com/helmward/helmward/test/testchart"
)

func TestTagsResolve(t *testing.T) {
	registry, sources := sourcetest.ServeOCI(
		t,
		nil,
		"0.9.0",
		"1.0.0+up2",
		"v1.1.0",
		"1.10.0",
		"2.0.0-rc.1",
	), sourcetest.Start(
		t,
		sourcetest.Roomy(t),
	)
	for _, tag := range []string{"latest", "1234567", "sha256-0a.sig"} {
		registry.PushAs("web", tag, sourcetest.Packed("9.0.0"))
	}
	for wanted, want := range map[string]string{
		"": "1.10.0", "~1.1": "v1.1.0", "1.0.x": "1.0.0+up2", ">=1.0.0-0": "2.0.0-rc.1",
		"1.1.0": "v1.1.0", "v1.1.0": "v1.1.0", "v0.9.0": "0.9.0", "1.0.0+up2": "1.0.0+up2", "1.0.0": "1.0.0+up2",
	} {
		sources.Resolves(sourcetest.AskOCI(registry, wanted), sourcetest.Cached, want)
	}
	if pages, layers := registry.Requests("tags"), registry.Requests("blobs"); pages != 4 || layers != 5 {
		t.Errorf("%d pages and %d layers were fetched, want 4 and 5", pages, layers)
	}
}

func TestAnExactVersionNeedsNoTagList(t *testing.T) {
	registry, sources := sourcetest.ServeOCI(t, nil, "1.0.0", "v1.1.0"), sourcetest.Start(t, sourcetest.Roomy(t))
	registry.Intercept(sourcetest.Only("/tags/", chartrepo.Status(http.StatusForbidden)))
	sources.Resolves(sourcetest.AskOCI(registry, "1.0.0"), sourcetest.Cached, "1.0.0")
	sources.Resolves(sourcetest.AskOCI(registry, "1.1.0"), sourcetest.Cached, "v1.1.0")
	if pages := registry.Requests("tags"); pages != 0 {
		t.Errorf("tags were listed %d times", pages)
	}
	sources.Fails(
		sourcetest.AskOCI(registry, "1.2.0"),
		sourcetest.Cached,
		sourcetest.Refusal(source.NotFound, source.PartVersion, "web:1.2.0; check the name and the version"),
	)
	sources.Fails(
		sourcetest.AskOCI(registry, "1.x"),
		sourcetest.Cached,
		sourcetest.Refusal(source.Denied, source.PartCredentials, "an exact version does not"),
	)
}

func TestPollingATag(t *testing.T) {
	for _, wanted := range []string{"1.0.0", "1.x"} {
		registry, options := sourcetest.ServeOCI(t, nil, "1.0.0"), sourcetest.Roomy(t)
		sources, request := sourcetest.Start(t, options), sourcetest.AskOCI(registry, wanted)
		before := sources.Resolves(request, sourcetest.Anew, "1.0.0").Chart
		registry.Intercept(sourcetest.Only("/manifests/", func(_ http.ResponseWriter, request *http.Request) bool {
			if request.Method != http.MethodHead {
				t.Error("an unchanged manifest was pulled again")
			}
			return false
		}))
		if sources.Resolves(request, sourcetest.Anew, "1.0.0").Chart != before {
			t.Error("an unchanged chart was loaded again")
		}
		sourcetest.Start(t, options).Resolves(request, sourcetest.Anew, "1.0.0")
		if layers := registry.Requests("blobs"); layers != 1 {
			t.Errorf("the layer was fetched %d times", layers)
		}

		registry.Intercept(nil)
		registry.Push(testchart.New("web", "1.0.0").With("README.md", "new").Archive())
		if sources.Resolves(request, sourcetest.Anew, "1.0.0").Chart.Digest == before.Digest {
			t.Error("a tag that was pushed again went unnoticed")
		}
	}
}

func TestAWithdrawnTag(t *testing.T) {
	registry, options := sourcetest.ServeOCI(t, nil, "1.0.0"), sourcetest.Roomy(t)
	registry.PushAs("web", "v1.1.0", sourcetest.Packed("1.1.0"))
	sources, request := sourcetest.Start(t, options), sourcetest.AskOCI(registry, "1.x")
	deployed, err := sources.Resolve(t.Context(), request, sourcetest.Cached)
	if err != nil {
		t.Fatal(err)
	}
	registry.Push(sourcetest.Packed("1.2.0"))
	sources.Resolves(sourcetest.AskOCI(registry, "~1.0"), sourcetest.Anew, "1.0.0")
	registry.Withdraw("web", "1.2.0")
	registry.Withdraw("web", "v1.1.0")
	// The cached list still has both.
	sources.Resolves(request, sourcetest.Cached, "1.0.0")
	if got := sourcetest.Start(
		t,
		options,
	).Remembered(
		t.Context(),
		request,
		deployed.Chart.Version,
	); got == nil ||
		got.Digest != deployed.Chart.Digest {
		t.Errorf("got %+v, want %+v", got, deployed.Chart)
	}
}

func TestRefusalsOfARegistry(t *testing.T) {
	const manifestType = "application/vnd.oci.image.manifest.v1+json"
	image := `{"schemaVersion":2,"layers":[{"mediaType":"application/vnd.oci.image.layer.v1.tar+gzip"}]}`
	for name, c := range map[string]struct {
		chart, version string
		answer         chartrepo.Interceptor
		want           source.Error
	}{
		"an unknown chart": {
			"wbe", "", nil, sourcetest.Refusal(source.NotFound, source.PartName, "has no chart oci://"),
		},
		"one at an exact version": {
			"wbe", "1.0.0", nil, sourcetest.Refusal(source.NotFound, source.PartName, "has no chart oci://"),
		},
		"an impossible name": {"Web", "", nil, sourcetest.Refusal(source.Invalid, source.PartName, "lower-case")},
		"a name that climbs": {
			"../web", "", nil, sourcetest.Refusal(source.Invalid, source.PartName, "lower-case"),
		},
		"an unknown version": {
			"web", "2.0.0", nil, sourcetest.Refusal(source.NotFound, source.PartVersion, "newest are 1.0.0"),
		},
		"latest is not a range": {
			"web", "latest", nil, sourcetest.Refusal(source.Invalid, source.PartVersion, "leave it out"),
		},
		"no tag is a version": {
			"web", "", sourcetest.Saying(`{"tags":["latest"]}`),
			sourcetest.Refusal(source.NotFound, source.PartVersion, "no tag of web is a version"),
		},
		"a web page": {
			"web", "", sourcetest.Saying("<html>"),
			sourcetest.Refusal(source.NotFound, source.PartURL, "does not answer as an OCI registry"),
		},
		"an image": {
			"web", "1.0.0", sourcetest.Saying(image, "Content-Type", manifestType),
			sourcetest.Refusal(source.BadChart, source.PartName, "not a Helm chart"),
		},
		"an altered manifest": {
			"web", "1.0.0",
			sourcetest.Saying(
				image, "Content-Type", manifestType, "Docker-Content-Digest", "sha256:"+cache.Checksum(nil),
			),
			sourcetest.Refusal(source.BadChart, source.PartVersion, "does not match its digest"),
		},
		"an altered layer": {
			"web", "",
			sourcetest.Only("/blobs/", sourcetest.Saying(strings.Repeat("x", len(sourcetest.Packed("1.0.0"))))),
			sourcetest.Refusal(source.BadChart, source.PartVersion, "does not match its digest"),
		},
		"a layer of another size": {
			"web", "", sourcetest.Only("/blobs/", sourcetest.Saying("x")),
			sourcetest.Refusal(source.BadChart, source.PartVersion, "does not match its digest"),
		},
		"a layer that is gone": {
			"web", "", sourcetest.Only("/blobs/", chartrepo.Status(http.StatusNotFound)),
			sourcetest.Refusal(source.BadChart, source.PartVersion, "is missing"),
		},
		"tags without end": {
			"web", "", sourcetest.Saying(`{"tags":["`+strings.Repeat("a", 1<<18)+`"]}`, "Link", "<?more>"),
			sourcetest.Refusal(source.BadChart, source.PartURL, "--max-index-size"),
		},
		"redirects without end": {
			"web", "", sourcetest.RedirectTo(""),
			sourcetest.Refusal(source.Unreachable, source.PartURL, "too many redirects"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			registry := sourcetest.ServeOCI(t, nil, "1.0.0")
			registry.Intercept(c.answer)
			request := sourcetest.AskOCI(registry, c.version)
			request.Name = c.chart
			sourcetest.Start(t, sourcetest.Roomy(t)).Fails(request, sourcetest.Cached, c.want)
		})
	}
	t.Run("a layer over the limit", func(t *testing.T) {
		options := sourcetest.Roomy(t)
		options.MaxArchiveSize = int64(len(sourcetest.Packed("1.0.0"))) - 1
		sourcetest.Start(
			t,
			options,
		).Fails(
			sourcetest.AskOCI(sourcetest.ServeOCI(t, nil, "1.0.0"), ""),
			sourcetest.Cached,
			sourcetest.Refusal(source.BadChart, source.PartVersion, "--max-archive-size"),
		)
	})
}

func TestAnOutageOfARegistry(t *testing.T) {
	for wanted, want := range map[string]string{"1.x": "v1.1.0", "1.1.0": "v1.1.0", "1.0.0": "1.0.0+up2"} {
		registry, options := sourcetest.ServeOCI(t, nil, "1.0.0+up2", "v1.1.0"), sourcetest.Roomy(t)
		running, request := sourcetest.Start(t, options), sourcetest.AskOCI(registry, wanted)
		running.Resolves(request, sourcetest.Anew, want)
		registry.Intercept(chartrepo.Status(http.StatusServiceUnavailable))
		for _, sources := range []sourcetest.Subject{running, sourcetest.Start(t, options)} {
			if got := sources.Resolves(request, sourcetest.Anew, want); got.Outage == nil || got.At.IsZero() {
				t.Errorf("%s: got %+v", wanted, got)
			}
		}
		sourcetest.Start(
			t,
			sourcetest.Roomy(t),
		).Fails(
			request,
			sourcetest.Anew,
			sourcetest.Refusal(source.Unreachable, source.PartURL, "503"),
		)
		registry.Intercept(nil)
		if got := running.Resolves(request, sourcetest.Anew, want); got.Outage != nil {
			t.Errorf("%s: the outage goes on: %v", wanted, got.Outage)
		}
	}
}

func TestARateLimitHoldsForTheWholeRegistry(t *testing.T) {
	registry, sources := sourcetest.ServeOCI(t, nil, "1.0.0"), sourcetest.Start(t, sourcetest.Roomy(t))
	sources.Resolves(sourcetest.AskOCI(registry, ""), sourcetest.Anew, "1.0.0")
	var requests atomic.Int32
	registry.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		requests.Add(1)
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
		return true
	})
	other := sourcetest.AskOCI(registry, "2.0.0")
	other.Name = "shop"
	for range 2 {
		for _, got := range []source.Resolved{
			sources.Resolves(sourcetest.AskOCI(registry, ""), sourcetest.Anew, "1.0.0"),
			sources.Fails(other, sourcetest.Anew, sourcetest.Refusal(source.Unreachable, source.PartURL, "429")),
		} {
			if wait := time.Until(got.At); wait < 9*time.Minute {
				t.Errorf("the next try is in %s", wait)
			}
		}
	}
	if requests.Load() != 1 {
		t.Errorf("the registry was asked %d times", requests.Load())
	}
}

func TestAnIndexThatPointsToARegistry(t *testing.T) {
	sum := cache.Checksum(sourcetest.Packed("1.0.0"))
	for name, c := range map[string]struct{ tag, digest string }{"a tag and a digest": {":1.0.0", sum}, "neither": {}} {
		t.Run(name, func(t *testing.T) {
			repo, registry, options := sourcetest.Serve(
				t,
				nil,
			), sourcetest.ServeOCI(
				t,
				nil,
				"1.0.0",
			), sourcetest.Roomy(
				t,
			)
			repo.Intercept(sourcetest.WithIndex(sourcetest.Listing(registry.URL+"/web"+c.tag, c.digest)))
			request := sourcetest.AskWith(t, repo.URL, sourcetest.Login("right"))
			sourcetest.Start(
				t,
				options,
			).Fails(
				request,
				sourcetest.Cached,
				sourcetest.Refusal(source.Unreachable, source.PartURL, "plainHTTP"),
			)

			request.PlainHTTP = true
			registry.RequireToken("ada", "right")
			sourcetest.Start(
				t,
				options,
			).Fails(
				request,
				sourcetest.Cached,
				sourcetest.Refusal(source.Denied, source.PartCredentials, "passCredentials"),
			)

			request.PassCredentials = true
			for range 2 {
				sources := sourcetest.Start(t, options)
				sources.Resolves(request, sourcetest.Anew, "1.0.0")
				sources.Resolves(request, sourcetest.Anew, "1.0.0")
			}
			if layers := registry.Requests("blobs"); layers != 1 {
				t.Errorf("the layer was fetched %d times", layers)
			}
		})
	}
	t.Run("another digest", func(t *testing.T) {
		repo, registry := sourcetest.Serve(t, nil), sourcetest.ServeOCI(t, nil, "1.0.0")
		repo.Intercept(sourcetest.WithIndex(sourcetest.Listing(registry.URL+"/web:1.0.0", cache.Checksum(nil))))
		request := sourcetest.Ask(repo.URL, "")
		request.PlainHTTP = true
		sourcetest.Start(
			t,
			sourcetest.Roomy(t),
		).Fails(
			request,
			sourcetest.Cached,
			sourcetest.Refusal(source.BadChart, source.PartVersion, fmt.Sprintf("has the digest %s, but", sum)),
		)
	})
}
