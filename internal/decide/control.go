package decide

import (
	"cmp"
	"slices"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/record"
	"github.com/helmward/helmward/internal/schedule"
)

// WithOwnChart adds to an offer what the release has already.
func (f Facts) WithOwnChart(offer gates.Offer) gates.Offer {
	offer.FirstInstall = f.History.Current().Deployed() == nil
	for _, own := range f.passedRevisions() {
		seen := f.Control.Sightings.Find(offer.Source, own.ChartDigest)
		isAllowed := f.allows(own) && !f.movedFrom(own)
		if offer.FromGit {
			// Nothing but having seen it there tells that a commit is of this ref.
			isAllowed = seen != nil || !f.editedSince(own) && !f.movedFrom(own)
		}
		if isAllowed || own.ChartDigest == offer.Newest.Digest {
			offer.Current = gates.Option{Digest: own.ChartDigest, Revision: sourceRevision(own)}
			break
		}
	}
	return offer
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

// review is a change, with what the gates that people set say of it.
type review struct {
	gates.Ruling
	id    gates.ID
	chart *Chart
	// plan is nil until the change has been planned.
	plan *Plan
}

// review asks those gates about the change that a decision would deploy.
func (f Facts) review(d Decision, chart *Chart, cause v1.Cause) review {
	r := review{id: gates.NewID(f.History, f.mark(chart)), chart: chart}
	hasChart := func(own *record.Record) bool { return own.ChartDigest == chart.Digest }
	proposal := gates.Proposal{
		Chart: chart.String(), ChartDigest: chart.Digest, NewChart: !slices.ContainsFunc(f.passedRevisions(), hasChart),
		FirstInstall: f.History.Current().Deployed() == nil, Retry: cause == v1.CauseRetry,
	}
	r.plan = f.knownPlan(d, r.id)
	if r.plan != nil {
		r.id = r.id.Destroying(r.plan.Destructive)
		// Otherwise a release could be orphaned, and be installed over its own objects with its records elsewhere.
		proposal.FirstInstall = proposal.FirstInstall && !r.plan.TakesOver
		if !proposal.Retry || !f.wasApprovedToDestroy(r.plan.Destructive) {
			proposal.Destructive = r.plan.Destructive
		}
	}
	proposal.ID = r.id
	r.Ruling = f.Control.Judge(proposal, f.Now)
	return r
}

// Forecast returns the id of the change that a decision deploys, and what would hold it, or "".
func (f Facts) Forecast(d Decision) (id, held string) {
	r := f.review(d, d.Chart, d.Mark.Cause)
	return string(r.id), r.String()
}

// knownPlan returns the plan of the last preparation, or else the one that the status reports, so that a restart renders
// nothing for a change that is held. Either may be old: a change starts only with a plan that was just made.
func (f Facts) knownPlan(d Decision, id gates.ID) *Plan {
	if f.hasCandidateFor(d) {
		return f.Candidate.Plan
	}
	reported := f.reportedPending(id)
	isCurrent := f.Status.ObservedGeneration == f.Generation && f.Status.LastHandledSync == f.Annotations[v1.SyncAnnotation]
	if f.Candidate != nil || reported == nil || reported.Summary == "" || !isCurrent {
		return nil
	}
	plan := &Plan{Why: reported.Summary}
	plan.Create, plan.Change, plan.Delete, plan.Destructive = reported.Create, reported.Change, reported.Delete, reported.Destructive
	if plan.Destructive != nil && id.Destroying(plan.Destructive) != gates.ID(reported.ID) {
		return nil // The status had no room for all of them.
	}
	return plan
}

// wasApprovedToDestroy is true if the last attempt was approved with a plan that destroyed just these objects.
func (f Facts) wasApprovedToDestroy(objects []string) bool {
	attempt := f.LastAttempt()
	return attempt != nil && gates.ID(attempt.ApprovalID).Destroying(objects) == gates.ID(attempt.ApprovalID)
}

// passed notes on a decision how its change has got through the gates.
func (r review) passed(d Decision) Decision {
	d.IgnoredGates = r.Reports
	if r.Approval != nil {
		d.Mark.ApprovalID, d.Mark.ApprovedBy = string(r.id), r.Approval.Spec.ApprovedBy
		if r.Approval.Spec.SkipGates {
			d.Mark.Message += "; approved with skipGates"
		}
	}
	return d
}

// heldByControl is about a change for which some gate is closed. It is prepared once, so that the status can say what it would do.
func (f Facts) heldByControl(d Decision, r review) Decision {
	pending := f.pending(r, nil)
	switch {
	case d.State == Refused:
		// The source has moved to a chart that the release is not to take yet, so its faults are none of the release's.
		pending.Message = Clip(pending.Message+"; as it stands, "+d.Message, maxMessage)
		d.Action, d.Waiting = None, nil
	case r.plan != nil:
		d.Action = None
	}
	d.Verdict = verdict(Working, v1.PhasePending, pending.HeldBy[0], "%s", pending.Message)
	if d.State != Refused && r.plan == nil {
		// Nobody is asked to approve a change before its plan is known.
		pending = f.reportedPending(r.id)
	} else {
		d.State = Held
	}
	d.Pending, d.leavesReady = pending, f.stillFits()
	return d.until(r.ChangesAt)
}

// stillFits is true if the spec still allows the target, and only the source has moved on.
func (f Facts) stillFits() bool {
	if !f.Owned() {
		return false
	}
	ours := f.History.Current().LastMarked()
	fromElsewhere := func(from v1.ValuesSource) bool { return from.ChartFileRef == nil }
	onlyChartHasValues := len(f.Spec.ValueFileSecrets) == 0 && !slices.ContainsFunc(f.Spec.ValuesFrom, fromElsewhere)
	sameValues := ours.SpecHash == f.Values.SpecHash || onlyChartHasValues && !f.editedSince(ours)
	return sameValues && ours.ChartDigest == f.Source.Offer.Current.Digest
}

// SpentApprovals returns the approvals that are used, void or expired. Unless due is zero, another expires then.
func (f Facts) SpentApprovals() (spent []v1.HelmReleaseApproval, due time.Time) {
	if len(f.Control.Approvals) == 0 {
		return nil, time.Time{}
	}
	wanted, isKnown := f.wantedID()
	reported := gates.ID(cmp.Or(f.Status.Pending, &v1.PendingChange{}).ID)
	for _, approval := range f.Control.Approvals {
		id, expiry := gates.ID(approval.Spec.ID), approval.CreationTimestamp.Add(gates.ApprovalLife)
		switch {
		case gates.IsUsed(approval, f.History):
			spent = append(spent, approval)
		case !isKnown || id.SameChange(wanted):
		case id.SameChange(reported) || !f.Now.Before(expiry):
			spent = append(spent, approval)
		default:
			due = schedule.Earliest(due, expiry)
		}
	}
	return spent, due
}

// wantedID returns the id of the change that the spec asks for. A release that is being deleted wants none.
func (f Facts) wantedID() (id gates.ID, isKnown bool) {
	if f.Deleting() {
		return "", true
	}
	chart := f.Chart()
	if chart == nil || f.Values.SpecHash == "" || !f.Source.Current() || f.Unreadable != nil {
		return "", false
	}
	return gates.NewID(f.History, f.mark(chart)), true
}
