package integration

import (
	"encoding/json"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/testchart"
)

const fromSettings = "valuesFrom: [{configMapKeyRef: {name: settings}}]"

// applyAll sends objects in one `kubectl apply`, in the background.
func applyAll(objects ...client.Object) <-chan error {
	var documents []string
	for _, object := range objects {
		if settings, ok := object.(*corev1.ConfigMap); ok {
			settings.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}
		}
		documents = append(documents, string(must(json.Marshal(object))))
	}
	done := make(chan error, 1)
	go func() {
		_, err := applyText(strings.Join(documents, "\n---\n"), "--server-side", "--force-conflicts")
		done <- err
	}()
	return done
}

// claimUnder returns a chart that has a claim if the value of that name is true.
func claimUnder(version, value string) testchart.Chart {
	return templated(version, `{{ if .Values.`+value+` }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
{{ end }}`)
}

// pollsFor lets a release be looked at for about so many seconds.
func pollsFor(seconds int) {
	GinkgoHelper()
	for range seconds / 2 {
		polls()
	}
}

var _ = Describe("One apply of new values and a chart that needs them", func() {
	version := func(v string) *v1.HelmRelease {
		return release("web", fromSettings, "{wait: false, chart: {version: "+v+"}}")
	}
	var claim string
	BeforeEach(func() {
		restartReconciler("--settle-time=4s")
		publish(claimUnder("1.0.0", "persistence"), claimUnder("2.0.0", "storage"))
		Eventually(applyAll(valuesMap("settings", "persistence: true"), version("1.0.0"))).Should(Receive(Succeed()))
		ready("web")
		claim = uid("pvc/data")
	})
	oneRevisionAndTheClaimStays := func() {
		GinkgoHelper()
		explained("web", v1.CauseChartAndSpecChanged, "chart 1.0.0 to 2.0.0; values changed: persistence, storage")
		settlesAt("web", twice)
		Expect(exists("data", &corev1.PersistentVolumeClaim{})()).To(BeTrue())
		Expect(uid("pvc/data")).To(Equal(claim))
	}

	It("is one revision with the ConfigMap first", func() {
		Eventually(applyAll(valuesMap("settings", "storage: true"), version("2.0.0"))).Should(Receive(Succeed()))
		oneRevisionAndTheClaimStays()
	})

	It("is one revision with the HelmRelease first", func() {
		Eventually(applyAll(version("2.0.0"), valuesMap("settings", "storage: true"))).Should(Receive(Succeed()))
		oneRevisionAndTheClaimStays()
	})
})

var _ = Describe("A change of a ConfigMap", func() {
	BeforeEach(func() { create(valuesMap("settings", "message: one")) })

	It("waits for a slow admission of the HelmRelease, across a restart, and does not make it start again", func() {
		publish(app("2.0.0"))
		deploy("web", fromSettings)
		before := get("web").ResourceVersion
		slow := block(func(w write) bool { return w.kind == "HelmRelease" && strings.Contains(string(w.raw), `"2.0.0"`) })
		applied := applyAll(valuesMap("settings", "message: two"), release("web", fromSettings, "chart: {version: 2.0.0}"))
		Eventually(slow.reached).Should(BeClosed())
		pollsFor(4)
		restartReconciler()
		pollsFor(4)
		Expect(revisions("web")()).To(Equal(once))
		Expect(get("web").ResourceVersion).To(Equal(before))
		slow.open()
		Eventually(applied).Should(Receive(Succeed()))
		explained("web", v1.CauseChartAndSpecChanged, "chart 1.0.0 to 2.0.0; values changed: message")
		settlesAt("web", twice)
	})

	It("that would delete a claim is held after a restart, although the spec was edited meanwhile too", func() {
		put(valuesMap("settings", "claim: data"))
		deploy("web", fromSettings, "wait: false")
		withoutReconciler(func() {
			edit("web", "timeout: 60")
			put(valuesMap("settings", "clam: data"))
		})
		waiting("web", v1.ReasonSettling, "would delete")
	})

	It("does not wait for an update that was refused", func() {
		deploy("web", fromSettings)
		Expect(tryEdit("web", "chart: {version: ^7}")).NotTo(Succeed())
		Expect(kubectl("get", "leases", "--output=name")).To(BeEmpty())
		put(valuesMap("settings", "message: two"))
		settlesAt("web", twice)
	})

	It("waits for --settle-time, which a sync or an edit cuts short, while inline values start at once", func() {
		restartReconciler("--settle-time=1h")
		deploy("web", fromSettings)
		deploy("inline")
		put(valuesMap("settings", "message: two"))
		waiting("web", v1.ReasonSettling, "quiet for 1h")
		edit("inline", "values: {message: two}")
		Eventually(revisions("inline")).Should(Equal(twice))
		Expect(revisions("web")()).To(Equal(once))
		Expect(run(0, "", "sync", "web")).To(HaveSuffix("is deployed as revision 2\n"))

		put(valuesMap("settings", "message: three"))
		waiting("web", v1.ReasonSettling, "quiet for 1h")
		edit("web", "timeout: 60")
		Eventually(shown("web", "message")).Should(Equal("three"))
	})

	It("that would delete a claim is held with an event, while drift is still corrected, until it is reverted", func() {
		put(valuesMap("settings", "claim: data"))
		deploy("web", fromSettings, "{wait: false, driftDetection: {mode: correct}}")
		put(valuesMap("settings", "message: two"))
		waiting("web", v1.ReasonSettling, "PersistentVolumeClaim "+namespace+"/data", "1m0s")
		Expect(events("web")()).To(ContainElement(containing("Warning DestructiveChange", "/data")))
		kubectl("delete", "configmap", "web")
		Eventually(shown("web", "message")).Should(Equal("default"))
		put(valuesMap("settings", "claim: data"))
		ready("web")
		settlesAt("web", once)
	})
})

var _ = Describe("One apply that changes a release and then its dependency", func() {
	dependant := func(message string) *v1.HelmRelease {
		return release("web", "{dependsOn: [{name: db}], values: {message: "+message+"}}")
	}

	It("upgrades the dependency first, however slow its admission, and the release not at all if that fails", func() {
		Eventually(applyAll(dependant("one"), release("db"))).Should(Receive(Succeed()))
		ready("web")
		slow := block(writing(admissionv1.Update, "HelmRelease", "db"))
		applied := applyAll(dependant("two"), release("db", "values: {job: pre-upgrade}"))
		Eventually(slow.reached).Should(BeClosed())
		waiting("web", v1.ReasonSettling, "an update of "+namespace+"/db")
		pollsFor(4)
		slow.open()
		Eventually(applied).Should(Receive(Succeed()))
		endJob(jobFailed)
		stalled("db")
		notReady("web", v1.ReasonDependencyNotReady)
		settlesAt("web", once)
	})

	It("also waits for a dependency of the dependency", func() {
		Eventually(applyAll(release("disk"), release("db", "dependsOn: [{name: disk}]"), dependant("one"))).Should(Receive(Succeed()))
		ready("web")
		Eventually(applyAll(dependant("two"), release("disk", "values: {job: pre-upgrade}"))).Should(Receive(Succeed()))
		waiting("web", v1.ReasonDependencyNotReady, namespace+"/disk")
		settlesAt("web", once)
		endJob(jobComplete)
		settlesAt("web", twice)
	})
})

var _ = Describe("A candidate that cannot start", func() {
	const noForbidden = `validations: [{expression: "values.message != 'forbidden'", message: not that}]`
	BeforeEach(func() {
		publish(templated("1.0.0", `{{ if .Values.broken }}{{ fail "broken" }}{{ end }}`))
		enact(policyOf(noForbidden))
		create(valuesMap("settings", "message: one"), valuesMap("theirs", ""))
		deploy("web", fromSettings, "rollback: {enable: true}")
		edit("web", "values: {job: post-upgrade}")
		waiting("web", "Job")
	})

	DescribeTable("leaves the upgrade to its course, and to its rollback", func(values, why string) {
		put(valuesMap("settings", values))
		waiting("web", "Job", "a newer change has not started", why)
		settlesAt("web", "1 deployed, 2 pending-upgrade")
		endJob(jobFailed)
		settlesAt("web", "1 superseded, 2 failed, 3 deployed")
		notReady("web", why)
	},
		Entry("if a policy denies it", "message: forbidden", "not that"),
		Entry("if it does not render", "broken: true", "broken"),
		Entry("if an object is in its way", "extra: theirs", "cannot be imported"),
	)

	It("leaves it alone if its crds/ would be refused", func() {
		publish(app("1.0.1").With("crds/widget.yaml", definition("no_group", "invalid")))
		edit("web", "{upgradeCRDs: true, disablePreflight: true}")
		waiting("web", "a newer change has not started", "CustomResourceDefinition")
		endJob(jobComplete)
		notReady("web", "CustomResourceDefinition")
		settlesAt("web", twice)
	})

	It("leaves it to be finished and tested after a restart", func() {
		withoutReconciler(func() {
			edit("web", "test: {enable: true}")
			put(valuesMap("settings", "message: forbidden"))
		})
		endJob(jobComplete)
		stalled("web", v1.ReasonPolicyViolated)
		settlesAt("web", twice)
		Eventually(condition("web", v1.ConditionTested)).Should(HavePrefix("True"))
		Expect(get("web").Status.Violations).To(HaveLen(1))
	})
})

var _ = Describe("A revision that the API server has failed", func() {
	It("is recovered from its record while a newer change is refused", func() {
		publish(templated("1.0.0", `{{ if .Values.broken }}{{ fail "broken" }}{{ end }}`))
		create(valuesMap("settings", "message: one"))
		deploy("web", fromSettings)
		mend := breakWrites("ConfigMap", "web")
		put(valuesMap("settings", "message: two"))
		notReady("web", "revision 2 failed", "trying again")
		withoutReconciler(func() {
			put(valuesMap("settings", "broken: true"))
			mend()
		})
		Eventually(shown("web", "message")).Should(Equal("two"))
		notReady("web", "broken")
		Eventually(revisions("web")).Should(HaveSuffix("deployed"))
	})
})

var _ = Describe("A version that the source lacks", func() {
	BeforeEach(func() {
		deploy("web")
		publish(app("1.1.0").With("values.yaml", "job: post-upgrade"))
		waiting("web", "Job")
	})

	It("for a moment does nothing to the upgrade that waits for it, even across a restart", func() {
		repo.Withdraw("app", "1.1.0")
		Eventually(condition("web", v1.ConditionChartFetched)).Should(HavePrefix("False VersionWithdrawn"))
		restartReconciler()
		settlesAt("web", "1 deployed, 2 pending-upgrade")
		publish(app("1.1.0").With("values.yaml", "job: post-upgrade"))
		endJob(jobComplete)
		ready("web", "1.1.0")
		settlesAt("web", twice)
	})

	It("after it has failed is left for a lower one, but not at the first answer", func() {
		endJob(jobFailed)
		stalled("web")
		repo.Withdraw("app", "1.1.0")
		waiting("web", v1.ReasonSettling, "no longer offers app 1.1.0")
		ready("web", "app 1.0.0")
		settlesAt("web", "1 superseded, 2 failed, 3 deployed")
	})
})

var _ = Describe("Another repository with a lower version", func() {
	var other *chartrepo.Repository
	BeforeEach(func() {
		other = chartrepo.Start(nil)
		DeferCleanup(other.Close)
		other.Publish(app("1.0.0").Archive())
		publish(app("1.1.0"))
		create(chartSource("charts", ""))
	})

	DescribeTable("moves the release down", func(spec string, move func()) {
		deploy("web", spec)
		move()
		explained("web", v1.CauseChartChanged, "chart 1.1.0 to 1.0.0")
	},
		Entry("with the reconciler up", "", func() { edit("web", "chart: {repository: "+other.URL+"}") }),
		Entry("with it down", "", func() { withoutReconciler(func() { edit("web", "chart: {repository: "+other.URL+"}") }) }),
		Entry("by its ChartSource", fromSource, func() { withoutReconciler(func() { must(apply(chartSource("charts", "url: "+other.URL))) }) }),
	)

	It("does not if it was a mirror that has since withdrawn the version", func() {
		deploy("web")
		other.Publish(app("1.1.0").Archive())
		before := recordLabels("web", 1)[sourceLabel]
		edit("web", "chart: {repository: "+other.URL+"}")
		Eventually(func() string { return recordLabels("web", 1)[sourceLabel] }).ShouldNot(Equal(before))
		repo.Intercept(chartrepo.Status(http.StatusGone))
		repo = other
		withoutReconciler(func() { repo.Withdraw("app", "1.1.0") })
		ready("web", "no longer offers app 1.1.0")
		settlesAt("web", once)
	})
})
