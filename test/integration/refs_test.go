package integration

import (
	"fmt"
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/gitserver"
	"github.com/helmward/helmward/test/sourcetest"
)

var _ = Describe("A ref in a registry", func() {
	It("follows a tag wherever that goes, and pins a digest", func() {
		registry := serveRegistry()
		registry.PushAs("app", "stable", app("2.0.0").Archive())
		first := registry.Digest("app", "stable")
		refused(release("web", fromSource, "chart: {ref: stable}"), "spec.chart.version", "remove one of the two")
		refused(release("web", fromSource, `chart: {version: "", ref: stabel}`), "spec.chart.ref", "stabel")
		deploy("web", fromSource, `chart: {version: "", ref: stable}`)
		Expect(get("web").Status.Revision).To(Equal(first))
		registry.PushAs("app", "stable", app("1.5.0").Archive())
		ready("web", "app 1.5.0", "revision 2")

		enact(policyOf("requirePinnedVersion: true"))
		Expect(tryEdit("web", "values: {message: edited}")).To(MatchError(ContainSubstring("requirePinnedVersion")))
		edit("web", "chart: {ref: '"+first+"'}")
		ready("web", "app 2.0.0", "revision 3")
	})
})

var _ = Describe("Values from another Git repository", func() {
	const fromFile = "valuesFrom: [{sourceFileRef: {sourceRef: {name: settings}, ref: main, path: prod/values.yaml}}]"
	var server *gitserver.Server
	BeforeEach(func() {
		server = gitserver.Start(GinkgoT().TempDir(), nil)
		DeferCleanup(server.Close)
		server.RequireBasic("org", "hunter2")
		server.Commit(map[string]string{"prod/values.yaml": "message: one"})
		withUser := "http://org@" + server.URL[len("http://"):]
		create(secret("login", "password", "hunter2"), chartSource("settings", "{url: '"+withUser+"', secretRef: {name: login}}"))
	})

	It("upgrade a release when they change, and never go back to an older answer on disk", func() {
		folder := "--cache-dir=" + GinkgoT().TempDir()
		restartReconciler(folder)
		deploy("web", fromFile)
		restartReconciler()
		server.Commit(map[string]string{"README.md": "no values"})
		Eventually(server.Polls).Should(BeNumerically(">=", server.Polls()+3))
		Expect(revisions("web")()).To(Equal(once))
		server.Commit(map[string]string{"prod/values.yaml": "message: two"})
		explained("web", v1.CauseSpecChanged, "values changed: message")

		server.Intercept(chartrepo.Status(http.StatusBadGateway))
		restartReconciler(folder)
		notReady("web", v1.ReasonSourceUnreachable, "may be older than what is deployed")
		server.Intercept(nil)
		ready("web")
		Expect(revisions("web")()).To(Equal(twice))
	})

	It("are subject to policies", func() {
		enact(policyOf(fmt.Sprintf("{allowedSources: [%q], requirePinnedVersion: true}", repo.URL)))
		polled := server.Polls()
		refused(release("web", fromFile, "{interval: 1h, chart: {version: 1.0.0}}"),
			"spec.valuesFrom[0].sourceFileRef.sourceRef.name", "allowedSources", "name a Git commit for the values")
		Expect(server.Polls()).To(Equal(polled))
	})
})

var _ = Describe("An index with a wrong digest", func() {
	It("leaves a running release Ready, also after a restart, and is outranked by a pin", func() {
		deploy("web")
		digest := get("web").Status.ChartDigest
		repo.Intercept(sourcetest.WithIndex("apiVersion: v1\nentries:\n  app: [{version: 1.0.0, urls: [app-1.0.0.tgz], digest: 0123abcd}]"))
		restartReconciler()
		edit("web", "values: {message: edited}")
		ready("web", "revision 2")
		Eventually(func() error { _, err := apply(release("other"), "--dry-run=server"); return err }).
			Should(MatchError(ContainSubstring("the index says 0123abcd")))
		deploy("other", "chart: {digest: '"+digest+"'}")
		publish(app("1.0.0").With("values.yaml", "message: tampered"))
		notReady("web", v1.ReasonInvalidChart, "the index says 0123abcd")
		Expect(revisions("web")()).To(Equal(twice))
	})
})
