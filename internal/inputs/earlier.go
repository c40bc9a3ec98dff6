package inputs

import (
	"context"
	"slices"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/source"
)

// Earlier names a chart that a release has taken already.
type Earlier struct {
	gates.Option
	Version string
	// IsListed is false if the source is known to have withdrawn it, or does not answer.
	IsListed bool
}

// WantsSignature is true if anything asks for a signature of the chart.
func (c Chart) WantsSignature() bool {
	return len(c.required) > 0
}

// NeedsSignature is like WantsSignature, but leaves out the policies that only report.
func (c Chart) NeedsSignature() bool {
	return slices.ContainsFunc(c.required, requirement.IsEnforced)
}

// FetchEarlier returns such a chart, verified with the keys that are asked for now. If it can no longer be had, the result
// has no chart, and there is no problem either.
func (r *Resolver) FetchEarlier(ctx context.Context, chart Chart, earlier Earlier, fresh source.Freshness) (source.Resolved, *Problem) {
	chart.pin, chart.Request.Version = "", ""
	isGit := chart.Request.Type == v1.SourceTypeGit
	kept := source.Resolved{Revision: earlier.Revision}
	// Git keeps a commit when its tag is deleted.
	if earlier.IsListed || isGit {
		found, problem := r.fetchOption(ctx, chart, earlier.Option, fresh)
		isRefused := found.Signatures.RefusedDigest == earlier.Digest
		if found.Chart != nil && found.Chart.Digest == earlier.Digest || isRefused && earlier.IsListed || problem.IsFetching() {
			return found, problem
		}
	}
	if isGit {
		// The signature may have gone with the tag.
		chart.Request.Ref = earlier.Revision
		kept, _ = r.Sources.Resolve(ctx, chart.Request, fresh)
	} else {
		kept.Chart = r.Sources.Remembered(ctx, chart.Request, earlier.Version)
	}
	if kept.Chart == nil || kept.Chart.Digest != earlier.Digest {
		return source.Resolved{}, nil
	}
	chart.byDigest, kept.Evidence = true, r.Sources.RememberedEvidence(chart.Location, kept)
	return r.verifyChart(ctx, chart, kept, fresh)
}
