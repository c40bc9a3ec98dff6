package decide

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/record"
)

// stalledRetry is how often a stalled candidate is rendered again, in case a result of lookup has changed.
const stalledRetry = 10 * time.Minute

// decideCandidate decides about the candidate. It returns false if the spec asks for just what the target is.
func (f Facts) decideCandidate() (d Decision, differs bool) {
	chart, last := f.Chart(), f.History.Current().Last()
	switch {
	case len(f.Problems) > 0:
		return f.blockedBy(v1.PhaseFailed, f.Problems...), true
	case chart == nil || f.Values.SpecHash == "":
		// The spec hash needs the chart too, if some values are in it.
		return f.withoutChart(chart), true
	case last == nil:
		return f.propose(chart, v1.CauseInstall), true
	case !f.Owned():
		return f.whenAdopting(chart, last), true
	}
	cause := f.causeOfChange(chart)
	if cause == "" {
		return Decision{}, false
	}
	return f.propose(chart, cause), true
}

// causeOfChange compares the two fingerprints with those of the last revision that Helmward made. It returns "" if
// there is no reason for a new one.
func (f Facts) causeOfChange(chart *Chart) v1.Cause {
	if f.unfinished() {
		return f.overtakes(chart, f.History.Last().Mark)
	}
	ours := f.History.Current().LastMarked()
	sameGoal := ours.Goal == f.goal(chart)
	if ours.Marked && ours.RollbackTo > 0 && sameGoal {
		return "" // This is the very change that was rolled back.
	}
	if cause := f.difference(chart, ours.Mark); cause != "" {
		return cause
	}
	if !ours.Succeeded() && !sameGoal && !f.changedByHand() {
		return v1.CauseRetry // The spec was edited after the failure.
	}
	return ""
}

// difference says which of the wanted fingerprints differ from those of a Mark, or "".
func (f Facts) difference(chart *Chart, mark record.Mark) v1.Cause {
	switch chartChanged, specChanged := mark.ChartDigest != chart.Digest, mark.SpecHash != f.Values.SpecHash; {
	case chartChanged && specChanged:
		return v1.CauseChartAndSpecChanged
	case chartChanged:
		return v1.CauseChartChanged
	case specChanged:
		return v1.CauseSpecChanged
	default:
		return ""
	}
}

// overtakes says why an unfinished revision is no longer wanted, or "".
func (f Facts) overtakes(chart *Chart, unfinished record.Mark) v1.Cause {
	attempt := f.History.LastAttempt()
	if unfinished.RollbackTo > 0 && attempt != nil && f.difference(chart, attempt.Mark) == "" {
		return "" // A rollback goes on while the spec still asks for what has failed.
	}
	cause := f.difference(chart, unfinished)
	if cause == v1.CauseChartChanged && !f.Source.Current() {
		return ""
	}
	return cause
}

func (f Facts) whenAdopting(chart *Chart, last *record.Record) Decision {
	if f.Last != nil && f.Last.Uncompared != nil && last.Status == record.Deployed {
		return report(Uncompared, verdict(Retrying, v1.PhasePending, v1.ReasonNotOwned,
			"revision %d is not adopted until it has been compared with the chart, the values and spec.postRenderers: %v",
			last.Revision, f.Last.Uncompared)).until(f.Now.Add(rereadPause))
	}
	// Only the content of the record can tell whether it matches, so until that is read the action is to adopt.
	if f.Last != nil && (last.Status != record.Deployed || !f.lastIsAsWanted()) {
		return f.propose(chart, v1.CauseAdoption)
	}
	d := do(Adoptable, Adopt, progressing(v1.PhasePending, "adopting"))
	d.Chart, d.Mark = chart, f.mark(chart)
	d.Mark.Cause, d.Mark.Message = v1.CauseAdoption, "adopted as it was"
	return d
}

func (f Facts) lastIsAsWanted() bool {
	sameContent := f.Last.SameChart && len(f.Last.Changed) == 0 && f.Last.Unrendered == ""
	return sameContent && f.Last.Namespace == f.GetTargetNamespace()
}

// propose takes a new change through the gates. Those that need no plan come first, so that nothing is rendered from
// half of an apply, or before a dependency has brought its CRDs.
func (f Facts) propose(chart *Chart, cause v1.Cause) Decision {
	if chart.Content == nil {
		return f.withoutChart(chart)
	}
	if f.Cycle != nil {
		return f.blockedBy(v1.PhasePending, *f.Cycle)
	}
	change := gates.Change{
		Release: f.HelmRelease, FirstInstall: cause == v1.CauseInstall, Edited: cause == v1.CauseRetry,
		OfReferences: cause != v1.CauseChartChanged || f.movedFrom(f.History.Current().LastMarked()),
	}
	d := f.deploy(chart, cause, 1)
	d.IsNewChange = true
	r := f.review(d, chart)
	hold := cmp.Or(f.Dependencies.Unready(), f.Settle.Quiet(change, f.Now), f.withdrawalHold(), f.Dependencies.Unsettled(f.Now))
	if hold == nil && len(r.Holds) == 0 && r.newChart {
		hold = f.Control.UpstreamUnseen(f.Now)
	}
	failsOnlyWithHeldChart := d.State == Refused && len(d.Waiting.Denied) == 0 && r.AwaitsChart() && f.specAllowsTarget()
	switch {
	case hold != nil:
		return f.held(hold, r)
	case d.State == Blocked, d.State == Refused && !failsOnlyWithHeldChart:
		return d
	case len(r.Holds) > 0:
		return f.heldByControl(d, r)
	case r.plan == nil || r.Approval != nil:
		return r.passed(d)
	}
	if hold := f.Settle.Destructive(change, r.plan.Destructive, f.Now); hold != nil {
		waiting := f.held(hold, r)
		waiting.Mark = d.Mark
		return waiting
	}
	return r.passed(d)
}

// held is about a change that waits for its dependencies, or for quiet. The other gates are shown beside that.
func (f Facts) held(hold *gates.Hold, r review) Decision {
	d := report(Settling, verdict(Working, v1.PhasePending, v1.ReasonSettling, "%s", hold.Message)).until(hold.Until)
	switch hold.Gate {
	case gates.DependencyNotReady:
		d.State, d.Readiness, d.Reason = AwaitingDependencies, Retrying, v1.ReasonDependencyNotReady
	case gates.DependencyChanging:
		d.State, d.Reason = AwaitingDependencies, v1.ReasonDependencyNotReady
	case gates.Destructive:
		d.State = HeldDestructive
	default:
	}
	if d.State != AwaitingDependencies {
		d.Pending = f.pending(r, hold)
	} else if len(r.Holds) > 0 {
		d.Pending = f.pending(r, nil)
	}
	d.keepsTargetStatus = (len(r.Holds) > 0 || f.Control.Upstream != nil) && f.specAllowsTarget()
	return d.until(r.ChangesAt)
}

// deploy makes a revision of the wanted chart and values, once they are prepared and not refused.
func (f Facts) deploy(chart *Chart, cause v1.Cause, attempt int) Decision {
	if blocked, is := f.blockedByNamespace(); is {
		return blocked
	}
	why := f.explain(chart, cause, attempt)
	d := f.deployment(chart, why)
	d.Mark = f.mark(chart)
	d.Mark.Cause, d.Mark.Message, d.Mark.Attempt = cause, why, attempt
	d.Mark.Degraded = f.degradedRevision()
	if last := f.LastAttempt(); last != nil && (cause == v1.CauseRetry || cause == v1.CauseRecovery) {
		d.Mark.ApprovalID, d.Mark.ApprovedBy = last.ApprovalID, last.ApprovedBy
	}
	d.KeepValuesOf = f.keptValues(d)
	d.Key = f.candidateKey(d)

	known := f.hasCandidateFor(d)
	if known && f.Candidate.Refusal != nil {
		return f.refused(d, f.Candidate.Refusal)
	}
	// A plan is carried out only if the history is unchanged. To interrupt a running action, any fresh plan is enough.
	if known && f.Candidate.Fresh && (f.Running != nil || f.Candidate.PlannedOn.Same(f.History)) {
		return f.unlessJustFailed(d)
	}
	// Nothing is rendered for an action that could not start yet.
	if paused := f.unlessJustFailed(d); paused.Action == None {
		return paused
	}
	d.State, d.Action = Preparing, Prepare
	if f.Preparing {
		d.Action, d.Message = None, d.Message+"; waiting for the chart to render and for its dry runs"
	}
	return d
}

// candidateKey covers what a candidate is rendered from, and all that a policy can see of the HelmRelease.
func (f Facts) candidateKey(d Decision) string {
	annotations := maps.Clone(f.Annotations)
	delete(annotations, v1.SpecHashAnnotation) // We write that ourselves.
	return record.Token(d.Mark.Goal,
		fmt.Sprintf("%d %d %q %q %q", f.deployedRevision(), d.KeepValuesOf, f.Policies, f.Labels, annotations))
}

// deployment is an install or an upgrade, whichever the history calls for.
func (f Facts) deployment(chart *Chart, why string) Decision {
	d := do(OutOfSync, Upgrade, progressing(v1.PhaseUpgrading, "upgrading: %s", why))
	if f.History.Current().Deployed() == nil {
		d = do(Absent, Install, progressing(v1.PhaseInstalling, "installing %s", chart))
	}
	d.Chart, d.Wait = chart, f.waitOptionsOf(d)
	return d
}

func (f Facts) hasCandidateFor(d Decision) bool {
	return f.Candidate != nil && f.Candidate.Key == d.Key
}

// refused reports a refusal, and has the candidate prepared again after a pause, as what it rests on may change unseen.
func (f Facts) refused(d Decision, refusal *Refusal) Decision {
	d.Verdict = f.failedVerdict(d, refusal.Failure)
	if refusal.ByPreflight {
		d.Reason = v1.ReasonPreflightFailed
	}
	if len(refusal.Denied) > 0 {
		d.Verdict = verdict(Stalled, v1.PhaseDeployFailed, v1.ReasonPolicyViolated, "%s is held back by %s", d.Chart,
			refusal.Denied.Error())
	}
	if refusal.OverLimit {
		d.Readiness = Stalled
	}
	pause := backoff(refusal.Count)
	if d.Readiness == Stalled {
		pause = stalledRetry
	}
	d.State, d.Action = Refused, None
	d.Waiting = &Waiting{State: Refused, Message: d.Message, Goal: d.Mark.Goal, Denied: refusal.Denied}
	if due := refusal.At.Add(pause); f.Now.Before(due) {
		d.RetryAt = due
	} else if !f.Preparing {
		d.Action = Prepare
	}
	return d
}

// keptValues returns the revision whose values an upgrade keeps, or 0.
func (f Facts) keptValues(d Decision) int {
	switch {
	case f.GetResetValues() || d.Action != Upgrade:
		return 0
	case d.Mark.Cause == v1.CauseDriftCorrection:
		return f.Deployed().Revision
	default:
		return f.deployedRevision()
	}
}

func (f Facts) deployedRevision() int {
	if deployed := f.History.Current().Deployed(); deployed != nil {
		return deployed.Revision
	}
	return 0
}

// mark has what every record of the wanted chart and values says.
func (f Facts) mark(chart *Chart) record.Mark {
	return record.Mark{
		Owner: record.OwnerToken(f.HelmRelease), SpecHash: f.Values.SpecHash, ChartDigest: chart.Digest,
		ChartName: chart.Name, ChartVersion: chart.Version, SourceRevision: chart.Revision, Source: chart.Source,
		SourceTag: chart.Tag, SignedBy: chart.SignedBy, Goal: f.goal(chart), Attempt: 1, Sensitive: len(f.Values.Secrets) > 0,
		Settings: f.Values.Settings,
	}
}

func (f Facts) goal(chart *Chart) string {
	return GoalToken(f.HelmRelease, f.Values.SpecHash, chart.Digest)
}

func (f Facts) blockedByNamespace() (Decision, bool) {
	stalled := func(reason, format string, args ...any) (Decision, bool) {
		return report(Blocked, verdict(Stalled, v1.PhaseFailed, reason, format, args...)), true
	}
	switch {
	case len(f.TerminatingNamespaces) > 0:
		return stalled(v1.ReasonNamespaceMissing, "namespace %s is being deleted", f.TerminatingNamespaces[0])
	case len(f.MissingNamespaces) > 0 && !f.Spec.CreateNamespace:
		return stalled(v1.ReasonNamespaceMissing,
			"namespace %s does not exist; create it, or set spec.createNamespace: true", f.MissingNamespaces[0])
	case f.Last != nil && f.Last.Namespace != f.GetTargetNamespace():
		return stalled(v1.ReasonNotOwned,
			"release %s is installed in namespace %s; create this HelmRelease anew with that as spec.targetNamespace",
			f.GetReleaseName(), f.Last.Namespace)
	default:
		return Decision{}, false
	}
}

func (f Facts) withoutChart(chart *Chart) Decision {
	switch {
	case chart != nil && f.Source.Deployed != nil && f.Source.Deployed.Problem != nil:
		return f.blockedBy(v1.PhaseChartFetchFailed, *f.Source.Deployed.Problem)
	case chart != nil && f.Source.Kept.Fetched != nil && f.Source.Current():
		return report(Fetching, progressing(v1.PhasePending, "fetching the chart"))
	case chart != nil && chart.Withdrawn != "":
		return report(Blocked, verdict(Stalled, v1.PhaseChartFetchFailed, v1.ReasonVersionWithdrawn,
			"the cache has lost the chart, and %s", chart.Withdrawn))
	case f.Source.Problem != nil:
		return f.blockedBy(v1.PhaseChartFetchFailed, *f.Source.Problem)
	default:
		return report(Blocked, verdict(Retrying, v1.PhaseChartFetchFailed, v1.ReasonSourceUnreachable,
			"waiting for the source: %v", f.Source.Outage))
	}
}

// blockedBy reports inputs that cannot be had. A watch or a poll brings the next try.
func (f Facts) blockedBy(phase v1.Phase, problems ...inputs.Problem) Decision {
	d := report(Blocked, verdict(Retrying, phase, problems[0].Reason, "%s", inputs.Describe(problems)))
	switch d.Reason {
	case v1.ReasonProgressing:
		d = report(Fetching, progressing(v1.PhasePending, "fetching the values"))
		if phase == v1.PhaseChartFetchFailed {
			d.Message = "fetching the chart"
		}
	case v1.ReasonReferenceNotFound:
		if !f.AwaitsReferences() {
			d.Readiness = Stalled
		}
	case v1.ReasonInvalidSpec, v1.ReasonInvalidValues, v1.ReasonPolicyViolated:
		d.Readiness = Stalled
	}
	if slices.ContainsFunc(problems, func(p inputs.Problem) bool { return p.Reason == v1.ReasonReferenceFailed }) {
		d.Readiness, d.RetryAt = Retrying, f.Now.Add(rereadPause)
	}
	return d
}
