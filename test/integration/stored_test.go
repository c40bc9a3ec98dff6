package integration

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "github.com/helmward/helmward/api/v1"
)

// restoreFixture puts the objects of a fixture into the cluster, with what a creation alone would lose: their status,
// their field managers, and a deletion that had begun.
func restoreFixture(path string) {
	GinkgoHelper()
	state := strings.ReplaceAll(string(must(os.ReadFile(path))), "REPOSITORY", repo.URL)
	for document := range strings.SplitSeq(state, "\n---\n") {
		saved := &unstructured.Unstructured{}
		Expect(yaml.Unmarshal([]byte(document), saved)).To(Succeed())
		live := saved.DeepCopy()
		if live.GetKind() == "Job" {
			// The API server derives these from the Job's UID, and refuses those of another.
			unstructured.RemoveNestedField(live.Object, "spec", "selector")
			for _, label := range []string{"controller-uid", batchv1.ControllerUidLabel} {
				unstructured.RemoveNestedField(live.Object, "metadata", "labels", label)
				unstructured.RemoveNestedField(live.Object, "spec", "template", "metadata", "labels", label)
			}
		}
		Expect(cluster.Create(ctx, live, client.FieldValidation(metav1.FieldValidationStrict))).To(Succeed())
		if status, ok := saved.Object["status"]; ok {
			Expect(patchStatus(live, string(must(json.Marshal(status))))).To(Succeed())
		}
		if managers := saved.GetManagedFields(); managers != nil {
			live.SetManagedFields(managers)
			Expect(cluster.Update(ctx, live)).To(Succeed())
			Expect(live.GetManagedFields()).To(ConsistOf(managers))
		}
		if saved.GetDeletionTimestamp() != nil {
			Expect(cluster.Delete(ctx, live)).To(Succeed())
		}
	}
}

// versionsOf gives the name and the resourceVersion of what `kubectl get` finds, which any write changes.
func versionsOf(query ...string) []string {
	GinkgoHelper()
	const columns = "--output=custom-columns=KIND:.kind,NAME:.metadata.name,VERSION:.metadata.resourceVersion"
	versions := kubectl(append([]string{"get", "--no-headers", columns}, query...)...)
	Expect(versions).NotTo(HavePrefix("No resources found"))
	return strings.Fields(versions)
}

const sourceLabel = "helmward.io/source"

// storedRecords gives all that the records of some releases, or of all, hold, but for the one label that is added to
// records of the first format.
func storedRecords(names ...string) (all []string) {
	GinkgoHelper()
	var records corev1.SecretList
	Expect(cluster.List(ctx, &records, client.InNamespace(namespace), client.MatchingLabels{"owner": "helm"})).To(Succeed())
	for _, record := range records.Items {
		if len(names) == 0 || slices.Contains(names, record.Labels["name"]) {
			delete(record.Labels, sourceLabel)
			all = append(all, fmt.Sprintf("%s %v %v %x", record.UID, record.Labels, record.Annotations, sha256.Sum256(record.Data["release"])))
		}
	}
	Expect(all).NotTo(BeEmpty())
	return all
}

// recordLabels gives the labels of one of Helm's records.
func recordLabels(name string, revision int) map[string]string {
	GinkgoHelper()
	var record corev1.Secret
	Expect(cluster.Get(ctx, key(fmt.Sprintf("sh.helm.release.v1.%s.v%d", name, revision)), &record)).To(Succeed())
	return record.Labels
}

// completeReplacedJob waits until a Job has been made anew, and lets the new one succeed.
func completeReplacedJob(name, oldUID string) {
	GinkgoHelper()
	Eventually(uid).WithArguments("job/" + name).ShouldNot(BeElementOf("", oldUID))
	setStatus(&batchv1.Job{ObjectMeta: named(name)}, jobComplete)
}

var _ = Describe("What an earlier Helmward stored", func() {
	It("is taken up as it is, with no revision and no retry", func() {
		// The owner of a record follows from its namespace.
		namespace = "stored-1"
		create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})
		repo.Publish(must(os.ReadFile("testdata/stored-1/app-1.0.0.tgz")))
		var before []string
		withoutReconciler(func() {
			state := strings.ReplaceAll(string(must(os.ReadFile("testdata/stored-1/state.yaml"))), "REPOSITORY", repo.URL)
			must(kubectlWith(state, "create", "--validate=strict", "--filename=-"))
			before = storedRecords()
		})
		DeferCleanup(func() { kubectl("delete", "helmreleases,chartsources", "--all", "--wait=false") })
		DeferCleanup(func() { kubectl("delete", "hrp/stored-1") })
		kubectl("wait", "--for=condition=Ready", "hrp/stored-1", "chartsource/charts")
		for _, name := range []string{"shaped", "tested", "adopted"} {
			ready(name, "is deployed as revision 1")
		}
		ready("upgraded", "is deployed as revision 2")
		ready("by-hand", "revision 2 was made by hand")
		stalled("rolled-back", v1.ReasonRolledBack, "no retry is left")
		stalled("failed", v1.ReasonInstallFailed)
		polls()
		Expect(storedRecords()).To(Equal(before))

		By("adding only the label that names the source")
		Expect(recordLabels("upgraded", 2)).To(HaveKey(sourceLabel))

		By("upgrading from the records, under the stored policy")
		Expect(tryEdit("upgraded", "values: {extra: forbidden}")).To(MatchError(ContainSubstring("not that name")))
		for name, history := range map[string]string{"adopted": "1 superseded, 2 deployed", "upgraded": "1 superseded, 2 superseded, 3 deployed"} {
			edit(name, "values: {message: new}")
			settlesAt(name, history)
			explained(name, v1.CauseSpecChanged, "values changed: message")
		}
	})

	// test/compat/storedstate says how each of these releases came about.
	It("after kills and faults is carried on from where it was left", func() {
		namespace = "stored-1-recovery"
		create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})
		repo.Publish(must(os.ReadFile("testdata/stored-1/recovery-1.0.0.tgz")))
		const (
			gaveUp    = "1 deployed, 9 failed, 10 failed, 11 failed"
			recovered = "1 superseded, 2 failed, 3 deployed"
			pending   = "1 deployed, 2 pending-upgrade"
		)
		atRest := func() []string {
			records := storedRecords("faulted", "recovered", "hooked")
			return append(records, versionsOf("configmap/faulted", "configmap/recovered", "configmap/hooked",
				"configmap/hooked-hook", "job/hooked-hook")...)
		}
		var (
			atRestBefore, appliedBefore []string
			postDeleteJob               string
		)
		DeferCleanup(func() { kubectl("delete", "helmreleases,chartsources", "--all", "--wait=false") })
		withoutReconciler(func() {
			restoreFixture("testdata/stored-1/recovery.yaml")
			Expect(recordLabels("waiting", 2)).To(HaveKeyWithValue("helmward.io/applied", "2"))
			Expect(recordLabels("faulted", 11)).To(HaveKeyWithValue("helmward.io/outcome", "faulted.11"))
			Expect(recordLabels("faulted", 11)).To(HaveKeyWithValue("helmward.io/faults", "9"))
			Expect(recordLabels("recovered", 3)).To(HaveKeyWithValue("helmward.io/faults", "1"))
			Expect(revisions("leaving")()).To(Equal("1 uninstalling"))
			Expect(hookRuns("pre-delete")()).To(Equal(1))
			atRestBefore, appliedBefore = atRest(), versionsOf("configmap/waiting", "pvc/waiting")
			postDeleteJob = uid("job/leaving-hook")
		})

		By("changing nothing of the releases that had come to rest")
		stalled("faulted", "revision 11 failed")
		ready("recovered", "is deployed as revision 3")
		ready("hooked", "is deployed as revision 1")
		settlesAt("faulted", gaveUp)
		Expect(revisions("recovered")()).To(Equal(recovered))
		Expect(revisions("hooked")()).To(Equal(once))
		Expect(atRest()).To(Equal(atRestBefore))

		By("finishing the uninstall, with its post-delete hook and without its pre-delete hook")
		completeReplacedJob("leaving-hook", postDeleteJob)
		Eventually(exists("leaving", &v1.HelmRelease{})).Should(BeFalse())
		Expect(revisions("leaving")()).To(BeEmpty())
		Expect(hookRuns("pre-delete")()).To(Equal(1))

		By("finishing the upgrade that only waited, with no revision and one run of its hook")
		waiting("waiting", "PersistentVolumeClaim")
		Expect(revisions("waiting")()).To(Equal(pending))
		Expect(hookRuns("post-upgrade")()).To(BeZero())
		Expect(versionsOf("configmap/waiting", "pvc/waiting")).To(Equal(appliedBefore))
		configMapBefore := versionsOf("configmap/waiting")
		// Binding is a write too, and its answer tells which version it made.
		claim := &corev1.PersistentVolumeClaim{ObjectMeta: named("waiting")}
		setStatus(claim, `{"phase":"Bound"}`)
		ready("waiting", "is deployed as revision 2")
		settlesAt("waiting", twice)
		Expect(hookRuns("post-upgrade")()).To(Equal(1))
		Expect(versionsOf("configmap/waiting")).To(Equal(configMapBefore))
		Expect(versionsOf("pvc/waiting")).To(ContainElement(claim.ResourceVersion))

		By("replacing the hooks that were left, at the next upgrade")
		oldConfigMap, oldJob := uid("configmap/hooked-hook"), uid("job/hooked-hook")
		edit("hooked", "values: {message: new}")
		completeReplacedJob("hooked-hook", oldJob)
		settlesAt("hooked", twice)
		Expect(uid("configmap/hooked-hook")).NotTo(Equal(oldConfigMap))
		Expect(shown("hooked-hook", "revision")()).To(Equal("2"))

		By("counting faults anew for the next change")
		Expect(revisions("faulted")()).To(Equal(gaveUp))
		for name, next := range map[string]int{"recovered": 4, "faulted": 12} {
			edit(name, "values: {message: new}")
			ready(name, fmt.Sprint("is deployed as revision ", next))
			polls()
			Expect(revisions(name)()).To(HaveSuffix(fmt.Sprint(", ", next, " deployed")))
			Expect(recordLabels(name, next)).NotTo(HaveKey("helmward.io/faults"))
			Expect(shown(name, "message")()).To(Equal("new"))
		}
	})
})
