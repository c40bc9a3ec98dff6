package source

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"regexp"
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
)

const (
	// maxManifestSize is what the distribution specification asks registries to accept.
	maxManifestSize = 4 << 20
	maxTagPages     = 10_000
)

// chartLayers are the media types of a chart's archive: the registered one, and that of Helm before 3.7.
var chartLayers = []string{"application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"}

// manifest is what a tag points to. Its JSON is what the cache folder keeps.
type manifest struct {
	Tag    string             `json:"tag"`
	Digest digest.Digest      `json:"digest"`
	Layer  ocispec.Descriptor `json:"layer"`
}

// version undoes what Helm does because a tag cannot hold a plus.
func (m *manifest) version() string {
	return strings.ReplaceAll(m.Tag, "_", "+")
}

// registryClient asks a registry about one chart. It caches nothing but tokens.
type registryClient struct {
	options     Options
	credentials Credentials
	repository  *remote.Repository
	what        string
}

func (r *registries) connect(location Location, reference registry.Reference) registryClient {
	reference.Reference = ""
	return registryClient{
		options: r.options, credentials: location.Credentials,
		what: strings.TrimSuffix("oci://"+reference.Registry+"/"+reference.Repository, "/"),
		repository: &remote.Repository{
			Reference: reference, Client: r.session(location, reference), PlainHTTP: location.PlainHTTP, TagListMaxPages: maxTagPages,
		},
	}
}

func (c registryClient) anonymous(ctx context.Context) bool {
	return c.credentials.registryLogin(ctx, c.repository.Reference.Host()) == auth.EmptyCredential
}

func (c registryClient) ping(ctx context.Context) (string, *Error) {
	whole := remote.Registry{RepositoryOptions: remote.RepositoryOptions{
		Client: c.repository.Client, Reference: c.repository.Reference, PlainHTTP: c.repository.PlainHTTP,
	}}
	cause := whole.Ping(ctx)
	if cause == nil {
		return "the registry answers", nil
	}
	err := c.explain(ctx, cause)
	switch {
	// A token service may refuse strangers the registry as a whole, and still give them its public charts.
	case (err.status == http.StatusUnauthorized || err.status == http.StatusForbidden) && c.anonymous(ctx) && !errors.Is(cause, auth.ErrBasicCredentialNotFound):
		return "the registry answers; its private charts need a secretRef", nil
	case err.Kind == NotFound:
		return "", failure(NotFound, PartURL, "not an OCI registry: %s", err.Message)
	}
	return "", err
}

// fetchVersions returns the tags that are versions, newest first.
func (c registryClient) fetchVersions(ctx context.Context) ([]string, *Error) {
	var versions []string
	var size int64
	cause := c.repository.Tags(ctx, "", func(tags []string) error {
		for _, tag := range tags {
			size += int64(len(tag) + len(`"",`))
			// A looser reading would take a date or a commit such as 1234567 for the newest version.
			if version := strings.ReplaceAll(tag, "_", "+"); IsExact(version) && parseVersion(version) != nil {
				versions = append(versions, version)
			}
		}
		if size > c.options.MaxIndexSize {
			return limit{c.options.MaxIndexSize, "--max-index-size"}.exceeded("the tag list of " + c.what)
		}
		return nil
	})
	if cause == nil {
		slices.SortStableFunc(versions, newestFirst)
		return versions, nil
	}
	err := c.explain(ctx, cause)
	switch {
	case err.status == http.StatusNotFound:
		return nil, failure(NotFound, PartName, "the registry has no chart %s; check the name, and that the URL ends before it", c.what)
	case err.Kind == Denied:
		err.Message += "; a range needs the right to list tags, and an exact version does not"
	}
	return nil, err
}

// fetchManifest takes a version, a tag or a digest. It returns previous, which may be nil, if that is still current.
func (c registryClient) fetchManifest(ctx context.Context, version string, previous *manifest) (*manifest, *Error) {
	tag := strings.ReplaceAll(version, "+", "_")
	what := c.what + ":" + tag
	// Registries count a GET against their pull limits, and a HEAD not.
	if previous != nil && previous.Tag == tag {
		described, cause := c.repository.Resolve(ctx, tag)
		if cause == nil && described.Digest == previous.Digest {
			return previous, nil
		}
		if asError(cause) != nil {
			return nil, c.explain(ctx, cause)
		}
	}
	described, body, cause := c.repository.FetchReference(ctx, tag)
	switch {
	case errors.Is(cause, errdef.ErrNotFound):
		return nil, failure(NotFound, PartVersion, "the registry has no %s; check the name and the version", what)
	case errors.Is(cause, errdef.ErrInvalidReference):
		return nil, failure(Invalid, PartVersion, "%s is not a valid tag", tag)
	case cause != nil:
		return nil, c.explain(ctx, cause)
	}
	defer func() { _ = body.Close() }()
	if described.Size > maxManifestSize {
		return nil, failure(BadChart, PartVersion, "the manifest of %s is larger than %s", what, bytesText(maxManifestSize))
	}
	encoded, err := c.read(ctx, "the manifest of "+what, body, described)
	if err != nil {
		return nil, err
	}
	var parsed ocispec.Manifest
	if json.Unmarshal(encoded, &parsed) == nil {
		for _, layer := range parsed.Layers {
			if slices.Contains(chartLayers, layer.MediaType) && layer.Digest.Validate() == nil && layer.Size >= 0 {
				return &manifest{Tag: tag, Digest: described.Digest, Layer: ocispec.Descriptor{Digest: layer.Digest, Size: layer.Size}}, nil
			}
		}
	}
	return nil, failure(BadChart, PartName, "%s is not a Helm chart, as it has no chart layer; name one that `helm push` has published", what)
}

func (c registryClient) fetchLayer(ctx context.Context, found *manifest) ([]byte, *Error) {
	what := "the archive of " + c.what + ":" + found.Tag
	if found.Layer.Size > c.options.MaxArchiveSize {
		err := limit{c.options.MaxArchiveSize, "--max-archive-size"}.exceeded(what)
		err.Part = PartVersion
		return nil, err
	}
	body, cause := c.repository.Blobs().Fetch(ctx, found.Layer)
	switch {
	case errors.Is(cause, errdef.ErrNotFound):
		return nil, failure(BadChart, PartVersion, "%s is missing from the registry; its publisher must push it again", what)
	// oras-go has no error value for headers that contradict the manifest.
	case cause != nil && asError(cause) == nil && strings.Contains(cause.Error(), "mismatch"):
		return nil, corrupt(what, found.Layer)
	case cause != nil:
		return nil, c.explain(ctx, cause)
	}
	defer func() { _ = body.Close() }()
	return c.read(ctx, what, body, found.Layer)
}

func (c registryClient) read(ctx context.Context, what string, body io.Reader, described ocispec.Descriptor) ([]byte, *Error) {
	verified, cause := content.ReadAll(body, described)
	switch {
	case errors.Is(cause, content.ErrMismatchedDigest) || errors.Is(cause, content.ErrTrailingData):
		return nil, corrupt(what, described)
	case cause != nil:
		return nil, c.explain(ctx, cause)
	}
	return verified, nil
}

func corrupt(what string, described ocispec.Descriptor) *Error {
	return failure(BadChart, PartVersion, "%s does not match its digest %s; its publisher must push it again", what, described.Digest)
}

// query finds the part of an address that may be a signature, in the errors of oras-go.
var query = regexp.MustCompile(`\?[^\s"]*`)

// explain never repeats the body of an answer, which may echo a token.
func (c registryClient) explain(ctx context.Context, cause error) *Error {
	refused, answered := errors.AsType[*errcode.ErrorResponse](cause)
	_, notJSON := errors.AsType[*json.SyntaxError](cause)
	var err *Error
	switch {
	case answered:
		err = statusFailure(c.what, refused.StatusCode, nil)
	case errors.Is(cause, auth.ErrBasicCredentialNotFound):
		err = statusFailure(c.what, http.StatusUnauthorized, nil)
	case errors.Is(cause, errdef.ErrNotFound):
		err = statusFailure(c.what, http.StatusNotFound, nil)
	case notJSON:
		err = failure(NotFound, PartURL, "%s does not answer as an OCI registry; check the URL", c.what)
	default:
		err = new(*networkFailure(c.what, cause))
		err.Message = query.ReplaceAllString(err.Message, "")
	}
	switch {
	case err.Kind != Denied || err.status == 0:
	case c.credentials.docker != "" && c.anonymous(ctx):
		err.Message += "; the .dockerconfigjson has no entry for " + c.repository.Reference.Registry
	case answered:
		err.Message += "; some registries also answer so for a chart that they do not have"
	}
	return err
}
