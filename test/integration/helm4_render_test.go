package integration

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("Rendering with Helm 4", func() {
	It("is named where Helm 3 falls short, and takes one upgrade with the same chart digest", func() {
		publish(templated("1.0.0", `{{ with .Values.modern }}# {{ tpl "{{ mustToYaml 1 }}" $ }}{{ end }}`).
			With("values.yaml", "message: first\n---\nmessage: second\n").
			With("templates/version.yaml", `{apiVersion: v1, kind: ConfigMap, metadata: {name: version},
  data: {message: {{ .Capabilities.HelmVersion.Version }} }}`))
		refused(release("web", "values: {modern: true}"), "mustToYaml", "set spec.helmVersion: v4")
		Expect(apply(release("web"))).To(containing("Warning", "several documents", "set spec.helmVersion: v4"))
		ready("web")
		Expect(shown("web", "message")()).To(Equal("first"))
		digest := get("web").Status.ChartDigest

		edit("web", "helmVersion: v4")
		Eventually(revisions("web")).Should(Equal(twice))
		ready("web")
		Expect(shown("web", "message")()).To(Equal("second"))
		Expect(shown("version", "message")()).To(MatchRegexp(`^v4\.\d+\.\d+$`))
		Expect(get("web").Status.ChartDigest).To(And(Equal(digest), Not(BeEmpty())))
	})
})
