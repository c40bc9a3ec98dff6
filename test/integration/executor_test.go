package integration

import (
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
)

// endAndDelete ends app's Job and deletes it in the next request, as ttlSecondsAfterFinished: 0 does.
func endAndDelete(status string) {
	GinkgoHelper()
	endJob(status)
	Expect(cluster.Delete(ctx, &batchv1.Job{ObjectMeta: named("job")}, client.PropagationPolicy("Background"))).To(Succeed())
}

var _ = DescribeTableSubtree("A Job that is deleted at once", func(spec string) {
	BeforeEach(func() { create(release("web", spec)) })

	It("has failed if it failed", func() {
		endAndDelete(jobFailed)
		stalled("web", "Job "+namespace+"/job failed: BackoffLimitExceeded")
	})

	It("has succeeded if it completed", func() {
		endAndDelete(jobComplete)
		ready("web")
	})

	It("has failed if it never ended", func() {
		waiting("web", "not completed")
		kubectl("delete", "job", "job")
		stalled("web", "deleted before it was seen to complete")
	})
},
	Entry("as a hook", "values: {job: pre-install}"),
	Entry("as a test", "{test: {enable: true}, values: {job: test}}"),
	Entry("in the manifest", "{waitForJobs: true, values: {job: plain}}"),
)

var _ = Describe("An install that is repeated", func() {
	It("keeps the claim that its hook has made, and tells templates its own revision", func() {
		publish(templated("1.0.0", claimHook+"\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: of-{{ .Release.Revision }}}}"))
		create(release("web", "values: {job: post-install}"))
		endJob(jobFailed)
		stalled("web")
		before := versionsOf("pvc/data")
		edit("web", "values: null")
		ready("web", "revision 2")
		Expect(versionsOf("pvc/data")).To(Equal(before))
		Expect(kubectl("get", "configmaps", "--output=name")).To(Equal("configmap/of-2\nconfigmap/web\n"))
	})
})

var _ = Describe("A hook's object that an interrupted revision has left", func() {
	It("is made anew, so that the next migration does not read the old settings", func() {
		publish(templated("1.0.0", hookOf("ConfigMap", "settings", "pre-upgrade", -1, "hook-succeeded")+"data: {message: {{ .Values.message }}}"))
		deploy("web")
		edit("web", "values: {job: pre-upgrade, message: old}")
		waiting("web", "Job")
		withoutReconciler(func() { edit("web", "values: {message: new}") })
		Eventually(shown("settings", "message")).Should(Equal("new"))
	})
})

var _ = Describe("The wait", func() {
	It("goes on if a workload that was ready no longer is", func() {
		publish(templated("1.0.0", workload))
		create(release("web", "values: {claim: data}"))
		deployment := &appsv1.Deployment{ObjectMeta: named("web")}
		const available = `{"observedGeneration":1,"replicas":1,"updatedReplicas":1,"readyReplicas":%d,"availableReplicas":%[1]d,
			"conditions":[{"type":"Available","status":"True"},{"type":"Progressing","status":"True","reason":"NewReplicaSetAvailable"}]}`
		setStatus(deployment, fmt.Sprintf(available, 1))
		polls()
		setStatus(deployment, fmt.Sprintf(available, 0))
		polls()
		bind("data")
		waiting("web", "Deployment", "Available: 0/1")
		setStatus(deployment, fmt.Sprintf(available, 1))
		ready("web")
	})

	It("for a claim that is being deleted does not keep a rollback from restoring the rest", func() {
		deploy("web", "{wait: false, rollback: {enable: true}, values: {claim: data}}")
		edit("web", "values: {claim: null, message: bad, job: post-upgrade}")
		endJob(jobFailed)
		waiting("web", "rolling back", "/data", "kubernetes.io/pvc-protection")
		Expect(shown("web", "message")()).To(Equal("default"))
		kubectl("patch", "pvc", "data", `--patch={"metadata":{"finalizers":null}}`)
		stalled("web", v1.ReasonRolledBack)
		Expect(exists("data", &corev1.PersistentVolumeClaim{})()).To(BeTrue())
	})

	It("sees a Job end and vanish while it waits for another object", func() {
		create(release("web", "{waitForJobs: true, values: {claim: data, job: plain}}"))
		waiting("web", "PersistentVolumeClaim")
		endAndDelete(jobComplete)
		bind("data")
		ready("web")
	})

	It("goes on across a restart of the API server", Serial, func() {
		create(release("web", "values: {claim: data}"))
		waiting("web", "PersistentVolumeClaim")
		Expect(cluster.RestartAPIServer()).To(Succeed())
		bind("data")
		ready("web")
		Expect(revisions("web")()).To(Equal(once))
	})

	It("polls for a service account that may not watch", func() {
		grant(namespace, "configmaps,secrets")
		kubectl("create", "role", "jobs", "--verb=get,create", "--resource=jobs")
		kubectl("create", "rolebinding", "jobs", "--role=jobs", "--serviceaccount="+namespace+":deployer")
		create(release("web", "{serviceAccountName: deployer, values: {job: pre-install}}"))
		waiting("web", "not completed")
		endJob(jobComplete)
		ready("web")
	})

	It("does not wait for a claim that binds on first use, until a pod asks for it", func() {
		must(applyText(fmt.Sprintf(`{"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": %q},
			"provisioner": "example.com/none", "volumeBindingMode": "WaitForFirstConsumer"}`, namespace)))
		publish(templated("1.0.0", `apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: backups}
spec: {storageClassName: `+namespace+`, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}`))
		deploy("web")
		kubectl("annotate", "pvc", "backups", "volume.kubernetes.io/selected-node=one")
		edit("web", "redeployToken: again")
		waiting("web", "PersistentVolumeClaim")
		bind("backups")
		ready("web")
	})
})

var _ = Describe("Helm's records", func() {
	Describe("under a quota of maxHistory Secrets", func() {
		BeforeEach(func() {
			runControllers("resourcequota-controller")
			kubectl("create", "quota", "records", "--hard=secrets=2")
			Eventually(kubectl).WithArguments("get", "quota", "records", "--output=jsonpath={.status.used.secrets}").Should(Equal("0"))
			deploy("web", "maxHistory: 2")
		})

		It("are pruned before the next is made", func() {
			for revision := 2; revision <= 4; revision++ {
				edit("web", fmt.Sprintf("redeployToken: r%d", revision))
				ready("web", fmt.Sprint("revision ", revision))
			}
			Expect(revisions("web")()).To(Equal("3 superseded, 4 deployed"))
		})

		It("give up a failed one, and leave nothing of it", func() {
			edit("web", "values: {extra: stray, job: post-upgrade}")
			endJob(jobFailed)
			stalled("web")
			edit("web", "values: null")
			ready("web", "revision 3")
			Expect(revisions("web")()).To(Equal("1 superseded, 3 deployed"))
			Expect(exists("stray", &corev1.ConfigMap{})()).To(BeFalse())
		})
	})

	It("say that a revision has failed, once, even if its message no longer fits", func() {
		noise := func(size int) string {
			var text strings.Builder
			for text.Len() < size {
				text.WriteString(rand.Text())
			}
			return text.String()[:size]
		}
		size := func() int {
			var stored corev1.Secret
			Expect(cluster.Get(ctx, key("sh.helm.release.v1.sized.v1"), &stored)).To(Succeed())
			return len(stored.Data["release"])
		}
		padding := noise(1_300_000)
		chart := templated("1.0.0", `{{ with .Values.broken }}
{apiVersion: v1, kind: Service, metadata: {name: Not_A_Name}, spec: {type: Wrong, sessionAffinity: Odd, ports: [{port: 0, protocol: X, name: A_}]}}
{{ end }}`)
		// Search for the largest padding that Helm's own compression still stores.
		length := 900_000
		for range 4 {
			helm("install", "sized", packaged(chart.With("padding", padding[:length])))
			room := corev1.MaxSecretSize - size()
			helm("uninstall", "sized")
			if room < 400 {
				break
			}
			length += (room - 300) * length / (corev1.MaxSecretSize - room)
		}
		publish(chart.With("padding", padding[:length]))
		create(release("web", "{disablePreflight: true, values: {broken: true}}"))
		stalled("web", "revision 1 failed", "Not_A_Name")
		settlesAt("web", "1 failed")
		Expect(helm("history", "web", "--output=json")).To(containing(`"status":"failed"`, `"description":""`))
	})

	It("are not written over when someone else has changed them, but keep a label that someone has added", func() {
		create(release("web", "values: {claim: data}"))
		waiting("web", "PersistentVolumeClaim")
		Eventually(func() map[string]string { return recordLabels("web", 1) }).Should(HaveKey("helmward.io/applied"))
		kubectl("label", "secret", "sh.helm.release.v1.web.v1", "backup=daily")
		bind("data")
		ready("web")
		Expect(recordLabels("web", 1)).To(HaveKeyWithValue("backup", "daily"))

		edit("web", "values: {claim: second}")
		waiting("web", "second")
		kubectl("label", "secret", "sh.helm.release.v1.web.v2", "status=failed", "--overwrite")
		bind("second")
		stalled("web", "revision 2 failed")
		Expect(revisions("web")()).To(Equal("1 deployed, 2 failed"))
	})

	It("that cannot be read leave drift unknown, with the cause", func() {
		grant(namespace, "configmaps")
		grant(namespace, "secrets")
		deploy("web", "{serviceAccountName: deployer, driftDetection: {mode: correct}}")
		Eventually(condition("web", v1.ConditionDrifted)).Should(HavePrefix("False"))
		kubectl("delete", "rolebinding", "secrets")
		Eventually(func() string {
			// Only an edit has the records read, and the API server may take a moment to withdraw the right.
			kubectl("annotate", "configmap", "web", "--overwrite", "touched="+time.Now().String())
			return condition("web", v1.ConditionDrifted)()
		}).Should(containing("Unknown", `cannot get resource "secrets"`))
		kubectl("create", "rolebinding", "secrets", "--role=secrets", "--serviceaccount="+namespace+":deployer")
		Eventually(condition("web", v1.ConditionDrifted)).Should(HavePrefix("False"))
	})
})

var _ = Describe("An uninstall", func() {
	It("runs a hook of both events no third time as a pre-delete hook after its second run has failed", func() {
		deploy("web", `values: {job: "pre-delete,post-delete", hooks: [pre-delete]}`)
		Expect(cluster.Delete(ctx, get("web"))).To(Succeed())
		endJob(jobComplete)
		Eventually(exists("web", &corev1.ConfigMap{})).Should(BeFalse())
		endJob(jobFailed)
		restartReconciler()
		endJob(jobComplete)
		Eventually(exists("web", &v1.HelmRelease{})).Should(BeFalse())
		Expect(hookRuns("pre-delete")()).To(Equal(1))
	})

	Describe("of an operator and a resource with its finalizer", func() {
		var widget string
		BeforeEach(func() {
			group := namespace + ".example.com"
			widget = "widgets." + group + "/mine"
			publish(templated("1.0.0", "{apiVersion: "+group+"/v1, kind: Widget, metadata: {name: mine, finalizers: [example.com/operator]}}").
				With("crds/widget.yaml", definition(group, "widgets")).With("templates/workload.yaml", workload))
			deploy("web", "wait: false")
			Expect(cluster.Delete(ctx, get("web"))).To(Succeed())
			waiting("web", "Widget "+namespace+"/mine")
			Expect(uid("deployment/web")).NotTo(BeEmpty())
		})

		It("deletes the operator once the resource has gone", func() {
			kubectl("patch", widget, "--type=merge", `--patch={"metadata":{"finalizers":null}}`)
			Eventually(exists("web", &v1.HelmRelease{})).Should(BeFalse())
			Expect(uid("deployment/web")).To(BeEmpty())
		})

		It("waits for the timeout at most", func() {
			edit("web", "timeout: 1")
			Eventually(exists("web", &v1.HelmRelease{})).Should(BeFalse())
			Expect(uid("deployment/web")).To(BeEmpty())
			Expect(events("web")()).To(ContainElement(containing("timed out", "Widget")))
		})
	})

	Describe("whose records go with a namespace", func() {
		role := func(name string) func() bool {
			return func() bool {
				return cluster.Get(ctx, client.ObjectKey{Name: namespace + "-" + name}, &rbacv1.ClusterRole{}) == nil
			}
		}
		gone := func(name string) func() bool {
			return func() bool { return cluster.Get(ctx, client.ObjectKey{Name: name}, &corev1.Namespace{}) != nil }
		}
		BeforeEach(func() {
			const clusterRole = "apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole"
			publish(templated("1.0.0", fmt.Sprintf(`{%[1]s, metadata: {name: %[2]s-{{ .Release.Name }}}}
---
{%[1]s, metadata: {name: %[2]s-{{ .Release.Name }}-kept, annotations: {helm.sh/resource-policy: keep}}}`, clusterRole, namespace)))
			runControllers("namespace-controller")
		})

		It("still deletes what is outside it, after a restart too, and nothing else", func() {
			target := newNamespace()
			deploy("web", "targetNamespace: "+target)
			deploy("other")
			kubectl("delete", "namespace", target, "--wait=false")
			Eventually(gone(target)).Should(BeTrue())
			stalled("web", v1.ReasonNamespaceMissing)
			Expect(role("web")()).To(BeTrue())
			restartReconciler()
			remove("web")
			Expect([]bool{role("web")(), role("web-kept")(), role("other")()}).To(Equal([]bool{false, true, true}))
			Expect(events("web")()).To(ContainElement(containing("RecordsLost", "ClusterRole "+namespace+"-web")))
		})

		It("leaves the objects if someone has installed the release again with its records elsewhere", func() {
			storage := newNamespace()
			deploy("web", "storageNamespace: "+storage)
			kubectl("delete", "namespace", storage, "--wait=false")
			Eventually(gone(storage)).Should(BeTrue())
			helm("install", "web", packaged(app("1.0.0")))
			remove("web")
			Expect(uid("configmap/web")).NotTo(BeEmpty())
			Expect(events("web")()).To(ContainElement(containing("RecordsLost", "now has records in namespace "+namespace)))
		})

		It("leaves nothing that the install into the new namespace no longer has", func() {
			target := newNamespace()
			publish(app("2.0.0"))
			deploy("web", "targetNamespace: "+target)
			edit("web", "suspend: true")
			kubectl("delete", "namespace", target, "--wait=false")
			Eventually(gone(target)).Should(BeTrue())
			kubectl("create", "namespace", target)
			edit("web", "{suspend: false, chart: {version: 2.x}}")
			ready("web", "2.0.0")
			Expect([]bool{role("web")(), role("web-kept")()}).To(Equal([]bool{false, true}))
		})

		It("leaves nothing of a chain of dependsOn", func() {
			names := []string{"a", "b", "c"}
			deploy("a")
			deploy("b", "dependsOn: [{name: a}]")
			deploy("c", "dependsOn: [{name: b}]")
			withoutReconciler(func() {
				kubectl("delete", "namespace", namespace, "--wait=false")
				Eventually(revisions("a")).Should(BeEmpty())
			})
			Eventually(gone(namespace)).Should(BeTrue())
			for _, name := range names {
				Expect(role(name)()).To(BeFalse(), name)
			}
		})
	})
})
