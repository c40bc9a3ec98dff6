package oci

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/helmward/helmward/internal/fair"
	"github.com/helmward/helmward/internal/source/backend"
	"github.com/helmward/helmward/internal/source/cache"
	"github.com/helmward/helmward/internal/source/failure"
	"github.com/helmward/helmward/internal/source/transport"
	"github.com/helmward/helmward/internal/source/versions"
)

const (
	// maxManifestSize is what the distribution specification asks registries to accept.
	maxManifestSize = 4 << 20
	maxTagPages     = 10_000
	maxVersionTags  = 100_000
	// longestTag is what the distribution specification allows, so a longer one could not be pulled.
	longestTag = 128
)

// chartLayers are the media types of a chart's archive: the registered one, and that of Helm before 3.7.
var chartLayers = []string{"application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"}

// Manifest is the part of an OCI manifest that identifies a chart. The disk cache stores it as JSON.
type Manifest struct {
	Tag    string             `json:"tag"`
	Digest digest.Digest      `json:"digest"`
	Layer  ocispec.Descriptor `json:"layer"`
}

// version returns the chart version of the tag. A tag cannot hold a +, so Helm writes _ in its place.
func (m *Manifest) version() string {
	return strings.ReplaceAll(m.Tag, "_", "+")
}

// Client talks to the repository of one chart in a registry. It caches nothing but tokens.
type Client struct {
	options     backend.Options
	parsing     *fair.Slots
	credentials transport.Credentials
	repository  *remote.Repository
	what        string
}

// Client returns a client for the repository that a reference names. Any tag or digest in the reference is ignored.
func (b *Backend) Client(location backend.Location, reference registry.Reference) Client {
	reference.Reference = ""
	return Client{
		options:     b.shared.Options,
		parsing:     b.shared.Slots.Parsing,
		credentials: location.Credentials,
		what:        strings.TrimSuffix("oci://"+reference.Registry+"/"+reference.Repository, "/"),
		repository: &remote.Repository{
			Reference:       reference,
			Client:          b.session(location, reference),
			PlainHTTP:       location.PlainHTTP,
			TagListMaxPages: maxTagPages,
		},
	}
}

func (c Client) anonymous(ctx context.Context) bool {
	return c.credentials.RegistryLogin(ctx, c.repository.Reference.Host()) == auth.EmptyCredential
}

func (c Client) ping(ctx context.Context) (string, *failure.Error) {
	whole := remote.Registry{RepositoryOptions: remote.RepositoryOptions{
		Client: c.repository.Client, Reference: c.repository.Reference, PlainHTTP: c.repository.PlainHTTP,
	}}
	cause := whole.Ping(ctx)
	if cause == nil {
		return "the registry answers", nil
	}
	err := c.explain(ctx, cause)
	refused := err.Status == http.StatusUnauthorized || err.Status == http.StatusForbidden
	needsBasicAuth := errors.Is(cause, auth.ErrBasicCredentialNotFound)
	switch {
	// A token service may refuse an anonymous ping, and still give out anonymous tokens for public charts.
	case refused && !needsBasicAuth && c.anonymous(ctx):
		return "the registry answers; its private charts need a secretRef", nil
	case err.Kind == failure.NotFound:
		return "", failure.Newf(failure.NotFound, failure.PartURL, "not an OCI registry: %s", err.Message)
	}
	return "", err
}

// fetchVersions returns the tags that are versions, newest first.
func (c Client) fetchVersions(ctx context.Context) ([]string, *failure.Error) {
	var found []string
	var size int64
	cause := c.repository.Tags(ctx, "", func(tags []string) error {
		for _, tag := range tags {
			size += int64(len(tag) + len(`"",`))
			version := strings.ReplaceAll(tag, "_", "+")
			// Only full versions count. Otherwise a date or a commit such as 1234567 would be the newest version.
			if len(tag) <= longestTag && versions.IsExact(version) && versions.Parse(version) != nil {
				found = append(found, version)
			}
		}
		if len(found) > maxVersionTags {
			return failure.Newf(failure.BadChart, failure.PartVersion,
				"%s has more than %d tags that are versions; name an exact version, or remove old tags",
				c.what, maxVersionTags)
		}
		if size > c.options.MaxIndexSize {
			return c.options.IndexLimit().Exceeded("the tag list of " + c.what)
		}
		return nil
	})
	if cause == nil {
		versions.Sort(found)
		return found, nil
	}
	err := c.explain(ctx, cause)
	switch {
	case err.Status == http.StatusNotFound:
		return nil, failure.Newf(failure.NotFound, failure.PartName,
			"the registry has no chart %s; check the name, and that the URL ends before it", c.what)
	case err.Kind == failure.Denied:
		err.Message += "; a range needs the right to list tags, and an exact version does not"
	}
	return nil, err
}

// FetchManifest gets the manifest of a version, a tag or a digest. If previous is not nil and is still current, it is
// returned without a download.
func (c Client) FetchManifest(ctx context.Context, version string, previous *Manifest) (*Manifest, *failure.Error) {
	tag := strings.ReplaceAll(version, "+", "_")
	what := c.what + ":" + tag
	// Registries count a GET against their pull limits but not a HEAD, so we poll with a HEAD.
	if previous != nil && previous.Tag == tag {
		described, cause := c.repository.Resolve(ctx, tag)
		if cause == nil && described.Digest == previous.Digest {
			return previous, nil
		}
		if failure.As(cause) != nil {
			return nil, c.explain(ctx, cause)
		}
	}
	described, body, cause := c.repository.FetchReference(ctx, tag)
	switch {
	case errors.Is(cause, errdef.ErrNotFound):
		return nil, failure.Newf(failure.NotFound, failure.PartVersion,
			"the registry has no %s; check the name and the version", what)
	case errors.Is(cause, errdef.ErrInvalidReference):
		return nil, failure.Newf(failure.Invalid, failure.PartVersion, "%s is not a valid tag", tag)
	case cause != nil:
		return nil, c.explain(ctx, cause)
	}
	defer func() { _ = body.Close() }()
	if described.Size > maxManifestSize {
		return nil, failure.Newf(failure.BadChart, failure.PartVersion,
			"the manifest of %s is larger than %s", what, failure.Size(maxManifestSize))
	}
	var encoded bytes.Buffer
	if err := c.copyVerified(ctx, "the manifest of "+what, &encoded, body, described); err != nil {
		return nil, err
	}
	var layer ocispec.Descriptor
	// A manifest of very many empty layers decodes to dozens of times its size.
	cause = cache.Holding(ctx, c.parsing, func() error {
		layer = chartLayer(encoded.Bytes())
		return nil
	})
	switch {
	case cause != nil:
		return nil, c.explain(ctx, cause)
	case layer.Digest == "":
		return nil, failure.Newf(failure.BadChart, failure.PartName,
			"%s is not a Helm chart, as it has no chart layer; name one that `helm push` has published", what)
	}
	return &Manifest{Tag: tag, Digest: described.Digest, Layer: layer}, nil
}

// chartLayer returns the digest and the size of a manifest's chart. The digest is empty if it has none.
func chartLayer(manifest []byte) ocispec.Descriptor {
	var parsed ocispec.Manifest
	if json.Unmarshal(manifest, &parsed) == nil {
		for _, layer := range parsed.Layers {
			if isChartLayer(layer) {
				return ocispec.Descriptor{Digest: layer.Digest, Size: layer.Size}
			}
		}
	}
	return ocispec.Descriptor{}
}

func isChartLayer(layer ocispec.Descriptor) bool {
	return slices.Contains(chartLayers, layer.MediaType) && layer.Digest.Validate() == nil && layer.Size >= 0
}

// FetchLayer downloads the chart archive of a manifest, and verifies its digest.
func (c Client) FetchLayer(ctx context.Context, found *Manifest, into io.Writer) *failure.Error {
	what := "the archive of " + c.what + ":" + found.Tag
	if found.Layer.Size > c.options.MaxArchiveSize {
		err := c.options.ArchiveLimit().Exceeded(what)
		err.Part = failure.PartVersion
		return err
	}
	body, cause := c.repository.Blobs().Fetch(ctx, found.Layer)
	// oras-go has no error value for response headers that contradict the manifest, so its text is matched.
	headersMismatch := cause != nil && failure.As(cause) == nil && strings.Contains(cause.Error(), "mismatch")
	switch {
	case errors.Is(cause, errdef.ErrNotFound):
		return failure.Newf(failure.BadChart, failure.PartVersion,
			"%s is missing from the registry; its publisher must push it again", what)
	case headersMismatch:
		return corrupt(what, found.Layer)
	case cause != nil:
		return c.explain(ctx, cause)
	}
	defer func() { _ = body.Close() }()
	return c.copyVerified(ctx, what, into, body, found.Layer)
}

func (c Client) copyVerified(
	ctx context.Context, what string, into io.Writer, body io.Reader, described ocispec.Descriptor,
) *failure.Error {
	verifier := content.NewVerifyReader(body, described)
	_, cause := io.Copy(into, verifier)
	if cause == nil {
		cause = verifier.Verify()
	}
	switch {
	case errors.Is(cause, content.ErrMismatchedDigest) || errors.Is(cause, content.ErrTrailingData):
		return corrupt(what, described)
	case cause != nil:
		return c.explain(ctx, cause)
	}
	return nil
}

func corrupt(what string, described ocispec.Descriptor) *failure.Error {
	return failure.Newf(failure.BadChart, failure.PartVersion,
		"%s does not match its digest %s; its publisher must push it again", what, described.Digest)
}

// explain turns an error of oras-go into a failure. It never quotes the body of a response, which may echo a token.
func (c Client) explain(ctx context.Context, cause error) *failure.Error {
	refused, answered := errors.AsType[*errcode.ErrorResponse](cause)
	_, notJSON := errors.AsType[*json.SyntaxError](cause)
	var err *failure.Error
	switch {
	case answered:
		err = transport.StatusFailure(c.what, refused.StatusCode, nil)
	case errors.Is(cause, auth.ErrBasicCredentialNotFound):
		err = transport.StatusFailure(c.what, http.StatusUnauthorized, nil)
	case errors.Is(cause, errdef.ErrNotFound):
		err = transport.StatusFailure(c.what, http.StatusNotFound, nil)
	case notJSON:
		err = failure.Newf(failure.NotFound, failure.PartURL,
			"%s does not answer as an OCI registry; check the URL", c.what)
	default:
		// Callers add to the message, so they get a copy of any failure that cause wraps.
		err = new(*transport.RedactedNetworkFailure(c.what, cause))
	}
	switch {
	case err.Kind != failure.Denied || err.Status == 0:
	case c.credentials.HasDockerConfig() && c.anonymous(ctx):
		err.Message += "; the .dockerconfigjson has no entry for " + c.repository.Reference.Registry
	case answered:
		err.Message += "; some registries also answer so for a chart that they do not have"
	}
	return err
}
