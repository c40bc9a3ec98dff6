package integration

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmward/helmward/test/testbed"
	"github.com/helmward/helmward/test/testcerts"
)

// No pod runs here, so each process is started by hand, with the rights that the chart gives its service account.
var _ = Describe("The chart", Ordered, ContinueOnFailure, func() {
	const (
		system = "helmward-system"
		host   = "helmward-webhook." + system + ".svc"
		stored = "helmward-webhook-tls"
	)
	var (
		spare    *testbed.Cluster
		identity string
	)
	inSystem := func(args ...string) string {
		GinkgoHelper()
		return must(spare.Kubectl("", append(args, "--namespace", system)...))
	}
	install := func(flags ...string) (string, error) {
		return spare.Helm(append([]string{"upgrade", "--install", "helmward", "../../charts/helmward", "--namespace", system, "--reset-values"}, flags...)...)
	}
	replica := func(mode string, flags ...string) (program *testbed.Program, address string) {
		address = testbed.FreeAddress()
		program = must(spare.Launch(append([]string{"webhook", "--kubeconfig=" + identity, "--listen=" + address, "--tls=" + mode}, flags...)...))
		DeferCleanup(program.Kill)
		return program, address
	}
	bundle := func(kind string) []byte {
		return must(base64.StdEncoding.DecodeString(inSystem("get", kind+"webhookconfiguration", "helmward", "--output=jsonpath={.webhooks[0].clientConfig.caBundle}")))
	}
	// served returns the serial number of a replica's certificate, if the API server would trust it.
	served := func(address string) (string, error) {
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(bundle("validating"))
		connection, err := tls.Dial("tcp", address, &tls.Config{RootCAs: roots, ServerName: host})
		if err != nil {
			return "", err
		}
		return connection.ConnectionState().PeerCertificates[0].SerialNumber.String(), connection.Close()
	}
	store := func(ca, pair testcerts.Pair) {
		Expect(spare.Update(ctx, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: system, Name: stored},
			Data:       map[string][]byte{"ca.crt": ca.Certificate, "tls.crt": pair.Certificate, "tls.key": pair.Key},
		})).To(Succeed())
	}
	BeforeAll(func() {
		spare = startCluster()
		must(spare.Kubectl("", "apply", "-f", "../../config/default/namespace.yaml"))
		inSystem("label", "namespace", system, "pod-security.kubernetes.io/warn=restricted")
		identity = must(spare.User("system:serviceaccount:" + system + ":helmward-webhook"))
	})

	It("installs pods that pass the restricted level, and refuses a mistyped value", func() {
		Expect(install()).NotTo(ContainSubstring("PodSecurity"))
		_, err := install("--set", "webhook.replica=3")
		Expect(err).To(MatchError(ContainSubstring("replica")))
		Expect(inSystem("get", "clusterrole", "helmward-edit", "--show-labels")).To(ContainSubstring("aggregate-to-edit=false"))
	})

	It("makes a Deployment for each shard, and only namespaced bindings for allowed namespaces", func() {
		must(install("--set-json", `reconciler.shards=[{"name":"a","selector":"shard=a"},{"name":"rest","selector":"shard notin (a)"}]`,
			"--set", "allowNamespaces={default},monitoring.dashboard=true,webhook.resources.limits.memory=1.5Gi"))
		Expect(inSystem("get", "deployments", "--output=jsonpath={..args} {..env[1].value}")).
			To(containing("--shard-selector=shard=a", "--shard-selector=shard notin (a)", "--allow-namespace=default", "805306368"))
		Expect(inSystem("get", "clusterrolebindings", "--output=name")).NotTo(ContainSubstring("/helmward-reconciler"))
		program, _ := replica("self-managed", "--allow-namespace=default")
		Eventually(program.Answers).WithArguments("/readyz").Should(BeTrue(), program.Log)
	})

	It("serves the receiver, and gives the pods what a cloud's identity needs", func() {
		must(install("--set", "receiver.enabled=true,allowOwnIdentity=true", "--set-json",
			`serviceAccountAnnotations={"eks.amazonaws.com/role-arn":"role"},podLabels={"azure.workload.identity/use":"true"}`))
		Expect(inSystem("get", "service/helmward-receiver", "networkpolicy/helmward-reconciler", "deployment/helmward-reconciler", "--output=yaml")).
			To(containing("targetPort: receiver", "- port: 9292", "containerPort: 9292", "--receiver-addr=:9292"))
		for _, name := range []string{"helmward-webhook", "helmward-reconciler"} {
			Expect(inSystem("get", "serviceaccount/"+name, "deployment/"+name, "--output=yaml")).
				To(containing("role-arn: role", `identity/use: "true"`, "--allow-own-identity"))
		}
		must(install("--set", "reconciler.clusterAdmin=false"))
		for _, name := range []string{"helmward-webhook", "helmward-reconciler"} {
			inSystem("auth", "can-i", "create", "serviceaccounts", "--subresource=token", "--as=system:serviceaccount:"+system+":"+name)
		}
		inSystem("auth", "can-i", "patch", "chartsources", "--as=system:serviceaccount:"+system+":helmward-reconciler")
	})

	It("has replicas share a certificate that they rotate, trusted at every moment and after an upgrade", func() {
		must(install())
		inSystem("delete", "secret", stored, "--ignore-not-found")
		var addresses []string
		for range 2 {
			program, address := replica("self-managed", "--cert-lifetime=9s")
			Eventually(program.Answers).WithArguments("/readyz").Should(BeTrue(), program.Log)
			addresses = append(addresses, address)
		}
		seen := map[string]int{}
		Eventually(func() int {
			for i, address := range addresses {
				seen[must(served(address))] |= 1 << i
			}
			shared := 0
			for _, by := range seen {
				shared += by / 3
			}
			return shared
		}).Should(BeNumerically(">=", 3))

		must(install("--set", "webhook.replicas=3"))
		must(served(addresses[0]))
		inSystem("patch", "mutatingwebhookconfiguration", "helmward", "--type=json", `--patch=[{"op":"remove","path":"/webhooks/0/clientConfig/caBundle"}]`)
		Eventually(bundle).WithArguments("mutating").ShouldNot(BeEmpty())
		Eventually(inSystem).
			WithArguments("get", "mutatingwebhookconfiguration", "0-helmward", "--output=jsonpath={..caBundle}").
			ShouldNot(BeEmpty())
	})

	It("has the webhook write its token into the entries with no path, where Helm and GitOps tools leave it", func() {
		must(install())
		program, _ := replica("self-managed")
		Eventually(program.Answers).WithArguments("/readyz").Should(BeTrue(), program.Log)
		token := string(must(base64.StdEncoding.DecodeString(inSystem("get", "secret", "helmward-webhook-token", "--output=jsonpath={.data.token}"))))
		paths := func() string {
			return inSystem("get", "mutatingwebhookconfigurations,validatingwebhookconfigurations",
				`--output=jsonpath={..webhooks[?(@.failurePolicy=="Ignore")].clientConfig.service.path}`)
		}
		written := paths()
		Expect(strings.Count(written, token)).To(Equal(5), written)
		program.Kill()
		must(install("--set", "webhook.replicas=3"))
		inSystem("apply", "-f", "../../config/webhook/manifests.yaml")
		inSystem("apply", "--server-side", "--force-conflicts", "--field-manager=gitops", "-f", "../../config/webhook/manifests.yaml")
		Expect(paths()).To(Equal(written))

		By("writing it again after a tool has replaced the configurations")
		program, _ = replica("self-managed")
		Eventually(program.Answers).WithArguments("/readyz").Should(BeTrue(), program.Log)
		manifest := must(spare.Helm("get", "manifest", "helmward", "--namespace", system))
		inSystem("delete", "-f", "../../config/webhook/manifests.yaml")
		must(install())
		Eventually(paths).Should(Equal(written))
		Expect(manifest + program.Log()).NotTo(ContainSubstring(token))
	})

	It("has no such entries with a client CA", func() {
		must(install("--set", "webhook.clientCAConfigMap=api-server-ca"))
		Expect(inSystem("get", "mutatingwebhookconfigurations,validatingwebhookconfigurations", "--output=jsonpath={..webhooks[*].name}")).
			To(And(ContainSubstring("announce"), Not(ContainSubstring("trusted"))))
		Expect(inSystem("get", "deployment", "helmward-webhook", "--output=yaml")).
			To(containing("--client-ca-file=/etc/helmward/client-ca/ca.crt", "mountPath: /etc/helmward/client-ca", "name: api-server-ca"))
	})

	It("ships NetworkPolicies that open only the ports in use, to the peers that are named", func() {
		ingress := func(component string) string {
			return inSystem("get", "networkpolicy", "helmward-"+component, "--output=jsonpath={.spec.policyTypes} {..port} {..cidr}")
		}
		must(install("--set", "reconciler.extraArgs={--listen=:3030}"))
		Expect([]string{ingress("webhook"), ingress("reconciler")}).To(Equal([]string{`["Ingress"] 8081 8080 9443 `, `["Ingress"] 8081 8080 3030 `}))
		must(install("--set-json", `networkPolicy={"webhookFrom":[{"ipBlock":{"cidr":"192.0.2.0/28"}}],"egress":[{"ports":[{"port":443}]}]}`))
		Expect(ingress("webhook")).To(containing(`["Ingress","Egress"]`, " 443", "192.0.2.0/28"))
		must(install("--set", "networkPolicy.enabled=false"))
		Expect(inSystem("get", "networkpolicies", "--output=name")).To(BeEmpty())
	})

	It("serves secure metrics only to a service account with the reader's role", func() {
		must(install("--set", "metrics.secure=true"))
		Expect(inSystem("get", "deployments", "--output=jsonpath={..args}")).To(MatchRegexp("--metrics-secure.*--metrics-secure"))
		program, _ := replica("self-managed", "--metrics-secure")
		anyCertificate := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
		scrapeAs := func(account string) (int, error) {
			request := must(http.NewRequest(http.MethodGet, strings.Replace(program.Metrics, "http:", "https:", 1)+"/metrics", nil))
			if account != "" {
				request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(inSystem("create", "token", account)))
			}
			response, err := anyCertificate.Do(request)
			if err != nil {
				return 0, err
			}
			return response.StatusCode, response.Body.Close()
		}
		inSystem("create", "serviceaccount", "scraper")
		inSystem("create", "serviceaccount", "stranger")
		inSystem("create", "clusterrolebinding", "scraper", "--clusterrole=helmward-metrics-reader", "--serviceaccount="+system+":scraper")
		Eventually(scrapeAs).WithArguments("scraper").Should(Equal(http.StatusOK))
		Expect(scrapeAs("stranger")).To(Equal(http.StatusForbidden))
		Expect(scrapeAs("")).To(Equal(http.StatusUnauthorized))
	})

	It("serves a Secret that the user brings, and says what is wrong with one", func() {
		must(install("--set", "tls.mode=secret"))
		ca := testcerts.NewCA()
		store(ca, ca.Issue())
		program, _ := replica("secret", "--start-timeout=3s")
		Expect(program.ExitCode()).To(Equal(1))
		Expect(program.Log()).To(containing("not ready within 3s", "not "+host))

		store(ca, ca.Issue(host))
		running, address := replica("secret")
		Eventually(served).WithArguments(address).ShouldNot(BeEmpty())
		before, other := must(served(address)), testcerts.NewCA()
		store(other, other.Issue(host))
		Eventually(served).WithArguments(address).ShouldNot(Equal(before))
		Expect(bundle("mutating")).To(ContainSubstring(string(ca.Certificate)), "other replicas may still serve under the old CA")

		By("staying as it is when the CA is missing")
		store(testcerts.Pair{}, testcerts.NewCA().Issue(host))
		Eventually(running.Log).Should(ContainSubstring("their CA in ca.crt"))
		must(served(address))

		By("never taking that Secret for its own")
		program, _ = replica("self-managed")
		Eventually(program.Log).Should(ContainSubstring("is someone else's"))
	})

	It("orders a certificate that cert-manager's own CRDs accept, and reports why it is not ready", func() {
		must(install("--set", "tls.mode=cert-manager"))
		inSystem("delete", "secret", stored, "--ignore-not-found")
		program, address := replica("cert-manager")
		Eventually(program.Log).Should(ContainSubstring("cert-manager is not installed"))
		module := strings.TrimSpace(string(must(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/cert-manager/cert-manager").Output())))
		for _, kind := range []string{"certificates", "issuers"} {
			inSystem("create", "-f", filepath.Join(module, "deploy", "crds", "cert-manager.io_"+kind+".yaml"))
		}
		Eventually(program.Log).Should(ContainSubstring("cert-manager has not looked at it"))
		Expect(inSystem("get", "certificate", stored, "--output=jsonpath={.spec.dnsNames} {.spec.issuerRef.name} {.spec.secretName}")).
			To(Equal(`["` + host + `"] ` + stored + "-ca " + stored))
		Expect(strings.Fields(inSystem("get", "issuers,certificates", "--output=name"))).To(HaveLen(4))
		Expect(inSystem("get", "mutatingwebhookconfiguration", "helmward", "--output=yaml")).To(ContainSubstring("cert-manager.io/inject-ca-from: " + system + "/" + stored))

		inSystem("patch", "certificate", stored, "--subresource=status", "--type=merge",
			`--patch={"status":{"conditions":[{"type":"Ready","status":"False","reason":"DoesNotExist","message":"the issuer is asleep"}]}}`)
		Eventually(program.Log).Should(ContainSubstring("DoesNotExist: the issuer is asleep"))
		Expect(program.Answers("/readyz")).To(BeFalse())

		By("serving what cert-manager then stores")
		ca := testcerts.NewCA()
		inSystem("create", "secret", "generic", stored)
		store(ca, ca.Issue(host))
		Eventually(func() error {
			connection, err := tls.Dial("tcp", address, &tls.Config{RootCAs: ca.Pool(), ServerName: host})
			if err == nil {
				err = connection.Close()
			}
			return err
		}).Should(Succeed())

		By("ending the injection when the mode changes")
		program.Kill()
		replica("self-managed")
		Eventually(inSystem).WithArguments("get", "mutatingwebhookconfigurations,validatingwebhookconfigurations", "--output=jsonpath={..annotations}").
			ShouldNot(ContainSubstring("inject-ca-from"))
	})

	It("leaves the CRDs when it is uninstalled", func() {
		must(spare.Helm("uninstall", "helmward", "--namespace", system))
		Expect(inSystem("get", "crds", "--output=name")).To(containing("helmreleases.helmward.io", "chartsources.helmward.io"))
		must(install())
	})
})
