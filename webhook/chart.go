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
	// refreshWait is how long a source is waited for when its last good answer would do.
	refreshWait = 2 * time.Second
	// fetchWait is how long it is waited for otherwise, if the request has twice as long left.
	fetchWait = 8 * time.Second
)

// fetchChart resolves the chart. It waits only briefly for one that the request does not change.
func (r review) fetchChart(
	ctx context.Context, resolver *inputs.Resolver, chart inputs.Chart, isNew bool,
) (source.Resolved, *inputs.Problem) {
	wait := refreshWait
	if isNew {
		wait = fetchWait
	}
	ctx, cancel := r.withTimeShare(ctx, wait)
	defer cancel()
	age := min(cmp.Or(chart.Interval, maxAge), maxAge)
	resolved, problem := resolver.Fetch(ctx, chart, source.Freshness{MaxAge: age, Patience: wait / 4})
	if problem.IsFetching() {
		resolved, problem = resolver.Fetch(ctx, chart, source.Freshness{MaxAge: age, LastGood: true})
	}
	if problem != nil && isNew {
		// The version may have been published, or the source mended, a moment ago.
		return resolver.Fetch(ctx, chart, source.Freshness{MaxAge: maxAge, Since: r.request.Arrived})
	}
	return resolved, problem
}

// movedOn asks the source again, and tells whether it has another chart now.
func (r review) movedOn(ctx context.Context, release *v1.HelmRelease, had source.Resolved) bool {
	resolver := r.resolver(&policy.Gate{Set: r.policies}, &content{})
	chart, problem := resolver.Locate(ctx, release)
	if problem != nil {
		return false
	}
	ctx, cancel := r.withTimeShare(ctx, refreshWait)
	defer cancel()
	newest, problem := resolver.Fetch(ctx, chart, source.Freshness{MaxAge: maxAge, Since: r.request.Arrived})
	return problem == nil && (newest.Chart.Digest != had.Chart.Digest || newest.Revision != had.Revision)
}

// composeValues gathers the values. Files from the web are fetched again for each request.
func (r review) composeValues(
	ctx context.Context, resolver *inputs.Resolver, release *v1.HelmRelease, chart source.Resolved,
) (inputs.Values, []inputs.Problem) {
	ctx, cancel := r.withTimeShare(ctx, fetchWait)
	defer cancel()
	return resolver.Values(ctx, release, inputs.Supplies{
		Chart:  chart.Chart,
		Files:  chart.Files,
		Web:    source.Freshness{MaxAge: maxAge, Since: r.request.Arrived, Patience: refreshWait},
		Insist: true,
	})
}

// withTimeShare gives one part of a review at most half of the time that is left.
func (r review) withTimeShare(ctx context.Context, most time.Duration) (context.Context, context.CancelFunc) {
	if r.settings.Patient {
		return context.WithCancel(ctx)
	}
	if deadline, ok := ctx.Deadline(); ok {
		most = min(most, time.Until(deadline)/2)
	}
	return context.WithTimeout(ctx, most)
}
