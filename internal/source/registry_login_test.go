package source

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/ociregistry"
	"github.com/helmward/helmward/test/testcerts"
)

func with(t *testing.T, request Request, data secret) Request {
	t.Helper()
	request.Credentials = askWith(t, "", data).Credentials
	return request
}

func dockerLogin(host string) secret {
	return secret{".dockerconfigjson": fmt.Appendf(nil, `{"auths":{%q:{"auth":%q}}}`, host, base64.StdEncoding.EncodeToString([]byte("ada:right")))}
}

func TestRegistryLogins(t *testing.T) {
	for name, require := range map[string]func(*ociregistry.Registry, string, string){
		"basic": (*ociregistry.Registry).RequireBasic, "token": (*ociregistry.Registry).RequireToken,
	} {
		t.Run(name, func(t *testing.T) {
			registry, sources := serveOCI(t, nil, "1.0.0"), start(t, roomy(t))
			require(registry, "ada", "right")
			ambient := t.TempDir()
			t.Setenv("DOCKER_CONFIG", ambient)
			if err := os.WriteFile(filepath.Join(ambient, "config.json"), dockerLogin(registry.Host)[".dockerconfigjson"], 0o600); err != nil {
				t.Fatal(err)
			}
			request := askOCI(registry, "")
			for _, data := range []secret{login("right"), dockerLogin(registry.Host), dockerLogin("https://" + registry.Host + "/v1/")} {
				sources.resolves(with(t, request, data), cached, "1.0.0")
			}
			// None of these may ride on the tokens that are now at hand.
			sources.fails(request, cached, refusal(Denied, PartCredentials, "401 Unauthorized; name a Secret"))
			sources.fails(with(t, request, login("wrong")), cached, refusal(Denied, PartCredentials, "401"))
			sources.fails(with(t, request, dockerLogin("other.invalid")), cached, refusal(Denied, PartCredentials, "has no entry for "+registry.Host))

			// Tokens lapse.
			require(registry, "ada", "right")
			sources.resolves(with(t, request, login("right")), anew, "1.0.0")

			if _, _, err := sources.Probe(t.Context(), with(t, request, login("right")).Location, cached); err != nil {
				t.Error(err)
			}
			if _, _, err := sources.Probe(t.Context(), with(t, request, login("wrong")).Location, cached); err == nil || err.Kind != Denied {
				t.Errorf("a wrong login gave %v", err)
			}
			if _, _, err := sources.Probe(t.Context(), request.Location, cached); (err != nil) != (name == "basic") {
				t.Errorf("no login gave %v", err)
			}
		})
	}
}

func TestTheNamesOfDockerHubAreOne(t *testing.T) {
	credentials := askWith(t, "", dockerLogin("https://"+dockerHub[1]+"/v1/")).Credentials
	if got := credentials.registryLogin(t.Context(), dockerHub[0]); got.Username != "ada" {
		t.Errorf("got the user %q", got.Username)
	}
}

func TestProbingWhatIsNoRegistry(t *testing.T) {
	registry := serveOCI(t, nil)
	registry.Intercept(chartrepo.Status(http.StatusNotFound))
	if _, _, err := start(t, roomy(t)).Probe(t.Context(), askOCI(registry, "").Location, cached); err == nil || !strings.Contains(err.Message, "not an OCI registry") {
		t.Errorf("got %v", err)
	}
}

func TestARegistryIsReachedWithTLSUnlessToldOtherwise(t *testing.T) {
	ca := testcerts.NewCA()
	secure, plain, sources := serveOCI(t, ca.Server(), "1.0.0"), serveOCI(t, nil, "1.0.0"), start(t, roomy(t))
	request := askOCI(plain, "")
	request.PlainHTTP = false
	sources.fails(request, cached, refusal(Unreachable, PartURL, "plainHTTP: true"))

	request.URL = secure.URL
	sources.fails(request, cached, refusal(Unreachable, PartURL, "put that in ca.crt"))
	request = with(t, request, secret{"ca.crt": ca.Certificate})
	sources.resolves(request, cached, "1.0.0")

	secure.Intercept(redirectTo("http://" + plain.Host))
	sources.fails(request, anew, refusal(Invalid, PartURL, "without TLS"))
	if pages := plain.Requests("tags"); pages != 0 {
		t.Errorf("plain HTTP was used %d times", pages)
	}
}

func TestATokenStaysAtItsRegistry(t *testing.T) {
	registry, storage := serveOCI(t, nil, "1.0.0"), serve(t, nil, "1.0.0")
	registry.RequireToken("ada", "right")
	redirect := func(address string) chartrepo.Interceptor {
		return func(w http.ResponseWriter, request *http.Request) bool {
			http.Redirect(w, request, address, http.StatusTemporaryRedirect)
			return true
		}
	}
	registry.Intercept(only("/blobs/", redirect(storage.URL+"/first?signature=hunter2")))
	storage.Intercept(func(w http.ResponseWriter, request *http.Request) bool {
		if given := request.Header.Get("Authorization"); given != "" {
			t.Errorf("%s got %s", request.URL, given)
		}
		return only("/first", redirect("/web-1.0.0.tgz"))(w, request)
	})
	request := with(t, askOCI(registry, ""), login("right"))
	start(t, roomy(t)).resolves(request, cached, "1.0.0")

	for _, failing := range []chartrepo.Interceptor{
		chartrepo.Status(http.StatusForbidden), saying("x"), func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) },
	} {
		storage.Intercept(failing)
		if _, err := start(t, roomy(t)).Resolve(t.Context(), request, cached); err == nil || strings.Contains(err.Message, "hunter2") {
			t.Errorf("got %v, want a failure without the signature", err)
		}
	}
}
