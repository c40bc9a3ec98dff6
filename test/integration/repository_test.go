package integration

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/testcerts"
)

const fromSource = `chart: {repository: "", sourceRef: {name: charts}}`

func sourceReady(name string) func() string {
	return func() string {
		var found v1.ChartSource
		Expect(cluster.Get(ctx, key(name), &found)).To(Succeed())
		return describe(meta.FindStatusCondition(found.Status.Conditions, v1.ConditionReady), found.Generation)
	}
}

var _ = Describe("An HTTP repository", func() {
	It("serves a ChartSource with a private CA, a client certificate and a password", func() {
		ca := testcerts.NewCA()
		config, identity := ca.Server(), ca.Issue()
		config.ClientAuth = tls.RequireAndVerifyClientCert
		repo = chartrepo.Start(config)
		DeferCleanup(repo.Close)
		repo.Intercept(chartrepo.BasicAuth("robot", "first"))
		publish(app("1.0.0"))
		login := func(password string) {
			put(secret("login", "ca.crt", string(ca.Certificate), "tls.crt", string(identity.Certificate), "tls.key", string(identity.Key),
				"username", "robot", "password", password))
		}
		login("first")
		create(chartSource("charts", "{secretRef: {name: login}, interval: 1s}"))
		deploy("web", fromSource, "interval: null")
		Eventually(sourceReady("charts")).Should(HavePrefix("True"))

		By("reporting a password that has expired, and taking the new one")
		repo.Intercept(chartrepo.BasicAuth("robot", "second"))
		Eventually(sourceReady("charts")).Should(containing("False AccessDenied", "401"))
		notReady("web", v1.ReasonAccessDenied)
		login("second")
		Eventually(sourceReady("charts")).Should(HavePrefix("True"))
		ready("web")
		settlesAt("web", once)
	})

	It("is fetched once for all of its releases", func() {
		create(chartSource("charts", "interval: 1h"))
		for i := range 5 {
			deploy(fmt.Sprint("web-", i), fromSource, "{interval: null, chart: {version: 1.0.0}}")
		}
		// Once by the webhook, and once by the reconciler.
		Expect([]int{repo.Requests("index.yaml"), repo.Requests("app-1.0.0.tgz")}).To(Equal([]int{2, 2}))
	})

	It("touches nothing by failing, also across a restart, and is followed again when it is back", func() {
		deploy("web")
		repo.Intercept(chartrepo.Status(http.StatusServiceUnavailable))
		Eventually(condition("web", v1.ConditionChartFetched)).Should(containing("False SourceUnreachable", "503"))
		restartReconciler()
		polls()
		ready("web", "unreachable")
		Expect(revisions("web")()).To(Equal(once))
		publish(app("1.0.1"))
		repo.Intercept(nil)
		Eventually(revisions("web")).Should(Equal(twice))
		Eventually(condition("web", v1.ConditionChartFetched)).Should(HavePrefix("True"))
	})

	It("holds up nobody by never answering, and is reported as a timeout", func() {
		silent := chartrepo.Start(nil)
		DeferCleanup(silent.Close)
		silent.Publish(app("1.0.0").Archive())
		reconciler.Kill()
		create(release("stuck", "chart: {repository: "+silent.URL+"}"))
		silent.Intercept(chartrepo.Silence)
		restartReconciler("--workers=1", "--fetch-timeout=3s")
		waiting("stuck", "fetching the chart")
		deploy("web")
		notReady("stuck", v1.ReasonSourceUnreachable, "timeout")
		silent.Intercept(nil)
		ready("stuck")
	})

	It("does not hold up a change of values by answering slowly", func() {
		deploy("web")
		repo.Intercept(chartrepo.Silence)
		Eventually(repo.Requests).WithArguments("index.yaml").Should(BeNumerically(">", repo.Requests("index.yaml")))
		edit("web", "values: {message: edited}")
		Eventually(shown("web", "message")).Should(Equal("edited"))
	})

	Describe("that is slower than a worker waits for", func() {
		BeforeEach(func() {
			repo.Intercept(func(http.ResponseWriter, *http.Request) bool {
				time.Sleep(400 * time.Millisecond)
				return false
			})
		})

		It("neither retries a failed upgrade nor unsettles its status, and nor does an outage", func() {
			deploy("web", "disablePreflight: true")
			publish(app("1.0.1").With("values.yaml", "extra: Not_A_Name"))
			stalled("web", "revision 2 failed")
			edit("web", "values: {message: edited}")
			stalled("web", "revision 3 failed")
			before := get("web").ResourceVersion
			settlesAt("web", "1 deployed, 2 failed, 3 failed")
			Expect(get("web").ResourceVersion).To(Equal(before))
			repo.Intercept(chartrepo.Status(http.StatusServiceUnavailable))
			settlesAt("web", "1 deployed, 2 failed, 3 failed")
			restartReconciler()
			settlesAt("web", "1 deployed, 2 failed, 3 failed")
			stalled("web", "revision 3 failed")
		})

		It("gives one revision for an edit of both range and values", func() {
			publish(app("1.1.0"))
			deploy("web", "chart: {version: 1.0.0}")
			edit("web", "{chart: {version: ^1.0.0}, values: {message: edited}}")
			ready("web")
			Expect(shown("web", "version")()).To(Equal("1.1.0"))
			settlesAt("web", twice)
		})
	})

	It("leaves the release alone when a new version is no chart", func() {
		deploy("web")
		repo.PublishAs("app", "1.0.1", []byte("not an archive"))
		notReady("web", v1.ReasonInvalidChart, "app 1.0.1")
		Expect(revisions("web")()).To(Equal(once))
		publish(app("1.0.1"))
		ready("web", "1.0.1")
	})
})
