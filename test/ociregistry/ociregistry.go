// Package ociregistry serves Helm charts from an OCI registry on loopback, for tests.
package ociregistry

import (
	"bytes"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"helm.sh/helm/v3/pkg/chart/loader"
	"oras.land/oras-go/v2/content"

	"github.com/helmward/helmward/test/chartrepo"
)

const tagsPerPage = 2

// Registry is a running server.
type Registry struct {
	// URL is oci://<Host>/charts.
	URL    string
	Host   string
	server *httptest.Server
	store  http.Handler

	mu        sync.Mutex
	requests  map[string]int
	intercept chartrepo.Interceptor
	refuse    chartrepo.Interceptor
}

// Start serves an empty registry: over HTTPS with a configuration, and over HTTP with nil. It has no referrers API.
func Start(config *tls.Config) *Registry {
	return start(config, false)
}

// StartWithReferrers is like Start, for a registry that has the referrers API.
func StartWithReferrers(config *tls.Config) *Registry {
	return start(config, true)
}

func start(config *tls.Config, hasReferrers bool) *Registry {
	store := registry.New(registry.Logger(log.New(io.Discard, "", 0)), registry.WithReferrersSupport(hasReferrers))
	r := &Registry{store: store, requests: map[string]int{}}
	r.server = httptest.NewUnstartedServer(r)
	r.Host = r.server.Listener.Addr().String()
	r.URL = "oci://" + r.Host + "/charts"
	if r.server.TLS = config; config != nil {
		r.server.StartTLS()
	} else {
		r.server.Start()
	}
	return r
}

// Close stops the server.
func (r *Registry) Close() {
	_ = r.server.Config.Close() // This ends the requests that Close would wait for.
	r.server.Close()
}

// Push adds or replaces a chart, under the tag that `helm push` gives it. It panics on an archive that is no chart.
func (r *Registry) Push(archive []byte) {
	loaded, err := loader.LoadArchive(bytes.NewReader(archive))
	if err != nil {
		panic(err)
	}
	r.PushAs(loaded.Name(), strings.ReplaceAll(loaded.Metadata.Version, "+", "_"), archive)
}

// PushAs stores any bytes as a chart.
func (r *Registry) PushAs(name, tag string, archive []byte) {
	base := "/v2/charts/" + name
	upload := func(mediaType string, content []byte) ocispec.Descriptor {
		sum := digest.FromBytes(content)
		r.change(http.MethodPost, base+"/blobs/uploads/?digest="+sum.String(), content)
		return ocispec.Descriptor{MediaType: mediaType, Digest: sum, Size: int64(len(content))}
	}
	manifest, _ := json.Marshal(ocispec.Manifest{ // Strings and numbers can always be written.
		Versioned: specs.Versioned{SchemaVersion: 2},
		Config:    upload("application/vnd.cncf.helm.config.v1+json", fmt.Appendf(nil, `{"name":%q,"version":%q}`, name, tag)),
		Layers:    []ocispec.Descriptor{upload("application/vnd.cncf.helm.chart.content.v1.tar+gzip", archive)},
	})
	r.Tag(name, tag, manifest)
}

// Withdraw removes a tag.
func (r *Registry) Withdraw(name, tag string) {
	r.change(http.MethodDelete, "/v2/charts/"+name+"/manifests/"+tag, nil)
}

// Manifest returns what a tag or a digest points to. It panics if there is nothing.
func (r *Registry) Manifest(name, reference string) []byte {
	return r.change(http.MethodGet, "/v2/charts/"+name+"/manifests/"+reference, nil)
}

// Digest returns the digest of what a tag points to.
func (r *Registry) Digest(name, tag string) string {
	return digest.FromBytes(r.Manifest(name, tag)).String()
}

// Tag stores a manifest or an index under a tag. All repositories share their blobs, so it may be another's.
func (r *Registry) Tag(name, tag string, manifest []byte) {
	r.change(http.MethodPut, "/v2/charts/"+name+"/manifests/"+tag, manifest)
}

// TagIndex stores an image index of the manifests that other tags point to.
func (r *Registry) TagIndex(name, tag string, children ...string) {
	index := ocispec.Index{Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: ocispec.MediaTypeImageIndex}
	for _, child := range children {
		index.Manifests = append(index.Manifests, content.NewDescriptorFromBytes(ocispec.MediaTypeImageManifest, r.Manifest(name, child)))
	}
	encoded, _ := json.Marshal(index) // Strings and numbers can always be written.
	r.Tag(name, tag, encoded)
}

// SignatureTags returns the tags under which cosign keeps the signatures of a tag: in its old format, and in its new one
// where there is no referrers API.
func (r *Registry) SignatureTags(name, tag string) (old, referrers string) {
	referrers = strings.Replace(r.Digest(name, tag), ":", "-", 1)
	return referrers + ".sig", referrers
}

func (r *Registry) change(method, target string, body []byte) []byte {
	request, answer := httptest.NewRequest(method, target, bytes.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Content-Type", ocispec.MediaTypeImageManifest)
	if bytes.Contains(body, []byte(ocispec.MediaTypeImageIndex)) {
		request.Header.Set("Content-Type", ocispec.MediaTypeImageIndex)
	}
	if r.store.ServeHTTP(answer, request); answer.Code >= http.StatusMultipleChoices {
		panic(fmt.Sprintf("%s %s: %d %s", method, target, answer.Code, answer.Body))
	}
	return answer.Body.Bytes()
}

// RequireBasic refuses requests without these credentials.
func (r *Registry) RequireBasic(user, password string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.refuse = chartrepo.BasicAuth(user, password)
}

// RequireToken refuses requests without the token that /token gives for these credentials. Earlier tokens lapse.
func (r *Registry) RequireToken(user, password string) {
	token, refuseLogin := rand.Text(), chartrepo.BasicAuth(user, password)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.refuse = func(w http.ResponseWriter, request *http.Request) bool {
		switch {
		case request.Header.Get("Authorization") == "Bearer "+token:
			return false
		case request.URL.Path != "/token":
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="%s/token",service="charts"`, r.server.URL))
			w.WriteHeader(http.StatusUnauthorized)
		case !refuseLogin(w, request):
			_, _ = fmt.Fprintf(w, `{"token":%q}`, token)
		}
		return true
	}
}

// Intercept sets the interceptor; nil removes it.
func (r *Registry) Intercept(intercept chartrepo.Interceptor) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.intercept = intercept
}

// Requests counts the requests for "tags", "manifests" or "blobs". Each page counts, and so does a refused request.
func (r *Registry) Requests(kind string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.requests[kind]
}

func (r *Registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	kind := path.Base(path.Dir(request.URL.Path))
	r.mu.Lock()
	r.requests[kind]++
	intercept, refuse := r.intercept, r.refuse
	r.mu.Unlock()
	switch {
	case intercept != nil && intercept(w, request):
	case refuse != nil && refuse(w, request):
	case kind == "tags":
		r.servePage(w, request)
	default:
		r.store.ServeHTTP(w, request)
	}
}

// servePage adds the Link header, which the store never sends.
func (r *Registry) servePage(w http.ResponseWriter, request *http.Request) {
	whole := httptest.NewRecorder()
	r.store.ServeHTTP(whole, httptest.NewRequest(http.MethodGet, request.URL.Path, nil))
	var page struct {
		Name string   `json:"name"`
		Tags []string `json:"tags"`
	}
	_ = json.Unmarshal(whole.Body.Bytes(), &page) // A refusal leaves it empty.
	page.Tags = slices.DeleteFunc(page.Tags, func(tag string) bool { return tag <= request.URL.Query().Get("last") })
	if len(page.Tags) > tagsPerPage {
		page.Tags = page.Tags[:tagsPerPage]
		w.Header().Set("Link", fmt.Sprintf(`<%s?last=%s>; rel="next"`, request.URL.Path, page.Tags[tagsPerPage-1]))
	}
	w.WriteHeader(whole.Code)
	_ = json.NewEncoder(w).Encode(page)
}
