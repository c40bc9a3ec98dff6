// Package source turns a chart reference into a loaded chart, through caches that all releases share.
package source

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/netip"
	"strings"
	"time"

	"oras.land/oras-go/v2/registry/remote/auth"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/internal/lru"
)

// Options are the limits of a Sources. Sizes are in bytes.
type Options struct {
	CacheDir        string
	DiskBudget      int64
	MemoryBudget    int64
	Timeout         time.Duration
	MaxIndexSize    int64
	MaxArchiveSize  int64
	MaxUnpackedSize int64
	// GitTimeout takes the place of Timeout for Git, unless it is zero.
	GitTimeout time.Duration
	// MaxCheckoutSize bounds a Git fetch, both as it is sent and unpacked.
	MaxCheckoutSize int64
	// DenyCIDRs are never dialled.
	DenyCIDRs []netip.Prefix
}

// Location is a source and the way into it.
type Location struct {
	Type            v1.SourceType
	URL             string
	Credentials     Credentials
	PassCredentials bool
	// PlainHTTP reaches an OCI registry without TLS.
	PlainHTTP bool
}

// key names a cache entry of this location. Credentials are a part of it, so what one set fetched serves no other.
func (l Location) key(parts ...string) string {
	l.URL = strings.TrimRight(l.URL, "/")
	return checksum(fmt.Appendf(nil, "%#v %q", l, parts))
}

// Request names a chart.
type Request struct {
	Location
	// Name and Version name a chart in a Helm repository or an OCI registry.
	Name    string
	Version string
	// Ref and Path name a chart in Git.
	Ref, Path string
	// Files are read from the same commit too, by their paths from the chart. They need not be a part of it.
	Files []string
	// SkipDepUpdate takes a Git chart as it is committed, with no dependencies but those in its charts/ folder.
	SkipDepUpdate bool
	// Dependency turns the repository of a Git chart's remote dependency into a Location, or refuses it. Each Resolve
	// calls it anew, on the caller's goroutine, before any dependency is fetched. Nil is anonymous access.
	Dependency func(ctx context.Context, repository string) (Location, *Error)
}

// Resolved is the answer to a Request.
type Resolved struct {
	Chart *charts.Chart
	// Files are those of a Git request that exist.
	Files map[string][]byte
	// Revision is what the source calls this state of the chart.
	Revision string
	// Outage is set when the source is unreachable and the answer is its last good one.
	Outage *Error
	Expiry
}

// Expiry says when an answer, good or bad, may change.
type Expiry struct {
	// At is when asking again fetches again. It is zero if that would change nothing.
	At time.Time
	// Fetched, unless nil, is closed when a fetch that is under way has ended.
	Fetched <-chan struct{}
}

// And returns the Expiry of an answer that is made of two.
func (e Expiry) And(other Expiry) Expiry {
	if e.At.IsZero() || (!other.At.IsZero() && other.At.Before(e.At)) {
		e.At = other.At
	}
	e.Fetched = cmp.Or(e.Fetched, other.Fetched)
	return e
}

// backend is one kind of source.
type backend interface {
	resolve(ctx context.Context, request Request, fresh Freshness) (Resolved, *Error)
	// probe checks that the source answers, and describes it.
	probe(ctx context.Context, location Location, fresh Freshness) (string, Expiry, *Error)
}

// Sources resolves charts. It is safe for concurrent use.
type Sources struct {
	backends map[v1.SourceType]backend
	archives *archives
	web      *web
	files    *table[downloaded]
}

// New returns Sources whose fetches run in the background until they end, time out, or ctx is done.
func New(ctx context.Context, options Options) (*Sources, error) {
	store, err := openDisk(ctx, options.CacheDir, options.DiskBudget)
	if err != nil {
		return nil, fmt.Errorf("opening the cache folder (--cache-dir): %w", err)
	}
	web, lists, contents := newWeb(options.DenyCIDRs), newMemory(options.MemoryBudget/2), newMemory(options.MemoryBudget/2)
	timeout, gitTimeout := options.Timeout, cmp.Or(options.GitTimeout, options.Timeout)
	packaged := &archives{
		options: options, disk: store,
		loaded: newTable(ctx, "archive", timeout, contents, func(a archive) int64 { return a.chart.Size }),
	}
	oci := &registries{
		options: options, web: web, disk: store, archives: packaged,
		sessions:  lru.New[string, *auth.Client](maxSessions, nil),
		tagLists:  newTable(ctx, "oci-tags", timeout, lists, (*tagList).size),
		manifests: newTable(ctx, "oci-manifest", timeout, lists, weightless[*manifest]),
		pings:     newTable(ctx, "oci-ping", timeout, lists, weightless[string]),
	}
	backends := map[v1.SourceType]backend{
		v1.SourceTypeOCI: oci,
		v1.SourceTypeHelm: &repositories{
			options: options, web: web, disk: store, archives: packaged, registries: oci,
			indexes: newTable(ctx, "index", timeout, lists, (*index).size),
		},
	}
	backends[v1.SourceTypeGit] = &remotes{
		options: options, web: web, disk: store, archives: packaged, packaged: maps.Clone(backends),
		listings: newTable(ctx, "git-refs", gitTimeout, lists, (*listedRefs).size),
		packs:    newTable(ctx, "git-pack", gitTimeout, lists, weightless[struct{}]),
		folders:  newTable(ctx, "git-chart", gitTimeout, contents, (*folder).size),
		indexing: make(chan struct{}, maxIndexing),
	}
	return &Sources{
		backends: backends, archives: packaged, web: web,
		files: newTable(ctx, "values", timeout, contents, func(d downloaded) int64 { return int64(len(d.content)) }),
	}, nil
}

func weightless[T any](T) int64 { return 0 }

// Resolve returns the chart that a request names. The Expiry is set with an error too.
func (s *Sources) Resolve(ctx context.Context, request Request, fresh Freshness) (Resolved, *Error) {
	resolved, err := s.backends[request.Type].resolve(ctx, request, fresh)
	if err != nil {
		return resolved, err
	}
	if err := resolved.Chart.Installable(); err != nil {
		part := PartName
		if request.Type == v1.SourceTypeGit {
			part = PartPath
		}
		return Resolved{Expiry: resolved.Expiry}, failure(BadChart, part, "%s %s: %v", resolved.Chart.Name, resolved.Chart.Version, err)
	}
	return resolved, nil
}

// Probe checks that a source answers, and describes it.
func (s *Sources) Probe(ctx context.Context, location Location, fresh Freshness) (string, Expiry, *Error) {
	return s.backends[location.Type].probe(ctx, location, fresh)
}

// Remembered returns a version that was fetched earlier, whether or not the source still offers it, or nil.
// In Git a version names nothing, so there it is always nil.
func (s *Sources) Remembered(ctx context.Context, request Request, version string) *charts.Chart {
	switch request.Type {
	case v1.SourceTypeGit:
		return nil
	case v1.SourceTypeOCI:
		return s.archives.remembered(ctx, request.layerKey(version))
	}
	return s.archives.remembered(ctx, request.key(request.Name, version))
}
