// Package helmrepo resolves charts from Helm repositories: it reads index.yaml, picks a version and downloads its
// archive.
package helmrepo

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/helmward/helmward/internal/fair"
	"github.com/helmward/helmward/internal/source/address"
	"github.com/helmward/helmward/internal/source/backend"
	"github.com/helmward/helmward/internal/source/cache"
	"github.com/helmward/helmward/internal/source/failure"
	"github.com/helmward/helmward/internal/source/oci"
	"github.com/helmward/helmward/internal/source/transport"
	"github.com/helmward/helmward/internal/source/versions"
)

// Backend resolves charts from all Helm repositories. It is safe for concurrent use.
type Backend struct {
	shared  *backend.Shared
	indexes *cache.Cache[*index]
	parser  indexParser
	// registries serves the index entries that have an oci:// URL.
	registries *oci.Backend
}

// New returns a Backend whose background fetches end when ctx is done.
func New(ctx context.Context, shared *backend.Shared, registries *oci.Backend) *Backend {
	return &Backend{
		shared:     shared,
		indexes:    cache.New(ctx, "index", shared.Options.Timeout, shared.Lists, shared.Slots, (*index).size),
		parser:     indexParser{parsing: shared.Slots.Parsing, whole: fair.NewSlots(1, 0)},
		registries: registries,
	}
}

// ArchiveKey returns the key under which a version's archive is stored on disk.
func ArchiveKey(location backend.Location, name, version string) string {
	return location.CacheKey(name, version)
}

// repository is one Helm repository, with one set of credentials.
type repository struct {
	*Backend
	location backend.Location
	// base ends in a slash, so that relative URLs resolve beneath it.
	base *url.URL
}

func (b *Backend) open(location backend.Location) (repository, *failure.Error) {
	parsed, err := address.ParseHTTP(location.URL)
	if err != nil {
		return repository{}, err
	}
	return repository{Backend: b, location: location, base: parsed.JoinPath("/")}, nil
}

// Probe reads the index, and says how many charts it has.
func (b *Backend) Probe(
	ctx context.Context, location backend.Location, fresh cache.Freshness,
) (string, cache.Expiry, *failure.Error) {
	repo, err := b.open(location)
	if err != nil {
		return "", cache.Expiry{}, err
	}
	listed := repo.index(ctx, fresh)
	if listed.Err != nil {
		return "", listed.Expiry, listed.Err
	}
	return fmt.Sprintf("charts in the index: %d", len(listed.Value.Entries)), listed.Expiry, nil
}

// Resolve returns the newest version in the index that the request allows. If its archive does not have the digest that
// the index lists, Resolve reads the index once more before it fails.
func (b *Backend) Resolve(
	ctx context.Context, request backend.Request, fresh cache.Freshness,
) (backend.Resolved, *failure.Error) {
	repo, err := b.open(request.Location)
	if err != nil {
		return backend.Resolved{}, err
	}
	if _, err := versions.ParseRange(request.Version); err != nil {
		return backend.Resolved{}, err
	}
	for retried := false; ; retried = true {
		listed := repo.index(ctx, fresh)
		if !listed.Usable() {
			return backend.Resolved{Expiry: listed.Expiry}, listed.Err
		}
		resolved := backend.Resolved{Expiry: listed.Expiry, Outage: listed.Err}
		chosen, err := listed.Value.find(request.Name, request.Version)
		if err != nil {
			return resolved, err
		}
		resolved.Newest = listed.Value.newest(request.Name)
		got := repo.archive(ctx, request.Name, chosen, fresh)
		switch {
		case got.Usable():
			return repo.with(resolved, request.Name, chosen, got.Value), nil
		case got.Err.Kind != failure.DigestMismatch:
			resolved.Expiry = got.Expiry
			return resolved, got.Err
		case retried:
			resolved.Expiry = got.Expiry
			resolved.Mismatch = &failure.Error{Kind: failure.BadChart, Part: got.Err.Part, Message: got.Err.Message}
			return repo.despiteMismatch(ctx, request, chosen, resolved, fresh)
		}
		// The version may have been published again since the index was read.
		fresh.Since, fresh.LastGood = got.Ended, false
	}
}

// with returns resolved with the chart of an entry.
func (r repository) with(resolved backend.Resolved, name string, listed entry, archive cache.Archive) backend.Resolved {
	resolved.Chart, resolved.Revision = archive.Chart, listed.Version
	resolved.Evidence = r.evidence(name, listed, archive.Checksum)
	return resolved
}

// despiteMismatch fetches an archive that does not match the index, if the caller may know its content to be right.
func (r repository) despiteMismatch(
	ctx context.Context, request backend.Request, listed entry, resolved backend.Resolved, fresh cache.Freshness,
) (backend.Resolved, *failure.Error) {
	if len(request.KnownDigests) == 0 {
		return resolved, resolved.Mismatch
	}
	got := r.uncheckedArchive(ctx, request.Name, listed, fresh)
	resolved.Expiry = resolved.And(got.Expiry)
	switch {
	case got.Usable():
		return r.with(resolved, request.Name, listed, got.Value), nil
	case got.Err.Kind == failure.BadChart:
		return resolved, resolved.Mismatch
	}
	return resolved, got.Err
}

func (r repository) client() *http.Client {
	return r.shared.Pool.Client(transport.ClientOptions{
		Origin:          r.base,
		Credentials:     r.location.Credentials,
		PassCredentials: r.location.PassCredentials,
	})
}

// withholdsCredentials reports whether a URL is on another origin that must not get the repository's credentials.
func (r repository) withholdsCredentials(target *url.URL) bool {
	return !r.location.PassCredentials && !address.SameOrigin(target, r.base)
}

func (r repository) index(ctx context.Context, fresh cache.Freshness) cache.Result[*index] {
	target := r.base.JoinPath("index.yaml")
	fetch := cache.Job[*index]{
		Key:  r.location.CacheKey("index"),
		What: address.Redact(target.String()),
		Fetch: func(ctx context.Context, previous *index) (*index, *failure.Error) {
			return r.fetchIndex(ctx, target, previous)
		},
	}
	return r.indexes.Get(ctx, fresh, cache.PersistWith(r.shared.Disk, fetch, (*index).writeJSON))
}

// fetchIndex downloads the index, and parses it only if its content differs from previous, which may be nil.
func (r repository) fetchIndex(ctx context.Context, target *url.URL, previous *index) (*index, *failure.Error) {
	body := r.shared.Disk.NewSpool(ctx)
	defer body.Discard()
	download := transport.Download{URL: target, Limit: r.shared.Options.IndexLimit(), Into: body}
	if previous != nil {
		download.ETag = previous.ETag
	}
	const advice = "use the URL that `helm repo add` takes"
	got, err := download.Do(ctx, r.client())
	switch {
	case err != nil && err.Kind == failure.NotFound:
		return nil, failure.Newf(failure.NotFound, failure.PartURL,
			"not a chart repository: %s; %s", err.Message, advice)
	case err != nil:
		return nil, err
	case got.Unchanged:
		return previous, nil
	}
	sum := body.Checksum()
	if previous != nil && previous.Checksum == sum {
		if previous.ETag == got.ETag {
			return previous, nil
		}
		retagged := *previous
		retagged.ETag = got.ETag
		return &retagged, nil
	}
	parsed, parseErr := r.parser.parse(ctx, body.Open)
	if limit, exceeded := errors.AsType[limitError](parseErr); exceeded {
		return nil, failure.Newf(failure.BadChart, failure.PartURL, "%s %s", address.Redact(target.String()), limit)
	}
	if parseErr != nil {
		return nil, failure.Newf(failure.NotFound, failure.PartURL,
			"not a chart repository: %s is no index: %v; %s", address.Redact(target.String()), parseErr, advice)
	}
	parsed.ETag, parsed.Checksum = got.ETag, sum
	return parsed, nil
}
