// Package candidate renders a release's chart with its values, and has the policies judge the result. Admission, the
// reconciler and the command line all make their candidates here, so a refusal, a status and a diff say the same.
package candidate

import (
	"context"
	"time"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/internal/fair"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/policy"
	"github.com/helmward/helmward/internal/postrender"
	"github.com/helmward/helmward/internal/redact"
	"github.com/helmward/helmward/internal/render"
)

// APIs is what a cluster serves.
type APIs interface {
	Capabilities() (*chartutil.Capabilities, error)
	// Place returns the objects with their namespaces, and separately those that were not served at since or later.
	Place(objects []*unstructured.Unstructured, namespace string, since time.Time) (placed, unserved []*unstructured.Unstructured)
}

// Pipeline makes candidates for one cluster.
type Pipeline struct {
	Pool *render.Pool
	APIs APIs
}

// Request is the resolved inputs of a candidate.
type Request struct {
	Release *v1.HelmRelease
	// Chart is nil if it could not be had. Only the rules about the spec are then judged.
	Chart  *charts.Chart
	Values map[string]any
	// SkipRendering leaves out all that needs the values, for a release whose values or post-renderers are at fault.
	SkipRendering bool
	// PartialValues says that the deployed values will be added, so that no rule in CEL can be judged yet.
	PartialValues bool
	// Secrets returns what messages must not show. It is called after rendering, as lookup may add to it.
	Secrets  func() redact.Secrets
	Policies policy.Set

	// Revision is the number that templates see, and Install is false for an upgrade.
	Revision int
	Install  bool
	// Since is when the work began. Discovery from before then is not trusted to say that a kind is not served.
	Since time.Time
	// Lookup, FindDoubt and Slow are those of render.Job.
	Lookup    func(render.Query) (map[string]any, error)
	FindDoubt bool
	Slow      func()
}

// Candidate is a revision that might be made. A failure to render and a denial are parts of it, not errors.
type Candidate struct {
	Request
	// Rendered is nil if the chart was not rendered, or if that gave the Failure.
	Rendered *render.Result
	Failure  *render.Error
	// Objects are all that the release may create, with their namespaces. Unserved are those of unknown kinds.
	Objects, Unserved []*unstructured.Unstructured
	// Violations are those of every rule but allowedSources, which is judged before anything is fetched.
	Violations policy.Violations
}

// Make renders and judges. An error says that the cluster's APIs could not be read. The candidate is then judged as
// far as it can be without rendering.
func (p Pipeline) Make(ctx context.Context, request Request) (*Candidate, error) {
	c := &Candidate{Request: request}
	var err error
	if request.Chart != nil && !request.SkipRendering {
		err = p.render(fair.WithTenant(ctx, request.Release.Namespace), c)
	}
	c.Violations = request.Policies.Judge(ctx, c.subject())
	return c, err
}

func (p Pipeline) render(ctx context.Context, c *Candidate) error {
	capabilities, err := p.APIs.Capabilities()
	if err != nil {
		return err
	}
	install, namespace := c.Install, c.Release.GetTargetNamespace()
	c.Rendered, c.Failure = p.Pool.Render(ctx, render.Job{
		Chart: c.Chart, Values: c.Values, Capabilities: capabilities, Steps: postrender.Of(c.Release),
		WithCRDs: inputs.AppliesCRDs(c.Release, install), Lookup: c.Lookup, FindDoubt: c.FindDoubt, Slow: c.Slow,
		HelmVersion: c.Release.GetHelmVersion(), SkipSchemas: c.Release.Spec.DisableSchemaValidation,
		Release: chartutil.ReleaseOptions{
			Name: c.Release.GetReleaseName(), Namespace: namespace, Revision: c.Revision, IsInstall: install, IsUpgrade: !install,
		},
	})
	if c.Failure == nil {
		c.Objects, c.Unserved = p.APIs.Place(c.Rendered.All(), namespace, c.Since)
	}
	return nil
}

// subject has the parts of the candidate that are known.
func (c *Candidate) subject() policy.Subject {
	subject := policy.Subject{Release: c.Release, Objects: c.Objects, Secrets: c.Secrets()}
	if c.Chart != nil {
		subject.Chart = c.Chart.Metadata()
	}
	switch {
	case c.PartialValues:
	case c.Rendered != nil:
		subject.Chart, subject.Values = c.Rendered.Metadata, c.Rendered.Values
	case c.Failure != nil:
		subject.Values = c.Failure.Values
	}
	return subject
}

// Denied returns the violations that refuse the candidate.
func (c *Candidate) Denied() policy.Violations {
	return c.Violations.With(v1.PolicyDeny)
}

// Content returns what Helm's record holds of a candidate that has rendered.
func (c *Candidate) Content() *release.Release {
	return &release.Release{
		Chart: c.storedChart(), Config: c.Values, Manifest: c.Rendered.Manifest, Hooks: c.Rendered.Hooks,
		Info: &release.Info{Notes: c.Rendered.Notes},
	}
}

func (c *Candidate) storedChart() *chart.Chart {
	return c.Chart.Stored(c.Rendered.Metadata, c.Rendered.Defaults)
}
