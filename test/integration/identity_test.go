package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/clouds"
)

var _ = Describe("A cloud identity", func() {
	var cloud *clouds.Clouds
	hosts := map[string]string{"aws": clouds.ECR, "gcp": clouds.GAR, "azure": clouds.ACR}
	sourceAt := func(name, provider, account string) *v1.ChartSource {
		return chartSource(name, fmt.Sprintf("{url: 'oci://%s/charts', identity: {provider: %s, serviceAccountName: '%s'}}", hosts[provider], provider, account))
	}
	from := func(name string) string { return `chart: {repository: "", sourceRef: {name: ` + name + `}}` }
	account := func(name string, annotations map[string]string) *corev1.ServiceAccount {
		built := &corev1.ServiceAccount{ObjectMeta: named(name)}
		built.Annotations = annotations
		return built
	}
	forAllClouds := map[string]string{
		"eks.amazonaws.com/role-arn":        clouds.Role,
		"azure.workload.identity/client-id": clouds.AzureClient, "azure.workload.identity/tenant-id": clouds.AzureTenant,
	}
	file := func(name, content string) string {
		path := filepath.Join(GinkgoT().TempDir(), name)
		Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
		return path
	}
	// useClouds restarts both processes behind the stand-in, until the spec ends.
	useClouds := func(env []string, flags ...string) {
		ca := file("ca.crt", string(cloud.CA.Certificate))
		cluster.Env = slices.Concat(cloud.Env(), []string{"SSL_CERT_FILE=" + ca, "AWS_CA_BUNDLE=" + ca}, env)
		restartWebhook(flags...)
		restartReconciler(append(flags, "--workers=4")...)
		DeferCleanup(func() { cluster.Env = nil })
	}
	BeforeEach(func() {
		cloud = clouds.Start(cluster, 10*time.Second)
		DeferCleanup(cloud.Close)
		cloud.Registry.Push(app("1.0.0").Archive())
		cloud.Trust(namespace, "puller")
	})

	It("pulls from each cloud as a service account, renews its tokens in time, and serves no other account", func() {
		useClouds(nil)
		create(sourceAt("aws", "aws", "puller"))
		refused(release("aws", from("aws")), "spec.chart.sourceRef.name", "there is no ServiceAccount "+namespace+"/puller")
		create(account("puller", nil))
		Eventually(sourceReady("aws")).Should(containing("False", "lacks the annotation eks.amazonaws.com/role-arn"))
		put(account("puller", forAllClouds))
		create(sourceAt("gcp", "gcp", "puller"), sourceAt("azure", "azure", "puller"))
		for provider := range hosts {
			Eventually(sourceReady(provider)).Should(HavePrefix("True"))
			deploy(provider, from(provider))
		}

		By("outliving the first tokens, outside GKE and through an account of Google's")
		kubectl("annotate", "serviceaccount", "puller",
			"gcp.auth.fluxcd.io/workload-identity-provider="+clouds.Provider, "iam.gke.io/gcp-service-account="+clouds.GoogleAccount)
		before := map[string]int{}
		for _, host := range hosts {
			before[host] = cloud.Issued(host)
		}
		downloads := cloud.Registry.Requests("blobs")
		for _, host := range hosts {
			Eventually(cloud.Issued).WithArguments(host).Should(BeNumerically(">", before[host]))
		}
		cloud.Registry.Push(app("1.1.0").Archive())
		for provider := range hosts {
			Eventually(revisions(provider)).Should(Equal(twice))
		}
		Expect(cloud.Registry.Requests("blobs")).To(Equal(downloads+len(hosts)), "a new token costs no download")
		Expect(cloud.Expired()).To(BeZero())

		By("giving nothing from the cache to an account that the cloud does not trust")
		create(account("stranger", forAllClouds))
		said := ""
		for provider, code := range map[string]string{"aws": "AccessDenied", "gcp": "invalid_grant", "azure": "invalid_client"} {
			create(sourceAt("other-"+provider, provider, "stranger"))
			_, err := apply(release("other", from("other-"+provider)))
			Expect(err).To(MatchError(containing(code, "ServiceAccount "+namespace+"/stranger")))
			said += err.Error() + everythingSaid(provider)
		}
		said += kubectl("get", "chartsources", "--output=yaml")
		for _, token := range cloud.Tokens() {
			Expect(said).NotTo(ContainSubstring(token))
		}
	})

	It("is that of the process only behind a flag", func() {
		refused(sourceAt("aws", "aws", ""), "spec.identity.serviceAccountName", "--allow-own-identity")
		create(account("puller", nil))
		tokenFor := func(audience string) string {
			return file("token", kubectl("create", "token", "puller", "--audience="+audience))
		}
		useClouds([]string{
			"AWS_ROLE_ARN=" + clouds.Role, "AWS_WEB_IDENTITY_TOKEN_FILE=" + tokenFor("sts.amazonaws.com"),
			"AZURE_CLIENT_ID=" + clouds.AzureClient, "AZURE_TENANT_ID=" + clouds.AzureTenant,
			"AZURE_FEDERATED_TOKEN_FILE=" + tokenFor("api://AzureADTokenExchange"),
		}, "--allow-own-identity")
		for provider := range hosts {
			create(sourceAt(provider, provider, ""))
			deploy(provider, from(provider))
		}
		restartReconciler()
		notReady("aws", "--allow-own-identity")
		Expect(revisions("aws")()).To(Equal(once))
	})

	It("needs an author who may use the account, and a registry of that cloud", func() {
		kubectl("create", "role", "sources", "--verb=*", "--resource=chartsources")
		kubectl("create", "rolebinding", "sources", "--role=sources", "--user=ada")
		elsewhere := sourceAt("charts", "aws", "puller")
		elsewhere.Spec.URL = "oci://" + clouds.ECR + ".example.invalid/charts"
		_, err := apply(elsewhere, "--as=ada")
		Expect(err).To(MatchError(containing("spec.identity.serviceAccountName", "ada may neither create a token of")))
		kubectl("create", "role", "token", "--verb=create", "--resource=serviceaccounts/token", "--resource-name=puller")
		kubectl("create", "rolebinding", "token", "--role=token", "--user=ada")
		Eventually(func() error { _, err := apply(elsewhere, "--as=ada"); return err }).
			Should(MatchError(containing("spec.identity.provider", "goes only to its own registries")))
		refused(chartSource("charts", "identity: {provider: aws, serviceAccountName: puller}"), "spec.identity", "only a registry")
	})
})
