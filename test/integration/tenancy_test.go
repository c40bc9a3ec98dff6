package integration

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmward/helmward/test/chartrepo"
)

var _ = Describe("A user who may write only HelmReleases and ChartSources", func() {
	var user, identity string
	applyAs := func(object client.Object) error {
		_, err := apply(object, "--server-side", "--force-conflicts", "--kubeconfig="+identity)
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

	It("gets nothing from the cache that someone else's credentials have filled", func() {
		repo = chartrepo.Start(nil)
		DeferCleanup(repo.Close)
		repo.Intercept(chartrepo.BasicAuth("robot", "hunter2"))
		publish(app("1.0.0"))
		deploy("theirs", "chart: {secretRef: {name: private}}")
		Expect(applyAs(release("web"))).To(MatchError(ContainSubstring("401")))
	})
})
