package integration

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/testbed"
	"github.com/helmward/helmward/test/testcerts"
)

var publicRoutes = []string{"/announce-helmrelease", "/mutate-helmrelease", "/validate-helmrelease", "/validate-chartsource"}

// poster posts reviews straight to a webhook of the suite's own.
type poster struct {
	address      string
	certificates []tls.Certificate
}

// post names an administrator as the user. old is nil for a create.
func (p poster) post(path string, object, old client.Object) (string, error) {
	request := &admissionv1.AdmissionRequest{
		UID: "review", Namespace: object.GetNamespace(), Name: object.GetName(), Operation: admissionv1.Create,
		Object:   runtime.RawExtension{Object: object},
		UserInfo: authenticationv1.UserInfo{Username: "admin", Groups: []string{"system:masters"}},
	}
	if old != nil {
		request.Operation, request.OldObject.Object = admissionv1.Update, old
	}
	review := admissionv1.AdmissionReview{TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"}, Request: request}
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: webhook.CA.Pool(), Certificates: p.certificates}}
	defer transport.CloseIdleConnections()
	response, err := (&http.Client{Transport: transport}).
		Post("https://"+p.address+path, "application/json", bytes.NewReader(must(json.Marshal(review))))
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	return string(answer), err
}

// replica runs a second webhook until the spec ends.
func replica(flags ...string) poster {
	GinkgoHelper()
	address := testbed.FreeAddress()
	DeferCleanup(must(webhook.Replica(address, flags...)).Kill)
	return poster{address: address}
}

func presentToken() string {
	var stored corev1.Secret
	Expect(client.IgnoreNotFound(cluster.Get(ctx, client.ObjectKey{Namespace: "helmward-system", Name: "helmward-webhook-token"}, &stored))).
		To(Succeed())
	return string(stored.Data["token"])
}

var _ = Describe("The webhook's caller", func() {
	const (
		fromSecret = "valuesFrom: [{secretKeyRef: {name: private}}]"
		// The chart spells the password in a way that no mask knows.
		spelled = "h_u_n_t_e_r_2"
	)
	var (
		revealing *v1.HelmRelease
		direct    poster
	)
	BeforeEach(func() {
		direct = poster{address: webhook.Address}
		create(secret("private", "values.yaml", "password: hunter2", "username", "robot", "password", "hunter2"))
		publish(templated("2.0.0", `{{ fail (splitList "" .Values.password | join "_") }}`))
		revealing = release("web", fromSecret, "chart: {version: 2.0.0}")
	})

	It("learns and causes nothing without the token", func() {
		deploy("stored", fromSecret)
		elsewhere := chartrepo.Start(nil)
		DeferCleanup(elsewhere.Close)
		absent := release("web", "valuesFrom: [{secretKeyRef: {name: absent}}]", "chart: {version: 2.0.0}")
		edited := get("stored")
		edited.Spec.RedeployToken = "edited"
		paths := append([]string{"/", "/trusted/" + strings.Repeat("a", 26) + "/validate-helmrelease"}, publicRoutes...)
		for _, path := range paths {
			answer := must(direct.post(path, revealing, nil))
			Expect(answer).To(ContainSubstring(`"allowed":true`), path)
			Expect(must(direct.post(path, absent, nil))).To(Equal(answer), "%s tells whether a Secret exists, or its hash", path)
		}
		for _, path := range publicRoutes {
			Expect(direct.post(path, release("other", "releaseName: stored"), nil)).NotTo(ContainSubstring(namespace + "/stored"))
			must(direct.post(path, release("far", "chart: {repository: "+elsewhere.URL+", secretRef: {name: private}}"), nil))
			must(direct.post(path, chartSource("far", "{url: "+elsewhere.URL+"}"), nil))
			must(direct.post(path, edited, get("stored")))
		}
		Expect(elsewhere.Requests("index.yaml")).To(BeZero())
		Expect(kubectl("get", "leases", "--output=name")).To(BeEmpty())

		By("losing no check for the API server")
		refused(revealing, spelled)
		refused(absent, "no such Secret")
		Expect(direct.post("/trusted/"+presentToken()+"/validate-helmrelease", revealing, nil)).To(ContainSubstring(spelled))
	})

	It("keeps every check while the token is rotated, and the old one then opens nothing", func() {
		first, other := presentToken(), replica()
		var (
			stop    atomic.Bool
			applies sync.WaitGroup
		)
		applies.Go(func() {
			defer GinkgoRecover()
			for !stop.Load() {
				Expect(cluster.Create(ctx, revealing.DeepCopy(), client.DryRunAll)).To(MatchError(ContainSubstring(spelled)))
				Expect(cluster.Create(ctx, release("good", fromSecret), client.DryRunAll)).To(Succeed())
			}
		})
		defer applies.Wait()
		defer stop.Store(true)
		for range 3 {
			before := presentToken()
			must(cluster.Kubectl("", "delete", "secret", "helmward-webhook-token", "--namespace=helmward-system", "--wait=false"))
			Eventually(presentToken).ShouldNot(Or(BeEmpty(), Equal(before)))
			Expect(other.post("/trusted/"+presentToken()+"/validate-helmrelease", revealing, nil)).To(ContainSubstring(spelled))
			Eventually(kubectl).WithArguments("get", "validatingwebhookconfiguration", "helmward", "--output=yaml").
				Should(ContainSubstring(presentToken()))
		}
		Eventually(func() (string, error) { return direct.post("/trusted/"+first+"/validate-helmrelease", revealing, nil) }).
			Should(And(ContainSubstring("were not checked"), Not(ContainSubstring(spelled))))
		Expect(webhook.Log() + scrape(webhook.Program)).NotTo(Or(ContainSubstring(first), ContainSubstring(presentToken())))
	})

	It("is not shown the token when the webhook is down", func() {
		webhook.Kill()
		DeferCleanup(func() { Expect(webhook.Restart()).To(Succeed()) })
		for _, object := range []client.Object{revealing, chartSource("charts", "{}")} {
			_, err := apply(object)
			Expect(err).To(MatchError(And(ContainSubstring("failed calling webhook"), Not(ContainSubstring(presentToken())))))
		}
	})

	It("gets all that needs no trust where no token is set up, and is told what was not checked", func() {
		alone := replica("--webhook-configuration=absent")
		Expect(alone.post("/validate-helmrelease", revealing, nil)).
			To(And(containing(`"allowed":true`, "Secret "+namespace+"/private was not read", "--client-ca-file"), Not(ContainSubstring(spelled))))
		Expect(alone.post("/validate-helmrelease", release("web", "chart: {secretRef: {name: private}}"), nil)).
			To(containing(`"allowed":true`, "was not read"))
		Expect(alone.post("/validate-chartsource", chartSource("charts", "secretRef: {name: private}"), nil)).
			To(containing(`"allowed":true`, "was not read"))
		Expect(alone.post("/validate-helmrelease", release("web", fromSecret, "chart: {version: 7.x}"), nil)).
			To(containing(`"allowed":false`, "no version of app matches"))
		Expect(alone.post("/mutate-helmrelease", revealing, nil)).
			To(Equal(must(alone.post("/mutate-helmrelease", release("web", "valuesFrom: [{secretKeyRef: {name: absent}}]"), nil))))
	})

	It("is turned away under --client-ca-file, unless that verifies its certificate", func() {
		file := filepath.Join(GinkgoT().TempDir(), "ca.crt")
		showing := func(p poster, ca testcerts.Pair) poster {
			issued := ca.Issue()
			p.certificates = []tls.Certificate{must(tls.X509KeyPair(issued.Certificate, issued.Key))}
			return p
		}
		ca, next := testcerts.NewCA(), testcerts.NewCA()
		Expect(os.WriteFile(file, ca.Certificate, 0o600)).To(Succeed())
		strict := replica("--client-ca-file=" + file)
		for _, stranger := range []poster{strict, showing(strict, next)} {
			Expect(stranger.post("/validate-helmrelease", revealing, nil)).Error().To(HaveOccurred())
		}
		Expect(showing(strict, ca).post("/validate-helmrelease", revealing, nil)).To(ContainSubstring(spelled))

		By("reading the file again")
		Expect(os.WriteFile(file, next.Certificate, 0o600)).To(Succeed())
		Expect(showing(strict, next).post("/validate-helmrelease", revealing, nil)).To(ContainSubstring(spelled))
		Expect(showing(strict, ca).post("/validate-helmrelease", revealing, nil)).Error().To(HaveOccurred())

		Expect(os.WriteFile(file, []byte("no certificate"), 0o600)).To(Succeed())
		Expect(webhook.Replica(testbed.FreeAddress(), "--client-ca-file="+file)).Error().To(MatchError(ContainSubstring("holds no PEM certificate")))
	})
})
