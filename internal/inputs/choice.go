package inputs

import (
	"context"
	"fmt"
	"strings"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/record"
	"github.com/helmward/helmward/internal/source"
)

// Offer describes what a chart has resolved to, for the gates. The caller adds what the release has already.
func (c Chart) Offer(newest source.Resolved) gates.Offer {
	const tokenLength = 12
	asked := c.Request
	named := fmt.Sprintf("%q %q %q %q", strings.TrimRight(asked.URL, "/"), asked.Name, asked.Path, asked.Ref)
	if asked.Type == v1.SourceTypeGit && asked.Version != "" {
		named += " " + asked.Version // A commit does not show whether a range allows it.
	}
	return gates.Offer{
		Source: record.Token(named)[:tokenLength], FollowsRef: c.followsRef(), Range: asked.Version,
		Newest: gates.Option{Digest: newest.Chart.Digest, Revision: newest.Revision},
	}
}

// followsRef is true if revisions are commits or digests, which have no order but that in which they were seen.
func (c Chart) followsRef() bool {
	return c.Request.Type == v1.SourceTypeGit || c.Request.Ref != ""
}

// FetchFirst returns the first of some options that the source still has with that very content. The result has no chart
// if there is none. It stops with a problem at an option about which the source has not answered, as going on to the next
// would change the choice, and so void an approval. It also stops at one that is not verified, so that an older chart is
// never taken in silence.
func (r *Resolver) FetchFirst(
	ctx context.Context, chart Chart, newest source.Resolved, current gates.Option, options []gates.Option, fresh source.Freshness,
) (source.Resolved, *Problem) {
	for _, option := range options {
		if option.Digest == newest.Chart.Digest {
			return newest, nil
		}
		found, problem := r.fetchOption(ctx, chart, option, fresh)
		isRefused := found.Signatures.RefusedDigest == option.Digest
		switch {
		case problem == nil && found.Chart.Digest == option.Digest || problem.IsFetching():
			return found, problem
		case isRefused && option == current:
			return source.Resolved{}, nil // The release can only go on to a later chart, once the gates let it.
		case isRefused:
			return found, problem
		case option == current:
			// A release may stay with a chart that its source has dropped since.
			kept, unanswered := r.FetchEarlier(ctx, chart, Earlier{Option: option, Version: option.Revision}, fresh)
			if kept.Chart != nil || unanswered.IsFetching() {
				return kept, unanswered
			}
		}
		if problem != nil && problem.Reason == v1.ReasonSourceUnreachable {
			return found, problem
		}
	}
	return source.Resolved{}, nil
}

// fetchOption takes the last good answer while a new one is on its way, so that a slow poll changes no choice.
func (r *Resolver) fetchOption(ctx context.Context, chart Chart, option gates.Option, fresh source.Freshness) (source.Resolved, *Problem) {
	if chart.followsRef() {
		chart.Request.Ref = option.Revision
	} else {
		chart.Request.Version = option.Revision
	}
	found, problem := r.Fetch(ctx, chart, fresh)
	if !problem.IsFetching() {
		return found, problem
	}
	fresh.LastGood = true
	last, lastProblem := r.Fetch(ctx, chart, fresh)
	if lastProblem.IsFetching() {
		return found, problem
	}
	last.Expiry = found.Expiry
	return last, lastProblem
}
