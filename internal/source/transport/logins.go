package transport

import (
	"context"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/helmward/helmward/internal/lru"
	"github.com/helmward/helmward/internal/source/failure"
)

// Issuer gets logins that expire, from a cloud or for a GitHub App.
type Issuer interface {
	// HashInput returns a text that differs for any two identities. It may hold secrets, so it must only be hashed.
	HashInput() string
	// Issue gets a new login for a source. The client has no credentials.
	Issue(ctx context.Context, client *http.Client, source *url.URL) (Login, *failure.Error)
}

// Login is a user name with a token as its password.
type Login struct {
	Username, Password string
	Expires            time.Time
}

const (
	maxLogins = 1024
	// longestLogin bounds how long an identity that has lost its rights, or has been deleted, goes on working.
	longestLogin = time.Hour
	// renewalPause keeps the fetches that wait for one login from each asking again after that has failed.
	renewalPause = time.Second
)

// logins keeps the last login of each identity for each host. They are never written to disk.
type logins struct {
	mu  sync.Mutex
	all *lru.Cache[string, *issuedLogin]
}

func newLogins() *logins {
	return &logins{all: lru.New[string, *issuedLogin](maxLogins, nil)}
}

type issuedLogin struct {
	// turn is held to use the other fields. It is a channel, so that a fetch which times out can stop waiting.
	turn    chan struct{}
	login   Login
	renewAt time.Time
	// err is why the last renewal has failed.
	err *failure.Error
	// refused may be set without the turn.
	refused atomic.Bool
}

func loginKey(credentials Credentials, source *url.URL) string {
	return source.Host + " " + credentials.HashInput()
}

func (l *logins) entry(key string) *issuedLogin {
	l.mu.Lock()
	defer l.mu.Unlock()
	found, ok := l.all.Get(key)
	if !ok {
		found = &issuedLogin{turn: make(chan struct{}, 1)}
		l.all.Put(key, found, 1)
	}
	return found
}

// IssuedLogin returns a login from the credentials' issuer. It renews that once four fifths of its life have passed. While
// the issuer is unreachable, it returns the old login until that expires.
func (p *Pool) IssuedLogin(ctx context.Context, credentials Credentials, source *url.URL) (Login, *failure.Error) {
	e := p.logins.entry(loginKey(credentials, source))
	select {
	case e.turn <- struct{}{}:
		defer func() { <-e.turn }()
	case <-ctx.Done():
		return Login{}, NetworkFailure("the login for "+source.Host, ctx.Err())
	}
	began, wasRefused := time.Now(), e.refused.Swap(false)
	if !began.Before(e.renewAt) || wasRefused && e.err == nil {
		client := p.Client(ClientOptions{Origin: source, Credentials: credentials.onlyCA()})
		// A redirect could lead a token to another host.
		client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		var login Login
		login, e.err = credentials.issuer.Issue(ctx, client, source)
		if e.err == nil {
			e.login, e.renewAt = login, began.Add(min(login.Expires.Sub(began)*4/5, longestLogin))
		} else {
			e.renewAt = time.Now().Add(max(renewalPause, e.err.RetryAfter))
		}
	}
	if e.err != nil && (e.err.Kind != failure.Unreachable || !time.Now().Before(e.login.Expires)) {
		// Callers add to the message, so they get a copy.
		return Login{}, new(*e.err)
	}
	return e.login, nil
}

// RenewLogin has the next fetch get a new login, because a source has refused this one. It stays in case that fails, as the
// refusal may have been about one repository alone.
func (p *Pool) RenewLogin(credentials Credentials, source *url.URL) {
	if credentials.issuer != nil {
		p.logins.entry(loginKey(credentials, source)).refused.Store(true)
	}
}
