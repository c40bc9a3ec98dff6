package webhook

import (
	"cmp"
	"context"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/policy"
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

// fetchChart waits little for a chart that the request leaves as it is.
func (r *review) fetchChart(ctx context.Context, resolver *inputs.Resolver, release *v1.HelmRelease, isNew bool) (source.Resolved, *inputs.Problem) {
	chart, problem := resolver.Locate(ctx, release)
	if problem != nil {
		return source.Resolved{}, problem
	}
	patience := refreshPatience
	if isNew {
		patience = fetchPatience
	}
	ctx, cancel := r.withShare(ctx, patience)
	defer cancel()
	age := min(cmp.Or(chart.Interval, maxAge), maxAge)
	resolved, problem := resolver.Fetch(ctx, chart, source.Freshness{MaxAge: age, Patience: patience / 4})
	if problem != nil && problem.Reason == v1.ReasonProgressing {
		resolved, problem = resolver.Fetch(ctx, chart, source.Freshness{MaxAge: age, LastGood: true})
	}
	if problem != nil && isNew {
		// The version may have been published, or the source mended, a moment ago.
		return resolver.Fetch(ctx, chart, source.Freshness{MaxAge: maxAge, Since: r.Arrived})
	}
	return resolved, problem
}

// movedOn asks the source again, and tells whether it has another chart now.
func (r *review) movedOn(ctx context.Context, release *v1.HelmRelease, had source.Resolved) bool {
	resolver := r.Inputs.Permitting((&policy.Gate{Set: r.policies}).Permit)
	chart, problem := resolver.Locate(ctx, release)
	if problem != nil {
		return false
	}
	ctx, cancel := r.withShare(ctx, refreshPatience)
	defer cancel()
	newest, problem := resolver.Fetch(ctx, chart, source.Freshness{MaxAge: maxAge, Since: r.Arrived})
	return problem == nil && (newest.Chart.Digest != had.Chart.Digest || newest.Revision != had.Revision)
}

// composeValues takes files from the web that are as fresh as the request.
func (r *review) composeValues(ctx context.Context, resolver *inputs.Resolver, release *v1.HelmRelease, chart source.Resolved) (inputs.Values, []inputs.Problem) {
	ctx, cancel := r.withShare(ctx, fetchPatience)
	defer cancel()
	return resolver.Values(ctx, release, inputs.Supplies{
		Chart: chart.Chart, Files: chart.Files, Web: source.Freshness{MaxAge: maxAge, Since: r.Arrived, Patience: refreshPatience}, Insist: true,
	})
}

// withShare bounds one part of a review, and leaves as long for the rest.
func (r *review) withShare(ctx context.Context, most time.Duration) (context.Context, context.CancelFunc) {
	if r.Patient {
		return context.WithCancel(ctx)
	}
	if deadline, ok := ctx.Deadline(); ok {
		most = min(most, time.Until(deadline)/2)
	}
	return context.WithTimeout(ctx, most)
}
