package decide

import (
	"fmt"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/record"
)

const (
	// maxFaults bounds the revisions that one attempt may lose through no fault of its own.
	maxFaults = 10
	// The pause before a retry doubles from the first to the longest.
	firstRetry, longestRetry = 2 * time.Second, 10 * time.Minute
)

// target decides about the last change that was started. No gate holds what it does, and all but a retry need nothing
// but the records.
type target struct {
	Facts
	// chart is the wanted one if the spec still asks for the target. It is nil if another change waits.
	chart *Chart
	// changeIsNear is true if that other change is only being fetched, settling or rendering. The target is then not
	// deployed again, as it would be replaced at once.
	changeIsNear bool
	// changeIsHeld is true if a gate holds that other change, which may last for days. A retry then uses the stored record.
	changeIsHeld bool
}

func (t target) next() Decision {
	last, ours := t.History.Last(), t.History.Current().LastMarked()
	undone := ours.Marked && ours.RollbackTo > 0
	switch {
	case t.unfinished():
		return t.whenUnfinished()
	case undone && !ours.Succeeded():
		return t.whenRollbackFailed(ours)
	case undone && t.chart != nil && ours.Goal == t.goal(t.chart):
		rolledBack := verdict(Stalled, v1.PhaseRolledBack, v1.ReasonRolledBack, "rolled %s", rollbackOf(ours))
		if attempt := t.LastAttempt(); attempt != nil && attempt.Outcome == record.Unhealthy {
			// It would pass its wait again, and fail its users again.
			return t.withWayOut(report(RolledBack, rolledBack))
		}
		return t.retry(ours, report(RolledBack, rolledBack), t.again(ours, v1.CauseRetry, ours.Attempt+1))
	case !ours.Succeeded():
		return t.whenFailed(ours)
	case !last.Marked:
		return t.whenChangedByHand(last, ours)
	case last.Outcome == record.Unhealthy:
		return t.whenUnhealthy(last)
	case t.testsDue(last):
		return t.whenTestsDue(last)
	}
	if worst := t.turnedUnhealthy(last); worst != nil {
		return t.markUnhealthy(last, *worst)
	}
	return t.inSync(last)
}

func (t target) inSync(last *record.Record) Decision {
	chart := t.chart
	if chart == nil {
		chart = chartOf(last)
	}
	v := verdict(Ready, v1.PhaseSucceeded, v1.ReasonSucceeded, "%s is deployed as revision %d", chart, last.Revision)
	if last.Status == record.Superseded {
		// `helm uninstall --keep-history` does that to a revision that is made just as it ends.
		v.Message += ", which someone has marked as superseded; if `helm list` is to show it, " + deployAnew
	}
	switch {
	case chart.Withdrawn != "":
		v.Message += "; " + chart.Withdrawn
	case t.Source.Outage != nil || t.Source.FailedWith(v1.ReasonSourceUnreachable):
		v.Message += "; its source is unreachable"
	}
	return report(InSync, v)
}

func (t target) whenChangedByHand(last, ours *record.Record) Decision {
	switch {
	case t.GetDriftMode() == v1.DriftCorrect:
		d := t.again(ours, v1.CauseDriftCorrection, 1)
		if d.Action.deploys() {
			d.State = ChangedByHand
		}
		return d
	case !last.Succeeded():
		return report(ChangedByHand, verdict(Stalled, v1.PhaseFailed, v1.ReasonExternalRevision,
			"revision %d was made by hand and has failed; change spec.redeployToken to deploy this spec again", last.Revision))
	default:
		return report(ChangedByHand, verdict(Ready, v1.PhaseSucceeded, v1.ReasonSucceeded, "%s", t.describeByHand()))
	}
}

// again deploys the target once more. While the spec asks for it, it is rendered and judged anew. Otherwise, or if the
// chart cannot be had, a recovery and a drift correction take the content from the record.
func (t target) again(ours *record.Record, cause v1.Cause, attempt int) Decision {
	if t.chart != nil && t.chart.Content != nil {
		d := t.deploy(t.chart, cause, attempt)
		if cause == v1.CauseRetry {
			return t.unlessMoreDestructive(d)
		}
		return d
	}
	_, blocked := t.blockedByNamespace()
	if t.changeIsHeld && cause == v1.CauseRetry {
		ours = t.LastAttempt()
	}
	fromRecord := (cause != v1.CauseRetry || t.changeIsHeld) && ours.Marked && ours.RollbackTo == 0
	if !fromRecord || blocked || t.LastAttemptDenied || t.changeIsNear {
		if t.chart == nil || t.changeIsHeld {
			return Decision{} // The change that waits is what is reported.
		}
		return t.withoutChart(t.chart)
	}
	chart := chartOf(ours)
	why := t.explain(chart, cause, attempt)
	d := t.deployment(chart, why)
	d.Revision, d.Mark = ours.Revision, ours.Mark
	d.Mark.Cause, d.Mark.Message, d.Mark.Attempt, d.Mark.Faults = cause, why, attempt, 0
	return d
}

func (t target) whenFailed(ours *record.Record) Decision {
	failed := report(Failed, verdict(Stalled, v1.PhaseDeployFailed, failureReason(t.History, ours),
		"revision %d failed: %s", ours.Revision, failureOf(ours)))
	switch {
	case t.changedByHand():
		return t.withWayOut(failed)
	case t.AwaitedLate() != nil && t.ReadyLate == ours.Revision:
		return t.finishLate(ours)
	case recoverable(ours):
		return t.recover(ours, failed, t.again(ours, v1.CauseRecovery, ours.Attempt))
	default:
		return t.rollBackOrRetry(ours, failed, t.again(ours, v1.CauseRetry, ours.Attempt+1))
	}
}

func (t target) finishLate(ours *record.Record) Decision {
	phase := v1.PhaseUpgrading
	if t.History.Current().Deployed() == nil {
		phase = v1.PhaseInstalling
	}
	d := do(ReadyLate, FinishLate, progressing(phase, "finishing revision %d, whose objects have become ready", ours.Revision))
	d.Chart, d.Mark = chartOf(ours), ours.Mark
	d.Wait = t.waitOptionsOf(d)
	return d
}

// recoverable is true of a revision that failed through no fault of its own, and not too often.
func recoverable(ours *record.Record) bool {
	return (ours.Outcome == record.Interrupted || ours.Outcome == record.Faulted) && ours.Faults+1 < maxFaults
}

// recover repeats an attempt, which spends none of the retries. Only the first interruption is made up for at once.
func (t target) recover(ours *record.Record, failed, again Decision) Decision {
	failed.State, again.Mark.Faults = CutShort, ours.Faults+1
	if again.Action.deploys() {
		again.State = CutShort
	}
	if ours.Outcome == record.Interrupted && ours.Faults == 0 {
		return again
	}
	return t.afterPause(ours, again.Mark.Faults, failed, again)
}

func (f Facts) testsDue(last *record.Record) bool {
	settings := f.GetTest()
	testable := last.Marked && last.RollbackTo == 0
	passed := last.Outcome == record.TestsPassed || last.Outcome == record.TestsIgnored && settings.IgnoreFailures
	return settings.Enable && testable && !passed
}

// whenTestsDue is about a deployed revision whose tests have not passed.
func (t target) whenTestsDue(ours *record.Record) Decision {
	test := func(attempt int) Decision {
		d := do(Untested, Test, progressing(v1.PhaseTesting, "testing revision %d", ours.Revision))
		d.Chart, d.Mark = chartOf(ours), ours.Mark
		d.Mark.Goal, d.Mark.Attempt, d.Mark.Cause, d.Mark.Message = t.goalOf(ours), attempt, "", ""
		d.Wait = t.waitOptionsOf(d)
		return d
	}
	switch {
	case ours.Outcome == "":
		// Tests were switched on later. Attempt 0 keeps their failure from bringing back a revision of long ago.
		return test(0)
	case ours.Outcome == record.Untested:
		return test(ours.Attempt)
	case t.chart != nil && t.editedSince(ours):
		return test(min(ours.Attempt, 1))
	}
	failed := report(TestsFailed, verdict(Stalled, v1.PhaseTestFailed, v1.ReasonTestFailed,
		"the tests of revision %d failed: %s", ours.Revision, failureOf(ours)))
	if ours.Attempt == 0 {
		return t.withWayOut(failed)
	}
	return t.rollBackOrRetry(ours, failed, test(ours.Attempt+1))
}

// rollBackOrRetry rolls back. If there is nothing to go back to, it tries again.
func (t target) rollBackOrRetry(ours *record.Record, failed, again Decision) Decision {
	good := t.History.Current().LastTested(ours.Revision)
	if !t.GetTest().Enable || good == nil && !ours.Succeeded() {
		good = t.History.Current().Before(ours.Revision)
	}
	switch {
	case t.changeIsNear && t.editedSince(ours):
		// The edit that is about to be deployed may be the one that switched rollback on.
		return failed
	case good != nil && t.GetRollback().Enable:
		return t.rollBack(failed.State, ours, good, fmt.Sprintf("back to revision %d, as %s", good.Revision, failed.Message))
	default:
		return t.retry(ours, failed, again)
	}
}

// rollBack records the fingerprints of what it deploys, and the goal and the attempt of what has failed.
func (t target) rollBack(state State, failed, good *record.Record, why string) Decision {
	d := do(state, Rollback, progressing(v1.PhaseRollingBack, "rolling %s", why))
	if good.Marked {
		d.Mark = good.Mark
	}
	d.Mark.Owner, d.Mark.Goal, d.Mark.Attempt, d.Mark.RollbackTo = failed.Owner, failed.Goal, failed.Attempt, good.Revision
	d.Mark.Cause, d.Mark.Message, d.Mark.Sensitive = v1.CauseRollback, why, good.Sensitive
	d.Mark.Faults, d.Mark.Degraded, d.Mark.ApprovalID, d.Mark.ApprovedBy = 0, 0, "", ""
	d.Wait = t.waitOptionsOf(d)
	return d
}

func (t target) whenRollbackFailed(ours *record.Record) Decision {
	failed := report(RollbackFailed, verdict(Stalled, v1.PhaseRollbackFailed, v1.ReasonRollbackFailed,
		"the rollback failed: %s; it was to go %s", failureOf(ours), rollbackOf(ours)))
	good := t.History.Current().Before(ours.RollbackTo + 1)
	if good == nil || t.changedByHand() || !recoverable(ours) || t.changeIsNear {
		return t.withWayOut(failed)
	}
	return t.recover(ours, failed, t.rollBack(CutShort, ours, good, rollbackOf(ours)))
}

// retry spends the budget, which is counted on Helm's records so that it outlives the process.
func (t target) retry(ours *record.Record, failed, again Decision) Decision {
	back := t.GetRollback()
	enabled, budget := t.GetRetry().Enable, t.GetRetry().GetMaxRetries()
	if !enabled {
		enabled, budget = back.Enable && back.Retry, back.GetMaxRetries()
	}
	switch {
	case !enabled || t.changedByHand():
		return t.withWayOut(failed)
	case budget > 0 && ours.Attempt > budget:
		failed.Message += fmt.Sprintf("; no retry is left of %d", budget)
		return t.withWayOut(failed)
	}
	return t.afterPause(ours, ours.Attempt, failed, again)
}

func (t target) afterPause(ours *record.Record, failures int, failed, again Decision) Decision {
	pause := min(firstRetry<<min(max(failures-1, 0), 10), longestRetry)
	if due := ours.Modified.Add(pause); t.Now.Before(due) {
		failed.Readiness = Retrying
		failed.Message += fmt.Sprintf("; trying again after %s", pause)
		return failed.until(due)
	}
	return again
}

// withWayOut says what to run, as a failed revision is not tried again only because its cause has gone.
func (t target) withWayOut(failed Decision) Decision {
	if t.AwaitedLate() != nil {
		failed.Message += "; it still succeeds if all of its objects become ready and match its manifest"
	}
	failed.Message += fmt.Sprintf("; to try again, edit the spec or run `helmward redeploy %s -n %s`, which changes spec.redeployToken",
		t.Name, t.Namespace)
	return failed
}

// AwaitedLate returns the last revision if its wait has timed out and it may still succeed, or nil.
func (f Facts) AwaitedLate() *record.Record {
	last := f.History.Last()
	if !f.Owned() || f.Spec.Suspend || f.Deleting() {
		return nil
	}
	if last.Marked && last.Status == record.Failed && last.Outcome == record.TimedOut && last.RollbackTo == 0 {
		return last
	}
	return nil
}

// goalOf is the goal that a revision would have if it were made from the spec as it is now.
func (f Facts) goalOf(ours *record.Record) string {
	return GoalToken(f.HelmRelease, ours.SpecHash, ours.ChartDigest)
}

// editedSince is true if the spec is not the one that a revision was made or tested for.
func (f Facts) editedSince(ours *record.Record) bool {
	return ours.Goal != f.goalOf(ours)
}

// changedByHand is true when a person has made a revision since our last. Nothing is retried over that.
func (f Facts) changedByHand() bool {
	return !f.History.Last().Marked
}
