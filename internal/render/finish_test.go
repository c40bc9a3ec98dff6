package render

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/adoption"
	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/internal/postrender"
)

// Two hooks share a name with each other, and one with an object of the manifest.
const hooked = `
{apiVersion: v1, kind: Service, metadata: {name: plain}}
---
{apiVersion: v1, kind: Secret, metadata: {name: both}}
---
{apiVersion: v1, kind: Secret, metadata: {name: both, annotations: {helm.sh/hook: pre-install}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: twin, annotations: {helm.sh/hook: pre-install}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: twin, annotations: {helm.sh/hook: pre-upgrade}}}
`

func patchOf(kind, name, metadata string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: %s, metadata: {name: %s, %s}}\n", kind, name, metadata)
}

func patching(includeHooks bool, patches ...v1.Patch) postrender.Steps {
	renderer := v1.PostRenderer{IncludeHooks: includeHooks, Kustomize: &v1.Kustomize{Patches: patches}}
	return postrender.Steps{Renderers: []v1.PostRenderer{renderer}}
}

// outline lists the objects and then the hooks, with a star on each that has the label.
func outline(result *Result) string {
	var parts []string
	for _, object := range result.Objects {
		parts = append(parts, object.GetName()+strings.Repeat("*", len(object.GetLabels())))
	}
	for i, hook := range result.Hooks {
		stars := strings.Repeat("*", len(result.HookObjects[i].GetLabels()))
		parts = append(parts, fmt.Sprint(hook.Name, stars, hook.Events, hook.Weight))
	}
	return strings.ReplaceAll(strings.Join(parts, ", "), " 0", "")
}

func TestIncludeHooks(t *testing.T) {
	const (
		label = "labels: {a: b}"
		twins = "twin[pre-install], twin[pre-upgrade]"
	)
	everything := v1.Patch{Patch: patchOf("Any", "any", label), Target: &v1.Selector{Name: ".*"}}
	named := func(documents ...string) postrender.Steps {
		return patching(true, v1.Patch{Patch: strings.Join(documents, "---\n")})
	}
	for name, c := range map[string]struct {
		steps postrender.Steps
		want  string
	}{
		"off":      {patching(false, everything), "both*, plain*, both[pre-install], " + twins},
		"a target": {patching(true, everything), "both*, plain*, both*[pre-install], twin*[pre-install], twin*[pre-upgrade]"},
		"a patch for hooks only": {
			named(patchOf("ConfigMap", "twin", label)), "both, plain, both[pre-install], twin*[pre-install], twin*[pre-upgrade]",
		},
		"for the manifest only": {named(patchOf("Service", "plain", label)), "both, plain*, both[pre-install], " + twins},
		"for both":              {named(patchOf("Secret", "both", label)), "both*, plain, both*[pre-install], " + twins},
		"a document for each": {
			named(patchOf("Service", "plain", label), patchOf("ConfigMap", "twin", label)),
			"both, plain*, both[pre-install], twin*[pre-install], twin*[pre-upgrade]",
		},
		"for nothing": {named(patchOf("Secret", "absent", label)), "spec.postRenderers[0]: no resource matches"},
		"one that does not fit a hook": {
			patching(true, v1.Patch{Patch: "[{op: remove, path: /data}]", Target: &v1.Selector{Name: "twin"}}),
			"spec.postRenderers[0]: the hook app/templates/configmap.yaml: ",
		},
		"other events and another weight": {
			named(patchOf("ConfigMap", "twin", "annotations: {helm.sh/hook: test, helm.sh/hook-weight: '3'}")),
			"both, plain, both[pre-install], twin[test] 3, twin[test] 3",
		},
		"a hook is deleted": {
			named("{$patch: delete, apiVersion: v1, kind: ConfigMap, metadata: {name: twin}}"), "both, plain, both[pre-install]",
		},
		"a hook becomes an object": {
			patching(true, v1.Patch{
				Patch:  "[{op: remove, path: /metadata/annotations}]",
				Target: &v1.Selector{AnnotationSelector: "helm.sh/hook=pre-upgrade"},
			}),
			"both, twin, plain, both[pre-install], twin[pre-install]",
		},
		"an object becomes a hook": {
			named(patchOf("Service", "plain", "annotations: {helm.sh/hook: post-install}")),
			"both, both[pre-install], " + twins + ", plain[post-install]",
		},
	} {
		for _, version := range helmVersions {
			t.Run(name+"/"+version, func(t *testing.T) {
				job := jobFor(t, version, withTemplate("").With("templates/configmap.yaml", hooked))
				job.Steps = c.steps
				result, failed := pool.Render(t.Context(), job)
				if failed != nil && !strings.HasPrefix(failed.Error(), c.want) {
					t.Fatal(failed)
				}
				if failed == nil && outline(result) != c.want {
					t.Errorf("got %s", outline(result))
				}
			})
		}
	}
}

func TestIncludeHooksInAChartWithOnlyHooks(t *testing.T) {
	job := jobOf(t, withTemplate("").With("templates/configmap.yaml", `
{apiVersion: v1, kind: Pod, metadata: {name: a, annotations: {helm.sh/hook: test}}, spec: {containers: [{image: app}]}}
---
{kind: Pod, metadata: {name: broken, annotations: {helm.sh/hook: test}}}`))
	job.Steps = patching(true)
	job.Steps.Renderers[0].Kustomize.Images = []v1.Image{{Name: "app", NewName: "mirror"}}
	result := mustRender(t, job)
	if !strings.Contains(result.Hooks[0].Manifest, "image: mirror") || len(result.BrokenHooks) != 1 {
		t.Errorf("got %s and %q", result.Hooks[0].Manifest, result.BrokenHooks)
	}
}

func TestAHookWithAGeneratedNameIsPatchedByItsPrefix(t *testing.T) {
	job := jobOf(t, withTemplate(`{apiVersion: v1, kind: Pod, metadata: {generateName: run-, annotations: {helm.sh/hook: test}}}`))
	job.Steps = patching(true, v1.Patch{Patch: patchOf("Pod", "run-", "labels: {a: b}")})
	const want = "map[annotations:map[helm.sh/hook:test] generateName:run- labels:map[a:b]]"
	if got := fmt.Sprint(mustRender(t, job).HookObjects[0].Object["metadata"]); got != want {
		t.Errorf("got %s", got)
	}
}

// stored returns what a revision would hold of a job.
func stored(t *testing.T, job Job) adoption.Revision {
	t.Helper()
	result := mustRender(t, job)
	return adoption.Revision{
		Chart: job.Chart.Stored(result.Metadata, result.Defaults), Config: job.Values,
		Manifest: result.Manifest, Hooks: postrender.HooksOf(result.Hooks),
	}
}

func TestAdoptionSeesWhetherHooksWerePatched(t *testing.T) {
	job := jobOf(t, withTemplate(hooked))
	patch := v1.Patch{Patch: patchOf("Secret", "both", "labels: {a: b}")}
	for had, want := range map[bool]string{
		true: "", false: "postRenderers or commonMetadata would change Secret both in a stored hook",
	} {
		job.Steps = patching(had, patch)
		revision := stored(t, job)
		job.Steps = patching(true, patch)
		if compared, failed := pool.Compare(t.Context(), revision, job); failed != nil || compared.Unrendered != want {
			t.Errorf("stored with includeHooks %t: got %+v, %v", had, compared, failed)
		}
	}
}

func TestAdoptionIgnoresTheTimesInARecordOfHelm4(t *testing.T) {
	job := jobFor(t, v1.HelmV4, withPart("{}", "").With("values.schema.json", "{}").With("README.md", "text"))
	revision := stored(t, job)
	written, err := charts.ToHelm4(revision.Chart)
	if err != nil {
		t.Fatal(err)
	}
	written.StampModTimes(time.Now())
	encoded, err := json.Marshal(written)
	if err != nil {
		t.Fatal(err)
	}
	revision.Chart = nil
	if err := json.Unmarshal(encoded, &revision.Chart); err != nil {
		t.Fatal(err)
	}
	if compared, failed := pool.Compare(t.Context(), revision, job); failed != nil || !compared.SameChart {
		t.Errorf("got %+v, %v", compared, failed)
	}
}

func TestAdoptionReadsTheChartAsTheWantedHelmDoes(t *testing.T) {
	job := jobFor(t, v1.HelmV4, withPart("a: one\n---\na: two\n", ""))
	revision := stored(t, job)
	for _, job.HelmVersion = range helmVersions {
		compared, failed := pool.Compare(t.Context(), revision, job)
		if failed != nil || compared.SameChart != (job.HelmVersion == v1.HelmV4) {
			t.Errorf("with %s: got %+v, %v", job.HelmVersion, compared, failed)
		}
	}
}
