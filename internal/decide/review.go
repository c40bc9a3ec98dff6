package decide

import (
	"fmt"
	"slices"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/record"
)

// review is a change, with what the gates that people set say of it.
type review struct {
	gates.Ruling
	id    gates.ID
	chart *Chart
	cause v1.Cause
	// newChart is false if the release has that chart already.
	newChart bool
	// plan is nil until the change has been planned.
	plan *Plan
}

// review asks those gates about the change that a decision would deploy.
func (f Facts) review(d Decision, chart *Chart) review {
	r := review{id: gates.NewID(f.HelmRelease, f.History, f.Values.SpecHash, chart.Digest), chart: chart, cause: d.Mark.Cause}
	hasChart := func(own *record.Record) bool { return own.ChartDigest == chart.Digest }
	runsAlready := !f.Owned() && f.Last != nil && f.Last.SameChart
	proposal := gates.Proposal{
		Chart: chart.String(), ChartDigest: chart.Digest, NewChart: !runsAlready && !slices.ContainsFunc(f.passedRevisions(), hasChart),
		FirstInstall: f.History.Current().Deployed() == nil,
		// A retry that follows an edit is the first attempt for its goal, and waits like any change.
		Retry: d.Mark.Cause == v1.CauseRetry && d.Mark.Attempt > 1,
	}
	r.plan, r.newChart = f.knownPlan(d, r.id), proposal.NewChart
	if r.plan != nil {
		r.id = r.id.Destroying(r.plan.Destructive)
		// Otherwise a release could be orphaned, and be installed over its own objects with its records elsewhere.
		proposal.FirstInstall = proposal.FirstInstall && !r.plan.TakesOver
		if !proposal.Retry || !f.wasApprovedToDestroy(r.plan.Destructive) {
			proposal.Destructive = r.plan.Destructive
		}
	}
	proposal.ID = r.id
	control := f.Control
	// An approval that was used counts no more, even while it cannot be deleted.
	isUsed := func(approval v1.HelmReleaseApproval) bool { return gates.IsUsed(approval, f.History) }
	control.Approvals = slices.DeleteFunc(slices.Clone(control.Approvals), isUsed)
	r.Ruling = control.Judge(proposal, f.Now)
	return r
}

// unlessMoreDestructive holds a retry whose plan now destroys what no approval has covered. No other gate holds a retry.
func (f Facts) unlessMoreDestructive(retry Decision) Decision {
	if retry.State == Blocked || retry.State == Refused {
		return retry
	}
	r := f.review(retry, retry.Chart)
	if len(r.Holds) == 0 {
		return r.passed(retry)
	}
	return f.heldByControl(retry, r)
}

// Forecast returns the id of the change that a decision deploys, and what would hold it, or "".
func (f Facts) Forecast(d Decision) (id, held string) {
	r := f.review(d, d.Chart)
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
	// A first install is held by these two only if it takes objects over.
	plan.TakesOver = slices.Contains(reported.HeldBy, v1.ReasonOutsideWindow) || slices.Contains(reported.HeldBy, v1.ReasonTooNew)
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
		// The release will not take this chart yet, so its error must not make the release not Ready. The error is left
		// out, as it may quote a value.
		pending.Message += fmt.Sprintf("; as it stands it would fail, and `helmward diff %s -n %s` says why", f.Name, f.Namespace)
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
	d.Pending, d.keepsTargetStatus = pending, f.specAllowsTarget()
	return d.until(r.ChangesAt)
}

// specAllowsTarget is true if the spec still allows the target, and only the source has moved on.
func (f Facts) specAllowsTarget() bool {
	if !f.Owned() {
		return false
	}
	ours := f.History.Current().LastMarked()
	fromElsewhere := func(from v1.ValuesSource) bool { return from.ChartFileRef == nil }
	onlyChartHasValues := len(f.Spec.ValueFileSecrets) == 0 && !slices.ContainsFunc(f.Spec.ValuesFrom, fromElsewhere)
	sameValues := ours.SpecHash == f.Values.SpecHash || onlyChartHasValues && !f.editedSince(ours)
	return sameValues && ours.ChartDigest == f.Source.Offer.Current.Digest
}
