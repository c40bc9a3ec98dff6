// Package helmrepo resolves charts from Helm repositories: it reads index.yaml, picks a version and downloads its
// archive.
package helmrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	v1 "github.com/helmward/helmward/api/v1"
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
		got := repo.archive(ctx, request.Name, chosen, fresh)
		switch {
		case got.Usable():
			resolved.Chart, resolved.Revision = got.Value.Chart, chosen.Version
			return resolved, nil
		case got.Err.Kind != failure.DigestMismatch:
			resolved.Expiry = got.Expiry
			return resolved, got.Err
		case retried:
			resolved.Expiry = got.Expiry
			return resolved, &failure.Error{Kind: failure.BadChart, Part: got.Err.Part, Message: got.Err.Message}
		}
		// The version may have been published again since the index was read.
		fresh.Since, fresh.LastGood = got.Ended, false
	}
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

func (r repository) archive(
	ctx context.Context, name string, listed entry, fresh cache.Freshness,
) cache.Result[cache.Archive] {
	what := name + " " + listed.Version
	diskKey := ArchiveKey(r.location, name, listed.Version)
	return r.shared.Archives.Get(ctx, fresh, cache.Job[cache.Archive]{
		Key:  r.location.CacheKey(name, listed.Version, listed.Digest),
		What: what,
		// If the index lists no digest, the archive itself has to be polled for changes.
		Immutable: listed.Digest != "",
		Stored:    func() bool { return r.shared.Disk.Touch(diskKey) },
		Restore:   func() (cache.Archive, bool) { return r.shared.Archives.FromDisk(diskKey, listed.Digest) },
		Fetch: func(ctx context.Context, previous cache.Archive) (cache.Archive, *failure.Error) {
			file := r.shared.Disk.NewSpool(ctx)
			defer file.Discard()
			got, err := r.download(ctx, what, listed, previous, file)
			if err != nil || got.Unchanged {
				return previous, err
			}
			chart, err := r.shared.Archives.LoadAndStore(ctx, diskKey, what, file)
			return cache.Archive{Chart: chart, ETag: got.ETag, Checksum: file.Checksum()}, err
		},
	})
}

// download gets the archive of an index entry, and checks it against the entry's digest.
func (r repository) download(
	ctx context.Context, what string, listed entry, previous cache.Archive, into *cache.Spool,
) (transport.Downloaded, *failure.Error) {
	if address.InferType(listed.URLs[0]) == v1.SourceTypeOCI {
		return r.pull(ctx, what, listed, previous, into)
	}
	target, err := address.ParseIndexEntry(r.base, listed.URLs[0])
	if err != nil {
		return transport.Downloaded{}, failure.Newf(failure.BadChart, failure.PartVersion,
			"the index gives %s the address %q, which %s", what, address.Redact(listed.URLs[0]), err.Message)
	}
	download := transport.Download{
		URL:      target,
		ETag:     previous.ETag,
		Verbatim: true,
		Limit:    r.shared.Options.ArchiveLimit(),
		Into:     into,
	}
	got, err := download.Do(ctx, r.client())
	switch {
	case err != nil:
		return got, r.entryFailure(what, target, err)
	case listed.Digest != "" && into.Checksum() != listed.Digest:
		return got, listed.mismatch(what, into.Checksum())
	}
	return got, nil
}

// pull is like download, for an entry that has an oci:// URL.
func (r repository) pull(
	ctx context.Context, what string, listed entry, previous cache.Archive, into io.Writer,
) (transport.Downloaded, *failure.Error) {
	reference, err := address.ParseOCI(strings.TrimSpace(listed.URLs[0]))
	if err != nil || reference.Repository == "" {
		return transport.Downloaded{}, failure.Newf(failure.BadChart, failure.PartVersion,
			"the index gives %s the address %q, which names no chart in a registry",
			what, address.Redact(listed.URLs[0]))
	}
	location := r.location
	target := address.RegistryURL(reference, location.PlainHTTP)
	if r.withholdsCredentials(target) {
		location.Credentials = location.Credentials.ForOtherRegistry()
	}
	client := r.registries.Client(location, reference)
	manifest, err := client.FetchManifest(ctx, cmp.Or(reference.Reference, listed.Version), nil)
	if err != nil {
		return transport.Downloaded{}, r.entryFailure(what, target, err)
	}
	layerDigest := manifest.Layer.Digest.Encoded()
	// Some publishers list the digest of the layer, and others that of the manifest.
	digestMatches := listed.Digest == "" || listed.Digest == layerDigest || listed.Digest == manifest.Digest.Encoded()
	if !digestMatches {
		return transport.Downloaded{}, listed.mismatch(what, layerDigest)
	}
	if previous.Checksum == layerDigest {
		return transport.Downloaded{Unchanged: true}, nil
	}
	if err := client.FetchLayer(ctx, manifest, into); err != nil {
		return transport.Downloaded{}, r.entryFailure(what, target, err)
	}
	return transport.Downloaded{}, nil
}

// entryFailure explains why the archive that an index entry points to could not be fetched.
func (r repository) entryFailure(what string, target *url.URL, err *failure.Error) *failure.Error {
	switch {
	case err.Kind == failure.Denied && r.withholdsCredentials(target):
		return failure.Newf(failure.Denied, failure.PartCredentials,
			"the index points to %s, which wants credentials; "+
				"they go to another host only from a ChartSource with passCredentials", address.Redact(target.String()))
	case err.Kind == failure.NotFound || err.Kind == failure.BadChart:
		return failure.Newf(failure.BadChart, failure.PartVersion, "the index lists %s, but %s", what, err.Message)
	}
	return err
}

func (e entry) mismatch(what, actual string) *failure.Error {
	return failure.Newf(failure.DigestMismatch, failure.PartVersion,
		"the archive of %s has the digest %s, but the index says %s; "+
			"its publisher must upload it again or rebuild the index", what, actual, e.Digest)
}
