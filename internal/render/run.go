package render

import (
	"fmt"
	"path"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	common4 "helm.sh/helm/v4/pkg/chart/common"
	"k8s.io/apimachinery/pkg/runtime"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/charts"
)

// run renders as Helm's install and upgrade do. It runs in a child, which ends when its CPU time reaches the deadline.
func run(job Job, deadline time.Duration) (*Result, *Error) {
	began := cpuTime()
	first := newRendering(job)
	result, failed := first.render()
	left := allowance{deadline: deadline, cost: cpuTime() - began}
	if failed != nil && job.FindDoubt {
		failed.Doubt = first.doubt(failed, left)
	}
	if job.HelmVersion == v1.HelmV4 {
		return result, failed
	}
	if failed != nil {
		failed.Message += helm4FunctionHint(failed.Message)
		return nil, failed
	}
	result.Warnings = append(result.Warnings, charts.UnreadDocuments(first.resolved)...)
	result.Warnings = append(result.Warnings, first.printedNulls(left)...)
	return result, nil
}

// allowance keeps the renderings that only explain a job from taking it past its cap on CPU time.
type allowance struct {
	// cost is what the first rendering took.
	deadline, cost time.Duration
}

func (a allowance) coversAnother() bool {
	return cpuTime()+2*a.cost < a.deadline
}

func templateFailure(err error) *Error {
	return &Error{Stage: Template, Message: err.Error()}
}

// rendering is one run of a job's templates.
type rendering struct {
	job     Job
	engine  engine
	cluster *clusterView

	// These are set as far as it has got. values are those that the templates began with, and files what they made.
	resolved *chart.Chart
	values   map[string]any
	files    map[string]string
}

func newRendering(job Job) *rendering {
	r := &rendering{job: job, engine: helm3{}, cluster: &clusterView{lookup: job.Lookup}}
	if job.HelmVersion == v1.HelmV4 {
		r.engine = helm4{}
	}
	return r
}

func (r *rendering) render() (*Result, *Error) {
	result, failed := r.runTemplates()
	if failed != nil {
		return nil, failed
	}
	if err := r.sort(result); err != nil {
		return nil, &Error{Stage: Template, Message: err.Error(), Values: r.values}
	}
	if failed := r.finish(result); failed != nil {
		failed.Values = r.values
		return nil, failed
	}
	return result, nil
}

// runTemplates sets the files, and returns a result that still lacks what they hold.
func (r *rendering) runTemplates() (*Result, *Error) {
	job := r.job
	given := runtime.DeepCopyJSON(job.Values)
	var err error
	if r.resolved, err = job.Chart.Resolve(job.HelmVersion, given); err != nil {
		return nil, templateFailure(err)
	}
	wanted, has := r.resolved.Metadata.KubeVersion, job.Capabilities.KubeVersion.String()
	if wanted != "" && !chartutil.IsCompatibleRange(wanted, has) {
		return nil, &Error{
			Stage:   KubeVersion,
			Message: fmt.Sprintf("the chart needs Kubernetes %s, and this is %s; use a version of it that fits", wanted, has),
		}
	}
	top, merged, err := r.engine.context(r.resolved, given, job.Release)
	if err != nil {
		return nil, templateFailure(err)
	}
	result := &Result{Metadata: r.resolved.Metadata}
	if !job.SkipSchemas {
		var findings []charts.Finding
		if findings, result.Warnings = charts.CheckSchemas(r.resolved, merged); len(findings) > 0 {
			return nil, &Error{Stage: Schema, Message: "the values do not fit the chart's schema", Findings: findings}
		}
	}
	if len(job.Chart.Metadata().Dependencies) > 0 || job.HelmVersion == v1.HelmV4 {
		result.Defaults = r.resolved.Values
	}
	if job.WithCRDs {
		if err := r.addCRDs(result); err != nil {
			return nil, templateFailure(err)
		}
	}
	// Templates may change the values that they are given.
	r.values = copyOf(merged)
	top["Capabilities"] = r.cluster.capabilities(r.engine, job.Capabilities)
	files, err := r.engine.render(r.resolved, top, r.cluster)
	if err != nil {
		return nil, &Error{Stage: Template, Message: err.Error(), Values: r.values}
	}
	r.files = files
	result.Values, result.UsedLookup = r.values, r.cluster.usedLookup
	return result, nil
}

// copyOf also copies the tables of subcharts, which have a type of Helm's own.
func copyOf(values map[string]any) map[string]any {
	copied := make(map[string]any, len(values))
	for key, value := range values {
		switch value := value.(type) {
		case chartutil.Values:
			copied[key] = copyOf(value)
		case common4.Values:
			copied[key] = copyOf(value)
		case map[string]any:
			copied[key] = copyOf(value)
		default:
			copied[key] = runtime.DeepCopyJSONValue(value)
		}
	}
	return copied
}

// sort splits what was rendered into notes, hooks and a manifest that is in the order of install.
func (r *rendering) sort(result *Result) error {
	const notes = "NOTES.txt"
	result.Notes = r.files[path.Join(r.resolved.Name(), "templates", notes)]
	for name := range r.files {
		if strings.HasSuffix(name, notes) {
			delete(r.files, name)
		}
	}
	hooks, documents, err := r.engine.split(r.files)
	var text strings.Builder
	for _, document := range documents {
		fmt.Fprintf(&text, "---\n# Source: %s\n%s\n", document.source, document.content)
	}
	result.Hooks, result.Manifest = hooks, text.String()
	return err
}
