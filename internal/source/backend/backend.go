// Package backend defines what the Helm repository, OCI and Git backends have in common: the request that they take,
// the result that they return, and the caches and connections that they share.
package backend

import (
	"context"
	"fmt"
	"net/netip"
	"strings"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/internal/signature"
	"github.com/helmward/helmward/internal/source/cache"
	"github.com/helmward/helmward/internal/source/failure"
	"github.com/helmward/helmward/internal/source/transport"
)

// Backend resolves charts from one type of source. Both methods return an Expiry with an error too.
type Backend interface {
	// Resolve returns the chart that a request names.
	Resolve(ctx context.Context, request Request, fresh cache.Freshness) (Resolved, *failure.Error)
	// Probe checks that the source answers, and describes it.
	Probe(ctx context.Context, location Location, fresh cache.Freshness) (string, cache.Expiry, *failure.Error)
}

// Location is the URL of a source, and how to access it.
type Location struct {
	Type        v1.SourceType
	URL         string
	Credentials transport.Credentials
	// PassCredentials sends the credentials to every host that an index or a redirect names.
	PassCredentials bool
	// PlainHTTP reaches an OCI registry without TLS.
	PlainHTTP bool
	// PushedAt, unless zero, is when the source was last said to have changed. What was fetched earlier is fetched again.
	PushedAt time.Time
}

// CacheKey returns the key of something that is fetched from this location. The credentials are part of the key, so
// what was fetched with one login is never served to another.
//
// Keys name the files in the cache folder. Changing the text that is hashed would lose those files at the next upgrade,
// including the charts that their sources no longer offer.
func (l Location) CacheKey(parts ...string) string {
	const format = "source.Location{Type:%q, URL:%q, Credentials:%s, PassCredentials:%t, PlainHTTP:%t} %q"
	url := strings.TrimRight(l.URL, "/")
	text := fmt.Appendf(nil, format, l.Type, url, l.Credentials.HashInput(), l.PassCredentials, l.PlainHTTP, parts)
	return cache.Checksum(text)
}

// Request names a chart.
type Request struct {
	Location
	// Name names a chart in a Helm repository or an OCI registry, and Path one in Git.
	Name, Path string
	// Version is a version or a range. In Git it selects among the tags.
	Version string
	// Ref takes the place of Version. It is a Git ref or a commit, or in a registry a tag or the digest of a manifest.
	Ref string
	// KnownDigests are chart digests that the caller trusts. A chart with one of them is taken even if an index lists
	// another digest for its archive.
	KnownDigests []string
	// Files are further files to read from the same commit. Their paths are relative to the chart, and may leave it.
	Files []string
	// SkipDepUpdate takes a Git chart as it is committed, with no dependencies but those in its charts/ folder.
	SkipDepUpdate bool
	// Dependency turns the repository of a Git chart's remote dependency into a Location, or refuses it. Each Resolve
	// calls it again, on the caller's goroutine, before any dependency is fetched. If it is nil, access is anonymous.
	Dependency func(ctx context.Context, repository string) (Location, *failure.Error)
}

// Resolved is the result of a Request.
type Resolved struct {
	Chart *charts.Chart
	// Files holds those of the request's Files that exist.
	Files map[string][]byte
	// Revision is the chart's version, the commit for Git, or the digest of the manifest for a Ref in a registry.
	Revision string
	// Newest is the highest stable version that the source lists. It is empty for Git, and where no list was read.
	Newest string
	// Tag is the Git tag that a range has selected.
	Tag string
	// Dependencies are those that were fetched for a chart from Git.
	Dependencies []Dependency
	// Mismatch is set if an archive does not have the digest that its index lists. The chart must then not be used
	// unless it has one of the KnownDigests.
	Mismatch *failure.Error
	// Evidence gets the signatures of the chart. Signatures is what the caller has made of them.
	Evidence   GatherEvidence
	Signatures signature.Outcome
	// MayBeStale is true of an answer about Git that is from an earlier process, or for the previous commit of a ref.
	MayBeStale bool
	// Outage is set when the source is unreachable, and the result is the last successful one.
	Outage *failure.Error
	cache.Expiry
}

// Dependency is a chart that was fetched for another.
type Dependency struct {
	// Repository is as the other chart writes it.
	Repository string
	Request    Request
	Resolved   Resolved
}

// Options configure the caches and the limits of all backends. Sizes are in bytes.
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
	// MaxCheckoutSize limits a Git fetch, both as it is sent and unpacked.
	MaxCheckoutSize int64
	// DenyCIDRs are never dialled.
	DenyCIDRs []netip.Prefix
	// SigstoreMirror is the TUF repository that has the trusted root for identities, and SigstoreRoot is the root.json
	// that it is checked against. Each defaults to that of the public Sigstore.
	SigstoreMirror string
	SigstoreRoot   []byte
}

// IndexLimit is the limit on an index, a list of tags or a list of refs.
func (o Options) IndexLimit() failure.Limit {
	return failure.Limit{Bytes: o.MaxIndexSize, Flag: "--max-index-size"}
}

// ArchiveLimit is the limit on a packaged chart.
func (o Options) ArchiveLimit() failure.Limit {
	return failure.Limit{Bytes: o.MaxArchiveSize, Flag: "--max-archive-size"}
}

// CheckoutLimit is the limit on a Git fetch.
func (o Options) CheckoutLimit() failure.Limit {
	return failure.Limit{Bytes: o.MaxCheckoutSize, Flag: "--max-checkout-size"}
}

// Shared holds the caches and the connections that all backends use.
type Shared struct {
	Options  Options
	Pool     *transport.Pool
	Disk     *cache.Disk
	Archives *cache.Archives
	Slots    *cache.Slots
	// Lists is the half of the memory budget for indexes, tags and refs. Contents is the half for charts and files.
	Lists, Contents *cache.Memory

	evidence *cache.Cache[*Evidence]
}

// leastSpoolBudget bounds the downloads under way together, unless a flag allows a single one to be larger.
const leastSpoolBudget = 1 << 30

// NewShared opens the cache folder. Background fetches end when ctx is done.
func NewShared(ctx context.Context, options Options) (*Shared, error) {
	spoolBudget := max(leastSpoolBudget, options.MaxIndexSize, options.MaxArchiveSize)
	disk, err := cache.OpenDisk(ctx, options.CacheDir, options.DiskBudget, spoolBudget)
	if err != nil {
		return nil, fmt.Errorf("opening the cache folder (--cache-dir): %w", err)
	}
	contents := cache.NewMemory(options.MemoryBudget / 2)
	slots := cache.NewSlots()
	return &Shared{
		Options:  options,
		Pool:     transport.NewPool(options.DenyCIDRs),
		Disk:     disk,
		Archives: cache.NewArchives(ctx, options.Timeout, contents, slots, disk, options.MaxUnpackedSize),
		Lists:    cache.NewMemory(options.MemoryBudget / 2),
		Contents: contents,
		Slots:    slots,
		evidence: cache.New(ctx, "signatures", options.Timeout, contents, slots, (*Evidence).size),
	}, nil
}
