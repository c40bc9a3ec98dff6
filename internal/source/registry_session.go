package source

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
)

const (
	maxSessions  = 256
	maxRedirects = 10
)

func registryAddress(reference registry.Reference, plainHTTP bool) *url.URL {
	if plainHTTP {
		return &url.URL{Scheme: "http", Host: reference.Host()}
	}
	return &url.URL{Scheme: "https", Host: reference.Host()}
}

// session returns the client that holds the tokens of one set of credentials for one registry.
func (r *registries) session(location Location, reference registry.Reference) *auth.Client {
	home, credentials := registryAddress(reference, location.PlainHTTP), location.Credentials
	key := Location{URL: home.String(), Credentials: credentials}.key()
	if client, ok := r.sessions.Get(key); ok {
		return client
	}
	client := &auth.Client{
		Cache: auth.NewCache(),
		Credential: func(ctx context.Context, host string) (auth.Credential, error) {
			if origin(&url.URL{Scheme: home.Scheme, Host: host}) != origin(home) {
				return auth.EmptyCredential, nil
			}
			return credentials.registryLogin(ctx, home.Host), nil
		},
		Client: &http.Client{
			CheckRedirect: keepLoginAtHome,
			// The registry's challenge says how to log in, so the transport gets no password.
			Transport: &registryTransport{home: home, next: r.web.client(Location{Credentials: Credentials{tls: credentials.tls}}, home).Transport},
		},
	}
	r.sessions.Put(key, client, 1)
	return client
}

// keepLoginAtHome compares with the first request. oras-go compares with the one before, and sets no limit.
func keepLoginAtHome(request *http.Request, via []*http.Request) error {
	away := origin(request.URL) != origin(via[0].URL)
	switch {
	case len(via) >= maxRedirects:
		return errors.New("too many redirects")
	case away && request.Method == http.MethodPost:
		return errors.New("its token service redirects a login to another host")
	case away:
		request.Header.Del("Authorization")
	}
	return nil
}

// registryTransport turns an outage into an Error while its headers are at hand, as oras-go drops them.
type registryTransport struct {
	home *url.URL
	next http.RoundTripper
	// pause is the last Retry-After. A rate limit holds for every chart of the registry.
	pause atomic.Pointer[pause]
}

type pause struct {
	until time.Time
	cause Error
}

func (t *registryTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	what := request.URL.Scheme + "://" + request.URL.Host
	if request.URL.Scheme != "https" && t.home.Scheme == "https" {
		return nil, failure(Invalid, PartURL, "%s points to %s, without TLS; that needs a ChartSource with plainHTTP", t.home, what)
	}
	if paused := t.pause.Load(); paused != nil && time.Now().Before(paused.until) {
		err := paused.cause
		err.retryAfter = time.Until(paused.until)
		return nil, &err
	}
	response, cause := t.next.RoundTrip(request)
	if _, notTLS := errors.AsType[tls.RecordHeaderError](cause); notTLS {
		return nil, failure(Unreachable, PartURL, "%s does not answer with TLS; for a registry without it, use a ChartSource with plainHTTP: true", what)
	}
	if cause != nil {
		return nil, networkFailure(what, cause)
	}
	err := statusFailure(what, response.StatusCode, response.Header)
	if err.Kind != Unreachable {
		return response, nil
	}
	_ = response.Body.Close()
	if err.retryAfter > 0 {
		t.pause.Store(&pause{until: time.Now().Add(err.retryAfter), cause: *err})
	}
	return nil, err
}
