package integration

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/testbed"
)

type migration struct {
	manifests, notes string
	code             int
}

func migrate(on *testbed.Cluster, stdin string, args ...string) migration {
	GinkgoHelper()
	var manifests, notes strings.Builder
	command := on.Command(filepath.Join(on.Root, "bin", "helmward"), append([]string{"migrate"}, args...)...)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(stdin), &manifests, &notes
	err := command.Run()
	Expect(command.ProcessState).NotTo(BeNil(), "%v", err)
	return migration{manifests.String(), notes.String(), command.ProcessState.ExitCode()}
}

func minimalCRD(group, version, kind, plural string) string {
	return fmt.Sprintf(`---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[4]s.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: %[3]s, plural: %[4]s}
  versions: [{name: %[2]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`, group, version, kind, plural)
}

var _ = Describe("helmward migrate", func() {
	// The older CRDs share our kind, and would confuse kubectl in other specs. With no webhook, only the schemas judge.
	Context("on a cluster of its own", Ordered, func() {
		var own *testbed.Cluster
		BeforeAll(func() {
			own = startCluster()
			Expect(own.InstallCRDs()).To(Succeed())
		})
		accepted := func(manifests string) string {
			GinkgoHelper()
			return must(own.Kubectl(manifests, "create", "--dry-run=server", "--validate=strict", "-f", "-"))
		}

		It("writes what the CRDs accept, from every older API", func() {
			input := strings.ReplaceAll(string(must(os.ReadFile("testdata/older.yaml"))), "HOST", must(url.Parse(repo.URL)).Host)
			done := migrate(own, input, "-f", "-")
			Expect(done.code).To(BeZero(), done.notes)
			created := accepted(done.manifests)
			Expect(strings.Count(created, "helmrelease.helmward.io/")).To(Equal(5))
			Expect(strings.Count(created, "chartsource.helmward.io/")).To(Equal(3))
			Expect(done.notes).To(containing("spec.chart.ref: not carried", "spec.dependsOn[0].readyExpr: not carried"))
		})

		It("pins live releases, and follows them to sources in other namespaces", func() {
			must(own.Kubectl(minimalCRD("helm.fluxcd.io", "v1", "HelmRelease", "helmreleases")+
				minimalCRD("helm.toolkit.fluxcd.io", "v2beta2", "HelmRelease", "helmreleases")+
				minimalCRD("source.toolkit.fluxcd.io", "v1", "HelmRepository", "helmrepositories"), "apply", "-f", "-"))
			must(own.Kubectl("", "wait", "--for=condition=Established", "crd", "--all"))
			must(own.Kubectl(fmt.Sprintf(`
apiVersion: v1
kind: Secret
metadata: {name: login, namespace: kube-public}
stringData: {caFile: hunter2}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: charts, namespace: kube-public}
spec: {url: %[1]q, secretRef: {name: login}}
---
apiVersion: helm.toolkit.fluxcd.io/v2beta2
kind: HelmRelease
metadata: {name: web, finalizers: [finalizers.fluxcd.io]}
spec: {chart: {spec: {chart: app, version: 1.x, sourceRef: {kind: HelmRepository, name: charts, namespace: kube-public}}}}
status: {history: [{name: web, namespace: default, status: deployed, chartVersion: 1.2.3}]}
---
apiVersion: helm.fluxcd.io/v1
kind: HelmRelease
metadata: {name: cache, namespace: kube-public}
spec: {helmVersion: v3, chart: {repository: %[1]q, name: app, version: 2.x}}
status: {releaseName: kube-public-cache, revision: 2.3.4}
`, repo.URL), "apply", "-f", "-"))

			done := migrate(own, "", "--from-cluster")
			Expect(done.code).To(BeZero(), done.notes)
			Expect(accepted(done.manifests)).To(And(containing("chartsource.helmward.io/charts", "helmrelease.helmward.io/web"), Not(ContainSubstring("cache"))))
			Expect(done.manifests).To(ContainSubstring("version: 1.2.3"))
			Expect(done.notes).To(containing("pinned to the deployed version 1.2.3", "copy it to ca.crt"))
			Expect(done.manifests + done.notes).NotTo(MatchRegexp("hunter2|finalizers|last-applied|managedFields"))

			done = migrate(own, "", "--from-cluster", "--all-namespaces")
			Expect(accepted(done.manifests)).To(ContainSubstring("helmrelease.helmward.io/cache"))
			Expect(done.manifests).To(containing("version: 1.2.3", "version: 2.3.4"))
		})
	})

	It("converts a release of Helm's command line, which is then adopted with no revision", func() {
		helm("install", "web", packaged(app("1.0.0")), "--set", "message=hi,big=12345678901,unset=null")
		publish(app("1.1.0"))
		done := migrate(cluster, "", "--from-helm", "web", "--namespace", namespace, "--chart-repository", repo.URL)
		Expect(done.code).To(BeZero(), done.notes)
		Expect(done.notes).To(ContainSubstring("may hold secrets"))
		must(applyText(done.manifests, "--server-side"))
		ready("web")
		Expect(revisions("web")()).To(Equal(once))
		Expect(get("web").Status.History).To(HaveExactElements(HaveField("Reason", v1.CauseAdoption)))
	})

	It("takes the version of Helm and its apply method from the record", func() {
		must(cluster.Helm4("install", "web", packaged(app("1.0.0")), "--namespace", namespace))
		done := migrate(cluster, "", "--from-helm", "web", "--namespace", namespace, "--chart-repository", repo.URL)
		Expect(done.manifests).To(containing("helmVersion: v4", "applyMethod: ServerSide"))
		must(applyText(done.manifests, "--server-side"))
		ready("web")
		Expect(revisions("web")()).To(Equal(once))
	})

	DescribeTable("exits", func(code int, stdin, args, message string) {
		done := migrate(cluster, stdin, strings.Fields(strings.ReplaceAll(args, "URL", repo.URL))...)
		Expect(done.code).To(Equal(code))
		Expect(done.notes).To(ContainSubstring(message))
		Expect(done.manifests).To(BeEmpty())
	},
		Entry("0 on a cluster with none of the older CRDs", 0, "", "--from-cluster", "found no HelmRelease"),
		Entry("1 for a Helm 2 release", 1, "{apiVersion: helm.fluxcd.io/v1, kind: HelmRelease, metadata: {name: a}, spec: {helmVersion: v2}}", "-f -", "helm-2to3"),
		Entry("1 for a release that Helm does not have", 1, "", "--from-helm absent --chart-repository URL", "no deployed revision"),
		Entry("2 for a broken file", 2, "a:\n\tb: c\n", "-f -", "<stdin>:2: not valid YAML"),
		Entry("2 without an input", 2, "", "", "exactly one of"),
		Entry("2 without the chart's source", 2, "", "--from-helm web", "--chart-repository"),
		Entry("2 for an unknown flag", 2, "", "--form-cluster", "unknown flag"),
		Entry("2 for a name that nothing has", 2, "", "--from-cluster absent", `called "absent"`),
		Entry("2 for an unknown context", 2, "", "--from-cluster --context absent", "absent"),
	)
})
