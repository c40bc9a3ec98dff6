package git

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/helmward/helmward/internal/source/failure"
	"github.com/helmward/helmward/internal/source/git/pack"
	"github.com/helmward/helmward/internal/source/transport"
)

func (r repository) httpClient() *http.Client {
	return r.shared.Pool.Client(transport.ClientOptions{
		Origin:          r.url,
		Credentials:     r.location.Credentials,
		PassCredentials: r.location.PassCredentials,
		// Some hosts tell Git from a browser by the prefix "git/".
		UserAgent: "git/2.0 (helmward)",
	})
}

func (r repository) listOverHTTP(ctx context.Context) (*listedRefs, *failure.Error) {
	const advice = "use the URL that `git clone` takes"
	target := r.url.JoinPath("info/refs")
	target.RawQuery = "service=git-upload-pack"
	body := r.shared.Disk.NewSpool(ctx)
	defer body.Discard()
	download := transport.Download{URL: target, Limit: r.shared.Options.IndexLimit(), Into: body}
	got, err := download.Do(ctx, r.httpClient())
	switch {
	case err != nil && err.Kind == failure.NotFound:
		return nil, failure.Newf(failure.NotFound, failure.PartURL,
			"not a Git repository, or one that is hidden from this login: %s; %s", err.Message, advice)
	case err != nil:
		return nil, err
	}
	refs, cause := r.readRefs(ctx, body)
	if own := failure.As(cause); own != nil {
		return nil, own
	}
	if cause != nil {
		return nil, failure.Newf(failure.NotFound, failure.PartURL,
			"not a Git repository: %s does not answer in Git's smart HTTP protocol with SHA-1 names; %s",
			r.what, advice)
	}
	// A redirect would turn the later POST into a GET, so the POST goes directly to where the refs came from.
	base := url.URL{Scheme: got.FinalURL.Scheme, Host: got.FinalURL.Host}
	basePath := strings.TrimSuffix(got.FinalURL.EscapedPath(), "/info/refs")
	return &listedRefs{Refs: refs, Base: base.String() + basePath}, nil
}

func (r repository) fetchOverHTTP(
	ctx context.Context, listed *listedRefs, commit string, ask planner, into io.Writer,
) (pack.Fetch, error) {
	plan, err := ask(listed.Refs, commit)
	if err != nil {
		return plan, err
	}
	body, err := plan.Request()
	if err != nil {
		return plan, err
	}
	endpoint := listed.Base + "/git-upload-pack"
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, bytes.NewReader(body))
	if err != nil {
		return plan, err
	}
	request.Header.Set("Content-Type", "application/x-git-upload-pack-request")
	request.Header.Set("Accept", "application/x-git-upload-pack-result")
	response, err := r.httpClient().Do(request)
	if err != nil {
		return plan, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return plan, transport.StatusFailure(r.what, response.StatusCode, response.Header)
	}
	return plan, plan.Receive(into, response.Body, r.shared.Options.MaxCheckoutSize)
}
