package source

import (
	"crypto/tls"
	"net/http"
	"strings"
	"testing"

	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/testcerts"
)

type secret = map[string][]byte

func login(password string) secret {
	return secret{"username": []byte("ada"), "password": []byte(password)}
}

func askWith(t *testing.T, address string, data secret) Request {
	t.Helper()
	request := ask(address, "")
	var err error
	if request.Credentials, err = ReadCredentials(data); err != nil {
		t.Fatal(err)
	}
	return request
}

func TestReadCredentialsRefuses(t *testing.T) {
	ca, content := testcerts.NewCA(), []byte("hunter2")
	for name, c := range map[string]struct {
		data secret
		want string
	}{
		"keys of other names":        {secret{"token": content}, "holds no credentials"},
		"a password alone":           {secret{"password": content}, "no username"},
		"a CA that is not PEM":       {secret{"ca.crt": content}, "ca.crt holds no PEM"},
		"an identity that is no key": {secret{"identity": content}, "identity is not a private key"},
		"a broken Docker login":      {secret{".dockerconfigjson": []byte(`{"auths":{"a":{"auth":"hunter2"}}}`)}, "not a Docker configuration"},
		"a host pattern without end": {secret{"known_hosts": []byte("# ****\n*a*a*a*a ssh-ed25519 hunter2")}, "more than three *"},
		"a key alone":                {secret{"tls.key": content}, "tls.crt and tls.key"},
		"another certificate's key":  {secret{"tls.crt": ca.Issue().Certificate, "tls.key": ca.Issue().Key}, "tls.crt and tls.key"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := ReadCredentials(c.data); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("got %v, want %q and no content", err, c.want)
			}
		})
	}
}

func TestBasicAuth(t *testing.T) {
	repo, sources := serve(t, nil, "1.0.0"), start(t, roomy(t))
	repo.Intercept(chartrepo.BasicAuth("ada", "right "))
	sources.fails(ask(repo.URL, ""), cached, refusal(Denied, PartCredentials, "401 Unauthorized; name a Secret"))
	sources.fails(askWith(t, repo.URL, login("wrong")), cached, refusal(Denied, PartCredentials, "401"))
	// The line break is an editor's; the space is the password's.
	sources.resolves(askWith(t, repo.URL, login("right \r\n")), cached, "1.0.0")
}

func TestWhatCredentialsFetchedServesNoOthers(t *testing.T) {
	repo, options := serve(t, nil, "1.0.0"), roomy(t)
	repo.Intercept(chartrepo.BasicAuth("ada", "right"))
	running, owner := start(t, options), askWith(t, repo.URL, login("right"))
	running.resolves(owner, cached, "1.0.0")

	// In an outage only the cache can answer.
	repo.Intercept(chartrepo.Status(http.StatusServiceUnavailable))
	for _, sources := range []subject{running, start(t, options)} {
		sources.resolves(owner, anew, "1.0.0")
		for _, stranger := range []Request{ask(repo.URL, ""), askWith(t, repo.URL, login("wrong"))} {
			sources.fails(stranger, Freshness{LastGood: true}, refusal(Unreachable, PartURL, "503"))
			if sources.Remembered(t.Context(), stranger, "1.0.0") != nil {
				t.Error("a stranger got the stored archive")
			}
		}
	}
}

func TestAPrivateCA(t *testing.T) {
	ca := testcerts.NewCA()
	repo, sources := serve(t, ca.Server(), "1.0.0"), start(t, roomy(t))
	sources.resolves(askWith(t, repo.URL, secret{"ca.crt": ca.Certificate}), cached, "1.0.0")
	untrusted := refusal(Unreachable, PartURL, "put that in ca.crt")
	sources.fails(ask(repo.URL, ""), cached, untrusted)
	sources.fails(askWith(t, repo.URL, secret{"ca.crt": testcerts.NewCA().Certificate}), cached, untrusted)
}

func TestAClientCertificate(t *testing.T) {
	ca := testcerts.NewCA()
	config, client := ca.Server(), ca.Issue()
	config.ClientAuth = tls.RequireAndVerifyClientCert
	repo, sources := serve(t, config, "1.0.0"), start(t, roomy(t))
	sources.resolves(askWith(t, repo.URL, secret{"ca.crt": ca.Certificate, "tls.crt": client.Certificate, "tls.key": client.Key}), cached, "1.0.0")
	// This must not ride on the connection that the certificate has opened.
	sources.fails(askWith(t, repo.URL, secret{"ca.crt": ca.Certificate}), cached, refusal(Denied, PartCredentials, "asks for a client certificate"))
}

func redirectTo(address string) chartrepo.Interceptor {
	return func(w http.ResponseWriter, request *http.Request) bool {
		http.Redirect(w, request, address+request.URL.Path, http.StatusFound)
		return true
	}
}

func TestCredentialsGoToAnotherHostOnlyWhenPassed(t *testing.T) {
	ca := testcerts.NewCA()
	client, data := ca.Issue(), login("right")
	data["ca.crt"], data["tls.crt"], data["tls.key"] = ca.Certificate, client.Certificate, client.Key
	listed := func(address string) chartrepo.Interceptor { return withIndex(listing(address+"/web-1.0.0.tgz", "")) }
	for name, c := range map[string]struct {
		pointTo func(address string) chartrepo.Interceptor
		pass    bool
	}{
		"named by the index":         {listed, false},
		"named by the index, passed": {listed, true},
		"after a redirect":           {redirectTo, false},
		"after a redirect, passed":   {redirectTo, true},
	} {
		t.Run(name, func(t *testing.T) {
			config := ca.Server()
			config.ClientAuth = tls.VerifyClientCertIfGiven
			home, other := serve(t, ca.Server()), serve(t, config, "1.0.0")
			home.Intercept(c.pointTo(other.URL))
			other.Intercept(func(_ http.ResponseWriter, request *http.Request) bool {
				_, _, password := request.BasicAuth()
				if certificate := len(request.TLS.PeerCertificates) > 0; password != c.pass || certificate != c.pass {
					t.Errorf("%s got the password: %t, and the certificate: %t", request.URL, password, certificate)
				}
				return false
			})
			request := askWith(t, home.URL, data)
			request.PassCredentials = c.pass
			start(t, roomy(t)).resolves(request, cached, "1.0.0")
		})
	}
}

func TestAnotherHostThatWantsCredentialsNamesTheWayOut(t *testing.T) {
	home, other := serve(t, nil), serve(t, nil, "1.0.0")
	home.Intercept(withIndex(listing(other.URL+"/web-1.0.0.tgz", "")))
	other.Intercept(chartrepo.BasicAuth("ada", "right"))
	start(t, roomy(t)).fails(askWith(t, home.URL, login("right")), cached, refusal(Denied, PartCredentials, "passCredentials"))
}

func TestATokenInTheQueryStaysAtHome(t *testing.T) {
	const token = "hunter2"
	home, other := serve(t, nil), serve(t, nil, "1.0.0")
	other.Intercept(func(_ http.ResponseWriter, request *http.Request) bool {
		if strings.Contains(request.URL.String()+request.Referer(), token) {
			t.Errorf("another host was asked for %s with the referer %q", request.URL, request.Referer())
		}
		return false
	})
	home.Intercept(redirectTo(other.URL))
	request := ask(home.URL+"?token="+token, "")
	start(t, roomy(t)).resolves(request, cached, "1.0.0")

	for _, failing := range []chartrepo.Interceptor{
		chartrepo.Status(http.StatusForbidden), files(map[string]string{"/index.yaml?token=" + token: "<html>"}), redirectTo(home.URL),
		func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) },
	} {
		home.Intercept(failing)
		if _, err := start(t, roomy(t)).Resolve(t.Context(), request, cached); err == nil || strings.Contains(err.Message, token) {
			t.Errorf("got %v, want a failure without the token", err)
		}
	}
}
