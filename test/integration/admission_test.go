package integration

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/testcerts"
	"github.com/helmward/helmward/test/testchart"
)

// manifest is a HelmRelease as a person writes it. chart and rest are YAML in flow style.
func manifest(chart, rest string) string {
	return fmt.Sprintf("apiVersion: helmward.io/v1\nkind: HelmRelease\nmetadata: {name: web}\nspec: {chart: {repository: %q, %s}, %s}\n", repo.URL, chart, rest)
}

var _ = Describe("Mutation", func() {
	It("adds the defaults, the finalizer and a hash that cannot be forged", func() {
		sent := release("web", `releaseName: ""`)
		sent.Annotations = map[string]string{v1.SpecHashAnnotation: "forged"}
		create(sent)
		Expect(sent.Spec).To(And(
			HaveField("ReleaseName", namespace+"-web"), HaveField("TargetNamespace", namespace), HaveField("StorageNamespace", namespace),
			HaveField("Timeout.IntVal", BeEquivalentTo(300)), HaveField("MaxHistory", HaveValue(BeEquivalentTo(10))), HaveField("Wait", HaveValue(BeTrue())),
		))
		Expect(sent.Finalizers).To(ConsistOf(v1.Finalizer))
		ready("web")
		Expect(sent.Annotations[v1.SpecHashAnnotation]).To(And(HavePrefix("v1:"), Equal(get("web").Status.SpecHash)))
	})

	It("rewrites nothing that was typed, so that a diff is empty", func() {
		typed := manifest("name: app", "timeout: 5m, interval: 90s, wait: false, maxHistory: 0, values: {gone: null, empty: {}}")
		must(applyText(typed, "--server-side"))
		ready("web")
		Expect(kubectl("get", "hr", "web", "-o", "jsonpath={.spec.timeout} {.spec.interval} {.spec.wait} {.spec.maxHistory} {.spec.values}")).
			To(Equal(`5m 90s false 0 {"empty":{},"gone":null}`))
		Expect(kubectlWith(typed, "diff", "--server-side", "-f", "-")).To(BeEmpty())
	})

	It("takes missing names from the old object, and keeps the hash", func() {
		deploy("web")
		before := get("web")
		must(kubectlWith(manifest("name: app, version: 1.x", "interval: 1s"), "replace", "-f", "-"))
		Expect(get("web")).To(And(HaveField("Spec", before.Spec), HaveField("Annotations", before.Annotations), HaveField("Finalizers", before.Finalizers)))
	})

	It("neither renders nor fetches for a spec that is sent again", func() {
		typed := manifest("name: app, version: 1.x", "interval: 1h, values: {message: same}")
		must(applyText(typed))
		ready("web")
		restartWebhook()
		asked := repo.Requests("index.yaml")
		for _, command := range [][]string{{"apply"}, {"apply", "--server-side"}, {"replace"}} {
			must(kubectlWith(typed, append(command, "-f", "-")...))
		}
		Expect(repo.Requests("index.yaml")).To(Equal(asked))
		Expect(scrape(webhook.Program)).To(ContainSubstring("helmward_render_duration_seconds_count 0\n"))
		edit("web", "values: {message: other}")
		Expect(scrape(webhook.Program)).To(ContainSubstring("helmward_render_duration_seconds_count 1\n"))
	})

	It("copes with generateName and with a name that is too long for Helm", func() {
		sent := release("")
		sent.GenerateName = strings.Repeat("long-", 11)
		create(sent)
		ready(sent.Name)
		edit(sent.Name, "values: {message: again}")
		Expect(get(sent.Name).Spec.ReleaseName).To(HaveLen(53))
		Eventually(revisions(get(sent.Name).Spec.ReleaseName)).Should(Equal("1 superseded, 2 deployed"))
	})
})

var _ = Describe("Validation", func() {
	DescribeTable("refuses", func(chart, rest string, parts ...string) {
		publish(testchart.New("beta", "2.0.0-rc.1"), testchart.New("lib", "1.0.0").With("Chart.yaml", "apiVersion: v2\nname: lib\nversion: 1.0.0\ntype: library\n"))
		create(valuesMap("settings", "a: [unclosed"))
		_, err := applyText(manifest(chart, rest))
		Expect(err).To(MatchError(containing(parts...)))
		Expect(exists("web", &v1.HelmRelease{})()).To(BeFalse())
	},
		Entry("an unmatched version", `name: app, version: "^7"`, "",
			`The HelmRelease "web" is invalid: spec.chart.version: Invalid value: "^7": no version of app matches; newest are 1.0.0`),
		Entry("a malformed version", "name: app, version: latest", "", "spec.chart.version", `"latest"`, "not a version or a range"),
		Entry("an unquoted 1.10", "name: app, version: 1.10", "", "spec.chart.version", "in quotes"),
		Entry("an unquoted token", "name: app", "redeployToken: 2", "spec.redeployToken: Invalid value: 2", "in quotes"),
		Entry("a namespace in capitals", "name: app", "targetNamespace: Shop", `is invalid: spec.targetNamespace: Invalid value: "Shop": must be at most 63 lower-case`),
		Entry("a patch that is a file name", "name: app", "postRenderers: [{kustomize: {patches: [{patch: patch.yaml}]}}]", "patches[0].patch", "files cannot be named"),
		Entry("a JSON patch for nothing", "name: app", "postRenderers: [{kustomize: {patches: [{patch: '[{op: remove, path: /a}]'}]}}]", "patches[0].target"),
		Entry("a label that cannot be one", "name: app", "commonMetadata: {labels: {team: 'a b'}}", "spec.commonMetadata.labels"),
		Entry("a malformed selector", "name: app", "driftDetection: {ignore: [{target: {name: '('}, paths: [/a]}]}", "spec.driftDetection.ignore[0].target"),
		Entry("a dependency on itself", "name: app", "dependsOn: [{name: web}]", "spec.dependsOn[0]", "cycle"),
		Entry("a range where only prereleases exist", `name: beta, version: "*"`, "", "spec.chart.version", "-0"),
		Entry("an unknown chart", "name: ap", "", "spec.chart.name", "nearest are app"),
		Entry("a library chart", "name: lib", "", "spec.chart.name", "library chart"),
		Entry("a missing Secret for credentials", "name: app, secretRef: {name: absent}", "", "spec.chart.secretRef.name", "absent"),
		Entry("a missing key", "name: app", "valuesFrom: [{configMapKeyRef: {name: settings, key: value.yaml}}]",
			"spec.valuesFrom[0].configMapKeyRef.key", "nearest are values.yaml"),
		Entry("values that are not YAML, even if optional", "name: app", "valuesFrom: [{configMapKeyRef: {name: settings, optional: true}}]",
			"spec.valuesFrom[0]", "not valid YAML"),
		Entry("a malformed targetPath", "name: app", `valuesFrom: [{configMapKeyRef: {name: settings}, targetPath: "a..b"}]`, "spec.valuesFrom[0].targetPath"),
		Entry("every problem at once", "name: ap", "valuesFrom: [{secretKeyRef: {name: one}}, {configMapKeyRef: {name: two}}]",
			"* spec.chart.name", "* spec.valuesFrom[0].secretKeyRef.name", "* spec.valuesFrom[1].configMapKeyRef.name"),
		Entry("two sources", "name: app, sourceRef: {name: charts}", "", "spec.chart", "exactly one"),
		Entry("an empty values reference", "name: app", "valuesFrom: [{}]", "spec.valuesFrom[0]", "exactly one"),
		Entry("an interval under a second", "name: app", "interval: 10ms", "spec.interval", "1s or more"),
		Entry("an interval that Go cannot parse", "name: app", "interval: 1d", `spec.interval: Invalid value: "1d"`, "1s or more"),
		Entry("a timeout of nothing", "name: app", "timeout: 0", "spec.timeout"),
		Entry("a timeout in words", "name: app", "timeout: soon", "spec.timeout", "such as 5m"),
		Entry("a release name that Helm would refuse", "name: app", "releaseName: Web_1", "spec.releaseName"),
		Entry("Helm 2", "name: app", "helmVersion: v2", "spec.helmVersion", "helm-2to3"),
	)

	It("refuses what is not a repository", func() {
		refused(release("web", "chart: {repository: "+repo.URL+"/nothing}"), "spec.chart.repository", "not a chart repository")
		refused(release("web", "chart: {repository: 'file:///etc'}"), "spec.chart.repository", "https://")
		repo.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
			_, err := w.Write([]byte("<!DOCTYPE html><title>Sign in</title>"))
			return err == nil
		})
		refused(release("web"), "spec.chart.repository", "it is a web page")
	})

	It("refuses a missing ChartSource, and warns of one that does not work", func() {
		refused(release("web", `chart: {repository: "", sourceRef: {name: charts}}`), "spec.chart.sourceRef.name", `"charts"`)
		Expect(apply(chartSource("charts", "url: "+repo.URL+"/nothing"))).To(containing("Warning: spec.url", "not a chart repository", "created"))
	})

	It("refuses wrong credentials without showing them, and takes mended ones at once", func() {
		repo.Intercept(chartrepo.BasicAuth("robot", "right-password"))
		put(secret("login", "username", "robot", "password", "wrong-password"))
		_, err := apply(release("web", "chart: {secretRef: {name: login}}"))
		Expect(err).To(MatchError(And(containing("spec.chart.secretRef.name", "401"), Not(ContainSubstring("-password")))))
		put(secret("login", "username", "robot", "password", "right-password"))
		deploy("web", "chart: {secretRef: {name: login}}")
		refused(release("anonymous"), "401")
	})

	It("refuses a second owner, also within one apply", func() {
		first := manifest("name: app", "releaseName: shared")
		_, err := applyText(first + "---\n" + strings.Replace(first, "name: web", "name: rival", 1))
		Expect(err).To(MatchError(containing("web created", "spec.releaseName", "HelmRelease "+namespace+"/web owns this release")))
		remove("web")
		deploy("rival", "releaseName: shared")
	})

	It("refuses a changed release name or namespace", func() {
		deploy("web")
		for _, field := range []string{"releaseName", "targetNamespace", "storageNamespace"} {
			Expect(tryEdit("web", field+": other")).To(MatchError(containing("spec."+field, "cannot change")))
		}
	})

	It("warns of the Tiller annotation and of a missing namespace", func() {
		sent := release("web", "targetNamespace: "+namespace+"-later")
		sent.Annotations = map[string]string{"helm.fluxcd.io/migrate": "true"}
		Expect(apply(sent)).To(containing("Warning: the annotation helm.fluxcd.io/migrate", "createNamespace", "created"))
	})

	It("warns of a null that kubectl has dropped", func() {
		// Older versions of kubectl keep nulls when they create an object, and drop them only from a change.
		must(applyText(manifest("name: app", "values: {port: 81}")))
		Expect(applyText(manifest("name: app", "values: {message: null, port: 80}"))).To(containing("Warning: spec.values.message", "--server-side"))
	})

	It("takes a renewed certificate without a restart", func() {
		other := testcerts.NewCA()
		Expect(webhook.Certify(other.Issue())).To(Succeed())
		servedBy := func(ca testcerts.Pair) error {
			connection, err := tls.Dial("tcp", webhook.Address, &tls.Config{RootCAs: ca.Pool()})
			if err != nil {
				return err
			}
			return connection.Close()
		}
		Eventually(servedBy).WithArguments(other).Should(Succeed())
		Expect(webhook.Certify(webhook.CA.Issue())).To(Succeed())
		Eventually(servedBy).WithArguments(webhook.CA).Should(Succeed())
	})
})

var _ = Describe("Admission is never why a cluster is stuck", func() {
	It("looks again before it refuses, and so does the reconciler", func() {
		deploy("web", "interval: 1h")
		publish(app("1.1.0"))
		edit("web", "chart: {version: 1.1.0}")
		Eventually(shown("web", "version")).Should(Equal("1.1.0"))
	})

	It("lets values, suspend and deletion through during an outage", func() {
		deploy("web")
		repo.Intercept(chartrepo.Status(http.StatusServiceUnavailable))
		restartWebhook()
		edit("web", "values: {message: edited}")
		Eventually(shown("web", "message")).Should(Equal("edited"))
		edit("web", "suspend: true")
		remove("web")
		Expect(revisions("web")()).To(BeEmpty())
	})

	It("does not let an old fault block another edit", func() {
		create(valuesMap("settings", "message: one"))
		deploy("web", "valuesFrom: [{configMapKeyRef: {name: settings}}]")
		Expect(cluster.Delete(ctx, valuesMap("settings", ""))).To(Succeed())
		edit("web", "values: {port: 80}")
		Expect(tryEdit("web", "valuesFrom: [{configMapKeyRef: {name: settings}}, {secretKeyRef: {name: absent}}]")).
			To(MatchError(And(ContainSubstring("spec.valuesFrom[1]"), Not(ContainSubstring("spec.valuesFrom[0]")))))
	})

	It("answers from the last good index, and refuses without one", func() {
		repo.Intercept(chartrepo.Status(http.StatusBadGateway))
		refused(release("web"), "spec.chart.repository", "unreachable", "502")
		repo.Intercept(nil)
		deploy("web")
		repo.Intercept(chartrepo.Status(http.StatusBadGateway))
		Eventually(func() (string, error) { return apply(release("second"), "--dry-run=server") }).Should(containing("last good answer", "created"))
	})

	It("admits an unreachable source with --on-unreachable=warn, and still refuses what it knows to be wrong", func() {
		restartWebhook("--on-unreachable=warn")
		repo.Intercept(chartrepo.Status(http.StatusServiceUnavailable))
		Expect(apply(release("web"))).To(containing("Warning", "admitted unchecked", "created"))
		notReady("web", v1.ReasonSourceUnreachable, "503")
		repo.Intercept(nil)
		ready("web")
		refused(release("other", "chart: {name: ap}"), "spec.chart.name")
	})

	It("answers in time, and finishes a slow fetch in the background", func() {
		answer := make(chan struct{})
		repo.Intercept(func(_ http.ResponseWriter, request *http.Request) bool {
			select {
			case <-answer:
			case <-request.Context().Done():
			}
			return false
		})
		refused(release("web"), "still being fetched", "apply again")
		close(answer)
		must(apply(release("web", "interval: 1h"), "--dry-run=server"))
		Expect(repo.Requests("index.yaml")).To(Equal(1))
	})

	It("only warns a GitOps engine's dry run of a missing reference", func() {
		sent := release("web", `{chart: {repository: "", sourceRef: {name: later}}, valuesFrom: [{secretKeyRef: {name: later}}]}`)
		for _, manager := range []string{"kustomize-controller", "argocd-controller"} {
			Expect(apply(sent, "--server-side", "--dry-run=server", "--field-manager="+manager)).
				To(containing("Warning: spec.chart.sourceRef", "Warning: spec.valuesFrom[0]"))
		}
		for _, flags := range [][]string{{"--field-manager=kustomize-controller"}, {"--dry-run=server"}} {
			_, err := apply(sent, append(flags, "--server-side")...)
			Expect(err).To(MatchError(ContainSubstring("spec.valuesFrom[0]")))
		}
	})

	It("fails closed for a change of spec, but not for a label or a deletion", func() {
		deploy("web")
		webhook.Kill()
		DeferCleanup(func() { Expect(webhook.Restart()).To(Succeed()) })
		Expect(tryEdit("web", "values: {message: unchecked}")).To(MatchError(ContainSubstring("failed calling webhook")))
		kubectl("label", "hr", "web", "team=shop")
		create(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "not-ours"}})
		remove("web")
		Expect(revisions("web")()).To(BeEmpty())
	})
})

var _ = Describe("kubectl", func() {
	It("explains, waits and lists", func() {
		must(apply(release("web")))
		kubectl("wait", "--for=condition=Ready", "hwr/web")
		Expect(kubectl("get", "hr")).To(MatchRegexp(`NAME +RELEASE +VERSION +READY +HEALTHY +DRIFTED +PENDING +MESSAGE +AGE\nweb +web +1.0.0 +True +True +app 1.0.0 is deployed as revision 1`))
		Eventually(func() (string, error) { return kubectlWith("", "explain", "helmrelease.spec.chart.version") }).Should(ContainSubstring("semver range"))
	})
})
