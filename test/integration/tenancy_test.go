package integration

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/gitserver"
)

var _ = Describe("A user who may write only HelmReleases and ChartSources", func() {
	var user, identity string
	applyAs := func(object client.Object) error {
		_, err := apply(object, "--server-side", "--force-conflicts", "--kubeconfig="+identity)
		return err
	}
	patchAs := func(object, spec string) error {
		patch := string(must(yaml.YAMLToJSON([]byte("spec: " + spec))))
		_, err := kubectlWith("", "patch", object, "--type=merge", "--patch="+patch, "--kubeconfig="+identity)
		return err
	}
	allow := func(in, resource, name string) {
		must(cluster.Kubectl("", "create", "role", name, "--namespace", in, "--verb=get", "--resource="+resource, "--resource-name="+name))
		must(cluster.Kubectl("", "create", "rolebinding", name, "--namespace", in, "--role="+name, "--user="+user))
	}
	BeforeEach(func() {
		user = "tenant-" + namespace
		identity = must(cluster.User(user))
		kubectl("create", "role", "releases", "--verb=*", "--resource=helmreleases,chartsources")
		kubectl("create", "rolebinding", "releases", "--role=releases", "--user="+user)
		create(secret("private", "values.yaml", "message: hunter2", "username", "robot", "password", "hunter2"))
		Eventually(applyAs).WithArguments(release("plain")).Should(Succeed())
	})

	It("may not name a Secret, and learns nothing of it, until they may get it", func() {
		other := chartrepo.Start(nil)
		DeferCleanup(other.Close)
		for field, spec := range map[string]string{
			"spec.valuesFrom[0].secretKeyRef.name": "valuesFrom: [{secretKeyRef: {name: private, key: absent, optional: true}}]",
			"spec.valueFileSecrets[0].name":        "valueFileSecrets: [{name: absent}]",
			"spec.chart.secretRef.name":            "{chart: {repository: " + other.URL + ", secretRef: {name: private}}, valuesFrom: [{chartFileRef: {path: a}}]}",
			"spec.chart.chartPullSecret.name":      "chart: {chartPullSecret: {name: private}}",
		} {
			Expect(applyAs(release("web", spec))).To(MatchError(And(containing(field+": Forbidden", user+" may not get Secret"), Not(ContainSubstring("no such")))))
		}
		Expect(applyAs(chartSource("charts", "{url: "+other.URL+", secretRef: {name: private}}"))).To(MatchError(ContainSubstring("spec.secretRef.name: Forbidden")))
		Expect(other.Requests("index.yaml")).To(BeZero())
		allow(namespace, "secrets", "private")
		Eventually(applyAs).WithArguments(release("web", "valuesFrom: [{secretKeyRef: {name: private}}]")).Should(Succeed())
	})

	It("may name a ConfigMap of their own namespace, and one of another only with the right", func() {
		elsewhere := valuesMap("shared", "message: shared")
		elsewhere.Namespace = newNamespace()
		create(valuesMap("own", "message: own"), elsewhere)
		Expect(applyAs(release("web", "valuesFrom: [{configMapKeyRef: {name: own}}]"))).To(Succeed())
		far := "valuesFrom: [{configMapKeyRef: {name: shared, namespace: " + elsewhere.Namespace + "}}]"
		Expect(applyAs(release("web", far))).To(MatchError(ContainSubstring("may not get ConfigMap")))
		allow(elsewhere.Namespace, "configmaps", "shared")
		Eventually(applyAs).WithArguments(release("web", far)).Should(Succeed())
	})

	It("may suspend someone else's release with a Secret, but not point it at a chart of theirs", func() {
		const withSecret = "valuesFrom: [{secretKeyRef: {name: private}}]"
		deploy("web", withSecret)
		Expect(applyAs(release("web", withSecret, "chart: {version: 1.0.0}"))).To(MatchError(ContainSubstring("may not get Secret")))
		Expect(applyAs(release("web", withSecret, "suspend: true"))).To(Succeed())
	})

	It("causes no read of a Secret by an edit that a policy has to judge", func() {
		const withSecret = "valuesFrom: [{secretKeyRef: {name: private}}]"
		deploy("web", withSecret)
		enact(policyOf(`validations:
  - {expression: "values.message != 'hunter2' || release.spec.maxHistory != 3"}
  - {expression: "release.spec.maxHistory != 4"}`))
		Expect(applyAs(release("web", withSecret, "maxHistory: 4"))).To(MatchError(ContainSubstring("validations[1]")))
		refused(release("web", withSecret, "maxHistory: 3"), "validations[0]")
		Expect(applyAs(release("web", withSecret, "maxHistory: 3"))).To(Succeed())
	})

	It("may not keep a Secret's values with resetValues: false, in one step or in several", func() {
		const keeping, denial = "resetValues: false", "spec.resetValues: Forbidden"
		deploy("web", "valuesFrom: [{secretKeyRef: {name: private}}]")
		editAs := func(change string) error { return patchAs("helmrelease/web", change) }
		Expect(editAs("{valuesFrom: null, " + keeping + "}")).To(MatchError(ContainSubstring(denial)))
		Expect(editAs("{valuesFrom: null, suspend: true}")).To(Succeed())
		Expect(editAs("{" + keeping + "}")).To(MatchError(ContainSubstring(denial)))

		By("an administrator dropping the reference, whose values stay")
		edit("web", "{suspend: false, "+keeping+"}")
		ready("web", "revision 2")
		Expect(editAs("{values: {extra: more}}")).To(MatchError(ContainSubstring(denial)))
		allow(namespace, "secrets", "private")
		Eventually(editAs).WithArguments("{values: {extra: more}}").Should(Succeed())
		ready("web", "revision 3")

		By("making the HelmRelease anew")
		Expect(editAs("{deletionPolicy: Orphan}")).To(Succeed())
		remove("web")
		Expect(applyAs(release("web", keeping))).To(MatchError(ContainSubstring(denial)))

		By("keeping values that came from no Secret")
		ready("plain")
		Expect(applyAs(release("plain", keeping, "values: {extra: other}"))).To(Succeed())
		Expect(applyAs(release("new", keeping))).To(Succeed())
	})

	It("may not get at values that were set by hand, by vouching for them or by adopting their release", func() {
		annotateAs := func(name, annotation string) error {
			_, err := kubectlWith("", "annotate", "helmrelease", name, annotation, "--kubeconfig="+identity)
			return err
		}
		const keeping, chartOfTheirs = "resetValues: false", "{suspend: false, chart: {version: 2.x}}"
		chart := packaged(app("1.0.0"))
		publish(app("2.0.0"))
		Expect(applyAs(release("upgraded", keeping))).To(Succeed())
		ready("upgraded")
		helm("upgrade", "upgraded", chart, "--set=message=by-hand")
		Expect(patchAs("helmrelease/upgraded", chartOfTheirs)).To(Succeed())

		Expect(applyAs(release("installed", keeping, chartOfTheirs, "suspend: true"))).To(Succeed())
		Eventually(time.Now).Should(BeTemporally(">", get("installed").CreationTimestamp.Add(time.Second)))
		helm("install", "installed", chart, "--set=message=by-hand")
		Expect(annotateAs("installed", v1.AdoptAnnotation+"=true")).To(Succeed())
		Expect(patchAs("helmrelease/installed", "{suspend: false}")).To(Succeed())

		for name, next := range map[string]string{"upgraded": "revision 3", "installed": "revision 2"} {
			annotation := offeredVouch(name, v1.ConditionStalled)
			Expect(annotateAs(name, annotation)).To(MatchError(containing("may not get Secret", "may not vouch for it")))
			kubectl("annotate", "helmrelease", name, annotation)
			ready(name, next)
			Expect(patchAs("helmrelease/"+name, "{values: {extra: more}}")).To(MatchError(ContainSubstring("may not get Helm's records")))
		}

		By("making the HelmRelease anew, and keeping the values only in a second step")
		Expect(patchAs("helmrelease/upgraded", "{deletionPolicy: Orphan}")).To(Succeed())
		remove("upgraded")
		Expect(applyAs(release("upgraded", "suspend: true"))).To(Succeed())
		Eventually(func() *v1.Vouched { return get("upgraded").Status.Vouched }).ShouldNot(BeNil())
		Expect(patchAs("helmrelease/upgraded", "{"+keeping+"}")).To(MatchError(ContainSubstring("may not get Helm's records")))
	})

	It("may not choose where the charts come from that get a Secret's values", func() {
		const denial = "spec.url: Forbidden"
		theirs := chartrepo.Start(nil)
		DeferCleanup(theirs.Close)
		moved := func(name string) error { return applyAs(chartSource(name, "url: "+theirs.URL)) }
		from := func(name string) string { return `chart: {repository: "", sourceRef: {name: ` + name + `}}` }
		create(chartSource("charts", "{}"), chartSource("harmless", "{}"))
		deploy("open", from("harmless"))
		deploy("web", from("charts"), "valuesFrom: [{secretKeyRef: {name: private}}]")
		Expect(moved("charts")).To(MatchError(And(ContainSubstring(denial), Not(ContainSubstring("private")))))
		Expect(applyAs(chartSource("charts", "{interval: 1m, type: helm, url: "+repo.URL+"/}"))).To(Succeed())
		Expect(moved("harmless")).To(Succeed())
		kubectl("delete", "chartsource", "charts")
		Expect(moved("charts")).To(MatchError(ContainSubstring(denial)))

		By("a dependency that a chart from Git names by an alias")
		create(chartSource("parts", "{}"))
		server := gitserver.Start(GinkgoT().TempDir(), nil)
		DeferCleanup(server.Close)
		server.Commit(map[string]string{
			"whole/Chart.yaml": `{apiVersion: v2, name: whole, version: 1.0.0, dependencies: [{name: app, version: 1.x, repository: "@parts"}]}`,
		})
		deploy("whole", `chart: {repository: "", name: "", version: "", path: whole, git: `+server.URL+`}`, "valuesFrom: [{secretKeyRef: {name: private}}]")
		Expect(moved("parts")).To(MatchError(ContainSubstring(denial)))

		allow(namespace, "secrets", "private")
		Eventually(moved).WithArguments("charts").Should(Succeed())
	})

	It("may shut another namespace out of a ChartSource, but not move the source and let it in again", func() {
		create(chartSource("charts", "allowedNamespaces: {}"))
		far, farSecret := release("far", `chart: {repository: "", sourceRef: {name: charts, namespace: `+namespace+`}}`,
			"{suspend: true, valuesFrom: [{secretKeyRef: {name: far}}]}"), secret("far", "values.yaml", "")
		far.Namespace = newNamespace()
		farSecret.Namespace = far.Namespace
		create(farSecret, far)
		moved := "url: " + repo.URL + "/theirs"
		Eventually(func() error {
			_, err := apply(chartSource("charts", "{allowedNamespaces: {}, "+moved+"}"), "--server-side", "--force-conflicts", "--dry-run=server", "--kubeconfig="+identity)
			return err
		}).Should(MatchError(ContainSubstring("spec.url: Forbidden")))
		Expect(patchAs("chartsource/charts", "{allowedNamespaces: null, "+moved+"}")).To(Succeed())
		Expect(patchAs("chartsource/charts", "{allowedNamespaces: {}}")).To(MatchError(ContainSubstring("spec.allowedNamespaces: Forbidden")))
	})

	It("gets nothing from the cache that someone else's credentials have filled", func() {
		repo = chartrepo.Start(nil)
		DeferCleanup(repo.Close)
		repo.Intercept(chartrepo.BasicAuth("robot", "hunter2"))
		publish(app("1.0.0"))
		deploy("theirs", "chart: {secretRef: {name: private}}")
		Expect(applyAs(release("web"))).To(MatchError(ContainSubstring("401")))
	})
})
