package integration

import (
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/helmward/helmward/test/gitserver"
	"github.com/helmward/helmward/test/testbed"
)

// push posts to the receiver as GitLab does, and returns the status of the answer.
func push(address, source, token string) int {
	GinkgoHelper()
	request := must(http.NewRequestWithContext(ctx, http.MethodPost, "http://"+address+"/hooks/"+namespace+"/"+source, strings.NewReader("{}")))
	request.Header.Set("X-Gitlab-Token", token)
	response, err := http.DefaultClient.Do(request)
	Expect(err).NotTo(HaveOccurred())
	Expect(response.Body.Close()).To(Succeed())
	return response.StatusCode
}

var _ = Describe("A push", func() {
	It("is taken by a standby, and has the leader ask for charts and values at once", func() {
		instead()
		leader, address := candidate(), testbed.FreeAddress()
		Eventually(leads(leader)).Should(BeTrue())
		standby := candidate("--receiver-addr=" + address)

		server := gitserver.Start(GinkgoT().TempDir(), nil)
		DeferCleanup(server.Close)
		server.Commit(map[string]string{"values.yaml": "message: one"})
		create(chartSource("charts", "{interval: 1h, webhookSecretRef: {name: hook}}"))
		Eventually(sourceReady("charts")).Should(containing("False", "spec.webhookSecretRef.name"))
		create(secret("hook", "token", "hunter2\n"), chartSource("settings", "{url: "+server.URL+", webhookSecretRef: {name: hook}}"))
		Eventually(sourceReady("charts")).Should(HavePrefix("True"))
		deploy("web", fromSource, "{interval: 1h, valuesFrom: [{sourceFileRef: {sourceRef: {name: settings}, path: values.yaml}}]}")

		publish(app("1.1.0"))
		asked := repo.Requests("index.yaml")
		Expect(push(address, "charts", "wrong")).To(Equal(http.StatusUnauthorized))
		Expect(push(address, "absent", "hunter2")).To(Equal(http.StatusUnauthorized))
		Expect(push(address, "charts", "hunter2")).To(Equal(http.StatusOK))
		ready("web", "app 1.1.0")
		Expect(repo.Requests("index.yaml")).To(Equal(asked + 1))

		By("missing none of a burst")
		for range 50 {
			Expect(push(address, "charts", "hunter2")).To(Equal(http.StatusOK))
		}
		publish(app("1.2.0"))
		Expect(push(address, "charts", "hunter2")).To(Equal(http.StatusOK))
		ready("web", "app 1.2.0")
		Expect(repo.Requests("index.yaml")).To(BeNumerically("<", asked+10))

		server.Commit(map[string]string{"values.yaml": "message: two"})
		Expect(push(address, "settings", "hunter2")).To(Equal(http.StatusOK))
		Eventually(shown("web", "values")).Should(MatchJSON(`{"message": "two"}`))
		Expect(leads(standby)()).To(BeFalse())
	})
})
