package source

import (
	"net/http"
	"strings"
	"testing"

	"github.com/helmward/helmward/test/chartrepo"
)

func TestAFileIsCachedPolledAndKeptInAnOutage(t *testing.T) {
	repo, options := serve(t, nil), roomy(t)
	sources := start(t, options)
	expect := func(fresh Freshness, want string, inOutage bool) {
		t.Helper()
		content, outage, expiry, err := sources.File(t.Context(), repo.URL+"/web-1.0.0.tgz", 100, fresh)
		if err != nil || string(content) != want || (outage != nil) != inOutage || expiry.At.IsZero() {
			t.Fatalf("got %q, %v, %v, %v, want %q", content, outage, expiry, err, want)
		}
	}
	repo.PublishAs("web", "1.0.0", []byte("a: 1"))
	expect(cached, "a: 1", false)
	expect(cached, "a: 1", false)
	expectRequests(t, repo, 0, 1)

	repo.Intercept(func(_ http.ResponseWriter, request *http.Request) bool {
		if request.Header.Get("If-None-Match") == "" {
			t.Error("the file was asked for again without its ETag")
		}
		return false
	})
	expect(anew, "a: 1", false)
	repo.PublishAs("web", "1.0.0", []byte("a: 2"))
	expect(anew, "a: 2", false)
	repo.Intercept(chartrepo.Status(http.StatusBadGateway))
	expect(anew, "a: 2", true)
	if paths, _ := stored(t, options); len(paths) > 0 {
		t.Errorf("values were written to %v", paths)
	}
}

func TestRefusalsOfAFile(t *testing.T) {
	for name, c := range map[string]struct {
		answer chartrepo.Interceptor
		want   Error
	}{
		"it is not there":            {nil, refusal(NotFound, PartURL, "404")},
		"a bad request is not a 404": {chartrepo.Status(http.StatusBadRequest), refusal(Invalid, PartURL, "400")},
		"it wants a login":           {chartrepo.Status(http.StatusForbidden), refusal(Denied, PartURL, "put these values in a Secret")},
		"an outage on first use":     {chartrepo.Status(http.StatusBadGateway), refusal(Unreachable, PartURL, "502")},
		"it is too large":            {files(map[string]string{"/a?token=hunter2": "12345"}), refusal(BadChart, PartURL, "--max-values-size")},
	} {
		t.Run(name, func(t *testing.T) {
			repo := serve(t, nil)
			repo.Intercept(c.answer)
			_, _, _, err := start(t, roomy(t)).File(t.Context(), repo.URL+"/a?token=hunter2", 4, cached)
			if err == nil || err.Kind != c.want.Kind || !strings.Contains(err.Message, c.want.Message) || strings.Contains(err.Message, "hunter2") {
				t.Errorf("got %#v, want %#v", err, c.want)
			}
		})
	}
	if _, _, _, err := start(t, roomy(t)).File(t.Context(), "file://"+t.TempDir(), 4, cached); err == nil || err.Kind != Invalid {
		t.Errorf("a file: URL gave %v", err)
	}
}
