package integration

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/helmward/helmward/test/ociregistry"
	"github.com/helmward/helmward/test/testbed"
)

// No pod runs here, so the images hold a stand-in for the binary.
var _ = Describe("A release of Helmward", Ordered, func() {
	var (
		spare     *testbed.Cluster
		host, out string
	)
	step := func(args ...string) {
		GinkgoHelper()
		command := spare.Command("test/release.sh", args...)
		command.Dir = spare.Root
		command.Env = append(command.Env, "OUT="+out, "HELM=bin/helm", "IMAGE_TOOL=bin/image", "ARCHS=amd64 arm64", "RELEASE=1.2.3",
			"REGISTRY="+host, "IMAGE="+host+"/own:test")
		output, err := command.CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), "%s", output)
	}
	// runsFromRegistry checks that the Deployments name an image that the registry has for both architectures.
	runsFromRegistry := func(wanted string) {
		GinkgoHelper()
		images := strings.Fields(must(spare.Kubectl("", "get", "deployments", "-n", "helmward-system", "--output=jsonpath={..image}")))
		Expect(images).To(And(HaveLen(2), HaveEach(HavePrefix(host+wanted+"@sha256:"))))
		index := must(must(remote.Index(must(name.ParseReference(images[0])))).IndexManifest())
		Expect(index.Manifests).To(ConsistOf(HaveField("Platform.Architecture", "amd64"), HaveField("Platform.Architecture", "arm64")))
	}
	BeforeAll(func() {
		registry := ociregistry.Start(nil)
		DeferCleanup(registry.Close)
		host, _, _ = strings.Cut(strings.TrimPrefix(registry.URL, "oci://"), "/")
		spare, out = startCluster(), folderOf(map[string]string{"linux_amd64/helmward": "one", "linux_arm64/helmward": "another"})
		step("bundle")
		step("push")
	})

	It("installs from its chart in a registry", func() {
		must(spare.Helm("install", "helmward", "oci://"+host+"/charts/helmward", "--version=1.2.3", "--plain-http", "-n", "helmward-system", "--create-namespace"))
		runsFromRegistry("/helmward:1.2.3")
	})

	It("installs from a clone", func() {
		step("install", "--wait=false")
		runsFromRegistry("/own:test")
	})

	It("installs from one file", func() {
		spare = startCluster()
		must(spare.Kubectl(string(must(os.ReadFile(filepath.Join(out, "install.yaml")))), "apply", "-f", "-"))
		runsFromRegistry("/helmward:1.2.3")
		Expect(spare.Kubectl("", "get", "crds", "--output=name")).To(containing("helmreleases.helmward.io", "helmreleaseapprovals.helmward.io"))
		Expect(spare.Kubectl("", "get", "deployments", "-n", "helmward-system", "--output=yaml")).To(And(ContainSubstring("mountPath: /tmp"), Not(ContainSubstring("runAsUser"))))
	})
})
