package integration

import (
	"crypto/tls"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/testbed"
)

// instead stops the suite's reconciler until the spec ends.
func instead() {
	reconciler.Kill()
	DeferCleanup(func() { restartReconciler() })
}

// candidate runs a reconciler that needs a lease, in the spec's namespace.
func candidate(flags ...string) *testbed.Program {
	GinkgoHelper()
	started := must(cluster.Run(append([]string{"reconciler", "--leader-election-namespace=" + namespace}, flags...)...))
	DeferCleanup(started.Kill)
	return started
}

func scrape(program *testbed.Program) string {
	response, err := http.Get(program.Metrics + "/metrics")
	Expect(err).NotTo(HaveOccurred())
	defer func() { _ = response.Body.Close() }()
	return string(must(io.ReadAll(response.Body)))
}

func syncGit(address string) int {
	response, err := http.Post("http://"+address+"/api/v1/sync-git", "", nil)
	Expect(err).NotTo(HaveOccurred())
	Expect(response.Body.Close()).To(Succeed())
	return response.StatusCode
}

func leads(program *testbed.Program) func() bool {
	return func() bool { return strings.Contains(scrape(program), "helmward_queue_depth") }
}

var _ = Describe("The leader", func() {
	BeforeEach(instead)

	It("hands a wait to its standby on SIGTERM, with no further revision and no hook run twice", func() {
		first := candidate()
		Eventually(leads(first)).Should(BeTrue())
		listen := testbed.FreeAddress()
		standby := candidate("--listen=" + listen)
		create(release("web", "values: {claim: data, hooks: [pre-install, post-install, test]}"))
		waiting("web", "PersistentVolumeClaim")
		Expect(leads(standby)()).To(BeFalse())
		Expect(syncGit(listen)).To(Equal(http.StatusServiceUnavailable))
		first.Terminate()
		Expect(first.ExitCode()).To(BeZero())
		waiting("web", "finishing revision 1", "PersistentVolumeClaim")
		bind("data")
		ready("web")
		Expect(revisions("web")()).To(Equal(once))
		Expect([]int{hookRuns("pre-install")(), hookRuns("post-install")(), hookRuns("test")()}).To(Equal([]int{1, 1, 0}))
		Expect(helm("get", "hooks", "web")).To(ContainSubstring("pre-install"))
	})

	It("lets a hook that is running finish before it stops, but not for ever", func() {
		first := candidate()
		create(release("web", "values: {job: pre-install}"))
		waiting("web", "Job")
		first.Terminate()
		Eventually(first.Log).Should(ContainSubstring("Stopping and waiting for leader election runnables"))
		endJob(jobComplete)
		Expect(first.ExitCode()).To(BeZero())
		Expect(revisions("web")()).To(Equal(once))

		second := candidate("--shutdown-timeout=1s")
		edit("web", "values: {job: pre-upgrade}")
		waiting("web", "Job")
		second.Terminate()
		Expect(second.ExitCode()).To(BeZero())
		Expect(revisions("web")()).To(Equal("1 deployed, 2 pending-upgrade"))
		Expect(exists("job", &batchv1.Job{})()).To(BeTrue())
	})

	It("stops at once when it loses its lease", func() {
		first := candidate()
		create(release("web", "values: {job: pre-install}"))
		waiting("web", "Job")
		kubectl("patch", "lease", "helmward", "--type=merge", `--patch={"spec":{"holderIdentity":"usurper","leaseDurationSeconds":3600}}`)
		Expect(first.ExitCode()).To(Equal(1))
		Expect(first.Log()).To(ContainSubstring("leader election lost"))
		Expect(revisions("web")()).To(Equal("1 pending-install"))
	})
})

var _ = Describe("Shards", func() {
	It("split releases by label, each under its own lease, and see each other's dependencies", func() {
		instead()
		rest := candidate("--shard-selector=shard!=a")
		first := release("db", "values: {claim: data}")
		first.Labels = map[string]string{"shard": "a"}
		create(first, release("web", "dependsOn: [{name: db}]"))
		notReady("web", "db is not ready")
		Expect(revisions("db")()).To(BeEmpty())
		a := candidate("--shard-selector=shard=a")
		waiting("db", "PersistentVolumeClaim")
		Expect(strings.Fields(kubectl("get", "leases", "--output=name"))).To(HaveLen(2))
		Expect(scrape(rest)).NotTo(ContainSubstring(`name="db"`))

		By("moving a release in mid-wait")
		kubectl("label", "hr", "db", "shard-")
		Eventually(a.Log).Should(ContainSubstring("result=handed-over"))
		bind("data")
		ready("web")
		Expect(revisions("db")()).To(Equal(once))
	})
})

var _ = Describe("--allow-namespace", func() {
	It("works with a role in that namespace alone, and leaves others be", func() {
		instead()
		user, other := "tenant-"+namespace, release("other")
		other.Namespace = newNamespace()
		kubectl("create", "rolebinding", "all", "--clusterrole=cluster-admin", "--user="+user)
		scoped := []string{"--allow-namespace=" + namespace, "--kubeconfig=" + must(cluster.User(user))}
		create(other, valuesMap("settings", "message: one"))
		DeferCleanup(func() { Expect(cluster.Delete(ctx, other)).To(Succeed()) })
		// The check of the CRDs reads what the API server publishes, which trails their installation.
		Eventually(kubectl).WithArguments("get", "--raw=/openapi/v3").Should(ContainSubstring("helmward.io/v1"))
		candidate(scoped...)
		deploy("web", "valuesFrom: [{configMapKeyRef: {name: settings}}]")
		put(valuesMap("settings", "message: two"))
		Eventually(revisions("web")).Should(Equal(twice))
		create(release("reaching", "targetNamespace: "+other.Namespace))
		notReady("reaching", "forbidden")
		edit("reaching", "deletionPolicy: Orphan")
		remove("reaching")
		remove("web")
		Expect(revisionsIn(other.Namespace, "other")()).To(BeEmpty())
	})
})

var _ = Describe("The webhook", func() {
	It("goes on serving after SIGTERM for its delay, and has its connections closed", func() {
		restartWebhook("--shutdown-delay=1h")
		webhook.Terminate()
		caller := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: webhook.CA.Pool()}}}
		Eventually(func() bool {
			response := must(caller.Get("https://" + webhook.Address))
			return response.Body.Close() == nil && response.Close
		}).Should(BeTrue())
		refused(release("web", "chart: {version: ^7}"), "no version of app matches")
	})
})

var _ = Describe("Metrics", func() {
	It("count what happened, and include all that the alerts and the dashboard ask for", func() {
		receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
		DeferCleanup(receiver.Close)
		restartReconciler("--log-format=json", "--events-addr="+receiver.URL)
		deploy("web", "driftDetection: {mode: warn}")
		refused(release("other", "chart: {version: ^7}"))
		create(release("held", approvedAlways))
		heldBy("held", v1.ReasonAwaitingApproval)
		kubectl("delete", "configmap", "web")
		Eventually(condition("web", v1.ConditionDrifted)).Should(HavePrefix("True"))
		Eventually(scrape).WithArguments(reconciler).Should(containing(
			`helmward_actions_total{action="install",reason="Install",result="succeeded"} 1`,
			`helmward_release_ready{name="web",reason="Succeeded",release_namespace="`+namespace+`",stalled="false"} 1`,
			`helmward_source_fetches_total{kind="index",result="succeeded"}`, "helmward_release_drifted{",
		))
		all := scrape(reconciler) + scrape(webhook.Program)
		Expect(all).To(ContainSubstring(`helmward_admissions_total{result="refused",webhook="validate-helmrelease"}`))
		for _, file := range []string{"alerts.yaml", "dashboard.json"} {
			used := regexp.MustCompile(`helmward_\w+`).FindAllString(string(must(os.ReadFile("../../charts/helmward/monitoring/"+file))), -1)
			Expect(all).To(containing(used...))
		}
		Expect(reconciler.Log()).To(MatchRegexp(`(?m)^\{.*"msg":"An action has ended".*"why":"chart app 1.0.0"`))
		remove("web")
		remove("held")
		Eventually(scrape).WithArguments(reconciler).ShouldNot(ContainSubstring(namespace))
	})
})
