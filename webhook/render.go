package webhook

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/manifest"
	"github.com/helmward/helmward/internal/policy"
	"github.com/helmward/helmward/internal/postrender"
	"github.com/helmward/helmward/internal/render"
)

// reasonRendering is that of a problem that rendering has found.
const reasonRendering = "Rendering"

// APIs is what a cluster serves.
type APIs interface {
	Capabilities() (*chartutil.Capabilities, error)
	// Place returns the objects with their namespaces, and apart those that were not served at since or later.
	Place(objects []*unstructured.Unstructured, namespace string, since time.Time) (placed, unserved []*unstructured.Unstructured)
}

// render adds to the content what rendering finds, and to the subject what it makes. Templates find nothing by
// lookup: what they could read here, they could show to someone who may not.
func (r *review) render(ctx context.Context, release, old *v1.HelmRelease, c *content, subject *policy.Subject) {
	chart := c.chart.Chart
	if chart.Metadata().Deprecated {
		c.hints = append(c.hints, fmt.Sprintf("spec.chart: %s %s is deprecated", chart.Name, chart.Version))
	}
	typos := chart.Typos(c.values.Map)
	for _, key := range slices.Sorted(maps.Keys(typos)) {
		c.hints = append(c.hints, c.values.Secrets.From(fmt.Sprintf("spec.values.%s: the chart has no such value; did you mean %s?", key, typos[key])))
	}
	capabilities, err := r.APIs.Capabilities()
	if err != nil {
		c.hints = append(c.hints, fmt.Sprint("the chart was not rendered: ", err))
		return
	}
	upgrade := old != nil && slices.ContainsFunc(old.Status.History, func(r v1.Revision) bool { return r.Status == "deployed" })
	result, failed := r.Pool.Render(ctx, render.Job{
		Chart: chart, Values: c.values.Map, Capabilities: capabilities, Steps: postrender.Of(release),
		WithCRDs: inputs.AppliesCRDs(release, !upgrade), Unread: len(r.policies) == 0, Trial: true,
		Release: chartutil.ReleaseOptions{
			Name: release.GetReleaseName(), Namespace: release.GetTargetNamespace(), Revision: nextRevision(old), IsInstall: !upgrade, IsUpgrade: upgrade,
		},
	})
	knowsValues := release.GetResetValues() || old == nil
	if failed != nil {
		if knowsValues {
			subject.Values = failed.Values
		}
		r.renderFailed(release, old, c, failed)
		return
	}
	var unserved []*unstructured.Unstructured
	subject.Objects, unserved = r.APIs.Place(result.All(), release.GetTargetNamespace(), r.Arrived)
	for _, broken := range result.BrokenHooks {
		c.hints = append(c.hints, "spec.chart: "+c.values.Secrets.From(broken))
	}
	if c.looked = result.Looked; knowsValues {
		subject.Chart, subject.Values = result.Metadata, result.Values
	}
	known := manifest.Defined(result.All())
	for _, object := range unserved {
		if kind := object.GroupVersionKind(); !slices.Contains(known, kind) {
			known = append(known, kind)
			c.hints = append(c.hints, c.values.Secrets.From(fmt.Sprintf("spec.chart: the cluster does not serve %s in %s, so %s cannot be created until it does",
				kind.Kind, object.GetAPIVersion(), manifest.Name(object))))
		}
	}
}

func (r *review) renderFailed(release, old *v1.HelmRelease, c *content, failed *render.Error) {
	switch {
	case failed.Stage == render.Unavailable:
		c.problems = []inputs.Problem{{Reason: reasonRendering, Field: field.InternalError(specPath.Child("chart"), fmt.Errorf("%w; apply again in a moment", failed))}}
		r.overLimit = true
		return
	case failed.Stage == render.Limit:
		r.overLimit = true
	case failed.Stage == render.KubeVersion:
	case !release.GetResetValues() && (old != nil || release.Annotations[v1.AdoptAnnotation] == "true"):
		c.doubt = "the deployed values, which resetValues: false keeps, are not known here"
	case r.batchMayChange(release):
		c.doubt = "this batch may change its values; the real write is checked again"
	}
	c.doubt = c.values.Secrets.From(cmp.Or(c.doubt, failed.Doubt))
	for _, err := range failed.Fields(c.chart.Chart, c.values.Secrets) {
		c.problems = append(c.problems, inputs.Problem{Reason: reasonRendering, Field: err})
	}
}

func nextRevision(old *v1.HelmRelease) int {
	if old == nil || len(old.Status.History) == 0 {
		return 1
	}
	return old.Status.History[0].Revision + 1
}
