package integration

import (
	"net/http"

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

	It("take effect with no poll, and stamp the hash anew", func() {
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

	It("come from valueFileSecrets first, and from a file of the chart", func() {
		publish(app("1.0.0").With("profiles/prod.yaml", "message: prod"))
		create(secret("old", "values.yaml", "{message: old, port: 80}"))
		refused(release("web", "valueFileSecrets: [{name: absent}]"), "spec.valueFileSecrets[0].name")
		refused(release("web", "valuesFrom: [{chartFileRef: {path: profiles/prd.yaml}}]"), "spec.valuesFrom[0].chartFileRef.path", "profiles/prod.yaml")
		sent := release("web", "{valueFileSecrets: [{name: old}], valuesFrom: [{chartFileRef: {path: ./profiles/prod.yaml}}, {chartFileRef: {path: absent, optional: true}}]}")
		create(sent)
		ready("web")
		Expect(sent.Annotations).To(HaveKeyWithValue(v1.SpecHashAnnotation, get("web").Status.SpecHash))
		Expect(shown("web", "values")()).To(MatchJSON(`{"message": "prod", "port": 80}`))
		publish(app("1.0.1").With("profiles/prod.yaml", "message: newer"))
		explained("web", v1.CauseChartAndSpecChanged, "chart 1.0.0 to 1.0.1; values changed: message")
		publish(app("1.0.2"))
		stalled("web", "app 1.0.2 has no such file")
		settlesAt("web", twice)
	})

	It("come from the web, where an outage is never taken for a missing file", func() {
		serve := func(status int, content string) {
			repo.Intercept(func(w http.ResponseWriter, request *http.Request) bool {
				if request.URL.Path != "/shop.yaml" {
					return false
				}
				w.WriteHeader(status)
				_, _ = w.Write([]byte(content))
				return true
			})
		}
		refused(release("web", "valuesFrom: [{externalSourceRef: {url: "+repo.URL+"/shop.yaml}}]"), "spec.valuesFrom[0].externalSourceRef.url", "404")
		serve(http.StatusOK, "message: one")
		deploy("web", "valuesFrom: [{externalSourceRef: {url: "+repo.URL+"/shop.yaml, optional: true}}]")
		serve(http.StatusOK, "message: two")
		explained("web", v1.CauseSpecChanged, "values changed: message")
		serve(http.StatusOK, "message: [broken")
		stalled("web", "not valid YAML")
		serve(http.StatusServiceUnavailable, "")
		restartReconciler()
		notReady("web", v1.ReasonSourceUnreachable, "503")
		settlesAt("web", twice)
		serve(http.StatusNotFound, "")
		Eventually(shown("web", "message")).Should(Equal("default"))
	})

	It("stay secret when they are only in a stored revision", func() {
		publish(app("1.0.0").With("templates/hook.yaml", `apiVersion: v1
kind: ConfigMap
metadata: {name: goodbye, labels: {a: {{ .Values.password | quote }}}, annotations: {helm.sh/hook: pre-delete}}
{{ if .Values.fail }}{{ fail .Values.password }}{{ end }}`))
		create(secret("private", "values.yaml", "password: hunter2 is no label!"))
		deploy("web", "{resetValues: false, valuesFrom: [{secretKeyRef: {name: private}}]}")
		Expect(tryEdit("web", "{valuesFrom: null, values: {fail: true}}")).To(MatchError(And(ContainSubstring("***"), Not(ContainSubstring("hunter2")))))
		edit("web", "valuesFrom: [{configMapKeyRef: {name: later, optional: true}}]")
		ready("web")
		create(valuesMap("later", "fail: true"))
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
		notReady("web", v1.ReasonPreflightFailed, "***")
		edit("web", "disablePreflight: true")
		stalled("web", "revision 2 failed", "***")
		Expect(everythingSaid("web")).NotTo(ContainSubstring("hunter2"))
	})
})
