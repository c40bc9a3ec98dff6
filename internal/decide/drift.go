package decide

import (
	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/record"
)

// withDriftCheck looks for drift at each interval, and at once after an edit, whenever nothing else is to be done. So it
// also does after a rollback, and while a change is refused or held.
func (f Facts) withDriftCheck(idle Decision) Decision {
	if !f.watchesDrift() || f.Running != nil {
		return idle
	}
	done := f.Drift
	if done == nil || done.Revision != f.History.LastRevision() || done.Generation != f.Generation {
		idle.Action = DetectDrift
		return idle
	}
	pause := f.Interval
	if done.Failure != "" && done.Unvouched == nil {
		pause = min(pause, rereadPause)
	}
	if due := done.At.Add(pause); f.Now.Before(due) {
		return idle.until(due)
	}
	idle.Action = DetectDrift
	return idle
}

// watchesDrift is true while there is a deployed manifest of ours to compare the cluster with.
func (f Facts) watchesDrift() bool {
	if f.GetDriftMode() == v1.DriftDisabled || f.Spec.Suspend || f.Deleting() || !f.Owned() {
		return false
	}
	last := f.History.Last()
	return last.Marked && last.Status == record.Deployed
}
