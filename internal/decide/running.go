package decide

import (
	"fmt"
	"slices"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/operation"
	"github.com/helmward/helmward/internal/record"
)

const (
	// uninstallGrace is how long someone else's `helm uninstall` is taken to be running, if it runs no hook.
	uninstallGrace = 5 * time.Second
	// A revision is resumed at once freeResumptions times, then after a growing pause, and fails at maxResumptions.
	freeResumptions, maxResumptions = 3, 20

	newerChange = "a newer change came"
)

// unfinished is true if our last revision is pending.
func (f Facts) unfinished() bool {
	last := f.History.Last()
	return f.Owned() && last.Marked && last.Status.IsPending()
}

// whenUnfinished is about a pending revision of ours on which no action is running.
func (f Facts) whenUnfinished() Decision {
	last := f.History.Last()
	phase := v1.PhaseUpgrading
	switch last.Status {
	case record.PendingInstall:
		phase = v1.PhaseInstalling
	case record.PendingRollback:
		phase = v1.PhaseRollingBack
	}
	if last.Resumed >= maxResumptions {
		return do(Unfinished, MarkFailed, progressing(phase, "it was taken up %d times and never finished", last.Resumed))
	}
	d := do(Unfinished, Resume, progressing(phase, "finishing revision %d", last.Revision))
	d.Chart, d.Mark = chartOf(last), last.Mark
	d.Wait = f.waitOptionsOf(d)
	due := last.Modified.Add(backoff(last.Resumed - freeResumptions + 1))
	if last.Resumed >= freeResumptions && f.Now.Before(due) {
		d.Action, d.RetryAt = None, due
	}
	return d
}

// whenExternalOperation is about a last revision that someone else has left pending or uninstalling.
func (f Facts) whenExternalOperation(last *record.Record) Decision {
	grace := f.GetTimeout()
	if last.Status == record.Uninstalling && (f.Last == nil || !f.Last.HookRunning) {
		grace = min(grace, uninstallGrace)
	}
	if due := last.Modified.Add(grace); f.Now.Before(due) {
		return report(ExternalOperation, verdict(Working, v1.PhasePending, v1.ReasonExternalOperation,
			"revision %d is %s by someone else, and is left alone for %s", last.Revision, last.Status, grace)).until(due)
	}
	d := do(ExternalOperation, MarkFailed, progressing(v1.PhasePending, "it was still %s after %s", last.Status, grace))
	d.Outcome = record.Interrupted
	return d
}

// whileRunning ends the running action only for a candidate that has passed every gate.
func (f Facts) whileRunning() Decision {
	d, begun := f.progress(), f.Running.Decision
	waits := begun.Action.deploys() || slices.Contains([]Action{Resume, FinishLate, Rollback, Test}, begun.Action)
	if !waits || f.Running.Interruption != "" {
		return d
	}
	if begun.Action == Test && !f.GetTest().Enable {
		return do(InProgress, Interrupt, progressing(d.Phase, "the tests were switched off"))
	}
	if change, overtakes := f.overtakingChange(); overtakes {
		switch {
		case change.Action == Prepare:
			change.State, change.Verdict = d.State, d.Verdict
			return change
		case change.Action.deploys() && !f.hasFailedBefore(change):
			overtaken := do(Overtaken, Interrupt, progressing(d.Phase, newerChange))
			overtaken.IsNewChange = true
			return overtaken
		}
		d.Waiting, d.Pending = waitingOf(change), change.Pending
		d.Message += fmt.Sprintf("; a newer change has not started: %s", change.Message)
		d = d.until(change.RetryAt)
	}
	return f.withWaitOptions(d, f.waitOptionsOf(begun))
}

// hasFailedBefore is true of a change that once could not even begin. No unfinished target is given up for it again.
func (f Facts) hasFailedBefore(change Decision) bool {
	_, failed := f.lastFailure(change)
	return failed
}

// overtakingChange decides about a candidate with other fingerprints than the running action, if there is one.
func (f Facts) overtakingChange() (Decision, bool) {
	chart := f.Chart()
	if chart == nil || f.Values.SpecHash == "" {
		return Decision{}, false
	}
	cause := f.overtakes(chart, f.Running.Decision.Mark)
	if cause == "" {
		return Decision{}, false
	}
	if f.History.Current().Last() == nil {
		cause = v1.CauseInstall
	}
	return f.propose(chart, cause), true
}

// progress reports on the running action.
func (f Facts) progress() Decision {
	begun := f.Running.Decision
	v := progressing(begun.Phase, "%s", begun.Message)
	if begun.Readiness != Working {
		// It had failed before, and has got further this time.
		v.Message = "trying again"
	}
	if f.Running.WaitingFor != "" {
		v.Message += "; waiting for " + f.Running.WaitingFor
	}
	return report(InProgress, v)
}

func (f Facts) withWaitOptions(d Decision, wanted operation.WaitOptions) Decision {
	if !f.Running.Equal(wanted) {
		d.Action, d.Wait = Adjust, wanted
	}
	return d
}
