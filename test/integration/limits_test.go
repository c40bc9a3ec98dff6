package integration

import (
	"fmt"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	helmrelease "helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/gitserver"
	"github.com/helmward/helmward/test/testbed"
	"github.com/helmward/helmward/test/testchart"
)

var _ = Describe("Each limit is a flag, and refuses what is just past it:", func() {
	filler := func(size int) string { return strings.Repeat("#", size) }

	It("the index, the archive, and the unpacked chart", func() {
		archive := app("1.0.0").Archive()
		restartWebhook(fmt.Sprint("--max-archive-size=", len(archive)-1))
		refused(release("web"), "--max-archive-size")
		Expect(webhook.Restart(fmt.Sprint("--max-archive-size=", len(archive)))).To(Succeed())
		must(apply(release("web"), "--dry-run=server"))

		index := len(repo.Index())
		Expect(webhook.Restart(fmt.Sprint("--max-index-size=", index-1))).To(Succeed())
		refused(release("web"), "--max-index-size")
		Expect(webhook.Restart(fmt.Sprint("--max-index-size=", index))).To(Succeed())
		must(apply(release("web"), "--dry-run=server"))

		Expect(webhook.Restart("--max-unpacked-size=1Mi")).To(Succeed())
		publish(app("2.0.0").With("zeros", filler(1<<20-16<<10)))
		repo.PublishAs("app", "3.0.0", app("3.0.0").With("zeros", filler(1<<19)).With("charts/part.tgz", string(testchart.New("part", "1.0.0").With("zeros", filler(1<<19)).Archive())).Archive())
		must(apply(release("web", "chart: {version: 2.0.0}"), "--dry-run=server"))
		refused(release("web", "chart: {version: 3.0.0}"), "more than 1Mi", "--max-unpacked-size")
	})

	It("values, and references to them", func() {
		restartWebhook("--max-values-size=1Ki", "--max-values-references=2")
		create(valuesMap("fits", filler(1024)), valuesMap("over", filler(1025)))
		const fits = "{configMapKeyRef: {name: fits}}"
		must(apply(release("web", "valuesFrom: ["+fits+", "+fits+"]"), "--dry-run=server"))
		refused(release("web", "valuesFrom: ["+fits+", "+fits+", "+fits+"]"), "--max-values-references")
		refused(release("web", "valuesFrom: [{configMapKeyRef: {name: over}}]"), "--max-values-size")
	})

	It("a Git checkout", func() {
		server := gitserver.Start(GinkgoT().TempDir(), nil)
		DeferCleanup(server.Close)
		restartWebhook("--max-checkout-size=1Mi")
		server.Commit(testchart.Chart{"beside": filler(1<<20 - 16<<10)}.Including("app", app("1.0.0")))
		server.Git("tag", "fits")
		server.Commit(map[string]string{"more": filler(16 << 10)})
		chart := `chart: {repository: "", name: "", version: "", path: app, git: ` + server.URL + `}`
		must(apply(release("web", chart, "chart: {ref: fits}"), "--dry-run=server"))
		refused(release("web", chart), "--max-checkout-size")
	})

	It("the time, the memory and the result of rendering", func() {
		restartWebhook("--render-timeout=2s")
		publish(templated("2.0.0", endlessLoop), templated("3.0.0", `{{ $_ := repeat (int .Values.size) "x" }}`), templated("4.0.0", `# {{ repeat (int .Values.size) "<" }}`))
		refused(release("web", "chart: {version: 2.0.0}"), "more than 2s", "--render-timeout")
		// On a busy machine, a short time would run out before the memory does.
		Expect(webhook.Restart("--render-memory=128Mi")).To(Succeed())
		must(apply(release("web", fmt.Sprintf("{chart: {version: 3.0.0}, values: {size: %d}}", 32<<20)), "--dry-run=server"))
		refused(release("web", fmt.Sprintf("{chart: {version: 3.0.0}, values: {size: %d}}", 128<<20)), "more than 128Mi", "--render-memory")
		// JSON spends six bytes on each "<", so the result passes its limit long before the memory runs out.
		refused(release("web", fmt.Sprintf("{chart: {version: 4.0.0}, values: {size: %d}}", 8<<20/6)), "more than 8Mi")
	})

	It("addresses, also those that a name resolves to", func() {
		restartWebhook("--deny-cidrs=127.0.0.0/8,::1/128")
		refused(release("web", "chart: {repository: "+strings.Replace(repo.URL, "127.0.0.1", "localhost", 1)+"}"), "spec.chart.repository", "--deny-cidrs")
		Expect(repo.Requests("index.yaml")).To(BeZero())
	})
})

// peakMemory is the most that a program of the suite has held at a time, in bytes.
func peakMemory(program *testbed.Program) (bytes int) {
	GinkgoHelper()
	_, rest, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", program.PID())))), "VmHWM:")
	must(fmt.Sscan(rest, &bytes))
	return bytes << 10
}

var _ = Describe("A small input that stands for a huge one", func() {
	const modest = 300 << 20

	BeforeEach(func() { restartReconciler() })

	It("is refused in values, also after a restart, until it is mended", func() {
		const from = "valuesFrom: [{configMapKeyRef: {name: settings}}]"
		create(valuesMap("settings", "message: first"))
		deploy("web", from)
		// That is 400 MB, so that a process with no limit fails the spec and not the machine.
		put(valuesMap("settings", "a: &a "+strings.Repeat("x", 20_000)+"\nb: ["+strings.Repeat("*a,", 20_000)+"]"))
		stalled("web", v1.ReasonInvalidValues, "aliases", "4Mi (--max-values-size)")
		restartReconciler()
		refused(release("other", from), "aliases", "4Mi (--max-values-size)")
		edit("web", "interval: 2s")
		stalled("web", "--max-values-size")
		Expect(peakMemory(reconciler)).To(BeNumerically("<", modest))
		put(valuesMap("settings", "message: second"))
		Eventually(shown("web", "message")).Should(Equal("second"))
	})

	It("is refused in values that are nested too deep", func() {
		nested := func(depth int) string { return strings.Repeat("{a: ", depth) + "1" + strings.Repeat("}", depth) }
		create(valuesMap("deep", nested(9999)))
		refused(release("web", "valuesFrom: [{configMapKeyRef: {name: deep}}]"), "nested more than 200 deep")
		refused(release("web", "values: "+nested(201)), "spec.values", "nested more than 200 deep")
		deploy("web", "values: "+nested(200))
	})

	It("is held to a renderer's caps in a patch at adoption, and nothing is upgraded", func() {
		helm("install", "web", packaged(app("1.0.0")))
		operations := []string{`{op: add, path: /spec, value: {seed: ` + strings.Repeat("x", 20_000) + `}}`}
		for i := range 13 {
			operations = append(operations, fmt.Sprintf("{op: copy, from: /spec, path: /spec/copy%d}", i))
		}
		// The patch passes admission, because it is for an object that only the stored manifest has.
		helm("upgrade", "web", packaged(app("1.0.0")), "--set", "extra=stored")
		adopter := release("web", fmt.Sprintf("postRenderers: [{kustomize: {patches: [{target: {name: stored}, patch: %q}]}}]",
			"["+strings.Join(operations, ",")+"]"))
		adopter.Annotations = map[string]string{v1.AdoptAnnotation: "true"}
		restartReconciler("--render-memory=128Mi")
		create(adopter)
		notReady("web", "revision 2 is not adopted", "128Mi", "--render-memory")

		// A child that has passed a cap is gone, so a comparison that was repeated would show as more CPU time of children.
		spent := func() []string {
			const ofEndedChildren = 15
			return strings.Fields(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", reconciler.PID())))))[ofEndedChildren:][:2]
		}
		before := spent()
		settlesAt("web", twice)
		polls()
		Expect(spent()).To(Equal(before))
		Expect(peakMemory(reconciler)).To(BeNumerically("<", modest))

		edit("web", "{postRenderers: null, values: {extra: stored}}")
		ready("web")
		Expect(revisions("web")()).To(Equal(twice))
	})
})

var _ = Describe("A dependant that cannot be uninstalled", func() {
	// stuck deploys db, and in another namespace a dependant whose deletion waits for a hook that never ends.
	stuck := func() (dependant string) {
		deploy("db", "timeout: 4s")
		inNamespace(newNamespace(), func(home string) {
			deploy("web", "{values: {job: pre-delete}, dependsOn: [{name: db, namespace: "+home+"}]}")
			kubectl("delete", "hr", "web", "--wait=false")
			waiting("web", "Job")
			dependant = namespace
		})
		return dependant
	}

	It("keeps its dependency for the timeout at most", func() {
		other := stuck()
		kubectl("delete", "hr", "db", "--wait=false")
		waiting("db", "for 4s at most", other+"/web")
		Eventually(exists("db", &v1.HelmRelease{})).Should(BeFalse())
		Expect(revisionsIn(other, "web")()).NotTo(BeEmpty())
	})

	It("keeps a dependency whose namespace is terminating no longer", func() {
		other := stuck()
		// No controller runs here that would go on to delete the HelmRelease.
		kubectl("delete", "namespace", namespace, "--wait=false")
		waiting("db", "for 4s at most", other+"/web")
		Eventually(exists("db", &corev1.ConfigMap{})).Should(BeFalse())
		Expect(get("db").DeletionTimestamp).To(BeNil())
		Expect(revisionsIn(other, "web")()).NotTo(BeEmpty())
	})
})

var _ = Describe("The reconciler does not hold all that it is pointed at:", func() {
	It("a list that lookup asks for", func() {
		for i := range 70 {
			create(valuesMap(fmt.Sprint("bulk-", i), strings.Repeat("#", 1000<<10)))
		}
		DeferCleanup(func() { kubectl("delete", "configmaps", "--all", "--wait=false") })
		publish(templated("1.0.0", `{{ $_ := lookup "v1" "ConfigMap" .Release.Namespace "" }}`))
		create(release("web"))
		notReady("web", "the list is larger than 64 MiB")
	})

	It("records that someone has piled up", func() {
		deploy("web")
		withoutReconciler(func() {
			for revision := 2; revision <= 12; revision++ {
				rewrite("web", 1, func(stored *helmrelease.Release) {
					stored.Version, stored.Info.Status, stored.Info.Notes = revision, helmrelease.StatusFailed, strings.Repeat(":", 1<<20)
				})
			}
		})
		edit("web", "redeployToken: again")
		notReady("web", "more than 768 MiB together", "Secret "+namespace+"/sh.helm.release.v1.web.v")
	})
})
