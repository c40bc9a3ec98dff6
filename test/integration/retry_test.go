package integration

import (
	"context"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
)

var _ = Describe("A wait that has timed out", func() {
	It("ends well with no new revision when the objects come late, also after a restart, and runs the post hooks once", func() {
		create(release("web", "{timeout: 1h, installTimeout: 1s, values: {claim: data, hooks: [post-install]}}"))
		stalled("web", "timed out after 1s", "still succeeds")
		restartReconciler()
		Expect(hookRuns("post-install")()).To(BeZero())
		bind("data")
		ready("web", "revision 1")
		settlesAt("web", "1 deployed")
		Expect(hookRuns("post-install")()).To(Equal(1))
		Expect(get("web").Status.History[0].Failure).To(BeEmpty())
	})

	It("fails for good if a post hook then does", func() {
		deploy("web")
		edit("web", "{timeout: 2s, values: {claim: data, job: post-upgrade}}")
		stalled("web", "timed out")
		bind("data")
		setStatus(&batchv1.Job{ObjectMeta: named("job")}, jobFailed)
		stalled("web", "revision 2 failed: post-upgrade hook")
		settlesAt("web", "1 deployed, 2 failed")
	})

	It("does not end well because someone has undone the rollout", func() {
		publish(listing("1.0.0"))
		becomeReady := func(generation string) {
			setStatus(&appsv1.Deployment{ObjectMeta: named("app")}, `{"observedGeneration":`+generation+`,"replicas":1,"updatedReplicas":1,`+
				`"readyReplicas":1,"availableReplicas":1,"conditions":[{"type":"Available","status":"True"},`+
				`{"type":"Progressing","status":"True","reason":"NewReplicaSetAvailable"}]}`)
		}
		create(release("web", having(deploymentWith("", "")), "{wait: true, timeout: 1s}"))
		stalled("web", "timed out")
		kubectl("set", "image", "deployment/app", "app=example.invalid/older")
		becomeReady("2")
		settlesAt("web", "1 failed")
		kubectl("set", "image", "deployment/app", "app=example.invalid/app")
		becomeReady("3")
		ready("web", "revision 1")
	})
})

var _ = Describe("retry", func() {
	It("tries a failed upgrade again with no rollback, as often as it may", func() {
		deploy("web")
		var mended atomic.Bool
		interpose(namespace, func(_ context.Context, w write) string {
			if w.name == "extra" && !mended.Load() {
				return "not now"
			}
			return ""
		})
		edit("web", "{retry: {enable: true, maxRetries: 1}, values: {extra: extra}}")
		stalled("web", "not now", "no retry is left of 1")
		Expect(revisions("web")()).To(Equal("1 deployed, 2 failed, 3 failed"))
		edit("web", "retry: {maxRetries: 2}")
		notReady("web", "revision 4 failed", "trying again")
		mended.Store(true)
		ready("web", "revision 5")
	})
})

var _ = Describe("recreate", func() {
	statefulSet := func(size string) string {
		return `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {serviceName: db, selector: {matchLabels: {a: b}}, ` +
			`persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}, minReadySeconds: ` + size + `, ` +
			`template: {metadata: {labels: {a: b}}, spec: {containers: [{name: db, image: example.invalid/db}]}}, volumeClaimTemplates: ` +
			`[{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: ` + size + `Gi}}}}]}}`
	}
	BeforeEach(func() { publish(listing("1.0.0")) })

	It("keeps the pods and the claims of a StatefulSet", func() {
		runControllers("statefulset-controller", "garbage-collector-controller")
		deploy("web", having(statefulSet("1")))
		owner := func(object string) func() string {
			return func() string {
				return kubectl("get", object, "--ignore-not-found", "--output=jsonpath={.metadata.ownerReferences[*].uid}")
			}
		}
		set := uid("statefulset/db")
		Eventually(owner("pod/db-0")).Should(Equal(set))
		Eventually(owner("pvc/data-db-0")).Should(Equal(set))
		pod, claim := uid("pod/db-0"), uid("pvc/data-db-0")
		Expect(tryEdit("web", having(statefulSet("2")))).To(MatchError(And(
			ContainSubstring("spec.volumeClaimTemplates[0].spec.resources.requests.storage would change"), Not(ContainSubstring("minReadySeconds")))))

		reselected := having(strings.ReplaceAll(statefulSet("1"), "{a: b}", "{a: c}"))
		Expect(admitted(release("web", reselected, "recreate: [{kind: StatefulSet}]"), "--dry-run=server")).
			To(ConsistOf(containing("does not match its pods", "a=b")))

		edit("web", having(statefulSet("2"))+"recreate: [{kind: StatefulSet}]")
		ready("web", "revision 2")
		Expect(uid("statefulset/db")).NotTo(Equal(set))
		Eventually(owner("pod/db-0")).Should(Equal(uid("statefulset/db")))
		Expect([]string{uid("pod/db-0"), uid("pvc/data-db-0")}).To(Equal([]string{pod, claim}))
		Expect(exists("data-db-0", &corev1.PersistentVolumeClaim{})()).To(BeTrue())
	})

	It("deletes nothing that it could not make anew, and works in a rollback", func() {
		deploy("web", having(jobWith("app:1")), "{recreate: [{kind: Job}], disablePreflight: true, rollback: {enable: true}, timeout: 1s}")
		before := uid("job/migrate")
		edit("web", having(strings.Replace(jobWith("app:2"), "Never", "Sometimes", 1)))
		stalled("web", v1.ReasonRolledBack, "restartPolicy")
		Expect(uid("job/migrate")).To(Equal(before))

		edit("web", "{wait: true, values: {claim: data, objects: ["+jobWith("app:2")+"]}}")
		stalled("web", v1.ReasonRolledBack, "timed out")
		Expect(kubectl("get", "job/migrate", "--output=jsonpath={..image}")).To(Equal("app:1"))
	})

	It("keeps a Service's own port, and deletes no Service for a port that another holds", func() {
		service := func(name, spec string) string {
			return "{apiVersion: v1, kind: Service, metadata: {name: " + name + "}, spec: {type: NodePort, " + spec + "}}"
		}
		deploy("web", having(service("a", "ports: [{port: 80}]"), service("b", "ports: [{port: 80}]")), "recreate: [{kind: Service}]")
		portOf := func(name string) string {
			return "ports: [{port: 80, nodePort: " + kubectl("get", "service", name, "--output=jsonpath={..nodePort}") + "}]"
		}
		a, b := portOf("a"), portOf("b")
		Expect(tryEdit("web", having(service("a", b), service("b", "ports: [{port: 80}]")))).To(MatchError(ContainSubstring("already allocated")))
		edit("web", having(service("a", a+", clusterIP: 10.0.0.77"), service("b", b)))
		ready("web", "revision 2")
		Expect(kubectl("get", "service", "a", "--output=jsonpath={.spec.clusterIP}")).To(Equal("10.0.0.77"))
		Expect(portOf("a")).To(Equal(a))
	})

	It("counts as destructive for a claim", func() {
		claim := func(class string) string {
			return having(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: ` + class +
				`, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}`)
		}
		deploy("web", claim("slow"))
		refused(release("web", claim("fast")), "spec.storageClassName", "immutable", "all that it holds")
		Expect(admitted(release("web", claim("fast"), "recreate: [{}]"), "--dry-run=server")).
			To(ConsistOf(containing("recreates PersistentVolumeClaim " + namespace + "/data")))
	})
})

var _ = Describe("A missing reference", func() {
	const fromSecret = "valuesFrom: [{secretKeyRef: {name: settings}}]"

	It("is waited for with awaitReferences", func() {
		Expect(admitted(release("web", fromSecret, "awaitReferences: true"))).To(ConsistOf(containing("no such Secret", "waits")))
		notReady("web", v1.ReasonReferenceNotFound)
		Expect(condition("web", v1.ConditionStalled)()).To(BeEmpty())
		create(secret("settings", "values.yaml", "message: late"))
		ready("web", "revision 1")
	})

	It("is waited for if a dependency may make it", func() {
		publish(listing("1.0.0"))
		Expect(admitted(release("web", fromSecret, "dependsOn: [{name: db}]"))).To(ContainElement(containing("no such Secret", "waits")))
		deploy("db", having(`{apiVersion: v1, kind: Secret, metadata: {name: settings}, stringData: {values.yaml: "message: made"}}`))
		ready("web", "revision 1")
		Expect(shown("web", "message")()).To(Equal("made"))
	})
})

var _ = DescribeTable("A restore is admitted, and makes no revision,", func(since func(), warning string) {
	backup := release("web", "deletionPolicy: Orphan")
	backup.Spec.Chart.Version = "1.0.0"
	create(backup.DeepCopy())
	ready("web")
	remove("web")
	since()
	restartReconciler()
	Expect(webhook.Restart()).To(Succeed())
	Expect(admitted(backup)).To(ContainElement(containing(warning, "restored")))
	ready("web", "revision 1")
	Expect(revisions("web")()).To(Equal("1 deployed"))

	stranger := backup.DeepCopy()
	stranger.ObjectMeta, stranger.Spec.ReleaseName = metav1.ObjectMeta{Namespace: namespace, Name: "stranger"}, "stranger"
	refused(stranger, warning)
},
	Entry("if its version has been pruned", func() { publish(app("2.0.0")); repo.Withdraw("app", "1.0.0") }, "spec.chart.version"),
	Entry("if a newer policy denies it", func() { enact(policyOf("requireServiceAccount: true")) }, "requireServiceAccount"),
	Entry("if its source is down", func() { repo.Close() }, "spec.chart.repository"),
)

var _ = Describe("A server-side apply", func() {
	It("may have a bare values, or empty ones after some", func() {
		document := strings.Replace(asJSON(release("web")), `"spec":{`, `"spec":{"values":VALUES,`, 1)
		for i, values := range []string{"null", `{"message":"some"}`, "{}", `{"message":"more"}`, "null"} {
			must(applyText(strings.Replace(document, "VALUES", values, 1), "--server-side"))
			ready("web")
			Expect(shown("web", "message")()).To(Equal([]string{"default", "some", "default", "more", "default"}[i]))
		}
	})
})
