package integration

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/window"
	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/gitserver"
	"github.com/helmward/helmward/test/ociregistry"
)

// deniedUntil returns gates with a window that began in the last minute and ends at a time. Its zone is not a whole hour from UTC.
func deniedUntil(end time.Time) string {
	start := time.Now().In(must(time.LoadLocation("Asia/Kathmandu"))).Truncate(time.Minute)
	return fmt.Sprintf(`gates: {windows: [{type: Deny, schedule: "%d %d * * *", duration: %s, timeZone: Asia/Kathmandu}]}`,
		start.Minute(), start.Hour(), end.Sub(start))
}

func closedWindow() string {
	return deniedUntil(time.Now().Add(time.Hour).Truncate(time.Second))
}

func madeAt(name string, revision int) time.Time {
	var stored corev1.Secret
	Expect(cluster.Get(ctx, key(fmt.Sprintf("sh.helm.release.v1.%s.v%d", name, revision)), &stored)).To(Succeed())
	return stored.CreationTimestamp.Time
}

func sampleText(name string) string {
	return strings.ReplaceAll(string(must(os.ReadFile("../../config/samples/"+name+".yaml"))), "https://charts.example.com", repo.URL)
}

func samplePolicy(name string) *v1.HelmReleasePolicy {
	var sample v1.HelmReleasePolicy
	Expect(yaml.UnmarshalStrict([]byte(sampleText(name)), &sample)).To(Succeed())
	return &sample
}

var _ = Describe("A window", func() {
	It("holds an upgrade and no first install, and opens with no poll", func() {
		end := time.Now().Add(8 * time.Second).Truncate(time.Second)
		closed := deniedUntil(end)
		Expect(admitted(release("web", closed, "interval: 1h"))).To(BeEmpty())
		ready("web")
		Expect(admitted(release("web", closed, "{interval: 1h, values: {message: two}}"))).
			To(ConsistOf(containing("will be held", "closed until "+end.UTC().Format(time.RFC3339))))
		Expect(heldBy("web", v1.ReasonOutsideWindow).NotBefore.Time).To(BeTemporally("==", end))
		waiting("web", "Unknown OutsideWindow")
		asked := repo.Requests("index.yaml")
		Eventually(revisions("web")).Should(Equal(twice))
		Expect(madeAt("web", 2)).To(BeTemporally(">=", end))
		Expect(repo.Requests("index.yaml")).To(Equal(asked))
		nothingIsPending("web")
	})

	It("is refused with an unknown zone, or a time that never comes", func() {
		const faulty = `gates: {windows: [{type: Allow, schedule: "0 0 30 2 *", duration: 1h, timeZone: Mars/Olympus}]}`
		parts := []string{"spec.gates.windows[0].schedule", "never comes", "spec.gates.windows[0].timeZone"}
		refused(release("web", faulty), parts...)
		refused(policyOf(faulty), parts...)
		_, err := applyText(strings.Replace(asJSON(release("web", "gates: {minimumAge: 1h}")), "1h0m0s", "3d", 1))
		Expect(err).To(MatchError(containing("spec.gates.minimumAge", "such as 30m or 72h")))
	})
})

var _ = Describe("A minimum age", func() {
	const aged = "gates: {minimumAge: 6s}"

	It("counts from first sight, through a restart, and starts again for new content", func() {
		deploy("web", "gates: {minimumAge: 1h}")
		publish(app("1.1.0"))
		first := heldBy("web", v1.ReasonTooNew, "app 1.1.0")
		ready("web")
		fallsSilent()
		restartReconciler()
		polls()
		Expect(get("web").Status.Pending).To(Equal(first))

		published := time.Now()
		publish(app("1.1.0").With("templates/_more.tpl", "more"))
		Eventually(func() string { return get("web").Status.Pending.ChartDigest }).ShouldNot(Equal(first.ChartDigest))
		edit("web", aged)
		Eventually(revisions("web")).Should(Equal(twice))
		Expect(madeAt("web", 2)).To(BeTemporally(">=", published.Add(6*time.Second)))
	})

	It("takes each version in its turn while newer ones keep coming", func() {
		deploy("web", aged)
		published := map[string]time.Time{}
		for minor := 1; strings.Count(revisions("web")(), ",") < 2; minor++ {
			Expect(minor).To(BeNumerically("<", 20))
			version := fmt.Sprintf("1.%d.0", minor)
			published[version] = time.Now()
			publish(app(version))
			polls()
		}
		for _, revision := range []int{2, 3} {
			version := recordLabels("web", revision)["helmward.io/chart-version"]
			Expect(madeAt("web", revision)).To(BeTemporally(">=", published[version].Add(6*time.Second)))
		}
	})

	It("lets new values through with the deployed chart, and judges them by that", func() {
		deploy("web", "gates: {minimumAge: 1h}")
		publish(templated("1.1.0", `{{ fail "broken" }}`))
		heldBy("web", v1.ReasonTooNew, "as it stands it would fail")
		ready("web")
		Expect(run(2, "", "diff", "web")).To(ContainSubstring("broken"))
		deploy("dependant", "{dependsOn: [{name: web}], chart: {version: 1.0.0}}")
		remove("dependant")
		fallsSilent()
		restartWebhook()
		Expect(admitted(release("web", "{gates: {minimumAge: 1h}, values: {message: two}}"))).
			To(ConsistOf(containing("takes app 1.0.0, as the newest is held")))
		explained("web", v1.CauseSpecChanged, "values changed: message")
		heldBy("web", v1.ReasonTooNew)
	})

	It("holds a version that the spec names, unless another release saw it long enough ago", func() {
		deploy("early")
		deploy("web", "{chart: {version: 1.0.0}, gates: {minimumAge: 1h}}")
		publish(app("1.1.0"))
		ready("early", "1.1.0")
		polls()
		Expect(admitted(release("web", "{chart: {version: 1.1.0}, gates: {minimumAge: 1h}}"))).To(ConsistOf(containing("will be held", "1h old")))
		pending := heldBy("web", v1.ReasonTooNew)
		waiting("web", "Unknown TooNew")
		Expect(pending.NotBefore.Time).To(BeTemporally("==", get("early").Status.Sightings[0].FirstSeen.Add(time.Hour)))
	})

	It("keeps its choice, and the approval of that, while the archive cannot be had", func() {
		deploy("web", "gates: {minimumAge: 1h}")
		edit("web", approvedAlways)
		publish(app("1.1.0"))
		pending := heldBy("web", v1.ReasonTooNew, "app 1.1.0")
		polls()
		publish(app("1.2.0"))
		polls()
		create(approvalOf("web", pending.ID))
		Eventually(func() []string { return get("web").Status.Pending.HeldBy }).Should(HaveLen(1))
		repo.Intercept(func(w http.ResponseWriter, request *http.Request) bool {
			return request.URL.Path == "/app-1.1.0.tgz" && chartrepo.Status(http.StatusServiceUnavailable)(w, request)
		})
		restartReconciler()
		Eventually(condition("web", v1.ConditionChartFetched)).Should(HavePrefix("False SourceUnreachable"))
		polls()
		Expect(approvals()).To(HaveLen(1))
		Expect(get("web").Status.Pending.ID).To(Equal(pending.ID))
	})

	It("is skipped by an emergency approval, and that rollout is not undone", func() {
		deploy("web", "gates: {minimumAge: 1h}")
		publish(app("1.1.0").With("values.yaml", "claim: data"))
		heldBy("web", v1.ReasonTooNew)
		run(0, "", "approve", "web", "--yes", "--skip-gates", "--timeout=0")
		Eventually(revisions("web")).Should(HaveSuffix("2 pending-upgrade"))
		publish(app("1.2.0"))
		withoutReconciler(func() { setStatus(get("web"), `{"sightings":null}`) })
		heldBy("web", v1.ReasonTooNew, "1.2.0")
		bind("data")
		settlesAt("web", twice)
	})

	DescribeTable("takes the older of two", func(start func() (chart string, push func(version string))) {
		chart, push := start()
		push("1.0.0")
		deploy("web", chart, "gates: {minimumAge: 8s}")
		push("1.1.0")
		first := heldBy("web", v1.ReasonTooNew, "app 1.1.0")
		Eventually(time.Now).Should(BeTemporally(">", first.NotBefore.Add(-5*time.Second)))
		push("1.2.0")
		Eventually(revisions("web")).Should(HaveSuffix("3 deployed"))
		Expect(recordLabels("web", 2)).To(HaveKeyWithValue("helmward.io/chart-version", "1.1.0"))
		Expect(shown("web", "version")()).To(Equal("1.2.0"))
	},
		Entry("commits", func() (string, func(string)) {
			server := gitserver.Start(GinkgoT().TempDir(), nil)
			DeferCleanup(server.Close)
			return fmt.Sprintf(`chart: {repository: "", name: "", version: "", git: %q, path: .}`, server.URL),
				func(version string) { server.Commit(app(version)) }
		}),
		Entry("tags", func() (string, func(string)) {
			registry := ociregistry.Start(nil)
			DeferCleanup(registry.Close)
			create(chartSource("charts", "{url: '"+registry.URL+"', plainHTTP: true}"))
			return fromSource, func(version string) { registry.Push(app(version).Archive()) }
		}),
	)
})

var _ = Describe("Promotion", func() {
	BeforeEach(func() { restartReconciler(quickHealth) })
	const promoted = "gates: {promoteFrom: {name: staging, soak: 3s}}"

	It("takes what staging has run for the soak, also after staging has moved on", func() {
		Expect(admitted(release("web", promoted))).To(ContainElement(containing("/staging does not exist")))
		heldBy("web", v1.ReasonAwaitingPromotion, "does not exist")
		deploy("staging", "timeout: 10m")
		ready("web")
		Expect(madeAt("web", 1)).To(BeTemporally(">=", madeAt("staging", 1).Add(3*time.Second)))

		edit("web", "suspend: true")
		ready("web", "Suspended")
		publish(app("1.1.0"))
		ready("staging", "1.1.0")
		pollsFor(6)
		edit("staging", "values: {claim: data}")
		waiting("staging", "PersistentVolumeClaim")
		publish(app("1.2.0"))
		waiting("staging", "1.2.0")
		restartReconciler(quickHealth)
		edit("web", "suspend: false")
		heldBy("web", v1.ReasonAwaitingPromotion, "app 1.2.0")
		ready("web", "app 1.1.0 is deployed")
		fallsSilent()
		Expect(revisions("web")()).To(Equal(twice))

		bind("data")
		Eventually(revisions("web")).Should(HaveSuffix("3 deployed"))
	})

	It("takes no chart that staging was not Healthy with, and no other content of its version", func() {
		deploy("staging")
		deploy("web", promoted)
		edit("web", "gates: {promoteFrom: {soak: 5s}}")
		publish(app("1.1.0"))
		ready("staging", "1.1.0")
		kubectl("delete", "configmap/staging")
		healthIs("staging", "False")
		pollsFor(8)
		Expect(heldBy("web", v1.ReasonAwaitingPromotion).NotBefore).To(BeNil())

		edit("staging", "suspend: true")
		ready("staging", "Suspended")
		publish(app("1.1.0").With("templates/_more.tpl", "more"))
		polls()
		edit("web", "gates: {promoteFrom: {soak: null}}")
		heldBy("web", v1.ReasonAwaitingPromotion)
		settlesAt("web", once)
	})

	It("refuses a cycle", func() {
		from := func(name, upstream string) *v1.HelmRelease {
			return release(name, "gates: {promoteFrom: {name: "+upstream+"}}")
		}
		refused(from("a", "a"), "spec.gates.promoteFrom", "cycle")
		create(from("a", "b"), from("b", "c"))
		refused(from("c", "a"), "cycle", "/a, which is promoted from", "/b")
	})

	It("works as in the sample", func() {
		staging := newNamespace()
		text := strings.NewReplacer("namespace: staging", "namespace: "+staging, "namespace: production", "namespace: "+namespace)
		must(cluster.Kubectl(text.Replace(sampleText("staging-to-production")), "apply", "-f", "-"))
		inNamespace(staging, func(string) { healthIs("web", "True") })
		Eventually(func() *v1.PendingChange { return get("web").Status.Pending }).Should(HaveField("NotBefore", Not(BeNil())))
		Expect(get("web").Status.Pending.NotBefore.Time).To(BeTemporally("~", time.Now().Add(time.Hour), time.Minute))
		edit("web", "gates: {promoteFrom: {soak: 1s}}")
		ready("web")
	})
})

var _ = Describe("The gates of a policy", func() {
	It("are loosened by nothing that a release's author can do", func() {
		create(valuesMap("settings", "message: one"))
		deploy("web", fromSettings)
		freeze := policyOf(closedWindow())
		enact(freeze)
		stillHeld := func(name string) {
			GinkgoHelper()
			heldBy(name, v1.ReasonOutsideWindow, "by policy "+namespace)
			polls()
			Expect(revisions("web")()).To(Equal(once))
			Expect(shown("web", "values")()).To(ContainSubstring("one"))
		}
		orphan := func(name string) {
			edit(name, "deletionPolicy: Orphan")
			remove(name)
		}

		put(valuesMap("settings", "message: two"))
		stillHeld("web")
		edit("web", `{redeployToken: now, gates: {approval: Never, windows: [{type: Allow, schedule: "* * * * *", duration: 1h}]}}`)
		stillHeld("web")
		edit("web", "suspend: true")
		nothingIsPending("web")
		edit("web", "suspend: false")
		stillHeld("web")

		By("orphaning it, and creating it again: as it was, under another name, from another namespace, and with its records elsewhere")
		orphan("web")
		Expect(admitted(release("web", fromSettings))).To(ConsistOf(ContainSubstring("will be held")))
		stillHeld("web")
		orphan("web")
		adopter := release("other", fromSettings, "releaseName: web")
		adopter.Annotations = map[string]string{v1.AdoptAnnotation: "true"}
		create(adopter)
		stillHeld("other")
		orphan("other")
		elsewhere := newNamespace()
		inNamespace(elsewhere, func(frozen string) {
			remote := release("web", fmt.Sprintf("{targetNamespace: %s, values: {message: two}}", frozen))
			remote.Annotations = map[string]string{v1.AdoptAnnotation: "true"}
			Expect(admitted(remote)).To(ContainElement(ContainSubstring("will be held")))
			heldBy("web", v1.ReasonOutsideWindow, "by policy "+frozen)
			fallsSilent()
			orphan("web")
		})
		create(release("web", fromSettings, "storageNamespace: "+elsewhere))
		stillHeld("web")

		Expect(cluster.Delete(ctx, freeze)).To(Succeed())
		Eventually(revisionsIn(elsewhere, "web")).Should(Equal(once))
	})

	It("let a release be installed again beside the claim that it has left", func() {
		publish(app("1.0.0").With("templates/kept.yaml", `{apiVersion: v1, kind: PersistentVolumeClaim,
  metadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`))
		enact(policyOf("gates: {minimumAge: 72h}"))
		deploy("web", "wait: false")
		remove("web")
		deploy("web", "wait: false")
		Expect(revisions("web")()).To(Equal(once))
	})

	It("are passed by skipGates, which passes no denial", func() {
		deploy("web")
		enact(policyOf("{allowedCharts: [{name: app, versions: <1.2}], " + closedWindow() + "}"))
		publish(app("1.1.0"))
		heldBy("web", v1.ReasonOutsideWindow)
		run(0, "", "approve", "web", "--yes", "--skip-gates")
		Expect(get("web").Status.History[0].Message).To(ContainSubstring("skipGates"))

		publish(app("1.2.0"))
		stalled("web", v1.ReasonPolicyViolated)
		nothingIsPending("web")
		settlesAt("web", twice)
	})

	DescribeTable("only report", func(action string, warnings int) {
		deploy("web")
		enact(policyOf("{action: " + action + ", " + approvedAlways + "}"))
		Expect(admitted(release("web", "values: {message: two}"))).To(HaveLen(warnings))
		settlesAt("web", twice)
		restartReconciler()
		polls()
		Expect(violators()).To(ConsistOf(HaveField("Message", "gates: revision 2 did not wait, although it needs an approval")))
		Expect(strings.Count(fmt.Sprint(events("web")()), v1.ReasonPolicyViolated)).To(Equal(warnings))
	}, Entry(nil, "Warn", 1), Entry(nil, "Audit", 0))

	It("are warned of if labels can get a release past them", func() {
		Expect(admitted(policyOf("{releaseSelector: {matchLabels: {tier: gold}}, "+approvedAlways+"}"), "--dry-run=server")).
			To(ConsistOf(ContainSubstring("can change its labels")))
	})

	It("protect volumes as in the sample", func() {
		publish(claimUnder("1.0.0", "persistence"))
		kubectl("label", "namespace", namespace, "environment=production")
		enact(samplePolicy("protect-volumes"))
		deploy("web", "{wait: false, values: {persistence: true}}")
		edit("web", "values: {message: two}")
		Eventually(revisions("web")).Should(Equal(twice))
		ready("web")
		warnings := admitted(release("web", "{wait: false, values: {persistence: false}}"))
		pending := heldBy("web", v1.ReasonAwaitingApproval, "by policy protect-volumes", "/data")
		Expect(warnings).To(ContainElement(ContainSubstring(pending.ID)))
		Expect(exists("data", &corev1.PersistentVolumeClaim{})()).To(BeTrue())
		create(approvalOf("web", pending.ID))
		Eventually(exists("data", &corev1.PersistentVolumeClaim{})).Should(BeFalse())
	})

	It("take a StatefulSet for destructive if its claims go with it", func() {
		publish(app("1.0.0").With("templates/set.yaml", `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: {{ .Values.set }} }, spec: {
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}, selector: {matchLabels: {app: db}},
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: db}]}}}}`))
		enact(policyOf("gates: {approval: Destructive}"))
		deploy("web", "{wait: false, values: {set: old}}")
		edit("web", "values: {set: new}")
		Expect(heldBy("web", v1.ReasonAwaitingApproval).Destructive).To(ConsistOf("StatefulSet " + namespace + "/old"))
	})

	It("freeze each weekend of a year as in the sample", func() {
		sample := samplePolicy("weekend-freeze")
		Expect(admitted(sample, "--dry-run=server")).To(BeEmpty())
		windows, berlin := gates.Compile(*sample.Spec.Gates).Windows, must(time.LoadLocation("Europe/Berlin"))
		for day := 2; day < 365; day += 7 {
			friday := time.Date(2026, 1, day, 16, 0, 0, 0, berlin)
			for from, want := range map[time.Time]time.Time{
				friday.Add(-time.Second): friday.Add(-time.Second), friday: time.Date(2026, 1, day+3, 8, 0, 0, 0, berlin),
			} {
				opening, _ := window.Opening(from, windows)
				Expect(opening).To(BeTemporally("==", want))
			}
		}
	})
})
