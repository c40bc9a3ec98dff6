package oci

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/helmward/helmward/internal/source/address"
	"github.com/helmward/helmward/internal/source/backend"
	"github.com/helmward/helmward/internal/source/failure"
	"github.com/helmward/helmward/internal/source/transport"
)

const (
	maxSessions  = 256
	maxRedirects = 10
)

// session holds the tokens of one set of credentials for one registry. It is safe for concurrent use.
type session struct {
	pool        *transport.Pool
	origin      *url.URL
	credentials transport.Credentials
	http        *http.Client

	mu     sync.Mutex
	tokens *tokens
}

// tokens are those that the registry has given for one login.
type tokens struct {
	auth.Cache
	login auth.Credential
	since time.Time
}

func (b *Backend) session(location backend.Location, reference registry.Reference) *session {
	origin := address.RegistryURL(reference, location.PlainHTTP)
	credentials := location.Credentials
	key := backend.Location{URL: origin.String(), Credentials: credentials}.CacheKey()
	if known, ok := b.sessions.Get(key); ok {
		return known
	}
	// oras-go logs in as the registry's challenge asks, so the HTTP client itself gets no password.
	plain := b.shared.Pool.Client(transport.ClientOptions{Origin: origin, Credentials: credentials.OnlyTLS()})
	s := &session{pool: b.shared.Pool, origin: origin, credentials: credentials, http: &http.Client{
		CheckRedirect: checkRedirect,
		Transport:     &registryTransport{origin: origin, next: plain.Transport, loginOnlyToOrigin: credentials.Issuer() != nil},
	}}
	b.sessions.Put(key, s, 1)
	return s
}

// Do sends a request. If the answer may mean that a cached token has expired, it sends the request again with a new one.
func (s *session) Do(request *http.Request) (*http.Response, error) {
	held, err := s.currentTokens(request.Context(), nil)
	if err != nil {
		return nil, err
	}
	response, loggedIn, err := s.send(request, held)
	if err == nil && !loggedIn && mayHaveExpired(response, time.Since(held.since)) {
		_ = response.Body.Close()
		if held, err = s.currentTokens(request.Context(), held); err != nil {
			return nil, err
		}
		response, _, err = s.send(request, held)
	}
	refusal, refused := errors.AsType[*errcode.ErrorResponse](err)
	isDenied := refused && isDenial(refusal.StatusCode) || err == nil && isDenial(response.StatusCode)
	// Some registries deny the referrers API to every login.
	if isDenied && !strings.Contains(request.URL.Path, "/referrers/") {
		s.pool.RenewLogin(s.credentials, s.origin)
	}
	return response, err
}

func isDenial(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusForbidden
}

// mayHaveExpired covers the registries that do not answer an expired token with a new challenge, which is all that oras-go
// reacts to. 404 is also the usual answer about a signature, so that counts only once a token could have expired.
func mayHaveExpired(response *http.Response, age time.Duration) bool {
	// The specification lets no token be shorter than this.
	const shortestToken = time.Minute
	status := response.StatusCode
	isRefusal := isDenial(status) || status == http.StatusBadRequest || status == http.StatusNotFound && age >= shortestToken
	return isRefusal && response.Request.Header.Get("Authorization") != ""
}

// currentTokens returns the session's tokens. It starts afresh if those are the expired ones, or if the login has changed.
func (s *session) currentTokens(ctx context.Context, expired *tokens) (*tokens, error) {
	login := s.credentials.RegistryLogin(ctx, s.origin.Host)
	if s.credentials.Issuer() != nil {
		issued, err := s.pool.IssuedLogin(ctx, s.credentials, s.origin)
		if err != nil {
			return nil, err
		}
		login = auth.Credential{Username: issued.Username, Password: issued.Password}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tokens == nil || s.tokens == expired || s.tokens.login != login {
		s.tokens = &tokens{Cache: auth.NewCache(), login: login, since: time.Now()}
	}
	return s.tokens, nil
}

// send also reports whether it had to log in, in which case the token that it has used is new.
func (s *session) send(request *http.Request, held *tokens) (_ *http.Response, loggedIn bool, _ error) {
	client := auth.Client{Client: s.http, Cache: held.Cache, Credential: func(_ context.Context, host string) (auth.Credential, error) {
		loggedIn = true
		if !address.SameOrigin(&url.URL{Scheme: s.origin.Scheme, Host: host}, s.origin) {
			return auth.EmptyCredential, nil
		}
		return held.login, nil
	}}
	response, err := client.Do(request)
	return response, loggedIn, err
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
	// loginOnlyToOrigin is true of a cloud's token, which goes to no token service but the registry itself.
	loginOnlyToOrigin bool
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
	hasLogin := request.Header.Get("Authorization") != "" || request.Method == http.MethodPost
	if t.loginOnlyToOrigin && hasLogin && !address.SameOrigin(request.URL, t.origin) {
		return nil, failure.Newf(failure.Denied, failure.PartCredentials,
			"%s asks for a login at %s, but the token of an identity goes only to the registry itself", t.origin, what)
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
