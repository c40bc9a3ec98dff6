package integration

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/chartrepo"
)

// endJob ends the next run of app's Job.
func endJob(status string) {
	GinkgoHelper()
	job := &batchv1.Job{ObjectMeta: named("job")}
	Eventually(func() bool { return cluster.Get(ctx, key("job"), job) == nil && job.Status.StartTime == nil }).Should(BeTrue())
	setStatus(job, status)
}

var _ = Describe("Rollback", func() {
	const rolledBack = "1 superseded, 2 failed, 3 deployed"

	It("undoes a failed upgrade, says why, and needs no revision when the change is reverted", func() {
		deploy("web", "{timeout: 1, rollback: {enable: true}, values: {hooks: [post-rollback]}}")
		good := get("web").Status.SpecHash
		edit("web", "values: {claim: data, message: bad}")
		stalled("web", v1.ReasonRolledBack, "back to revision 1", "revision 2 failed", "PersistentVolumeClaim "+namespace+"/data")
		settlesAt("web", rolledBack)
		Expect(get("web").Status).To(And(HaveField("Phase", v1.PhaseRolledBack), HaveField("RollbackCount", 1), HaveField("SpecHash", good)))
		Expect(condition("web", v1.ConditionRolledBack)()).To(HavePrefix("True"))
		Expect(condition("web", v1.ConditionReleased)()).To(HavePrefix("False"))
		Expect(events("web")()).To(ContainElement(HavePrefix("Normal Rollback: revision 3: back to revision 1")))
		Expect(shown("web", "message")()).To(Equal("default"))
		Expect(exists("data", &corev1.PersistentVolumeClaim{})()).To(BeFalse())
		Expect(hookRuns("post-rollback")()).To(Equal(1))

		edit("web", "values: {claim: null, message: null}")
		ready("web")
		Expect(condition("web", v1.ConditionReleased)()).To(HavePrefix("True"))
		settlesAt("web", rolledBack)
	})

	It("retries within a budget that outlives the process, and is revived by a mended ConfigMap", func() {
		create(valuesMap("settings", "message: good"))
		deploy("web", "{maxHistory: 2, rollback: {enable: true, retry: true, maxRetries: 2}, valuesFrom: [{configMapKeyRef: {name: settings}}]}",
			"disablePreflight: true")
		put(valuesMap("settings", "extra: Not_A_Name"))
		notReady("web", "trying again after 4s")
		restartReconciler()
		stalled("web", "no retry is left of 2")
		restartReconciler()
		settlesAt("web", "6 failed, 7 deployed")
		Expect(get("web").Status.RollbackCount).To(Equal(3))
		put(valuesMap("settings", "message: mended"))
		ready("web")
		Expect(revisions("web")()).To(Equal("7 superseded, 8 deployed"))
		Expect(get("web").Status.RollbackCount).To(BeZero())
		Expect(condition("web", v1.ConditionRolledBack)()).To(BeEmpty())
	})

	It("retries a first install, which has nothing to go back to", func() {
		create(release("web", "{rollback: {enable: true, retry: true, maxRetries: 1}}", failsLate))
		stalled("web", v1.ReasonInstallFailed, "no retry is left")
		Expect(revisions("web")()).To(Equal("1 failed, 2 failed"))
	})

	It("is taken up again after a kill, and stalls if it fails", func() {
		deploy("web", "{rollback: {enable: true}, values: {job: pre-rollback}}")
		edit("web", failsLate)
		waiting("web", "rolling back to revision 1", "Job")
		restartReconciler()
		waiting("web", "finishing revision 3", "Job")
		edit("web", "rollback: {timeout: 1}")
		Eventually(revisions("web")).Should(HavePrefix("1 deployed, 2 failed, 3 failed"))
		stalled("web", v1.ReasonRollbackFailed, "timed out after 1s waiting for Job")
		edit("web", "rollback: {disableHooks: true}")
		stalled("web", v1.ReasonRolledBack)
	})

	It("deletes a workload's own pods with recreate, and no other that its selector matches", func() {
		publish(app("1.0.0").With("templates/workload.yaml", workload))
		for _, owner := range []string{"web", "other"} {
			pod := &corev1.Pod{ObjectMeta: named(owner), Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "example.invalid/app"}}}}
			pod.Labels = map[string]string{"app": "web", "pod-template-hash": "abc"}
			pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: owner + "-abc", UID: "uid", Controller: new(true)}}
			create(pod)
		}
		deploy("web", "{wait: false, rollback: {enable: true, recreate: true, force: true}}")
		edit("web", failsLate)
		stalled("web", v1.ReasonRolledBack)
		Expect(kubectl("get", "pods", "--output=name")).To(Equal("pod/other\n"))
	})
})

var _ = Describe("A failed revision", func() {
	It("is not pruned while it is rolled back, so that an outage does not try its values with the old chart", func() {
		cache := "--cache-dir=" + GinkgoT().TempDir()
		restartReconciler(cache)
		deploy("web", "{maxHistory: 1, rollback: {enable: true}}")
		withoutReconciler(func() {
			publish(app("1.0.1"))
			edit("web", failsLate)
		})
		stalled("web", v1.ReasonRolledBack)
		repo.Intercept(chartrepo.Status(http.StatusServiceUnavailable))
		restartReconciler(cache)
		Eventually(condition("web", v1.ConditionChartFetched)).Should(HavePrefix("False"))
		settlesAt("web", "2 failed, 3 deployed")
	})

	It("is not pruned while it alone knows of a field", func() {
		deploy("web", "maxHistory: 1")
		edit("web", "{commonMetadata: {labels: {stray: here}}, values: {job: post-upgrade}}")
		endJob(jobFailed)
		stalled("web", "revision 2 failed")
		edit("web", "{commonMetadata: null, values: {job: pre-upgrade}}")
		endJob(jobFailed)
		stalled("web", "revision 3 failed")
		edit("web", "values: null")
		settlesAt("web", "4 deployed")
		Expect(kubectl("get", "configmap", "web", "--show-labels")).NotTo(ContainSubstring("stray"))
	})
})

var _ = Describe("Tests", func() {
	const tested = "{test: {enable: true}, values: {job: test}}"

	It("run once for a revision, hold back Ready, and are cleared away", func() {
		create(release("web", tested))
		waiting("web", "testing revision 1", "Job")
		endJob(jobComplete)
		ready("web")
		Expect(condition("web", v1.ConditionTested)()).To(HavePrefix("True"))
		restartReconciler()
		edit("web", "timeout: 60")
		ready("web")
		settlesAt("web", once)
		Expect(exists("job", &batchv1.Job{})()).To(BeFalse())
	})

	It("that fail lead to a rollback, even with a history of one", func() {
		create(release("web", tested, "{maxHistory: 1, rollback: {enable: true}, test: {cleanup: false}}"))
		endJob(jobComplete)
		ready("web")
		Expect(exists("job", &batchv1.Job{})()).To(BeTrue())
		edit("web", "values: {message: bad}")
		endJob(jobFailed)
		stalled("web", v1.ReasonRolledBack, "the tests of revision 2 failed", "Job "+namespace+"/job failed: BackoffLimitExceeded")
		settlesAt("web", "2 superseded, 3 deployed")
		Expect(shown("web", "message")()).To(Equal("default"))
	})

	It("that never ended make their revision no place to go back to", func() {
		create(release("web", tested, "{maxHistory: 1, rollback: {enable: true}}"))
		endJob(jobComplete)
		ready("web")
		edit("web", "values: {message: untested}")
		waiting("web", "testing revision 2")
		edit("web", "values: {message: bad}")
		waiting("web", "testing revision 3", "not completed")
		endJob(jobFailed)
		stalled("web", "back to revision 1")
	})

	It("that fail stall the release, and run again after an edit, with no revision", func() {
		create(release("web", tested))
		endJob(jobFailed)
		stalled("web", v1.ReasonTestFailed, "BackoffLimitExceeded")
		Expect(events("web")()).To(ContainElement(containing("Warning", "BackoffLimitExceeded")))
		edit("web", "test: {ignoreFailures: true}")
		endJob(jobFailed)
		ready("web")
		Expect(condition("web", v1.ConditionTested)()).To(HavePrefix("False"))
		Expect(revisions("web")()).To(Equal(once))
	})

	It("that a kill cut short run again, with no revision", func() {
		create(release("web", tested))
		waiting("web", "testing", "not completed")
		withoutReconciler(func() { kubectl("delete", "job", "job") })
		endJob(jobComplete)
		ready("web")
		Expect(revisions("web")()).To(Equal(once))
	})

	It("that are switched on later never roll back", func() {
		deploy("web", "{rollback: {enable: true}, values: {job: test}}")
		edit("web", "redeployToken: second")
		ready("web")
		edit("web", "test: {enable: true, timeout: 1}")
		stalled("web", v1.ReasonTestFailed, "timed out after 1s")
		settlesAt("web", twice)
	})
})
