package integration

import (
	"fmt"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
)

const approvedAlways = "gates: {approval: Always}"

// heldBy waits until a gate is the first to hold a change of the present spec, and returns that change.
func heldBy(name, reason string, parts ...string) *v1.PendingChange {
	GinkgoHelper()
	Eventually(condition(name, v1.ConditionPending)).Should(And(HavePrefix("True "+reason), containing(parts...)))
	return get(name).Status.Pending
}

func nothingIsPending(name string) {
	GinkgoHelper()
	Eventually(func() *v1.PendingChange { return get(name).Status.Pending }).Should(BeNil())
	Expect(condition(name, v1.ConditionPending)()).To(BeEmpty())
}

func approvalOf(name, id string) *v1.HelmReleaseApproval {
	return &v1.HelmReleaseApproval{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1.GroupVersion.String(), Kind: "HelmReleaseApproval"},
		ObjectMeta: named(name + "-" + id), Spec: v1.HelmReleaseApprovalSpec{Release: name, ID: id},
	}
}

func approvals() []v1.HelmReleaseApproval {
	var list v1.HelmReleaseApprovalList
	Expect(cluster.List(ctx, &list, client.InNamespace(namespace))).To(Succeed())
	return list.Items
}

// idIn finds the id in what a command has printed.
func idIn(output string) string {
	GinkgoHelper()
	_, rest, found := strings.Cut(output, "ID:")
	Expect(found).To(BeTrue(), output)
	return strings.Fields(rest)[0]
}

var _ = Describe("An approval", func() {
	It("is awaited by a first install, names who gave it, and is used once", func() {
		warnings := admitted(release("web", approvedAlways))
		pending := heldBy("web", v1.ReasonAwaitingApproval)
		Expect(warnings).To(ConsistOf("this change will be held: it needs an approval; its id is " + pending.ID))
		Expect(pending.Create).To(ConsistOf("ConfigMap " + namespace + "/web"))
		waiting("web", "Unknown AwaitingApproval")
		Expect(kubectl("get", "helmreleases")).To(containing("PENDING", "AwaitingApproval"))
		Expect(events("web")()).To(ConsistOf(containing("Normal AwaitingApproval", pending.ID)))
		settlesAt("web", "")

		kubectl("create", "role", "approve", "--verb=get,create", "--resource=helmreleaseapprovals")
		kubectl("create", "rolebinding", "approve", "--role=approve", "--user=approver")
		forged := approvalOf("web", pending.ID)
		forged.Spec.ApprovedBy = "someone-else"
		Expect(admitted(forged, "--as=approver")).To(BeEmpty())
		ready("web")
		nothingIsPending("web")
		Expect(get("web").Status.History[0]).To(And(HaveField("ApprovedBy", "approver"), HaveField("ApprovalID", pending.ID)))
		Expect(events("web")()).To(ContainElement(HaveSuffix("approved by approver")))
		Eventually(approvals).Should(BeEmpty())

		By("going away and coming back, with the first approval given again")
		edit("web", "values: {message: two}")
		second := heldBy("web", v1.ReasonAwaitingApproval, "values changed: message")
		create(approvalOf("web", second.ID))
		Eventually(revisions("web")).Should(Equal(twice))
		edit("web", "values: null")
		heldBy("web", v1.ReasonAwaitingApproval)
		Expect(admitted(approvalOf("web", pending.ID))).To(ConsistOf(ContainSubstring("has another id")))
		settlesAt("web", twice)
		create(approvalOf("web", "other"))
		_, err := kubectlWith("", "patch", "hwa/web-other", "--type=merge", `--patch={"spec":{"skipGates":true}}`)
		Expect(err).To(MatchError(ContainSubstring("is immutable")))
	})

	It("says what would be created, changed and deleted, and shows no value", func() {
		publish(app("1.0.0").With("templates/same.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: same}\n"))
		put(secret("settings", "values.yaml", "{extra: old, password: hunter1}"))
		deploy("web", "valuesFrom: [{secretKeyRef: {name: settings}}]")
		edit("web", approvedAlways)
		put(secret("settings", "values.yaml", "{extra: new, password: hunter2}"))
		heldBy("web", v1.ReasonSettling)
		edit("web", "values: {message: plain-value}")
		pending := heldBy("web", v1.ReasonAwaitingApproval, "values changed: extra, message, password")
		Expect(pending.Create).To(ConsistOf(HaveSuffix("/new")))
		Expect(pending.Change).To(ConsistOf("ConfigMap " + namespace + "/web"))
		Expect(pending.Delete).To(ConsistOf(HaveSuffix("/old")))
		Expect(everythingSaid("web")).NotTo(Or(ContainSubstring("hunter"), ContainSubstring("plain-value")))
	})

	It("is void once its change is another, also if that comes back", func() {
		deploy("web")
		edit("web", approvedAlways)
		edit("web", closedWindow())
		publish(app("1.1.0"))
		pending := heldBy("web", v1.ReasonOutsideWindow, "chart 1.0.0 to 1.1.0")
		Expect(pending.HeldBy).To(Equal([]string{v1.ReasonOutsideWindow, v1.ReasonAwaitingApproval}))
		ready("web", "1.1.0 is pending")
		create(approvalOf("web", pending.ID))
		Eventually(func() []string { return get("web").Status.Pending.HeldBy }).Should(HaveLen(1))

		publish(app("1.2.0"))
		Eventually(approvals).Should(BeEmpty())
		repo.Withdraw("app", "1.2.0")
		edit("web", "gates: {windows: null}")
		Expect(heldBy("web", v1.ReasonAwaitingApproval, "to 1.1.0").ID).To(Equal(pending.ID))
		settlesAt("web", once)
		Expect(events("web")()).To(ContainElement(HavePrefix("Normal ApprovalVoid")))

		By("an edit while the release is suspended")
		edit("web", closedWindow())
		create(approvalOf("web", heldBy("web", v1.ReasonOutsideWindow).ID))
		Eventually(func() []string { return get("web").Status.Pending.HeldBy }).Should(HaveLen(1))
		edit("web", "suspend: true")
		nothingIsPending("web")
		edit("web", "{suspend: false, disableHooks: true}")
		Eventually(approvals).Should(BeEmpty())
	})

	It("holds a change with no request, through a restart and a lost status", func() {
		deploy("web")
		edit("web", "{values: {message: two}, "+approvedAlways+"}")
		pending := heldBy("web", v1.ReasonAwaitingApproval)
		fallsSilent()
		Expect(scrape(reconciler)).To(containing(
			fmt.Sprintf(`helmward_release_pending{gate="AwaitingApproval",name="web",release_namespace=%q} 1`, namespace),
			"helmward_release_pending_age_seconds{", "helmward_running_actions 0"))

		version := get("web").ResourceVersion
		restartReconciler()
		polls()
		Expect(get("web").ResourceVersion).To(Equal(version))
		Expect(scrape(reconciler)).To(ContainSubstring("helmward_render_duration_seconds_count 0"))

		withoutReconciler(func() { setStatus(get("web"), "null") })
		Expect(heldBy("web", v1.ReasonAwaitingApproval)).To(And(HaveField("ID", pending.ID), HaveField("Change", pending.Change)))
		withoutReconciler(func() { create(approvalOf("web", pending.ID)) })
		settlesAt("web", twice)
	})

	It("is needed again if the plan has become more destructive", func() {
		publish(claimUnder("1.0.0", "persistence"))
		deploy("web", "{wait: false, values: {persistence: true}, gates: {approval: Destructive}}")
		kubectl("annotate", "pvc/data", "helm.sh/resource-policy=keep")
		edit("web", closedWindow())
		edit("web", "{values: {persistence: false}, gates: {approval: Always}}")
		harmless := heldBy("web", v1.ReasonOutsideWindow)
		Expect(harmless.Delete).To(BeEmpty())

		kubectl("annotate", "pvc/data", "helm.sh/resource-policy-")
		emergency := approvalOf("web", harmless.ID)
		emergency.Spec.SkipGates = true
		create(emergency)
		destructive := heldBy("web", v1.ReasonOutsideWindow, "approval to delete or recreate PersistentVolumeClaim")
		Expect(destructive.Delete).To(And(HaveLen(1), Equal(destructive.Destructive)))
		settlesAt("web", once)

		Expect(run(0, "", "approve", "web", "--yes", "--skip-gates")).To(ContainSubstring("deployed as revision 2"))
		Expect(exists("data", &corev1.PersistentVolumeClaim{})()).To(BeFalse())
		Eventually(approvals).Should(BeEmpty())
	})

	It("is not awaited by a rollback, a retry, a drift correction or a deletion", func() {
		deploy("web", "{rollback: {enable: true, retry: true, maxRetries: 1}, driftDetection: {mode: correct}}")
		edit("web", approvedAlways)
		edit("web", failsLate)
		heldBy("web", v1.ReasonAwaitingApproval)
		kubectl("delete", "configmap/web")
		Eventually(shown("web", "version")).Should(Equal("1.0.0"))

		Expect(run(1, "", "approve", "web", "--yes")).To(ContainSubstring("revision 2 failed"))
		stalled("web", "no retry is left")
		Expect(revisions("web")()).To(HaveSuffix("4 failed, 5 deployed"))

		edit("web", "values: {extra: fine}")
		create(approvalOf("web", "early"))
		heldBy("web", v1.ReasonAwaitingApproval)
		remove("web")
		Expect(revisions("web")()).To(BeEmpty())
	})

	It("of a dependency keeps its dependant waiting only while that is not Ready", func() {
		deploy("db")
		deploy("web", "{dependsOn: [{name: db}], chart: {version: 1.0.0}}")
		edit("db", approvedAlways)
		publish(app("1.1.0"))
		heldBy("db", v1.ReasonAwaitingApproval)
		edit("web", "values: {message: two}")
		Eventually(revisions("web")).Should(Equal(twice))

		edit("db", "values: {message: two}")
		pending := heldBy("db", v1.ReasonAwaitingApproval, "values changed")
		edit("web", "{values: {message: three}, "+approvedAlways+"}")
		create(approvalOf("web", heldBy("web", v1.ReasonAwaitingApproval).ID))
		nothingIsPending("web")
		notReady("web", v1.ReasonDependencyNotReady, "a gate holds a change of its own")
		create(approvalOf("db", pending.ID))
		Eventually(revisions("web")).Should(HaveSuffix("3 deployed"))
	})

	It("is a right of its own in the roles that ship", func() {
		roles := strings.Split(string(must(os.ReadFile("../../config/workloads/manifests.yaml"))), "\n---\n")
		for _, role := range []string{"helmward-edit", "helmward-approve"} {
			for _, document := range roles {
				if strings.Contains(document, "  name: "+role+"\n") {
					must(applyText(document))
				}
			}
			kubectl("create", "rolebinding", role, "--clusterrole="+role, "--user="+role)
		}
		must(apply(release("web", approvedAlways), "--as=helmward-edit"))
		heldBy("web", v1.ReasonAwaitingApproval)
		_, err := apply(approvalOf("web", "any"), "--as=helmward-edit")
		Expect(err).To(MatchError(ContainSubstring("forbidden")))
		_, err = apply(release("web"), "--as=helmward-approve")
		Expect(err).To(MatchError(ContainSubstring("orbidden")))

		Expect(run(0, "", "approve", "web", "--yes", "--kubeconfig="+must(cluster.User("helmward-approve")))).
			To(containing("only what the status says", "Creates:", "deployed as revision 1"))
		Expect(get("web").Status.History[0].ApprovedBy).To(Equal("helmward-approve"))
	})
})

var _ = Describe("The commands for held changes", func() {
	It("list one, show it, ask, and follow it", func() {
		deploy("web", "values: {message: one}")
		Expect(run(0, "", "pending")).To(ContainSubstring("No change is held in " + namespace))
		Expect(run(0, "", "diff", "web")).To(ContainSubstring("no upgrade"))
		Expect(run(1, "", "approve", "web")).To(ContainSubstring("no change is pending"))
		Expect(run(2, "", "diff", "nothing")).To(ContainSubstring("not found"))
		Expect(run(1, "", "approve", "web", "--yes", "--id=typo")).To(ContainSubstring("not the id of any change"))

		edit("web", approvedAlways)
		publish(app("1.1.0"))
		id := heldBy("web", v1.ReasonAwaitingApproval).ID
		Expect(run(0, "", "pending", "-A")).To(MatchRegexp(namespace + ` +web +1.0.0 +1.1.0 +AwaitingApproval .* \+0 ~1 -0 +` + id))
		Expect(run(0, "", "status", "web")).To(containing("Pending:", id))
		Expect(run(1, "", "diff", "web")).To(containing(id, "+  version: 1.1.0"))
		Expect(run(0, "", "sync", "web")).To(ContainSubstring("1.1.0 is pending"))

		Expect(run(1, "n\n", "approve", "web")).To(containing("+  version: 1.1.0", "[y/N]", "nothing was approved"))
		Expect(run(1, "", "approve", "web")).To(ContainSubstring("--yes approves without asking"))
		Expect(run(1, "", "approve", "web", "--yes", "--id=other")).To(ContainSubstring("has the id " + id))
		Expect(approvals()).To(BeEmpty())
		Expect(run(0, "y\n", "approve", "web", "--id="+id)).To(ContainSubstring("app 1.1.0 is deployed as revision 2"))
		Expect(run(1, "", "approve", "web", "--yes", "--id="+id)).To(ContainSubstring("approved already"))
		Expect(run(1, "", "redeploy", "web")).To(ContainSubstring("the change is held"))
		Expect(revisions("web")()).To(Equal(twice))
	})

	It("give the id before the apply, which an approval may then precede", func() {
		for revision, message := range []string{"one", "two"} {
			wanted := release("web", approvedAlways, "values: {message: "+message+"}")
			output := run(1, asJSON(wanted), "diff", "-f", "-")
			Expect(output).To(ContainSubstring("it needs an approval"))
			Expect(run(0, "", "approve", "web", "--yes", "--id="+idIn(output))).To(ContainSubstring("no diff to show"))
			Expect(admitted(wanted)).To(BeEmpty())
			Eventually(revisions("web")).Should(HaveSuffix(fmt.Sprint(revision+1, " deployed")))
			ready("web")
		}
	})

	It("approve the cure for a rollout that is stuck", func() {
		deploy("web")
		edit("web", "values: {claim: data}")
		Eventually(revisions("web")).Should(HaveSuffix("2 pending-upgrade"))
		edit("web", "{values: {claim: null, message: cure}, gates: {approval: Destructive}}")
		heldBy("web", v1.ReasonAwaitingApproval, "/data")
		Expect(revisions("web")()).To(HaveSuffix("2 pending-upgrade"))
		Expect(run(0, "", "approve", "web", "--yes")).To(containing("cure", "deployed as revision 3"))
	})

	It("approve a destructive change that is still settling", func() {
		restartReconciler("--settle-time=5s")
		publish(claimUnder("1.0.0", "persistence"))
		create(valuesMap("settings", "persistence: true"))
		deploy("web", fromSettings, "{wait: false, gates: {approval: Destructive}}")
		put(valuesMap("settings", "persistence: false"))
		heldBy("web", v1.ReasonSettling)
		Expect(run(0, "", "approve", "web", "--yes")).To(containing("PersistentVolumeClaim", "deployed as revision 2"))
	})

	It("end once only another gate holds the change", func() {
		deploy("web")
		edit("web", approvedAlways)
		edit("web", closedWindow())
		edit("web", "values: {message: two}")
		heldBy("web", v1.ReasonOutsideWindow)
		Expect(run(0, "", "approve", "web", "--yes")).To(ContainSubstring("the windows are closed until"))
		Expect(run(1, "", "approve", "web", "--yes")).To(ContainSubstring("only --skip-gates"))
		Expect(revisions("web")()).To(Equal(once))
	})
})
