package helmrepo_test

import (
	"compress/gzip"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/helmward/helmward/internal/source"
	"github.com/helmward/helmward/internal/source/cache"
	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/sourcetest"
	"github.com/helmward/helmward/test/testchart"
)

func TestRanges(t *testing.T) {
	repo := sourcetest.Serve(t, nil, "0.9.0+a", "0.9.0+b", "1.2.0", "1.9.0", "1.10.0", "v2.0.0", "3.0.0-rc.1")
	sources := sourcetest.Start(t, sourcetest.Roomy(t))
	for name, c := range map[string]struct{ wanted, want string }{
		"empty is the newest stable":       {"", "v2.0.0"},
		"so is a star":                     {"*", "v2.0.0"},
		"versions are compared as numbers": {"1.x", "1.10.0"},
		"two bounds":                       {">=1.2 <1.10", "1.9.0"},
		"an exact version":                 {"1.2.0", "1.2.0"},
		"a v need not be typed":            {"2.0.0", "v2.0.0"},
		"-0 lets prereleases in":           {">=1.0.0-0", "3.0.0-rc.1"},
		"builds differ only in their text": {"0.9.0+b", "0.9.0+b"},
	} {
		t.Run(name, func(t *testing.T) {
			sources.For(t).Resolves(sourcetest.Ask(repo.URL, c.wanted), sourcetest.Cached, c.want)
		})
	}
	sourcetest.ExpectRequests(t, repo, 1, 0)
}

func TestRefusalsOfWhatWasAskedFor(t *testing.T) {
	repo := sourcetest.Serve(t, nil, "1.0.0", "1.1.0", "1.2.0", "2.0.0")
	base := testchart.New("base", "1.0.0")
	repo.Publish(
		testchart.New("early", "0.3.0-rc.1").Archive(),
		base.With("Chart.yaml", base["Chart.yaml"]+"type: library").Archive(),
	)
	repo.PublishAs("junk", "1.0.0", []byte("no archive"))
	for name, c := range map[string]struct {
		chart, version string
		want           source.Error
	}{
		"no match lists the newest": {
			"web", "^7",
			sourcetest.Refusal(
				source.NotFound, source.PartVersion, "no version of web matches; newest are 2.0.0, 1.2.0, 1.1.0",
			),
		},
		"only prereleases suggests -0": {
			"early", "*", sourcetest.Refusal(source.NotFound, source.PartVersion, `"^0.3.0-0"`),
		},
		"latest is not a range": {
			"web", "latest", sourcetest.Refusal(source.Invalid, source.PartVersion, "leave it out for the newest"),
		},
		"a typo gets the nearest": {
			"wbe", "", sourcetest.Refusal(source.NotFound, source.PartName, "nearest are web, "),
		},
		"a library": {
			"base", "", sourcetest.Refusal(source.BadChart, source.PartName, "base 1.0.0: it is a library chart"),
		},
		"an archive that is no chart": {
			"junk", "", sourcetest.Refusal(source.BadChart, source.PartVersion, "junk 1.0.0 is not a valid chart"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			request := sourcetest.Ask(repo.URL, c.version)
			request.Name = c.chart
			sourcetest.Start(t, sourcetest.Roomy(t)).Fails(request, sourcetest.Cached, c.want)
		})
	}
	t.Run("the suggested range works", func(t *testing.T) {
		request := sourcetest.Ask(repo.URL, "^0.3.0-0")
		request.Name = "early"
		sourcetest.Start(t, sourcetest.Roomy(t)).Resolves(request, sourcetest.Cached, "0.3.0-rc.1")
	})
}

func TestRefusalsOfWhatWasAnswered(t *testing.T) {
	for name, c := range map[string]struct {
		answer chartrepo.Interceptor
		want   source.Error
	}{
		"no index": {
			chartrepo.Status(http.StatusNotFound),
			sourcetest.Refusal(source.NotFound, source.PartURL, "not a chart repository"),
		},
		"a web page": {
			sourcetest.WithIndex("\n<!DOCTYPE html><p style=\"a: b\">c: d</p>"),
			sourcetest.Refusal(source.NotFound, source.PartURL, "it is a web page"),
		},
		"other YAML": {
			sourcetest.WithIndex("status: ok"),
			sourcetest.Refusal(source.NotFound, source.PartURL, "it has no apiVersion"),
		},
		"an empty repository": {nil, sourcetest.Refusal(source.NotFound, source.PartName, "no charts at all")},
		"forbidden": {
			chartrepo.Status(http.StatusForbidden),
			sourcetest.Refusal(source.Denied, source.PartCredentials, "403 Forbidden"),
		},
		"a failing server": {
			chartrepo.Status(http.StatusBadGateway),
			sourcetest.Refusal(source.Unreachable, source.PartURL, "502 Bad Gateway"),
		},
		"a 304 that nobody asked": {
			chartrepo.Status(http.StatusNotModified), sourcetest.Refusal(source.NotFound, source.PartURL, "304"),
		},
		"a listed archive is gone": {
			sourcetest.WithIndex(sourcetest.Listing("gone.tgz", "")),
			sourcetest.Refusal(source.BadChart, source.PartVersion, "the index lists web 1.0.0, but"),
		},
		"an archive at a file: URL": {
			sourcetest.WithIndex(sourcetest.Listing("file://"+t.TempDir()+"/web.tgz", "")),
			sourcetest.Refusal(source.BadChart, source.PartVersion, "must be a URL that begins with"),
		},
		"a download that breaks off": {
			func(w http.ResponseWriter, _ *http.Request) bool {
				w.Header().Set("Content-Length", "1000")
				_, _ = io.WriteString(w, "apiVersion: v1\n")
				return true
			},
			sourcetest.Refusal(source.Unreachable, source.PartURL, "unexpected EOF"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			repo := sourcetest.Serve(t, nil)
			repo.Intercept(c.answer)
			sourcetest.Start(t, sourcetest.Roomy(t)).Fails(sourcetest.Ask(repo.URL, ""), sourcetest.Cached, c.want)
		})
	}
}

func TestLayouts(t *testing.T) {
	elsewhere := sourcetest.Serve(t, nil, "1.0.0")
	archive := string(sourcetest.Packed("1.0.0"))
	sum := cache.Checksum([]byte(archive))
	for name, c := range map[string]struct{ base, indexAt, index, archiveAt string }{
		"relative to a folder": {
			"/stable", "/stable/index.yaml", sourcetest.Listing("a/web.tgz", sum), "/stable/a/web.tgz",
		},
		"a trailing slash": {
			"/stable/", "/stable/index.yaml", sourcetest.Listing("web.tgz", sum), "/stable/web.tgz",
		},
		"above the folder": {
			"/stable", "/stable/index.yaml", sourcetest.Listing("../web.tgz", sum), "/web.tgz",
		},
		"from the root": {
			"/stable", "/stable/index.yaml", sourcetest.Listing("/web.tgz", sum), "/web.tgz",
		},
		"an escaped slash stays": {
			"/a%2Fb", "/a%2Fb/index.yaml", sourcetest.Listing("web.tgz", sum), "/a%2Fb/web.tgz",
		},
		"a query is passed on": {
			"/?sig=1", "/index.yaml?sig=1", sourcetest.Listing("web.tgz", sum), "/web.tgz?sig=1",
		},
		"unless the entry has one": {
			"/?sig=1", "/index.yaml?sig=1", sourcetest.Listing("web.tgz?sig=2", sum), "/web.tgz?sig=2",
		},
		"another host": {"", "/index.yaml", sourcetest.Listing(elsewhere.URL+"/web-1.0.0.tgz", sum), ""},
		"a digest in another format": {
			"", "/index.yaml", sourcetest.Listing("web.tgz", "sha256:"+strings.ToUpper(sum)), "/web.tgz",
		},
		"a JSON index": {
			"", "/index.yaml", `{"apiVersion":"v1","entries":{"web":[{"version":"1.0.0","urls":["a\/web.tgz"]}]}}`,
			"/a/web.tgz",
		},
	} {
		t.Run(name, func(t *testing.T) {
			repo := sourcetest.Serve(t, nil)
			repo.Intercept(sourcetest.Files(map[string]string{c.indexAt: c.index, c.archiveAt: archive}))
			sourcetest.Start(
				t,
				sourcetest.Roomy(t),
			).Resolves(
				sourcetest.Ask(repo.URL+c.base, ""),
				sourcetest.Cached,
				"1.0.0",
			)
		})
	}
}

func TestAnArchiveThatIsCalledGzipEncodedIsNotUnpackedOnTheWay(t *testing.T) {
	repo := sourcetest.Serve(t, nil, "1.0.0")
	repo.Intercept(func(w http.ResponseWriter, request *http.Request) bool {
		if strings.HasSuffix(request.URL.Path, ".tgz") {
			w.Header().Set("Content-Encoding", "gzip")
		}
		return false
	})
	sourcetest.Start(t, sourcetest.Roomy(t)).Resolves(sourcetest.Ask(repo.URL, ""), sourcetest.Cached, "1.0.0")
}

func TestAnArchiveThatDoesNotMatchTheIndex(t *testing.T) {
	republished := testchart.New("web", "1.0.0").With("README.md", "new").Archive()

	t.Run("is taken if the index has caught up", func(t *testing.T) {
		repo, sources := sourcetest.Serve(t, nil, "1.0.0"), sourcetest.Start(t, sourcetest.Roomy(t))
		if described, _, err := sources.Probe(
			t.Context(),
			sourcetest.Ask(repo.URL, "").Location,
			sourcetest.Cached,
		); err != nil ||
			described != "charts in the index: 1" {
			t.Fatalf("the probe gave %q, %v", described, err)
		}
		repo.Publish(republished)
		sources.Resolves(sourcetest.Ask(repo.URL, ""), source.Freshness{LastGood: true}, "1.0.0")
		sourcetest.ExpectRequests(t, repo, 2, 2)
	})
	t.Run("is refused after a second look, until it is mended", func(t *testing.T) {
		repo, sources := sourcetest.Serve(t, nil, "1.0.0"), sourcetest.Start(t, sourcetest.Roomy(t))
		repo.Intercept(sourcetest.Files(map[string]string{"/web-1.0.0.tgz": string(republished)}))
		want := "has the digest " + cache.Checksum(
			republished,
		) + ", but the index says " + cache.Checksum(
			sourcetest.Packed("1.0.0"),
		)
		if failed := sources.Fails(
			sourcetest.Ask(repo.URL, ""),
			sourcetest.Cached,
			sourcetest.Refusal(source.BadChart, source.PartVersion, want),
		); failed.At.IsZero() {
			t.Error("no time is set for another try")
		}
		sourcetest.ExpectRequests(t, repo, 2, 2)
		if sources.Remembered(t.Context(), sourcetest.Ask(repo.URL, ""), "1.0.0") != nil {
			t.Error("the refused archive was stored")
		}
		repo.Intercept(nil)
		sources.Resolves(sourcetest.Ask(repo.URL, ""), sourcetest.Anew, "1.0.0")
	})
}

func TestSizeLimits(t *testing.T) {
	archive := sourcetest.Packed("1.0.0")
	index := sourcetest.Listing("web-1.0.0.tgz", "") + strings.Repeat("#", 4000)
	plain := sourcetest.Files(map[string]string{"/index.yaml": index, "/web-1.0.0.tgz": string(archive)})
	unannounced := func(w http.ResponseWriter, request *http.Request) bool {
		w.(http.Flusher).Flush()
		return plain(w, request)
	}
	compressed := func(w http.ResponseWriter, request *http.Request) bool {
		if request.URL.Path != "/index.yaml" {
			return plain(w, request)
		}
		w.Header().Set("Content-Encoding", "gzip")
		zipped := gzip.NewWriter(w)
		_, _ = io.WriteString(zipped, index)
		return zipped.Close() == nil
	}
	// Three files of one block each, their headers, and the two blocks that end a tar.
	const unpacked = 8 * 512
	limitIndex := func(o *source.Options, short int64) { o.MaxIndexSize = int64(len(index)) - short }
	limitArchive := func(o *source.Options, short int64) { o.MaxArchiveSize = int64(len(archive)) - short }
	limitUnpacked := func(o *source.Options, short int64) { o.MaxUnpackedSize = unpacked - short }

	for name, c := range map[string]struct {
		answer chartrepo.Interceptor
		limit  func(o *source.Options, short int64)
		want   source.Error
	}{
		"an index": {
			plain, limitIndex, sourcetest.Refusal(source.BadChart, source.PartURL, "--max-index-size"),
		},
		"an index that is small on the wire": {
			compressed, limitIndex, sourcetest.Refusal(source.BadChart, source.PartURL, "--max-index-size"),
		},
		"an archive": {
			plain, limitArchive, sourcetest.Refusal(source.BadChart, source.PartVersion, "--max-archive-size"),
		},
		"an archive of unknown length": {
			unannounced, limitArchive, sourcetest.Refusal(source.BadChart, source.PartVersion, "--max-archive-size"),
		},
		"an archive once it is unpacked": {
			plain, limitUnpacked, sourcetest.Refusal(source.BadChart, source.PartVersion, "--max-unpacked-size"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			repo := sourcetest.Serve(t, nil)
			repo.Intercept(c.answer)
			exact, past := sourcetest.Roomy(t), sourcetest.Roomy(t)
			c.limit(&exact, 0)
			c.limit(&past, 1)
			sourcetest.Start(t, exact).Resolves(sourcetest.Ask(repo.URL, ""), sourcetest.Cached, "1.0.0")
			sourcetest.Start(t, past).Fails(sourcetest.Ask(repo.URL, ""), sourcetest.Cached, c.want)
		})
	}
}
