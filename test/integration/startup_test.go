package integration

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/tools/clientcmd"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/testbed"
)

var _ = Describe("Start-up", Ordered, ContinueOnFailure, func() {
	const (
		status = "/spec/versions/0/schema/openAPIV3Schema/properties/status/properties"
		remedy = "helmward crds | kubectl apply"
	)
	var spare *testbed.Cluster
	BeforeAll(func() { spare = startCluster() })

	commands := func(flags ...string) [][]string {
		return [][]string{
			append([]string{"reconciler", "--leader-elect=false"}, flags...),
			append([]string{"webhook", "--cert-dir=" + webhook.CertDir, "--listen=" + testbed.FreeAddress()}, flags...),
		}
	}
	exits := func(program *testbed.Program, parts ...string) {
		GinkgoHelper()
		DeferCleanup(program.Kill)
		Eventually(program.Exited()).Should(BeClosed())
		Expect(program.ExitCode()).To(Equal(1))
		Expect(program.Log()).To(containing(parts...))
	}
	bothExit := func(flags []string, parts ...string) {
		GinkgoHelper()
		for _, args := range commands(flags...) {
			exits(must(spare.Launch(args...)), parts...)
		}
	}
	patchCRD := func(operation string) {
		must(spare.Kubectl("", "patch", "crd", "helmreleases.helmward.io", "--type=json", "--patch=["+operation+"]"))
	}
	pointedAt := func(server string) string {
		config := must(clientcmd.LoadFromFile(spare.Kubeconfig))
		for _, entry := range config.Clusters {
			entry.Server = server
		}
		path := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
		Expect(os.WriteFile(path, must(clientcmd.Write(*config)), 0o600)).To(Succeed())
		return "--kubeconfig=" + path
	}

	It("refuses a cluster without the CRDs", func() {
		bothExit(nil, "helmreleases.helmward.io is not installed", remedy)
	})

	It("refuses a CRD that lacks a field, or has a lower revision", func() {
		Expect(spare.InstallCRDs()).To(Succeed())
		patchCRD(`{"op":"remove","path":"` + status + `/history/items/properties/failure"},{"op":"remove","path":"` + status + `/lastAttemptedRevision"}`)
		bothExit(nil, "status.history[].failure, status.lastAttemptedRevision", remedy)
		Expect(spare.InstallCRDs()).To(Succeed())
		must(spare.Kubectl("", "annotate", "crd", "chartsources.helmward.io", "--overwrite", v1.CRDRevisionAnnotation+"=0"))
		bothExit(nil, "chartsources.helmward.io", v1.CRDRevisionAnnotation, remedy)
	})

	It("runs on a newer CRD, and stops when an older one replaces it", func() {
		Expect(spare.InstallCRDs()).To(Succeed())
		patchCRD(`{"op":"add","path":"` + status + `/future","value":{"type":"string"}}`)
		must(spare.Kubectl("", "annotate", "crd", "helmreleases.helmward.io", "--overwrite", v1.CRDRevisionAnnotation+"=999"))
		var running []*testbed.Program
		for _, args := range commands() {
			running = append(running, must(spare.Run(args...)))
			Expect(running[len(running)-1].Answers("/healthz")).To(BeTrue())
		}
		patchCRD(`{"op":"remove","path":"` + status + `/specHash"}`)
		for _, program := range running {
			exits(program, "status.specHash", remedy)
		}
	})

	It("ends cleanly on SIGTERM", func() {
		Expect(spare.InstallCRDs()).To(Succeed())
		for _, args := range commands() {
			program := must(spare.Run(args...))
			program.Terminate()
			Expect(program.ExitCode()).To(BeZero(), program.Log())
		}
	})

	It("says that a watch is forbidden", func() {
		Expect(spare.InstallCRDs()).To(Succeed())
		must(spare.Kubectl("", "create", "clusterrole", "crds", "--verb=get,list,watch", "--resource=customresourcedefinitions"))
		must(spare.Kubectl("", "create", "clusterrolebinding", "crds", "--clusterrole=crds", "--user=limited"))
		bothExit([]string{"--kubeconfig=" + must(spare.User("limited"))}, "a watch is not allowed", "forbidden")
	})

	It("ends a reconciler that may watch all but ConfigMaps", func() {
		Expect(spare.InstallCRDs()).To(Succeed())
		must(spare.Kubectl("", "create", "clusterrole", "most", "--verb=get,list,watch",
			"--resource=customresourcedefinitions,secrets,namespaces,leases,helmreleases,chartsources,helmreleasepolicies"))
		must(spare.Kubectl("", "create", "clusterrolebinding", "most", "--clusterrole=most", "--user=most"))
		exits(must(spare.Launch(commands("--kubeconfig=" + must(spare.User("most")))[0]...)), "a watch is not allowed", `"configmaps"`)
	})

	It("finds a missing field with no right to read CRDs", func() {
		Expect(spare.InstallCRDs()).To(Succeed())
		patchCRD(`{"op":"remove","path":"` + status + `/lastAttemptedRevision"}`)
		Eventually(spare.Kubectl).WithArguments("", "get", "--raw=/openapi/v3/apis/helmward.io/v1").Should(And(ContainSubstring("specHash"), Not(ContainSubstring("lastAttemptedRevision"))))
		bothExit([]string{"--kubeconfig=" + must(spare.User("tenant")), "--allow-namespace=default"}, "it lacks status.lastAttemptedRevision", remedy)
	})

	It("says that the API server is away, or does not answer", func() {
		bothExit([]string{pointedAt("https://" + testbed.FreeAddress())}, "API server", "connection refused")
		silent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) { chartrepo.Silence(w, request) }))
		DeferCleanup(silent.Close)
		bothExit([]string{pointedAt(silent.URL), "--start-timeout=1s"}, "cannot start without the API server's answer")
	})

	It("names a flag that is wrong", func() {
		bothExit([]string{"--max-index-size=lots"}, "--max-index-size", "such as 50Mi")
	})
})
