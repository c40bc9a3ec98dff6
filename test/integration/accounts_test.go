package integration

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
)

// grant lets the service account "deployer" manage some resources in a namespace.
func grant(in, resources string) {
	GinkgoHelper()
	must(cluster.Kubectl("", "create", "role", resources, "--namespace", in, "--verb=*", "--resource="+resources))
	must(cluster.Kubectl("", "create", "rolebinding", resources, "--namespace", in, "--role="+resources, "--serviceaccount="+namespace+":deployer"))
}

func runControllers(names ...string) {
	DeferCleanup(must(cluster.Controllers(names...)).Kill)
}

var _ = Describe("A service account", func() {
	It("is impersonated for objects, for Helm's storage and for lookup", func() {
		publish(app("1.0.0").With("templates/peek.yaml", `{{ if .Values.peek }}{{ $_ := lookup "v1" "Secret" "kube-system" "" }}{{ end }}`))
		create(release("web", "serviceAccountName: deployer"))
		notReady("web", "system:serviceaccount:"+namespace+":deployer", `cannot get resource "configmaps"`)
		grant(namespace, "configmaps")
		notReady("web", `cannot create resource "secrets"`)
		grant(namespace, "secrets")
		ready("web")
		edit("web", "values: {peek: true}")
		notReady("web", "lookup", `cannot list resource "secrets"`, "kube-system")
		remove("web")
		Expect(revisions("web")()).To(BeEmpty())
	})

	It("is that of --default-service-account, unless the release names one", func() {
		restartReconciler("--default-service-account=powerless")
		grant(namespace, "configmaps,secrets")
		create(release("web"))
		notReady("web", "system:serviceaccount:"+namespace+":powerless")
		edit("web", "serviceAccountName: deployer")
		ready("web")
	})
})

var _ = Describe("A namespace that is deleted", func() {
	var elsewhere string
	gone := func() bool { return cluster.Get(ctx, client.ObjectKey{Name: namespace}, &corev1.Namespace{}) != nil }
	outside := func() string {
		return must(cluster.Kubectl("", "get", "configmaps", "--namespace", elsewhere, "--output=name"))
	}
	told := func() string {
		return must(cluster.Kubectl("", "events", "--namespace=default", "--for=namespace/"+namespace))
	}
	BeforeEach(func() {
		elsewhere = newNamespace()
		publish(app("1.0.0").With("templates/outside.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: outside, namespace: "+elsewhere+"}\n"))
		grant(namespace, "configmaps,secrets")
		grant(elsewhere, "configmaps")
		deploy("web", "{serviceAccountName: deployer, values: {hooks: [pre-delete]}}")
		runControllers("namespace-controller")
	})

	It("takes the release's objects elsewhere with it", func() {
		kubectl("delete", "namespace", namespace, "--wait=false")
		Eventually(gone).Should(BeTrue())
		Expect(outside()).To(BeEmpty())
		Expect(told()).NotTo(ContainSubstring("web"))
	})

	It("goes even if the service account's rights went first, and says what is left", func() {
		kubectl("delete", "rolebindings", "--all")
		kubectl("delete", "namespace", namespace, "--wait=false")
		Eventually(gone).Should(BeTrue())
		Expect(outside()).To(ContainSubstring("outside"))
		Expect(told()).To(containing(v1.ReasonUninstallFailed, "ConfigMap "+elsewhere+"/outside"))
	})

	It("goes even if Helm's records went first, and says so", func() {
		withoutReconciler(func() {
			kubectl("delete", "namespace", namespace, "--wait=false")
			Eventually(revisions("web")).Should(BeEmpty())
		})
		Eventually(gone).Should(BeTrue())
		Expect(told()).To(ContainSubstring("records were deleted first"))
	})
})
