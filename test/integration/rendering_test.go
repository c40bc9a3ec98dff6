package integration

import (
	"fmt"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/helmward/helmward/test/testchart"
)

func templated(version, template string) testchart.Chart {
	return app(version).With("templates/under-test.yaml", template)
}

const (
	endlessRecursion = `{{ tpl "{{ tpl .again . }}" (dict "again" "{{ tpl .again . }}") }}`
	endlessList      = `{{ range until 1000000000 }}{{ end }}`
	endlessLoop      = `{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}`
)

var _ = Describe("Rendering at admission", func() {
	It("refuses values against the schemas of the chart and its subcharts, each at its path", func() {
		publish(app("1.0.0").
			With("values.schema.json", `{"required": ["owner"], "properties": {"replicas": {"type": "integer"}, "ports": {"items": {"maximum": 65535}}}}`).
			Including("charts/cache", testchart.Chart{
				"Chart.yaml": "apiVersion: v2\nname: cache\nversion: 1.0.0\n", "values.schema.json": `{"properties": {"size": {"enum": ["small"]}, "global": {}}, "additionalProperties": false}`,
			}))
		refused(release("web", "values: {replicas: two, ports: [80, 70000], cache: {size: huge, szie: 1}}"),
			`spec.values.replicas: Invalid value: "two": got string, want integer`, "spec.values.ports[1]: Invalid value: 70000",
			"spec.values.owner: Required value", `spec.values.cache.size: Invalid value: "huge"`, "spec.values.cache.szie", "values.schema.json of cache")
	})

	DescribeTable("refuses", func(chart testchart.Chart, spec string, parts ...string) {
		publish(chart)
		refused(release("web", spec), parts...)
	},
		Entry("a template error, with its file and line", templated("1.0.0", "# one\n# two\n{{ .Values.no.such }}"), "", "spec.chart", "app/templates/under-test.yaml:3:"),
		Entry("a required value", templated("1.0.0", `{{ required "set owner" .Values.owner }}`), "", "under-test.yaml:1:", "set owner"),
		Entry("one that asking for an API does not excuse", templated("1.0.0", `{{ if .Capabilities.APIVersions.Has "absent.example.com/v1" }}{{ end }}{{ fail "set owner" }}`), "", "set owner"),
		Entry("what is not YAML", templated("1.0.0", "a: b: c"), "", "under-test.yaml", "mapping values"),
		Entry("one that a lookup elsewhere does not excuse", templated("1.0.0", `{{ $_ := lookup "v1" "Secret" .Release.Namespace "absent" }}`).
			With("templates/NOTES.txt", `{{ fail "set owner" }}`), "", "set owner"),
		Entry("a label that is a number", templated("1.0.0", "apiVersion: v1\nkind: Secret\nmetadata: {name: a, labels: {a: 1}}"), "", "under-test.yaml", "labels"),
		Entry("another Kubernetes", app("1.0.0").With("Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.0.0\nkubeVersion: <1.20\n"), "", "needs Kubernetes <1.20"),
		Entry("a missing dependency", app("1.0.0").With("Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.0.0\ndependencies: [{name: cache, version: 1.x}]\n"), "", "lacks cache"),
		Entry("a patch for nothing", app("1.0.0"), "postRenderers: [{kustomize: {patches: [{patch: '{apiVersion: v1, kind: Secret, metadata: {name: absent}}'}]}}]", "spec.postRenderers[0]", "absent"),
	)

	DescribeTable("admits with a warning", func(chart testchart.Chart, spec string, parts ...string) {
		publish(chart)
		Expect(apply(release("web", spec), "--dry-run=server")).To(containing(append(parts, "Warning: ")...))
	},
		Entry("a mistyped value", app("1.0.0").With("values.yaml", "replicaCount: 1"), "values: {replicacount: 2}", "spec.values.replicacount", "did you mean replicaCount?"),
		Entry("a schema elsewhere", app("1.0.0").With("values.schema.json", `{"$ref": "https://schemas.invalid/app.json"}`), "", "schemas.invalid/app.json"),
		Entry("values against a schema that is switched off", app("1.0.0").With("values.yaml", "replicaCount: 1").With("values.schema.json", "false"),
			"{disableSchemaValidation: true, values: {replicacount: 2}}", "did you mean replicaCount?"),
		Entry("a deprecated chart", app("1.0.0").With("Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.0.0\ndeprecated: true\n"), "", "app 1.0.0 is deprecated"),
		Entry("an API that is not served", templated("1.0.0", "apiVersion: extensions/v1beta1\nkind: Ingress\nmetadata: {name: old}"), "", "does not serve Ingress in extensions/v1beta1"),
		Entry("a failure for want of an API", templated("1.0.0", `{{ if not (.Capabilities.APIVersions.Has "absent.example.com/v1") }}{{ fail "install it" }}{{ end }}`), "", "absent.example.com/v1"),
		Entry("one that searches the list of APIs", templated("1.0.0", `{{ if not (has "absent.example.com/v1" .Capabilities.APIVersions) }}{{ fail "install it" }}{{ end }}`), "", "not installed yet"),
	)

	It("admits and deploys a chart with what lookup finds, and quotes none of it in a refusal", func() {
		create(secret("existing", "password", "hunter2-found"))
		publish(templated("1.0.0", `{{ $found := lookup "v1" "Secret" .Release.Namespace "existing" }}
{{ if .Values.leak }}{{ fail ($found.data.password | b64dec) }}{{ end }}
apiVersion: v1
kind: ConfigMap
metadata: {name: found}
data:
  message: {{ $found.data.password | b64dec | len | quote }}
  values: "{{ len (lookup "v1" "Secret" .Release.Namespace "").items }} {{ lookup "v1" "Secret" .Release.Namespace "absent" }} {{ (lookup "v1" "Namespace" "" "default").kind }}"`))
		Expect(apply(release("web"))).To(And(containing("created"), Not(containing("Warning"))))
		ready("web")
		Expect(shown("found", "message")() + " " + shown("found", "values")()).To(Equal("13 1 map[] Namespace"))
		refusal := tryEdit("web", "values: {leak: true}")
		Expect(refusal).To(MatchError(And(containing("***"), Not(containing("hunter2")))))
		Expect(everythingSaid("web")).NotTo(ContainSubstring("hunter2"))
	})

	It("admits a chart whose CRD a dependency brings, and deploys it after that", func() {
		group := namespace + ".example.com"
		publish(testchart.New("operator", "1.0.0").With("crds/widget.yaml", definition(group, "widgets")), templated("1.0.0",
			`{{ if not (.Capabilities.APIVersions.Has "`+group+`/v1/Widget") }}{{ fail "no widgets" }}{{ end }}{apiVersion: `+group+`/v1, kind: Widget, metadata: {name: mine}}`))
		create(release("web", "dependsOn: [{name: operator}]"), release("operator", "chart: {name: operator}"))
		ready("web")
	})

	It("refuses an edit that breaks the chart, and blames no edit for a chart that was broken", func() {
		publish(templated("1.0.0", `{{ if and .Values.broken .Release.IsUpgrade }}{{ fail "broken by values" }}{{ end }}`))
		deploy("web")
		Expect(tryEdit("web", "values: {broken: true}")).To(MatchError(ContainSubstring("broken by values")))
		publish(app("1.0.1"))
		edit("web", "values: {broken: true}")
		publish(templated("1.0.2", `{{ fail "broken by its author" }}`))
		notReady("web", "broken by its author")
		edit("web", "values: {message: edited}")
	})

	It("only warns a GitOps dry run whose batch may bring the values", func() {
		publish(templated("1.0.0", `{{ $_ := required "set owner" .Values.owner }}`))
		create(valuesMap("settings", "message: old"))
		sent := release("web", "valuesFrom: [{configMapKeyRef: {name: settings}}]")
		Expect(apply(sent, "--server-side", "--dry-run=server", "--field-manager=argocd-controller")).To(containing("Warning", "set owner"))
		refused(sent, "set owner")
	})

	It("never quotes a Secret, however short or numeric", func() {
		publish(app("1.0.0").With("values.schema.json", `{"properties": {"pin": {"maximum": 9}, "code": {"pattern": "^$"}}}`))
		create(secret("private", "values.yaml", "{pin: 1234567, code: zq}"))
		_, err := apply(release("web", "valuesFrom: [{secretKeyRef: {name: private}}]"))
		Expect(err).To(MatchError(And(containing("spec.values.pin", "maximum", "spec.values.code"), Not(MatchRegexp(`567|'zq'|"zq"`)))))
	})

	It("stores the revision that Helm would", func() {
		chart := app("1.0.0").With("templates/NOTES.txt", "revision {{ .Release.Revision }} on {{ .Capabilities.KubeVersion }}, {{ .Files.Get \"a.txt\" }}").With("a.txt", "text").
			Including("charts/part", testchart.New("part", "1.0.0").With("templates/configmap.yaml", "apiVersion: v1\nkind: Secret\nmetadata: {name: {{ .Values.message }}}"))
		publish(chart)
		stored := func() string {
			return helm("get", "manifest", "web") + helm("get", "hooks", "web") + helm("get", "notes", "web") + helm("get", "values", "web", "--all")
		}
		helm("install", "web", packaged(chart), "--set", "job=test")
		helms := stored()
		helm("uninstall", "web")
		deploy("web", "values: {job: test}")
		Expect(stored()).To(Equal(helms))
	})
})

var _ = Describe("A chart that never stops rendering", func() {
	children := func(parent int) []string {
		var all []string
		for _, task := range must(os.ReadDir(fmt.Sprintf("/proc/%d/task", parent))) {
			listed, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/children", parent, task.Name()))
			all = append(all, strings.Fields(string(listed))...)
		}
		return all
	}

	DescribeTable("is refused, while others are admitted", func(template string, parts ...string) {
		publish(templated("2.0.0", template))
		answer := make(chan error, 1)
		go func() {
			_, err := apply(release("bomb", "chart: {version: 2.0.0}"))
			answer <- err
		}()
		deploy("web")
		Eventually(answer).Should(Receive(MatchError(containing(append(parts, "spec.chart")...))))
		deploy("after")
	},
		Entry("by recursion", endlessRecursion, "rendering", "tpl"),
		Entry("by one huge string", `{{ $_ := repeat 2000000000 "x" }}`, "512Mi", "--render-memory"),
		Entry("by a long list", endlessList, "512Mi", "--render-memory"),
	)

	It("stalls its release in the reconciler, which goes on", func() {
		restartReconciler("--workers=1", "--render-timeout=3s")
		deploy("web")
		deploy("other", "chart: {version: 1.0.0}")
		publish(templated("1.0.1", endlessLoop))
		waiting("web", "the chart to render")
		edit("other", "values: {message: edited}")
		stalled("web", "more than 3s", "--render-timeout")
		publish(templated("1.0.2", endlessList))
		stalled("web", "--render-memory")
		ready("other", "revision 2")
		Expect(revisions("web")()).To(Equal(once))
	})

	It("costs no process of its own for the charts that do", func() {
		restartWebhook()
		deploy("web")
		first := children(webhook.PID())
		edit("web", "values: {message: edited}")
		Expect(children(webhook.PID())).To(And(HaveLen(1), Equal(first)))
	})
})
