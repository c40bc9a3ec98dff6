// Package transport opens connections to sources, over HTTP and SSH. It decides which addresses may be dialled and
// which hosts get the credentials, and turns what goes wrong on the way into failures.
package transport

import (
	"cmp"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"github.com/helmward/helmward/internal/lru"
	"github.com/helmward/helmward/internal/source/address"
	"github.com/helmward/helmward/internal/source/failure"
)

const (
	maxTransports = 64
	// maxHeaderSize takes the place of the 10Mi that net/http would hold for each response.
	maxHeaderSize = 256 << 10
)

// Pool makes the connections to sources. It keeps one HTTP connection pool for each set of TLS files, so that a
// connection that was opened with a client certificate is never reused without it. It is safe for concurrent use.
type Pool struct {
	guard      guard
	transports *lru.Cache[tlsFiles, *http.Transport]
	logins     *logins
}

// NewPool returns a Pool that never dials a link-local address or one in the denied ranges.
func NewPool(denied []netip.Prefix) *Pool {
	closeIdle := func(_ tlsFiles, evicted *http.Transport) { evicted.CloseIdleConnections() }
	return &Pool{guard: denied, transports: lru.New(maxTransports, closeIdle), logins: newLogins()}
}

func (p *Pool) transport(files tlsFiles) (*http.Transport, error) {
	if transport, ok := p.transports.Get(files); ok {
		return transport, nil
	}
	config, err := files.config()
	if err != nil {
		return nil, err
	}
	// MaxConnsPerHost stays unset. Tenants share hosts, so a limit for each host would let one hold up the others.
	transport := &http.Transport{
		MaxResponseHeaderBytes: maxHeaderSize,
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            p.guard.dialer().DialContext,
		TLSClientConfig:        config,
		ForceAttemptHTTP2:      true,
		IdleConnTimeout:        90 * time.Second,
		// Without pings, requests would go on using a connection whose other end has vanished.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
	}
	p.transports.Put(files, transport, 1)
	return transport, nil
}

// ClientOptions say how an HTTP client identifies itself, and to whom.
type ClientOptions struct {
	// Origin is the scheme, host and port that the credentials belong to.
	Origin      *url.URL
	Credentials Credentials
	// PassCredentials sends the credentials to other origins too.
	PassCredentials bool
	// UserAgent defaults to "helmward".
	UserAgent string
}

// Client returns an HTTP client. It decides for each request, including each redirect, whether to send credentials.
func (p *Pool) Client(options ClientOptions) *http.Client {
	return &http.Client{Transport: &roundTripper{pool: p, options: options}}
}

type roundTripper struct {
	pool    *Pool
	options ClientOptions
}

func (r *roundTripper) RoundTrip(request *http.Request) (*http.Response, error) {
	// Behind a proxy, the dialer sees only the proxy's address, so the request's own host is checked here.
	if err := r.pool.guard.checkHost(request.URL.Hostname()); err != nil {
		return nil, err
	}
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", cmp.Or(r.options.UserAgent, "helmward"))
	// After a redirect, Referer holds the previous URL, including any token in its query.
	request.Header.Del("Referer")
	credentials := r.options.Credentials
	if !r.options.PassCredentials && !address.SameOrigin(request.URL, r.options.Origin) {
		credentials = credentials.onlyCA()
	}
	transport, err := r.pool.transport(credentials.tls)
	if err != nil {
		return nil, err
	}
	switch {
	case credentials.issuer != nil:
		return r.withIssuedLogin(transport, request)
	case credentials.username != "":
		request.SetBasicAuth(credentials.username, credentials.password)
	case credentials.bearerToken != "":
		request.Header.Set("Authorization", "Bearer "+credentials.bearerToken)
	}
	return transport.RoundTrip(request)
}

func (r *roundTripper) withIssuedLogin(transport *http.Transport, request *http.Request) (*http.Response, error) {
	login, failed := r.pool.IssuedLogin(request.Context(), r.options.Credentials, r.options.Origin)
	if failed != nil {
		return nil, failed
	}
	request.SetBasicAuth(login.Username, login.Password)
	response, err := transport.RoundTrip(request)
	if err == nil && StatusFailure("", response.StatusCode, nil).Kind == failure.Denied {
		r.pool.RenewLogin(r.options.Credentials, r.options.Origin)
	}
	return response, err
}
