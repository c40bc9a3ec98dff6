package oci

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/errcode"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/signature"
	"github.com/helmward/helmward/internal/source/backend"
	"github.com/helmward/helmward/internal/source/cache"
	"github.com/helmward/helmward/internal/source/failure"
)

const (
	provenanceLayer    = "application/vnd.cncf.helm.chart.provenance.v1.prov"
	simpleSigningLayer = "application/vnd.dev.cosign.simplesigning.v1+json"
	// bundleLayer begins the media type of every version of a Sigstore bundle.
	bundleLayer = "application/vnd.dev.sigstore.bundle"
	// annotationPredicate tells a signature from an attestation before it is downloaded.
	annotationPredicate = "dev.sigstore.bundle.predicateType"

	// maxSignatures bounds both the referrers of a manifest and the layers of its .sig tag that are read.
	maxSignatures = 32
	// maxEvidence and maxEvidenceSize bound the signatures of one chart, as each is tried with every key.
	maxEvidence, maxEvidenceSize = 64, 2 << 20
	// maxReferrers bounds how many are listed, so that the likeliest can be picked from them.
	maxReferrers = 1000
)

// Evidence returns a function that gathers the signatures of a manifest in the client's repository.
func (b *Backend) Evidence(location backend.Location, client Client, manifest *Manifest) backend.GatherEvidence {
	return func(ctx context.Context, provider v1.SignatureProvider, fresh cache.Freshness) cache.Result[*backend.Evidence] {
		job := cache.Job[*signature.Evidence]{
			Key:  location.CacheKey("signatures", string(provider), client.what, manifest.Digest.String()),
			What: "the signatures of " + client.what,
		}
		switch provider {
		case v1.SignatureCosign:
			job.Fetch = func(ctx context.Context, previous *signature.Evidence) (*signature.Evidence, *failure.Error) {
				return client.fetchCosignEvidence(ctx, manifest, previous)
			}
		case v1.SignatureHelm:
			job.Immutable = true // Provenance is a layer of the chart's own manifest.
			job.Fetch = func(ctx context.Context, _ *signature.Evidence) (*signature.Evidence, *failure.Error) {
				return client.fetchProvenance(ctx, manifest)
			}
		default:
			return backend.NoEvidence(provider, "a registry", "cosign and helm")
		}
		return b.shared.Gather(ctx, fresh, job)
	}
}

func (c Client) fetchProvenance(ctx context.Context, manifest *Manifest) (*signature.Evidence, *failure.Error) {
	own := cmp.Or(manifest.Child, manifest.Digest).String()
	parsed, err := c.fetchDocument(ctx, own)
	if err != nil {
		return nil, err
	}
	evidence := &signature.Evidence{Digests: []string{manifest.Layer.Digest.String()}, LookedAt: "in the manifest " + own}
	if at := slices.IndexFunc(parsed.Layers, func(l ocispec.Descriptor) bool { return l.MediaType == provenanceLayer }); at >= 0 {
		content, err := c.fetchSmallLayer(ctx, parsed.Layers[at])
		if err != nil {
			return nil, err
		}
		evidence.Signatures = []signature.Signature{{Format: signature.Provenance, Content: content}}
	}
	return evidence, nil
}

// fetchCosignEvidence looks in both places where cosign keeps signatures. It downloads only the manifests that previous,
// which may be nil, has not seen.
func (c Client) fetchCosignEvidence(
	ctx context.Context, manifest *Manifest, previous *signature.Evidence,
) (*signature.Evidence, *failure.Error) {
	evidence := &signature.Evidence{LookedAt: "at the referrers and the .sig tag of " + manifest.Digest.String()}
	known, size := map[string][]signature.Signature{}, 0
	for _, one := range cmp.Or(previous, &signature.Evidence{}).Signatures {
		known[one.FoundIn] = append(known[one.FoundIn], one)
	}
	for _, signed := range slices.Compact([]digest.Digest{manifest.Digest, cmp.Or(manifest.Child, manifest.Digest)}) {
		evidence.Digests = append(evidence.Digests, signed.String())
		holders, err := c.signatureManifests(ctx, signed)
		if err != nil {
			return nil, err
		}
		for _, holder := range holders {
			if len(evidence.Signatures) >= maxEvidence || size >= maxEvidenceSize {
				break
			}
			var err *failure.Error
			found, isKnown := known[holder]
			if !isKnown {
				found, err = c.fetchSignatures(ctx, holder)
			}
			// A signature may have been deleted since it was listed. One that is damaged must not hide the others.
			if err != nil && err.Kind != failure.NotFound && err.Kind != failure.BadChart {
				return nil, err
			}
			for _, one := range found {
				evidence.Signatures, size = append(evidence.Signatures, one), size+sizeOf(one)
			}
		}
	}
	return evidence, nil
}

// signatureManifests returns the digests of the manifests that may hold signatures of a manifest.
func (c Client) signatureManifests(ctx context.Context, signed digest.Digest) ([]string, *failure.Error) {
	referrers, cause := c.listReferrers(ctx, signed)
	if cause != nil {
		return nil, c.explain(ctx, cause)
	}
	// The artifact type only orders them. Where a registry has no referrers API, cosign lists its bundle as an empty type.
	slices.SortFunc(referrers, func(a, b ocispec.Descriptor) int {
		return cmp.Or(cmp.Compare(readOrder(a), readOrder(b)), cmp.Compare(a.Digest, b.Digest))
	})
	var holders []string
	for _, referrer := range referrers[:min(len(referrers), maxSignatures)] {
		if referrer.Digest.Validate() == nil {
			holders = append(holders, referrer.Digest.String())
		}
	}
	switch tagged, cause := c.repository.Resolve(ctx, strings.Replace(signed.String(), ":", "-", 1)+".sig"); {
	case cause == nil:
		holders = slices.Insert(holders, 0, tagged.Digest.String())
	case !errors.Is(cause, errdef.ErrNotFound):
		return nil, c.explain(ctx, cause)
	}
	return holders, nil
}

// readOrder is lowest for a referrer that says that it is a signature, and highest for one that says otherwise.
func readOrder(referrer ocispec.Descriptor) int {
	predicate, kind := referrer.Annotations[annotationPredicate], referrer.ArtifactType
	switch {
	case predicate == signature.SignPredicate:
		return 0
	case predicate == "" && (kind == "" || kind == ocispec.MediaTypeEmptyJSON || strings.HasPrefix(kind, bundleLayer)):
		return 1
	}
	return 2
}

var errEnoughReferrers = errors.New("enough referrers")

// listReferrers asks the referrers API, or else the tag that stands in for it.
func (c Client) listReferrers(ctx context.Context, signed digest.Digest) (referrers []ocispec.Descriptor, err error) {
	collect := func(page []ocispec.Descriptor) error {
		referrers = append(referrers, page...)
		if len(referrers) >= maxReferrers || len(page) == 0 {
			return errEnoughReferrers
		}
		return nil
	}
	// A Repository remembers whether the API exists, so each attempt has its own.
	open := func() *remote.Repository {
		return &remote.Repository{Reference: c.repository.Reference, Client: c.repository.Client, PlainHTTP: c.repository.PlainHTTP}
	}
	err = open().Referrers(ctx, ocispec.Descriptor{Digest: signed}, "", collect)
	// oras-go takes only 404 to mean that there is no such API. Some registries answer 400, 401, 403 or 405.
	if _, refused := errors.AsType[*errcode.ErrorResponse](err); refused {
		byTag := open()
		_ = byTag.SetReferrersCapability(false) // This fails only if it is set twice.
		err = byTag.Referrers(ctx, ocispec.Descriptor{Digest: signed}, "", collect)
	}
	if errors.Is(err, errEnoughReferrers) {
		err = nil
	}
	return referrers, err
}

// fetchSignatures reads the signatures in a manifest. If it has none, the result has one that is Unrelated, so that the
// manifest is not fetched again.
func (c Client) fetchSignatures(ctx context.Context, holder string) (found []signature.Signature, _ *failure.Error) {
	parsed, err := c.fetchDocument(ctx, holder)
	if err != nil {
		return nil, err
	}
	predicate := cmp.Or(parsed.Annotations[annotationPredicate], signature.SignPredicate)
	// cosign appends to the .sig tag, so the newest layers are the last. They often share one payload.
	payloads, budget := map[digest.Digest][]byte{}, backend.MaxSignatureSize*2
	for _, layer := range slices.Backward(parsed.Layers) {
		one := signature.Signature{Format: signature.SimpleSigning, FoundIn: holder, Annotations: layer.Annotations}
		if strings.HasPrefix(layer.MediaType, bundleLayer) && predicate == signature.SignPredicate {
			one.Format, one.Annotations = signature.Bundle, nil
		} else if layer.MediaType != simpleSigningLayer {
			continue
		}
		if payloads[layer.Digest] == nil {
			// A layer that is missing or damaged is left empty, and so does not hide the others.
			payloads[layer.Digest], err = c.fetchSmallLayer(ctx, layer)
			if err != nil && err.Kind != failure.NotFound && err.Kind != failure.BadChart {
				return nil, err
			}
		}
		one.Content = payloads[layer.Digest]
		budget -= sizeOf(one)
		if budget < 0 || len(found) == maxSignatures {
			break
		}
		found = append(found, one)
	}
	if len(found) == 0 {
		found = []signature.Signature{{Format: signature.Unrelated, FoundIn: holder}}
	}
	return found, nil
}

func sizeOf(one signature.Signature) int {
	return len(one.Content) + len(strings.Join(slices.Collect(maps.Values(one.Annotations)), ""))
}

// fetchSmallLayer returns no content for a layer that is too large to be a signature.
func (c Client) fetchSmallLayer(ctx context.Context, layer ocispec.Descriptor) ([]byte, *failure.Error) {
	if layer.Digest.Validate() != nil || layer.Size < 0 || layer.Size > backend.MaxSignatureSize {
		return nil, nil //nolint:nilerr // Such a layer counts as a signature that cannot be read.
	}
	var content bytes.Buffer
	err := c.fetchBlob(ctx, "a signature in "+c.what, layer, &content)
	return content.Bytes(), err
}
