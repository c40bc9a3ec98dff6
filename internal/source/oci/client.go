package oci

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/helmward/helmward/internal/fair"
	"github.com/helmward/helmward/internal/source/backend"
	"github.com/helmward/helmward/internal/source/failure"
	"github.com/helmward/helmward/internal/source/transport"
	"github.com/helmward/helmward/internal/source/versions"
)

const (
	maxTagPages    = 10_000
	maxVersionTags = 100_000
	// longestTag is what the distribution specification allows, so a longer one could not be pulled.
	longestTag = 128
)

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
	return c.credentials.Issuer() == nil && c.credentials.RegistryLogin(ctx, c.repository.Reference.Host()) == auth.EmptyCredential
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
			if len(tag) <= longestTag && versions.IsStrict(version) {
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
	case err.Kind == failure.Denied && err.Status != 0:
		err.Message += "; a range needs the right to list tags, and an exact version does not"
	}
	return nil, err
}

// FetchLayer downloads the chart archive of a manifest, and verifies its digest.
func (c Client) FetchLayer(ctx context.Context, found *Manifest, into io.Writer) *failure.Error {
	what := "the archive of " + c.named(found.Tag)
	if found.Layer.Size > c.options.MaxArchiveSize {
		err := c.options.ArchiveLimit().Exceeded(what)
		err.Part = failure.PartVersion
		return err
	}
	return c.fetchBlob(ctx, what, found.Layer, into)
}

func (c Client) fetchBlob(ctx context.Context, what string, layer ocispec.Descriptor, into io.Writer) *failure.Error {
	body, cause := c.repository.Blobs().Fetch(ctx, layer)
	// oras-go has no error value for response headers that contradict the manifest, so its text is matched.
	headersMismatch := cause != nil && failure.As(cause) == nil && strings.Contains(cause.Error(), "mismatch")
	switch {
	case errors.Is(cause, errdef.ErrNotFound):
		return failure.Newf(failure.BadChart, failure.PartVersion,
			"%s is missing from the registry; its publisher must push it again", what)
	case headersMismatch:
		return corrupt(what, layer)
	case cause != nil:
		return c.explain(ctx, cause)
	}
	defer func() { _ = body.Close() }()
	return c.copyVerified(ctx, what, into, body, layer)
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
	case c.credentials.Issuer() != nil && err.Symptom != "":
		err.Message = err.Symptom + "; give its identity the right to pull this chart, and check the chart's name"
	case c.credentials.HasDockerConfig() && c.anonymous(ctx):
		err.Message += "; the .dockerconfigjson has no entry for " + c.repository.Reference.Registry
	case answered:
		err.Message += "; some registries also answer so for a chart that they do not have"
	}
	return err
}
