package issuer_test

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/source"
	"github.com/helmward/helmward/internal/source/issuer"
	"github.com/helmward/helmward/internal/source/transport"
	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/gitserver"
	"github.com/helmward/helmward/test/sourcetest"
	"github.com/helmward/helmward/test/testchart"
)

func TestATokenGoesOnlyToTheHostsOfItsCloud(t *testing.T) {
	own := map[v1.CloudProvider][]string{
		v1.CloudAWS: {
			"123456789012.dkr.ecr.eu-west-1.amazonaws.com", "123456789012.dkr.ecr-fips.us-gov-west-1.amazonaws.com",
			"123456789012.dkr.ecr.cn-north-1.amazonaws.com.cn", "123456789012.dkr-ecr.us-east-1.on.aws",
		},
		v1.CloudGCP:   {"europe-west1-docker.pkg.dev", "gcr.io", "eu.gcr.io"},
		v1.CloudAzure: {"shop.azurecr.io", "Shop.azurecr.cn", "shop.westeurope.geo.azurecr.io"},
	}
	allows := func(provider v1.CloudProvider, scheme, host string) bool {
		return (&issuer.Cloud{Provider: provider}).CheckHost(&url.URL{Scheme: scheme, Host: host}) == nil
	}
	for provider := range own {
		for owner, hosts := range own {
			for _, host := range hosts {
				if allows(provider, "https", host) != (owner == provider) || allows(provider, "https", host+":443") != (owner == provider) {
					t.Errorf("%s is wrong about %s", provider, host)
				}
				lookalike := host[:strings.LastIndex(host, ".")] + "-" + host[strings.LastIndex(host, ".")+1:]
				for _, other := range []string{host + ".example.com", "example.com/" + host, host + ":8443", lookalike} {
					if allows(provider, "https", other) {
						t.Errorf("%s allows %s", provider, other)
					}
				}
				if allows(provider, "http", host+":443") {
					t.Errorf("%s allows %s without TLS", provider, host)
				}
			}
		}
		for _, host := range []string{"123456789012.dkr.ecr.s3-us-west-2.amazonaws.com", "evilgcr.io", "azurecr.io", "shop.notazurecr.io"} {
			if allows(provider, "https", host) {
				t.Errorf("%s allows %s", provider, host)
			}
		}
	}
}

func newAppKey(t *testing.T) (*rsa.PrivateKey, []byte) {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	return key, pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
}

func TestAGitHubApp(t *testing.T) {
	key, private := newAppKey(t)
	server := gitserver.Start(t.TempDir(), nil)
	t.Cleanup(server.Close)
	commit := server.Commit(testchart.New("web", "1.0.0"))
	var issued atomic.Int64
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		proof := strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer ")
		_, err := jwt.Parse(proof, func(*jwt.Token) (any, error) { return &key.PublicKey, nil },
			jwt.WithValidMethods([]string{"RS256"}), jwt.WithIssuer("42"), jwt.WithIssuedAt(), jwt.WithExpirationRequired())
		switch route := request.Method + " " + request.URL.Path; {
		case err != nil:
			http.Error(w, `{"error":"`+proof+`"}`, http.StatusUnauthorized)
		case route == "GET /api/v3/users/shop/installation":
			_, _ = fmt.Fprint(w, `{"id":7}`)
		case route == "POST /api/v3/app/installations/7/access_tokens":
			token := fmt.Sprint("ghs_", issued.Add(1))
			server.RequireBasic("x-access-token", token)
			w.WriteHeader(http.StatusCreated)
			_, _ = fmt.Fprintf(w, `{"token":%q,"expires_at":%q}`, token, time.Now().Add(time.Hour).UTC().Format(time.RFC3339))
		default:
			http.NotFound(w, request)
		}
	}))
	t.Cleanup(api.Close)
	ask := func(private []byte, name, value string) source.Request {
		return sourcetest.With(t, source.Request{Location: source.Location{Type: v1.SourceTypeGit, URL: server.URL}, Path: "."}, sourcetest.Secret{
			"githubAppID": []byte("42\n"), "githubAppPrivateKey": private, "githubAppBaseURL": []byte(api.URL + "/api/v3/"), name: []byte(value),
		})
	}
	sources, request := sourcetest.Start(t, sourcetest.Roomy(t)), ask(private, "githubAppInstallationID", "7")
	sources.Reaches(request, sourcetest.Anew, commit)
	sources.Reaches(request, sourcetest.Anew, commit)
	if issued.Load() != 1 || source.ThirdParty(request.Location) != api.URL+"/api/v3" {
		t.Errorf("got %d tokens from %q", issued.Load(), source.ThirdParty(request.Location))
	}
	// The next token revokes the first, which is then replaced without another download.
	sources.Reaches(ask(private, "githubAppInstallationOwner", "shop"), sourcetest.Anew, commit)
	fetches := server.Fetches()
	sources.Fails(request, sourcetest.Anew, sourcetest.Refusal(source.Denied, source.PartCredentials, "401"))
	sources.Reaches(request, sourcetest.Anew, commit)
	if server.Fetches() != fetches {
		t.Error("a new token has emptied the cache")
	}

	_, other := newAppKey(t)
	sources.Fails(ask(other, "githubAppInstallationID", "7"), sourcetest.Cached,
		sourcetest.Refusal(source.Denied, source.PartCredentials, "gives no token (401 Unauthorized); check the App's ID and key"))
	sources.Fails(ask([]byte("hunter2"), "githubAppInstallationID", "7"), sourcetest.Cached,
		sourcetest.Refusal(source.Denied, source.PartCredentials, "is not the RSA key"))
	if _, err := source.ReadCredentials(sourcetest.Secret{"githubAppID": []byte("42"), "githubAppPrivateKey": private}); err == nil {
		t.Error("an App with no installation is accepted")
	}
}

func TestTheTokenOfACloudIsNotSentToAnotherTokenService(t *testing.T) {
	elsewhere, registry := sourcetest.Serve(t, nil), sourcetest.ServeOCI(t, nil, "1.0.0")
	registry.Intercept(func(w http.ResponseWriter, request *http.Request) bool {
		w.Header().Set("WWW-Authenticate", `Bearer realm="`+elsewhere.URL+`/token"`)
		return chartrepo.Status(http.StatusUnauthorized)(w, request)
	})
	request := sourcetest.AskOCI(registry, "1.0.0")
	request.Credentials = request.Credentials.IssuedBy(fixedLogin{})
	sourcetest.Start(t, sourcetest.Roomy(t)).Fails(request, sourcetest.Anew,
		sourcetest.Refusal(source.Denied, source.PartCredentials, "goes only to the registry itself"))
	if elsewhere.Requests("token") > 0 {
		t.Error("the other service was called")
	}
}

type fixedLogin struct{}

func (fixedLogin) HashInput() string { return "fixed" }

func (fixedLogin) Issue(context.Context, *http.Client, *url.URL) (transport.Login, *source.Error) {
	return transport.Login{Username: "ada", Password: "hunter2", Expires: time.Now().Add(time.Hour)}, nil
}
