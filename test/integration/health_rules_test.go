package integration

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/helmward/helmward/api/v1"
)

// publishWidget defines the kind Widget, and publishes a chart that has one. It returns the kind's group.
func publishWidget() string {
	GinkgoHelper()
	group := namespace + ".example.com"
	installKind(group, "Widget")
	publish(templated("1.0.1", "{apiVersion: "+group+"/v1, kind: Widget, metadata: {name: web}, spec: {size: {{ .Values.size | default 1 }}}}"))
	return group
}

// setWidget plays the controller of the Widget, once that exists.
func setWidget(group, status string) {
	GinkgoHelper()
	Eventually(func() (string, error) {
		return kubectlWith("", "patch", "widgets."+group, "web", "--type=json", "--patch=[{op: add, path: /status, value: "+status+"}]")
	}).ShouldNot(BeEmpty())
}

var _ = Describe("healthCheckExprs", func() {
	var group string
	rule := func(fields string) string {
		return fmt.Sprintf("healthCheckExprs: [{apiVersion: %s/v9, %s}]", group, fields)
	}
	const byPhase = `kind: Widget, current: "status.phase == 'Up'", inProgress: "status.phase == 'Resizing'", failed: "status.phase == 'Broken'"`
	BeforeEach(func() { group = publishWidget() })

	It("decide the wait, and health", func() {
		restartReconciler(quickHealth)
		create(release("web", rule(byPhase)))
		waiting("web", "Widget "+namespace+"/web", "no controller has written its status")
		setWidget(group, "{phase: Starting}")
		waiting("web", "current is false", "its phase is Starting")
		setWidget(group, "{phase: Up}")
		ready("web")
		healthIs("web", "True")

		setWidget(group, "{phase: Resizing}")
		pollsFor(4)
		healthIs("web", "True")
		setWidget(group, "{phase: Broken, message: disk full}")
		healthIs("web", "False Degraded", "failed is true; its phase is Broken: disk full")
		setWidget(group, "{phase: Up}")
		healthIs("web", "True")

		By("ending a wait at once for what has failed")
		setWidget(group, "{phase: Broken}")
		edit("web", "values: {size: 2}")
		stalled("web", "revision 2 failed", "failed is true")
	})

	It("say at once that they cannot be evaluated, and can be mended with no revision", func() {
		create(release("web", rule(`current: "status.fase == 'Up'"`)))
		setWidget(group, "{phase: Up}")
		waiting("web", "current cannot be evaluated", "no such key: fase")
		edit("web", rule(`current: "status.phase == 'Up'"`))
		ready("web")
		healthIs("web", "True")
		edit("web", rule(`current: "status.ready"`))
		healthIs("web", "Unknown HealthUnknown", "Widget "+namespace+"/web", "no such key: ready")
		edit("web", "healthCheckExprs: null")
		healthIs("web", "True")
		settlesAt("web", once)
	})

	It("may be about a ConfigMap", func() {
		restartReconciler(quickHealth)
		deploy("web")
		edit("web", `healthCheckExprs: [{apiVersion: v1, kind: ConfigMap, current: "true", failed: "data.message == 'bad'"}]`)
		healthIs("web", "True")
		kubectl("patch", "configmap", "web", `--patch={"data":{"message":"bad"}}`)
		healthIs("web", "False Degraded", "ConfigMap")
	})

	It("are not needed for the usual conditions", func() {
		restartReconciler(quickHealth)
		deploy("web")
		setWidget(group, `{conditions: [{type: Ready, status: "True"}]}`)
		healthIs("web", "True")
		setWidget(group, `{conditions: [{type: Ready, status: "False", message: no disk}]}`)
		healthIs("web", "False Degraded", "no disk")
		Expect(condition("web", v1.ConditionReady)()).To(HavePrefix("True"))
	})

	It("are compiled at admission", func() {
		refused(release("web", rule(`current: "status.phase =="`)), "spec.healthCheckExprs[0].current", "Syntax error")
		refused(release("web", rule(`current: "true", failed: "1 + 1"`)), "spec.healthCheckExprs[0].failed", "true or false")
		refused(release("web", rule(`current: "spec.a.all(a, a.all(b, b.all(c, c.all(d, d.all(e, e == 1)))))"`)), "cost")
		Expect(admitted(release("web", rule(`current: "self.status.ready"`)), "--dry-run=server")).To(ContainElement(ContainSubstring("top-level field self")))
		Expect(admitted(release("typo", rule(`kind: Widgets, current: "true"`), "rollback: {observeFor: 5m}"), "--dry-run=server")).To(ConsistOf(
			ContainSubstring("did you mean Widget in "+group+"/v1?"), ContainSubstring("does nothing without rollback.enable")))
	})
})
