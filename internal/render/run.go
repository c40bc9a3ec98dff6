package render

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	"helm.sh/helm/v3/pkg/releaseutil"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/internal/manifest"
	"github.com/helmward/helmward/internal/postrender"
)

// run renders as Helm's install and upgrade do. It runs in a child.
func run(job Job) (*Result, *Error) {
	view := &clusterView{lookup: job.Lookup}
	result, failed := view.render(job)
	if failed != nil && failed.Stage == Template && job.Lookup == nil {
		failed.Doubt = view.doubt(job, failed)
	}
	return result, failed
}

func failure(stage Stage, err error) *Error {
	return &Error{Stage: stage, Message: err.Error()}
}

func (v *clusterView) render(job Job) (*Result, *Error) {
	given := runtime.DeepCopyJSON(job.Values)
	resolved, err := job.Chart.Resolve(given)
	if err != nil {
		return nil, failure(Template, err)
	}
	wanted, has := resolved.Metadata.KubeVersion, job.Capabilities.KubeVersion.String()
	if wanted != "" && !chartutil.IsCompatibleRange(wanted, has) {
		return nil, &Error{
			Stage:   KubeVersion,
			Message: fmt.Sprintf("the chart needs Kubernetes %s, and this is %s; use a version of it that fits", wanted, has),
		}
	}
	top, err := chartutil.ToRenderValuesWithSchemaValidation(resolved, given, job.Release, job.Capabilities, true)
	if err != nil {
		return nil, failure(Template, err)
	}
	merged := top["Values"].(chartutil.Values)
	if findings := charts.CheckSchemas(resolved, merged); len(findings) > 0 {
		return nil, &Error{Stage: Schema, Message: "the values do not fit the chart's schema", Findings: findings}
	}
	result := &Result{Metadata: resolved.Metadata}
	if len(job.Chart.Metadata().Dependencies) > 0 {
		result.Defaults = resolved.Values
	}
	// Templates may change the values that they are given.
	result.Values = copyOf(merged)
	if job.WithCRDs {
		if err := v.addCRDs(resolved, result); err != nil {
			return nil, failure(Template, err)
		}
	}
	top["Capabilities"] = v.capabilities(job.Capabilities)
	files, err := engine.RenderWithClientProvider(resolved, top, v)
	if err == nil {
		err = result.sort(resolved, files)
	}
	result.UsedLookup = v.usedLookup
	if err != nil {
		return nil, &Error{Stage: Template, Message: err.Error(), Values: result.Values}
	}
	if failed := result.finish(job); failed != nil {
		return nil, failed
	}
	return result, nil
}

// copyOf also copies the tables of subcharts, which have a type of Helm's own.
func copyOf(values map[string]any) map[string]any {
	copied := make(map[string]any, len(values))
	for key, value := range values {
		switch value := value.(type) {
		case chartutil.Values:
			copied[key] = copyOf(value)
		case map[string]any:
			copied[key] = copyOf(value)
		default:
			copied[key] = runtime.DeepCopyJSONValue(value)
		}
	}
	return copied
}

func (v *clusterView) addCRDs(resolved *chart.Chart, result *Result) error {
	for _, file := range resolved.CRDObjects() {
		objects, err := manifest.Parse(string(file.File.Data))
		if err != nil {
			return fmt.Errorf("%s: %w", file.Filename, err)
		}
		result.CRDs = append(result.CRDs, objects...)
	}
	v.coming = manifest.Defined(result.CRDs)
	return nil
}

// sort splits what was rendered into notes, hooks and a manifest that is in the order of install.
func (r *Result) sort(resolved *chart.Chart, files map[string]string) error {
	const notes = "NOTES.txt"
	r.Notes = files[path.Join(resolved.Name(), "templates", notes)]
	for name := range files {
		if strings.HasSuffix(name, notes) {
			delete(files, name)
		}
	}
	hooks, documents, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	var text strings.Builder
	for _, document := range documents {
		fmt.Fprintf(&text, "---\n# Source: %s\n%s\n", document.Name, document.Content)
	}
	r.Hooks, r.Manifest = hooks, text.String()
	return err
}

func (r *Result) finish(job Job) *Error {
	var err error
	r.Manifest, err = job.Steps.Manifest(r.Manifest)
	if step, ok := errors.AsType[*postrender.Error](err); ok {
		return &Error{Stage: PostRender, Field: step.Field, Message: step.Err.Error()}
	}
	if err != nil {
		return failure(PostRender, err)
	}
	if r.Objects, err = manifest.Parse(r.Manifest); err != nil {
		return failure(Template, err)
	}
	for _, hook := range r.Hooks {
		// A hook that cannot be read fails only if it is ever run, as in Helm, and then creates nothing.
		changed, stepsErr := job.Steps.Hook(hook.Manifest)
		if stepsErr == nil {
			hook.Manifest = changed
		}
		if objects, parseErr := manifest.Parse(hook.Manifest); parseErr == nil {
			r.HookObjects = append(r.HookObjects, objects...)
		} else {
			r.BrokenHooks = append(r.BrokenHooks, fmt.Sprintf("the hook %s would fail: %v", hook.Path, parseErr))
		}
	}
	return nil
}
