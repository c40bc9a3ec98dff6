package source

import (
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/testchart"
)

var (
	// cached takes any answer that the test has had before, and anew takes none.
	cached = Freshness{MaxAge: time.Hour}
	anew   = Freshness{}
)

func roomy(t testing.TB) Options {
	t.Helper()
	return Options{
		CacheDir: t.TempDir(), DiskBudget: 1 << 24, MemoryBudget: 1 << 24, Timeout: time.Minute,
		MaxIndexSize: 1 << 20, MaxArchiveSize: 1 << 20, MaxUnpackedSize: 1 << 20, MaxCheckoutSize: 1 << 23,
	}
}

// subject is the Sources under test. A second one with the same options is the first after a restart.
type subject struct {
	*Sources
	t testing.TB
}

func start(t testing.TB, options Options) subject {
	t.Helper()
	sources, err := New(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return subject{sources, t}
}

func (s subject) resolves(request Request, fresh Freshness, version string) Resolved {
	s.t.Helper()
	resolved, err := s.Resolve(s.t.Context(), request, fresh)
	if err != nil {
		s.t.Fatalf("got %v, want %s", err, version)
	}
	if resolved.Revision != version || resolved.Chart.Version != version {
		s.t.Fatalf("got the revision %s with a chart of version %s, want %s", resolved.Revision, resolved.Chart.Version, version)
	}
	return resolved
}

// fails checks the kind and the part of a failure, and that its message holds the wanted one.
func (s subject) fails(request Request, fresh Freshness, want Error) Resolved {
	s.t.Helper()
	resolved, err := s.Resolve(s.t.Context(), request, fresh)
	if err == nil || err.Kind != want.Kind || err.Part != want.Part || !strings.Contains(err.Message, want.Message) {
		s.t.Fatalf("got %#v, want %#v", err, want)
	}
	return resolved
}

func refusal(kind Kind, part Part, message string) Error {
	return Error{Kind: kind, Part: part, Message: message}
}

func packed(version string) []byte { return testchart.New("web", version).Archive() }

// serve starts a repository with these versions of the chart web.
func serve(t *testing.T, config *tls.Config, versions ...string) *chartrepo.Repository {
	t.Helper()
	repo := chartrepo.Start(config)
	t.Cleanup(repo.Close)
	for _, version := range versions {
		repo.Publish(packed(version))
	}
	return repo
}

func ask(address, version string) Request {
	return Request{Location: Location{Type: v1.SourceTypeHelm, URL: address}, Name: "web", Version: version}
}

// files answers for these paths, and leaves the others to the repository.
func files(contents map[string]string) chartrepo.Interceptor {
	return func(w http.ResponseWriter, request *http.Request) bool {
		content, ok := contents[request.URL.RequestURI()]
		if ok {
			_, _ = io.WriteString(w, content)
		}
		return ok
	}
}

func withIndex(content string) chartrepo.Interceptor {
	return files(map[string]string{"/index.yaml": content})
}

// listing is an index that has web 1.0.0 at an address. The digest may be empty.
func listing(address, digest string) string {
	return fmt.Sprintf("apiVersion: v1\nentries:\n  web:\n  - {version: 1.0.0, urls: [%q], digest: %q}\n", address, digest)
}

func expectRequests(t *testing.T, repo *chartrepo.Repository, indexes, archives int) {
	t.Helper()
	if i, a := repo.Requests("index.yaml"), repo.Requests("web-1.0.0.tgz"); i != indexes || a != archives {
		t.Errorf("the index was asked for %d times and web 1.0.0 %d times, want %d and %d", i, a, indexes, archives)
	}
}
