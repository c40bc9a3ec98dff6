package integration

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
)

const quickHealth = "--health-delay=1s"

func healthIs(name, status string, parts ...string) {
	GinkgoHelper()
	Eventually(condition(name, v1.ConditionHealthy)).Should(And(HavePrefix(status), containing(parts...)))
}

// inventoryOf gives "kind/name health" of each entry.
func inventoryOf(name string) (entries []string) {
	for _, entry := range get(name).Status.Inventory {
		entries = append(entries, fmt.Sprintf("%s/%s %s", entry.Kind, entry.Name, entry.Health))
	}
	return entries
}

// setAvailable plays the controller of a Deployment that has one replica, once that has this generation.
func setAvailable(name string, generation, available int) {
	GinkgoHelper()
	live := &appsv1.Deployment{ObjectMeta: named(name)}
	Eventually(func() bool { return cluster.Get(ctx, key(name), live) == nil && live.Generation == int64(generation) }).Should(BeTrue())
	setStatus(live, fmt.Sprintf(`{"observedGeneration":%d,"replicas":1,"updatedReplicas":1,"readyReplicas":%[2]d,"availableReplicas":%[2]d,
		"conditions":[{"type":"Available","status":%q},{"type":"Progressing","status":"True","reason":"NewReplicaSetAvailable"}]}`,
		generation, available, []string{"False", "True"}[available]))
}

// requestsMade counts those of the reconciler, watches included.
func requestsMade() (count int) {
	for _, series := range regexp.MustCompile(`(?m)^rest_client_requests_total.* (\d+)$`).FindAllStringSubmatch(scrape(reconciler), -1) {
		count += must(strconv.Atoi(series[1]))
	}
	return count
}

// fallsSilent waits until several passes in a row have made no request.
func fallsSilent() {
	GinkgoHelper()
	Eventually(func() int {
		before := requestsMade()
		pollsFor(4)
		return requestsMade() - before
	}).Should(BeZero())
}

// The statuses that a kubelet gives a pod.
const (
	podStarting = `{"phase":"Pending","conditions":[{"type":"Ready","status":"False"}],
		"containerStatuses":[{"name":"app","ready":false,"state":{"waiting":{"reason":"ContainerCreating"}}}]}`
	podReady = `{"phase":"Running","conditions":[{"type":"Ready","status":"True"}],
		"containerStatuses":[{"name":"app","ready":true,"state":{"running":{}}}]}`
	podCrashing = `{"phase":"Running","conditions":[{"type":"Ready","status":"False"}],
		"containerStatuses":[{"name":"app","ready":false,"restartCount":3,"state":{"waiting":{"reason":"CrashLoopBackOff","message":"no hunter2-key"}}}]}`
)

// kubelet gives each pod of the namespace a status, while Kubernetes' own controllers do the rest.
type kubelet struct {
	statusOf atomic.Pointer[func(corev1.Pod) string]
}

func playKubelet() *kubelet {
	runControllers("deployment-controller", "replicaset-controller")
	k, in, given := &kubelet{}, namespace, map[types.UID]string{}
	k.give(func(corev1.Pod) string { return podReady })
	playing, stop := context.WithCancel(ctx)
	var done sync.WaitGroup
	done.Go(func() {
		wait.UntilWithContext(playing, func(ctx context.Context) {
			var pods corev1.PodList
			_ = cluster.List(ctx, &pods, client.InNamespace(in)) // The next round tries again.
			for _, pod := range pods.Items {
				status := (*k.statusOf.Load())(pod)
				if given[pod.UID] != status && cluster.Status().Patch(ctx, &pod, client.RawPatch(types.MergePatchType, []byte(`{"status":`+status+`}`))) == nil {
					given[pod.UID] = status
				}
			}
		}, 50*time.Millisecond)
	})
	DeferCleanup(func() { stop(); done.Wait() })
	return k
}

func (k *kubelet) give(statusOf func(corev1.Pod) string) {
	k.statusOf.Store(&statusOf)
}

// withImage is the workload with an image that values choose.
var withImage = strings.Replace(workload, "app:1", `app:{{ .Values.tag | default 1 }}`, 1)

var _ = Describe("Health", func() {
	BeforeEach(func() {
		publish(app("1.0.0").With("templates/workload.yaml", withImage))
		restartReconciler(quickHealth)
	})

	It("names the worst object and what its pods say, without secrets, and leaves Ready alone", func() {
		pods := playKubelet()
		create(secret("settings", "values.yaml", "key: hunter2-key"))
		deploy("web", "valuesFrom: [{secretKeyRef: {name: settings}}]")
		healthIs("web", "True")
		Expect(inventoryOf("web")).To(ConsistOf("ConfigMap/web Healthy", "Deployment/web Healthy"))
		fallsSilent()

		kubectl("delete", "configmap", "web")
		healthIs("web", "False ObjectMissing", "ConfigMap "+namespace+"/web")
		pods.give(func(corev1.Pod) string { return podCrashing })
		healthIs("web", "False Degraded", "Deployment "+namespace+"/web: 0 of 1 pods", "container app: CrashLoopBackOff", "2 of 2 objects")
		Expect(inventoryOf("web")).To(ConsistOf("ConfigMap/web Missing", "Deployment/web Degraded"))
		Expect(condition("web", v1.ConditionReady)()).To(HavePrefix("True"))
		Expect(kubectl("get", "hr")).To(MatchRegexp(`READY +HEALTHY +DRIFTED.*\nweb .* True +False `))
		Expect(everythingSaid("web")).NotTo(ContainSubstring("hunter2"))
		fallsSilent()

		By("recovering with no revision")
		pods.give(func(corev1.Pod) string { return podReady })
		healthIs("web", "False ObjectMissing")
		settlesAt("web", once)
	})

	It("writes no status for a rolling restart or for scaling, however slowly pods start", func() {
		pods := playKubelet()
		deploy("web")
		healthIs("web", "True")
		fallsSilent()
		before := get("web").ResourceVersion
		for _, change := range [][]string{{"scale", "deployment/web", "--replicas=4"}, {"rollout", "restart", "deployment/web"}} {
			began := time.Now().Truncate(time.Second)
			pods.give(func(pod corev1.Pod) string {
				if pod.CreationTimestamp.Time.Before(began) {
					return podReady
				}
				return podStarting
			})
			kubectl(change...)
			pollsFor(4)
			pods.give(func(corev1.Pod) string { return podReady })
			kubectl("rollout", "status", "deployment/web")
			polls()
		}
		Expect(get("web").ResourceVersion).To(Equal(before))

		By("telling of a rollout that fails while the old pods serve")
		pods.give(func(pod corev1.Pod) string {
			if pod.Spec.Containers[0].Image == "example.invalid/bad" {
				return podCrashing
			}
			return podReady
		})
		kubectl("set", "image", "deployment/web", "app=example.invalid/bad")
		healthIs("web", "False Degraded", "CrashLoopBackOff")
	})

	It("is never True of a new revision on the strength of the old one", func() {
		deploy("web", "wait: false")
		healthIs("web", "Unknown Progressing", "no controller has written its status")
		setAvailable("web", 1, 1)
		healthIs("web", "True")
		edit("web", "{timeout: 2, values: {tag: 2, extra: more}}")
		ready("web", "revision 2")
		Expect(condition("web", v1.ConditionHealthy)()).NotTo(HavePrefix("True"))
		healthIs("web", "False Degraded", "not ready after 2s", "generation is 2")
		setAvailable("web", 2, 1)
		healthIs("web", "True", "revision 2")
		Expect(inventoryOf("web")).To(ContainElement("ConfigMap/more Healthy"))

		By("following a revision made by hand")
		helm("rollback", "web", "1")
		setAvailable("web", 3, 1)
		healthIs("web", "True", "revision 3")
		Expect(inventoryOf("web")).To(HaveLen(2))
	})

	It("survives a restart with no write and no request for any release, and sees what happened meanwhile", func() {
		for _, name := range []string{"a", "b", "c", "d"} {
			deploy(name, "wait: false")
			setAvailable(name, 1, 1)
			healthIs(name, "True")
		}
		restartReconciler(quickHealth)
		fallsSilent()
		few, before := requestsMade(), get("a").ResourceVersion
		for _, name := range []string{"e", "f", "g", "h"} {
			deploy(name, "wait: false")
			setAvailable(name, 1, 1)
			healthIs(name, "True")
		}
		restartReconciler(quickHealth)
		fallsSilent()
		Expect(requestsMade()).To(BeNumerically("<=", few))
		Expect(get("a").ResourceVersion).To(Equal(before))

		reconciler.Kill()
		setAvailable("a", 1, 0)
		kubectl("delete", "configmap", "b")
		kubectl("label", "configmap", "c", "app.kubernetes.io/managed-by-")
		kubectl("patch", "hr", "d", "--subresource=status", "--type=json", `--patch=[{"op":"replace","path":"/status","value":{}}]`)
		restartReconciler(quickHealth)
		healthIs("a", "False Degraded")
		healthIs("b", "False ObjectMissing")
		healthIs("c", "True")
		healthIs("d", "True")

		By("following objects that lack the label too")
		kubectl("create", "configmap", "b")
		kubectl("delete", "configmap", "c")
		healthIs("b", "Unknown HealthUnknown", "no longer this release's")
		healthIs("c", "False ObjectMissing")
		kubectl("annotate", "configmap", "b", "meta.helm.sh/release-name=b", "meta.helm.sh/release-namespace="+namespace)
		healthIs("b", "True")
		kubectl("annotate", "configmap", "d", "--overwrite", "meta.helm.sh/release-name=another")
		healthIs("d", "Unknown HealthUnknown", "no longer this release's")
		fallsSilent()
	})

	It("keeps the drift that was found across a restart, with no write", func() {
		deploy("web", "{wait: false, driftDetection: {mode: warn}}")
		Eventually(events("web")).Should(ContainElement("Normal Succeeded: revision 1 is deployed"))
		kubectl("patch", "configmap", "web", `--patch={"data":{"message":"edited"}}`)
		Eventually(condition("web", v1.ConditionDrifted)).Should(HavePrefix("True"))
		fallsSilent()
		before := get("web").ResourceVersion
		restartReconciler(quickHealth)
		fallsSilent()
		Expect(get("web").ResourceVersion).To(Equal(before))
	})

	It("takes the objects from the record if the status has lost its inventory", func() {
		deploy("web", "wait: false")
		setAvailable("web", 1, 1)
		healthIs("web", "True")
		withoutReconciler(func() {
			kubectl("patch", "helmrelease", "web", "--subresource=status", "--type=json", `--patch=[{"op":"remove","path":"/status/inventory"}]`)
			kubectl("delete", "configmap", "web")
		})
		healthIs("web", "False ObjectMissing", "ConfigMap")
	})

	It("bounds the inventory, and still knows of what is left out after a restart", func() {
		publish(templated("1.0.1", "{{ range until 255 }}\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: c{{ . }}}}{{ end }}"))
		deploy("web", "disablePreflight: true")
		healthIs("web", "True")
		Expect(get("web").Status).To(And(HaveField("Inventory", HaveLen(250)), HaveField("InventoryOmitted", 6)))
		Expect(inventoryOf("web")).NotTo(ContainElement(HavePrefix("ConfigMap/c254")))
		before := get("web").ResourceVersion
		restartReconciler(quickHealth)
		fallsSilent()
		Expect(get("web").ResourceVersion).To(Equal(before))
		kubectl("delete", "configmap", "c254")
		healthIs("web", "False ObjectMissing", "c254")
		Expect(inventoryOf("web")[0]).To(Equal("ConfigMap/c254 Missing"))
	})

	It("counts a Job that has failed, also once it is cleared away, but not one that runs or has succeeded", func() {
		publish(app("1.0.1"))
		deploy("web", "values: {job: plain}")
		healthIs("web", "True")
		endJob(jobFailed)
		healthIs("web", "False Degraded", "BackoffLimitExceeded")
		kubectl("delete", "job", "job", "--cascade=background")
		healthIs("web", "False ObjectMissing", "it had failed")
		restartReconciler(quickHealth)
		fallsSilent()
		healthIs("web", "False ObjectMissing")

		edit("web", "redeployToken: again")
		healthIs("web", "True", "revision 2")
		endJob(jobComplete)
		kubectl("delete", "job", "job", "--cascade=background")
		fallsSilent()
		healthIs("web", "True")
	})

	It("does not call an object healthy that was deleted while a hook ran and failed", func() {
		publish(app("1.0.1"))
		deploy("web")
		restartReconciler("--health-delay=1h")
		edit("web", "values: {job: pre-upgrade}")
		healthIs("web", "Unknown Progressing", "being deployed")
		kubectl("delete", "configmap", "web")
		endJob(jobFailed)
		stalled("web")
		fallsSilent()
		healthIs("web", "Unknown Progressing", "ConfigMap")
	})

	It("takes a claim that waits for its first pod as healthy", func() {
		must(applyText(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: ` + namespace + `}, provisioner: example.com/none, volumeBindingMode: WaitForFirstConsumer}`))
		publish(templated("1.0.1", `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
  spec: {storageClassName: `+namespace+`, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}`))
		deploy("web")
		healthIs("web", "True")
		fallsSilent()
	})
})

var _ = Describe("rollback.observeFor", func() {
	const rolledBack = "1 superseded, 2 superseded, 3 deployed"
	// upgrade installs and upgrades a release, and both become ready.
	upgrade := func(overlays ...string) {
		GinkgoHelper()
		create(release("web", overlays...))
		setAvailable("web", 1, 1)
		ready("web")
		edit("web", "values: {tag: 2}")
		setAvailable("web", 2, 1)
		ready("web", "revision 2")
		healthIs("web", "True", "revision 2")
	}
	BeforeEach(func() {
		publish(app("1.0.0").With("templates/workload.yaml", withImage))
		restartReconciler(quickHealth)
	})

	It("rolls back once, across restarts and edits, and stays so until something changes", func() {
		upgrade("rollback: {enable: true, retry: true, observeFor: 10m}")
		edit("web", "timeout: 200")
		reconciler.Kill()
		setAvailable("web", 2, 0)
		restartReconciler(quickHealth)
		stalled("web", v1.ReasonRolledBack, "back to revision 1", "turned unhealthy", "Deployment "+namespace+"/web: 0 of 1 pods")
		Expect(liveAt("deployment/web", "{..image}")).To(Equal("example.invalid/app:1"))
		Expect(condition("web", v1.ConditionReleased)()).To(HavePrefix("False"))
		Expect(recordLabels("web", 2)).To(HaveKeyWithValue("helmward.io/outcome", "unhealthy.2"))

		By("leaving a rollback alone that is unhealthy too")
		setAvailable("web", 3, 0)
		healthIs("web", "False Degraded")
		restartReconciler(quickHealth)
		pollsFor(4)
		Expect(revisions("web")()).To(Equal(rolledBack))

		edit("web", "values: {tag: 3}")
		setAvailable("web", 4, 1)
		ready("web", "revision 4")
		healthIs("web", "True")
	})

	It("also undoes the earlier upgrade that has brought the failing spec", func() {
		upgrade("rollback: {enable: true, observeFor: 10m}")
		edit("web", "values: {message: harmless}")
		ready("web", "revision 3")
		setAvailable("web", 2, 0)
		stalled("web", v1.ReasonRolledBack, "back to revision 1")
		Expect(liveAt("deployment/web", "{..image}")).To(Equal("example.invalid/app:1"))
		settlesAt("web", "1 superseded, 2 superseded, 3 superseded, 4 deployed")
	})

	It("keeps an earlier upgrade if the last has changed the failing object", func() {
		upgrade("rollback: {enable: true, observeFor: 10m}")
		edit("web", "values: {tag: 3}")
		setAvailable("web", 3, 1)
		healthIs("web", "True", "revision 3")
		setAvailable("web", 3, 0)
		stalled("web", v1.ReasonRolledBack, "back to revision 2")
		Expect(liveAt("deployment/web", "{..image}")).To(Equal("example.invalid/app:2"))
	})

	It("undoes only the last upgrade if none has changed the failing object", func() {
		create(release("web", "rollback: {enable: true, observeFor: 10m}"))
		setAvailable("web", 1, 1)
		ready("web")
		for revision := 2; revision <= 3; revision++ {
			edit("web", fmt.Sprintf("values: {message: m%d}", revision))
			healthIs("web", "True", fmt.Sprint("revision ", revision))
		}
		setAvailable("web", 1, 0)
		stalled("web", v1.ReasonRolledBack, "back to revision 2")
	})

	It("keeps the revision to go back to, whatever maxHistory is", func() {
		upgrade("{maxHistory: 1, rollback: {enable: true, observeFor: 10m}}")
		setAvailable("web", 2, 0)
		stalled("web", v1.ReasonRolledBack)
		Expect(liveAt("deployment/web", "{..image}")).To(Equal("example.invalid/app:1"))
	})

	It("does not go back to a revision that was Degraded because of a deletion", func() {
		create(release("web", "rollback: {enable: true, observeFor: 10m}"))
		setAvailable("web", 1, 1)
		healthIs("web", "True")
		setAvailable("web", 1, 0)
		healthIs("web", "False Degraded")
		edit("web", "values: {tag: 2}")
		setAvailable("web", 2, 1)
		healthIs("web", "True", "revision 2")
		kubectl("delete", "configmap", "web")
		healthIs("web", "False ObjectMissing")
		settlesAt("web", "1 superseded, 2 deployed")
	})

	It("tells a start from a crash for a tenant that may not list pods, and quotes none", func() {
		pods := playKubelet()
		grant(namespace, "configmaps,secrets,deployments.apps")
		deploy("web", "{serviceAccountName: deployer, rollback: {enable: true, observeFor: 10m}}")
		edit("web", "values: {message: new}")
		healthIs("web", "True", "revision 2")
		pods.give(func(corev1.Pod) string { return podStarting })
		healthIs("web", "Unknown Progressing", "0 of 1 pods")
		Expect(revisions("web")()).To(Equal("1 superseded, 2 deployed"))
		pods.give(func(corev1.Pod) string { return podCrashing })
		stalled("web", v1.ReasonRolledBack)
		Expect(everythingSaid("web")).NotTo(ContainSubstring("CrashLoopBackOff"))
	})

	It("leaves trouble that begins after that time", func() {
		upgrade("rollback: {enable: true, observeFor: 1s}")
		pollsFor(4)
		setAvailable("web", 2, 0)
		healthIs("web", "False Degraded")
		settlesAt("web", "1 superseded, 2 deployed")
		ready("web")
	})

	It("leaves trouble that was there before the upgrade", func() {
		publish(app("1.0.1"))
		deploy("web", "{rollback: {enable: true, observeFor: 10m}, values: {job: plain}}")
		endJob(jobFailed)
		healthIs("web", "False Degraded")
		polls()
		edit("web", "values: {message: new}")
		ready("web", "revision 2")
		restartReconciler(quickHealth)
		pollsFor(4)
		healthIs("web", "False Degraded")
		Expect(revisions("web")()).To(Equal("1 superseded, 2 deployed"))
	})
})
