package migrate

import (
	"io"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/documents"
)

const (
	commit = "0123456789abcdef0123456789abcdef01234567"

	oldChart  = "helmVersion: v3, chart: {repository: 'https://charts.example.com', name: app, version: 1.0.0}"
	fluxChart = "chart: {spec: {chart: app, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}"
	gitSpec   = "chart: {spec: {chart: ./charts/app, reconcileStrategy: Revision, sourceRef: {kind: GitRepository, name: charts}}}"
	ociSpec   = "chartRef: {kind: OCIRepository, name: charts}"
)

func manifest(apiVersion, kind, name, spec string, rest ...string) string {
	return "---\napiVersion: " + apiVersion + "\nkind: " + kind + "\nmetadata: {name: " + name + ", namespace: shop}\nspec: {" + spec + "}\n" + strings.Join(rest, "\n") + "\n"
}

func old(spec string, rest ...string) string {
	return manifest("helm.fluxcd.io/v1", kindRelease, "web", spec, rest...)
}

func flux(spec string, rest ...string) string {
	return manifest("helm.toolkit.fluxcd.io/v2", kindRelease, "web", spec, rest...)
}

func fluxSource(kind, spec string, rest ...string) string {
	url := map[string]string{kindHelmRepository: "https://charts.example.com", kindGitRepository: "https://git.example.com/all", kindOCIRepository: "oci://registry.example.com/charts/app"}[kind]
	return manifest("source.toolkit.fluxcd.io/v1", kind, "charts", "url: '"+url+"', "+spec, rest...)
}

var repository = fluxSource(kindHelmRepository, "")

func run(t *testing.T, input string) Result {
	t.Helper()
	found, err := documents.Read(strings.NewReader(input), nil, "-")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	result := FromDocuments(found, "fallback")
	result.Notes = slices.DeleteFunc(result.Notes, func(note string) bool { return strings.HasPrefix(note, "files do not show which Helm") })
	return result
}

// expectFields compares the top-level fields that wanted has. A null is a field that must be absent.
func expectFields[T any](t *testing.T, spec T, wanted string) {
	t.Helper()
	g := NewWithT(t)
	var actual, expected map[string]any
	encoded, err := yaml.Marshal(spec)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(yaml.Unmarshal(encoded, &actual)).To(Succeed())
	g.Expect(yaml.Unmarshal([]byte("{"+wanted+"}"), &expected)).To(Succeed())
	for key, value := range expected {
		g.Expect(map[string]any{key: actual[key]}).To(Equal(map[string]any{key: value}))
	}
}

func saying(parts []string) OmegaMatcher {
	var matchers []OmegaMatcher
	for _, part := range parts {
		matchers = append(matchers, ContainSubstring(part))
	}
	return ConsistOf(matchers)
}

func TestReleases(t *testing.T) {
	const login = "repositories.yaml is not carried"
	for _, c := range []struct {
		why, input, spec string
		notes            []string
	}{
		{"the operator prefixes its namespace, and does not wait", old(oldChart),
			"releaseName: shop-web, targetNamespace: shop, storageNamespace: shop, wait: false, maxHistory: 10", []string{login}},
		{"the operator stores in the target", old(oldChart + ", targetNamespace: edge"), "releaseName: shop-edge-web, storageNamespace: edge", []string{login}},
		{"the operator waits for a rollback, and 0 retries are no limit", old(oldChart + ", rollback: {enable: true, maxRetries: 0, timeout: 0}"),
			"wait: true, rollback: {enable: true, maxRetries: 0}", []string{login, "spec.rollback.timeout: not carried"}},
		{"the operator's Git wins, and its status pins", old("chart: {git: 'git@git.example.com:all', path: ., name: app}", "status: {releaseName: live, revision: "+commit+"}"),
			"releaseName: live, chart: {git: 'git@git.example.com:all', path: ., ref: " + commit + "}",
			[]string{"meant Helm 2", `back to "master"`, "SSH key", "spec.chart.name: not carried"}},
		{"Flux has no prefix, keeps 5, waits for Jobs and never retries", flux(fluxChart) + repository,
			"releaseName: web, targetNamespace: shop, storageNamespace: shop, wait: true, waitForJobs: true, maxHistory: 5, rollback: null", nil},
		{"Flux's first API kept 10", strings.Replace(flux(fluxChart), "/v2", "/v2beta1", 1) + repository, "maxHistory: 10", nil},
		{"Flux stores beside the HelmRelease", flux(fluxChart+", targetNamespace: edge") + repository, "releaseName: edge-web, storageNamespace: shop", nil},
		{"Flux shortens a long name", flux(fluxChart+", releaseName: release-name-with-very-long-name-which-is-longer-than-53-characters") + repository,
			"releaseName: release-name-with-very-long-name-which-i-788ca0d0d7b0", nil},
		{"status knows where the release is", flux(fluxChart, "status: {storageNamespace: vault, history: [{name: web, namespace: shop}]}") + repository,
			"storageNamespace: vault", []string{"the release has vault"}},
		{"a range is pinned to what is deployed, not to what failed",
			flux(strings.Replace(fluxChart, "1.0.0", "1.x, valuesFiles: [values.yaml, prod.yaml]", 1)+", valuesFrom: [{kind: Secret, name: s, valuesKey: k, targetPath: a.b}]",
				"status: {history: [{status: failed, chartVersion: 1.3.0+2}, {status: deployed, chartVersion: 1.2.0+1}]}") + repository,
			"chart: {sourceRef: {name: charts}, name: app, version: 1.2.0}, valuesFrom: [{chartFileRef: {path: prod.yaml}}, {secretKeyRef: {name: s, key: k}, targetPath: a.b}]",
			[]string{"pinned to the deployed version 1.2.0", "literal string"}},
		{"negative retries are no limit, and timeouts are inherited", flux(fluxChart+", timeout: 9m, upgrade: {remediation: {retries: -1}}, test: {enable: true}") + repository,
			"timeout: 9m0s, rollback: {enable: true, retry: true, maxRetries: 0, wait: true, timeout: 9m0s}, test: {enable: true, cleanup: false, timeout: 9m0s}", nil},
		{"0 retries may still roll back", flux(fluxChart+", upgrade: {remediation: {retries: 0, remediateLastFailure: true}}") + repository, "rollback: {enable: true, wait: true}", nil},
		{"settings for upgrades win", flux(fluxChart+", install: {disableWait: true, crds: CreateReplace}, upgrade: {crds: CreateReplace, preserveValues: true}") + repository,
			"wait: true, upgradeCRDs: true, resetValues: false", []string{"spec.install.disableWait: not carried"}},
		{"unheard-of fields are listed at any depth",
			flux(fluxChart+", novel: {a: false}, blank: {}, install: {}, dependsOn: [{name: db, readyExpr: x}], driftDetection: {mode: enabled, novel: 1}, values: {novel: null}") + repository,
			"dependsOn: [{name: db}], driftDetection: {mode: correct}, values: {novel: null}",
			[]string{"<stdin>:5: HelmRelease shop/web: spec.novel.a: not carried", "spec.blank:", "spec.dependsOn[0].readyExpr:", "spec.driftDetection.novel:"}},
		{"older patches become plain ones",
			flux(fluxChart+", postRenderers: [{kustomize: {patchesJson6902: [{target: {kind: Job}, patch: [{op: remove, path: /a}]}], patchesStrategicMerge: [{kind: Job}]}}]") + repository,
			`postRenderers: [{kustomize: {patches: [{patch: '{"kind":"Job"}'}, {patch: '[{"op":"remove","path":"/a"}]', target: {kind: Job}}]}, includeHooks: true}]`, []string{"hooks"}},
		{"hooks stay alone if Flux was told so", flux(fluxChart+", postRenderStrategy: nohooks, postRenderers: [{kustomize: {images: [{name: a}]}}]") + repository,
			"postRenderers: [{kustomize: {images: [{name: a}]}}]", nil},
		{"the operator's numbers may be in quotes", old(oldChart + `, timeout: "300", maxHistory: "3", wait: "true", rollback: {maxRetries: "2", timeout: 5m}`),
			"timeout: 300, maxHistory: 3, wait: true, rollback: {maxRetries: 2, timeout: 5m0s}", []string{login}},
		{"retries in place are without end", flux(fluxChart+", upgrade: {strategy: {name: RetryOnFailure}}") + repository, "retry: {enable: true, maxRetries: 0}, rollback: null", nil},
		{"an install has its own retries and timeout", flux(fluxChart+", install: {timeout: 20m, remediation: {retries: 3}}") + repository,
			"retry: {enable: true, maxRetries: 3}, installTimeout: 20m0s, timeout: null", []string{"also hold for an upgrade"}},
		{"health rules, ownership and the apply method are carried",
			flux(fluxChart+", healthCheckExprs: [{apiVersion: a/v1, kind: B, current: status.ok}], upgrade: {serverSideApply: enabled}") + repository,
			"healthCheckExprs: [{apiVersion: a/v1, kind: B, current: status.ok}], takeOwnership: true, applyMethod: ServerSide", nil},
		{"ownership may be off", flux(fluxChart+", install: {disableTakeOwnership: true}, upgrade: {disableTakeOwnership: true}") + repository, "takeOwnership: null", nil},
		{"a digest wins over a tag", flux(ociSpec) + fluxSource(kindOCIRepository, "ref: {tag: 1.0.0, digest: 'sha256:ab'}"), "chart: {sourceRef: {name: charts}, name: app, ref: 'sha256:ab'}", nil},
		{"a moving tag is followed", flux(ociSpec) + fluxSource(kindOCIRepository, ""), "chart: {sourceRef: {name: charts}, name: app, ref: latest}", nil},
		{"a range of Git tags is followed", flux(gitSpec) + fluxSource(kindGitRepository, "ref: {semver: 1.x}"),
			"chart: {sourceRef: {name: charts}, path: charts/app, version: 1.x}", []string{`"1.x" stays`}},
		{"values files in Git begin at its root",
			flux(strings.Replace(gitSpec, "app,", "app, valuesFiles: [env/prod.yaml],", 1)) + fluxSource(kindGitRepository, "ref: {branch: main}", "status: {artifact: {revision: 'main@sha1:"+commit+"'}}"),
			"chart: {sourceRef: {name: charts}, path: charts/app, ref: " + commit + "}, valuesFrom: [{chartFileRef: {path: ../../env/prod.yaml}}]",
			[]string{`back to "main"`, "instead of the chart's values.yaml"}},
		{"an OCIRepository names the chart, and may have a namesake", flux(ociSpec) + repository + fluxSource(kindOCIRepository, "ref: {tag: 1.0.0_b1}"),
			"chart: {sourceRef: {name: charts-oci}, name: app, version: 1.0.0+b1}", []string{"becomes charts-oci"}},
		{"a HelmChart stands for a template",
			flux("chartRef: {kind: HelmChart, name: app}") + repository +
				manifest("source.toolkit.fluxcd.io/v1", kindHelmChart, "app", "chart: app, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}, verify: {provider: cosign, secretRef: {name: keys}}"),
			"chart: {sourceRef: {name: charts}, name: app, version: 1.0.0, verify: {provider: cosign, secretRef: {name: keys}}}", nil},
		{"a release without a namespace is pointed out", strings.Replace(old(oldChart), ", namespace: shop", "", 1), "releaseName: fallback-web", []string{login, "give --namespace"}},
	} {
		t.Run(c.why, func(t *testing.T) {
			g, result := NewWithT(t), run(t, c.input)
			g.Expect(result.Notes).To(saying(c.notes))
			g.Expect(result.Releases).To(HaveExactElements(HaveField("Annotations", HaveKeyWithValue(v1.AdoptAnnotation, "true"))))
			expectFields(t, result.Releases[0].Spec, c.spec)
		})
	}
}

func TestSources(t *testing.T) {
	const secret = "---\n{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: shop}, stringData: {username: u, caFile: hunter2, token: hunter2}}\n"
	for _, c := range []struct {
		why, input, spec string
		notes            []string
	}{
		{"keys with other names are listed", flux(fluxChart) + fluxSource(kindHelmRepository, "secretRef: {name: login}, certSecretRef: {name: tls}") + secret,
			"secretRef: {name: login}", []string{"spec.certSecretRef: not carried", "key caFile of Secret shop/login is not carried; copy it to ca.crt", "key token"}},
		{"a cloud identity is carried", flux(ociSpec) + fluxSource(kindOCIRepository, "provider: aws, serviceAccountName: puller"),
			"identity: {provider: aws, serviceAccountName: puller}", nil},
		{"signers must now match as a whole",
			flux(ociSpec) + fluxSource(kindOCIRepository, "verify: {provider: cosign, matchOIDCIdentity: [{issuer: 'https://a.example', subject: '^https://b/'}, {issuer: a|b, subject: ^c$}]}"),
			"verify: {provider: cosign, identities: [{issuer: 'https://a.example', subject: '^https://b/.*'}, {issuer: '.*(?:a|b).*', subject: ^c$}]}", nil},
		{"Notation is not verified", flux(ociSpec) + fluxSource(kindOCIRepository, "verify: {provider: notation, secretRef: {name: keys}}"), "verify: null", []string{"no longer verified"}},
		{"commits stay signed", flux(gitSpec) + fluxSource(kindGitRepository, "ref: {commit: "+commit+"}, verify: {mode: HEAD, secretRef: {name: keys}}"),
			"verify: {provider: git, secretRef: {name: keys}}", nil},
		{"certificates alone are the Secret", flux(fluxChart) + fluxSource(kindHelmRepository, "certSecretRef: {name: tls}, provider: aws"),
			"secretRef: {name: tls}", []string{"Secret shop/tls was not seen", "cloud identity"}},
		{"a registry's URL loses the chart", flux(ociSpec) + fluxSource(kindOCIRepository, "insecure: true, ref: {tag: 1.0.0}") + fluxSource(kindGitRepository, ""),
			"url: 'oci://registry.example.com/charts', type: oci, plainHTTP: true, allowedNamespaces: null", []string{"no converted release uses it"}},
		{"only the namespaces that use it are allowed",
			strings.NewReplacer("namespace: shop", "namespace: edge", "name: charts", "name: charts, namespace: shop").Replace(flux(fluxChart)) + repository,
			"allowedNamespaces: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [edge]}]}", []string{"add those of any others"}},
	} {
		t.Run(c.why, func(t *testing.T) {
			g, result := NewWithT(t), run(t, c.input)
			g.Expect(result.Notes).To(And(saying(c.notes), Not(ContainElement(ContainSubstring("hunter2")))))
			g.Expect(result.Sources).To(HaveLen(1))
			expectFields(t, result.Sources[0].Spec, c.spec)
		})
	}
}

func TestMetadataKeepsNoMarkOfAnotherOwner(t *testing.T) {
	g := NewWithT(t)
	result := run(t, strings.Replace(flux(fluxChart), "name: web,", "name: web, uid: x, labels: {team: a, kustomize.toolkit.fluxcd.io/name: apps},", 1)+repository)
	g.Expect(result.Releases).To(HaveExactElements(HaveField("Labels", map[string]string{"team": "a"})))
	g.Expect(result.Notes).To(saying([]string{"metadata.labels[kustomize.toolkit.fluxcd.io/name]: not carried"}))
}

func TestWhatCannotBeConverted(t *testing.T) {
	for _, c := range []struct {
		why, input, note string
		failed           int
	}{
		{"Helm 2 keeps its releases in Tiller", old(strings.Replace(oldChart, "v3", "v2", 1)), "helm-2to3", 1},
		{"a number has lost its last zero", old(strings.Replace(oldChart, "1.0.0", "1.10", 1)), "needs quotes", 1},
		{"a downloader plugin is no source", old(strings.Replace(oldChart, "https", "s3", 1)), "are sources", 1},
		{"the source is in another file", flux(fluxChart), "HelmRepository shop/charts was not found", 1},
		{"a patch has no chart", flux("values: {a: 1}"), "kustomize build", 1},
		{"a Bucket is no source", flux(strings.Replace(fluxChart, kindHelmRepository, "Bucket", 1)), "publish the chart", 1},
		{"a remote release would be installed here", flux(fluxChart+", kubeConfig: {secretRef: {name: far}}") + repository, "another cluster", 1},
		{"two forms of one release", flux(fluxChart) + flux(fluxChart+", suspend: true") + repository, "in the input twice", 1},
		{"an Application for another cluster", strings.Replace(argo(argoChartSource), "kubernetes.default.svc", "far.example.com", 1), "another cluster", 1},
		{"an Application with two charts", argo("sources: [{" + argoRepository + "}, {" + argoRepository + "}]"), "one chart", 1},
		{"a plugin", argo("source: {" + argoRepository + ", plugin: {name: vault}}"), "Helmward runs none", 1},
		{"a registry without a name", argo("source: {repoURL: 'oci://', helm: {}}"), "are sources", 1},
		{"a revision that is not known", argo("source: {" + argoRepository + ", helm: {parameters: [{name: a, value: $ARGOCD_APP_REVISION}]}}"), "not known here", 1},
		{"a source takes its releases with it", flux(fluxChart) + strings.Replace(repository, "://", "://u:hunter2@", 1), "holds credentials", 2},
		{"a later API may mean other things", strings.Replace(flux(fluxChart), "/v2", "/v3", 1) + repository, "known versions", 1},
	} {
		t.Run(c.why, func(t *testing.T) {
			g, result := NewWithT(t), run(t, c.input+strings.Replace(old(oldChart), "web", "fine", 1))
			g.Expect(result.Notes).To(And(ContainElement(ContainSubstring(c.note)), Not(ContainElement(ContainSubstring("hunter2")))))
			g.Expect(result.Failed).To(Equal(c.failed))
			g.Expect(result.Releases).To(HaveExactElements(HaveField("Name", "fine")))
		})
	}
}

func TestTheLastLineCounts(t *testing.T) {
	var notes strings.Builder
	result := run(t, flux(fluxChart+", novel: 1, values: {a: 1, b: 2}")+repository+strings.Replace(flux(""), "web", "patch", 1))
	NewWithT(t).Expect(result.Write(io.Discard, &notes)).To(Succeed())
	NewWithT(t).Expect(notes.String()).To(HaveSuffix("releases converted: 1 of 2, sources: 1, settings carried: 6, not carried: 1, failures: 1\n"))
}
