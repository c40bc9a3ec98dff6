// Package decide is the one place that chooses what happens to a release. Decide turns facts into a named state and an
// action, and Status turns both into a status. Neither does any I/O, nor reads a clock.
//
// Two things are told apart throughout. The target is the last change that was started, and is known from Helm's records
// alone (target.go). The candidate is what the spec asks for now (candidate.go, which answers "why did this upgrade?").
// A candidate that is refused or held does nothing to the target.
package decide

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/operation"
	"github.com/helmward/helmward/internal/record"
)

// Decide says how a release stands, and what to do about it.
func Decide(f Facts) Decision {
	d := WithoutUpkeep(f)
	if d.Action == None {
		d = f.withHousekeeping(d)
	}
	if d.Action.NeedsRecords() {
		if d.Key == "" {
			d.Key = fmt.Sprint(GoalToken(f.HelmRelease, d.Mark.SpecHash, d.Mark.ChartDigest), " ", f.History.LastRevision())
		}
		d = f.unlessUnreadable(f.unlessJustFailed(d))
	}
	if d.Action == None {
		d = f.withDriftCheck(d)
	}
	// A policy only reports what is deployed, but a release's own verify is a part of what Ready says.
	if running := f.Source.Deployed; d.Readiness == Ready && running.failsVerify() {
		d.Verdict = f.blockedBy(v1.PhaseChartFetchFailed, *running.Problem).Verdict
	}
	return d
}

// WithoutUpkeep is like Decide, but never asks for work that makes no revision: pruning, labelling or a check for drift.
func WithoutUpkeep(f Facts) Decision {
	last := f.History.Current().Last()
	switch {
	case f.Deleting():
		return f.whenDeleting()
	case !slices.Contains(f.Finalizers, v1.Finalizer):
		return do(Unprotected, AddFinalizer, progressing(v1.PhasePending, "starting"))
	case f.Running != nil:
		return f.whileRunning()
	case f.Spec.Suspend && f.unfinished():
		return f.whenUnfinished()
	case f.Spec.Suspend:
		return f.whenSuspended()
	case last != nil && !f.Owned() && !f.MayAdopt():
		return f.whenNotOwned()
	case last != nil && !f.unfinished() && (last.Status.IsPending() || last.Status == record.Uninstalling):
		return f.whenExternalOperation(last)
	case f.hasStaleLabels():
		return do(StaleLabels, CopyLabels, progressing(v1.PhasePending, "noting a revision that was made by hand"))
	}
	change, differs := f.decideCandidate()
	switch {
	case !differs:
		return target{Facts: f, chart: f.Chart()}.next()
	case change.Action.deploys() && f.unfinished() && f.hasFailedBefore(change):
		change.Action = None
		return f.whileChangeWaits(change)
	case change.Action.deploys() && f.unfinished():
		overtaken := do(Overtaken, MarkFailed, progressing(v1.PhasePending, newerChange))
		overtaken.Outcome, overtaken.IsNewChange = record.Interrupted, true
		return overtaken
	case change.Action != None:
		return change
	default:
		return f.whileChangeWaits(change)
	}
}

// whileChangeWaits lets the target go on, and otherwise reports why the change does not start.
func (f Facts) whileChangeWaits(change Decision) Decision {
	change.Waiting = waitingOf(change)
	if !f.Owned() {
		return change
	}
	own := f.targetBeside(change).next()
	if own.Action != None {
		own.Waiting, own.Pending = change.Waiting, change.Pending
		return own.until(change.RetryAt)
	}
	if change.keepsTargetStatus && own.State != "" {
		// The target's verdict is reported, but the gate's timer must still wake the release.
		change.Verdict = own.until(change.RetryAt).Verdict
		if change.Pending != nil {
			change.Message += "; " + f.pendingName(change.Pending) + " is pending"
		}
	}
	return change.until(own.RetryAt)
}

// targetBeside returns the target as it stands while a change waits.
func (f Facts) targetBeside(change Decision) target {
	t := target{Facts: f, changeIsNear: slices.Contains([]State{Fetching, Settling, Preparing}, change.State)}
	t.changeIsHeld = change.State == Held
	// If only the source has moved on, the spec still asks for the last attempt.
	if attempt := f.LastAttempt(); t.changeIsHeld && attempt != nil && f.History.LastMarked().Goal == f.goal(chartOf(attempt)) {
		t.chart = chartOf(attempt)
	}
	return t
}

func waitingOf(change Decision) *Waiting {
	if change.Waiting != nil {
		return change.Waiting
	}
	return &Waiting{State: change.State, Message: change.Message, Goal: change.Mark.Goal}
}

// MayAdopt tells whether the HelmRelease may take over a release that is not its own.
func (f Facts) MayAdopt() bool {
	return f.Rival == "" && f.Annotations[v1.AdoptAnnotation] == "true"
}

func (f Facts) whenNotOwned() Decision {
	if f.Rival != "" {
		return report(NotOwned, verdict(Stalled, v1.PhaseFailed, v1.ReasonNotOwned,
			"release %s belongs to HelmRelease %s; delete one of the two", f.GetReleaseName(), f.Rival))
	}
	if f.Spec.ArgoCDApplication != nil {
		return report(NotOwned, verdict(Stalled, v1.PhaseFailed, v1.ReasonNotOwned,
			"Helm has records of release %[1]s in namespace %[2]s; if Argo CD has managed it since, they are out of date, so delete them: "+
				"kubectl delete secrets --namespace %[2]s --selector owner=helm,name=%[1]s", f.GetReleaseName(), f.GetStorageNamespace()))
	}
	return report(NotOwned, verdict(Stalled, v1.PhaseFailed, v1.ReasonNotOwned,
		"release %s exists in namespace %s, and this HelmRelease did not install it; to take it over, annotate this with %s=true",
		f.GetReleaseName(), f.GetStorageNamespace(), v1.AdoptAnnotation))
}

// hasStaleLabels is true after a revision made by hand, such as a rollback, whose labels are not those of our last.
func (f Facts) hasStaleLabels() bool {
	if !f.Owned() {
		return false
	}
	last, ours := f.History.Last(), f.History.Current().LastMarked()
	return ours.Marked && !last.Marked && last.Goal != ours.Goal
}

func (f Facts) whenSuspended() Decision {
	if last := f.History.Last(); f.Owned() && f.staysReady(last) {
		return report(Suspended,
			verdict(Ready, v1.PhaseSuspended, v1.ReasonSuspended, "suspended; revision %d stays deployed", last.Revision))
	}
	return report(Suspended,
		verdict(Paused, v1.PhaseSuspended, v1.ReasonSuspended, "suspended; set spec.suspend to false to deploy"))
}

// staysReady is about a suspended release, whose source and values are not read. So after a rollback only the status
// can tell whether the change that failed has been reverted.
func (f Facts) staysReady(last *record.Record) bool {
	wanted := last.RollbackTo == 0 || meta.IsStatusConditionTrue(f.Status.Conditions, v1.ConditionReady)
	return last.Status == record.Deployed && last.Outcome != record.Unhealthy && !f.testsDue(last) && wanted
}

// withHousekeeping brings the records up to date when there is nothing else to do.
func (f Facts) withHousekeeping(idle Decision) Decision {
	if f.Running != nil || f.Deleting() || f.Spec.Suspend || !f.Owned() {
		return idle
	}
	last := f.History.Last()
	earlierDeployed := f.History.Newest(func(r record.Record) bool {
		return r.Status == record.Deployed && r.Revision < last.Revision
	})
	// A history that was adopted stays as it was found.
	if last.Marked && last.Cause != v1.CauseAdoption && last.Status == record.Deployed && earlierDeployed != nil {
		idle.Action = PruneHistory
	} else if deployed := f.unrecordedSource(); deployed != nil {
		idle.Action, idle.Revision, idle.Mark.Source = RecordSource, deployed.Revision, f.Source.Address
		idle.Mark.SourceTag = f.sourceTag(deployed)
	}
	return idle
}

// unlessUnreadable never takes records that cannot be read for none.
func (f Facts) unlessUnreadable(d Decision) Decision {
	orphaning := d.Action == RemoveFinalizer && f.Spec.DeletionPolicy == v1.DeletionPolicyOrphan
	if f.Unreadable == nil || d.Action == None || d.Action == GiveUp || orphaning {
		return d
	}
	if d.Action == RecordSource {
		d.Action = None // The release works without that label.
		return d
	}
	if f.Running != nil {
		return f.progress().until(f.Now.Add(rereadPause))
	}
	failed := verdict(Retrying, v1.PhaseFailed, v1.ReasonStorageFailed, "%v", f.Unreadable)
	if f.Deleting() {
		failed.Message += "; deletionPolicy: Orphan gives up"
	}
	return report(Unreadable, failed).until(f.Now.Add(rereadPause))
}

// unlessJustFailed pauses an action that has failed and left no trace on the records, and reports that failure.
func (f Facts) unlessJustFailed(d Decision) Decision {
	failure, failed := f.lastFailure(d)
	if !failed {
		return d
	}
	if d.Action != RecordSource {
		d.Verdict = f.failedVerdict(d, failure)
	}
	if due := failure.At.Add(backoff(failure.Count)); f.Now.Before(due) {
		d.Action, d.RetryAt = None, due
	}
	return d
}

// lastFailure returns how this very action has failed before, if it has.
func (f Facts) lastFailure(d Decision) (Failure, bool) {
	failure, failed := f.Failures[d.FailureSlot()]
	return failure, failed && failure.Key == d.Key
}

func (f Facts) failedVerdict(d Decision, failure Failure) Verdict {
	if failure.Unvouched == nil {
		return failedAction(d, failure.Message)
	}
	v := failedAction(d, f.describeUnvouched(failure.Unvouched, withoutRecord(d)))
	v.Readiness, v.Reason = Stalled, v1.ReasonRecordChanged
	return v
}

func failedAction(d Decision, cause string) Verdict {
	switch d.Action {
	case Install:
		return verdict(Retrying, v1.PhaseDeployFailed, v1.ReasonInstallFailed, "cannot install %s: %s", d.Chart, cause)
	case Upgrade:
		return verdict(Retrying, v1.PhaseDeployFailed, v1.ReasonUpgradeFailed, "cannot upgrade to %s: %s", d.Chart, cause)
	case Rollback:
		return verdict(Retrying, v1.PhaseRollbackFailed, v1.ReasonRollbackFailed,
			"cannot roll back: %s; it is to go %s", cause, d.Mark.Message)
	case FinishLate:
		return verdict(Retrying, v1.PhaseDeployFailed, v1.ReasonStorageFailed, "cannot finish the last revision: %s", cause)
	case Test:
		return verdict(Retrying, v1.PhaseTesting, v1.ReasonTestFailed, "cannot run the tests: %s", cause)
	case Uninstall, Sweep:
		return verdict(Retrying, v1.PhaseUninstalling, v1.ReasonUninstallFailed,
			"cannot uninstall: %s; deletionPolicy: Orphan gives up, and disableHooks: true gets past a hook", cause)
	default:
		return verdict(Retrying, v1.PhaseFailed, v1.ReasonStorageFailed, "%s", cause)
	}
}

// waitOptions says how an install, an upgrade and an uninstall wait.
func (f Facts) waitOptions() operation.WaitOptions {
	return operation.WaitOptions{Timeout: f.GetTimeout(), Workloads: f.GetWait(), Jobs: f.Spec.WaitForJobs, Rules: f.Spec.HealthCheckExprs}
}

// waitOptionsOf says how the action of a decision waits, by the spec as it is now.
func (f Facts) waitOptionsOf(d Decision) operation.WaitOptions {
	options := f.waitOptions()
	switch {
	case d.Action == Test:
		options.Timeout = f.GetTest().GetTimeout()
	case d.Mark.RollbackTo > 0:
		options.Timeout, options.Workloads = f.GetRollback().GetTimeout(), f.GetRollback().Wait
	case d.Action == Install, (d.Action == Resume || d.Action == FinishLate) && f.History.Current().Deployed() == nil:
		options.Timeout = f.GetInstallTimeout()
	}
	return options
}
