package integration

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmward/helmward/test/testchart"
)

var _ = Describe("A chart's crds/", func() {
	var group string
	BeforeEach(func() { group = namespace + ".example.com" })

	described := func() string {
		installed := crd("widgets." + group)
		if err := cluster.Get(ctx, client.ObjectKeyFromObject(installed), installed); apierrors.IsNotFound(err) {
			return ""
		}
		return installed.Spec.Versions[0].Schema.OpenAPIV3Schema.Description
	}
	withCRD := func(version, description string) testchart.Chart {
		return app(version).With("crds/widget.yaml", definition(group, description))
	}

	It("is installed before the chart is rendered, and is never deleted", func() {
		publish(withCRD("1.0.0", "first").With("templates/widget.yaml", `{{ if .Capabilities.APIVersions.Has "`+group+`/v1" }}
apiVersion: `+group+`/v1
kind: Widget
metadata: {name: mine}
{{ end }}`))
		deploy("web")
		Expect(kubectl("get", "widgets."+group)).To(ContainSubstring("mine"))
		remove("web")
		Expect(described()).To(Equal("first"))
	})

	It("is updated only with upgradeCRDs", func() {
		publish(withCRD("1.0.0", "first"))
		deploy("web")
		publish(withCRD("1.0.1", "second"))
		ready("web", "1.0.1")
		Expect(described()).To(Equal("first"))
		edit("web", "upgradeCRDs: true")
		ready("web")
		publish(withCRD("1.0.2", "third"))
		ready("web", "1.0.2")
		Expect(described()).To(Equal("third"))
	})

	DescribeTable("is made anew if it was being deleted when the release came", func(template string) {
		must(applyText(definition(group, "old")))
		Eventually(applyText).WithArguments(
			"{apiVersion: " + group + "/v1, kind: Widget, metadata: {name: slow, finalizers: [example.com/slow]}}").Should(ContainSubstring("slow"))
		kubectl("delete", "crd", "widgets."+group, "--wait=false")
		kubectl("wait", "crd", "widgets."+group, "--for=condition=Terminating")
		publish(withCRD("1.0.0", "new").With("templates/widget.yaml", strings.ReplaceAll(template, "GROUP", group)))

		Expect(applyText(manifest("name: app", ""))).To(containing("it is being deleted", "the release waits"))
		notReady("web", "it is being deleted")
		Expect(revisions("web")()).To(BeEmpty())

		kubectl("patch", "widgets."+group, "slow", "--type=merge", "--patch", `{"metadata":{"finalizers":null}}`)
		ready("web")
		Expect(described()).To(Equal("new"))
	},
		Entry("and the chart has no object of its kind", ""),
		Entry("and the chart has an object of its kind", "{apiVersion: GROUP/v1, kind: Widget, metadata: {name: mine}}"),
	)

	It("is left out with skipCRDs", func() {
		publish(withCRD("1.0.0", "first"))
		deploy("web", "skipCRDs: true")
		Expect(described()).To(BeEmpty())
	})

	It("is left out of a subchart that is disabled", func() {
		publish(app("1.0.0").
			With("Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.0.0\ndependencies: [{name: part, version: 1.0.0, condition: part.enabled}]\n").
			Including("charts/part", testchart.New("part", "1.0.0").With("crds/widget.yaml", definition(group, "part"))))
		deploy("web", "values: {part: {enabled: false}}")
		Expect(described()).To(BeEmpty())
	})
})

var _ = Describe("A release whose manifest has an API version that the cluster has dropped", func() {
	var group string
	widget := func(version, apiVersion string) testchart.Chart {
		return app(version).With("templates/widget.yaml", "apiVersion: "+group+"/"+apiVersion+"\nkind: Widget\nmetadata: {name: mine}\nsize: "+version+"\n")
	}
	served := func() string { return kubectl("get", "--raw", "/apis") }
	BeforeEach(func() {
		group = namespace + ".example.com"
		must(applyText(definition(group, "widgets") + `    - {name: v1beta1, served: true, storage: false, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}`))
		publish(widget("1.0.0", "v1beta1"))
		deploy("web")
		must(applyText(definition(group, "widgets")))
		Eventually(served).ShouldNot(ContainSubstring(group + "/v1beta1"))
	})

	It("is upgraded in place", func() {
		before := kubectl("get", "widgets.v1."+group, "mine", "--output=jsonpath={.metadata.uid}")
		publish(widget("1.0.1", "v1"))
		ready("web", "1.0.1")
		Expect(kubectl("get", "widgets.v1."+group, "mine", "--output=jsonpath={.metadata.uid} {.size}")).To(Equal(before + " 1.0.1"))
	})

	It("is uninstalled whole", func() {
		remove("web")
		Expect(kubectl("get", "widgets.v1."+group, "--output=name")).To(BeEmpty())
	})

	It("is upgraded and uninstalled when the whole kind is gone", func() {
		kubectl("delete", "crd", "widgets."+group)
		Eventually(served).ShouldNot(ContainSubstring(group))
		publish(app("1.0.1"))
		ready("web", "1.0.1")
		remove("web")
	})
})
