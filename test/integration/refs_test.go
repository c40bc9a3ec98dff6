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

var _ = Describe("A range over Git tags", func() {
	var (
		server *gitserver.Server
		chart  string
	)
	tag := func(name string, files map[string]string) {
		server.Commit(files)
		server.Git("tag", name)
	}
	BeforeEach(func() {
		server = gitserver.Start(GinkgoT().TempDir(), nil)
		DeferCleanup(server.Close)
		chart = fmt.Sprintf(`chart: {repository: "", name: "", git: %q, path: .}`, server.URL)
		tag("v1.0.0", app("1.0.0"))
	})

	It("never deploys a tag that was deleted while it was too new", func() {
		deploy("web", chart, "gates: {minimumAge: 1h}")
		tag("v1.1.0", app("1.1.0"))
		heldBy("web", v1.ReasonTooNew)
		tag("v1.1.1", app("1.1.1"))
		server.Git("tag", "--delete", "v1.1.0")
		Eventually(func() *v1.PendingChange { return get("web").Status.Pending }).Should(HaveField("ChartVersion", "1.1.1"))
		edit("web", "gates: {minimumAge: 1s}")
		ready("web", "app 1.1.1", "revision 2")
	})

	It("stays at a deleted tag that a ref has deployed", func() {
		tag("v1.1.0", app("1.1.0"))
		deploy("web", chart, `chart: {version: "", ref: v1.1.0}`)
		edit("web", `chart: {version: "1.x", ref: ""}`)
		Eventually(kubectl).WithArguments("get", "secrets", "--selector=helmward.io/source-tag=v1.1.0").Should(ContainSubstring("sh.helm.release"))
		server.Git("tag", "--delete", "v1.1.0")
		ready("web", "no longer offers app 1.1.0")
		Expect(revisions("web")()).To(Equal(once))
	})

	It("keeps the values beside the chart when their tag is deleted", func() {
		files := map[string]string{"prod.yaml": "message: old"}
		for name, content := range app("1.0.0") {
			files["app/"+name] = content
		}
		tag("v1.1.0", files)
		tag("v1.2.0", map[string]string{"prod.yaml": "message: new"})
		deploy("web", chart, "{chart: {path: app}, valuesFrom: [{chartFileRef: {path: ../prod.yaml}}]}")
		server.Git("tag", "--delete", "v1.2.0")
		ready("web", "no longer offers")
		Eventually(server.Polls).Should(BeNumerically(">=", server.Polls()+3))
		Expect(revisions("web")()).To(Equal(once))
		Expect(shown("web", "message")()).To(Equal("new"))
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
		ready("web", "its source is unreachable")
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
