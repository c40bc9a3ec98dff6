package render

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"helm.sh/helm/v3/pkg/chartutil"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/adoption"
	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/internal/manifest"
	"github.com/helmward/helmward/internal/redact"
	"github.com/helmward/helmward/test/testchart"
)

// The test binary is its own renderer.
func TestMain(m *testing.M) {
	ServeIfChild()
	os.Exit(m.Run())
}

var pool = NewPool(Options{Workers: 3, Timeout: time.Minute, Memory: 512 << 20})

func jobOf(t *testing.T, files testchart.Chart) Job {
	t.Helper()
	chart, err := charts.Load(files.Archive(), 64<<20)
	if err != nil {
		t.Fatal(err)
	}
	release := chartutil.ReleaseOptions{Name: "web", Namespace: "shop", Revision: 1, IsInstall: true}
	return Job{Chart: chart, Values: map[string]any{}, Release: release, Capabilities: chartutil.DefaultCapabilities}
}

func withTemplate(template string) testchart.Chart {
	return testchart.New("app", "1.0.0").With("templates/under-test.yaml", template)
}

const endless = `{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}`

const widgets = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com},
  spec: {group: example.com, names: {kind: Widget}, versions: [{name: v1, served: true}]}}`

func TestAResultHasEveryPart(t *testing.T) {
	job := jobOf(t, withTemplate(`{{ if .Capabilities.APIVersions.Has "example.com/v1/Widget" }}
{apiVersion: example.com/v1, kind: Widget, metadata: {name: mine}}
{{ end }}
---
{apiVersion: v1, kind: Secret, metadata: {name: first}}
---
{apiVersion: v1, kind: Pod, metadata: {name: probe, annotations: {helm.sh/hook: test}}}
---
{kind: Pod, metadata: {name: broken, annotations: {helm.sh/hook: test}}}
{{ $_ := set .Values "message" "changed by a template" }}`).With("crds/widget.yaml", widgets).With("templates/NOTES.txt", "for {{ .Release.Name }}"))
	job.WithCRDs, job.Values = true, map[string]any{"port": 80.0}
	result, failed := pool.Render(t.Context(), job)
	if failed != nil {
		t.Fatal(failed)
	}
	var names []string
	for _, object := range result.All() {
		names = append(names, manifest.Name(object))
	}
	got := fmt.Sprint(names, result.Values, " ", result.Notes, " ", len(result.Hooks), len(result.BrokenHooks))
	const want = "[CustomResourceDefinition widgets.example.com Secret first ConfigMap web Widget mine Pod probe] map[message:default port:80] for web 2 1"
	if got != want || !strings.HasPrefix(result.Manifest, "---\n# Source: app/templates/under-test.yaml\n") {
		t.Errorf("got %s, and the manifest\n%s", got, result.Manifest)
	}
}

func TestFailures(t *testing.T) {
	const (
		absent = `.Capabilities.APIVersions.Has "absent.example.com/v1"`
		// Bitnami's charts tell Helm's version in this way.
		needsHelmVersion = `{{ if not (regexMatch "{(v[0-9])*[^}]*}}$" (.Capabilities | toString)) }}{{ fail "not Helm" }}{{ end }}`
	)
	badPatch := []v1.PostRenderer{{Kustomize: &v1.Kustomize{Patches: []v1.Patch{{Patch: "{apiVersion: v1, kind: Secret, metadata: {name: absent}}"}}}}}
	for _, c := range []struct {
		why          string
		chart        testchart.Chart
		renderers    []v1.PostRenderer
		stage        Stage
		field, doubt string
	}{
		{why: "a template", chart: withTemplate(`{{ fail "no" }}`), stage: Template, field: "spec.chart"},
		{why: "a schema", chart: withTemplate("").With("values.schema.json", `{"required": ["owner"]}`), stage: Schema, field: "spec.values.owner"},
		{why: "a patch", chart: withTemplate(""), renderers: badPatch, stage: PostRender, field: "spec.postRenderers[0]"},
		{why: "the version of Kubernetes", stage: KubeVersion, field: "spec.chart",
			chart: withTemplate("").With("Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.0.0\nkubeVersion: <1.0\n")},
		{why: "lookup found nothing", chart: withTemplate(`{{ (lookup "v1" "Secret" "a" "b").data.x }}`), field: "spec.chart", doubt: "lookup"},
		{why: "an API is missing", chart: withTemplate(needsHelmVersion + `{{ if not (` + absent + `) }}{{ fail "no" }}{{ end }}`),
			field: "spec.chart", doubt: "absent.example.com/v1"},
		{why: "the API would not help", chart: withTemplate(`{{ if ` + absent + ` }}{{ end }}{{ fail "no" }}`), field: "spec.chart"},
	} {
		t.Run(c.why, func(t *testing.T) {
			job := jobOf(t, c.chart)
			job.Steps.Renderers, job.FindDoubt = c.renderers, true
			_, failed := pool.Render(t.Context(), job)
			if failed == nil {
				t.Fatal("it has rendered")
			}
			rightDoubt := (failed.Doubt == "") == (c.doubt == "") && strings.Contains(failed.Doubt, c.doubt)
			if fields := failed.Fields(job.Chart, nil); failed.Stage != c.stage || !rightDoubt || fields[0].Field != c.field {
				t.Errorf("got stage %d, doubt %q: %v", failed.Stage, failed.Doubt, fields)
			}
		})
	}
}

func TestFieldsShowNoSecret(t *testing.T) {
	job := jobOf(t, withTemplate(`{{ fail .Values.password }}`))
	job.Values = map[string]any{"password": "hunter2-password"}
	_, failed := pool.Render(t.Context(), job)
	if shown := failed.Fields(job.Chart, redact.Secrets{"hunter2-password"})[0].Error(); strings.Contains(shown, "hunter2") || !strings.Contains(shown, redact.Mask) {
		t.Errorf("got %s", shown)
	}
}

func TestLookupIsAnsweredByTheParent(t *testing.T) {
	job := jobOf(t, withTemplate(`{apiVersion: v1, kind: Secret, metadata: {name: n{{ (lookup "v1" "Service" "shop" .Values.message).port }}}}`))
	job.Lookup = func(query Query) (map[string]any, error) {
		if query != (Query{"v1", "Service", "shop", "default"}) {
			return nil, errors.New("forbidden")
		}
		return map[string]any{"port": int64(10000000)}, nil
	}
	if result, failed := pool.Render(t.Context(), job); failed != nil || !result.UsedLookup || result.Objects[0].GetName() != "n10000000" {
		t.Errorf("got %+v, %v", result, failed)
	}
	job.Values = map[string]any{"message": "other"}
	if _, failed := pool.Render(t.Context(), job); failed == nil || !strings.Contains(failed.Message, "forbidden") || failed.Doubt != "" {
		t.Errorf("got %+v", failed)
	}
}

func TestAnEndlessChartCostsOnlyItsOwnJob(t *testing.T) {
	impatient := NewPool(Options{Workers: 1, Timeout: time.Second, Memory: 512 << 20})
	if _, failed := impatient.Render(t.Context(), jobOf(t, withTemplate(endless))); failed == nil || failed.Stage != Limit {
		t.Errorf("past the cap on time: %v", failed)
	}
	ctx, cancel := context.WithCancel(t.Context())
	job := jobOf(t, withTemplate(endless))
	job.Slow = cancel
	if _, failed := pool.Render(ctx, job); failed == nil || failed.Stage != Unavailable {
		t.Errorf("when the caller gives up: %v", failed)
	}
	if _, failed := pool.Render(t.Context(), jobOf(t, withTemplate(""))); failed != nil {
		t.Errorf("afterwards: %v", failed)
	}
}

func TestConcurrentJobsGetTheirOwnResults(t *testing.T) {
	var jobs sync.WaitGroup
	for i := range 12 {
		job, message := jobOf(t, testchart.New("app", fmt.Sprint("1.0.", i%3))), fmt.Sprint("job-", i)
		job.Values = map[string]any{"message": message}
		jobs.Go(func() {
			result, failed := pool.Render(t.Context(), job)
			if failed != nil || !strings.Contains(result.Manifest, fmt.Sprintf("version: \"1.0.%d\"\n  message: %q", i%3, message)) {
				t.Errorf("job %d: got %+v, %v", i, result, failed)
			}
		})
	}
	jobs.Wait()
}

// Other modules ask for a version of spf13/cast that would give 1. See go.mod.
func TestTextIsConvertedToNumbersAsInHelm(t *testing.T) {
	if _, err := pool.Render(t.Context(), jobOf(t, withTemplate(`{{ if int "1.5" }}{{ fail "not 0" }}{{ end }}`))); err != nil {
		t.Error(err)
	}
}

func TestCRDsAreParsedOnceForEachChoiceOfSubcharts(t *testing.T) {
	sub := testchart.New("sub", "1.0.0").With("crds/gadget.yaml", strings.NewReplacer("widget", "gadget", "Widget", "Gadget").Replace(widgets))
	job := jobOf(t, withTemplate(`{apiVersion: v1, kind: Secret, metadata: {name: sees-{{ .Capabilities.APIVersions.Has "example.com/v1/Gadget" }}}}`).
		With("Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0, dependencies: [{name: sub, version: 1.0.0, condition: sub.enabled}]}").
		With("crds/widget.yaml", widgets).Including("charts/sub", sub))
	job.WithCRDs = true
	var results []*Result
	for _, enabled := range []bool{true, true, false, true} {
		job.Values = map[string]any{"sub": map[string]any{"enabled": enabled}}
		result, failed := pool.Render(t.Context(), job)
		if failed != nil {
			t.Fatal(failed)
		}
		if hasGadget := len(result.CRDs) == 2; hasGadget != enabled || !strings.Contains(result.Manifest, fmt.Sprint("sees-", enabled)) {
			t.Fatalf("with the subchart %t, there are %d CRDs and the manifest\n%s", enabled, len(result.CRDs), result.Manifest)
		}
		results = append(results, result)
	}
	if results[0].CRDs[0] != results[1].CRDs[0] {
		t.Error("the same files were parsed again")
	}
}

func TestAChartWithAnEmptyFileReachesTheChildUnchanged(t *testing.T) {
	job := jobOf(t, withTemplate("").With(".gitkeep", ""))
	stored := adoption.Revision{Chart: job.Chart.Copy()}
	if compared, failed := pool.Compare(t.Context(), stored, job); failed != nil || !compared.SameChart {
		t.Errorf("got %+v, %v", compared, failed)
	}
}
