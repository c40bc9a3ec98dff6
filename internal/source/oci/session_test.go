package oci_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/helmward/helmward/internal/source"
	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/ociregistry"
	"github.com/helmward/helmward/test/sourcetest"
	"github.com/helmward/helmward/test/testcerts"
)

func dockerLogin(host string) sourcetest.Secret {
	return sourcetest.Secret{
		".dockerconfigjson": fmt.Appendf(
			nil,
			`{"auths":{%q:{"auth":%q}}}`,
			host,
			base64.StdEncoding.EncodeToString([]byte("ada:right")),
		),
	}
}

func TestRegistryLogins(t *testing.T) {
	for name, require := range map[string]func(*ociregistry.Registry, string, string){
		"basic": (*ociregistry.Registry).RequireBasic, "token": (*ociregistry.Registry).RequireToken,
	} {
		t.Run(name, func(t *testing.T) {
			registry, sources := sourcetest.ServeOCI(t, nil, "1.0.0"), sourcetest.Start(t, sourcetest.Roomy(t))
			require(registry, "ada", "right")
			ambient := t.TempDir()
			t.Setenv("DOCKER_CONFIG", ambient)
			if err := os.WriteFile(
				filepath.Join(ambient, "config.json"),
				dockerLogin(registry.Host)[".dockerconfigjson"],
				0o600,
			); err != nil {
				t.Fatal(err)
			}
			request := sourcetest.AskOCI(registry, "")
			for _, data := range []sourcetest.Secret{
				sourcetest.Login("right"), dockerLogin(registry.Host), dockerLogin("https://" + registry.Host + "/v1/"),
			} {
				sources.Resolves(sourcetest.With(t, request, data), sourcetest.Cached, "1.0.0")
			}
			// None of these may ride on the tokens that are now at hand.
			sources.Fails(
				request,
				sourcetest.Cached,
				sourcetest.Refusal(source.Denied, source.PartCredentials, "401 Unauthorized; name a Secret"),
			)
			sources.Fails(
				sourcetest.With(t, request, sourcetest.Login("wrong")),
				sourcetest.Cached,
				sourcetest.Refusal(source.Denied, source.PartCredentials, "401"),
			)
			sources.Fails(
				sourcetest.With(t, request, dockerLogin("other.invalid")),
				sourcetest.Cached,
				sourcetest.Refusal(source.Denied, source.PartCredentials, "has no entry for "+registry.Host),
			)

			// Tokens lapse.
			require(registry, "ada", "right")
			sources.Resolves(sourcetest.With(t, request, sourcetest.Login("right")), sourcetest.Anew, "1.0.0")

			if _, _, err := sources.Probe(
				t.Context(),
				sourcetest.With(t, request, sourcetest.Login("right")).Location,
				sourcetest.Cached,
			); err != nil {
				t.Error(err)
			}
			if _, _, err := sources.Probe(
				t.Context(),
				sourcetest.With(t, request, sourcetest.Login("wrong")).Location,
				sourcetest.Cached,
			); err == nil ||
				err.Kind != source.Denied {
				t.Errorf("a wrong login gave %v", err)
			}
			if _, _, err := sources.Probe(
				t.Context(),
				request.Location,
				sourcetest.Cached,
			); (err != nil) != (name == "basic") {
				t.Errorf("no login gave %v", err)
			}
		})
	}
}

func TestProbingWhatIsNoRegistry(t *testing.T) {
	registry := sourcetest.ServeOCI(t, nil)
	registry.Intercept(chartrepo.Status(http.StatusNotFound))
	if _, _, err := sourcetest.Start(
		t,
		sourcetest.Roomy(t),
	).Probe(
		t.Context(),
		sourcetest.AskOCI(registry, "").Location,
		sourcetest.Cached,
	); err == nil ||
		!strings.Contains(err.Message, "not an OCI registry") {
		t.Errorf("got %v", err)
	}
}

func TestARegistryIsReachedWithTLSUnlessToldOtherwise(t *testing.T) {
	ca := testcerts.NewCA()
	secure, plain, sources := sourcetest.ServeOCI(
		t,
		ca.Server(),
		"1.0.0",
	), sourcetest.ServeOCI(
		t,
		nil,
		"1.0.0",
	), sourcetest.Start(
		t,
		sourcetest.Roomy(t),
	)
	request := sourcetest.AskOCI(plain, "")
	request.PlainHTTP = false
	sources.Fails(request, sourcetest.Cached, sourcetest.Refusal(source.Unreachable, source.PartURL, "plainHTTP: true"))

	request.URL = secure.URL
	sources.Fails(
		request,
		sourcetest.Cached,
		sourcetest.Refusal(source.Unreachable, source.PartURL, "put that in ca.crt"),
	)
	request = sourcetest.With(t, request, sourcetest.Secret{"ca.crt": ca.Certificate})
	sources.Resolves(request, sourcetest.Cached, "1.0.0")

	secure.Intercept(sourcetest.RedirectTo("http://" + plain.Host))
	sources.Fails(request, sourcetest.Anew, sourcetest.Refusal(source.Invalid, source.PartURL, "without TLS"))
	if pages := plain.Requests("tags"); pages != 0 {
		t.Errorf("plain HTTP was used %d times", pages)
	}
}

func TestATokenStaysAtItsRegistry(t *testing.T) {
	registry, storage := sourcetest.ServeOCI(t, nil, "1.0.0"), sourcetest.Serve(t, nil, "1.0.0")
	registry.RequireToken("ada", "right")
	redirect := func(address string) chartrepo.Interceptor {
		return func(w http.ResponseWriter, request *http.Request) bool {
			http.Redirect(w, request, address, http.StatusTemporaryRedirect)
			return true
		}
	}
	registry.Intercept(sourcetest.Only("/blobs/", redirect(storage.URL+"/first?signature=hunter2")))
	storage.Intercept(func(w http.ResponseWriter, request *http.Request) bool {
		if given := request.Header.Get("Authorization"); given != "" {
			t.Errorf("%s got %s", request.URL, given)
		}
		return sourcetest.Only("/first", redirect("/web-1.0.0.tgz"))(w, request)
	})
	request := sourcetest.With(t, sourcetest.AskOCI(registry, ""), sourcetest.Login("right"))
	sourcetest.Start(t, sourcetest.Roomy(t)).Resolves(request, sourcetest.Cached, "1.0.0")

	for _, failing := range []chartrepo.Interceptor{
		chartrepo.Status(http.StatusForbidden), sourcetest.Saying("x"),
		func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) },
	} {
		storage.Intercept(failing)
		if _, err := sourcetest.Start(
			t,
			sourcetest.Roomy(t),
		).Resolve(
			t.Context(),
			request,
			sourcetest.Cached,
		); err == nil ||
			strings.Contains(err.Message, "hunter2") {
			t.Errorf("got %v, want a failure without the signature", err)
		}
	}
}
