package source

import (
	"context"
	"encoding/json"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/internal/source/backend"
	"github.com/helmward/helmward/internal/source/cache"
	"github.com/helmward/helmward/internal/source/failure"
	"github.com/helmward/helmward/internal/source/helmrepo"
	"github.com/helmward/helmward/internal/source/oci"
)

// Remembered returns a version that was fetched earlier, whether or not the source still offers it, or nil.
// For Git it always returns nil, because a version does not identify a commit.
func (s *Sources) Remembered(ctx context.Context, request Request, version string) *charts.Chart {
	switch request.Type {
	case v1.SourceTypeGit:
		return nil
	case v1.SourceTypeOCI:
		return s.shared.Archives.Remembered(ctx, oci.ArchiveKey(request.Location, request.Name, version))
	}
	return s.shared.Archives.Remembered(ctx, helmrepo.ArchiveKey(request.Location, request.Name, version))
}

// evidenceKey names a packaged chart by its chart digest. In Git it is the commit that is signed.
func evidenceKey(location Location, of Resolved, provider v1.SignatureProvider) string {
	signed := of.Chart.Digest
	if location.Type == v1.SourceTypeGit {
		signed = of.Revision
	}
	return location.CacheKey("signatures of", signed, string(provider))
}

// rememberEvidence keeps the last signatures of a packaged chart, or of a Git tag in a range. Once the source has
// withdrawn that, they could not be found any other way.
func (v *verifier) rememberEvidence(request Request, resolved Resolved, provider v1.SignatureProvider, got cache.Result[*backend.Evidence]) {
	if request.Type == v1.SourceTypeGit && resolved.Tag == "" || resolved.Chart == nil || !got.Usable() {
		return
	}
	key := evidenceKey(request.Location, resolved, provider)
	if written, _ := v.remembered.Get(key); written != got.Value.Checksum || !v.shared.Disk.Has(key) {
		encoded, _ := json.Marshal(got.Value) // It has only strings, bytes and a time.
		v.shared.Disk.Write(key, encoded)
		v.remembered.Put(key, got.Value.Checksum, 1)
	}
}

// RememberedEvidence returns a function that gives the signatures that a chart had when it was last checked. It contacts
// no source.
func (v *verifier) RememberedEvidence(location Location, of Resolved) backend.GatherEvidence {
	return func(_ context.Context, provider v1.SignatureProvider, _ Freshness) cache.Result[*backend.Evidence] {
		var evidence backend.Evidence
		if json.Unmarshal(v.shared.Disk.Read(evidenceKey(location, of, provider)), &evidence) != nil {
			return cache.Result[*backend.Evidence]{Err: failure.Newf(Unverified, PartVersion,
				"the source no longer offers it, and the cache has no signature of it")}
		}
		return cache.Result[*backend.Evidence]{Value: &evidence, HasValue: true}
	}
}
