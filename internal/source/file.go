package source

import (
	"context"
	"net/http"
	"strconv"

	"github.com/helmward/helmward/internal/source/address"
	"github.com/helmward/helmward/internal/source/cache"
	"github.com/helmward/helmward/internal/source/failure"
	"github.com/helmward/helmward/internal/source/transport"
)

// File downloads a file over HTTP, without credentials. During an outage it returns the last content that was fetched,
// which is kept only in memory. The content is shared, and must not be changed. The Expiry is set with an error too.
func (s *Sources) File(
	ctx context.Context, url string, maxSize int64, fresh Freshness,
) (content []byte, outage *Error, expiry Expiry, err *Error) {
	target, err := address.ParseHTTP(url)
	if err != nil {
		return nil, nil, Expiry{}, failure.Newf(Invalid, PartURL,
			"must be a URL that begins with https:// or http://, with no credentials in it")
	}
	got := s.files.Get(ctx, fresh, cache.Job[transport.Downloaded]{
		Key:  Location{}.CacheKey("file", url, strconv.FormatInt(maxSize, 10)),
		What: address.Redact(url),
		Fetch: func(ctx context.Context, previous transport.Downloaded) (transport.Downloaded, *Error) {
			limit := failure.Limit{Bytes: maxSize, Flag: "--max-values-size"}
			download := transport.Download{URL: target, ETag: previous.ETag, Limit: limit}
			got, err := download.Do(ctx, s.shared.Pool.Client(transport.ClientOptions{Origin: target}))
			switch {
			case err != nil:
				return previous, fileFailure(err)
			case got.Unchanged:
				return previous, nil
			}
			return transport.Downloaded{Content: got.Content, ETag: got.ETag}, nil
		},
	})
	if !got.Usable() {
		return nil, nil, got.Expiry, got.Err
	}
	return got.Value.Content, got.Err, got.Expiry, nil
}

// fileFailure adapts the failure of a download to a values file.
func fileFailure(err *Error) *Error {
	// Callers skip an optional file that is NotFound, so only a file that is really absent may have that kind.
	isAbsent := err.Status == http.StatusNotFound || err.Status == http.StatusGone
	if err.Kind == NotFound && !isAbsent {
		err.Kind = Invalid
	}
	// A file has no secretRef, so advice to change it would mislead.
	if err.Symptom != "" {
		err.Part = PartURL
		err.Message = err.Symptom + "; a file is fetched with no credentials and no private CA, " +
			"so put these values in a Secret"
	}
	return err
}
