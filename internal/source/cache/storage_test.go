package cache_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/helmward/helmward/internal/source"
	"github.com/helmward/helmward/internal/source/cache"
	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/sourcetest"
)

// These tests check the disk and memory caches through a Helm repository.

func TestADamagedCacheFolderOnlyCostsAFetch(t *testing.T) {
	for name, damage := range map[string]func(path string) error{
		"files that are gone":   os.Remove,
		"files that are cut":    func(path string) error { return os.Truncate(path, 20) },
		"files with other JSON": func(path string) error { return os.WriteFile(path, []byte("null"), 0o600) },
		"a folder that is gone": func(path string) error { return os.RemoveAll(filepath.Dir(path)) },
	} {
		t.Run(name, func(t *testing.T) {
			repo, options := sourcetest.Serve(t, nil, "1.0.0"), sourcetest.Roomy(t)
			sourcetest.Start(t, options).Resolves(sourcetest.Ask(repo.URL, ""), sourcetest.Cached, "1.0.0")
			restarted := sourcetest.Start(t, options)
			paths, _ := sourcetest.Stored(t, options)
			for _, path := range paths {
				if err := damage(path); err != nil {
					t.Fatal(err)
				}
			}
			restarted.Resolves(sourcetest.Ask(repo.URL, ""), sourcetest.Cached, "1.0.0")
			sourcetest.ExpectRequests(t, repo, 2, 2)
		})
	}
}

func TestACacheFolderThatCannotBeMadeNamesItsFlag(t *testing.T) {
	options := sourcetest.Roomy(t)
	options.CacheDir = filepath.Join(options.CacheDir, "a file")
	if err := os.WriteFile(options.CacheDir, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := source.New(t.Context(), options); err == nil || !strings.Contains(err.Error(), "--cache-dir") {
		t.Errorf("got %v", err)
	}
}

func TestTheCacheFolderStaysWithinItsBudget(t *testing.T) {
	repo, options := sourcetest.Serve(t, nil, sourcetest.ManyVersions()...), sourcetest.Roomy(t)
	options.DiskBudget = 5 << 10
	sources := sourcetest.Start(t, options)
	for _, version := range sourcetest.ManyVersions() {
		sources.Resolves(sourcetest.Ask(repo.URL, version), sourcetest.Anew, version)
		if _, size := sourcetest.Stored(t, options); size == 0 || size > options.DiskBudget {
			t.Fatalf("after %s the folder holds %d bytes", version, size)
		}
	}

	// The index was written first, but is in use, so old archives must have made room instead.
	repo.Intercept(chartrepo.Status(http.StatusServiceUnavailable))
	sourcetest.Start(t, options).Resolves(sourcetest.Ask(repo.URL, ""), sourcetest.Cached, "1.19.0")

	options.DiskBudget = 3 << 10
	sourcetest.Start(t, options)
	if _, size := sourcetest.Stored(t, options); size == 0 || size > options.DiskBudget {
		t.Errorf("after a restart with a lower budget the folder holds %d bytes", size)
	}
}

func TestMemoryStaysWithinItsBudget(t *testing.T) {
	repo, options := sourcetest.Serve(t, nil, sourcetest.ManyVersions()...), sourcetest.Roomy(t)
	options.MemoryBudget = 10 * cache.EntryOverhead
	sources := sourcetest.Start(t, options)
	oldest := sources.Resolves(sourcetest.Ask(repo.URL, "1.0.0"), sourcetest.Cached, "1.0.0").Chart
	for _, version := range sourcetest.ManyVersions() {
		sources.Resolves(sourcetest.Ask(repo.URL, version), sourcetest.Cached, version)
	}
	if again := sources.Resolves(
		sourcetest.Ask(repo.URL, "1.0.0"),
		sourcetest.Cached,
		"1.0.0",
	).Chart; again == oldest ||
		again.Digest != oldest.Digest {
		t.Error("the oldest chart was not dropped and read from the folder again")
	}
	sourcetest.ExpectRequests(t, repo, 1, 1)
}

func TestAnIndexIsReadWithoutACacheFolder(t *testing.T) {
	repo, options := sourcetest.Serve(t, nil, "1.0.0"), sourcetest.Roomy(t)
	sources, folder := sourcetest.Start(t, options), filepath.Join(options.CacheDir, "files")
	if err := os.Remove(folder); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(folder, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	sources.Resolves(sourcetest.Ask(repo.URL, ""), sourcetest.Cached, "1.0.0")
}

func TestNoSpoolIsLeftBehind(t *testing.T) {
	repo, options := sourcetest.Serve(t, nil, "1.0.0"), sourcetest.Roomy(t)
	sources := sourcetest.Start(t, options)
	for _, answer := range []chartrepo.Interceptor{
		nil, nil, sourcetest.WithIndex("<html>"), sourcetest.WithIndex(strings.Repeat("#", 2<<20)),
	} {
		repo.Intercept(answer)
		_, _ = sources.Resolve(t.Context(), sourcetest.Ask(repo.URL, ""), sourcetest.Anew)
		if left, _ := filepath.Glob(filepath.Join(options.CacheDir, "files", cache.TempPrefix+"*")); len(left) > 0 {
			t.Fatalf("the folder has %s", left)
		}
	}
}
