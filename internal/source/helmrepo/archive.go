package helmrepo

import (
	"context"
	"fmt"
	"net/url"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/signature"
	"github.com/helmward/helmward/internal/source/address"
	"github.com/helmward/helmward/internal/source/backend"
	"github.com/helmward/helmward/internal/source/cache"
	"github.com/helmward/helmward/internal/source/failure"
	"github.com/helmward/helmward/internal/source/transport"
)

func (r repository) archive(
	ctx context.Context, name string, listed entry, fresh cache.Freshness,
) cache.Result[cache.Archive] {
	key := r.location.CacheKey(name, listed.Version, listed.Digest)
	return r.fetchArchive(ctx, name+" "+listed.Version, listed, key, ArchiveKey(r.location, name, listed.Version), fresh)
}

// uncheckedArchive is like archive, but ignores the entry's digest. It has keys of its own, so that it never replaces an
// archive that did match.
func (r repository) uncheckedArchive(
	ctx context.Context, name string, listed entry, fresh cache.Freshness,
) cache.Result[cache.Archive] {
	key := r.location.CacheKey(name, listed.Version, listed.Digest, "unchecked")
	listed.Digest = ""
	return r.fetchArchive(ctx, name+" "+listed.Version, listed, key, key, fresh)
}

func (r repository) fetchArchive(
	ctx context.Context, what string, listed entry, key, diskKey string, fresh cache.Freshness,
) cache.Result[cache.Archive] {
	return r.shared.Archives.Get(ctx, fresh, cache.Job[cache.Archive]{
		Key:  key,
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
				previous.ETag = got.ETag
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
	if listed.isInRegistry() {
		return r.pull(ctx, what, listed, previous, into)
	}
	target, err := address.ParseIndexEntry(r.base, listed.URLs[0])
	if err != nil {
		return transport.Downloaded{}, failure.Newf(failure.BadChart, failure.PartVersion,
			"the index gives %s the address %q, which %s", what, address.Redact(listed.URLs[0]), err.Message)
	}
	download := transport.Download{
		URL:       target,
		ETag:      previous.ETag,
		IsArchive: true,
		Limit:     r.shared.Options.ArchiveLimit(),
		Into:      into,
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

// evidence returns a function that gathers the signatures of an entry's archive, which has this checksum.
func (r repository) evidence(name string, listed entry, checksum string) backend.GatherEvidence {
	what := name + " " + listed.Version
	return func(ctx context.Context, provider v1.SignatureProvider, fresh cache.Freshness) cache.Result[*backend.Evidence] {
		switch {
		case listed.isInRegistry():
			return r.evidenceInRegistry(ctx, what, listed, checksum, provider, fresh)
		case provider != v1.SignatureHelm:
			return backend.NoEvidence(provider, "a Helm repository", "helm")
		}
		return r.shared.Gather(ctx, fresh, cache.Job[*signature.Evidence]{
			Key:  r.location.CacheKey("provenance", listed.URLs[0], checksum),
			What: "the provenance of " + what,
			Fetch: func(ctx context.Context, _ *signature.Evidence) (*signature.Evidence, *failure.Error) {
				return r.fetchProvenance(ctx, listed, checksum)
			},
		})
	}
}

func (r repository) fetchProvenance(ctx context.Context, listed entry, checksum string) (*signature.Evidence, *failure.Error) {
	target, err := address.ParseIndexEntry(r.base, listed.URLs[0])
	if err != nil {
		return nil, err
	}
	target.Path += ".prov"
	if target.RawPath != "" {
		target.RawPath += ".prov"
	}
	evidence := &signature.Evidence{Digests: []string{"sha256:" + checksum}, LookedAt: "at " + address.Redact(target.String())}
	limit := failure.Limit{Bytes: backend.MaxSignatureSize, Flag: "the limit of a signature"}
	switch got, err := (transport.Download{URL: target, Limit: limit}).Do(ctx, r.client()); {
	case err == nil:
		evidence.Signatures = []signature.Signature{{Format: signature.Provenance, Content: got.Content}}
	// A bucket that may not be listed answers 403 for a file that it does not have.
	case err.Kind == failure.NotFound || err.Kind == failure.Denied && err.Status != 0:
		evidence.LookedAt += fmt.Sprintf(", which answered %d,", err.Status)
	default:
		return nil, err
	}
	return evidence, nil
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
