package oci

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/errdef"

	"github.com/helmward/helmward/internal/source/cache"
	"github.com/helmward/helmward/internal/source/failure"
)

const (
	// maxManifestSize is what the distribution specification asks registries to accept.
	maxManifestSize = 4 << 20
	// maxChildren is how many manifests of an image index are searched for a chart.
	maxChildren = 16
)

// chartLayers are the media types of a chart's archive: the registered one, and that of Helm before 3.7.
var chartLayers = []string{"application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"}

// Manifest is the part of an OCI manifest that identifies a chart. The disk cache stores it as JSON.
type Manifest struct {
	// Tag is the tag or the digest that was asked for, and Digest is that of what it points to.
	Tag    string        `json:"tag"`
	Digest digest.Digest `json:"digest"`
	// Child is set if that is an image index, and is the digest of the chart's manifest in it.
	Child digest.Digest      `json:"child,omitempty"`
	Layer ocispec.Descriptor `json:"layer"`
}

// version returns the chart version of the tag. A tag cannot hold a +, so Helm writes _ in its place.
func (m *Manifest) version() string {
	return strings.ReplaceAll(m.Tag, "_", "+")
}

func tagOf(version string) string {
	return strings.ReplaceAll(version, "+", "_")
}

// StillPointsTo reports whether a version, a tag or a digest is known to name this manifest. It asks with a HEAD, because
// registries count a GET against their pull limits.
func (c Client) StillPointsTo(ctx context.Context, version string, known digest.Digest) (bool, *failure.Error) {
	described, cause := c.repository.Resolve(ctx, tagOf(version))
	if failure.As(cause) != nil {
		return false, c.explain(ctx, cause)
	}
	return cause == nil && described.Digest == known, nil
}

// FetchManifest gets the manifest of a version, a tag or a digest. If previous is not nil and is still current, it is
// returned without a download.
func (c Client) FetchManifest(ctx context.Context, version string, previous *Manifest) (*Manifest, *failure.Error) {
	tag := tagOf(version)
	if previous != nil && previous.Tag == tag {
		if isCurrent, err := c.StillPointsTo(ctx, tag, previous.Digest); isCurrent || err != nil {
			return previous, err
		}
	}
	top, err := c.fetchDocument(ctx, tag)
	if err != nil {
		return nil, err
	}
	found := &Manifest{Tag: tag, Digest: top.digest, Layer: top.chartLayer()}
	for _, child := range top.likelyCharts() {
		if found.Layer.Digest != "" {
			break
		}
		inside, err := c.fetchDocument(ctx, child.Digest.String())
		// A mirror may have copied only some manifests of an index.
		if err != nil && err.Kind != failure.NotFound {
			return nil, err
		}
		found.Child, found.Layer = child.Digest, inside.chartLayer()
	}
	if found.Layer.Digest == "" {
		return nil, failure.Newf(failure.BadChart, failure.PartName,
			"%s is not a Helm chart, as it has no chart layer; name one that `helm push` has published", c.named(tag))
	}
	return found, nil
}

// named returns the address of a tag or a digest, for a message.
func (c Client) named(reference string) string {
	if strings.HasPrefix(reference, "sha256:") {
		return c.what + "@" + reference
	}
	return c.what + ":" + reference
}

// document is a manifest or an image index. One that is not valid JSON is empty.
type document struct {
	Layers      []ocispec.Descriptor `json:"layers"`
	Manifests   []ocispec.Descriptor `json:"manifests"`
	Annotations map[string]string    `json:"annotations"`

	digest digest.Digest
}

// fetchDocument gets what a tag or a digest points to, and checks it against its digest.
func (c Client) fetchDocument(ctx context.Context, reference string) (parsed document, _ *failure.Error) {
	what := c.named(reference)
	described, body, cause := c.repository.FetchReference(ctx, reference)
	switch {
	case errors.Is(cause, errdef.ErrNotFound):
		return parsed, failure.Newf(failure.NotFound, failure.PartVersion,
			"the registry has no %s; check the name and the version", what)
	case errors.Is(cause, errdef.ErrInvalidReference):
		return parsed, failure.Newf(failure.Invalid, failure.PartVersion, "%s is not a valid tag", reference)
	case cause != nil:
		return parsed, c.explain(ctx, cause)
	}
	defer func() { _ = body.Close() }()
	if described.Size > maxManifestSize {
		return parsed, failure.Newf(failure.BadChart, failure.PartVersion,
			"the manifest of %s is larger than %s", what, failure.Size(maxManifestSize))
	}
	var encoded bytes.Buffer
	if err := c.copyVerified(ctx, "the manifest of "+what, &encoded, body, described); err != nil {
		return parsed, err
	}
	// A manifest of very many empty layers decodes to dozens of times its size.
	cause = cache.Holding(ctx, c.parsing, func() error {
		if json.Unmarshal(encoded.Bytes(), &parsed) != nil {
			parsed = document{}
		}
		isEmpty := func(d ocispec.Descriptor) bool { return d.Digest.Validate() != nil || d.Size < 0 }
		parsed.Layers = slices.Clone(slices.DeleteFunc(parsed.Layers, isEmpty))
		parsed.Manifests = slices.Clone(slices.DeleteFunc(parsed.Manifests, isEmpty))
		return nil
	})
	if cause != nil {
		return parsed, c.explain(ctx, cause)
	}
	parsed.digest = described.Digest
	return parsed, nil
}

// chartLayer returns the digest and the size of a manifest's chart. The digest is empty if it has none.
func (d document) chartLayer() ocispec.Descriptor {
	for _, layer := range d.Layers {
		if slices.Contains(chartLayers, layer.MediaType) {
			return ocispec.Descriptor{Digest: layer.Digest, Size: layer.Size}
		}
	}
	return ocispec.Descriptor{}
}

// likelyCharts returns the first manifests of an index. Those that are for a platform are images as a rule, and come last.
func (d document) likelyCharts() []ocispec.Descriptor {
	rank := func(child ocispec.Descriptor) int {
		if child.Platform == nil {
			return 0
		}
		return 1
	}
	children := slices.SortedStableFunc(slices.Values(d.Manifests), func(a, b ocispec.Descriptor) int {
		return cmp.Compare(rank(a), rank(b))
	})
	return children[:min(len(children), maxChildren)]
}
