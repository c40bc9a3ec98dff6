package transport_test

import (
	"net/http"
	"os"
	"os/exec"
	"testing"

	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/sourcetest"
)

// net/http reads the proxy variables once in a process, so the test runs itself again as the client. The host name
// is one that only the proxy knows, as loopback hosts are never proxied.
func TestProxyVariables(t *testing.T) {
	const asClient = "HELMWARD_TEST_PROXY_CLIENT"
	if os.Getenv(asClient) != "" {
		sourcetest.Start(
			t,
			sourcetest.Roomy(t),
		).Resolves(
			sourcetest.AskWith(t, "http://charts.invalid", sourcetest.Login("right")),
			sourcetest.Cached,
			"1.0.0",
		)
		return
	}

	proxy := sourcetest.Serve(t, nil, "1.0.0")
	// Only behind a proxy can a test use a default port, which must count as the same origin when written out.
	index, refuses := sourcetest.Listing(
		"http://charts.invalid:80/web-1.0.0.tgz",
		"",
	), chartrepo.BasicAuth(
		"ada",
		"right",
	)
	serveIndex := sourcetest.Files(map[string]string{"/index.yaml": index})
	proxy.Intercept(func(w http.ResponseWriter, request *http.Request) bool {
		if request.URL.Hostname() != "charts.invalid" {
			t.Errorf("%s is not a request to a proxy", request.RequestURI)
		}
		return refuses(w, request) || serveIndex(w, request)
	})

	client := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	client.Env = append(
		os.Environ(),
		asClient+"=1",
		"HTTP_PROXY="+proxy.URL,
		"http_proxy="+proxy.URL,
		"NO_PROXY=",
		"no_proxy=",
	)
	if output, err := client.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	sourcetest.ExpectRequests(t, proxy, 1, 1)
}
