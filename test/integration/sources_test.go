package integration

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/gitserver"
	"github.com/helmward/helmward/test/ociregistry"
	"github.com/helmward/helmward/test/testcerts"
	"github.com/helmward/helmward/test/testchart"
)

var _ = Describe("An OCI registry", func() {
	var registry *ociregistry.Registry
	manifestPolls := func() {
		Eventually(registry.Requests).WithArguments("manifests").Should(BeNumerically(">=", registry.Requests("manifests")+2))
	}

	It("is followed through a range, with a token and a Docker configuration, and polled without downloads", func() {
		ca := testcerts.NewCA()
		registry = ociregistry.Start(ca.Server())
		DeferCleanup(registry.Close)
		registry.RequireToken("robot", "hunter2")
		registry.PushAs("app", "1.0.0_up2", app("1.0.0+up2").Archive())
		login := func(password string) {
			auth := base64.StdEncoding.EncodeToString([]byte("robot:" + password))
			put(secret("pull", "ca.crt", string(ca.Certificate), ".dockerconfigjson", `{"auths":{"`+registry.Host+`":{"auth":"`+auth+`"}}}`))
		}
		chart := "chart: {repository: " + registry.URL + ", chartPullSecret: {name: pull}}"
		login("wrong")
		refused(release("web", chart), "spec.chart.chartPullSecret.name")
		login("hunter2")
		refused(release("web", chart, "chart: {version: ^7}"), "spec.chart.version", "1.0.0+up2")
		refused(release("web", chart, "chart: {name: absent}"), "spec.chart.name")
		deploy("web", chart)
		downloads := registry.Requests("blobs")
		manifestPolls()
		Expect(registry.Requests("blobs")).To(Equal(downloads))
		registry.PushAs("app", "v1.1.0", app("v1.1.0").Archive())
		explained("web", v1.CauseChartChanged, "chart 1.0.0+up2 to v1.1.0")
		manifestPolls()
		Expect(revisions("web")()).To(Equal(twice))
	})

	It("is spoken to in plain HTTP only when a ChartSource says so, and mirrors a repository with no revision", func() {
		registry = ociregistry.Start(nil)
		DeferCleanup(registry.Close)
		registry.Push(app("1.0.0").Archive())
		deploy("web")
		Expect(tryEdit("web", "chart: {repository: "+registry.URL+"}")).To(MatchError(containing("spec.chart.repository", "plainHTTP")))
		create(chartSource("charts", "{url: "+registry.URL+", plainHTTP: true}"))
		edit("web", "chart: {repository: null, sourceRef: {name: charts}}")
		ready("web")
		Eventually(sourceReady("charts")).Should(HavePrefix("True"))
		manifestPolls()
		Expect(revisions("web")()).To(Equal(once))
	})
})

var _ = Describe("A Git repository", func() {
	var server *gitserver.Server
	fromGit := func(url, rest string) string {
		return fmt.Sprintf(`chart: {repository: "", name: "", version: "", git: %q, %s}`, url, rest)
	}
	gitPolls := func() { Eventually(server.Polls).Should(BeNumerically(">=", server.Polls()+2)) }
	declaring := func(dependencies string) testchart.Chart {
		return app("1.0.0").With("Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.0.0\ndependencies: "+dependencies+"\n")
	}
	BeforeEach(func() {
		server = gitserver.Start(GinkgoT().TempDir(), nil)
		DeferCleanup(server.Close)
	})

	It("upgrades for a template and for a library, and not for a README", func() {
		server.RequireBasic("robot", "hunter2")
		create(secret("login", "username", "robot", "password", "hunter2"))
		first := server.Commit(testchart.Chart{"README.md": "one"}.
			Including("charts/app", declaring("[{name: lib, version: 1.0.0, repository: 'file://../lib'}]")).
			Including("charts/lib", testchart.Chart{"Chart.yaml": "apiVersion: v2\nname: lib\nversion: 1.0.0\ntype: library\n", "templates/_a.tpl": "one"}))
		chart := fromGit(server.URL, "path: charts/app, secretRef: {name: login}")
		deploy("web", chart)
		deploy("second", chart)
		Expect(get("web").Status.Revision).To(Equal(first))
		Expect(events("web")()).To(onlyTheInstall)
		gitPolls()
		Expect(server.Fetches()).To(Equal(2), "once by the webhook, and once by the reconciler")

		server.Commit(map[string]string{"README.md": "two"})
		Eventually(server.Fetches).Should(Equal(3))
		gitPolls()
		Expect(revisions("web")()).To(Equal(once))
		commit := server.Commit(map[string]string{"charts/app/templates/_more.tpl": "more"})
		explained("web", v1.CauseChartChanged, "chart 1.0.0 has new content at commit "+commit[:12])
		server.Commit(map[string]string{"charts/lib/templates/_a.tpl": "two"})
		Eventually(revisions("web")).Should(HaveSuffix("3 deployed"))
		restartReconciler()
		gitPolls()
		Expect(revisions("web")()).To(HaveSuffix("3 deployed"))
	})

	It("is reached over SSH, by a tag and by a commit, only with known_hosts", func() {
		first := server.Commit(app("1.0.0"))
		server.Commit(app("1.1.0"))
		server.Git("tag", "--annotate", "--message=release", "v1.1")
		server.Commit(app("1.2.0"))
		put(secret("key", "identity", server.Identity))
		refused(release("web", fromGit(server.SSHURL, "path: ., secretRef: {name: key}")), "spec.chart.secretRef", "known_hosts")
		put(secret("key", "identity", server.Identity, "known_hosts", server.KnownHosts))
		create(chartSource("charts", "{url: '"+server.SSHURL+"', secretRef: {name: key}}"))
		deploy("web", fromSource, `chart: {name: "", version: "", path: ., ref: v1.1}`)
		Expect(shown("web", "version")()).To(Equal("1.1.0"))
		edit("web", "chart: {ref: '"+first+"'}")
		Eventually(shown("web", "version")).Should(Equal("1.0.0"))
	})

	It("gives chartFileRef any file of the commit", func() {
		server.Commit(testchart.Chart{"env/prod.yaml": "port: 80"}.Including("app", app("1.0.0").With(".helmignore", "values-*").With("values-prod.yaml", "message: one")))
		deploy("web", fromGit(server.URL, "path: app"), "valuesFrom: [{chartFileRef: {path: values-prod.yaml}}, {chartFileRef: {path: ../env/prod.yaml}}]")
		Expect(shown("web", "values")()).To(MatchJSON(`{"message": "one", "port": 80}`))
		server.Commit(map[string]string{"app/values-prod.yaml": "message: two"})
		explained("web", v1.CauseSpecChanged, "values changed: message")
		Expect(tryEdit("web", "valuesFrom: [{chartFileRef: {path: ../../outside}}]")).To(MatchError(ContainSubstring("spec.valuesFrom[0].chartFileRef.path")))
	})

	It("is checked at admission", func() {
		server.Commit(testchart.Chart{}.Including("charts/app", app("1.0.0")))
		refused(release("web", fromGit(server.URL, "path: charts/app, ref: mian")), "spec.chart.ref", "main")
		refused(release("web", fromGit(server.URL, "path: charts/ap")), "spec.chart.path", "charts/app")
		refused(release("web", fromGit(server.URL, "path: ../outside")), "spec.chart.path")
		refused(release("web", fromGit(server.URL, "path: charts/app, ref: main"), "chart: {version: 1.x}"), "spec.chart.version", "ref")
		refused(release("web", fromGit("/var/lib/repository", "path: .")), "spec.chart.git")
	})

	It("gets a private dependency through a ChartSource, unless told to skip that", func() {
		publish(testchart.New("part", "2.0.0").With("templates/configmap.yaml", "apiVersion: v1\nkind: Secret\nmetadata: {name: part}\n"))
		repo.Intercept(chartrepo.BasicAuth("robot", "hunter2"))
		server.Commit(declaring("[{name: part, version: 2.x, repository: '" + repo.URL + "'}]"))
		refused(release("web", fromGit(server.URL, "path: .")), "spec.chart.path", "part", "401")
		refused(release("web", fromGit(server.URL, "path: ., skipDepUpdate: true")), "part")
		create(secret("login", "username", "robot", "password", "hunter2"), chartSource("charts", "secretRef: {name: login}"))
		deploy("web", fromGit(server.URL, "path: ."))
		Expect(exists("part", &corev1.Secret{})()).To(BeTrue())
		restartWebhook("--update-chart-deps=false")
		refused(release("other", fromGit(server.URL, "path: .")), "lacks part")
	})

	It("leaves the release alone in an outage and after a bad commit", func() {
		server.Commit(app("1.0.0"))
		deploy("web", fromGit(server.URL, "path: ."))
		server.Intercept(chartrepo.Status(http.StatusBadGateway))
		ready("web", "unreachable")
		edit("web", "values: {message: edited}")
		ready("web", "revision 2")
		restartReconciler()
		Eventually(condition("web", v1.ConditionChartFetched)).Should(containing("False", "502"))
		server.Commit(map[string]string{"Chart.yaml": "name: [broken"})
		server.Intercept(nil)
		notReady("web", v1.ReasonInvalidChart, "Chart.yaml")
		Expect(revisions("web")()).To(Equal(twice))
	})
})

var _ = Describe("A pinned chart digest", func() {
	It("refuses other content, and keeps it from being deployed later", func() {
		deploy("web")
		digest := get("web").Status.ChartDigest
		Expect(tryEdit("web", "chart: {digest: 'sha256:"+strings.Repeat("0", 64)+"'}")).To(MatchError(containing("spec.chart.digest", digest)))
		edit("web", "chart: {digest: '"+digest+"'}")
		publish(app("1.0.0").With("values.yaml", "message: tampered"))
		notReady("web", "spec.chart.digest")
		settlesAt("web", once)
	})
})

var _ = Describe("A ChartSource of another namespace", func() {
	It("serves the namespaces that it selects, for as long as it does", func() {
		shared := chartSource("charts", "")
		shared.Namespace = newNamespace()
		create(shared)
		DeferCleanup(func() { Expect(cluster.Delete(ctx, shared)).To(Succeed()) })
		chart := `{interval: 1h, chart: {repository: "", sourceRef: {name: charts, namespace: ` + shared.Namespace + `}}}`
		refused(release("web", chart), "spec.chart.sourceRef.namespace", "allowedNamespaces")
		must(cluster.Kubectl("", "patch", "chartsource", "charts", "--namespace", shared.Namespace, "--type=merge",
			`--patch={"spec":{"allowedNamespaces":{"matchLabels":{"charts":"yes"}}}}`))
		refused(release("web", chart), "allowedNamespaces")
		kubectl("label", "namespace", namespace, "charts=yes")
		deploy("web", chart)
		kubectl("label", "namespace", namespace, "charts-")
		notReady("web", v1.ReasonAccessDenied)
		Expect(revisions("web")()).To(Equal(once))
	})
})
