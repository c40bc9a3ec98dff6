package integration

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/gitserver"
	"github.com/helmward/helmward/test/testbed"
)

// run returns all that a command of Helmward's prints, after checking its exit code.
func run(code int, stdin string, args ...string) string {
	GinkgoHelper()
	output, err := cluster.Helmward(stdin, append(args, "--namespace", namespace)...)
	got := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	}
	Expect(got).To(Equal(code), output)
	return output
}

var _ = Describe("helmward validate", func() {
	validate := func(code int, stdin string, flags ...string) string {
		GinkgoHelper()
		return run(code, stdin, append([]string{"validate", "--kubeconfig=" + os.DevNull}, flags...)...)
	}
	bundle := func(version, values string) string {
		return fmt.Sprintf(`apiVersion: helmward.io/v1
kind: HelmRelease
metadata: {name: web}
spec:
  chart:
    sourceRef: {name: charts}
    name: app
    version: %s
  valuesFrom:
    - secretKeyRef: {name: private}
  values:
    %s
---
apiVersion: helmward.io/v1
kind: ChartSource
metadata: {name: charts}
spec: {url: %q}
---
apiVersion: v1
kind: Secret
metadata: {name: private}
stringData: {values.yaml: "owner: me"}
---
apiVersion: helmward.io/v1
kind: HelmReleasePolicy
metadata: {name: small}
spec: {validations: [{expression: "values.replicas < 10", message: too many}]}
`, version, values, repo.URL)
	}
	BeforeEach(func() {
		publish(app("1.0.0").With("values.schema.json", `{"required": ["owner"], "properties": {"replicas": {"type": "integer"}}}`))
	})

	It("fails on a warning only with --strict, and says where lookup has found nothing", func() {
		publish(app("1.0.0").With("templates/peek.yaml", `{{ $_ := lookup "v1" "Secret" "a" "b" }}`))
		Expect(validate(0, asJSON(release("web")), "-f", "-", "--strict")).To(ContainSubstring("not checked: what lookup finds for HelmRelease"))
		idle := asJSON(release("web", "rollback: {retry: true}"))
		Expect(validate(0, idle, "-f", "-")).To(containing("warning", "spec.retry.enable"))
		Expect(validate(1, idle, "-f", "-", "--strict", "-o", "json")).To(containing(`"valid": false`, `"unchecked"`))
	})

	It("takes sources, Secrets and policies from the files, however those were saved", func() {
		Expect(validate(0, bundle("1.x", "replicas: 2"), "-f", "-")).To(MatchRegexp("^not checked: .*immutable.*\nobjects checked: 3, errors: 0, warnings: 0\n$"))
		folder := GinkgoT().TempDir()
		saved := "\ufeff# a comment\r\n---\r\n" + strings.ReplaceAll(bundle("1.x", "replicas: 20"), "\n", "\r\n") + "---\r\n---\r\nunrelated: true\r\n"
		Expect(os.WriteFile(filepath.Join(folder, "web.yaml"), []byte(saved), 0o600)).To(Succeed())
		Expect(validate(1, "", "-f", folder)).To(containing("web.yaml:6: error: HelmRelease "+namespace+"/web: spec: Forbidden: policy small", "too many"))
	})

	DescribeTable("gives the line and the field of", func(version, values string, line int, field string) {
		var report struct {
			Valid    bool
			Findings []struct {
				Line  int
				Field string
			}
		}
		Expect(json.Unmarshal([]byte(validate(1, bundle(version, values), "-f", "-", "-o", "json")), &report)).To(Succeed())
		Expect(report.Valid).To(BeFalse())
		Expect(report.Findings).To(ConsistOf(And(HaveField("Line", line), HaveField("Field", field))))
	},
		Entry("an unmatched version", "^7", "replicas: 2", 8, "spec.chart.version"),
		Entry("an unquoted one", "1.10", "replicas: 2", 8, "spec.chart.version"),
		Entry("a value against the schema", "1.x", "replicas: two", 12, "spec.values.replicas"),
		Entry("an unknown field", "1.x\n    release: 1.x", "replicas: 2", 9, "spec.chart.release"),
		Entry("a rule of the CRD", "1.x\n    repository: https://charts.example.com", "replicas: 2", 5, "spec.chart"),
	)

	It("does not pass over a mistyped apiVersion", func() {
		for _, typed := range []string{"helmward.io", "helmward.com/v1"} {
			Expect(validate(1, strings.Replace(manifest("name: app", ""), "helmward.io/v1", typed, 1), "-f", "-")).To(ContainSubstring("apiVersion"))
		}
	})

	It("says what the webhook says", func() {
		text := manifest("name: ap", "valuesFrom: [{secretKeyRef: {name: absent}}]")
		_, refusal := applyText(text)
		output := validate(1, text, "-f", "-")
		for _, line := range strings.Split(refusal.Error(), "\n* ")[1:] {
			Expect(output).To(ContainSubstring(line))
		}
		Expect(output).To(ContainSubstring("errors: 2"))
	})

	It("exits with 2 when it cannot run", func() {
		Expect(validate(2, "a: 1\nb: [\n", "-f", "-")).To(MatchRegexp(`:\d+`))
		validate(2, "", "-f", "absent.yaml")
		validate(2, "", "--no-such-flag")
		repo.Intercept(chartrepo.Status(http.StatusBadGateway))
		Expect(validate(2, manifest("name: app", ""), "-f", "-")).To(ContainSubstring("502"))
	})
})

var _ = Describe("helmward diff", func() {
	diff := func(code int, text string, flags ...string) string {
		GinkgoHelper()
		return run(code, text, append([]string{"diff", "-f", "-"}, flags...)...)
	}

	It("says whether and why a release would be upgraded, as then happens", func() {
		publish(app("1.1.0"))
		first := manifest("name: app, version: 1.0.0", "releaseName: web, interval: 1s, values: {message: one}")
		Expect(diff(1, first)).To(containing("would install: chart app 1.0.0", "+kind: ConfigMap"))
		must(applyText(first))
		ready("web")
		Expect(diff(0, manifest("name: app, version: ~1.0", "timeout: 1m, values: {message: 'one'}"))).To(Equal(namespace + "/web: no upgrade: app 1.0.0 is deployed as revision 1\n"))
		Expect(diff(1, manifest("name: app, version: 1.x", "values: {message: one}"), "--color=always")).
			To(containing("as the chart digest changes: chart 1.0.0 to 1.1.0", "\x1b[31m-  version: 1.0.0", "\x1b[32m+  version: 1.1.0"))
		second := strings.Replace(first, "one", "two", 1)
		Expect(diff(1, second)).To(containing("as the spec hash changes: values changed: message", "-  message: one\n", "+  message: two\n"))
		Expect(diff(2, manifest("name: app, version: ^7", ""))).To(ContainSubstring("spec.chart.version"))
		Expect(revisions("web")()).To(Equal(once))
		must(applyText(second))
		explained("web", v1.CauseSpecChanged, "values changed: message")
	})

	It("drops what the file no longer says, and keeps what others have set", func() {
		plain := manifest("name: app", "releaseName: web, values: {message: one}")
		must(applyText(plain, "--server-side"))
		ready("web")
		run(0, "", "redeploy", "web")
		Expect(diff(0, plain)).To(ContainSubstring("no upgrade"))
		must(applyText(strings.Replace(plain, "values:", "suspend: true, values:", 1), "--server-side"))
		Expect(diff(1, strings.Replace(plain, "one", "two", 1))).To(ContainSubstring("values changed: message"))
		Expect(diff(0, "{apiVersion: v1, kind: ConfigMap, metadata: {name: unrelated}}")).To(ContainSubstring("no HelmRelease"))
	})

	It("does not vouch for a source that it cannot reach, and shows CRDs that are upgraded", func() {
		group := namespace + ".example.com"
		publish(app("1.0.0").With("crds/widget.yaml", definition(group, "first")))
		text := manifest("name: app", "releaseName: web, interval: 1h, upgradeCRDs: true")
		must(applyText(text))
		ready("web")
		publish(app("1.0.0").With("crds/widget.yaml", definition(group, "second")))
		Expect(diff(1, text)).To(MatchRegexp(`- +description: first\n\+ +description: second`))
		repo.Intercept(chartrepo.Status(http.StatusBadGateway))
		Expect(diff(2, text)).To(ContainSubstring("502"))
	})

	It("finds the releases that a changed Secret would upgrade, and masks it on both sides", func() {
		publish(templated("1.0.0", "{apiVersion: v1, kind: Secret, metadata: {name: made}, stringData: {same: hunter2-chart, derived: {{ .Values.message | sha1sum | quote }}}}"))
		create(secret("private", "values.yaml", "message: hunter2-old"))
		deploy("web", "valuesFrom: [{secretKeyRef: {name: private}}]")
		output := diff(1, "{apiVersion: v1, kind: Secret, metadata: {name: private}, stringData: {values.yaml: 'message: hunter2-new'}}")
		Expect(output).To(And(containing("values changed: message", "-  derived: '*** (before)'", "+  derived: '*** (after)'", "+  message: ***"), Not(ContainSubstring("hunter"))))
	})
})

var _ = Describe("The commands for releases", func() {
	It("list versions, and show a history and what blocks", func() {
		publish(app("1.1.0"), app("2.0.0"))
		deploy("web", "chart: {version: 1.0.0}")
		edit("web", failsLate)
		stalled("web")
		Expect(run(0, "", "status")).To(MatchRegexp(`DEPLOYED +IN RANGE +NEWEST +READY.*\n\S+ +web +1.0.0 +1.0.0 +2.0.0 +False +\S+ +- +revision 2 failed`))
		Expect(run(0, "", "status", "web")).To(MatchRegexp(`(?s)Blocked by: +UpgradeFailed.*\n2 .* failed +1.0.0 +SpecChanged +values changed: extra; failed: .*\n1 .* Install +chart app 1.0.0`))
		Expect(run(1, "", "status", "absent")).To(ContainSubstring("not found"))
	})

	It("act, and wait for the result", func() {
		deploy("web", "{interval: 1h, chart: {version: 1.0.0}}")
		Expect(run(0, "", "sync", "web")).To(ContainSubstring("revision 1"))
		publish(app("1.0.0").With("values.yaml", "message: republished"))
		Expect(run(0, "", "sync", "web")).To(HaveSuffix("is deployed as revision 2\n"))
		Expect(run(0, "", "redeploy", "web")).To(HaveSuffix("is deployed as revision 3\n"))
		Expect(run(0, "", "suspend", "web")).To(ContainSubstring("suspended"))
		Expect(run(1, "", "sync", "web")).To(ContainSubstring("helmward resume web"))
		edit("web", "values: {claim: data}")
		Expect(run(1, "", "resume", "web", "--timeout=2s")).To(containing("waiting for PersistentVolumeClaim", "gave up waiting"))
		bind("data")
		Expect(run(0, "", "resume", "web")).To(HaveSuffix("is deployed as revision 4\n"))
		repo.Intercept(chartrepo.Status(http.StatusBadGateway))
		Expect(run(1, "", "sync", "web")).To(ContainSubstring("502"))
	})

	It("work as a plugin of kubectl, and complete names", func() {
		deploy("web")
		folder := GinkgoT().TempDir()
		Expect(os.Symlink(filepath.Join(cluster.Root, "bin", "helmward"), filepath.Join(folder, "kubectl-helmward"))).To(Succeed())
		GinkgoT().Setenv("PATH", folder)
		Expect(cluster.Kubectl("", "helmward", "status", "-n", namespace)).To(ContainSubstring("is deployed as revision 1"))
		Expect(cluster.Kubectl("", "helmward", "sync", "--help")).To(ContainSubstring("kubectl helmward sync (NAME"))
		Expect(cluster.Helmward("", "__complete", "sync", "-n", namespace, "")).To(HavePrefix("web\n"))
	})
})

var _ = Describe("The old helm-operator's command line", func() {
	It("starts the reconciler, which then refreshes Git on request, but not too often", func() {
		instead()
		server, listen := gitserver.Start(GinkgoT().TempDir(), nil), testbed.FreeAddress()
		DeferCleanup(server.Close)
		server.Commit(app("1.0.0"))
		server.Git("branch", "master")
		server.Commit(app("2.0.0"))
		old := must(cluster.Run("--workers", "2", "--allow-namespace="+namespace, "--charts-sync-interval=3m", "--git-poll-interval=1h", "--git-timeout=20s",
			"--git-default-ref=master", "--update-chart-deps=true", "--log-format=fmt", "--log-release-diffs=true", "--enabled-helm-versions=v3",
			"--status-update-interval=30s", "--tiller-namespace=kube-system", "--tiller-tls-enable", "--listen="+listen))
		DeferCleanup(old.Kill)
		Expect(old.Log()).To(containing("--status-update-interval", "--tiller-namespace"))
		deploy("web", `{interval: null, chart: {repository: "", name: "", version: "", path: ., git: `+server.URL+`}}`)
		Expect(shown("web", "version")()).To(Equal("1.0.0"))
		refresh := func() int { return syncGit(listen) }
		server.Git("branch", "--force", "master", "main")
		Expect(refresh()).To(Equal(http.StatusOK))
		Eventually(shown("web", "version")).Should(Equal("2.0.0"))
		Expect(old.Log()).To(ContainSubstring(`+  version: 2.0.0`))
		Eventually(refresh).Should(Equal(http.StatusTooManyRequests))
		server.Commit(app("3.0.0"))
		server.Git("branch", "--force", "master", "main")
		refresh()
		Eventually(shown("web", "version")).Should(Equal("3.0.0"))
	})
})
