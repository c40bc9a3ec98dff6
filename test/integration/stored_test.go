package integration

import (
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
)

var _ = Describe("What an earlier Helmward stored", func() {
	It("is taken up as it is, with no revision and no retry", func() {
		// The owner of a record follows from its namespace.
		namespace = "stored-1"
		create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})
		repo.Publish(must(os.ReadFile("testdata/stored-1/app-1.0.0.tgz")))
		records := func() string {
			return kubectl("get", "secrets", "--output=jsonpath={range .items[*]}{.metadata.name}@{.metadata.resourceVersion} {end}")
		}
		var before string
		withoutReconciler(func() {
			state := strings.ReplaceAll(string(must(os.ReadFile("testdata/stored-1/state.yaml"))), "REPOSITORY", repo.URL)
			must(kubectlWith(state, "create", "--validate=strict", "--filename=-"))
			before = records()
		})
		DeferCleanup(func() { kubectl("delete", "helmreleases,chartsources", "--all", "--wait=false") })
		DeferCleanup(func() { kubectl("delete", "hrp/stored-1") })
		kubectl("wait", "--for=condition=Ready", "hrp/stored-1", "chartsource/charts")
		for _, name := range []string{"shaped", "tested", "adopted"} {
			ready(name, "is deployed as revision 1")
		}
		ready("upgraded", "is deployed as revision 2")
		ready("by-hand", "revision 2 was made by hand")
		stalled("rolled-back", v1.ReasonRolledBack, "no retry is left")
		stalled("failed", v1.ReasonInstallFailed)
		polls()
		Expect(records()).To(Equal(before))

		By("upgrading from the records, under the stored policy")
		Expect(tryEdit("upgraded", "values: {extra: forbidden}")).To(MatchError(ContainSubstring("not that name")))
		for name, history := range map[string]string{"adopted": "1 superseded, 2 deployed", "upgraded": "1 superseded, 2 superseded, 3 deployed"} {
			edit(name, "values: {message: new}")
			settlesAt(name, history)
			explained(name, v1.CauseSpecChanged, "values changed: message")
		}
	})
})
