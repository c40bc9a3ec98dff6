package transport

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/helmward/helmward/internal/source/failure"
)

// countingIssuer numbers its logins, and dials nothing.
type countingIssuer struct {
	life   time.Duration
	fails  *failure.Error
	issued int
}

func (*countingIssuer) HashInput() string { return "counting" }

func (c *countingIssuer) Issue(context.Context, *http.Client, *url.URL) (Login, *failure.Error) {
	if c.fails != nil {
		return Login{}, c.fails
	}
	c.issued++
	return Login{Password: fmt.Sprint(c.issued), Expires: time.Now().Add(c.life)}, nil
}

func TestALoginIsRenewedBeforeItExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		issuer, pool := &countingIssuer{life: 10 * time.Minute}, NewPool(nil)
		credentials, source := Credentials{}.IssuedBy(issuer), &url.URL{Scheme: "https", Host: "registry.invalid"}
		expect := func(after time.Duration, want, why string) {
			time.Sleep(after)
			login, err := pool.IssuedLogin(t.Context(), credentials, source)
			if login.Password != want || (err != nil) != (want == "") {
				t.Errorf("%s: got %q and %v, want %q", why, login.Password, err, want)
			}
		}
		var together sync.WaitGroup
		for range 10 {
			together.Go(func() { expect(0, "1", "callers share one login") })
		}
		together.Wait()
		expect(7*time.Minute, "1", "before four fifths of its life")
		expect(time.Minute, "2", "after that")

		issuer.fails = failure.Newf(failure.Unreachable, failure.PartCredentials, "down")
		expect(9*time.Minute, "2", "while the issuer is down")
		expect(time.Minute, "", "once it has expired")

		issuer.fails, issuer.life = nil, 12*time.Hour
		expect(time.Second, "3", "once the issuer is back")
		expect(time.Hour, "4", "after an hour, however long it lasts")
		pool.RenewLogin(credentials, source)
		expect(0, "5", "after the source has refused it")

		issuer.fails = failure.Newf(failure.Denied, failure.PartCredentials, "no longer trusted")
		expect(time.Hour, "", "once the issuer refuses, although the old one has not expired")
	})
}
