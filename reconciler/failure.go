package reconciler

import (
	"fmt"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/helm"
)

const (
	// maxFaults bounds the revisions that one attempt may lose to a failing API server or admission webhook.
	maxFaults = 10
	// The pause before a retry doubles from the first to the longest.
	firstRetry, longestRetry = 2 * time.Second, 10 * time.Minute

	wayOut = "; mend the cause, or change spec.redeployToken to try again"
)

// whenFailed is about a revision that failed with the fingerprints that are wanted now.
func (s situation) whenFailed(chart *wantedChart, ours *helm.Record) step {
	failed := say(stalled, v1.PhaseDeployFailed, failureReason(s.history, ours), "revision %d failed: %s", ours.Revision, failureOf(ours))
	switch {
	case s.takenOver():
		return giveUp(failed)
	case ours.Goal != s.goal(chart):
		return s.deploy(chart, v1.CauseRetry, 1)
	case recoverable(ours):
		return s.recoverFrom(ours, failed, s.deploy(chart, v1.CauseRecovery, ours.Attempt))
	}
	return s.remedy(chart, ours, failed, s.deploy(chart, v1.CauseRetry, ours.Attempt+1))
}

// recoverable is true of a revision that failed through no fault of its own, and not too often.
func recoverable(ours *helm.Record) bool {
	return ours.Outcome == helm.Interrupted || ours.Outcome == helm.Faulted && ours.Faults+1 < maxFaults
}

// recoverFrom repeats an attempt, which spends none of the retries.
func (s situation) recoverFrom(ours *helm.Record, failed verdict, again step) step {
	if again.mark.Faults = ours.Faults; ours.Outcome == helm.Interrupted {
		return again
	}
	again.mark.Faults++
	return s.afterPause(ours, again.mark.Faults, failed, again)
}

// whenTesting is about a deployed revision whose tests have not passed.
func (s situation) whenTesting(chart *wantedChart, ours *helm.Record) step {
	test := func(attempt int) step {
		next := s.working(runTests, chart, v1.PhaseTesting, "testing revision %d", ours.Revision)
		next.mark.Attempt = attempt
		return next
	}
	switch {
	case ours.Outcome == "":
		// Tests were switched on later. Attempt 0 keeps their failure from bringing back a revision of long ago.
		return test(0)
	case ours.Outcome == helm.Untested:
		return test(ours.Attempt)
	case ours.Goal != s.goal(chart):
		return test(min(ours.Attempt, 1))
	}
	failed := say(stalled, v1.PhaseTestFailed, v1.ReasonTestFailed, "the tests of revision %d failed: %s", ours.Revision, failureOf(ours))
	if ours.Attempt == 0 {
		return giveUp(failed)
	}
	return s.remedy(chart, ours, failed, test(ours.Attempt+1))
}

// remedy rolls back, or, with nothing to go back to, tries again.
func (s situation) remedy(chart *wantedChart, ours *helm.Record, failed verdict, again step) step {
	target := s.history.Current().Proven(ours.Revision)
	if !s.GetTest().Enable || target == nil && !ours.Succeeded() {
		target = s.history.Current().Before(ours.Revision)
	}
	if target != nil && s.GetRollback().Enable {
		return s.rollBack(chart, target, ours.Attempt, fmt.Sprintf("back to revision %d, as %s", target.Revision, failed.message))
	}
	return s.retry(ours, failed, again)
}

func (s situation) rollBack(chart *wantedChart, target *helm.Record, attempt int, why string) step {
	next := s.working(rollback, chart, v1.PhaseRollingBack, "rolling %s", why)
	// The fingerprints are those of what will be deployed, and the goal is the one that failed.
	mark := helm.Mark{}
	if target.Marked {
		mark = target.Mark
	}
	mark.Owner, mark.Goal, mark.Attempt, mark.RollbackTo = next.mark.Owner, next.mark.Goal, attempt, target.Revision
	mark.Cause, mark.Message, mark.Sensitive, mark.Faults = v1.CauseRollback, why, target.Sensitive, 0
	next.mark = mark
	return next
}

// whenRolledBack is about a rollback from what is still wanted.
func (s situation) whenRolledBack(chart *wantedChart, ours *helm.Record) step {
	if ours.Succeeded() {
		failed := say(stalled, v1.PhaseRolledBack, v1.ReasonRolledBack, "rolled %s", rollbackOf(ours))
		return s.retry(ours, failed, s.deploy(chart, v1.CauseRetry, ours.Attempt+1))
	}
	failed := say(stalled, v1.PhaseRollbackFailed, v1.ReasonRollbackFailed, "the rollback failed: %s; it was to go %s", failureOf(ours), rollbackOf(ours))
	target := s.history.Current().Before(ours.RollbackTo + 1)
	if target == nil || s.takenOver() || !recoverable(ours) {
		return giveUp(failed)
	}
	return s.recoverFrom(ours, failed, s.rollBack(chart, target, ours.Attempt, rollbackOf(ours)))
}

// retry spends the budget, which is counted on Helm's records so that it outlives the process.
func (s situation) retry(ours *helm.Record, failed verdict, again step) step {
	settings := s.GetRollback()
	switch budget := settings.GetMaxRetries(); {
	case !settings.Enable || !settings.Retry || s.takenOver():
		return giveUp(failed)
	case budget > 0 && ours.Attempt > budget:
		failed.message += fmt.Sprintf("; no retry is left of %d", budget)
		return giveUp(failed)
	}
	return s.afterPause(ours, ours.Attempt, failed, again)
}

func (s situation) afterPause(ours *helm.Record, failures int, failed verdict, again step) step {
	pause := min(firstRetry<<min(max(failures-1, 0), 10), longestRetry)
	if due := ours.Modified.Add(pause); s.now.Before(due) {
		failed.standing = retrying
		failed.message += fmt.Sprintf("; trying again after %s", pause)
		return stay(failed.until(due))
	}
	return again
}

func giveUp(failed verdict) step {
	failed.message += wayOut
	return stay(failed)
}

// takenOver is true when a person has made a revision since our last. Nothing is retried over that.
func (s situation) takenOver() bool {
	return !s.history.Last().Marked
}
