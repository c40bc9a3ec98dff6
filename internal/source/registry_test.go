package source

import (
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/ociregistry"
	"github.com/helmward/helmward/test/testchart"
)

// serveOCI starts a registry with these versions of the chart web.
func serveOCI(t *testing.T, config *tls.Config, versions ...string) *ociregistry.Registry {
	t.Helper()
	registry := ociregistry.Start(config)
	t.Cleanup(registry.Close)
	for _, version := range versions {
		registry.Push(packed(version))
	}
	return registry
}

func askOCI(registry *ociregistry.Registry, version string) Request {
	return Request{Location: Location{Type: v1.SourceTypeOCI, URL: registry.URL, PlainHTTP: true}, Name: "web", Version: version}
}

// only leaves the paths that lack this part to the server.
func only(part string, intercept chartrepo.Interceptor) chartrepo.Interceptor {
	return func(w http.ResponseWriter, request *http.Request) bool {
		return strings.Contains(request.URL.Path, part) && intercept(w, request)
	}
}

// saying answers with a body, and with headers that are given as names and values in turn.
func saying(body string, headers ...string) chartrepo.Interceptor {
	return func(w http.ResponseWriter, _ *http.Request) bool {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		_, _ = io.WriteString(w, body)
		return true
	}
}

func TestTagsResolve(t *testing.T) {
	registry, sources := serveOCI(t, nil, "0.9.0", "1.0.0+up2", "v1.1.0", "1.10.0", "2.0.0-rc.1"), start(t, roomy(t))
	for _, tag := range []string{"latest", "1234567", "sha256-0a.sig"} {
		registry.PushAs("web", tag, packed("9.0.0"))
	}
	for wanted, want := range map[string]string{
		"": "1.10.0", "~1.1": "v1.1.0", "1.0.x": "1.0.0+up2", ">=1.0.0-0": "2.0.0-rc.1",
		"1.1.0": "v1.1.0", "v1.1.0": "v1.1.0", "v0.9.0": "0.9.0", "1.0.0+up2": "1.0.0+up2", "1.0.0": "1.0.0+up2",
	} {
		sources.resolves(askOCI(registry, wanted), cached, want)
	}
	if pages, layers := registry.Requests("tags"), registry.Requests("blobs"); pages != 4 || layers != 5 {
		t.Errorf("%d pages and %d layers were fetched, want 4 and 5", pages, layers)
	}
}

func TestAnExactVersionNeedsNoTagList(t *testing.T) {
	registry, sources := serveOCI(t, nil, "1.0.0", "v1.1.0"), start(t, roomy(t))
	registry.Intercept(only("/tags/", chartrepo.Status(http.StatusForbidden)))
	sources.resolves(askOCI(registry, "1.0.0"), cached, "1.0.0")
	sources.resolves(askOCI(registry, "1.1.0"), cached, "v1.1.0")
	if pages := registry.Requests("tags"); pages != 0 {
		t.Errorf("tags were listed %d times", pages)
	}
	sources.fails(askOCI(registry, "1.2.0"), cached, refusal(NotFound, PartVersion, "web:1.2.0; check the name and the version"))
	sources.fails(askOCI(registry, "1.x"), cached, refusal(Denied, PartCredentials, "an exact version does not"))
}

func TestPollingATag(t *testing.T) {
	for _, wanted := range []string{"1.0.0", "1.x"} {
		registry, options := serveOCI(t, nil, "1.0.0"), roomy(t)
		sources, request := start(t, options), askOCI(registry, wanted)
		before := sources.resolves(request, anew, "1.0.0").Chart
		registry.Intercept(only("/manifests/", func(_ http.ResponseWriter, request *http.Request) bool {
			if request.Method != http.MethodHead {
				t.Error("an unchanged manifest was pulled again")
			}
			return false
		}))
		if sources.resolves(request, anew, "1.0.0").Chart != before {
			t.Error("an unchanged chart was loaded again")
		}
		start(t, options).resolves(request, anew, "1.0.0")
		if layers := registry.Requests("blobs"); layers != 1 {
			t.Errorf("the layer was fetched %d times", layers)
		}

		registry.Intercept(nil)
		registry.Push(testchart.New("web", "1.0.0").With("README.md", "new").Archive())
		if sources.resolves(request, anew, "1.0.0").Chart.Digest == before.Digest {
			t.Error("a tag that was pushed again went unnoticed")
		}
	}
}

func TestAWithdrawnTag(t *testing.T) {
	registry, options := serveOCI(t, nil, "1.0.0"), roomy(t)
	registry.PushAs("web", "v1.1.0", packed("1.1.0"))
	sources, request := start(t, options), askOCI(registry, "1.x")
	deployed, err := sources.Resolve(t.Context(), request, cached)
	if err != nil {
		t.Fatal(err)
	}
	registry.Push(packed("1.2.0"))
	sources.resolves(askOCI(registry, "~1.0"), anew, "1.0.0")
	registry.Withdraw("web", "1.2.0")
	registry.Withdraw("web", "v1.1.0")
	// The cached list still has both.
	sources.resolves(request, cached, "1.0.0")
	if got := start(t, options).Remembered(t.Context(), request, deployed.Chart.Version); got == nil || got.Digest != deployed.Chart.Digest {
		t.Errorf("got %+v, want %+v", got, deployed.Chart)
	}
}

func TestRefusalsOfARegistry(t *testing.T) {
	const manifestType = "application/vnd.oci.image.manifest.v1+json"
	image := `{"schemaVersion":2,"layers":[{"mediaType":"application/vnd.oci.image.layer.v1.tar+gzip"}]}`
	for name, c := range map[string]struct {
		chart, version string
		answer         chartrepo.Interceptor
		want           Error
	}{
		"an unknown chart":        {"wbe", "", nil, refusal(NotFound, PartName, "has no chart oci://")},
		"one at an exact version": {"wbe", "1.0.0", nil, refusal(NotFound, PartName, "has no chart oci://")},
		"an impossible name":      {"Web", "", nil, refusal(Invalid, PartName, "lower-case")},
		"a name that climbs":      {"../web", "", nil, refusal(Invalid, PartName, "lower-case")},
		"an unknown version":      {"web", "2.0.0", nil, refusal(NotFound, PartVersion, "newest are 1.0.0")},
		"latest is not a range":   {"web", "latest", nil, refusal(Invalid, PartVersion, "leave it out")},
		"no tag is a version":     {"web", "", saying(`{"tags":["latest"]}`), refusal(NotFound, PartVersion, "no tag of web is a version")},
		"a web page":              {"web", "", saying("<html>"), refusal(NotFound, PartURL, "does not answer as an OCI registry")},
		"an image":                {"web", "1.0.0", saying(image, "Content-Type", manifestType), refusal(BadChart, PartName, "not a Helm chart")},
		"an altered manifest": {
			"web", "1.0.0", saying(image, "Content-Type", manifestType, "Docker-Content-Digest", "sha256:"+checksum(nil)),
			refusal(BadChart, PartVersion, "does not match its digest"),
		},
		"an altered layer": {
			"web", "", only("/blobs/", saying(strings.Repeat("x", len(packed("1.0.0"))))), refusal(BadChart, PartVersion, "does not match its digest"),
		},
		"a layer of another size": {"web", "", only("/blobs/", saying("x")), refusal(BadChart, PartVersion, "does not match its digest")},
		"a layer that is gone":    {"web", "", only("/blobs/", chartrepo.Status(http.StatusNotFound)), refusal(BadChart, PartVersion, "is missing")},
		"tags without end": {
			"web", "", saying(`{"tags":["`+strings.Repeat("a", 1<<18)+`"]}`, "Link", "<?more>"), refusal(BadChart, PartURL, "--max-index-size"),
		},
		"redirects without end": {"web", "", redirectTo(""), refusal(Unreachable, PartURL, "too many redirects")},
	} {
		t.Run(name, func(t *testing.T) {
			registry := serveOCI(t, nil, "1.0.0")
			registry.Intercept(c.answer)
			request := askOCI(registry, c.version)
			request.Name = c.chart
			start(t, roomy(t)).fails(request, cached, c.want)
		})
	}
	t.Run("a layer over the limit", func(t *testing.T) {
		options := roomy(t)
		options.MaxArchiveSize = int64(len(packed("1.0.0"))) - 1
		start(t, options).fails(askOCI(serveOCI(t, nil, "1.0.0"), ""), cached, refusal(BadChart, PartVersion, "--max-archive-size"))
	})
}

func TestAnOutageOfARegistry(t *testing.T) {
	for wanted, want := range map[string]string{"1.x": "v1.1.0", "1.1.0": "v1.1.0", "1.0.0": "1.0.0+up2"} {
		registry, options := serveOCI(t, nil, "1.0.0+up2", "v1.1.0"), roomy(t)
		running, request := start(t, options), askOCI(registry, wanted)
		running.resolves(request, anew, want)
		registry.Intercept(chartrepo.Status(http.StatusServiceUnavailable))
		for _, sources := range []subject{running, start(t, options)} {
			if got := sources.resolves(request, anew, want); got.Outage == nil || got.At.IsZero() {
				t.Errorf("%s: got %+v", wanted, got)
			}
		}
		start(t, roomy(t)).fails(request, anew, refusal(Unreachable, PartURL, "503"))
		registry.Intercept(nil)
		if got := running.resolves(request, anew, want); got.Outage != nil {
			t.Errorf("%s: the outage goes on: %v", wanted, got.Outage)
		}
	}
}

func TestARateLimitHoldsForTheWholeRegistry(t *testing.T) {
	registry, sources := serveOCI(t, nil, "1.0.0"), start(t, roomy(t))
	sources.resolves(askOCI(registry, ""), anew, "1.0.0")
	var requests atomic.Int32
	registry.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		requests.Add(1)
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
		return true
	})
	other := askOCI(registry, "2.0.0")
	other.Name = "shop"
	for range 2 {
		for _, got := range []Resolved{sources.resolves(askOCI(registry, ""), anew, "1.0.0"), sources.fails(other, anew, refusal(Unreachable, PartURL, "429"))} {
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
	sum := checksum(packed("1.0.0"))
	for name, c := range map[string]struct{ tag, digest string }{"a tag and a digest": {":1.0.0", sum}, "neither": {}} {
		t.Run(name, func(t *testing.T) {
			repo, registry, options := serve(t, nil), serveOCI(t, nil, "1.0.0"), roomy(t)
			repo.Intercept(withIndex(listing(registry.URL+"/web"+c.tag, c.digest)))
			request := askWith(t, repo.URL, login("right"))
			start(t, options).fails(request, cached, refusal(Unreachable, PartURL, "plainHTTP"))

			request.PlainHTTP = true
			registry.RequireToken("ada", "right")
			start(t, options).fails(request, cached, refusal(Denied, PartCredentials, "passCredentials"))

			request.PassCredentials = true
			for range 2 {
				sources := start(t, options)
				sources.resolves(request, anew, "1.0.0")
				sources.resolves(request, anew, "1.0.0")
			}
			if layers := registry.Requests("blobs"); layers != 1 {
				t.Errorf("the layer was fetched %d times", layers)
			}
		})
	}
	t.Run("another digest", func(t *testing.T) {
		repo, registry := serve(t, nil), serveOCI(t, nil, "1.0.0")
		repo.Intercept(withIndex(listing(registry.URL+"/web:1.0.0", checksum(nil))))
		request := ask(repo.URL, "")
		request.PlainHTTP = true
		start(t, roomy(t)).fails(request, cached, refusal(BadChart, PartVersion, fmt.Sprintf("has the digest %s, but", sum)))
	})
}
