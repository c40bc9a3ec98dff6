package decide

import (
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/record"
)

// WithCurrentChart adds to an offer what the release has already.
func (f Facts) WithCurrentChart(offer gates.Offer) gates.Offer {
	offer.FirstInstall = f.History.Current().Deployed() == nil
	for _, own := range f.passedRevisions() {
		seen := f.Control.Sightings.Find(offer.Source, own.ChartDigest)
		isAllowed := f.allows(own) && !f.movedFrom(own)
		if offer.FollowsRef {
			// A record does not name its ref. Only a sighting, or an unchanged spec, shows that its chart came from this one.
			isAllowed = seen != nil || f.hasSpecOf(own) && !f.movedFrom(own)
		}
		if isAllowed || own.ChartDigest == offer.Newest.Digest {
			offer.Current = gates.Option{Digest: own.ChartDigest, Revision: sourceRevision(own)}
			break
		}
	}
	return offer
}

// hasSpecOf is true if the spec has not been edited since a revision. A rollback has the goal of the attempt that it undoes.
func (f Facts) hasSpecOf(own *record.Record) bool {
	if attempt := f.LastAttempt(); own.RollbackTo > 0 && attempt != nil {
		own = attempt
	}
	return !f.editedSince(own)
}

// passedRevisions returns the revisions whose charts have passed the gates for good: the target, and the deployed one.
func (f Facts) passedRevisions() (passed []*record.Record) {
	if f.Running != nil && f.Running.Decision.Action.deploys() {
		passed = append(passed, &record.Record{Mark: f.Running.Decision.Mark}) // It may have no record yet.
	}
	if f.Owned() {
		passed = append(passed, f.History.Current().LastMarked())
	}
	if deployed := f.Deployed(); deployed != nil {
		passed = append(passed, deployed)
	}
	return passed
}

// IsUnchanged is true if the chart and the values that are wanted give no reason for a new revision.
func (f Facts) IsUnchanged() bool {
	chart := f.Chart()
	return f.Owned() && chart != nil && f.Values.SpecHash != "" && f.causeOfChange(chart) == ""
}
