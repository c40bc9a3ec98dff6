package integration

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/helmward/helmward/api/v1"
)

var _ = Describe("Drift", func() {
	drifted := condition("web", v1.ConditionDrifted)
	BeforeEach(func() {
		publish(app("1.0.0").With("templates/workload.yaml", workload).With("templates/more.yaml", `
apiVersion: v1
kind: Secret
metadata: {name: password}
stringData: {password: {{ randAlpha 20 }}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {clusterIP: "", ports: [{port: 80}], selector: {app: web}}
`))
	})

	It("is not found in random values, defaults, additions or ignored fields", func() {
		deploy("web", "{wait: false, driftDetection: {mode: correct, ignore: [{target: {kind: Deployment}, paths: [/spec/replicas]}]}}")
		kubectl("scale", "deployment", "web", "--replicas=5")
		kubectl("label", "configmap", "web", "added=yes")
		edit("web", "timeout: 60")
		Eventually(drifted).Should(HavePrefix("False"))
		Expect(events("web")()).NotTo(ContainElement(Or(ContainSubstring("ObjectsChanged"), ContainSubstring("DriftCorrected"))))

		By("keeping an ignored field while another is restored")
		kubectl("set", "image", "deployment/web", "app=example.invalid/other")
		Eventually(kubectl).WithArguments("get", "deployment", "web", "--output=jsonpath={.spec.replicas} {..image}").Should(Equal("5 example.invalid/app:1"))
	})

	It("is only reported with warn, by path and never by content", func() {
		deploy("web", "{wait: false, driftDetection: {mode: warn}}")
		kubectl("patch", "secret", "password", `--patch={"stringData":{"password":"hunter2"}}`)
		kubectl("delete", "configmap", "web")
		Eventually(drifted).Should(containing("True", "Secret "+namespace+"/password was changed at /data/password", "ConfigMap "+namespace+"/web was deleted"))
		ready("web")
		Expect(events("web")()).To(ContainElement(HavePrefix("Warning ObjectsChanged")))
		Expect(exists("web", &corev1.ConfigMap{})()).To(BeFalse())
		Expect(everythingSaid("web")).NotTo(Or(ContainSubstring("hunter2"), ContainSubstring("aHVudGVy")))
		edit("web", "driftDetection: null")
		ready("web")
		Expect(drifted()).To(BeEmpty())
	})

	It("is corrected with no revision and no hook", func() {
		deploy("web", "{wait: false, driftDetection: {mode: correct}, values: {hooks: [post-install, post-upgrade]}}")
		password := kubectl("get", "secret", "password", "--output=jsonpath={.data}")
		kubectl("patch", "configmap", "web", `--patch={"data":{"message":null}}`)
		kubectl("delete", "secret", "password")
		Eventually(shown("web", "message")).Should(Equal("default"))
		Eventually(func() (string, error) {
			return kubectlWith("", "get", "secret", "password", "--output=jsonpath={.data}")
		}).Should(Equal(password))
		Eventually(events("web")).Should(ContainElement(containing("Normal DriftCorrected", "/data/message")))
		settlesAt("web", once)
		Expect([]int{hookRuns("post-install")(), hookRuns("post-upgrade")()}).To(Equal([]int{1, 0}))
		remove("web")
		Expect(exists("password", &corev1.Secret{})()).To(BeFalse())
	})

	It("is corrected where a port was renumbered, or the manifest has a duplicate, and is none in aggregated rules", func() {
		publish(app("1.0.1").With("templates/odd.yaml", `
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: http, port: 80}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: `+namespace+`}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}
rules: []
---
`+strings.Replace(workload, "ports:", "env: [{name: A}, {name: A}]\n          ports:", 1)))
		deploy("web", "{wait: false, driftDetection: {mode: correct}}")
		renumber := []string{"patch", "service", "web", "--type=json", `--patch=[{"op":"replace","path":"/spec/ports/0/port","value":81}]`}
		kubectl("patch", "clusterrole", namespace, `--patch={"rules":[{"apiGroups":[""],"resources":["pods"],"verbs":["get"]}]}`)
		kubectl(renumber...)
		kubectl("set", "image", "deployment/web", "app=example.invalid/other")
		Eventually(kubectl).WithArguments("get", "service/web", "deployment/web", "--output=jsonpath={..port} {..image}").Should(Equal("80 example.invalid/app:1"))
		Expect(kubectl("get", "clusterrole", namespace, "--output=jsonpath={.rules}")).To(ContainSubstring("pods"))

		By("upgrading over such a port too")
		edit("web", "driftDetection: null")
		ready("web")
		kubectl(renumber...)
		edit("web", "redeployToken: again")
		ready("web", "revision 2")
	})

	DescribeTable("is corrected where a variable has another form, and leaves what is handed to others", func(method string) {
		publish(templated("1.0.1", webDeployment(" {{ with .Values.replicas }}replicas: {{ . }},{{ end }}", "",
			"env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}],")+
			secretWith("data: {a: eA==}, stringData: {a: wins, {{ .Values.key }}: text}")+`---
{{ if not .Values.replicas }}
{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
  spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}
{{ end }}`))
		deploy("web", "{wait: false, driftDetection: {mode: correct}, values: {replicas: 8, key: old}}", "applyMethod: "+method)
		edit("web", "values: {replicas: null, key: new}")
		ready("web", "revision 2")
		Eventually(drifted).Should(HavePrefix("False"))
		Expect(events("web")()).NotTo(ContainElement(ContainSubstring("DriftCorrected")))

		kubectl("set", "env", "deployment/web", "A=by-hand", "THEIRS=kept")
		kubectl("patch", "secret", "web", `--patch={"data":{"new":null}}`)
		Eventually(liveAt).WithArguments("deployment/web", "{.spec.replicas} {..fieldPath} {..value}").Should(Equal("8 metadata.name kept"))
		Eventually(liveAt).WithArguments("secret/web", "{.data}").Should(MatchJSON(`{"a":"d2lucw==","new":"dGV4dA=="}`))

		By("dropping a key that was restored")
		edit("web", "values: {key: last}")
		ready("web", "revision 3")
		Expect(liveAt("secret/web", "{.data}")).To(MatchJSON(`{"a":"d2lucw==","last":"dGV4dA=="}`))
	},
		Entry("client-side", "ClientSide"),
		Entry("server-side", "ServerSide"),
	)

	It("is still corrected after a rollback", func() {
		deploy("web", "{wait: false, driftDetection: {mode: correct}, rollback: {enable: true}}")
		edit("web", failsLate)
		stalled("web", v1.ReasonRolledBack)
		kubectl("delete", "configmap", "web")
		Eventually(shown("web", "message")).Should(Equal("default"))
	})

	It("of a revision made by hand is put back with correct", func() {
		deploy("web", "{wait: false, resetValues: false, driftDetection: {mode: correct}}")
		helm("upgrade", "web", packaged(app("1.0.0")), "--set", "message=by-hand")
		explained("web", v1.CauseDriftCorrection, "revision 2 was made by hand")
		settlesAt("web", "1 superseded, 2 superseded, 3 deployed")
		Expect(shown("web", "message")()).To(Equal("default"))
	})
})
