package webhook

import (
	"cmp"
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/source"
)

const (
	// maxAge is how old an answer may be and still admit a release.
	maxAge = time.Minute
	// refreshPatience is how long a source is waited for when its last good answer would do.
	refreshPatience = 2 * time.Second
	// fetchPatience is how long it is waited for otherwise, if the request has twice as long left.
	fetchPatience = 8 * time.Second
)

// checkChart returns the chart, if it can be had. A fault of a chart that is not changed is none of this request's.
func (r *review) checkChart(ctx context.Context, release *v1.HelmRelease, changed bool) source.Resolved {
	located, problem := r.Inputs.Locate(ctx, release)
	var resolved source.Resolved
	switch {
	case problem != nil:
	case changed:
		resolved, problem = r.fetch(ctx, located)
	default:
		ctx, cancel := withShare(ctx, refreshPatience)
		defer cancel()
		resolved, problem = r.Inputs.Fetch(ctx, located, source.Freshness{MaxAge: maxAge, LastGood: true})
	}
	switch {
	case problem != nil && changed:
		r.add(*problem)
	case problem == nil && changed && resolved.Outage != nil:
		r.warn("checked against the source's last good answer, as %s", resolved.Outage.Message)
	}
	return resolved
}

// values composes the values with files from the web that are as fresh as the request.
func (r *review) values(ctx context.Context, release *v1.HelmRelease, chart source.Resolved) (inputs.Values, []inputs.Problem) {
	ctx, cancel := withShare(ctx, fetchPatience)
	defer cancel()
	return r.Inputs.Values(ctx, release, inputs.Supplies{
		Chart: chart.Chart, Files: chart.Files, Web: source.Freshness{MaxAge: maxAge, Since: r.Arrived, Patience: refreshPatience}, Insist: true,
	})
}

func (r *review) fetch(ctx context.Context, chart inputs.Chart) (source.Resolved, *inputs.Problem) {
	ctx, cancel := withShare(ctx, fetchPatience)
	defer cancel()
	age := min(cmp.Or(chart.Interval, maxAge), maxAge)
	resolved, problem := r.Inputs.Fetch(ctx, chart, source.Freshness{MaxAge: age, Patience: refreshPatience})
	if problem != nil && problem.Reason == v1.ReasonProgressing {
		resolved, problem = r.Inputs.Fetch(ctx, chart, source.Freshness{MaxAge: age, LastGood: true})
	}
	if problem != nil {
		// The version may have been published, or the source mended, a moment ago.
		return r.Inputs.Fetch(ctx, chart, source.Freshness{MaxAge: maxAge, Since: r.Arrived})
	}
	return resolved, nil
}

// withShare bounds one part of a review, and leaves as long for the rest.
func withShare(ctx context.Context, most time.Duration) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		most = min(most, time.Until(deadline)/2)
	}
	return context.WithTimeout(ctx, most)
}

// ValidateSource warns of a ChartSource that does not work. It is admitted, as it reports on itself, and as each
// release that uses it is checked.
func (a *Admission) ValidateSource(ctx context.Context, request Request, shared, old *v1.ChartSource) Findings {
	var findings Findings
	if shared.DeletionTimestamp != nil || old != nil && equality.Semantic.DeepEqual(shared.Spec, old.Spec) {
		return findings
	}
	findings.Errors = metavalidation.ValidateLabelSelector(shared.Spec.AllowedNamespaces, metavalidation.LabelSelectorValidationOptions{}, specPath.Child("allowedNamespaces"))
	origin, problem := a.Inputs.SourceOrigin(ctx, shared)
	if problem == nil {
		ctx, cancel := withShare(ctx, refreshPatience)
		defer cancel()
		if _, _, err := a.Inputs.Sources.Probe(ctx, origin.Location, source.Freshness{MaxAge: maxAge, Since: request.Arrived}); err != nil {
			problem = origin.Blame(err)
		}
	}
	if problem != nil && problem.Reason != v1.ReasonProgressing {
		findings.warn("%v", problem.Field)
	}
	return findings
}
