package source

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/lru"
)

const (
	maxTransports     = 64
	longestRetryAfter = time.Hour
)

// web makes HTTP requests, with one connection pool for each set of TLS files.
type web struct {
	guard      guard
	transports *lru.Cache[tlsFiles, *http.Transport]
}

func newWeb(denied guard) *web {
	return &web{guard: denied, transports: lru.New(maxTransports, func(_ tlsFiles, t *http.Transport) { t.CloseIdleConnections() })}
}

func (w *web) transport(files tlsFiles) (*http.Transport, error) {
	if transport, ok := w.transports.Get(files); ok {
		return transport, nil
	}
	config, err := files.config()
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		Proxy:             http.ProxyFromEnvironment,
		DialContext:       w.guard.dialer().DialContext,
		TLSClientConfig:   config,
		ForceAttemptHTTP2: true,
		IdleConnTimeout:   90 * time.Second,
		// Without pings, requests would go on using a connection whose other end has vanished.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
	}
	w.transports.Put(files, transport, 1)
	return transport, nil
}

// client returns a client that shows the location's credentials to the home origin alone, after redirects too.
func (w *web) client(location Location, home *url.URL) *http.Client {
	return &http.Client{Transport: roundTripper(func(request *http.Request) (*http.Response, error) {
		// Behind a proxy, the dialer's guard sees only the proxy.
		if err := w.guard.checkHost(request.URL.Hostname()); err != nil {
			return nil, err
		}
		request = request.Clone(request.Context())
		request.Header.Set("User-Agent", "helmward")
		if location.Type == v1.SourceTypeGit {
			// Some hosts tell Git from a browser by this prefix.
			request.Header.Set("User-Agent", "git/2.0 (helmward)")
		}
		// After a redirect it holds the previous address, with any token in its query.
		request.Header.Del("Referer")
		credentials := location.Credentials
		if !location.PassCredentials && origin(request.URL) != origin(home) {
			credentials = Credentials{tls: tlsFiles{ca: credentials.tls.ca}}
		}
		if credentials.username != "" {
			request.SetBasicAuth(credentials.username, credentials.password)
		}
		transport, err := w.transport(credentials.tls)
		if err != nil {
			return nil, err
		}
		return transport.RoundTrip(request)
	})}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// download is one file to get.
type download struct {
	address *url.URL
	// etag, if set, is that of the copy at hand.
	etag string
	// verbatim asks for the bytes as they are stored. Some servers call a .tgz gzip-encoded, and Go would unpack it.
	verbatim bool
	limit    limit
	// into, if set, takes the content, which is then not returned.
	into io.Writer
}

// limit is a size and the flag that sets it.
type limit struct {
	bytes int64
	flag  string
}

func (l limit) exceeded(what string) *Error {
	return failure(BadChart, PartURL, "%s is larger than %s (%s)", what, bytesText(l.bytes), l.flag)
}

func bytesText(size int64) string {
	return resource.NewQuantity(size, resource.BinarySI).String()
}

type downloaded struct {
	content   []byte
	etag      string
	unchanged bool
	// from is the address after redirects.
	from *url.URL
}

func (d download) with(ctx context.Context, client *http.Client) (downloaded, *Error) {
	what := Shown(d.address.String())
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, d.address.String(), nil)
	if err != nil {
		return downloaded{}, failure(Invalid, PartURL, "%s is not a valid URL", what)
	}
	if d.etag != "" {
		request.Header.Set("If-None-Match", d.etag)
	}
	if d.verbatim {
		request.Header.Set("Accept-Encoding", "identity")
	}
	response, err := client.Do(request)
	if err != nil {
		return downloaded{}, networkFailure(what, err)
	}
	defer func() { _ = response.Body.Close() }()
	switch {
	case response.StatusCode == http.StatusNotModified && d.etag != "":
		return downloaded{etag: d.etag, unchanged: true}, nil
	case response.StatusCode != http.StatusOK:
		return downloaded{}, statusFailure(what, response.StatusCode, response.Header)
	case response.ContentLength > d.limit.bytes:
		return downloaded{}, d.limit.exceeded(what)
	}
	body := &io.LimitedReader{R: response.Body, N: d.limit.bytes + 1}
	var content []byte
	if d.into != nil {
		_, err = io.Copy(d.into, body)
	} else {
		content, err = io.ReadAll(body)
	}
	switch {
	case err != nil:
		return downloaded{}, networkFailure(what, err)
	case body.N == 0:
		return downloaded{}, d.limit.exceeded(what)
	}
	return downloaded{content: content, etag: response.Header.Get("ETag"), from: response.Request.URL}, nil
}

func networkFailure(what string, err error) *Error {
	if own := asError(err); own != nil {
		return own
	}
	// These two wrappers add a URL that may hold a token, and a local port that differs each time.
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	if wrapper, ok := errors.AsType[*net.OpError](err); ok && wrapper.Source != nil {
		err = wrapper.Err
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return failure(Unreachable, PartURL, "%s: %v; if a private CA signed it, put that in ca.crt of the secretRef", what, err)
	}
	if strings.Contains(err.Error(), "tls: certificate required") {
		return failure(Denied, PartCredentials, "%s asks for a client certificate; put tls.crt and tls.key in the secretRef", what)
	}
	return failure(Unreachable, PartURL, "%s is unreachable: %v", what, err)
}

func statusFailure(what string, code int, header http.Header) (err *Error) {
	status := strconv.Itoa(code) + " " + cmp.Or(http.StatusText(code), "(unknown status)")
	switch {
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		err = failure(Denied, PartCredentials, "%s answered %s; name a Secret with credentials that it accepts in secretRef", what, status)
	case code == http.StatusTooManyRequests || code == http.StatusRequestTimeout || code >= http.StatusInternalServerError:
		err = failure(Unreachable, PartURL, "%s is unreachable: it answered %s", what, status)
		err.retryAfter = retryAfter(header.Get("Retry-After"))
	default:
		err = failure(NotFound, PartURL, "%s answered %s", what, status)
	}
	err.status = code
	return err
}

func retryAfter(header string) time.Duration {
	var wait time.Duration
	if seconds, err := strconv.ParseInt(header, 10, 32); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if until, err := http.ParseTime(header); err == nil {
		wait = time.Until(until)
	}
	return min(max(wait, 0), longestRetryAfter)
}
