package oci

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/helmward/helmward/internal/source/address"
	"github.com/helmward/helmward/internal/source/backend"
	"github.com/helmward/helmward/internal/source/failure"
	"github.com/helmward/helmward/internal/source/transport"
)

const (
	maxSessions  = 256
	maxRedirects = 10
)

// session returns the client that holds the tokens of one set of credentials for one registry.
func (b *Backend) session(location backend.Location, reference registry.Reference) *auth.Client {
	origin := address.RegistryURL(reference, location.PlainHTTP)
	credentials := location.Credentials
	key := backend.Location{URL: origin.String(), Credentials: credentials}.CacheKey()
	if client, ok := b.sessions.Get(key); ok {
		return client
	}
	// oras-go logs in as the registry's challenge asks, so the HTTP client itself gets no password.
	plain := b.shared.Pool.Client(transport.ClientOptions{Origin: origin, Credentials: credentials.OnlyTLS()})
	client := &auth.Client{
		Cache: auth.NewCache(),
		Credential: func(ctx context.Context, host string) (auth.Credential, error) {
			if !address.SameOrigin(&url.URL{Scheme: origin.Scheme, Host: host}, origin) {
				return auth.EmptyCredential, nil
			}
			return credentials.RegistryLogin(ctx, origin.Host), nil
		},
		Client: &http.Client{
			CheckRedirect: checkRedirect,
			Transport:     &registryTransport{origin: origin, next: plain.Transport},
		},
	}
	b.sessions.Put(key, client, 1)
	return client
}

// checkRedirect keeps a login from leaving the origin of the first request, and limits the number of redirects. The
// check in oras-go compares only with the previous request, and sets no limit.
func checkRedirect(request *http.Request, via []*http.Request) error {
	otherOrigin := !address.SameOrigin(request.URL, via[0].URL)
	switch {
	case len(via) >= maxRedirects:
		return errors.New("too many redirects")
	case otherOrigin && request.Method == http.MethodPost:
		return errors.New("its token service redirects a login to another host")
	case otherOrigin:
		request.Header.Del("Authorization")
	}
	return nil
}

// registryTransport turns an outage into a failure before oras-go sees the response, because the errors of oras-go
// lack the Retry-After header.
type registryTransport struct {
	origin *url.URL
	next   http.RoundTripper
	// pause is the last Retry-After. It is kept here because a rate limit applies to every chart in the registry.
	pause atomic.Pointer[pause]
}

type pause struct {
	until time.Time
	cause failure.Error
}

func (t *registryTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	what := request.URL.Scheme + "://" + request.URL.Host
	if request.URL.Scheme != "https" && t.origin.Scheme == "https" {
		return nil, failure.Newf(failure.Invalid, failure.PartURL,
			"%s points to %s, without TLS; that needs a ChartSource with plainHTTP", t.origin, what)
	}
	if paused := t.pause.Load(); paused != nil && time.Now().Before(paused.until) {
		err := paused.cause
		err.RetryAfter = time.Until(paused.until)
		return nil, &err
	}
	response, cause := t.next.RoundTrip(request)
	if _, notTLS := errors.AsType[tls.RecordHeaderError](cause); notTLS {
		return nil, failure.Newf(failure.Unreachable, failure.PartURL,
			"%s does not answer with TLS; for a registry without it, use a ChartSource with plainHTTP: true", what)
	}
	if cause != nil {
		return nil, transport.RedactedNetworkFailure(what, cause)
	}
	err := transport.StatusFailure(what, response.StatusCode, response.Header)
	if err.Kind != failure.Unreachable {
		return response, nil
	}
	_ = response.Body.Close()
	if err.RetryAfter > 0 {
		t.pause.Store(&pause{until: time.Now().Add(err.RetryAfter), cause: *err})
	}
	return nil, err
}
