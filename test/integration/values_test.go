package integration

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/helmward/helmward/api/v1"
)

var _ = Describe("Referenced values", func() {
	It("merge in order, then the inline ones, then target paths", func() {
		elsewhere := valuesMap("base", "{message: base, a: {kept: base, beaten: base}}")
		elsewhere.Namespace = newNamespace()
		create(elsewhere, secret("private", "values.yaml", "a: {beaten: secret}", "brokers", "a:9092,b:9092"))
		deploy("web", `
values: {message: inline, kafka: {brokers: [inline]}}
valuesFrom:
  - {secretKeyRef: {name: private, key: brokers}, targetPath: "kafka.brokers[0]"}
  - configMapKeyRef: {name: base, namespace: `+elsewhere.Namespace+`}
  - secretKeyRef: {name: private}`)
		Expect(shown("web", "values")()).To(MatchJSON(`{"message": "inline", "a": {"kept": "base", "beaten": "secret"}, "kafka": {"brokers": ["a:9092,b:9092"]}}`))
	})

	It("take effect at once, and stamp the hash anew", func() {
		create(valuesMap("settings", "message: one"), secret("private", "values.yaml", "password: one"))
		deploy("web", "{interval: 1h, valuesFrom: [{configMapKeyRef: {name: settings}}, {secretKeyRef: {name: private}}]}")
		first := get("web")
		put(valuesMap("settings", "message: two"))
		explained("web", v1.CauseSpecChanged, "values changed: message")
		put(secret("private", "values.yaml", "password: two"))
		explained("web", v1.CauseSpecChanged, "values changed: password")
		Eventually(func() string { return get("web").Annotations[v1.SpecHashAnnotation] }).
			Should(And(Equal(get("web").Status.SpecHash), Not(Equal(first.Status.SpecHash))))
		Expect(get("web").Generation).To(Equal(first.Generation))
	})

	It("may be optional, and count when they come and go", func() {
		deploy("web", "{interval: 1h, valuesFrom: [{configMapKeyRef: {name: later, optional: true}}]}")
		create(valuesMap("later", "message: here"))
		Eventually(shown("web", "message")).Should(Equal("here"))
		Expect(cluster.Delete(ctx, valuesMap("later", ""))).To(Succeed())
		Eventually(shown("web", "message")).Should(Equal("default"))
	})

	It("leave the release alone while they are broken or missing", func() {
		create(secret("private", "values.yaml", "message: good"))
		deploy("web", "valuesFrom: [{secretKeyRef: {name: private}}]")
		put(secret("private", "values.yaml", "ok: 1\npassword: *hunter2-anchor"))
		stalled("web", v1.ReasonInvalidValues, "spec.valuesFrom[0]", "not valid YAML")
		Expect(everythingSaid("web")).NotTo(ContainSubstring("hunter2"))
		Expect(cluster.Delete(ctx, secret("private"))).To(Succeed())
		stalled("web", v1.ReasonReferenceNotFound)
		create(secret("private", "values.yaml", "message: 'good' # again"))
		ready("web")
		settlesAt("web", once)
	})

	It("stay secret when they are only in a stored revision", func() {
		publish(app("1.0.0").With("templates/hook.yaml", `apiVersion: v1
kind: ConfigMap
metadata: {name: goodbye, labels: {a: {{ .Values.password | quote }}}, annotations: {helm.sh/hook: pre-delete}}
{{ if .Values.fail }}{{ fail .Values.password }}{{ end }}`))
		create(secret("private", "values.yaml", "password: hunter2 is no label!"))
		deploy("web", "{resetValues: false, valuesFrom: [{secretKeyRef: {name: private}}]}")
		edit("web", "{valuesFrom: null, values: {fail: true}}")
		notReady("web", "templates/hook.yaml", "***")
		Expect(cluster.Delete(ctx, get("web"))).To(Succeed())
		notReady("web", v1.ReasonUninstallFailed, "***")
		Expect(everythingSaid("web")).NotTo(ContainSubstring("hunter2"))
	})

	It("stay secret when a template or the API server quotes them", func() {
		publish(app("1.0.0").With("templates/check.yaml", `{{ if hasPrefix "bad" (.Values.password | default "") }}{{ fail .Values.password }}{{ end }}`))
		create(secret("private", "values.yaml", "password: fine"))
		deploy("web", "valuesFrom: [{secretKeyRef: {name: private}}]")
		put(secret("private", "values.yaml", "password: bad-hunter2-password"))
		notReady("web", "templates/check.yaml", "***")
		put(secret("private", "values.yaml", "extra: Invalid_hunter2_name"))
		stalled("web", "revision 2 failed", "***")
		Expect(everythingSaid("web")).NotTo(ContainSubstring("hunter2"))
	})
})
