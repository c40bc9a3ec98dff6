// Package sourcetest has the fixtures that the tests of internal/source and its sub-packages share.
package sourcetest

import (
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/source"
	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/ociregistry"
	"github.com/helmward/helmward/test/testchart"
)

var (
	// Cached accepts any result that the test has had before.
	Cached = source.Freshness{MaxAge: time.Hour}
	// Anew accepts no earlier result.
	Anew = source.Freshness{}
)

// Roomy returns options with a new cache folder, and limits that ordinary test charts stay under.
func Roomy(t testing.TB) source.Options {
	t.Helper()
	return source.Options{
		CacheDir: t.TempDir(), DiskBudget: 1 << 24, MemoryBudget: 1 << 24, Timeout: time.Minute,
		MaxIndexSize: 1 << 20, MaxArchiveSize: 1 << 20, MaxUnpackedSize: 1 << 20, MaxCheckoutSize: 1 << 23,
	}
}

// Subject is the Sources under test. To simulate a restart, start a second one with the same options.
type Subject struct {
	*source.Sources
	t testing.TB
}

// Start returns a new Sources.
func Start(t testing.TB, options source.Options) Subject {
	t.Helper()
	sources, err := source.New(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return Subject{sources, t}
}

// Resolves checks that a request resolves to this version.
func (s Subject) Resolves(request source.Request, fresh source.Freshness, version string) source.Resolved {
	s.t.Helper()
	resolved, err := s.Resolve(s.t.Context(), request, fresh)
	if err != nil {
		s.t.Fatalf("got %v, want %s", err, version)
	}
	if resolved.Revision != version || resolved.Chart.Version != version {
		s.t.Fatalf(
			"got the revision %s with a chart of version %s, want %s",
			resolved.Revision,
			resolved.Chart.Version,
			version,
		)
	}
	return resolved
}

// Fails checks the kind and the part of a failure, and that its message holds the wanted one.
func (s Subject) Fails(request source.Request, fresh source.Freshness, want source.Error) source.Resolved {
	s.t.Helper()
	resolved, err := s.Resolve(s.t.Context(), request, fresh)
	if err == nil || err.Kind != want.Kind || err.Part != want.Part || !strings.Contains(err.Message, want.Message) {
		s.t.Fatalf("got %#v, want %#v", err, want)
	}
	return resolved
}

// Refusal describes the failure that Fails expects.
func Refusal(kind source.Kind, part source.Part, message string) source.Error {
	return source.Error{Kind: kind, Part: part, Message: message}
}

// Packed returns the archive of a version of the chart web.
func Packed(version string) []byte { return testchart.New("web", version).Archive() }

// Serve starts a repository with these versions of the chart web.
func Serve(t *testing.T, config *tls.Config, versions ...string) *chartrepo.Repository {
	t.Helper()
	repo := chartrepo.Start(config)
	t.Cleanup(repo.Close)
	for _, version := range versions {
		repo.Publish(Packed(version))
	}
	return repo
}

// Ask returns a request for the chart web in a Helm repository.
func Ask(address, version string) source.Request {
	return source.Request{
		Location: source.Location{Type: v1.SourceTypeHelm, URL: address},
		Name:     "web",
		Version:  version,
	}
}

// Files answers for these paths, and leaves the others to the repository.
func Files(contents map[string]string) chartrepo.Interceptor {
	return func(w http.ResponseWriter, request *http.Request) bool {
		content, ok := contents[request.URL.RequestURI()]
		if ok {
			_, _ = io.WriteString(w, content)
		}
		return ok
	}
}

// WithIndex answers with this index.yaml.
func WithIndex(content string) chartrepo.Interceptor {
	return Files(map[string]string{"/index.yaml": content})
}

// Listing is an index that has web 1.0.0 at an address. The digest may be empty.
func Listing(address, digest string) string {
	return fmt.Sprintf(
		"apiVersion: v1\nentries:\n  web:\n  - {version: 1.0.0, urls: [%q], digest: %q}\n",
		address,
		digest,
	)
}

// ExpectRequests checks how often the index and the archive of web 1.0.0 were requested.
func ExpectRequests(t *testing.T, repo *chartrepo.Repository, indexes, archives int) {
	t.Helper()
	if i, a := repo.Requests("index.yaml"), repo.Requests("web-1.0.0.tgz"); i != indexes || a != archives {
		t.Errorf("the index was asked for %d times and web 1.0.0 %d times, want %d and %d", i, a, indexes, archives)
	}
}

// Secret is the data of a Secret.
type Secret = map[string][]byte

// Login returns a Secret with a password for the user ada.
func Login(password string) Secret {
	return Secret{"username": []byte("ada"), "password": []byte(password)}
}

// AskWith is like Ask, for the newest version and with credentials.
func AskWith(t *testing.T, address string, data Secret) source.Request {
	t.Helper()
	request := Ask(address, "")
	var err error
	if request.Credentials, err = source.ReadCredentials(data); err != nil {
		t.Fatal(err)
	}
	return request
}

// RedirectTo redirects each request to the same path at another address.
func RedirectTo(address string) chartrepo.Interceptor {
	return func(w http.ResponseWriter, request *http.Request) bool {
		http.Redirect(w, request, address+request.URL.Path, http.StatusFound)
		return true
	}
}

// With returns the request with the credentials of a Secret.
func With(t *testing.T, request source.Request, data Secret) source.Request {
	t.Helper()
	request.Credentials = AskWith(t, "", data).Credentials
	return request
}

// ServeOCI starts a registry with these versions of the chart web.
func ServeOCI(t *testing.T, config *tls.Config, versions ...string) *ociregistry.Registry {
	t.Helper()
	registry := ociregistry.Start(config)
	t.Cleanup(registry.Close)
	for _, version := range versions {
		registry.Push(Packed(version))
	}
	return registry
}

// AskOCI returns a request for the chart web in a registry without TLS.
func AskOCI(registry *ociregistry.Registry, version string) source.Request {
	return source.Request{
		Location: source.Location{Type: v1.SourceTypeOCI, URL: registry.URL, PlainHTTP: true},
		Name:     "web",
		Version:  version,
	}
}

// Only applies an interceptor to the paths that contain this part, and leaves the others to the server.
func Only(part string, intercept chartrepo.Interceptor) chartrepo.Interceptor {
	return func(w http.ResponseWriter, request *http.Request) bool {
		return strings.Contains(request.URL.Path, part) && intercept(w, request)
	}
}

// Saying answers with a body, and with headers that are given as names and values in turn.
func Saying(body string, headers ...string) chartrepo.Interceptor {
	return func(w http.ResponseWriter, _ *http.Request) bool {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		_, _ = io.WriteString(w, body)
		return true
	}
}

// Stored returns the files in the cache folder, and their total size.
func Stored(t *testing.T, options source.Options) (paths []string, size int64) {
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

// ManyVersions returns the versions 1.0.0 to 1.19.0.
func ManyVersions() (versions []string) {
	for minor := range 20 {
		versions = append(versions, fmt.Sprintf("1.%d.0", minor))
	}
	return versions
}

// Reaches checks that a Git request resolves to this commit.
func (s Subject) Reaches(request source.Request, fresh source.Freshness, commit string) source.Resolved {
	s.t.Helper()
	resolved, err := s.Resolve(s.t.Context(), request, fresh)
	if err != nil || resolved.Revision != commit {
		s.t.Fatalf("%q: got %s, %v, want %s", request.Ref, resolved.Revision, err, commit)
	}
	return resolved
}

// For returns the same Sources, reporting to another test.
func (s Subject) For(t testing.TB) Subject { return Subject{s.Sources, t} }
