package integration

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/testchart"
)

// versionedPods has the chart's version on its pods, so an upgrade that drops Flux's suffix would restart them.
func versionedPods(labels, version, message string) string {
	return fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: {%s}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web, chart: "%s"}}
    spec:
      containers:
        - {name: app, image: "app:1", args: [serve], env: [{name: "%s", value: "1"}]}
`, labels, version, message)
}

var versionedTemplate = versionedPods("", `{{ .Chart.Version | replace "+" "_" }}`, "{{ .Values.message }}")

// fluxRelease is what Flux's helm-controller leaves: a Helm 4 record, and objects that were applied server-side.
type fluxRelease struct {
	version string
	// message is the chart's default, which valuesFiles replace.
	message string
	// labels are those of commonMetadata or of a patch.
	labels string
	// byHand leaves Flux's two labels out.
	byHand bool
}

const productionValues = "message: production\nunset: null\n"

func (f fluxRelease) install() {
	GinkgoHelper()
	labels := f.labels
	if !f.byHand {
		labels += "helm.toolkit.fluxcd.io/name: web, helm.toolkit.fluxcd.io/namespace: " + namespace + ", "
	}
	rendered := versionedPods(labels, strings.ReplaceAll(f.version, "+", "_"), f.message)
	must(applyText(strings.Replace(rendered, "  labels: {",
		"  annotations: {meta.helm.sh/release-name: web, meta.helm.sh/release-namespace: "+namespace+"}\n  labels: {app.kubernetes.io/managed-by: Helm, ", 1),
		"--server-side", "--field-manager=helm-controller"))
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	record := must(yaml.YAMLToJSON(fmt.Appendf(nil, `
name: web
namespace: %s
version: 1
apply_method: ssa
info: {status: deployed, first_deployed: "2026-01-02T03:04:05.678Z", last_deployed: "2026-01-02T03:04:05.678Z"}
config: {port: 80}
manifest: %q
hooks:
  - {name: check, kind: ConfigMap, events: [test], last_run: {phase: ""}, manifest: "{apiVersion: v1, kind: ConfigMap, metadata: {name: check}}"}
chart:
  metadata: {apiVersion: v2, name: web, version: %q}
  modtime: "1970-01-01T00:00:00Z"
  schemamodtime: "0001-01-01T00:00:00Z"
  values: {message: %s, unset: null}
  templates: [{name: templates/configmap.yaml, data: %s, modtime: "1970-01-01T00:00:00Z"}]
  files: [{name: production.yaml, data: %s, modtime: "1970-01-01T00:00:00Z"}]
`, namespace, rendered, f.version, f.message, encode(versionedTemplate), encode(productionValues))))
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	must(zipped.Write(record))
	Expect(zipped.Close()).To(Succeed())
	stored := secret("sh.helm.release.v1.web.v1", "release", encode(packed.String()))
	stored.Type, stored.Labels = "helm.sh/release.v1", map[string]string{"owner": "helm", "name": "web", "version": "1", "status": "deployed"}
	create(stored)
}

var _ = Describe("A release that Flux installed", func() {
	const fromFile = "valuesFrom: [{chartFileRef: {path: production.yaml}}]"
	chart := testchart.New("web", "1.0.0").With("values.yaml", "message: default\nunset: null\n").
		With("templates/configmap.yaml", versionedTemplate).With("production.yaml", productionValues)
	BeforeEach(func() { publish(chart) })

	adopt := func(spec string) {
		sent := release("web", "{chart: {name: web}, wait: false, values: {port: 80}}", spec)
		sent.Annotations = map[string]string{v1.AdoptAnnotation: "true"}
		create(sent)
		ready("web")
	}
	live := func() (*appsv1.Deployment, []byte) {
		var deployment appsv1.Deployment
		var record corev1.Secret
		Expect(cluster.Get(ctx, key("web"), &deployment)).To(Succeed())
		Expect(cluster.Get(ctx, key("sh.helm.release.v1.web.v1"), &record)).To(Succeed())
		return &deployment, record.Data["release"]
	}
	patched := func(operation string) string {
		return fmt.Sprintf("postRenderers: [{kustomize: {patches: [{target: {kind: Deployment}, patch: '[%s]'}]}}]", operation)
	}

	DescribeTable("is adopted untouched, and can then be upgraded,", func(installed fluxRelease, spec string) {
		installed.install()
		before, record := live()
		adopt(spec)
		settlesAt("web", once)
		after, recordAfter := live()
		Expect(after).To(Equal(before))
		Expect(recordAfter).To(Equal(record))

		edit("web", "values: {message: changed}")
		explained("web", v1.CauseSpecChanged, "values changed: message")
		Eventually(revisions("web")).Should(Equal(twice))
		after, _ = live()
		Expect(after.Labels).NotTo(HaveKey(HavePrefix("helm.toolkit.fluxcd.io")))
		Expect(after.Spec.Template.Labels).To(HaveKeyWithValue("chart", "1.0.0"))
		Expect(after.Spec.Template.Spec.Containers[0].Env).To(HaveExactElements(HaveField("Name", "changed")))
	},
		Entry("with a digest in its version", fluxRelease{version: "1.0.0+0123456789ab", message: "default"}, "{}"),
		Entry("with valuesFiles among its defaults", fluxRelease{version: "1.0.0+0123456789ab.3", message: "production"}, fromFile),
		Entry("with its common metadata in place", fluxRelease{version: "1.0.0", message: "default", labels: "team: a, "}, "commonMetadata: {labels: {team: a}}"),
		Entry("with a patch that Flux's labels came after", fluxRelease{version: "1.0.0", message: "default", labels: "team: a, "},
			patched("{op: add, path: /metadata/labels, value: {team: a}}")),
	)

	DescribeTable("is upgraded once, with the reason,", func(installed fluxRelease, spec, why string) {
		installed.install()
		adopt(spec)
		explained("web", v1.CauseAdoption, "adopted; "+why)
		Expect(revisions("web")()).To(Equal(twice))
	},
		Entry("if its valuesFiles are left out", fluxRelease{version: "1.0.0+1", message: "production"}, "{}", "values changed: message"),
		Entry("if more than the suffix differs", fluxRelease{version: "0.9.0+1", message: "default"}, "{}", "chart 0.9.0+1 to 1.0.0"),
		Entry("if the suffix is not Flux's", fluxRelease{version: "1.0.0+1", message: "default", byHand: true}, "{}", "chart 1.0.0+1 to 1.0.0"),
		Entry("if it lacks the common metadata", fluxRelease{version: "1.0.0", message: "default"}, "commonMetadata: {labels: {team: a}}",
			"postRenderers or commonMetadata would change Deployment web in the stored manifest"),
	)
})
