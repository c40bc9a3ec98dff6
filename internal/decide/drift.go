package decide

import (
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/record"
)

// withDriftCheck looks for drift whenever nothing else is to be done, so also after a rollback, and while a change is
// refused or held. A new revision or spec has all objects compared. After that, only an object that was edited is, unless
// some are not watched: then all are compared at each interval.
func (f Facts) withDriftCheck(idle Decision) Decision {
	if !f.WatchesDrift() || f.Running != nil {
		return idle
	}
	watch, done := WatchOff, f.Drift
	if f.Objects != nil {
		watch = f.Objects.Watch
	}
	var allDue, editsDue time.Time
	switch {
	case !f.IsCurrent(done) && watch == WatchStarting:
		// An edit between the check and the start of the watch would go unseen.
	case !f.IsCurrent(done):
		allDue = f.Now
	case done.Failure != "" && done.Unvouched == nil:
		allDue = done.At.Add(min(f.Interval, rereadPause))
	case done.Failure != "":
		allDue = done.At.Add(f.Interval)
	case watch == WatchOff || watch == WatchFailing:
		allDue, editsDue = done.At.Add(f.Interval), f.EditsDueAt
	default:
		editsDue = f.EditsDueAt
	}
	switch {
	case !allDue.IsZero() && !f.Now.Before(allDue):
		idle.Action = DetectDrift
	case !editsDue.IsZero() && !f.Now.Before(editsDue):
		idle.Action, idle.OnlyEdited = DetectDrift, true
	default:
		idle = idle.until(allDue).until(editsDue)
	}
	return idle
}

// awaitsFirstDriftCheck is true after a restart, until the watches are live. The status still has the last findings then.
func (f Facts) awaitsFirstDriftCheck() bool {
	starting := f.Objects != nil && f.Objects.Watch == WatchStarting
	return starting && f.Drift == nil && f.WatchesDrift() && f.Status.InventoryRevision == f.History.LastRevision()
}

// IsCurrent tells whether a check, which may be nil, was made for the last revision and the present spec.
func (f Facts) IsCurrent(check *DriftCheck) bool {
	return check != nil && check.Revision == f.History.LastRevision() && check.Generation == f.Generation
}

// WatchesDrift is true while there is a deployed manifest of ours to compare the cluster with.
func (f Facts) WatchesDrift() bool {
	if f.GetDriftMode() == v1.DriftDisabled || f.Spec.Suspend || f.Deleting() || !f.Owned() {
		return false
	}
	last := f.History.Last()
	return last.Marked && last.Status == record.Deployed
}
