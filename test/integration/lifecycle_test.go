package integration

import (
	"crypto/rand"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
)

var _ = Describe("Waiting", func() {
	It("names what is not ready, and ends when it is", func() {
		create(release("web", "values: {claim: data}"))
		waiting("web", "installing app 1.0.0", "PersistentVolumeClaim "+namespace+"/data")
		Expect(condition("web", v1.ConditionReconciling)()).To(HavePrefix("True"))
		bind("data")
		ready("web")
		Expect(revisions("web")()).To(Equal(once))
		Expect(events("web")()).To(ContainElement("Normal Succeeded: revision 1 is deployed"))
	})

	It("is left out with wait: false, also once it has begun", func() {
		create(release("web", "values: {claim: data}"))
		waiting("web", "PersistentVolumeClaim")
		edit("web", "wait: false")
		ready("web")
		Expect(revisions("web")()).To(Equal(once))
	})

	It("holds no worker", func() {
		restartReconciler("--workers=1")
		for i := range 3 {
			create(release(fmt.Sprint("slow-", i), fmt.Sprintf("values: {claim: data-%d}", i)))
			waiting(fmt.Sprint("slow-", i), "PersistentVolumeClaim")
		}
		deploy("web")
	})

	It("ends with a change of spec, which leaves nothing of the old one", func() {
		deploy("web")
		edit("web", "values: {claim: data}")
		waiting("web", "values changed: claim")
		edit("web", "values: {claim: null, message: mended}")
		ready("web")
		Expect(revisions("web")()).To(Equal("1 superseded, 2 failed, 3 deployed"))
		Expect(exists("data", &corev1.PersistentVolumeClaim{})()).To(BeFalse())
	})

	It("ends with a deletion", func() {
		create(release("web", "values: {claim: data}"))
		waiting("web", "PersistentVolumeClaim")
		remove("web")
		Expect(revisions("web")()).To(BeEmpty())
		Expect(exists("data", &corev1.PersistentVolumeClaim{})()).To(BeFalse())
	})

	It("covers Jobs only with waitForJobs", func() {
		deploy("web", "values: {job: plain}")
		edit("web", "{waitForJobs: true, redeployToken: again}")
		waiting("web", "Job "+namespace+"/job")
		setStatus(&batchv1.Job{ObjectMeta: named("job")}, jobComplete)
		ready("web")
	})
})

var _ = Describe("A failure", func() {
	It("stalls, across restarts, until the spec is edited", func() {
		create(release("web", "{timeout: 1, values: {claim: data, hooks: [pre-install, pre-upgrade]}}"))
		stalled("web", v1.ReasonInstallFailed, "timed out after 1s waiting for PersistentVolumeClaim")
		Expect(events("web")()).To(ContainElement(HavePrefix("Warning Failed: revision 1 failed: ")))
		restartReconciler()
		settlesAt("web", "1 failed")
		edit("web", "timeout: 60")
		waiting("web", "PersistentVolumeClaim")
		bind("data")
		ready("web")
		Expect(revisions("web")()).To(Equal("1 failed, 2 deployed"))
		Expect([]int{hookRuns("pre-install")(), hookRuns("pre-upgrade")()}).To(Equal([]int{2, 0}))
	})

	It("names the workload that is not ready, and what its pod says", func() {
		runControllers("deployment-controller", "replicaset-controller")
		publish(app("1.0.0").With("templates/workload.yaml", workload))
		create(release("web"))
		var pods corev1.PodList
		Eventually(func() ([]corev1.Pod, error) {
			err := cluster.List(ctx, &pods, client.InNamespace(namespace))
			return pods.Items, err
		}).Should(HaveLen(1))
		setStatus(&pods.Items[0], `{"containerStatuses":[{"name":"app","state":{"waiting":{"reason":"ImagePullBackOff","message":"no such image"}}}]}`)
		waiting("web", "ImagePullBackOff")
		edit("web", "timeout: 1")
		stalled("web", "Deployment "+namespace+"/web", "container app: ImagePullBackOff: no such image")
	})

	It("names the hook that failed", func() {
		create(release("web", "values: {job: pre-install}"))
		setStatus(&batchv1.Job{ObjectMeta: named("job")}, jobFailed)
		stalled("web", "pre-install", "Job "+namespace+"/job failed: BackoffLimitExceeded")
		edit("web", "disableHooks: true")
		ready("web")
	})

	It("to render makes no revision, and leaves the deployed one", func() {
		deploy("web")
		publish(app("1.0.1").With("templates/broken.yaml", "{{ .Values.no.such }}"))
		notReady("web", v1.ReasonUpgradeFailed, "templates/broken.yaml:1")
		Expect(get("web").Status).To(And(HaveField("Revision", "1.0.0"), HaveField("LastAttemptedRevision", "1.0.1")))
		settlesAt("web", once)
		publish(app("1.0.2"))
		ready("web", "1.0.2")
	})

	It("to fit Helm's Secret comes before anything is applied, and names the largest file", func() {
		var noise []byte
		for range 60000 {
			noise = append(noise, rand.Text()...)
		}
		deploy("web")
		publish(app("1.0.1").With("files/model.bin", string(noise)))
		notReady("web", "Helm's Secret holds", "files/model.bin")
		Expect(shown("web", "version")()).To(Equal("1.0.0"))
	})

	It("takes no object that belongs to nobody, and goes on once that is gone", func() {
		withoutReconciler(func() { create(release("web"), valuesMap("web", "mine")) })
		notReady("web", v1.ReasonPreflightFailed, "exists and cannot be imported")
		Expect(cluster.Delete(ctx, valuesMap("web", ""))).To(Succeed())
		ready("web")
	})
})

var _ = Describe("A missing target namespace", func() {
	It("is waited for", func() {
		target := namespace + "-target"
		create(release("web", "{interval: 1h, targetNamespace: "+target+"}"))
		stalled("web", v1.ReasonNamespaceMissing, "createNamespace")
		create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: target}})
		ready("web")
		Expect(revisionsIn(target, "web")()).To(Equal(once))
	})

	It("is made with createNamespace, and outlives the release", func() {
		target := namespace + "-target"
		deploy("web", "{createNamespace: true, targetNamespace: "+target+", storageNamespace: "+namespace+"}")
		Expect(revisions("web")()).To(Equal(once))
		Expect(cluster.Kubectl("", "get", "configmaps", "--namespace", target, "--output=name")).To(ContainSubstring("configmap/web"))
		remove("web")
		Expect(kubectl("get", "namespace", target)).To(ContainSubstring("Active"))
	})
})

var _ = Describe("Deletion", func() {
	It("uninstalls, with hooks, but leaves what is marked to be kept", func() {
		publish(app("1.0.0").With("templates/kept.yaml", "apiVersion: v1\nkind: Secret\nmetadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}\n"))
		deploy("web", "values: {hooks: [pre-delete, post-delete]}")
		remove("web")
		Expect(revisions("web")()).To(BeEmpty())
		Expect(exists("web", &corev1.ConfigMap{})()).To(BeFalse())
		Expect(exists("kept", &corev1.Secret{})()).To(BeTrue())
		Expect([]int{hookRuns("pre-delete")(), hookRuns("post-delete")()}).To(Equal([]int{1, 1}))
	})

	It("leaves the release with deletionPolicy: Orphan", func() {
		deploy("web", "deletionPolicy: Orphan")
		remove("web")
		Expect(revisions("web")()).To(Equal(once))
		Expect(shown("web", "version")()).To(Equal("1.0.0"))
	})

	It("needs neither source nor values", func() {
		create(valuesMap("settings", "message: one"), chartSource("charts", ""))
		deploy("web", fromSource, "valuesFrom: [{configMapKeyRef: {name: settings}}]")
		withoutReconciler(func() { kubectl("delete", "configmap/settings", "chartsource/charts") })
		remove("web")
		Expect(exists("web", &corev1.ConfigMap{})()).To(BeFalse())
	})

	It("says what holds it up, and has a way past a hook", func() {
		deploy("web", "{timeout: 1, values: {job: pre-delete}}")
		Expect(cluster.Delete(ctx, get("web"))).To(Succeed())
		notReady("web", v1.ReasonUninstallFailed, "Job "+namespace+"/job", "disableHooks")
		edit("web", "disableHooks: true")
		Eventually(exists("web", &v1.HelmRelease{})).Should(BeFalse())
		Expect(revisions("web")()).To(BeEmpty())
	})

	It("of one of 30 queued releases leaves nothing of it", func() {
		withoutReconciler(func() {
			for i := range 30 {
				create(release(fmt.Sprint("web-", i)))
			}
		})
		remove("web-29")
		for i := range 29 {
			ready(fmt.Sprint("web-", i))
		}
		polls()
		Expect(revisions("web-29")()).To(BeEmpty())
		Expect(exists("web-29", &corev1.ConfigMap{})()).To(BeFalse())
	})
})
