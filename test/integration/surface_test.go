package integration

import (
	"crypto/tls"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/compat"
	"github.com/helmward/helmward/test/testbed"
)

// keepsReleased fails if a released fact of this kind is not among today's. See package compat.
func keepsReleased(kind compat.Kind, today compat.Surface) {
	GinkgoHelper()
	const releasedFile = "../compat/testdata/released.txt"
	if compat.Recording() {
		Expect(compat.Record(releasedFile, today, kind)).To(Succeed())
	}
	Expect(compat.Check(releasedFile, today, kind)).To(Succeed())
}

// servedMetrics makes every metric have a series, and returns what the two processes then serve.
func servedMetrics() compat.Surface {
	GinkgoHelper()
	enact(policyOf(`{action: Audit, requirePinnedVersion: true}`))
	deploy("web", "driftDetection: {mode: warn}")
	kubectl("delete", "configmap", "web")
	Eventually(condition("web", v1.ConditionDrifted)).Should(HavePrefix("True"))
	Eventually(func() []v1.Violation { return get("web").Status.Violations }).ShouldNot(BeEmpty())
	edit("web", "{gates: {approval: Always}, values: {message: held}}")
	Eventually(condition("web", v1.ConditionPending)).Should(HavePrefix("True"))
	// The gauges come from the reconciler's cache, which has the status by the time of its next pass.
	polls()
	return slices.Concat(must(compat.Metrics(scrape(reconciler))), must(compat.Metrics(scrape(webhook.Program))))
}

// servedRoutes returns those of the routes below that answer. A server cannot be asked for its routes, so a new one
// has to be listed here to become a promise.
func servedRoutes(listen, receiver, reconcilerPprof, webhookPprof string) compat.Surface {
	GinkgoHelper()
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: webhook.CA.Pool()}}
	defer transport.CloseIdleConnections()
	answers := func(url, route string) bool {
		method, path, _ := strings.Cut(route, " ")
		response, err := transport.RoundTrip(must(http.NewRequestWithContext(ctx, method, url+path, nil)))
		Expect(err).NotTo(HaveOccurred())
		Expect(response.Body.Close()).To(Succeed())
		return response.StatusCode != http.StatusNotFound && response.StatusCode != http.StatusMethodNotAllowed
	}
	var served compat.Surface
	for _, server := range []struct {
		name, url string
		routes    []string
	}{
		{"reconciler --health-addr", reconciler.Health, []string{"GET /healthz", "GET /readyz"}},
		{"reconciler --metrics-addr", reconciler.Metrics, []string{"GET /metrics"}},
		{"reconciler --pprof-addr", "http://" + reconcilerPprof, []string{"GET /debug/pprof/"}},
		{"reconciler --listen", "http://" + listen, []string{"GET /healthz", "GET /metrics", "POST /api/v1/sync-git"}},
		{"reconciler --receiver-addr", "http://" + receiver, []string{"POST /hooks/namespace/name"}},
		{"webhook --health-addr", webhook.Health, []string{"GET /healthz", "GET /readyz"}},
		{"webhook --metrics-addr", webhook.Metrics, []string{"GET /metrics"}},
		{"webhook --pprof-addr", "http://" + webhookPprof, []string{"GET /debug/pprof/"}},
		{"webhook --listen", "https://" + webhook.Address, []string{
			"POST /mutate-helmrelease", "POST /validate-helmrelease", "POST /validate-chartsource",
			"POST /validate-helmreleasepolicy", "POST /announce-helmrelease",
			"POST /mutate-helmreleaseapproval", "POST /validate-helmreleaseapproval",
		}},
	} {
		Expect(answers(server.url, "POST /no-such-route")).To(BeFalse(),
			"%s answers every path, so a route that is gone would go unnoticed", server.name)
		for _, route := range server.routes {
			if answers(server.url, route) {
				served.Add(compat.Route, server.name+" "+route, "")
			}
		}
	}
	return served
}

var _ = Describe("The released surface", func() {
	// One spec checks both kinds, as two could run at once and write the same file when recording.
	It("keeps every route, and every metric with its type and labels", func() {
		listen, reconcilerPprof, webhookPprof := testbed.FreeAddress(), testbed.FreeAddress(), testbed.FreeAddress()
		receiver := testbed.FreeAddress()
		events := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
		defer events.Close()
		restartReconciler("--listen="+listen, "--receiver-addr="+receiver, "--pprof-addr="+reconcilerPprof, "--events-addr="+events.URL)
		restartWebhook("--pprof-addr=" + webhookPprof)
		// The routes come first, as a request to the receiver gives its metric a series.
		keepsReleased(compat.Route, servedRoutes(listen, receiver, reconcilerPprof, webhookPprof))
		keepsReleased(compat.Metric, servedMetrics())
	})
})
