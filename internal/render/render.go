// Package render turns a chart and its values into objects, in child processes with caps on time and memory.
//
// Helm's renderer has no limits, and a Go process cannot recover from running out of stack or memory. What a child
// returns is what gets applied, so no template ever runs in the webhook or the reconciler themselves.
package render

import (
	"fmt"
	"slices"
	"time"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/internal/postrender"
)

// Job is one rendering.
type Job struct {
	Chart        *charts.Chart `json:"-"`
	Values       map[string]any
	Release      chartutil.ReleaseOptions
	Capabilities *chartutil.Capabilities `json:"-"`
	Steps        postrender.Steps
	// HelmVersion says which Helm loads and renders. Anything but v4 means Helm 3.
	HelmVersion string
	// SkipSchemas leaves out the check against values.schema.json.
	SkipSchemas bool
	// WithCRDs says that crds/ is applied first, so that templates see its APIs.
	WithCRDs bool
	// Lookup answers the template function. Without it nothing is found.
	Lookup func(Query) (map[string]any, error) `json:"-"`
	// FindDoubt asks a failure to say why it may not happen when the release is deployed: it may rest on a lookup that
	// found nothing or failed, or on an API that is not installed yet. That can take further renderings and lookups.
	FindDoubt bool
	// Slow, unless nil, is called when the job has taken a second, the wait for a renderer included.
	Slow func() `json:"-"`

	// cachedCRDs is set in a child, from the request.
	cachedCRDs *parsedCRDs
}

// Query is a call of `lookup`. An empty name asks for a list.
type Query struct {
	APIVersion, Kind, Namespace, Name string
}

// Result is a rendered chart.
type Result struct {
	Manifest, Notes string
	Hooks           []*release.Hook
	// Objects are those of the manifest, HookObjects those of the hooks, and CRDs what crds/ holds if it is applied.
	// The CRDs are shared with other results, and must not be changed.
	Objects, HookObjects, CRDs []*unstructured.Unstructured
	// CRDSummary is how a child tells its parent which CRDs those are.
	CRDSummary *parsedCRDs `json:",omitempty"`
	// Values are the given ones over the chart's defaults.
	Values map[string]any
	// Metadata and Defaults are the chart's, once the values have switched subcharts on and off. Defaults is nil
	// if they are those that the chart was loaded with.
	Metadata *chart.Metadata
	Defaults map[string]any
	// UsedLookup is true if a template has called lookup.
	UsedLookup bool
	// BrokenHooks say which hooks would fail if they were run.
	BrokenHooks []string
	// Warnings say what of the chart does not work as its user may think. They may quote values.
	Warnings []string
}

// All returns every object that the release may create.
func (r *Result) All() []*unstructured.Unstructured {
	return slices.Concat(r.CRDs, r.Objects, r.HookObjects)
}

// Stage is the part of a rendering that has failed.
type Stage int

// The stages.
const (
	// Template covers subcharts, templates and the YAML that they make.
	Template Stage = iota
	Schema
	KubeVersion
	PostRender
	// Limit is a job that went past a cap.
	Limit
	// Unavailable is a job that could not be run, through no fault of the chart.
	Unavailable
)

// Error is a failed rendering. Its texts may quote values.
type Error struct {
	Stage   Stage
	Message string
	// Field is the field of the HelmRelease whose post-rendering has failed.
	Field string
	// Findings are those of the schemas.
	Findings []charts.Finding
	// Doubt, unless empty, says why the same job may succeed when it is deployed. See Job.FindDoubt.
	Doubt string
	// Values are the given ones over the chart's defaults, as in a Result, if the job got as far as the templates.
	Values map[string]any
	// RetryAfter, unless zero, is how long a job that has used up its time should rest before it is tried again.
	RetryAfter time.Duration
}

func overLimit(format string, args ...any) *Error {
	return &Error{Stage: Limit, Message: fmt.Sprintf(format, args...)}
}

func unavailable(format string, args ...any) *Error {
	return &Error{Stage: Unavailable, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string {
	if e.Field != "" {
		return e.Field + ": " + e.Message
	}
	return e.Message
}
