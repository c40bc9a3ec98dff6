// Package render turns a chart and its values into objects, in child processes with caps on time and memory.
//
// Helm's renderer has no limits, and a Go process cannot recover from running out of stack or memory. What a child
// returns is what gets applied, so no template ever runs in the webhook or the reconciler themselves.
package render

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmward/helmward/internal/adoption"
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

	// known is set in a child, from the request.
	known *parsedCRDs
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
	// Parsed is how a child tells its parent which CRDs those are.
	Parsed *parsedCRDs `json:",omitempty"`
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

// request is what a parent sends: a job, or what the child has asked for.
type request struct {
	Job       *Job   `json:",omitempty"`
	Digest    string `json:",omitempty"`
	HasLookup bool   `json:",omitempty"`
	// Stored, unless nil, is compared with the job, which is then not rendered.
	Stored *adoption.Revision `json:",omitempty"`
	// Capabilities is nil if they are those of the job before.
	Capabilities *chartutil.Capabilities `json:",omitempty"`
	// Known are the chart's CRDs, if the parent has them from an earlier job.
	Known *parsedCRDs `json:",omitempty"`
	// Weight is about the memory that the chart takes.
	Weight int64 `json:",omitempty"`

	Found   json.RawMessage `json:",omitempty"`
	Failure string          `json:",omitempty"`
}

// reply is what a child sends: the end of the job, or a question.
type reply struct {
	Result     *Result              `json:",omitempty"`
	Comparison *adoption.Comparison `json:",omitempty"`
	Error      *Error               `json:",omitempty"`
	// Oversized is true of a child that holds so much memory that it should be replaced.
	Oversized bool `json:",omitempty"`

	NeedsChart bool   `json:",omitempty"`
	Query      *Query `json:",omitempty"`

	// length is that of the message, as the parent has received it.
	length int
}
