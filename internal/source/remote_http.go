package source

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/helmward/helmward/internal/source/git/pack"
)

func (r gitRemote) listOverHTTP(ctx context.Context) (*listedRefs, *Error) {
	const wayOut = "use the URL that `git clone` takes"
	address := r.address.JoinPath("info/refs")
	address.RawQuery = "service=git-upload-pack"
	got, err := download{address: address, limit: limit{r.options.MaxIndexSize, "--max-index-size"}}.with(ctx, r.web.client(r.location, r.address))
	switch {
	case err != nil && err.Kind == NotFound:
		return nil, failure(NotFound, PartURL, "not a Git repository, or one that is hidden from this login: %s; %s", err.Message, wayOut)
	case err != nil:
		return nil, err
	}
	refs, cause := pack.ReadRefs(bytes.NewReader(got.content))
	if cause != nil {
		return nil, failure(NotFound, PartURL, "not a Git repository: %s does not answer in Git's smart HTTP protocol with SHA-1 names; %s", r.what, wayOut)
	}
	// A POST does not survive a redirect, so it must go where the list came from.
	base := url.URL{Scheme: got.from.Scheme, Host: got.from.Host}
	return &listedRefs{Refs: refs, Base: base.String() + strings.TrimSuffix(got.from.EscapedPath(), "/info/refs")}, nil
}

func (r gitRemote) fetchOverHTTP(ctx context.Context, listed *listedRefs, commit string, into io.Writer) (pack.Fetch, error) {
	plan, err := listed.Fetch(commit)
	if err != nil {
		return plan, err
	}
	body, err := plan.Request()
	if err != nil {
		return plan, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, listed.Base+"/git-upload-pack", bytes.NewReader(body))
	if err != nil {
		return plan, err
	}
	request.Header.Set("Content-Type", "application/x-git-upload-pack-request")
	request.Header.Set("Accept", "application/x-git-upload-pack-result")
	response, err := r.web.client(r.location, r.address).Do(request)
	if err != nil {
		return plan, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return plan, statusFailure(r.what, response.StatusCode, response.Header)
	}
	return plan, plan.Receive(into, response.Body, r.options.MaxCheckoutSize)
}
