package integration

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/helmward/helmward/api/v1"
)

var _ = Describe("A takeover from Argo CD", func() {
	const workload = `apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: "example.invalid/web:{{ .Values.tag | default 1 }}"}]
`
	chart := app("1.0.0").With("templates/workload.yaml", workload)
	// synced applies what Argo CD would. The mark is an annotation, or else a label.
	synced := func(byLabel bool, flags ...string) {
		must(applyText(helm("template", "web", packaged(chart), "--set", "message=hi"), append(flags, "--field-manager=argocd-controller")...))
		for _, object := range []string{"/ConfigMap", "apps/Deployment"} {
			_, kind, _ := strings.Cut(object, "/")
			mark := []string{"annotate", kind, "web", fmt.Sprintf("argocd.argoproj.io/tracking-id=shop:%s:%s/web", object, namespace)}
			if byLabel {
				mark = []string{"label", kind, "web", "app.kubernetes.io/instance=shop"}
			}
			kubectl(append(mark, "--field-manager=argocd-controller")...)
		}
	}
	converted := func(name, more string) string {
		done := migrate(cluster, fmt.Sprintf(`apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %s, namespace: %[2]s}
spec:
  destination: {name: in-cluster, namespace: %[2]s}
  syncPolicy: {automated: {prune: true}, syncOptions: [ServerSideApply=true]}
  source:
    repoURL: %s
    chart: app
    targetRevision: 1.0.0
    helm: {releaseName: web, valuesObject: {message: hi, hooks: [pre-install, post-install, pre-upgrade], %s}}
`, name, namespace, repo.URL, more), "-f", "-")
		Expect(done.code).To(BeZero(), done.notes)
		return done.manifests
	}
	pods := func() string {
		return kubectl("get", "deployment/web", "--output=jsonpath={.metadata.uid} {.spec.template}")
	}
	BeforeEach(func() { publish(chart) })

	DescribeTable("restarts no pod, runs no hook, and is seen beforehand", func(byLabel bool, flags ...string) {
		synced(byLabel, flags...)
		kubectl("rollout", "restart", "deployment/web", "--field-manager=argocd-controller")
		before, manifests := pods(), converted("shop", "")
		Expect(run(1, converted("shop", "tag: 2"), "diff", "--live", "-f", "-")).
			To(And(MatchRegexp(`Restarts: +Deployment \S+/web`), containing("-      - image: example.invalid/web:1", "+      - image: example.invalid/web:2")))
		Expect(run(1, manifests, "diff", "--live", "-f", "-")).
			To(And(MatchRegexp(`Takeover: +from Argo CD, with no hook\nRestarts: +nothing`),
				containing("--- live Deployment", "+    meta.helm.sh/release-name: web"), Not(ContainSubstring("image:"))))

		must(applyText(manifests, "--server-side"))
		ready("shop")
		Expect(revisions("web")()).To(Equal(once))
		Expect(get("shop").Status.History[0].Message).To(ContainSubstring("taken over from Argo CD"))
		Expect(pods()).To(Equal(before))
		Expect(hookRuns("pre-install")() + hookRuns("post-install")()).To(BeZero())
		Expect(kubectl("get", "deployment/web", "configmap/web", "--show-managed-fields", "--output=yaml")).
			NotTo(MatchRegexp("argocd|last-applied|instance: shop"))

		edit("shop", "values: {message: later}")
		ready("shop", "revision 2")
		Expect(hookRuns("pre-upgrade")()).To(Equal(1))
	},
		Entry("tracked by annotation", false),
		Entry("tracked by label, and applied server-side", true, "--server-side"),
	)

	It("runs no hook over objects that Helm had installed before Argo CD", func() {
		helm("install", "web", packaged(chart), "--set", "message=hi")
		synced(false)
		Expect(applyText(converted("shop", ""))).To(ContainSubstring("delete its records from before Argo CD"))
		stalled("shop", v1.ReasonNotOwned)
		kubectl("delete", "secrets", "--selector=owner=helm,name=web")
		ready("shop")
		Expect(hookRuns("pre-install")()).To(BeZero())
		Expect(kubectl("get", "deployment/web", "--output=yaml")).NotTo(ContainSubstring("tracking-id"))
	})

	It("keeps what Argo CD was told not to delete", func() {
		synced(false)
		kubectl("annotate", "deployment/web", "argocd.argoproj.io/sync-options=Prune=false")
		before := pods()
		must(applyText(converted("shop", "")))
		ready("shop")
		publish(app("1.0.1"))
		edit("shop", "chart: {version: 1.0.1}")
		ready("shop", "revision 2")
		Expect(pods()).To(Equal(before))
	})

	It("takes nothing from another Application", func() {
		synced(false)
		_, err := applyText(converted("other", ""))
		Expect(err).To(MatchError(containing("Deployment", "not tracked as a part of the Argo CD Application other")))
		refused(release("web", "argoCDApplication: {name: shop}"), "needs takeOwnership")
	})

	It("is an ordinary install where Argo CD never ran", func() {
		Expect(run(1, converted("shop", ""), "diff", "-f", "-")).To(MatchRegexp(`Takeover: +none, as no object of the Application shop`))
		must(applyText(converted("shop", "")))
		ready("shop")
		Expect(hookRuns("pre-install")()).To(Equal(1))
	})

	It("does not start a Job that only Argo CD took for a hook", func() {
		synced(false)
		publish(chart.With("templates/job.yaml", `apiVersion: batch/v1
kind: Job
metadata: {name: seed, annotations: {argocd.argoproj.io/hook: PreSync}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: seed, image: example.invalid/seed}]}}}
`))
		_, err := applyText(converted("shop", ""))
		Expect(err).To(MatchError(containing("seed is a hook only for Argo CD")))
	})

	It("runs no hook when it is resumed or tried again, and gives the objects back if it is given up", func() {
		synced(false)
		before := pods()
		must(applyText(strings.Replace(converted("shop", ""), "wait: false", "wait: true", 1)))
		waiting("shop", "Deployment")
		restartReconciler()
		edit("shop", "timeout: 1")
		stalled("shop", v1.ReasonInstallFailed)
		edit("shop", "{deletionPolicy: Uninstall, takeOwnership: null, argoCDApplication: null, values: {message: again}}")
		stalled("shop", v1.ReasonInstallFailed)
		Expect(revisions("web")()).To(And(HavePrefix("1 failed, 2 failed"), Not(ContainSubstring("deployed"))))
		remove("shop")
		must(applyText(converted("shop", "")))
		ready("shop")
		Expect(pods()).To(Equal(before))
		Expect(hookRuns("pre-install")() + hookRuns("post-install")()).To(BeZero())
	})
})
