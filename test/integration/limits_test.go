package integration

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/helmward/helmward/test/gitserver"
	"github.com/helmward/helmward/test/testchart"
)

var _ = Describe("Each limit is a flag, and refuses what is just past it:", func() {
	filler := func(size int) string { return strings.Repeat("#", size) }

	It("the index, the archive, and the unpacked chart", func() {
		archive := app("1.0.0").Archive()
		restartWebhook(fmt.Sprint("--max-archive-size=", len(archive)-1))
		refused(release("web"), "--max-archive-size")
		Expect(webhook.Restart(fmt.Sprint("--max-archive-size=", len(archive)))).To(Succeed())
		must(apply(release("web"), "--dry-run=server"))

		index := len(repo.Index())
		Expect(webhook.Restart(fmt.Sprint("--max-index-size=", index-1))).To(Succeed())
		refused(release("web"), "--max-index-size")
		Expect(webhook.Restart(fmt.Sprint("--max-index-size=", index))).To(Succeed())
		must(apply(release("web"), "--dry-run=server"))

		Expect(webhook.Restart("--max-unpacked-size=1Mi")).To(Succeed())
		publish(app("2.0.0").With("zeros", filler(1<<20-16<<10)))
		repo.PublishAs("app", "3.0.0", app("3.0.0").With("zeros", filler(1<<19)).With("charts/part.tgz", string(testchart.New("part", "1.0.0").With("zeros", filler(1<<19)).Archive())).Archive())
		must(apply(release("web", "chart: {version: 2.0.0}"), "--dry-run=server"))
		refused(release("web", "chart: {version: 3.0.0}"), "more than 1Mi", "--max-unpacked-size")
	})

	It("values, and references to them", func() {
		restartWebhook("--max-values-size=1Ki", "--max-values-references=2")
		create(valuesMap("fits", filler(1024)), valuesMap("over", filler(1025)))
		const fits = "{configMapKeyRef: {name: fits}}"
		must(apply(release("web", "valuesFrom: ["+fits+", "+fits+"]"), "--dry-run=server"))
		refused(release("web", "valuesFrom: ["+fits+", "+fits+", "+fits+"]"), "--max-values-references")
		refused(release("web", "valuesFrom: [{configMapKeyRef: {name: over}}]"), "--max-values-size")
	})

	It("a Git checkout", func() {
		server := gitserver.Start(GinkgoT().TempDir(), nil)
		DeferCleanup(server.Close)
		restartWebhook("--max-checkout-size=1Mi")
		server.Commit(testchart.Chart{"beside": filler(1<<20 - 16<<10)}.Including("app", app("1.0.0")))
		server.Git("tag", "fits")
		server.Commit(map[string]string{"more": filler(16 << 10)})
		chart := `chart: {repository: "", name: "", version: "", path: app, git: ` + server.URL + `}`
		must(apply(release("web", chart, "chart: {ref: fits}"), "--dry-run=server"))
		refused(release("web", chart), "--max-checkout-size")
	})

	It("the time, the memory and the result of rendering", func() {
		restartWebhook("--render-timeout=2s")
		publish(templated("2.0.0", endlessLoop), templated("3.0.0", `{{ $_ := repeat (int .Values.size) "x" }}`), templated("4.0.0", `# {{ repeat (int .Values.size) "x" }}`))
		refused(release("web", "chart: {version: 2.0.0}"), "more than 2s", "--render-timeout")
		// On a busy machine, a short time would run out before the memory does.
		Expect(webhook.Restart("--render-memory=128Mi")).To(Succeed())
		must(apply(release("web", fmt.Sprintf("{chart: {version: 3.0.0}, values: {size: %d}}", 32<<20)), "--dry-run=server"))
		refused(release("web", fmt.Sprintf("{chart: {version: 3.0.0}, values: {size: %d}}", 128<<20)), "more than 128Mi", "--render-memory")
		refused(release("web", fmt.Sprintf("{chart: {version: 4.0.0}, values: {size: %d}}", 8<<20)), "more than 8Mi")
	})

	It("addresses, also those that a name resolves to", func() {
		restartWebhook("--deny-cidrs=127.0.0.0/8,::1/128")
		refused(release("web", "chart: {repository: "+strings.Replace(repo.URL, "127.0.0.1", "localhost", 1)+"}"), "spec.chart.repository", "--deny-cidrs")
		Expect(repo.Requests("index.yaml")).To(BeZero())
	})
})
