package integration

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/testchart"
)

const (
	once  = "1 deployed"
	twice = "1 superseded, 2 deployed"
)

// explained checks that the last revision says why it was made, in the status, in an event and to Helm.
func explained(name string, cause v1.Cause, why string) {
	GinkgoHelper()
	Eventually(func() []v1.Revision { return get(name).Status.History }).
		Should(ContainElement(And(HaveField("Status", "deployed"), HaveField("Reason", cause), HaveField("Message", why))))
	Expect(events(name)()).To(ContainElement(And(HavePrefix("Normal "+string(cause)+": revision"), HaveSuffix(why))))
	Expect(helm("history", name, "--max", "1", "--output", "json")).To(ContainSubstring(why))
}

var _ = Describe("No revision is made for", func() {
	It("polls, restarts and a lost status, with random values and hooks", func() {
		publish(app("1.0.0").With("templates/password.yaml", "apiVersion: v1\nkind: Secret\nmetadata: {name: password}\nstringData: {password: {{ randAlpha 20 }}}\n"))
		deploy("web", "values: {port: 80, big: 10000000, hooks: [post-install, post-upgrade]}")
		polls()
		before := get("web").Status
		withoutReconciler(func() {
			Expect(cluster.Status().Patch(ctx, get("web"), client.RawPatch(types.JSONPatchType, []byte(`[{"op":"remove","path":"/status"}]`)))).To(Succeed())
		})
		ready("web")
		settlesAt("web", once)
		Expect([]int{hookRuns("post-install")(), hookRuns("post-upgrade")()}).To(Equal([]int{1, 0}))
		Expect(get("web").Status.History).To(Equal(before.History))
		Expect(events("web")()).To(onlyTheInstall)
	})

	It("a HelmRelease that is restored from a backup", func() {
		deploy("web", "deletionPolicy: Orphan")
		remove("web")
		deploy("web")
		settlesAt("web", once)
	})

	It("cosmetic edits, a mirror, and values that move into a ConfigMap", func() {
		must(applyText(manifest("name: app, version: 1.0.0", "releaseName: web, interval: 1s, values: {port: 80, message: hi}")))
		ready("web")
		hash := get("web").Annotations[v1.SpecHashAnnotation]
		must(applyText(manifest("name: app, version: ^1", "releaseName: web, interval: 1s, timeout: 1m, resetValues: true, values: {message: hi, port: 80.0}")))
		ready("web")
		create(valuesMap("settings", "\ufeff# moved\r\n---\r\nport: 80\r\n---\r\n"))
		edit("web", "{values: {port: null}, valuesFrom: [{configMapKeyRef: {name: settings}}]}")
		ready("web")
		repo = chartrepo.Start(nil)
		DeferCleanup(repo.Close)
		publish(app("1.0.0"))
		edit("web", "chart: {repository: "+repo.URL+"}")
		ready("web")
		settlesAt("web", once)
		Expect(get("web").Annotations).To(HaveKeyWithValue(v1.SpecHashAnnotation, hash))
	})

	It("a repackaged chart", func() {
		deploy("web")
		downloads := repo.Requests("app-1.0.0.tgz")
		repo.Publish(app("1.0.0").ArchiveAt(time.Unix(1700000000, 0)))
		Eventually(repo.Requests).WithArguments("app-1.0.0.tgz").Should(BeNumerically(">", downloads))
		settlesAt("web", once)
	})

	It("a forged annotation, which is put right", func() {
		deploy("web")
		kubectl("annotate", "hr", "web", "--overwrite", v1.SpecHashAnnotation+"=forged")
		Eventually(func() string { return get("web").Annotations[v1.SpecHashAnnotation] }).Should(Equal(get("web").Status.SpecHash))
		settlesAt("web", once)
	})

	It("a withdrawn version, until the spec moves the release down", func() {
		publish(app("1.0.1"))
		deploy("web")
		repo.Withdraw("app", "1.0.1")
		ready("web", "no longer offers app 1.0.1")
		Expect(condition("web", v1.ConditionChartFetched)()).To(HavePrefix("False VersionWithdrawn"))
		settlesAt("web", once)

		By("deploying a change of values with the chart that is deployed")
		edit("web", "values: {message: edited}")
		Eventually(shown("web", "message")).Should(Equal("edited"))
		Expect(shown("web", "version")()).To(Equal("1.0.1"))

		By("saying so when the cache has lost that chart too")
		ready("web")
		restartReconciler()
		edit("web", "values: {message: again}")
		stalled("web", v1.ReasonVersionWithdrawn, "spec.chart.version")
		edit("web", "chart: {version: 1.0.0}")
		Eventually(shown("web", "version")).Should(Equal("1.0.0"))
	})

	It("any change while the release is suspended", func() {
		deploy("web")
		deploy("witness")
		edit("web", "{suspend: true, values: {message: later}}")
		ready("web", v1.ReasonSuspended)
		publish(app("1.0.1"))
		settlesAt("witness", twice)
		Expect(revisions("web")()).To(Equal(once))
		edit("web", "suspend: false")
		explained("web", v1.CauseChartAndSpecChanged, "chart 1.0.0 to 1.0.1; values changed: message")
		settlesAt("web", twice)
	})
})

var _ = Describe("One revision is made for", func() {
	It("an install", func() {
		deploy("web")
		explained("web", v1.CauseInstall, "chart app 1.0.0")
		Expect(get("web").Status).To(And(
			HaveField("Phase", v1.PhaseSucceeded), HaveField("ReleaseName", "web"), HaveField("ReleaseStatus", "deployed"),
			HaveField("Revision", "1.0.0"), HaveField("LastAttemptedRevision", "1.0.0"), HaveField("ChartDigest", HavePrefix("sha256:")),
		))
		Expect(helm("get", "manifest", "web")).To(ContainSubstring("kind: ConfigMap"))
	})

	It("a new version in the range", func() {
		deploy("web")
		publish(app("2.0.0"), app("1.1.0-rc.1"), app("1.0.1"))
		explained("web", v1.CauseChartChanged, "chart 1.0.0 to 1.0.1")
		settlesAt("web", twice)
	})

	It("new content under the old version", func() {
		deploy("web")
		publish(app("1.0.0").With("values.yaml", "message: republished"))
		explained("web", v1.CauseChartChanged, "chart 1.0.0 has new content")
		settlesAt("web", twice)
	})

	It("a chart of another name, which uninstalls nothing", func() {
		publish(testchart.New("other", "1.2.0"))
		deploy("web")
		var before, after corev1.ConfigMap
		Expect(cluster.Get(ctx, key("web"), &before)).To(Succeed())
		edit("web", "chart: {name: other}")
		explained("web", v1.CauseChartChanged, "chart app 1.0.0 to other 1.2.0")
		Expect(cluster.Get(ctx, key("web"), &after)).To(Succeed())
		Expect(after.UID).To(Equal(before.UID))
	})

	It("changed values, which are named and never shown", func() {
		deploy("web", "values: {image: {tag: first-tag}, extra: dropped}")
		edit("web", "values: {image: {tag: second-tag}, extra: null}")
		explained("web", v1.CauseSpecChanged, "values changed: extra, image.tag")
		Expect(everythingSaid("web")).NotTo(ContainSubstring("-tag"))
		Expect(exists("dropped", &corev1.ConfigMap{})()).To(BeFalse())
	})

	It("emptied values, which go back to the chart's defaults", func() {
		deploy("web", "values: {message: set}")
		edit("web", "values: null")
		Eventually(shown("web", "message")).Should(Equal("default"))
	})

	It("emptied values with resetValues: false, which keeps the deployed ones", func() {
		deploy("web", "{resetValues: false, values: {message: set}}")
		edit("web", "values: {message: null, port: 80}")
		settlesAt("web", twice)
		Expect(shown("web", "values")()).To(MatchJSON(`{"message": "set", "port": 80}`))
	})

	It("a new redeployToken", func() {
		deploy("web")
		edit("web", "redeployToken: again")
		settlesAt("web", twice)
		Expect(get("web").Status.History[0].Message).To(ContainSubstring("redeployToken"))
	})

	It("each change, of which maxHistory are kept", func() {
		deploy("web", "maxHistory: 2")
		for _, token := range []string{"a", "b", "c"} {
			edit("web", "redeployToken: "+token)
			ready("web")
		}
		Expect(revisions("web")()).To(Equal("3 superseded, 4 deployed"))
		Expect(get("web").Status.History).To(HaveLen(4))
	})
})
