package oci

import (
	"context"
	"regexp"

	"github.com/helmward/helmward/internal/source/backend"
	"github.com/helmward/helmward/internal/source/cache"
	"github.com/helmward/helmward/internal/source/failure"
)

var (
	// digestRef captures the digest. A tag before it is only a note for people, as tools that update pins write it.
	digestRef = regexp.MustCompile(`^(?:\w[\w.+-]*@)?(sha256:[0-9a-f]{64})$`)
	tagRef    = regexp.MustCompile(`^\w[\w.+-]*$`)
)

// DigestIn returns the digest of a manifest that a Ref names, or "" if it names none.
func DigestIn(ref string) string {
	if parts := digestRef.FindStringSubmatch(ref); parts != nil {
		return parts[1]
	}
	return ""
}

// resolveRef returns the chart at a tag or a digest, whatever version it has.
func (c chartRequest) resolveRef(ctx context.Context, fresh cache.Freshness) (backend.Resolved, *failure.Error) {
	ref := DigestIn(c.request.Ref)
	if tagRef.MatchString(c.request.Ref) {
		ref = c.request.Ref
	}
	if ref == "" {
		return backend.Resolved{}, failure.Newf(failure.Invalid, failure.PartRef,
			"must be a tag, or sha256: and the 64 lower-case digits of a manifest's digest")
	}
	found := c.Manifest(ctx, c.request.Location, c.client, ref, fresh)
	if !found.Usable() {
		return backend.Resolved{Expiry: found.Expiry}, aboutRef(found.Err)
	}
	got := c.archive(ctx, found.Value, fresh)
	if !got.Usable() {
		return backend.Resolved{Expiry: got.Expiry}, aboutRef(got.Err)
	}
	return backend.Resolved{
		Chart:    got.Value.Chart,
		Revision: found.Value.Digest.String(),
		Outage:   found.Err,
		Expiry:   found.Expiry,
		Evidence: c.Evidence(c.request.Location, c.client, found.Value),
	}, nil
}

// Manifest polls exactly this tag or digest in the client's repository.
func (b *Backend) Manifest(
	ctx context.Context, location backend.Location, client Client, ref string, fresh cache.Freshness,
) cache.Result[*Manifest] {
	return b.manifests.Get(ctx, fresh, cache.Persist(b.shared.Disk, cache.Job[*Manifest]{
		Key:  location.CacheKey("manifest at", client.what, ref),
		What: client.named(ref),
		Fetch: func(ctx context.Context, previous *Manifest) (*Manifest, *failure.Error) {
			return client.FetchManifest(ctx, ref, previous)
		},
	}))
}

// aboutRef returns a failure that is about the ref where it would be about the version.
func aboutRef(err *failure.Error) *failure.Error {
	changed := *err
	if changed.Part == failure.PartVersion {
		changed.Part = failure.PartRef
	}
	return &changed
}
