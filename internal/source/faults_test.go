package source_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/source"
	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/gitserver"
	"github.com/helmward/helmward/test/sourcetest"
	"github.com/helmward/helmward/test/testchart"
)

func serveGit(t *testing.T) (*gitserver.Server, source.Request) {
	t.Helper()
	server := gitserver.Start(t.TempDir(), nil)
	t.Cleanup(server.Close)
	return server, source.Request{Location: source.Location{Type: v1.SourceTypeGit, URL: server.URL}, Path: "."}
}

func TestAnExpiredTokenIsReplacedHoweverItIsRefused(t *testing.T) {
	for _, status := range []int{http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden} {
		registry, sources := sourcetest.ServeOCI(t, nil, "1.0.0"), sourcetest.Start(t, sourcetest.Roomy(t))
		var valid atomic.Int64
		registry.Intercept(func(w http.ResponseWriter, request *http.Request) bool {
			switch given := request.Header.Get("Authorization"); {
			case request.URL.Path == "/token":
				_, _ = fmt.Fprintf(w, `{"token":"%d"}`, valid.Load())
			case given == "":
				w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+registry.Host+`/token"`)
				w.WriteHeader(http.StatusUnauthorized)
			case given != fmt.Sprint("Bearer ", valid.Load()):
				w.WriteHeader(status)
			default:
				return false
			}
			return true
		})
		for _, version := range []string{"1.x", "1.x", "1.0.0"} {
			sources.Resolves(sourcetest.AskOCI(registry, version), sourcetest.Anew, "1.0.0")
			valid.Add(1)
		}
	}
}

func TestABearerToken(t *testing.T) {
	needsToken := func(w http.ResponseWriter, request *http.Request) bool {
		w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+request.Host+`/token"`)
		return request.Header.Get("Authorization") != "Bearer hunter2" && chartrepo.Status(http.StatusUnauthorized)(w, request)
	}
	server, inGit := serveGit(t)
	server.Commit(testchart.New("web", "1.0.0"))
	repo, registry := sourcetest.Serve(t, nil, "1.0.0"), sourcetest.ServeOCI(t, nil, "1.0.0")
	server.Intercept(needsToken)
	repo.Intercept(needsToken)
	registry.Intercept(needsToken)
	sources := sourcetest.Start(t, sourcetest.Roomy(t))
	for _, request := range []source.Request{inGit, sourcetest.Ask(repo.URL, ""), sourcetest.AskOCI(registry, "")} {
		right := sourcetest.With(t, request, sourcetest.Secret{"bearerToken": []byte("hunter2\n")})
		if _, err := sources.Resolve(t.Context(), right, sourcetest.Cached); err != nil {
			t.Errorf("%s: %v", request.Type, err)
		}
		sources.Fails(sourcetest.With(t, request, sourcetest.Secret{"bearerToken": []byte("wrong")}), sourcetest.Cached,
			sourcetest.Refusal(source.Denied, source.PartCredentials, "401"))
	}
}

func TestAUserNameInAURLIsNotSentAlone(t *testing.T) {
	server, request := serveGit(t)
	commit, repo := server.Commit(testchart.New("web", "1.0.0")), sourcetest.Serve(t, nil, "1.0.0")
	refusesLogins := func(w http.ResponseWriter, request *http.Request) bool {
		return request.Header.Get("Authorization") != "" && chartrepo.Status(http.StatusBadRequest)(w, request)
	}
	server.Intercept(refusesLogins)
	repo.Intercept(refusesLogins)
	withUser := func(url string) string { return strings.Replace(url, "://", "://org@", 1) }
	sources := sourcetest.Start(t, sourcetest.Roomy(t))
	request.URL = withUser(server.URL)
	sources.Reaches(request, sourcetest.Anew, commit)
	sources.Resolves(sourcetest.Ask(withUser(repo.URL), ""), sourcetest.Anew, "1.0.0")
	if got := source.InferType("https://org@git.invalid/org/project/_git/repo"); got != v1.SourceTypeGit {
		t.Errorf("a URL of Azure DevOps is taken for %s", got)
	}
}

func TestTagsThatHelmPullsByName(t *testing.T) {
	registry, sources := sourcetest.ServeOCI(t, nil, "1.0.0"), sourcetest.Start(t, sourcetest.Roomy(t))
	for _, version := range []string{"2024.01.15", "2024.02", "20240301", "1.02.3-rc.1"} {
		registry.Push(sourcetest.Packed(version))
		sources.Resolves(sourcetest.AskOCI(registry, version), sourcetest.Anew, version)
	}
	sources.Resolves(sourcetest.AskOCI(registry, ""), sourcetest.Anew, "1.0.0")
	sources.Resolves(sourcetest.AskOCI(registry, "1.0"), sourcetest.Anew, "1.0.0")

	registry.PushAs("web", "chart", sourcetest.Packed("2.0.0"))
	registry.Tag("web", "image", []byte(`{"schemaVersion":2,"layers":[]}`))
	registry.TagIndex("web", "2.0.0", "image", "chart")
	sources.Resolves(sourcetest.AskOCI(registry, "2.x"), sourcetest.Anew, "2.0.0")
	registry.TagIndex("web", "3.0.0", "image")
	sources.Fails(sourcetest.AskOCI(registry, "3.0.0"), sourcetest.Anew, sourcetest.Refusal(source.BadChart, source.PartName, "no chart layer"))

	digest := registry.Digest("web", "2.0.0")
	for _, ref := range []string{"2.0.0", digest, "stable@" + digest} {
		request := sourcetest.AskOCI(registry, "")
		request.Ref = ref
		sources.Reaches(request, sourcetest.Anew, digest)
	}
	for ref, kind := range map[string]source.Kind{"absent": source.NotFound, "../x": source.Invalid, "sha256:abc": source.Invalid} {
		request := sourcetest.AskOCI(registry, "")
		request.Ref = ref
		sources.Fails(request, sourcetest.Anew, sourcetest.Refusal(kind, source.PartRef, ""))
	}
}

func TestAnIndexEntryInARegistryIsPolledWithoutAPull(t *testing.T) {
	repo, registry := sourcetest.Serve(t, nil), sourcetest.ServeOCI(t, nil, "1.0.0")
	repo.Intercept(sourcetest.WithIndex(sourcetest.Listing(registry.URL+"/web:1.0.0", "")))
	var pulls atomic.Int64
	registry.Intercept(func(_ http.ResponseWriter, request *http.Request) bool {
		if request.Method == http.MethodGet && strings.Contains(request.URL.Path, "/manifests/") {
			pulls.Add(1)
		}
		return false
	})
	sources, request := sourcetest.Start(t, sourcetest.Roomy(t)), sourcetest.Ask(repo.URL, "")
	request.PlainHTTP = true
	first := sources.Resolves(request, sourcetest.Anew, "1.0.0").Chart.Digest
	sources.Resolves(request, sourcetest.Anew, "1.0.0")
	registry.Intercept(chartrepo.Status(http.StatusBadGateway))
	sources.Resolves(request, sourcetest.Anew, "1.0.0")
	registry.Intercept(nil)
	registry.Push(testchart.New("web", "1.0.0").With("values.yaml", "a: 1").Archive())
	if sources.Resolves(request, sourcetest.Anew, "1.0.0").Chart.Digest == first || pulls.Load() != 1 {
		t.Errorf("the new content was not seen, or there were %d pulls before it", pulls.Load())
	}
}

func TestAnArchiveIsAskedForAsHelmAsks(t *testing.T) {
	repo := sourcetest.Serve(t, nil, "1.0.0")
	repo.Intercept(sourcetest.Only(".tgz", func(w http.ResponseWriter, request *http.Request) bool {
		return !strings.Contains(request.Header.Get("Accept"), "application/octet-stream") && sourcetest.Saying(`{"id":1}`)(w, request)
	}))
	sourcetest.Start(t, sourcetest.Roomy(t)).Resolves(sourcetest.Ask(repo.URL, ""), sourcetest.Anew, "1.0.0")
}

func TestAKnownDigestOutranksTheIndexOfADependency(t *testing.T) {
	server, request := serveGit(t)
	repo, sources := sourcetest.Serve(t, nil, "1.0.0"), sourcetest.Start(t, sourcetest.Roomy(t))
	commit := server.Commit(testchart.New("shop", "1.0.0").With("Chart.yaml",
		fmt.Sprintf("apiVersion: v2\nname: shop\nversion: 1.0.0\ndependencies: [{name: web, version: 1.0.0, repository: %q}]", repo.URL)))
	digest := sources.Reaches(request, sourcetest.Anew, commit).Chart.Digest
	repo.Intercept(sourcetest.WithIndex(sourcetest.Listing("web-1.0.0.tgz", "0123")))
	request.KnownDigests = []string{"sha256:other"}
	sources.Fails(request, sourcetest.Anew, sourcetest.Refusal(source.BadChart, source.PartPath, "the index says 0123"))
	request.KnownDigests = []string{digest}
	sources.Reaches(request, sourcetest.Anew, commit)
}

func TestARangeOverGitTags(t *testing.T) {
	server, request := serveGit(t)
	sources, commits := sourcetest.Start(t, sourcetest.Roomy(t)), map[string]string{}
	for _, tag := range []string{"v1.2.0", "1.10.0", "v1.11.0-rc.1", "v2.0", "20240115", "web-3.0.0"} {
		commits[tag] = server.Commit(testchart.New("web", "0.1.0"))
		server.Git("tag", tag)
	}
	server.Git("branch", "v1.99.0")
	for wanted, tag := range map[string]string{"1.x": "1.10.0", "1.2.0": "v1.2.0", "^1.0.0-0": "v1.11.0-rc.1", "*": "v2.0"} {
		request.Version = wanted
		if got := sources.Reaches(request, sourcetest.Cached, commits[tag]).Tag; got != tag {
			t.Errorf("%s: got the tag %s, want %s", wanted, got, tag)
		}
	}
	request.Version = "3.x"
	sources.Fails(request, sourcetest.Cached, sourcetest.Refusal(source.NotFound, source.PartVersion, "newest are v2.0"))
	request.Version = "main"
	sources.Fails(request, sourcetest.Cached, sourcetest.Refusal(source.Invalid, source.PartVersion, "not a version or a range"))
}

func TestAFlippedBitInTheCacheOnlyCostsAFetch(t *testing.T) {
	server, inGit := serveGit(t)
	server.Commit(testchart.New("web", "1.0.0"))
	repo, registry := sourcetest.Serve(t, nil, "1.0.0"), sourcetest.ServeOCI(t, nil, "1.0.0")
	options, random := sourcetest.Roomy(t), rand.New(rand.NewPCG(1, 1))
	resolveAll := func(what string) {
		sources := sourcetest.Start(t, options)
		for _, request := range []source.Request{inGit, sourcetest.Ask(repo.URL, ""), sourcetest.AskOCI(registry, "")} {
			if got, err := sources.Resolve(t.Context(), request, sourcetest.Cached); err != nil || got.Chart.Version != "1.0.0" {
				t.Fatalf("%s: %s gives %v", what, request.Type, err)
			}
		}
	}
	resolveAll("at first")
	paths, _ := sourcetest.Stored(t, options)
	intact := map[string][]byte{}
	for _, path := range paths {
		intact[path], _ = os.ReadFile(path)
	}
	for round := range 60 {
		for _, path := range paths {
			content := bytes.Clone(intact[path])
			// Every other round has files as earlier versions wrote them, with no checksum at their end.
			if round%2 == 1 {
				content = content[:len(content)-len("\nhelmward-sha256:")-sha256.Size]
			}
			content[random.IntN(len(content))] ^= 1 << random.IntN(8)
			if err := os.WriteFile(filepath.Clean(path), content, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		resolveAll(fmt.Sprint("round ", round))
	}
}
