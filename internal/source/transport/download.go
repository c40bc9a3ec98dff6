package transport

import (
	"context"
	"io"
	"net/http"
	"net/url"

	"github.com/helmward/helmward/internal/source/address"
	"github.com/helmward/helmward/internal/source/failure"
)

// longestETag keeps an ETag within what a cache entry is charged. A longer one is not used.
const longestETag = 1 << 10

// Download is an HTTP GET with a size limit.
type Download struct {
	URL *url.URL
	// ETag, if set, is that of the cached copy, and makes the request conditional.
	ETag string
	// IsArchive asks for a .tgz as it is stored. Some servers would answer with a description of the file. Others label it
	// as gzip-encoded, and net/http would then decompress it.
	IsArchive bool
	Limit     failure.Limit
	// Into, if set, receives the content, which is then not returned.
	Into io.Writer
}

// Downloaded is the result of a Download.
type Downloaded struct {
	Content []byte
	ETag    string
	// Unchanged means that the cached copy is still current, so there is no content.
	Unchanged bool
	// FinalURL is the URL after redirects.
	FinalURL *url.URL
}

// Do sends the request and reads the whole response.
func (d Download) Do(ctx context.Context, client *http.Client) (Downloaded, *failure.Error) {
	what := address.Redact(d.URL.String())
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, d.URL.String(), nil)
	if err != nil {
		return Downloaded{}, failure.Newf(failure.Invalid, failure.PartURL, "%s is not a valid URL", what)
	}
	if d.ETag != "" {
		request.Header.Set("If-None-Match", d.ETag)
	}
	if d.IsArchive {
		request.Header.Set("Accept", "application/gzip,application/octet-stream")
		request.Header.Set("Accept-Encoding", "identity")
	}
	response, err := client.Do(request)
	if err != nil {
		return Downloaded{}, NetworkFailure(what, err)
	}
	defer func() { _ = response.Body.Close() }()
	switch {
	case response.StatusCode == http.StatusNotModified && d.ETag != "":
		return Downloaded{ETag: d.ETag, Unchanged: true}, nil
	case response.StatusCode != http.StatusOK:
		return Downloaded{}, StatusFailure(what, response.StatusCode, response.Header)
	case response.ContentLength > d.Limit.Bytes:
		return Downloaded{}, d.Limit.Exceeded(what)
	}
	body := &io.LimitedReader{R: response.Body, N: d.Limit.Bytes + 1}
	var content []byte
	if d.Into != nil {
		_, err = io.Copy(d.Into, body)
	} else {
		content, err = io.ReadAll(body)
	}
	switch {
	case err != nil:
		return Downloaded{}, NetworkFailure(what, err)
	case body.N == 0:
		return Downloaded{}, d.Limit.Exceeded(what)
	}
	etag := response.Header.Get("ETag")
	if len(etag) > longestETag {
		etag = ""
	}
	return Downloaded{Content: content, ETag: etag, FinalURL: response.Request.URL}, nil
}
