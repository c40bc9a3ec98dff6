package git_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"helm.sh/helm/v3/pkg/downloader"
	"helm.sh/helm/v3/pkg/getter"

	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/internal/source"
	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/sourcetest"
	"github.com/helmward/helmward/test/testchart"
)

func on(name, version, repository string) string {
	return fmt.Sprintf("- {name: %s, version: %q, repository: %q}\n", name, version, repository)
}

func depending(name string, dependencies ...string) testchart.Chart {
	chart := testchart.New(name, "1.0.0")
	return chart.With("Chart.yaml", chart["Chart.yaml"]+"dependencies:\n"+strings.Join(dependencies, ""))
}

func library(name, version string) testchart.Chart {
	return testchart.Chart{"Chart.yaml": testchart.New(name, version)["Chart.yaml"] + "type: library\n"}
}

func expectSubcharts(t *testing.T, chart *charts.Chart, want ...string) {
	t.Helper()
	var got []string
	for _, subchart := range chart.Copy().Dependencies() {
		got = append(got, subchart.Name()+" "+subchart.Metadata.Version)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got the subcharts %q, want %q", got, want)
	}
}

// updateDependencies does what `helm dependency update` does.
func (g gitRepo) updateDependencies(folder string) {
	home := g.t.TempDir()
	g.t.Setenv("HELM_CACHE_HOME", home)
	manager := downloader.Manager{
		Out:              io.Discard,
		ChartPath:        filepath.Join(g.dir, folder),
		RepositoryConfig: filepath.Join(home, "repositories.yaml"),
		RepositoryCache:  home,
		Getters:          getter.Providers{{Schemes: []string{"http"}, New: getter.NewHTTPGetter}},
	}
	if err := manager.Update(); err != nil {
		g.t.Fatal(err)
	}
}

func TestDependenciesAreBuiltAsHelmBuildsThem(t *testing.T) {
	repo, remote, sources := serveGit(t, nil), sourcetest.Serve(t, nil), sourcetest.Start(t, sourcetest.Roomy(t))
	remote.Publish(library("cache", "1.0.0").Archive(), library("cache", "1.1.0").Archive())
	commit := repo.Commit(
		in("charts/web", depending("web", on("common", "1.x", "file://../common"), on("cache", "1.x", remote.URL),
			fmt.Sprintf("- {name: cache, alias: second, version: 1.x, repository: %q}\n", remote.URL))).
			Including(
				"charts/common",
				depending("common", on("base", "1.x", "file://../../base"), on("cache", "~1.0", remote.URL)),
			).
			Including("base", library("base", "1.0.0")),
	)
	floating := sources.Reaches(repo.ask(""), sourcetest.Anew, commit).Chart
	if sources.Reaches(repo.ask(""), sourcetest.Anew, commit).Chart != floating {
		t.Error("an unchanged chart was assembled again")
	}

	repo.updateDependencies("charts/common")
	repo.updateDependencies("charts/web")
	want := repo.packaged("charts/web").Digest
	if floating.Digest != want {
		t.Error("the digest is not that of Helm's package")
	}
	remote.Publish(library("cache", "1.2.0").Archive())
	expectSubcharts(t, sources.Reaches(repo.ask(""), sourcetest.Anew, commit).Chart, "cache 1.2.0", "common 1.0.0")

	for _, removed := range []map[string]string{nil, {"charts/web/charts": "", "charts/common/charts": ""}} {
		commit = repo.Commit(removed)
		if sources.Reaches(repo.ask(""), sourcetest.Anew, commit).Chart.Digest != want {
			t.Errorf("with Helm's lock files and without %v, the digest is not that of Helm's package", removed)
		}
	}
}

func TestOnlyCommitsThatTouchAChartChangeItsDigest(t *testing.T) {
	repo, sources := serveGit(t, nil), sourcetest.Start(t, sourcetest.Roomy(t))
	// The archive is what `helm dependency build` leaves behind.
	commit := repo.Commit(in("charts/web", depending("web", on("base", "1.x", "file://../base")).
		With(
			"charts/base-1.0.0.tgz",
			string(library("base", "1.0.0").Archive()),
		)).Including("charts/base", library("base", "1.0.0")))
	digest := sources.Reaches(repo.ask(""), sourcetest.Anew, commit).Chart.Digest
	for file, changes := range map[string]bool{
		"README.md": false, "charts/web/templates/new.yaml": true, "charts/base/templates/_new.tpl": true,
	} {
		commit = repo.Commit(map[string]string{file: "# new"})
		got := sources.Reaches(repo.ask(""), sourcetest.Anew, commit).Chart
		if (got.Digest != digest) != changes {
			t.Errorf("%s changed the digest: %t", file, !changes)
		}
		expectSubcharts(t, got, "base 1.0.0")
		digest = got.Digest
	}
}

func TestWhichVersionOfADependencyIsTaken(t *testing.T) {
	remote := sourcetest.Serve(t, nil)
	remote.Publish(library("cache", "1.0.0").Archive(), library("cache", "1.1.0").Archive())
	wanted, lock := "dependencies:\n"+on("cache", "1.x", remote.URL), "dependencies:\n"+on("cache", "1.0.0", remote.URL)
	web := depending("web", on("cache", "1.x", remote.URL))
	vendoring := func(version string) testchart.Chart {
		return web.Including(
			"charts/cache", library("cache", version),
		)
	}
	for name, c := range map[string]struct {
		chart testchart.Chart
		skip  bool
		want  string
	}{
		"that of requirements.lock": {
			web.With(
				"Chart.yaml", "name: web\nversion: 1.0.0",
			).With("requirements.yaml", wanted).With("requirements.lock", lock),
			false, "1.0.0",
		},
		"a vendored one":                  {vendoring("1.0.5"), false, "1.0.5"},
		"but not one outside the range":   {vendoring("0.9.0"), false, "1.1.0"},
		"nor one that the lock rules out": {vendoring("1.0.5").With("Chart.lock", lock), false, "1.0.0"},
		"unless updates are skipped":      {vendoring("0.9.0").With("Chart.lock", "dependencies: []"), true, "0.9.0"},
	} {
		t.Run(name, func(t *testing.T) {
			repo := serveGit(t, nil)
			commit, request := repo.Commit(in("charts/web", c.chart)), repo.ask("")
			request.SkipDepUpdate = c.skip
			expectSubcharts(
				t,
				sourcetest.Start(t, sourcetest.Roomy(t)).Reaches(request, sourcetest.Cached, commit).Chart,
				"cache "+c.want,
			)
		})
	}
}

func TestRefusalsOfADependency(t *testing.T) {
	repo, remote := serveGit(t, nil), sourcetest.Serve(t, nil)
	remote.Publish(
		library("cache", "1.0.0").Archive(),
		library("big", "1.0.0").With("a", strings.Repeat("a", 600<<10)).Archive(),
	)
	remote.PublishAs("renamed", "1.0.0", sourcetest.Packed("1.0.0"))
	one := func(name, version, repository string) testchart.Chart {
		return depending("web", on(name, version, repository))
	}
	locked := func(name, version, repository string) testchart.Chart {
		return one(name, "1.x", repository).With("Chart.lock", "dependencies:\n"+on(name, version, repository))
	}
	cases := map[string]struct {
		chart testchart.Chart
		want  source.Error
	}{
		"unknown": {
			one("cahce", "1.x", remote.URL),
			sourcetest.Refusal(
				source.NotFound,
				source.PartPath,
				"dependency cahce ("+remote.URL+"): the repository has no such chart",
			),
		},
		"renamed": {
			one("renamed", "1.x", remote.URL),
			sourcetest.Refusal(source.BadChart, source.PartPath, "calls itself web"),
		},
		"stale-lock": {
			locked("cache", "0.9.0", remote.URL),
			sourcetest.Refusal(source.BadChart, source.PartPath, "Chart.lock is out of date: it has no cache 1.x"),
		},
		"withdrawn": {
			locked("cache", "1.0.1", remote.URL),
			sourcetest.Refusal(source.NotFound, source.PartPath, "Chart.lock has 1.0.1"),
		},
		"stale-local": {
			locked("base", "1.0.1", "file://../base"),
			sourcetest.Refusal(
				source.BadChart,
				source.PartPath,
				"Chart.lock is out of date: it has 1.0.1, but base holds 1.0.0",
			),
		},
		"other-local": {
			one("base", "2.x", "file://../base"),
			sourcetest.Refusal(source.BadChart, source.PartPath, "base holds base 1.0.0, not base 2.x"),
		},
		"no-folder": {
			one("base", "1.x", "file://../bsae"),
			sourcetest.Refusal(source.NotFound, source.PartPath, "there is no bsae; nearest are base"),
		},
		"outside": {
			one("base", "1.x", "file://../../base"),
			sourcetest.Refusal(source.BadChart, source.PartPath, "leaves the repository"),
		},
		"absolute": {
			one("base", "1.x", "file://"+repo.dir+"/base"),
			sourcetest.Refusal(source.BadChart, source.PartPath, "leaves the repository"),
		},
		"cycle": {
			one("web", "1.x", "file://."),
			sourcetest.Refusal(source.BadChart, source.PartPath, "cycle -> cycle"),
		},
		"not-vendored": {
			one("base", "1.x", ""),
			sourcetest.Refusal(source.BadChart, source.PartPath, "has no repository, and is not in charts/"),
		},
		"named": {
			one("cache", "1.x", "@stable"),
			sourcetest.Refusal(source.Invalid, source.PartPath, "no repository has that name"),
		},
		"plugin": {
			one("cache", "1.x", "s3://bucket"),
			sourcetest.Refusal(source.Invalid, source.PartPath, "must begin with"),
		},
		"git": {
			one("cache", "1.x", repo.URL),
			sourcetest.Refusal(source.Invalid, source.PartPath, "use file://"),
		},
		"login": {
			one("cache", "1.x", "https://ada:hunter2@a.invalid"),
			sourcetest.Refusal(source.Invalid, source.PartPath, "(https://a.invalid): must not hold credentials"),
		},
		"skipped": {
			one("cache", "1.x", remote.URL),
			sourcetest.Refusal(
				source.BadChart,
				source.PartPath,
				"skipped/charts lacks cache; commit them there, or turn skipDepUpdate off",
			),
		},
		"large": {
			one("big", "1.x", remote.URL).With("a", strings.Repeat("a", 600<<10)),
			sourcetest.Refusal(source.BadChart, source.PartPath, "--max-unpacked-size"),
		},
	}
	all := in("base", library("base", "1.0.0"))
	for name, c := range cases {
		all = all.Including(name, c.chart)
	}
	repo.Commit(all)
	sources := sourcetest.Start(t, sourcetest.Roomy(t))
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			request := repo.ask("")
			request.Path, request.SkipDepUpdate = name, name == "skipped"
			if sources.For(t).Fails(request, sourcetest.Cached, c.want).At.IsZero() {
				t.Error("no time is set to look for a commit that mends it")
			}
		})
	}
}

func TestTheCallerDecidesOnEachDependencyEachTime(t *testing.T) {
	repo, remote, registry, sources := serveGit(
		t,
		nil,
	), sourcetest.Serve(
		t,
		nil,
	), sourcetest.ServeOCI(
		t,
		nil,
	), sourcetest.Start(
		t,
		sourcetest.Roomy(t),
	)
	remote.Publish(library("cache", "1.0.0").Archive(), library("cache", "1.1.0").Archive())
	remote.Intercept(chartrepo.BasicAuth("ada", "right"))
	registry.Push(library("db", "2.0.0").Archive())
	commit := repo.Commit(
		in("charts/web", depending("web", on("cache", "1.x", "@stable"), on("db", "2.x", registry.URL)).
			With(
				"Chart.lock",
				"dependencies:\n"+on("cache", "1.0.0", "https://elsewhere.invalid")+on("db", "2.0.0", registry.URL),
			)),
	)
	locations := map[string]source.Location{
		"@stable": sourcetest.AskWith(t, remote.URL, sourcetest.Login("right")).Location,
	}
	request := repo.ask("")
	request.Dependency = func(_ context.Context, repository string) (source.Location, *source.Error) {
		if location, ok := locations[repository]; ok {
			return location, nil
		}
		return source.Location{}, &source.Error{Kind: source.Denied, Message: "not allowed"}
	}
	forbidden := sourcetest.Refusal(source.Denied, source.PartPath, "dependency db ("+registry.URL+"): not allowed")
	sources.Fails(request, sourcetest.Cached, forbidden)
	sourcetest.ExpectRequests(t, remote, 0, 0)

	locations[registry.URL] = sourcetest.AskOCI(registry, "").Location
	expectSubcharts(t, sources.Reaches(request, sourcetest.Cached, commit).Chart, "cache 1.0.0", "db 2.0.0")
	locations["@stable"] = sourcetest.Ask(remote.URL, "").Location
	sources.Fails(
		request,
		sourcetest.Cached,
		sourcetest.Refusal(source.Denied, source.PartPath, "the secretRef of a ChartSource"),
	)
	delete(locations, registry.URL)
	sources.Fails(request, source.Freshness{LastGood: true}, forbidden)
}

func TestADependencyThatIsSlowAndThenAway(t *testing.T) {
	repo, remote, sources := serveGit(
		t,
		nil,
	), sourcetest.Serve(
		t,
		nil,
		"1.0.0",
	), sourcetest.Start(
		t,
		sourcetest.Roomy(t),
	)
	commit, request := repo.Commit(in("charts/web", depending("shop", on("web", "1.x", remote.URL)))), repo.ask("")
	held, release := context.WithCancel(t.Context())
	defer release()
	waiting, giveUp := context.WithCancel(t.Context())
	remote.Intercept(func(http.ResponseWriter, *http.Request) bool {
		giveUp()
		<-held.Done()
		return false
	})
	pending, err := sources.Resolve(waiting, request, sourcetest.Cached)
	if err == nil || err.Kind != source.Pending || !strings.Contains(err.Message, "dependency web") {
		t.Fatalf("got %v", err)
	}
	release()
	<-pending.Fetched
	sources.Reaches(request, sourcetest.Cached, commit)
	sources.Resolves(sourcetest.Ask(remote.URL, ""), sourcetest.Cached, "1.0.0")
	sourcetest.ExpectRequests(t, remote, 1, 1)

	remote.Intercept(chartrepo.Status(http.StatusBadGateway))
	got := sources.Reaches(request, source.Freshness{MaxAge: time.Hour, Since: time.Now()}, commit)
	if got.Outage == nil || !strings.Contains(got.Outage.Message, "dependency web") || got.At.IsZero() ||
		time.Until(got.At) > time.Minute {
		t.Errorf("got %+v", got)
	}
}
