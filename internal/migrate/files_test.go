package migrate

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// checkout writes files into a new working folder.
func checkout(t *testing.T, files map[string]string, saved func(string) string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range files {
		NewWithT(t).Expect(os.MkdirAll(filepath.Dir(name), 0o750)).To(Succeed())
		NewWithT(t).Expect(os.WriteFile(name, []byte(saved(content)), 0o600)).To(Succeed())
	}
}

func asWritten(text string) string { return text }

func convertFolder(t *testing.T, folder string) Result {
	t.Helper()
	result, err := FromFiles(nil, []string{folder}, nil, "fallback")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return result
}

func applies(name, path, rest string) string {
	return "---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: " + name + ", namespace: flux-system}\n" +
		"spec:\n  path: " + path + "\n  sourceRef: {kind: GitRepository, name: flux-system}\n" + rest
}

func withoutNamespace(text string) string {
	return strings.ReplaceAll(text, ", namespace: shop", "")
}

// fleet is a repository with two clusters. Each starts Flux with a variable, which the paths and the values use.
func fleet() map[string]string {
	files := map[string]string{
		".vscode/settings.json":         "{\n  // a comment\n  \"a\": 1,\n}\n",
		"charts/own/Chart.yaml":         "apiVersion: v2\nname: own\n",
		"charts/own/templates/hr.yaml":  "apiVersion: helm.toolkit.fluxcd.io/v2\n{{ include \"a\" . }}\nkind: [\n",
		"apps/base/kustomization.yaml":  "resources: [web.yaml, 'https://example.invalid/all.yaml']\npatches: [{path: remote.yaml}]\n",
		"apps/base/remote.yaml":         "apiVersion: apps/v1\nkind: DaemonSet\nmetadata: {name: far}\n",
		"apps/base/web.yaml":            withoutNamespace(repository + flux(fluxChart+", novel: 1, values: {stage: '${STAGE}', literal: '$${STAGE}'}")),
		"apps/prod/kustomization.yaml":  "resources: [../base]\npatches: [{path: more.yaml}]\n",
		"apps/prod/more.yaml":           withoutNamespace(flux("values: {replicas: 3}")),
		"apps/stage/kustomization.yaml": "resources: [../base]\n",
	}
	for _, stage := range []string{"prod", "stage"} {
		files["clusters/"+stage+"/flux-system/kustomization.yaml"] = "resources: [sync.yaml]\n"
		files["clusters/"+stage+"/flux-system/sync.yaml"] = applies("flux-system", "./clusters/"+stage, "  postBuild: {substitute: {STAGE: "+stage+"}}\n")
		files["clusters/"+stage+"/apps.yaml"] = applies("apps", "./apps/${STAGE}", `  targetNamespace: shop
  postBuild: {substitute: {STAGE: "${STAGE}"}}
  patches:
    - target: {kind: HelmRelease}
      patch: |
        apiVersion: helm.toolkit.fluxcd.io/v2
        kind: HelmRelease
        metadata: {name: any}
        spec: {upgrade: {crds: CreateReplace, remediation: {retries: 2}}}
`)
	}
	return files
}

func TestAClusterIsReadAsFluxAppliesIt(t *testing.T) {
	for name, saved := range map[string]func(string) string{
		"clean":        asWritten,
		"from Windows": func(text string) string { return "\ufeff# a comment\r\n" + strings.ReplaceAll(text, "\n", "\r\n") },
	} {
		t.Run(name, func(t *testing.T) {
			checkout(t, fleet(), saved)
			g, result := NewWithT(t), convertFolder(t, "clusters/prod")
			g.Expect(result.Failed).To(BeZero(), "%s", result.Notes)
			g.Expect(result.Releases).To(HaveExactElements(HaveField("Namespace", "shop")))
			expectFields(t, result.Releases[0].Spec, "values: {stage: prod, literal: '${STAGE}', replicas: 3}, upgradeCRDs: true, "+
				"rollback: {enable: true, retry: true, maxRetries: 2, wait: true}")
			g.Expect(result.Notes).To(ContainElements(
				MatchRegexp(`^apps/base/web.yaml:1[12]: HelmRelease shop/web: spec.novel: not carried`), ContainSubstring("remote resources were not fetched")))
		})
	}
}

func TestTwoClustersThatDifferAreNotMixed(t *testing.T) {
	checkout(t, fleet(), asWritten)
	g, result := NewWithT(t), convertFolder(t, ".")
	g.Expect(result.Releases).To(BeEmpty())
	g.Expect(result.Failed).To(Equal(1), "%s", result.Notes)
	g.Expect(result.Notes).To(ContainElements(ContainSubstring("one cluster's folder at a time"),
		".vscode/settings.json: skipped, as it is no manifest", "charts/own/templates/hr.yaml: skipped, as it is no manifest"))
}

func TestWhatCannotBeReadIsNoSuccess(t *testing.T) {
	bomb := "a: &a [x, x, x, x, x, x, x, x, x]\n"
	for _, level := range "bcdefghij" {
		bomb += string(level) + ": &" + string(level) + " [" + strings.Repeat("*"+string(level-1)+", ", 9) + "]\n"
	}
	for note, changed := range map[string]map[string]string{
		"broken.yaml:3: not valid YAML": {"clusters/prod/broken.yaml": "apiVersion: helm.toolkit.fluxcd.io/v2\na:\n\tb: c\n"},
		"first document is empty":       {"apps/prod/kustomization.yaml": "---\n# a comment\n---\nresources: [../base]\n"},
		"UTF-16":                        {"apps/base/web.yaml": "\xff\xfea\x00:\x00"},
		"(the content is not shown)":    {"apps/prod/kustomization.yaml": "secretGenerator: [{name: a, literals: [b=hunter2, c]}]\n"},
		"absent.yaml":                   {"apps/prod/kustomization.yaml": "resources: [absent.yaml]\n"},
		"with its aliases written out":  {"apps/base/web.yaml": bomb},
		"its path has a variable":       {"clusters/prod/flux-system/sync.yaml": applies("flux-system", "./clusters/prod", "")},
	} {
		files := fleet()
		maps.Copy(files, changed)
		checkout(t, files, asWritten)
		NewWithT(t).Expect(convertFolder(t, "clusters/prod")).To(And(HaveField("Failed", 1), HaveField("Notes", ContainElement(ContainSubstring(note)))))
	}
}

func TestAVariableFromASecretIsNeverPrinted(t *testing.T) {
	checkout(t, map[string]string{
		"cluster/apps.yaml": applies("apps", "./apps", "  postBuild: {substituteFrom: [{kind: ConfigMap, name: plain}, {kind: Secret, name: private}]}\n") +
			"---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: plain, namespace: flux-system}, data: {HOST: example.com}}\n" +
			"---\n{apiVersion: v1, kind: Secret, metadata: {name: private, namespace: flux-system}, stringData: {PASSWORD: hunter2}}\n",
		"apps/web.yaml": repository + flux(fluxChart+", values: {host: '${HOST}', password: '${PASSWORD/./-}', shell: '$${HOME}'}"),
	}, asWritten)
	result := convertFolder(t, ".")
	expectFields(t, result.Releases[0].Spec, "values: {host: example.com, password: '${PASSWORD/./-}', shell: '$${HOME}'}")
	NewWithT(t).Expect(result.Notes).To(ContainElement(ContainSubstring("the variables PASSWORD stay")))
}

func TestPatternsOfAnApplicationAreExpanded(t *testing.T) {
	checkout(t, map[string]string{
		"argo/web.yaml":            argo("source: {repoURL: 'https://git.example.com/all', path: charts/app, helm: {valueFiles: ['env/**/*.yaml']}}"),
		"charts/app/Chart.yaml":    "name: app\n",
		"charts/app/env/a.yaml":    "a: 1\n",
		"charts/app/env/eu/b.yaml": "b: 1\n",
	}, asWritten)
	expectFields(t, convertFolder(t, "argo").Releases[0].Spec, "valuesFrom: [{chartFileRef: {path: env/a.yaml}}, {chartFileRef: {path: env/eu/b.yaml}}]")
}

func TestAFolderThatIsCommentedOutIsNotConverted(t *testing.T) {
	checkout(t, map[string]string{
		"cluster/apps.yaml":           applies("apps", "./apps", ""),
		"apps/kustomization.yaml":     "resources:\n  # - web\n",
		"apps/web/kustomization.yaml": "resources: [web.yaml]\n",
		"apps/web/web.yaml":           repository + flux(fluxChart),
	}, asWritten)
	NewWithT(t).Expect(convertFolder(t, ".")).To(And(HaveField("Releases", BeEmpty()), HaveField("Notes", ContainElement(HavePrefix("apps/web: skipped")))))
}

func TestVariablesAreNeitherLostNorPutInTwice(t *testing.T) {
	g := NewWithT(t)
	checkout(t, fleet(), asWritten)
	g.Expect(convertFolder(t, "clusters/prod").Releases).
		To(HaveExactElements(HaveField("Annotations", HaveKeyWithValue("kustomize.toolkit.fluxcd.io/substitute", "disabled"))))
	g.Expect(convertFolder(t, "apps/stage").Notes).To(ContainElement(ContainSubstring("it has ${...}, which stays as it is written")))
}
