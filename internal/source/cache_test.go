package source

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/helmward/helmward/test/chartrepo"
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
			return withIndex(listing("web-1.0.0.tgz", checksum(packed("1.0.0"))))
		},
	} {
		t.Run(name, func(t *testing.T) {
			repo, options := serve(t, nil, "1.0.0"), roomy(t)
			repo.Intercept(answer(t))
			sources, request := start(t, options), ask(repo.URL, "")
			opened, err := sources.backends[request.Type].(*repositories).open(request.Location)
			if err != nil {
				t.Fatal(err)
			}
			chart, parsed := sources.resolves(request, anew, "1.0.0").Chart, opened.index(t.Context(), cached).value
			if sources.resolves(request, anew, "1.0.0").Chart != chart || opened.index(t.Context(), cached).value != parsed {
				t.Error("the chart or the index was parsed again")
			}
			expectRequests(t, repo, 2, 1)

			start(t, options).resolves(request, cached, "1.0.0")
			expectRequests(t, repo, 3, 1)
		})
	}
}

func TestANewVersionIsSeenOnceTheIndexIsDue(t *testing.T) {
	repo, sources := serve(t, nil, "1.0.0"), start(t, roomy(t))
	sources.resolves(ask(repo.URL, ""), cached, "1.0.0")
	repo.Publish(packed("1.1.0"))
	sources.resolves(ask(repo.URL+"/", ""), cached, "1.0.0")
	sources.resolves(ask(repo.URL, ""), Freshness{MaxAge: time.Hour, Since: time.Now()}, "1.1.0")
}

func TestNewContentUnderAnOldVersionIsSeen(t *testing.T) {
	for name, answer := range map[string]chartrepo.Interceptor{
		"by the digest in the index":      nil,
		"by its ETag where there is none": withIndex(listing("web-1.0.0.tgz", "")),
	} {
		t.Run(name, func(t *testing.T) {
			repo, sources := serve(t, nil, "1.0.0"), start(t, roomy(t))
			repo.Intercept(answer)
			before := sources.resolves(ask(repo.URL, ""), anew, "1.0.0").Chart
			if sources.resolves(ask(repo.URL, ""), anew, "1.0.0").Chart != before {
				t.Error("an unchanged archive was loaded again")
			}
			repo.Publish(testchart.New("web", "1.0.0").With("README.md", "new").Archive())
			if sources.resolves(ask(repo.URL, ""), anew, "1.0.0").Chart.Digest == before.Digest {
				t.Error("the digest is the old one")
			}
		})
	}
}

func TestConcurrentResolvesShareOneFetch(t *testing.T) {
	repo, sources := serve(t, nil, "1.0.0"), start(t, roomy(t))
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
			if _, err := sources.Resolve(t.Context(), ask(repo.URL, "1.x"), cached); err != nil {
				t.Error(err)
			}
		})
	}
	ended.Wait()
	expectRequests(t, repo, 1, 1)
}

func TestAWithdrawnVersionIsRemembered(t *testing.T) {
	repo, options := serve(t, nil, "1.0.0", "1.1.0"), roomy(t)
	request := ask(repo.URL, "1.x")
	deployed := start(t, options).resolves(request, cached, "1.1.0").Chart
	repo.Withdraw("web", "1.1.0")

	restarted := start(t, options)
	restarted.resolves(request, cached, "1.0.0")
	if got := restarted.Remembered(t.Context(), request, "1.1.0"); got == nil || got.Digest != deployed.Digest {
		t.Errorf("got %+v, want %+v", got, deployed)
	}
	if got := restarted.Remembered(t.Context(), request, "1.2.0"); got != nil {
		t.Errorf("a version that was never fetched gave %+v", got)
	}
}

func stored(t *testing.T, options Options) (paths []string, size int64) {
	t.Helper()
	paths, _ = filepath.Glob(filepath.Join(options.CacheDir, "files", "*"))
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		size += info.Size()
	}
	return paths, size
}

func TestADamagedCacheFolderOnlyCostsAFetch(t *testing.T) {
	for name, damage := range map[string]func(path string) error{
		"files that are gone":   os.Remove,
		"files that are cut":    func(path string) error { return os.Truncate(path, 20) },
		"files with other JSON": func(path string) error { return os.WriteFile(path, []byte("null"), 0o600) },
		"a folder that is gone": func(path string) error { return os.RemoveAll(filepath.Dir(path)) },
	} {
		t.Run(name, func(t *testing.T) {
			repo, options := serve(t, nil, "1.0.0"), roomy(t)
			start(t, options).resolves(ask(repo.URL, ""), cached, "1.0.0")
			restarted := start(t, options)
			paths, _ := stored(t, options)
			for _, path := range paths {
				if err := damage(path); err != nil {
					t.Fatal(err)
				}
			}
			restarted.resolves(ask(repo.URL, ""), cached, "1.0.0")
			expectRequests(t, repo, 2, 2)
		})
	}
}

func TestACacheFolderThatCannotBeMadeNamesItsFlag(t *testing.T) {
	options := roomy(t)
	options.CacheDir = filepath.Join(options.CacheDir, "a file")
	if err := os.WriteFile(options.CacheDir, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := New(t.Context(), options); err == nil || !strings.Contains(err.Error(), "--cache-dir") {
		t.Errorf("got %v", err)
	}
}

func manyVersions() (versions []string) {
	for minor := range 20 {
		versions = append(versions, fmt.Sprintf("1.%d.0", minor))
	}
	return versions
}

func TestTheCacheFolderStaysWithinItsBudget(t *testing.T) {
	repo, options := serve(t, nil, manyVersions()...), roomy(t)
	options.DiskBudget = 5 << 10
	sources := start(t, options)
	for _, version := range manyVersions() {
		sources.resolves(ask(repo.URL, version), anew, version)
		if _, size := stored(t, options); size == 0 || size > options.DiskBudget {
			t.Fatalf("after %s the folder holds %d bytes", version, size)
		}
	}

	// The index was written first, but is in use, so old archives must have made room instead.
	repo.Intercept(chartrepo.Status(http.StatusServiceUnavailable))
	start(t, options).resolves(ask(repo.URL, ""), cached, "1.19.0")

	options.DiskBudget = 3 << 10
	start(t, options)
	if _, size := stored(t, options); size == 0 || size > options.DiskBudget {
		t.Errorf("after a restart with a lower budget the folder holds %d bytes", size)
	}
}

func TestMemoryStaysWithinItsBudget(t *testing.T) {
	repo, options := serve(t, nil, manyVersions()...), roomy(t)
	options.MemoryBudget = 10 * cellWeight
	sources := start(t, options)
	oldest := sources.resolves(ask(repo.URL, "1.0.0"), cached, "1.0.0").Chart
	for _, version := range manyVersions() {
		sources.resolves(ask(repo.URL, version), cached, version)
	}
	if again := sources.resolves(ask(repo.URL, "1.0.0"), cached, "1.0.0").Chart; again == oldest || again.Digest != oldest.Digest {
		t.Error("the oldest chart was not dropped and read from the folder again")
	}
	expectRequests(t, repo, 1, 1)
}
