// Package chartrepo serves a Helm repository on loopback, for tests, the demo and the benchmark.
package chartrepo

import (
	"bytes"
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	"helm.sh/helm/v3/pkg/chart/loader"
	"sigs.k8s.io/yaml"
)

// Repository is a running server. It answers with ETags.
type Repository struct {
	URL    string
	server *httptest.Server

	mu        sync.Mutex
	entries   map[string]entry
	archives  map[string][]byte
	requests  map[string]int
	intercept Interceptor
}

type entry struct {
	Name    string   `json:"name"`
	Version string   `json:"version"`
	Digest  string   `json:"digest"`
	URLs    []string `json:"urls"`
}

// Interceptor sees each request first, and returns true if it has answered it.
type Interceptor func(http.ResponseWriter, *http.Request) bool

// Start serves an empty repository: over HTTPS with a configuration, and over HTTP with nil.
func Start(config *tls.Config) *Repository {
	r := &Repository{entries: map[string]entry{}, archives: map[string][]byte{}, requests: map[string]int{}}
	r.server = httptest.NewUnstartedServer(r)
	if r.server.TLS = config; config != nil {
		r.server.StartTLS()
	} else {
		r.server.Start()
	}
	r.URL = r.server.URL
	return r
}

// Close stops the server.
func (r *Repository) Close() {
	_ = r.server.Config.Close() // This ends the requests that Close would wait for.
	r.server.Close()
}

// Publish adds archives, or replaces those of the same name and version. It panics on one that is no chart.
func (r *Repository) Publish(archives ...[]byte) {
	for _, archive := range archives {
		loaded, err := loader.LoadArchive(bytes.NewReader(archive))
		if err != nil {
			panic(err)
		}
		r.PublishAs(loaded.Name(), loaded.Metadata.Version, archive)
	}
}

// PublishAs lists any bytes as a chart.
func (r *Repository) PublishAs(name, version string, archive []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	file := name + "-" + version + ".tgz"
	r.entries[file] = entry{Name: name, Version: version, Digest: fmt.Sprintf("%x", sha256.Sum256(archive)), URLs: []string{file}}
	r.archives[file] = archive
}

// SetProvenance serves a .prov file beside a version's archive; nil removes it.
func (r *Repository) SetProvenance(name, version string, provenance []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.archives[name+"-"+version+".tgz.prov"] = provenance
}

// Withdraw removes a version.
func (r *Repository) Withdraw(name, version string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.entries, name+"-"+version+".tgz")
	delete(r.archives, name+"-"+version+".tgz")
}

// Intercept sets the interceptor; nil removes it.
func (r *Repository) Intercept(intercept Interceptor) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.intercept = intercept
}

// Requests counts the requests for a file, such as index.yaml.
func (r *Repository) Requests(file string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.requests[file]
}

func (r *Repository) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	file := strings.TrimPrefix(request.URL.Path, "/")
	r.mu.Lock()
	r.requests[file]++
	intercept := r.intercept
	r.mu.Unlock()
	if intercept != nil && intercept(w, request) {
		return
	}
	content := r.content(file)
	if content == nil {
		http.NotFound(w, request)
		return
	}
	w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
	http.ServeContent(w, request, file, time.Time{}, bytes.NewReader(content))
}

// Index returns index.yaml.
func (r *Repository) Index() []byte {
	return r.content("index.yaml")
}

func (r *Repository) content(file string) []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	if file != "index.yaml" {
		return r.archives[file]
	}
	index := struct {
		APIVersion string             `json:"apiVersion"`
		Entries    map[string][]entry `json:"entries"`
	}{"v1", map[string][]entry{}}
	for _, file := range slices.Sorted(maps.Keys(r.entries)) {
		listed := r.entries[file]
		index.Entries[listed.Name] = append(index.Entries[listed.Name], listed)
	}
	encoded, _ := yaml.Marshal(index) // Strings can always be written.
	return encoded
}

// Status answers every request with this code.
func Status(code int) Interceptor {
	return func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(code)
		return true
	}
}

// Silence accepts every request and answers none.
func Silence(_ http.ResponseWriter, request *http.Request) bool {
	<-request.Context().Done()
	return true
}

// BasicAuth refuses requests without these credentials.
func BasicAuth(username, password string) Interceptor {
	return func(w http.ResponseWriter, request *http.Request) bool {
		if user, given, _ := request.BasicAuth(); user == username && given == password {
			return false
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
		w.WriteHeader(http.StatusUnauthorized)
		return true
	}
}
