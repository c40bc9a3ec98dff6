package git_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/internal/source"
	"github.com/helmward/helmward/test/sourcetest"
	"github.com/helmward/helmward/test/testchart"
)

func (g gitRepo) link(links map[string]string) {
	for name, target := range links {
		path := filepath.Join(g.dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			g.t.Fatal(err)
		}
		if err := os.Symlink(target, path); err != nil {
			g.t.Fatal(err)
		}
	}
}

// packaged does what `helm package` does to a folder of the work tree.
func (g gitRepo) packaged(folder string) *charts.Chart {
	file := must(chartutil.Save(must(loader.LoadDir(filepath.Join(g.dir, folder))), g.t.TempDir()))
	return must(charts.Load(must(os.ReadFile(file)), 1<<20))
}

func TestAFolderIsReadAsHelmReadsIt(t *testing.T) {
	repo := serveGit(t, nil)
	repo.link(map[string]string{
		"charts/web/templates/shared.yaml": "../../../shared/one.yaml",
		"charts/web/files":                 "../../linked",
		"linked":                           "shared",
		"charts/web/again":                 "files/../shared/deep/",
		"charts/web/.helmignore":           "../../ignore",
		"current":                          "charts/web",
	})
	commit := repo.Commit(in("charts/web", testchart.New("web", "1.0.0").
		With(
			"marked",
			"\ufeffa",
		).With("notes.bak", "a").With("ci/a", "a").With("sub/ci", "a").With("top", "a").With("sub/top", "a").
		With(
			"templates/.hidden",
			"a",
		).With("charts/_off/a", "a").With("charts/db-1.0.0.tgz", string(testchart.New("db", "1.0.0").Archive())).
		Including(
			"charts/cache",
			testchart.New("cache", "1.0.0").With("old.bak", "a").With("kept", "a").With(".helmignore", "kept"),
		)).
		With("ignore", "# comment\n*.bak\nci/\n/top\n").With("shared/one.yaml", "a: 1").With("shared/deep/two", "b"))
	want, sources := repo.packaged("charts/web"), sourcetest.Start(t, sourcetest.Roomy(t))
	for _, path := range []string{"charts/web", "./charts/web/", "/charts/web", "charts/../charts/web", "current"} {
		request := repo.ask("")
		request.Path = path
		got := sources.Reaches(request, sourcetest.Cached, commit).Chart
		if got.Digest != want.Digest || !slices.Contains(got.FileNames(), "files/deep/two") ||
			slices.Contains(got.FileNames(), "notes.bak") {
			t.Errorf("%s: got %v, want %v", path, got.FileNames(), want.FileNames())
		}
	}
}

func TestAChartAtTheRoot(t *testing.T) {
	repo, web := serveGit(t, nil), testchart.New("web", "1.0.0")
	commit := repo.Commit(web)
	for _, path := range []string{".", ""} {
		request := repo.ask("")
		request.Path = path
		if sourcetest.Start(
			t,
			sourcetest.Roomy(t),
		).Reaches(
			request,
			sourcetest.Cached,
			commit,
		).Chart.Digest != must(
			charts.Load(web.Archive(), 1<<20),
		).Digest {
			t.Errorf("%q: the digest is not that of the archive", path)
		}
	}
}

func TestRefusalsOfAPath(t *testing.T) {
	repo, web := serveGit(t, nil), testchart.New("web", "1.0.0")
	repo.link(map[string]string{
		"out/a":      "../../outside",
		"absolute/a": filepath.Join(repo.dir, "charts"),
		"dangling/a": "b",
		"self/a":     "a",
		"up/sub/a":   "..",
		"ignored/a":  "../../outside",
		"away":       "..",
		"pair/a":     "../x",
		"x/to":       "../y",
		"y/to":       "../x",
	})
	all := in(
		"charts/web",
		web,
	).Including(
		"broken",
		web.With("Chart.yaml", "name: ["),
	).Including(
		"rules",
		web.With(".helmignore", "**"),
	).
		Including(
			"base",
			web.With("Chart.yaml", web["Chart.yaml"]+"type: library"),
		).Including(
		"ignored",
		web.With(".helmignore", "a"),
	).
		Including(
			"large",
			web.With("a", strings.Repeat("a", 600<<10)).With("b", strings.Repeat("b", 600<<10)),
		).
		Including(
			"packed",
			web.With("charts/a.tgz", string(web.With("a", strings.Repeat("a", 1<<20)).Archive())),
		)
	for _, folder := range []string{"out", "absolute", "dangling", "self", "up", "pair", "module"} {
		all = all.Including(folder, web)
	}
	repo.Git("update-index", "--add", "--cacheinfo", "160000,"+repo.Commit(all)+",module/theme")
	repo.Git("commit", "--message=Add a submodule")

	sources := sourcetest.Start(t, sourcetest.Roomy(t))
	for path, want := range map[string]source.Error{
		"charts/wbe": sourcetest.Refusal(
			source.NotFound, source.PartPath, "there is no charts/wbe; nearest are charts/web",
		),
		"charts": sourcetest.Refusal(
			source.NotFound, source.PartPath, "no Chart.yaml in the folder charts; nearest are charts/web",
		),
		"charts/web/Chart.yaml": sourcetest.Refusal(source.NotFound, source.PartPath, "that is a file"),
		"charts/../../web":      sourcetest.Refusal(source.Invalid, source.PartPath, "leaves the repository"),
		"away":                  sourcetest.Refusal(source.BadChart, source.PartPath, "leaves the repository"),
		"out": sourcetest.Refusal(
			source.BadChart, source.PartPath, "link out/a cannot be followed: ../../outside leaves the repository",
		),
		"absolute": sourcetest.Refusal(source.BadChart, source.PartPath, "leaves the repository"),
		"dangling": sourcetest.Refusal(
			source.NotFound, source.PartPath, "link dangling/a cannot be followed: there is no dangling/b",
		),
		"self":   sourcetest.Refusal(source.BadChart, source.PartPath, "self/a leads in a loop"),
		"up":     sourcetest.Refusal(source.BadChart, source.PartPath, "up/sub/a leads in a loop"),
		"pair":   sourcetest.Refusal(source.BadChart, source.PartPath, "y/to leads in a loop"),
		"module": sourcetest.Refusal(source.BadChart, source.PartPath, "module/theme is a submodule"),
		"broken": sourcetest.Refusal(source.BadChart, source.PartPath, "broken is not a valid chart"),
		"rules":  sourcetest.Refusal(source.BadChart, source.PartPath, "rules/.helmignore is not valid"),
		"base":   sourcetest.Refusal(source.BadChart, source.PartPath, "it is a library chart"),
		"large":  sourcetest.Refusal(source.BadChart, source.PartPath, "--max-unpacked-size"),
		"packed": sourcetest.Refusal(source.BadChart, source.PartPath, "--max-unpacked-size"),
	} {
		t.Run(path, func(t *testing.T) {
			request := repo.ask("")
			request.Path = path
			sources.For(t).Fails(request, sourcetest.Cached, want)
		})
	}
	request := repo.ask("")
	request.Path = "ignored"
	sources.Reaches(request, sourcetest.Cached, repo.Git("rev-parse", "HEAD"))
	repo.expect(1, 1)
}

func TestLinksThatMultiplyAreBounded(t *testing.T) {
	repo, links := serveGit(t, nil), map[string]string{"charts/web/a": "../../0"}
	for i := range 30 {
		links[fmt.Sprint(i, "/a")], links[fmt.Sprint(i, "/b")] = fmt.Sprint("../", i+1), fmt.Sprint("../", i+1)
	}
	repo.link(links)
	repo.Commit(in("charts/web", testchart.New("web", "1.0.0")).With("30/file", "a"))
	sourcetest.Start(
		t,
		sourcetest.Roomy(t),
	).Fails(
		repo.ask(""),
		sourcetest.Cached,
		sourcetest.Refusal(source.BadChart, source.PartPath, "--max-unpacked-size"),
	)
}

func TestLargeFilesBesideAChartDoNoHarm(t *testing.T) {
	// Git sends similar files as deltas.
	repo, large, small := serveGit(t, nil), noise(1<<20+1), noise(10<<10)
	commit := repo.Commit(
		in("charts/web", testchart.New("web", "1.0.0").With("a", small).With("b", small+"b").With("c", small+"bc")).
			With("video", large).With("video2", large+"2"),
	)
	if sourcetest.Start(
		t,
		sourcetest.Roomy(t),
	).Reaches(
		repo.ask(""),
		sourcetest.Cached,
		commit,
	).Chart.Digest != repo.packaged(
		"charts/web",
	).Digest {
		t.Error("the digest is not that of the archive")
	}
}
