package integration

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/chartrepo"
)

var _ = Describe("Sources are bounded:", func() {
	// fetchesOfOneNamespace is how many fetches one namespace can have running.
	const fetchesOfOneNamespace = 24
	// This stands for 400 MB once its aliases are written out, so that a process with no limit fails the spec and not the machine.
	aliases := "a: &a " + strings.Repeat("x", 20_000) + "\nb: [" + strings.Repeat("*a,", 20_000) + "]\n"

	// peakMiB is the most memory that a process has held so far.
	peakMiB := func(pid int) int {
		GinkgoHelper()
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		if os.IsNotExist(err) {
			if _, err := os.Stat("/proc/self"); err != nil {
				Skip("only Linux tells the peak memory of a process")
			}
		}
		Expect(err).NotTo(HaveOccurred())
		return must(strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)[1]))) >> 10
	}

	// stall makes a server send this beginning of each file with a suffix, and no more. It counts those requests.
	stall := func(server *chartrepo.Repository, suffix string, beginning []byte) *atomic.Int32 {
		var open atomic.Int32
		specEnded := make(chan struct{})
		DeferCleanup(func() { close(specEnded) })
		server.Intercept(func(w http.ResponseWriter, request *http.Request) bool {
			if !strings.HasSuffix(request.URL.Path, suffix) {
				return false
			}
			_, _ = w.Write(beginning)
			open.Add(1)
			defer open.Add(-1)
			select {
			case <-request.Context().Done():
			case <-specEnded:
			}
			return true
		})
		return &open
	}

	// admitAtOnce asks about many releases, and waits for the answers, whatever they are.
	admitAtOnce := func(count int, overlay func(int) string) {
		var asking sync.WaitGroup
		for i := range count {
			asked := release(fmt.Sprint("slow", i), overlay(i))
			asking.Go(func() { _ = cluster.Create(ctx, asked, client.DryRunAll) })
		}
		asking.Wait()
	}

	It("stalled sources in one namespace hold up no admission in another", func() {
		restartWebhook("--fetch-timeout=10m")
		slow := chartrepo.Start(nil)
		DeferCleanup(slow.Close)
		open := stall(slow, "index.yaml", nil)
		admitAtOnce(fetchesOfOneNamespace+6, func(i int) string {
			return fmt.Sprintf("chart: {repository: %s/%d}", slow.URL, i)
		})
		Eventually(open.Load).Should(BeEquivalentTo(fetchesOfOneNamespace))

		// Only the index can tell that there is no such version.
		other := release("web", "chart: {version: 9.x}")
		other.Namespace = newNamespace()
		Expect(cluster.Create(ctx, other)).To(MatchError(ContainSubstring("newest are 1.0.0")))
		Expect(open.Load()).To(BeEquivalentTo(fetchesOfOneNamespace))
	})

	It("stalled values files in one namespace hold up no upgrade in another", func() {
		restartReconciler("--fetch-timeout=10m")
		slow := chartrepo.Start(nil)
		DeferCleanup(slow.Close)
		other := release("web")
		other.Namespace = newNamespace()
		create(other)
		DeferCleanup(func() { Expect(cluster.Delete(ctx, other)).To(Succeed()) })
		for i := range 3 {
			var files string
			for file := range 10 {
				files += fmt.Sprintf("{externalSourceRef: {url: %s/%d-%d.yaml, optional: true}},", slow.URL, i, file)
			}
			deploy(fmt.Sprint("slow", i), "valuesFrom: ["+files+"]")
		}
		Eventually(revisionsIn(other.Namespace, "web")).Should(Equal("1 deployed"))
		open := stall(slow, ".yaml", nil)
		Eventually(open.Load).Should(BeEquivalentTo(fetchesOfOneNamespace))

		publish(app("1.1.0"))
		Eventually(revisionsIn(other.Namespace, "web")).Should(Equal("1 superseded, 2 deployed"))
		Expect(open.Load()).To(BeEquivalentTo(fetchesOfOneNamespace))
	})

	It("archives that trickle in are not held in memory", func() {
		const archives, sizeMiB = 10, 40
		restartWebhook()
		for i := range archives {
			publish(app(fmt.Sprint("2.0.", i)))
		}
		before := peakMiB(webhook.PID())
		open := stall(repo, ".tgz", make([]byte, sizeMiB<<20))
		admitAtOnce(archives, func(i int) string { return fmt.Sprintf("chart: {version: 2.0.%d}", i) })
		Eventually(open.Load).Should(BeEquivalentTo(archives))
		Expect(peakMiB(webhook.PID()) - before).To(BeNumerically("<", archives*sizeMiB/4))
	})

	It("a chart whose aliases stand for hundreds of megabytes is refused by both processes", func() {
		restartWebhook()
		deploy("web")
		// publish would load the chart with Helm's loader, which writes the aliases out in this process.
		repo.PublishAs("app", "1.1.0", app("1.1.0").With("values.yaml", aliases).Archive())
		refused(release("other", "chart: {version: 1.1.0}"), "values.yaml", "past 16Mi")
		Eventually(condition("web", v1.ConditionReady)).Should(containing("values.yaml", "past 16Mi"))

		restartReconciler()
		polls()
		publish(app("1.2.0"))
		settlesAt("web", "1 superseded, 2 deployed")
		Expect(peakMiB(webhook.PID())).To(BeNumerically("<", 300))
		Expect(peakMiB(reconciler.PID())).To(BeNumerically("<", 300))
	})

	It("an index of millions of empty entries is refused", func() {
		restartWebhook()
		index := []byte(`{"apiVersion":"v1","entries":{"app":[` + strings.Repeat("{},", 10_000_000) + "{}]}}")
		repo.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
			_, _ = w.Write(index)
			return true
		})
		refused(release("web"), "spec.chart.repository", "more than 500000 charts and versions")
		Expect(peakMiB(webhook.PID())).To(BeNumerically("<", 400))
	})

	It("the commands refuse a file whose aliases stand for hundreds of megabytes", func() {
		for _, command := range []string{"validate", "diff", "migrate"} {
			_, err := cluster.Helmward(aliases, command, "-f", "-")
			Expect(err).To(MatchError(containing("<stdin>:1:", "larger than 64Mi")), command)
		}
	})
})
