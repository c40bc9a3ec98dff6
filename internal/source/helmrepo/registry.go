package helmrepo

import (
	"cmp"
	"context"
	"io"
	"net/url"
	"strings"

	"github.com/opencontainers/go-digest"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/source/address"
	"github.com/helmward/helmward/internal/source/backend"
	"github.com/helmward/helmward/internal/source/cache"
	"github.com/helmward/helmward/internal/source/failure"
	"github.com/helmward/helmward/internal/source/oci"
	"github.com/helmward/helmward/internal/source/transport"
)

func (e entry) isInRegistry() bool {
	return address.InferType(e.URLs[0]) == v1.SourceTypeOCI
}

// registryEntry is where an index entry with an oci:// URL points.
type registryEntry struct {
	oci.Client
	// location has the credentials that may go there.
	location backend.Location
	target   *url.URL
	ref      string
}

func (r repository) inRegistry(what string, listed entry) (registryEntry, *failure.Error) {
	reference, err := address.ParseOCI(strings.TrimSpace(listed.URLs[0]))
	if err != nil || reference.Repository == "" {
		return registryEntry{}, failure.Newf(failure.BadChart, failure.PartVersion,
			"the index gives %s the address %q, which names no chart in a registry",
			what, address.Redact(listed.URLs[0]))
	}
	location := r.location
	target := address.RegistryURL(reference, location.PlainHTTP)
	if r.withholdsCredentials(target) {
		location.Credentials = location.Credentials.ForOtherRegistry()
	}
	return registryEntry{
		Client: r.registries.Client(location, reference), location: location, target: target,
		ref: cmp.Or(reference.Reference, listed.Version),
	}, nil
}

// pull is like download, for an entry that has an oci:// URL. The digest of the manifest serves as the ETag.
func (r repository) pull(
	ctx context.Context, what string, listed entry, previous cache.Archive, into io.Writer,
) (transport.Downloaded, *failure.Error) {
	remote, err := r.inRegistry(what, listed)
	if err != nil {
		return transport.Downloaded{}, err
	}
	if previous.ETag != "" {
		if isCurrent, err := remote.StillPointsTo(ctx, remote.ref, digest.Digest(previous.ETag)); isCurrent || err != nil {
			return transport.Downloaded{ETag: previous.ETag, Unchanged: true}, err
		}
	}
	manifest, err := remote.FetchManifest(ctx, remote.ref, nil)
	if err != nil {
		return transport.Downloaded{}, r.entryFailure(what, remote.target, err)
	}
	layerDigest := manifest.Layer.Digest.Encoded()
	// Some publishers list the digest of the layer, and others that of the manifest.
	digestMatches := listed.Digest == "" || listed.Digest == layerDigest || listed.Digest == manifest.Digest.Encoded()
	if !digestMatches {
		return transport.Downloaded{}, listed.mismatch(what, layerDigest)
	}
	got := transport.Downloaded{ETag: manifest.Digest.String(), Unchanged: previous.Checksum == layerDigest}
	if got.Unchanged {
		return got, nil
	}
	if err := remote.FetchLayer(ctx, manifest, into); err != nil {
		return transport.Downloaded{}, r.entryFailure(what, remote.target, err)
	}
	return got, nil
}

// evidenceInRegistry gathers the signatures of the entry's manifest, if that still holds the archive that was fetched.
func (r repository) evidenceInRegistry(
	ctx context.Context, what string, listed entry, checksum string, provider v1.SignatureProvider, fresh cache.Freshness,
) cache.Result[*backend.Evidence] {
	remote, err := r.inRegistry(what, listed)
	if err != nil {
		return cache.Result[*backend.Evidence]{Err: err}
	}
	manifest := r.registries.Manifest(ctx, remote.location, remote.Client, remote.ref, fresh)
	switch {
	case !manifest.Usable():
		return cache.Result[*backend.Evidence]{Err: manifest.Err, Expiry: manifest.Expiry}
	case manifest.Value.Layer.Digest.String() != "sha256:"+checksum:
		return cache.Result[*backend.Evidence]{Expiry: manifest.Expiry, Err: failure.Newf(failure.Unverified, failure.PartVersion,
			"the registry now has other content for %s than the index has led to; its publisher must rebuild the index", what)}
	}
	return r.registries.Evidence(remote.location, remote.Client, manifest.Value)(ctx, provider, fresh)
}
