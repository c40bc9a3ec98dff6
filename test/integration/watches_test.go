package integration

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	helmrelease "helm.sh/helm/v3/pkg/release"

	v1 "github.com/helmward/helmward/api/v1"
)

var _ = Describe("Drift by watch", func() {
	drifted := condition("web", v1.ConditionDrifted)
	BeforeEach(func() { publish(app("1.0.0").With("templates/workload.yaml", workload)) })

	It("compares only the object that was edited or deleted, whatever the interval", func() {
		deploy("web", "{interval: 1h, wait: false, driftDetection: {mode: warn}, values: {extra: more}}")
		Eventually(drifted).Should(HavePrefix("False"))
		var compared sync.Map
		interposeDryRuns(namespace, func(_ context.Context, w write) string {
			compared.Store(w.kind+"/"+w.name, true)
			return ""
		})
		setAvailable("web", 1, 1)
		kubectl("patch", "configmap", "web", `--patch={"data":{"message":"edited"}}`)
		Eventually(drifted).Should(containing("True", "ConfigMap "+namespace+"/web was changed at /data/message by kubectl-patch"))
		kubectl("delete", "configmap", "more")
		Eventually(drifted).Should(containing("/data/message", "more was deleted"))
		Expect(get("web").Status.Inventory).To(ContainElement(And(HaveField("Name", "more"), HaveField("Drift", "was deleted"))))
		kubectl("patch", "configmap", "web", `--patch={"data":{"message":"default"}}`)
		Eventually(drifted).Should(Equal("True ObjectsChanged: ConfigMap " + namespace + "/more was deleted"))
		for object := range compared.Range {
			Expect(object).To(BeElementOf("ConfigMap/web", "ConfigMap/probe"))
		}
	})

	It("makes no request while nothing changes, or only a status does", func() {
		deploy("web", "{wait: false, driftDetection: {mode: correct}}")
		setAvailable("web", 1, 1)
		healthIs("web", "True")
		Eventually(drifted).Should(HavePrefix("False"))
		fallsSilent()
		before := requestsMade()
		setAvailable("web", 1, 0)
		setAvailable("web", 1, 1)
		pollsFor(4)
		Expect(requestsMade()).To(Equal(before))
	})

	It("restores a lost label, by which the object is watched", func() {
		deploy("web", "{interval: 1h, wait: false, driftDetection: {mode: correct}}")
		Eventually(drifted).Should(HavePrefix("False"))
		kubectl("label", "configmap", "web", "app.kubernetes.io/managed-by-")
		Eventually(liveAt).WithArguments("configmap/web", "{.metadata.labels}").Should(ContainSubstring("Helm"))
	})

	It("backs off from a field that another controller keeps changing, names it, and still restores the rest", func() {
		deploy("web", "{wait: false, driftDetection: {mode: correct}}")
		Eventually(func() string {
			kubectl("set", "image", "deployment/web", "app=example.invalid/theirs", "--field-manager=image-updater")
			return drifted()
		}).WithPolling(300 * time.Millisecond).Should(containing("True", "/spec/template/spec/containers/0/image by image-updater again and again", "ignore"))
		kubectl("scale", "deployment/web", "--replicas=3")
		Eventually(liveAt).WithArguments("deployment/web", "{.spec.replicas} {..image}").Should(Equal("1 example.invalid/theirs"))
		fallsSilent()
		Expect(events("web")()).To(ContainElement(containing("Warning", "image-updater")))
	})

	It("falls back to polling with --watch-objects=false, and health is then Unknown", func() {
		restartReconciler("--watch-objects=false")
		deploy("web", "{wait: false, driftDetection: {mode: correct}}")
		healthIs("web", "Unknown NotWatched")
		Expect(inventoryOf("web")).To(ConsistOf("ConfigMap/web Unknown", "Deployment/web Unknown"))
		kubectl("delete", "configmap", "web")
		Eventually(shown("web", "message")).Should(Equal("default"))
	})
})

var _ = Describe("The watch of a kind", func() {
	watchesOf := func(group string) func() []string {
		return func() (open []string) {
			for line := range strings.Lines(must(cluster.Kubectl("", "get", "--raw=/metrics"))) {
				if strings.HasPrefix(line, "apiserver_longrunning_requests{") && strings.Contains(line, `"`+group+`"`) && !strings.HasSuffix(line, " 0\n") {
					open = append(open, strings.TrimSpace(line[strings.LastIndex(line, " "):]))
				}
			}
			return open
		}
	}

	It("is shared by all releases, and ends with the last of them", func() {
		group := publishWidget()
		publish(templated("1.0.2", "{apiVersion: "+group+"/v1, kind: Widget, metadata: {name: {{ .Release.Name }}}}"))
		for _, name := range []string{"a", "b", "c"} {
			deploy(name)
			healthIs(name, "True")
		}
		Expect(watchesOf(group)()).To(ConsistOf("1"))
		remove("a")
		remove("b")
		Expect(watchesOf(group)()).To(ConsistOf("1"))
		remove("c")
		Eventually(watchesOf(group)).Should(BeEmpty())
	})

	It("tells of a CRD that goes away, also after a restart, and of its return", func() {
		restartReconciler(quickHealth)
		group := publishWidget()
		deploy("web", "{interval: 1h, driftDetection: {mode: warn}}")
		healthIs("web", "True")
		kubectl("delete", "crd", "widgets."+group)
		healthIs("web", "False ObjectMissing", "Widget "+namespace+"/web", "does not serve this kind")
		Eventually(condition("web", v1.ConditionDrifted)).Should(containing("True", "Widget "+namespace+"/web was deleted"))

		restartReconciler(quickHealth)
		edit("web", "driftDetection: {mode: correct}")
		healthIs("web", "False ObjectMissing")
		Eventually(condition("web", v1.ConditionDrifted)).Should(containing("True", "with its whole kind"))
		installKind(group, "Widget")
		healthIs("web", "True")
		Expect(revisions("web")()).To(Equal(once))
	})

	It("misses nothing when its resource version has expired", func() {
		restartReconciler(quickHealth)
		publish(app("1.0.0").With("templates/workload.yaml", workload))
		create(valuesMap("settings", "message: one"))
		deploy("other", fromSettings, "{interval: 1h, wait: false}")
		deploy("web", "{interval: 1h, wait: false, driftDetection: {mode: warn}, values: {extra: more}}")
		setAvailable("web", 1, 1)
		healthIs("web", "True")
		reconciler.Freeze()
		// A new API server knows nothing from before its start, so the second one cannot tell of these changes.
		Expect(cluster.RestartAPIServer()).To(Succeed())
		setAvailable("web", 1, 0)
		kubectl("delete", "configmap", "more")
		kubectl("patch", "configmap", "web", `--patch={"data":{"message":"edited"}}`)
		kubectl("delete", "configmap", "settings")
		Expect(cluster.RestartAPIServer()).To(Succeed())
		reconciler.Thaw()
		notReady("other", "no such ConfigMap")
		Eventually(inventoryOf).WithArguments("web").Should(ConsistOf("ConfigMap/web Healthy", "ConfigMap/more Missing", "Deployment/web Degraded"))
		Eventually(condition("web", v1.ConditionDrifted)).Should(containing("/data/message", "more was deleted"))
	})

	It("that is forbidden leaves health Unknown and drift polled for, until it is allowed", func() {
		group, user := publishWidget(), namespace+"-reconciler"
		allow := func(name, rules string) {
			must(applyText(fmt.Sprintf("{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %s-%s}, rules: %s}", user, name, rules)))
			kubectl("create", "clusterrolebinding", user+"-"+name, "--clusterrole="+user+"-"+name, "--user="+user)
		}
		allow("work", `[{apiGroups: ["*"], resources: ["*"], verbs: [get, list, create, update, patch, delete]}, {nonResourceURLs: ["*"], verbs: [get]},
			{apiGroups: ["", helmward.io, coordination.k8s.io, apiextensions.k8s.io], resources: ["*"], verbs: [watch]}]`)
		deploy("web", "driftDetection: {mode: correct}")
		healthIs("web", "True")
		restartReconciler("--kubeconfig=" + must(cluster.User(user)))
		healthIs("web", "Unknown HealthUnknown", "Widget "+namespace+"/web", "cannot watch resource")
		kubectl("patch", "widgets."+group, "web", "--type=merge", `--patch={"spec":{"size":5}}`)
		Eventually(liveAt).WithArguments("widgets."+group+"/web", "{.spec.size}").Should(Equal("1"))
		Expect(condition("web", v1.ConditionHealthy)()).To(HavePrefix("Unknown"))
		allow("watch", `[{apiGroups: ["*"], resources: ["*"], verbs: [watch]}]`)
		healthIs("web", "True")
	})

	It("tells a tenant nothing of an object that has taken the place of its own", func() {
		group := publishWidget()
		grant(namespace, "configmaps,secrets,widgets."+group)
		restartReconciler(quickHealth)
		deploy("web", "serviceAccountName: deployer")
		healthIs("web", "True")
		kubectl("delete", "widgets."+group, "web")
		must(applyText(fmt.Sprintf(`{apiVersion: %s/v1, kind: Widget, metadata: {name: web, labels: {app.kubernetes.io/managed-by: Helm},
			annotations: {meta.helm.sh/release-name: theirs}}, status: {conditions: [{type: Ready, status: "False", message: their-business}]}}`, group)))
		healthIs("web", "Unknown HealthUnknown", "no longer this release's")
		fallsSilent()
		Expect(everythingSaid("web")).NotTo(ContainSubstring("their-business"))
	})

	It("tells a tenant nothing of an object that its service account may not read", func() {
		group, other := publishWidget(), newNamespace()
		must(cluster.Kubectl(fmt.Sprintf("---\n"+`{apiVersion: %s/v1, kind: Widget, metadata: {name: theirs, namespace: %s, labels: {app.kubernetes.io/managed-by: Helm}},
			status: {conditions: [{type: Ready, status: "False", message: their-business}]}}`, group, other), "apply", "-f", "-"))
		grant(namespace, "configmaps,secrets,widgets."+group)
		deploy("web", "serviceAccountName: deployer")
		healthIs("web", "True")
		reconciler.Kill()
		rewrite("web", 1, func(stored *helmrelease.Release) {
			stored.Manifest += fmt.Sprintf("\n---\n{apiVersion: %s/v1, kind: Widget, metadata: {name: theirs, namespace: %s}}\n", group, other)
		})
		kubectl("patch", "hr", "web", "--subresource=status", "--type=json", `--patch=[{"op":"replace","path":"/status","value":{}}]`)
		for range 2 {
			restartReconciler(quickHealth)
			pollsFor(4)
			healthIs("web", "Unknown HealthUnknown", "theirs", "cannot get resource")
		}
		Expect(everythingSaid("web")).NotTo(ContainSubstring("their-business"))
	})
})
