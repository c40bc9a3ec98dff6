package integration

import (
	"fmt"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/gitserver"
)

// policyOf returns a policy that is named after the spec's namespace, and selects only that.
func policyOf(spec string) *v1.HelmReleasePolicy {
	built := &v1.HelmReleasePolicy{TypeMeta: metav1.TypeMeta{APIVersion: v1.GroupVersion.String(), Kind: "HelmReleasePolicy"}}
	Expect(yaml.UnmarshalStrict([]byte(spec), &built.Spec)).To(Succeed())
	built.Name, built.Spec.NamespaceSelector = namespace, &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}}
	return built
}

// enact returns once the reconciler has seen a policy. The webhook has had as long.
func enact(object *v1.HelmReleasePolicy) {
	GinkgoHelper()
	create(object)
	DeferCleanup(func() { Expect(client.IgnoreNotFound(cluster.Delete(ctx, object))).To(Succeed()) })
	must(cluster.Kubectl("", "wait", "--for=condition=Ready", "hrp/"+object.Name))
}

func violators() []v1.ViolatingRelease {
	var found v1.HelmReleasePolicy
	Expect(cluster.Get(ctx, client.ObjectKey{Name: namespace}, &found)).To(Succeed())
	Expect(found.Status.ViolationCount).To(Equal(len(found.Status.Violations)))
	return found.Status.Violations
}

const noSecrets = `validations: [{kinds: [Secret], expression: "false", message: no Secrets}]`

var _ = Describe("A policy", func() {
	DescribeTable("refuses, naming itself and the rule,", func(rules, allowed, denied string, parts ...string) {
		publish(app("1.1.0-rc.1"), app("2.0.0"))
		enact(policyOf(strings.ReplaceAll(rules, "NAMESPACE", namespace)))
		Expect(apply(release("web", allowed), "--dry-run=server")).NotTo(ContainSubstring("policy"))
		refused(release("web", denied), append(parts, "Forbidden: policy "+namespace)...)
	},
		Entry("a version", `allowedCharts: [{name: "a*", versions: "<2"}]`, "", "chart: {version: 2.x}", "allowedCharts: app 2.0.0"),
		Entry("a range", "requirePinnedVersion: true", "chart: {version: 1.0.0}", "", "requirePinnedVersion"),
		Entry("a prerelease", "forbidPrereleases: true", "", "chart: {version: ^1.0.0-0}", "1.1.0-rc.1 is a prerelease"),
		Entry("no service account", "requireServiceAccount: true", "serviceAccountName: deployer", "", "spec.serviceAccountName"),
		Entry("a target", "allowedTargetNamespaces: [test-*]", "", "targetNamespace: kube-system", "spec.targetNamespace", "kube-system"),
		Entry("an object elsewhere", "allowedTargetNamespaces: [NAMESPACE]", "",
			"postRenderers: [{kustomize: {patches: [{target: {}, patch: '[{op: add, path: /metadata/namespace, value: default}]'}]}}]", "ConfigMap default/web"),
		Entry("a value, with the chart's defaults", `validations: [{expression: "values.message == 'default' && values.?replicas.orValue(2) % 2 == 0", message: even}]`,
			"values: {replicas: 4}", "values: {replicas: 3}", "validations[0]: even"),
		Entry("the release and the chart", `validations: [{expression: "chart.version.startsWith('1') || release.spec.maxHistory > 10"}]`,
			"{chart: {version: 2.x}, maxHistory: 20}", "chart: {version: 2.x}", "must be true"),
		Entry("a hook", `validations: [{kinds: [Job], expression: "false", message: no Jobs}]`, "", "values: {job: pre-delete}", "validations[0], Job test-", "/job: no Jobs"),
		Entry("what a post-renderer adds", `validations: [{kinds: ["*"], expression: "!('team' in object.metadata.?labels.orValue({}))"}]`, "", "commonMetadata: {labels: {team: a}}", "ConfigMap"),
		Entry("what it cannot evaluate", `validations: [{expression: "values.port > 0"}]`, "values: {port: 1}", "", "could not be evaluated", "no such key: port"),
		Entry("what costs too much", `validations: [{expression: "lists.range(values.n).all(a, lists.range(values.n).all(b, true))"}]`, "values: {'n': 10}", "values: {'n': 5000}", "cost"),
	)

	It("is refused if it does not compile", func() {
		refused(policyOf(`{allowedSources: [charts.example.com], allowedCharts: [{name: a, versions: new}], validations: [{expression: "values.("}, {expression: "object.a"}, {expression: "1"}]}`),
			"spec.allowedSources[0]", "spec.allowedCharts[0].versions", "spec.validations[0].expression", "at 1:", "only a rule with kinds", "true or false")
	})

	It("is warned of a kind that would never match", func() {
		Expect(apply(policyOf(`validations: [{kinds: [ConfigMaps], expression: "false"}]`), "--dry-run=server")).To(containing("Warning", "nearest are ConfigMap"))
	})

	It("refuses values even if the chart cannot be rendered without lookup, and a Namespace of another name", func() {
		publish(templated("1.0.0", `# {{ (lookup "v1" "Namespace" "" "default").metadata.uid }}`),
			templated("2.0.0", "{apiVersion: v1, kind: NamespaceList, items: [{metadata: {name: elsewhere}}]}"))
		enact(policyOf(`{allowedTargetNamespaces: [test-*], validations: [{expression: "values.message == 'default'"}]}`))
		refused(release("web", "values: {message: other}"), "validations[0]")
		refused(release("web", "chart: {version: 2.x}"), "Namespace elsewhere is not in")
	})

	It("denies a source before anything is fetched: a chart, a dependency, values, or a ChartSource", func() {
		server, other := gitserver.Start(GinkgoT().TempDir(), nil), chartrepo.Start(nil)
		DeferCleanup(server.Close)
		DeferCleanup(other.Close)
		server.Commit(app("1.0.0").With("Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.0.0\ndependencies: [{name: part, version: 1.x, repository: '"+other.URL+"'}]\n"))
		enact(policyOf(fmt.Sprintf("allowedSources: [%s/*, %s]", repo.URL, server.URL)))
		deploy("web")
		refused(release("chart", "{chart: {repository: "+other.URL+"}, valuesFrom: [{chartFileRef: {path: values.yaml}}]}"), "spec.chart.repository", "allowedSources")
		refused(release("values", "valuesFrom: [{externalSourceRef: {url: "+other.URL+"/index.yaml}}]"), "spec.valuesFrom[0].externalSourceRef.url", "allowedSources")
		refused(release("git", `chart: {repository: "", name: "", version: "", path: ., git: `+server.URL+`}`), "allowedSources: "+other.URL)

		By("also in the reconciler, when a ChartSource moves")
		create(chartSource("charts", ""))
		edit("web", "chart: {repository: null, sourceRef: {name: charts}}")
		ready("web")
		Expect(apply(chartSource("charts", "url: "+other.URL))).To(ContainSubstring("allowedSources"))
		Eventually(condition("web", v1.ConditionChartFetched)).Should(HavePrefix("False PolicyViolated"))
		Eventually(violators).Should(HaveLen(1))
		Expect(other.Requests("index.yaml")).To(BeZero())
		Expect(revisions("web")()).To(Equal(once))
	})

	It("holds back what a range moves to, CRDs included, until it is relaxed", func() {
		group := namespace + ".example.com"
		enact(policyOf(`validations: [{kinds: [CustomResourceDefinition], expression: "false", message: no CRDs}]`))
		deploy("web", "upgradeCRDs: true")
		publish(app("1.0.1").With("crds/widget.yaml", definition(group, "widgets")))
		stalled("web", v1.ReasonPolicyViolated, "app 1.0.1 is held back by policy "+namespace, "CustomResourceDefinition widgets."+group+": no CRDs")
		Eventually(violators).Should(ConsistOf(HaveField("Name", "web")))
		settlesAt("web", once)
		Expect(kubectl("get", "crds")).NotTo(ContainSubstring(group))
		kubectl("patch", "hrp", namespace, "--type=merge", `--patch={"spec":{"validations":null}}`)
		ready("web", "1.0.1")
		Eventually(violators).Should(BeEmpty())
	})

	It("judges what lookup has made of the chart", func() {
		publish(templated("1.0.0", `{{ if lookup "v1" "Namespace" "" "default" }}{apiVersion: v1, kind: Secret, metadata: {name: hidden}}{{ end }}`))
		enact(policyOf(noSecrets))
		refused(release("web"), "Secret "+namespace+"/hidden: no Secrets")
		Expect(revisions("web")()).To(BeEmpty())
	})

	It("lists a release from before it, removes nothing, and blocks neither suspending nor deleting", func() {
		publish(templated("1.0.0", "{apiVersion: v1, kind: Secret, metadata: {name: {{ .Release.Name }}}}"))
		create(valuesMap("settings", "message: one"))
		deploy("web", "valuesFrom: [{configMapKeyRef: {name: settings}}]")
		enact(policyOf(noSecrets))
		Eventually(violators).Should(ConsistOf(v1.ViolatingRelease{Namespace: namespace, Name: "web", Message: "validations[0], Secret " + namespace + "/web: no Secrets"}))
		ready("web")
		Expect(tryEdit("web", "values: {port: 80}")).To(MatchError(ContainSubstring("no Secrets")))
		put(valuesMap("settings", "message: two"))
		stalled("web", v1.ReasonPolicyViolated)
		edit("web", "timeout: 60")
		edit("web", "suspend: true")
		ready("web", v1.ReasonSuspended)
		Expect(violators()).To(HaveLen(1))
		Expect(revisions("web")()).To(Equal(once))
		remove("web")
		Eventually(violators).Should(BeEmpty())
	})

	It("holds back a release that got in while the webhook was off", func() {
		enact(policyOf("requirePinnedVersion: true"))
		configuration := kubectl("get", "validatingwebhookconfiguration", "helmward", "--output=json")
		kubectl("delete", "validatingwebhookconfiguration", "helmward")
		Eventually(func() error { return cluster.Create(ctx, release("web")) }).Should(Succeed())
		must(kubectlWith(configuration, "create", "-f", "-"))
		stalled("web", "requirePinnedVersion")
		Expect(revisions("web")()).To(BeEmpty())
		Eventually(func() error { return cluster.Create(ctx, release("other"), client.DryRunAll) }).ShouldNot(Succeed())
	})

	It("only warns with Warn, and only reports with Audit", func() {
		enact(policyOf("{action: Warn, requirePinnedVersion: true, releaseSelector: {matchLabels: {tier: one}}}"))
		audited := policyOf("{action: Audit, requireServiceAccount: true}")
		audited.Name += "-audit"
		enact(audited)
		Expect(apply(release("other"))).NotTo(ContainSubstring("Warning"))
		sent := release("web")
		sent.Labels = map[string]string{"tier": "one"}
		Expect(apply(sent)).To(And(containing("Warning: policy "+namespace+", requirePinnedVersion"), Not(ContainSubstring("audit"))))
		ready("web")
		Expect(get("web").Status.Violations).To(HaveLen(2))
		Expect(events("web")()).To(ContainElement(HavePrefix("Warning PolicyViolated")))
		Eventually(violators).Should(ConsistOf(HaveField("Name", "web")))
		Eventually(scrape).WithArguments(reconciler).Should(ContainSubstring(`helmward_policy_violations{action="Audit",name="other",policy="` + audited.Name))
	})
})

var _ = DescribeTable("The sample policy", func(name, allowed string, denied ...string) {
	var sample v1.HelmReleasePolicy
	Expect(yaml.UnmarshalStrict([]byte(strings.ReplaceAll(string(must(os.ReadFile("../../config/samples/"+name+".yaml"))), "https://charts.example.com", repo.URL)), &sample)).To(Succeed())
	publish(templated("1.0.0", `{{ with .Values.object }}{{ toYaml . }}{{ end }}`))
	kubectl("label", "namespace", namespace, "environment=production", "tenant=shop")
	enact(&sample)
	// As text, since kubectl would drop the nulls of an object.
	create(valuesMap("object", allowed))
	spec := func(overlay string) *v1.HelmRelease {
		if !strings.HasPrefix(overlay, "object:") {
			return release("web", overlay)
		}
		put(valuesMap("object", overlay))
		// The objects have only what the policy looks at, and so are not valid.
		return release("web", "{disablePreflight: true, valuesFrom: [{configMapKeyRef: {name: object}}]}")
	}
	must(apply(spec(allowed), "--dry-run=server"))
	for _, overlay := range denied {
		_, err := apply(spec(overlay), "--dry-run=server")
		Expect(err).To(MatchError(And(ContainSubstring("policy "+name), Not(ContainSubstring("could not be evaluated")))), overlay)
	}
},
	Entry(nil, "approved-registries", "", "chart: {repository: 'oci://registry.example.com/platform-evil'}"),
	Entry(nil, "pinned-in-production", "chart: {version: 1.0.0}", "chart: {version: '1.0'}"),
	Entry(nil, "no-privileged-pods", deployment("initContainers: null, containers: [{name: a, securityContext: null}, {name: b, securityContext: {privileged: false}}]"),
		deployment("hostNetwork: true, containers: []"), deployment("containers: [], initContainers: [{securityContext: {privileged: true}}]"),
		"object: {apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{securityContext: {privileged: true}}]}}",
		"object: {apiVersion: batch/v1, kind: CronJob, metadata: {name: a}, spec: {jobTemplate: {spec: {template: {spec: {hostNetwork: true, containers: []}}}}}}"),
	Entry(nil, "no-cluster-rbac-from-tenants", "object: {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: a}}",
		"object: {apiVersion: v1, kind: List, items: [{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: a}}]}"),
	Entry(nil, "resource-limits", deployment("containers: [{resources: {limits: {cpu: 1, memory: 1Gi}}}]"),
		deployment("containers: [{resources: {limits: {cpu: 1}}}]"), deployment("containers: [{resources: null}]"), deployment("containers: [], initContainers: [{name: a}]")),
)

var _ = It("The sample policy tenants-stay-at-home keeps each tenant in its own namespace", func() {
	var sample v1.HelmReleasePolicy
	Expect(yaml.UnmarshalStrict(must(os.ReadFile("../../config/samples/tenants-stay-at-home.yaml")), &sample)).To(Succeed())
	publish(templated("1.0.0", `{{ with .Values.object }}{{ toYaml . }}{{ end }}`))
	tenants := []string{namespace, newNamespace()}
	kubectl("label", "namespace", tenants[0], tenants[1], "tenant=yes")
	enact(&sample)
	for i, own := range tenants {
		other := tenants[1-i]
		try := func(overlay string) error {
			object := release("web", "serviceAccountName: deployer", overlay)
			object.Namespace = own
			return cluster.Create(ctx, object, client.DryRunAll)
		}
		Expect(try("targetNamespace: " + own)).To(Succeed())
		for _, overlay := range []string{
			"targetNamespace: " + other, "storageNamespace: " + other,
			"values: {object: {apiVersion: v1, kind: Secret, metadata: {name: a, namespace: " + other + "}}}",
		} {
			Expect(try(overlay)).To(MatchError(ContainSubstring("is not in the allowed namespaces: "+own)), overlay)
		}
	}
	Expect(apply(policyOf("allowedTargetNamespaces: [$namespace-*, $ns]"), "--dry-run=server")).
		To(And(ContainSubstring("allowedTargetNamespaces[1]: $ns matches no namespace"), Not(ContainSubstring("[0]"))))
})

func deployment(pod string) string {
	return "object: {apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {template: {spec: {" + pod + "}}}}"
}
