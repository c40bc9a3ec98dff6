package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/testchart"
)

// folderOf writes files, and returns their folder.
func folderOf(files map[string]string) string {
	folder := GinkgoT().TempDir()
	for name, content := range files {
		Expect(os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o750)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600)).To(Succeed())
	}
	return folder
}

var _ = Describe("Commands on several releases", func() {
	BeforeEach(func() {
		for name, team := range map[string]string{"api": "a", "web": "a", "db": "b"} {
			labelled := release(name, "interval: 1h")
			labelled.Labels = map[string]string{"team": team}
			create(labelled)
			ready(name)
		}
	})

	It("print a status for programs", func() {
		var listed struct {
			Items []struct{ Name, Deployed, Ready string }
		}
		Expect(json.Unmarshal([]byte(run(0, "", "status", "-l", "team=a", "-o", "json")), &listed)).To(Succeed())
		Expect(fmt.Sprint(listed.Items)).To(Equal("[{api 1.0.0 True} {web 1.0.0 True}]"))
		var one struct{ Status v1.HelmReleaseStatus }
		Expect(yaml.Unmarshal([]byte(run(0, "", "status", "db", "-o", "yaml")), &one)).To(Succeed())
		Expect(one.Status.History).To(HaveLen(1))
		Expect(run(0, "", "status", "-l", "team=c", "-o", "json")).To(MatchJSON(`{"items": []}`))
	})

	It("act on those that are selected, and on no others", func() {
		Expect(run(1, "", "suspend", "-l", "")).To(ContainSubstring("--all"))
		Expect(run(1, "", "suspend", "-l", "team=c")).To(ContainSubstring("no HelmRelease with the labels team=c"))
		run(0, "", "suspend", "-l", "team=a")
		publish(app("1.1.0"))
		Expect(run(0, "", "sync", "--all")).To(containing("/api: passed over", "/db: app 1.1.0 is deployed"))
		Expect(revisions("web")()).To(Equal(once))
		Expect(run(0, "", "resume", "--all")).To(containing("/api: app 1.1.0", "/web: app 1.1.0"))
		run(0, "", "redeploy", "db")
		Expect(get("db").Status.History[0].Message).To(Equal("redeployToken changed"))
	})
})

var _ = Describe("helmward template", func() {
	const private = "{apiVersion: v1, kind: Secret, metadata: {name: private}, stringData: {values.yaml: 'message: hunter2-secret'}}\n---\n"
	BeforeEach(func() {
		publish(templated("1.0.0", `{apiVersion: v1, kind: Secret, metadata: {name: made}, stringData: {key: hunter2-chart}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: time}, data: {tokyo: {{ dateInZone "15" 0 "Asia/Tokyo" | quote }}}}`).With("values.yaml", "own: 1"))
	})

	It("prints objects and values as YAML, with secrets masked", func() {
		text := private + manifest("name: app", "releaseName: web, values: {plain: shown}, valuesFrom: [{secretKeyRef: {name: private}}]")
		objects := run(0, text, "template", "-f", "-", "--kubeconfig="+os.DevNull)
		Expect(objects).To(And(containing("message: '***'", "key: '***'", `tokyo: "09"`), Not(ContainSubstring("hunter"))))
		must(applyText(objects, "--dry-run=server"))
		Expect(run(0, text, "template", "-f", "-", "--values")).To(HaveSuffix("message: '***'\nplain: shown\n"))
		must(applyText(text))
		ready("web")
		Expect(run(0, "", "template", "web", "--all-values")).To(HaveSuffix("message: '***'\nown: 1\nplain: shown\n"))
		Expect(run(0, "", "template", "web")).To(And(ContainSubstring("name: made"), Not(ContainSubstring("hunter"))))
	})
})

var _ = Describe("Files for the commands", func() {
	It("may be a kustomization, whose generated names reach the release", func() {
		component := must(filepath.Abs("../../config/kustomize"))
		folder := folderOf(map[string]string{"values.yaml": "message: generated", "web.yaml": manifest("name: app", "valuesFrom: [{configMapKeyRef: {name: settings}}]")})
		Expect(os.WriteFile(filepath.Join(folder, "kustomization.yaml"), fmt.Appendf(nil,
			"resources: [web.yaml]\ncomponents: [%s]\nconfigMapGenerator: [{name: settings, files: [values.yaml]}]\n", must(filepath.Rel(folder, component))), 0o600)).To(Succeed())
		run(0, "", "validate", "-k", folder)
		Expect(run(0, "", "template", "-k", folder)).To(ContainSubstring("message: generated"))
		Expect(run(1, "", "diff", "-k", folder)).To(ContainSubstring("+  message: generated"))
		kubectl("apply", "-k", folder)
		ready("web")
		run(0, "", "diff", "-k", folder)
	})

	It("may hold a Secret that SOPS has encrypted", func() {
		publish(app("1.0.0"))
		text := fmt.Sprintf(`{apiVersion: helmward.io/v1, kind: HelmRelease, metadata: {name: web}, spec: {releaseName: web,
  chart: {repository: %q, name: app, version: 1.0.0}, valuesFrom: [{secretKeyRef: {name: private}}]}}`, repo.URL)
		files := text + "\n---\n{apiVersion: v1, kind: Secret, metadata: {name: private}, data: {values.yaml: 'ENC[AES256_GCM,data:x]'}, sops: {version: 3.9.0}}"
		Expect(run(0, files, "validate", "-f", "-")).To(ContainSubstring("private, which SOPS has encrypted"))
		kubectl("create", "secret", "generic", "private", "--from-literal=values.yaml=message: hidden")
		must(applyText(text))
		ready("web")
		Expect(run(0, files, "diff", "-f", "-")).To(containing("no upgrade", "SOPS"))
	})

	It("give annotations for GitHub, and may lie beside files that are no manifests", func() {
		folder := folderOf(map[string]string{".vscode/settings.json": "{\n// a comment\n\"a\": 1,\n\"b\": [}", "a,b.yaml": manifest("name: app, version: ^7", "")})
		Expect(run(1, "", "validate", "-f", folder, "-o", "github")).To(And(
			ContainSubstring("settings.json: skipped"), MatchRegexp(`(?m)^::error file=\S+/a%2Cb.yaml,line=\d+,title=HelmRelease \S+::spec.chart.version: `)))
	})
})

var _ = Describe("helmward diff against the cluster", func() {
	It("shows drift only with --live", func() {
		deploy("web")
		run(0, "", "diff", "web", "--live")
		kubectl("patch", "configmap/web", `--patch={"data":{"message":"edited"}}`)
		run(0, "", "diff", "web")
		Expect(run(1, "", "diff", "web", "--live")).To(containing("no upgrade", "-  message: edited", "+  message: default"))
		Expect(shown("web", "message")()).To(Equal("edited"))
	})

	It("shows only what changes of a subchart's CRDs", func() {
		withCRD := func(version, description string) testchart.Chart {
			sub := testchart.Chart{"Chart.yaml": "{apiVersion: v2, name: crds, version: 1.0.0}", "crds/widget.yaml": definition(namespace+".example.com", description)}
			return app(version).Including("charts/crds", sub)
		}
		publish(withCRD("1.0.0", "first"))
		text := manifest("name: app, version: 1.0.0", "releaseName: web, upgradeCRDs: true, values: {message: one}")
		must(applyText(text))
		ready("web")
		Expect(run(1, strings.Replace(text, "one", "two", 1), "diff", "-f", "-")).NotTo(ContainSubstring("CustomResourceDefinition"))
		publish(withCRD("1.1.0", "second"))
		Expect(run(1, strings.Replace(text, "1.0.0", "1.1.0", 1), "diff", "-f", "-")).
			To(And(MatchRegexp(`- +description: first\n\+ +description: second`), Not(ContainSubstring("+kind:"))))
	})
})

var _ = Describe("A tenant who may use a ChartSource but not read it", func() {
	It("gets answers from status and diff", func() {
		publish(app("2.0.0"))
		shared := chartSource("charts", "allowedNamespaces: {}")
		shared.Namespace = newNamespace()
		create(shared)
		DeferCleanup(cluster.Delete, ctx, shared)
		kubectl("create", "role", "tenant", "--verb=*", "--resource=helmreleases.helmward.io,secrets,configmaps")
		kubectl("create", "rolebinding", "tenant", "--role=tenant", "--user=tenant")
		as := "--kubeconfig=" + must(cluster.User("tenant"))
		text := fmt.Sprintf(`{apiVersion: helmward.io/v1, kind: HelmRelease, metadata: {name: web}, spec: {releaseName: web,
  chart: {sourceRef: {name: charts, namespace: %s}, name: app, version: 1.x}, values: {message: one}}}`, shared.Namespace)
		Expect(run(1, text, "diff", "-f", "-", as)).To(ContainSubstring("would install"))
		must(applyText(text))
		ready("web")
		Expect(run(0, "", "status", as)).To(MatchRegexp(`web +1.0.0 +1.0.0 +2.0.0 +True`))
		Expect(run(0, text, "diff", "-f", "-", as)).To(ContainSubstring("no upgrade"))
		Expect(run(2, text, "diff", "--live", "-f", "-", as)).To(ContainSubstring("--live needs the chart"))
		Expect(run(0, "", "diff", "web", as)).To(ContainSubstring("no upgrade"))
		Expect(run(1, strings.Replace(text, "one", "two", 1), "diff", "-f", "-", as)).To(containing("as the spec hash changes", "+    message: two"))
		withMap := strings.Replace(text, "values:", "valuesFrom: [{configMapKeyRef: {name: more}}], values:", 1)
		Expect(run(1, withMap+"\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: more}, data: {values.yaml: 'a: 1'}}", "diff", "-f", "-", as)).
			To(ContainSubstring("the files change ConfigMap"))
		Expect(run(2, strings.Replace(text, "1.x", "7.x", 1), "diff", "-f", "-", as)).To(ContainSubstring("no version of app matches"))
		Expect(revisions("web")()).To(Equal(once))
	})
})
