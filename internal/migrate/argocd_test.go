package migrate

import (
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

const (
	argoRepository  = "repoURL: 'https://charts.example.com', chart: app, targetRevision: 1.0.0"
	argoChartSource = "source: {" + argoRepository + "}"
	automated       = ", syncPolicy: {automated: {prune: true}}"
)

func argo(spec string, rest ...string) string {
	return manifest("argoproj.io/v1alpha1", "Application", "web",
		"project: default, destination: {server: 'https://kubernetes.default.svc', namespace: edge}, "+spec, rest...)
}

func TestApplications(t *testing.T) {
	withHelm := func(helm string) string {
		return argo("source: {" + argoRepository + ", helm: {" + helm + "}}" + automated)
	}
	for _, c := range []struct {
		why, input, spec string
		notes            []string
	}{
		{"it takes over only its own objects, and a deletion leaves them", argo(argoChartSource + automated),
			"releaseName: web, targetNamespace: edge, takeOwnership: true, argoCDApplication: {name: web}, upgradeCRDs: true, helmVersion: v4, " +
				"deletionPolicy: Orphan, driftDetection: {mode: warn}, gates: null", nil},
		{"a sync by hand is an approval", argo(argoChartSource), "gates: {approval: Always}", []string{"helmward approve", "always deletes"}},
		{"the finalizer deletes", strings.Replace(argo(argoChartSource+automated), "name: web,", "name: web, finalizers: [resources-finalizer.argocd.argoproj.io],", 1),
			"deletionPolicy: null", []string{"or Argo CD deletes the workload"}},
		{"a URL without a scheme is a registry", argo("source: {repoURL: registry.example.com/charts, chart: app, targetRevision: 1.x}"+automated,
			"status: {operationState: {syncResult: {revision: 1.2.0}}}"),
			"chart: {repository: 'oci://registry.example.com/charts', name: app, version: 1.2.0}", []string{"pinned to the deployed version"}},
		{"valuesObject hides values", withHelm("values: 'a: 1', valuesObject: {b: 2}, releaseName: other, skipCrds: true"),
			"values: {b: 2}, releaseName: other, skipCRDs: true, upgradeCRDs: null", []string{"ignores it"}},
		{"parameters are read as by --set",
			withHelm(`values: 'a: {x: 1, y: 1}', parameters: [{name: a.x, value: "2"}, {name: s, value: "2", forceString: true}, {name: c, value: "p,q"}, ` +
				`{name: l, value: "{p,q}"}, {name: 'd\.e', value: $ARGOCD_APP_NAME-$$}]`),
			`values: {a: {x: 2, y: 1}, s: "2", c: "p,q", l: [p, q], d.e: web-$}`, nil},
		{"files keep their order",
			argo("source: {repoURL: 'https://git.example.com/all', path: charts/app, targetRevision: " + commit + ", helm: {ignoreMissingValueFiles: true, " +
				"valueFiles: [prod.yaml, /env/eu.yaml, 'https://example.com/v.yaml'], fileParameters: [{name: a.b, path: motd.txt}]}}" + automated),
			"valuesFrom: [{chartFileRef: {path: prod.yaml, optional: true}}, {chartFileRef: {path: ../../env/eu.yaml, optional: true}}, " +
				"{externalSourceRef: {url: 'https://example.com/v.yaml', optional: true}}, {chartFileRef: {path: motd.txt}, targetPath: a.b}]", nil},
		{"self-healing corrects drift",
			argo(argoChartSource + ", syncPolicy: {automated: {prune: true, selfHeal: true}, retry: {limit: 3}, syncOptions: [CreateNamespace=true, Novel=true]}, " +
				"ignoreDifferences: [{group: apps, kind: Deployment, jsonPointers: [/spec/replicas]}, {kind: '*', jqPathExpressions: [.a]}]"),
			"createNamespace: true, retry: {enable: true, maxRetries: 3}, " +
				"driftDetection: {mode: correct, ignore: [{target: {group: apps, kind: Deployment}, paths: [/spec/replicas]}]}",
			[]string{"Novel=true", "jqPathExpressions: not carried"}},
	} {
		t.Run(c.why, func(t *testing.T) {
			g, result := NewWithT(t), run(t, c.input)
			g.Expect(result.Notes).To(saying(slices.Concat(c.notes, []string{"credentials are not carried", "Argo CD 3.5"})))
			g.Expect(result.Releases).To(HaveExactElements(HaveField("Annotations", BeEmpty())))
			expectFields(t, result.Releases[0].Spec, c.spec)
		})
	}
}

func TestValuesFromAnotherRepositoryGetAChartSource(t *testing.T) {
	g := NewWithT(t)
	result := run(t, argo("sources: [{"+argoRepository+", helm: {valueFiles: [$config/web/prod.yaml]}}, "+
		"{repoURL: 'https://git.example.com/Config.git', targetRevision: main, ref: config}]"+automated))
	g.Expect(result.Sources).To(HaveExactElements(HaveField("Spec.URL", "https://git.example.com/Config.git")))
	expectFields(t, result.Releases[0].Spec, "valuesFrom: [{sourceFileRef: {sourceRef: {name: "+result.Sources[0].Name+"}, ref: main, path: web/prod.yaml}}]")
	g.Expect(result.Count.NotCarried).To(BeZero())
}

func TestAnApplicationWithoutAChartIsOnlyNoted(t *testing.T) {
	result := run(t, argo("source: {repoURL: 'https://git.example.com/all', path: plain}"))
	NewWithT(t).Expect(result).To(And(HaveField("Failed", 0), HaveField("Notes", ContainElement(ContainSubstring("nothing shows that it has a Helm chart")))))
}

func TestAValuesFileThatAPluginReadsIsAFailure(t *testing.T) {
	result := run(t, argo("source: {"+argoRepository+", helm: {valueFiles: ['secrets://s.yaml']}}"))
	NewWithT(t).Expect(result).To(And(HaveField("Failed", 1), HaveField("Notes", ContainElement(ContainSubstring("a plugin of Helm's")))))
}
