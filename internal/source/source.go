// Package source turns a chart reference into a loaded chart, through caches that all releases share.
package source

import (
	"context"
	"fmt"
	"strings"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/charts"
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
}

// Location is a source and the way into it.
type Location struct {
	Type            v1.SourceType
	URL             string
	Credentials     Credentials
	PassCredentials bool
}

// key names a cache entry of this location. Credentials are a part of it, so what one set fetched serves no other.
func (l Location) key(parts ...string) string {
	l.URL = strings.TrimRight(l.URL, "/")
	return checksum(fmt.Appendf(nil, "%#v %q", l, parts))
}

// Request names a chart.
type Request struct {
	Location
	Name    string
	Version string
}

// Resolved is the answer to a Request.
type Resolved struct {
	Chart *charts.Chart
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
}

// New returns Sources whose fetches run in the background until they end, time out, or ctx is done.
func New(ctx context.Context, options Options) (*Sources, error) {
	store, err := openDisk(ctx, options.CacheDir, options.DiskBudget)
	if err != nil {
		return nil, fmt.Errorf("opening the cache folder (--cache-dir): %w", err)
	}
	web := newWeb()
	kept := &archives{
		options: options, disk: store,
		loaded: newTable(ctx, options.Timeout, options.MemoryBudget/2, func(a archive) int64 { return a.chart.Size }),
	}
	return &Sources{
		archives: kept,
		backends: map[v1.SourceType]backend{
			v1.SourceTypeHelm: &repositories{
				options: options, web: web, disk: store, archives: kept,
				indexes: newTable(ctx, options.Timeout, options.MemoryBudget/2, (*index).size),
			},
		},
	}, nil
}

// Resolve returns the chart that a request names. The Expiry is set with an error too.
func (s *Sources) Resolve(ctx context.Context, request Request, fresh Freshness) (Resolved, *Error) {
	resolved, err := s.backends[request.Type].resolve(ctx, request, fresh)
	if err != nil {
		return resolved, err
	}
	if err := resolved.Chart.Installable(); err != nil {
		return Resolved{Expiry: resolved.Expiry}, failure(BadChart, PartName, "%s %s: %v", resolved.Chart.Name, resolved.Chart.Version, err)
	}
	return resolved, nil
}

// Probe checks that a source answers, and describes it.
func (s *Sources) Probe(ctx context.Context, location Location, fresh Freshness) (string, Expiry, *Error) {
	return s.backends[location.Type].probe(ctx, location, fresh)
}

// Remembered returns a version that was fetched earlier, whether or not the source still offers it, or nil.
func (s *Sources) Remembered(ctx context.Context, request Request, version string) *charts.Chart {
	return s.archives.remembered(ctx, request.key(request.Name, version))
}
