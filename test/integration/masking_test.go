package integration

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/helmward/helmward/api/v1"
)

var _ = Describe("Masking", func() {
	// No label may hold this, so the API server refuses an object that has it in one, and quotes it.
	const password = "Correct Horse Battery!"
	quoting := func(lookup string) string {
		return `{{ $password := ` + lookup + `.data.password | b64dec }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: quoting
  labels: {password: {{ quote $password }}}
  annotations: {helm.sh/hook: "test,pre-rollback,pre-delete"}
`
	}

	DescribeTable("covers what lookup has read in every later use of the revision, after the Secret has gone", func(lookup string) {
		create(secret("private", "password", password))
		publish(app("1.0.0").With("templates/quoting.yaml", quoting(lookup)))
		deploy("web")
		kubectl("delete", "secret", "private")
		restartReconciler()
		edit("web", "test: {enable: true}")
		stalled("web", v1.ReasonTestFailed, "quoting", "***")

		By("a rollback to it, after Helm's command line has rewritten its record")
		_, err := cluster.Helm("test", "web", "--namespace", namespace)
		Expect(err).To(MatchError(ContainSubstring("Horse")))
		publish(app("2.0.0"))
		edit("web", "{chart: {version: 2.0.0}, values: {claim: never}, timeout: 1, test: null, rollback: {enable: true}}")
		stalled("web", v1.ReasonRollbackFailed, "quoting", "***")
		said := everythingSaid("web")

		By("the uninstall of that rollback")
		kubectl("delete", "helmrelease", "web", "--wait=false")
		notReady("web", v1.ReasonUninstallFailed, "quoting", "***")
		Expect(said + everythingSaid("web")).NotTo(ContainSubstring("Horse"))
	},
		Entry("by its kind", `(lookup "v1" "Secret" .Release.Namespace "private")`),
		Entry("by its kind in lower case", `(lookup "v1" "secret" .Release.Namespace "private")`),
		Entry("in a list", `(first (lookup "v1" "Secret" .Release.Namespace "").items)`),
	)

	It("costs no upgrade when another HelmRelease adopts the release", func() {
		create(secret("private", "password", password))
		publish(app("1.0.0").With("templates/quoting.yaml", quoting(`(lookup "v1" "Secret" .Release.Namespace "private")`)))
		deploy("web", "deletionPolicy: Orphan")
		remove("web")
		adopter := release("successor", "releaseName: web")
		adopter.Annotations = map[string]string{v1.AdoptAnnotation: "true"}
		create(adopter)
		ready("successor")
		settlesAt("web", "1 deployed")
	})

	It("leaves kinds and object names readable", func() {
		create(secret("private", "values.yaml", "{database: postgresql, role: persistent, password: "+password+"}"))
		deploy("web", "valuesFrom: [{secretKeyRef: {name: private}}]")
		edit("web", "{values: {claim: db-postgresql}, timeout: 1}")
		stalled("web", "PersistentVolumeClaim "+namespace+"/db-postgresql")
		publish(templated("2.0.0", `{{ fail (print .Values.database " " .Values.password) }}`))
		refused(release("web", "chart: {version: 2.0.0}", "valuesFrom: [{secretKeyRef: {name: private}}]"), "app/templates/", ": *** ***")
	})
})
