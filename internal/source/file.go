package source

import (
	"context"
	"net/http"
	"strconv"
	"strings"
)

// File returns a file from the web, fetched without credentials. In an outage it is the last good content, which is
// kept only in memory. The content is shared, and must not be changed. The Expiry is set with an error too.
func (s *Sources) File(ctx context.Context, url string, maxSize int64, fresh Freshness) (content []byte, outage *Error, expiry Expiry, err *Error) {
	address, err := parseHTTP(url)
	if err != nil {
		return nil, nil, Expiry{}, failure(Invalid, PartURL, "must be a URL that begins with https:// or http://, with no credentials in it")
	}
	got := s.files.get(ctx, fresh, job[downloaded]{
		key: Location{}.key("file", url, strconv.FormatInt(maxSize, 10)), what: Shown(url),
		fetch: func(ctx context.Context, previous downloaded) (downloaded, *Error) {
			got, err := download{address: address, etag: previous.etag, limit: limit{maxSize, "--max-values-size"}}.
				with(ctx, s.web.client(Location{}, address))
			if err != nil || got.unchanged {
				return previous, fileFailure(err)
			}
			return got, nil
		},
	})
	if !got.usable() {
		return nil, nil, got.Expiry, got.err
	}
	return got.value.content, got.err, got.Expiry, nil
}

func fileFailure(err *Error) *Error {
	if err == nil {
		return nil
	}
	// An optional file is left out when it is not found, so no other refusal may look like that.
	if err.Kind == NotFound && err.status != http.StatusNotFound && err.status != http.StatusGone {
		err.Kind = Invalid
	}
	// A file has no secretRef to send anyone to.
	if at := strings.LastIndex(err.Message, "; "); at >= 0 && strings.HasSuffix(err.Message, "secretRef") {
		err.Part, err.Message = PartURL, err.Message[:at]+"; a file is fetched with no credentials and no private CA, so put these values in a Secret"
	}
	return err
}
