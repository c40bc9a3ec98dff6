package integration

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apitypes "k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/chartrepo"
)

// inNamespace takes some steps in another namespace than the spec's, whose name they are given.
func inNamespace(other string, steps func(home string)) {
	home := namespace
	namespace = other
	defer func() { namespace = home }()
	DeferCleanup(func() {
		var left v1.HelmReleaseList
		Expect(cluster.List(ctx, &left, client.InNamespace(other))).To(Succeed())
		for _, release := range left.Items {
			orphan := client.RawPatch(apitypes.MergePatchType, []byte(`{"spec":{"deletionPolicy":"Orphan"}}`))
			Expect(client.IgnoreNotFound(cluster.Patch(ctx, &release, orphan))).To(Succeed())
			Expect(client.IgnoreNotFound(cluster.Delete(ctx, &release))).To(Succeed())
		}
	})
	steps(home)
}

var _ = Describe("A namespace that takes all it can get", func() {
	var (
		neighbour string
		// Once stall is set, slow answers no request, and held counts those that it has.
		slow  *chartrepo.Repository
		stall atomic.Bool
		held  atomic.Int32
	)

	BeforeEach(func() {
		// Neither a rendering nor a fetch ends by itself within a spec.
		restartReconciler("--render-timeout=10m", "--fetch-timeout=10m")
		restartWebhook("--render-timeout=10m")
		neighbour = newNamespace()
		inNamespace(neighbour, func(string) { deploy("quiet") })
		stall.Store(false)
		held.Store(0)
		slow = chartrepo.Start(nil)
		DeferCleanup(slow.Close)
		slow.Publish(app("1.0.0").Archive())
		slow.Intercept(func(w http.ResponseWriter, request *http.Request) bool {
			if stall.Load() {
				held.Add(1)
				return chartrepo.Silence(w, request)
			}
			// Any folder is the repository, so that each release can have a source of its own.
			if folder, file, ok := strings.Cut(request.URL.Path[1:], "/"); ok && folder != "values" {
				request.URL.Path = "/" + file
				slow.ServeHTTP(w, request)
				return true
			}
			return strings.HasPrefix(request.URL.Path, "/values/")
		})
	})

	// upgradeNeighbour returns once an edit in the other namespace has been rendered at admission, and deployed.
	upgradeNeighbour := func() {
		GinkgoHelper()
		inNamespace(neighbour, func(string) {
			began := time.Now()
			// Only a rendering finds this fault, so the refusal shows that the admission got a renderer.
			Expect(tryEdit("quiet", "values: {hooks: 1.5}")).To(MatchError(containing("range can't iterate")))
			AddReportEntry("admission", time.Since(began))
			began = time.Now()
			edit("quiet", "values: {message: edited}")
			Eventually(shown("quiet", "message")).Should(Equal("edited"))
			AddReportEntry("admission and upgrade", time.Since(began))
			ready("quiet")
		})
	}

	It("holds up no other with 24 endless charts and 12 stalled sources", func() {
		for i := range 24 {
			create(release(fmt.Sprint("loop-", i)))
		}
		for i := range 12 {
			create(release(fmt.Sprint("stalled-", i), fmt.Sprintf("chart: {repository: %s/source-%d}", slow.URL, i)))
		}
		ready("stalled-11")
		stall.Store(true)
		publish(templated("1.0.1", `{{ if hasPrefix "loop" .Release.Name }}`+endlessLoop+`{{ end }}`))
		inNamespace(neighbour, func(string) { ready("quiet", "revision 2") })
		for i := range 24 {
			waiting(fmt.Sprint("loop-", i), "the chart to render")
		}
		Eventually(held.Load).Should(BeNumerically(">", 0))

		admitting, giveUp := context.WithCancel(ctx)
		var admissions sync.WaitGroup
		var answered atomic.Int32
		defer admissions.Wait()
		defer giveUp()
		for i := range 24 {
			endless := release(fmt.Sprint("loop-more-", i), "chart: {version: 1.0.1}")
			admissions.Go(func() {
				_ = cluster.Create(admitting, endless, client.DryRunAll) // It is given up on.
				answered.Add(1)
			})
		}
		Eventually(func() int { return renderers(webhook.PID()) }).Should(BeNumerically(">=", 2))

		upgradeNeighbour()
		Expect(answered.Load()).To(BeZero())
		for i := range 24 {
			Expect(condition(fmt.Sprint("loop-", i), v1.ConditionReady)()).To(ContainSubstring("the chart to render"))
		}

		// The line of charts does not hold up the end of the process either.
		reconciler.Terminate()
		Eventually(reconciler.Exited()).Should(BeClosed())
	})

	It("holds up no other with 12 releases of 100 slow values files", func() {
		// The files answer at admission, and the reconciler first asks for them once they no longer do.
		reconciler.Kill()
		for i := range 12 {
			files := make([]string, 100)
			for j := range files {
				files[j] = fmt.Sprintf("{externalSourceRef: {url: '%s/values/%d-%d'}}", slow.URL, i, j)
			}
			create(release(fmt.Sprint("many-", i), "valuesFrom: ["+strings.Join(files, ",")+"]"))
		}
		stall.Store(true)
		reconciler = must(cluster.Reconciler("--fetch-timeout=10m"))
		Eventually(held.Load).Should(BeNumerically(">", 0))

		upgradeNeighbour()
		for i := range 12 {
			waiting(fmt.Sprint("many-", i), "fetching the values")
		}
	})
})

// renderers counts the children of a program of the suite.
func renderers(parent int) (count int) {
	for _, list := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent))) {
		listed, _ := os.ReadFile(list) // The thread may have ended.
		count += len(strings.Fields(string(listed)))
	}
	return count
}
