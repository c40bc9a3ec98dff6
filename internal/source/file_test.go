package source_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/helmward/helmward/internal/source"
	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/sourcetest"
)

func TestAFileIsCachedPolledAndKeptInAnOutage(t *testing.T) {
	repo, options := sourcetest.Serve(t, nil), sourcetest.Roomy(t)
	sources := sourcetest.Start(t, options)
	expect := func(fresh source.Freshness, want string, inOutage bool) {
		t.Helper()
		content, outage, expiry, err := sources.File(t.Context(), repo.URL+"/web-1.0.0.tgz", 100, fresh)
		if err != nil || string(content) != want || (outage != nil) != inOutage || expiry.At.IsZero() {
			t.Fatalf("got %q, %v, %v, %v, want %q", content, outage, expiry, err, want)
		}
	}
	repo.PublishAs("web", "1.0.0", []byte("a: 1"))
	expect(sourcetest.Cached, "a: 1", false)
	expect(sourcetest.Cached, "a: 1", false)
	sourcetest.ExpectRequests(t, repo, 0, 1)

	repo.Intercept(func(_ http.ResponseWriter, request *http.Request) bool {
		if request.Header.Get("If-None-Match") == "" {
			t.Error("the file was asked for again without its ETag")
		}
		return false
	})
	expect(sourcetest.Anew, "a: 1", false)
	repo.PublishAs("web", "1.0.0", []byte("a: 2"))
	expect(sourcetest.Anew, "a: 2", false)
	repo.Intercept(chartrepo.Status(http.StatusBadGateway))
	expect(sourcetest.Anew, "a: 2", true)
	if paths, _ := sourcetest.Stored(t, options); len(paths) > 0 {
		t.Errorf("values were written to %v", paths)
	}
}

func TestRefusalsOfAFile(t *testing.T) {
	for name, c := range map[string]struct {
		answer chartrepo.Interceptor
		want   source.Error
	}{
		"it is not there": {nil, sourcetest.Refusal(source.NotFound, source.PartURL, "404")},
		"a bad request is not a 404": {
			chartrepo.Status(http.StatusBadRequest), sourcetest.Refusal(source.Invalid, source.PartURL, "400"),
		},
		"it wants a login": {
			chartrepo.Status(http.StatusForbidden),
			sourcetest.Refusal(source.Denied, source.PartURL, "put these values in a Secret"),
		},
		"an outage on first use": {
			chartrepo.Status(http.StatusBadGateway), sourcetest.Refusal(source.Unreachable, source.PartURL, "502"),
		},
		"it is too large": {
			sourcetest.Files(map[string]string{"/a?token=hunter2": "12345"}),
			sourcetest.Refusal(source.BadChart, source.PartURL, "--max-values-size"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			repo := sourcetest.Serve(t, nil)
			repo.Intercept(c.answer)
			_, _, _, err := sourcetest.Start(
				t,
				sourcetest.Roomy(t),
			).File(
				t.Context(),
				repo.URL+"/a?token=hunter2",
				4,
				sourcetest.Cached,
			)
			if err == nil || err.Kind != c.want.Kind || !strings.Contains(err.Message, c.want.Message) ||
				strings.Contains(err.Message, "hunter2") {
				t.Errorf("got %#v, want %#v", err, c.want)
			}
		})
	}
	if _, _, _, err := sourcetest.Start(
		t,
		sourcetest.Roomy(t),
	).File(
		t.Context(),
		"file://"+t.TempDir(),
		4,
		sourcetest.Cached,
	); err == nil ||
		err.Kind != source.Invalid {
		t.Errorf("a file: URL gave %v", err)
	}
}
