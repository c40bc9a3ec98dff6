package transport_test

import (
	"crypto/tls"
	"net/http"
	"strings"
	"testing"

	"github.com/helmward/helmward/internal/source"
	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/sourcetest"
	"github.com/helmward/helmward/test/testcerts"
)

func TestBasicAuth(t *testing.T) {
	repo, sources := sourcetest.Serve(t, nil, "1.0.0"), sourcetest.Start(t, sourcetest.Roomy(t))
	repo.Intercept(chartrepo.BasicAuth("ada", "right "))
	sources.Fails(
		sourcetest.Ask(repo.URL, ""),
		sourcetest.Cached,
		sourcetest.Refusal(source.Denied, source.PartCredentials, "401 Unauthorized; name a Secret"),
	)
	sources.Fails(
		sourcetest.AskWith(t, repo.URL, sourcetest.Login("wrong")),
		sourcetest.Cached,
		sourcetest.Refusal(source.Denied, source.PartCredentials, "401"),
	)
	// The line break is an editor's; the space is the password's.
	sources.Resolves(sourcetest.AskWith(t, repo.URL, sourcetest.Login("right \r\n")), sourcetest.Cached, "1.0.0")
}

func TestTheHeadersOfAResponseHaveALimit(t *testing.T) {
	repo, sources := sourcetest.Serve(t, nil, "1.0.0"), sourcetest.Start(t, sourcetest.Roomy(t))
	padding := func(size int) chartrepo.Interceptor {
		return func(w http.ResponseWriter, _ *http.Request) bool {
			w.Header().Set("Padding", strings.Repeat("x", size))
			return false
		}
	}
	repo.Intercept(padding(260 << 10))
	sources.Fails(
		sourcetest.Ask(repo.URL, ""),
		sourcetest.Cached,
		sourcetest.Refusal(source.Unreachable, source.PartURL, "headers exceeded 262144 bytes"),
	)
	repo.Intercept(padding(250 << 10))
	sources.Resolves(sourcetest.Ask(repo.URL, ""), sourcetest.Anew, "1.0.0")
}

func TestWhatCredentialsFetchedServesNoOthers(t *testing.T) {
	repo, options := sourcetest.Serve(t, nil, "1.0.0"), sourcetest.Roomy(t)
	repo.Intercept(chartrepo.BasicAuth("ada", "right"))
	running, owner := sourcetest.Start(t, options), sourcetest.AskWith(t, repo.URL, sourcetest.Login("right"))
	running.Resolves(owner, sourcetest.Cached, "1.0.0")

	// In an outage only the cache can answer.
	repo.Intercept(chartrepo.Status(http.StatusServiceUnavailable))
	for _, sources := range []sourcetest.Subject{running, sourcetest.Start(t, options)} {
		sources.Resolves(owner, sourcetest.Anew, "1.0.0")
		for _, stranger := range []source.Request{
			sourcetest.Ask(repo.URL, ""), sourcetest.AskWith(t, repo.URL, sourcetest.Login("wrong")),
		} {
			sources.Fails(
				stranger,
				source.Freshness{LastGood: true},
				sourcetest.Refusal(source.Unreachable, source.PartURL, "503"),
			)
			if sources.Remembered(t.Context(), stranger, "1.0.0") != nil {
				t.Error("a stranger got the stored archive")
			}
		}
	}
}

func TestAPrivateCA(t *testing.T) {
	ca := testcerts.NewCA()
	repo, sources := sourcetest.Serve(t, ca.Server(), "1.0.0"), sourcetest.Start(t, sourcetest.Roomy(t))
	sources.Resolves(
		sourcetest.AskWith(t, repo.URL, sourcetest.Secret{"ca.crt": ca.Certificate}),
		sourcetest.Cached,
		"1.0.0",
	)
	untrusted := sourcetest.Refusal(source.Unreachable, source.PartURL, "put that in ca.crt")
	sources.Fails(sourcetest.Ask(repo.URL, ""), sourcetest.Cached, untrusted)
	sources.Fails(
		sourcetest.AskWith(t, repo.URL, sourcetest.Secret{"ca.crt": testcerts.NewCA().Certificate}),
		sourcetest.Cached,
		untrusted,
	)
}

func TestAClientCertificate(t *testing.T) {
	ca := testcerts.NewCA()
	config, client := ca.Server(), ca.Issue()
	config.ClientAuth = tls.RequireAndVerifyClientCert
	repo, sources := sourcetest.Serve(t, config, "1.0.0"), sourcetest.Start(t, sourcetest.Roomy(t))
	sources.Resolves(
		sourcetest.AskWith(
			t,
			repo.URL,
			sourcetest.Secret{"ca.crt": ca.Certificate, "tls.crt": client.Certificate, "tls.key": client.Key},
		),
		sourcetest.Cached,
		"1.0.0",
	)
	// This must not ride on the connection that the certificate has opened.
	sources.Fails(
		sourcetest.AskWith(t, repo.URL, sourcetest.Secret{"ca.crt": ca.Certificate}),
		sourcetest.Cached,
		sourcetest.Refusal(source.Denied, source.PartCredentials, "asks for a client certificate"),
	)
}

func TestCredentialsGoToAnotherHostOnlyWhenPassed(t *testing.T) {
	ca := testcerts.NewCA()
	client, data := ca.Issue(), sourcetest.Login("right")
	data["ca.crt"], data["tls.crt"], data["tls.key"] = ca.Certificate, client.Certificate, client.Key
	listed := func(address string) chartrepo.Interceptor {
		return sourcetest.WithIndex(sourcetest.Listing(address+"/web-1.0.0.tgz", ""))
	}
	for name, c := range map[string]struct {
		pointTo func(address string) chartrepo.Interceptor
		pass    bool
	}{
		"named by the index":         {listed, false},
		"named by the index, passed": {listed, true},
		"after a redirect":           {sourcetest.RedirectTo, false},
		"after a redirect, passed":   {sourcetest.RedirectTo, true},
	} {
		t.Run(name, func(t *testing.T) {
			config := ca.Server()
			config.ClientAuth = tls.VerifyClientCertIfGiven
			home, other := sourcetest.Serve(t, ca.Server()), sourcetest.Serve(t, config, "1.0.0")
			home.Intercept(c.pointTo(other.URL))
			other.Intercept(func(_ http.ResponseWriter, request *http.Request) bool {
				_, _, password := request.BasicAuth()
				if certificate := len(request.TLS.PeerCertificates) > 0; password != c.pass || certificate != c.pass {
					t.Errorf("%s got the password: %t, and the certificate: %t", request.URL, password, certificate)
				}
				return false
			})
			request := sourcetest.AskWith(t, home.URL, data)
			request.PassCredentials = c.pass
			sourcetest.Start(t, sourcetest.Roomy(t)).Resolves(request, sourcetest.Cached, "1.0.0")
		})
	}
}

func TestAnotherHostThatWantsCredentialsNamesTheWayOut(t *testing.T) {
	home, other := sourcetest.Serve(t, nil), sourcetest.Serve(t, nil, "1.0.0")
	home.Intercept(sourcetest.WithIndex(sourcetest.Listing(other.URL+"/web-1.0.0.tgz", "")))
	other.Intercept(chartrepo.BasicAuth("ada", "right"))
	sourcetest.Start(
		t,
		sourcetest.Roomy(t),
	).Fails(
		sourcetest.AskWith(t, home.URL, sourcetest.Login("right")),
		sourcetest.Cached,
		sourcetest.Refusal(source.Denied, source.PartCredentials, "passCredentials"),
	)
}

func TestATokenInTheQueryStaysAtHome(t *testing.T) {
	const token = "hunter2"
	home, other := sourcetest.Serve(t, nil), sourcetest.Serve(t, nil, "1.0.0")
	other.Intercept(func(_ http.ResponseWriter, request *http.Request) bool {
		if strings.Contains(request.URL.String()+request.Referer(), token) {
			t.Errorf("another host was asked for %s with the referer %q", request.URL, request.Referer())
		}
		return false
	})
	home.Intercept(sourcetest.RedirectTo(other.URL))
	request := sourcetest.Ask(home.URL+"?token="+token, "")
	sourcetest.Start(t, sourcetest.Roomy(t)).Resolves(request, sourcetest.Cached, "1.0.0")

	for _, failing := range []chartrepo.Interceptor{
		chartrepo.Status(http.StatusForbidden),
		sourcetest.Files(map[string]string{"/index.yaml?token=" + token: "<html>"}), sourcetest.RedirectTo(home.URL),
		func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) },
	} {
		home.Intercept(failing)
		if _, err := sourcetest.Start(
			t,
			sourcetest.Roomy(t),
		).Resolve(
			t.Context(),
			request,
			sourcetest.Cached,
		); err == nil ||
			strings.Contains(err.Message, token) {
			t.Errorf("got %v, want a failure without the token", err)
		}
	}
}
