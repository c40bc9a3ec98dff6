package decide

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/record"
)

const (
	// maxInventory and maxEntryMessage keep a status far below the size that the API server stores.
	maxInventory    = 250
	maxEntryMessage = 500
	// lateRollback is how long a rollback may still begin after all trouble from within observeFor has had its timeout.
	// It allows for a reconciler that was down. Later than that, going back would come as a surprise.
	lateRollback = time.Hour
)

// Objects is how the objects of the revision that the cluster holds are doing.
type Objects struct {
	Revision int
	// Entries are damped already: one is Degraded or Missing only once its trouble has lasted.
	Entries []v1.InventoryEntry
	// Failure, unless empty, is why the objects are not known.
	Failure string
	// Watch says whether their changes are seen.
	Watch Watch
}

// Watch is how the watches of a release's objects stand.
type Watch int

// The states of the watches.
const (
	// WatchOff is a reconciler that watches no objects.
	WatchOff Watch = iota
	// WatchFailing is a release that has an object whose changes are not seen.
	WatchFailing
	// WatchStarting is one that has an object whose watch will soon be live, or failing.
	WatchStarting
	// WatchLive is one whose every change is seen.
	WatchLive
)

// InCluster returns the revision whose objects the cluster holds, or nil. That is the last that has applied all of its
// objects, even if they were then not ready in time.
func (f Facts) InCluster() *record.Record {
	if !f.Owned() || f.Deleting() {
		return nil
	}
	return f.History.Current().Newest(func(r record.Record) bool { return r.Succeeded() || r.Applied && r.Status == record.Failed })
}

// Deploying is true while a revision is under way, whoever makes it. Its objects then say nothing about health.
func (f Facts) Deploying() bool {
	if f.Deleting() {
		return false
	}
	if f.Running != nil && slices.Contains([]Action{Install, Upgrade, Rollback, Resume}, f.Running.Decision.Action) {
		return true
	}
	return f.Owned() && f.History.Last().Status.IsPending()
}

// bySeverity lists the kinds of health from the best to the worst.
var bySeverity = []v1.Health{v1.HealthHealthy, v1.HealthProgressing, v1.HealthUnknown, v1.HealthMissing, v1.HealthDegraded}

// worstFirst returns a sorted copy. Of objects with the same health, the one whose trouble is oldest comes first.
func worstFirst(entries []v1.InventoryEntry) []v1.InventoryEntry {
	since := func(e v1.InventoryEntry) time.Time { return cmp.Or(e.Since, &metav1.Time{}).Time }
	return slices.SortedStableFunc(slices.Values(entries), func(a, b v1.InventoryEntry) int {
		return cmp.Or(slices.Index(bySeverity, b.Health)-slices.Index(bySeverity, a.Health), since(a).Compare(since(b)))
	})
}

func describeEntry(entry v1.InventoryEntry) string {
	return entry.String() + ": " + cmp.Or(entry.Message, "not ready yet")
}

// healthy names the worst object.
func (f Facts) healthy(c *conditions) {
	set := func(status metav1.ConditionStatus, reason, message string) {
		c.set(v1.ConditionHealthy, status, reason, message)
	}
	objects := f.Objects
	switch {
	case f.Deploying():
		set(metav1.ConditionUnknown, v1.ReasonProgressing, "a revision is being deployed")
	case objects == nil:
		c.remove(v1.ConditionHealthy)
	case objects.Watch == WatchOff:
		set(metav1.ConditionUnknown, v1.ReasonNotWatched, "the reconciler runs with --watch-objects=false")
	case objects.Failure != "":
		set(metav1.ConditionUnknown, v1.ReasonHealthUnknown, "cannot tell which objects the release has: "+objects.Failure)
	default:
		set(summariseHealth(objects))
	}
}

func summariseHealth(objects *Objects) (_ metav1.ConditionStatus, reason, message string) {
	unwell := slices.DeleteFunc(worstFirst(objects.Entries), func(e v1.InventoryEntry) bool { return e.Health == v1.HealthHealthy })
	if len(unwell) == 0 {
		return metav1.ConditionTrue, v1.ReasonHealthy, fmt.Sprintf("the objects of revision %d are healthy", objects.Revision)
	}
	message = describeEntry(unwell[0])
	if len(unwell) > 1 {
		message += fmt.Sprintf("; %d of %d objects are not healthy", len(unwell), len(objects.Entries))
	}
	switch unwell[0].Health {
	case v1.HealthDegraded:
		return metav1.ConditionFalse, v1.ReasonDegraded, message
	case v1.HealthMissing:
		return metav1.ConditionFalse, v1.ReasonObjectMissing, message
	case v1.HealthUnknown:
		return metav1.ConditionUnknown, v1.ReasonHealthUnknown, message
	default:
		return metav1.ConditionUnknown, v1.ReasonProgressing, message
	}
}

// setInventory keeps the old inventory while a revision is under way.
func (f Facts) setInventory(status *v1.HelmReleaseStatus) {
	if f.Deploying() {
		status.Inventory, status.InventoryRevision = f.Status.Inventory, f.Status.InventoryRevision
		status.InventoryOmitted = f.Status.InventoryOmitted
		return
	}
	if f.Objects == nil || f.Objects.Failure != "" {
		return
	}
	entries := slices.Clone(f.Objects.Entries)
	driftOf := map[string]string{}
	if f.awaitsFirstDriftCheck() {
		for _, old := range f.Status.Inventory {
			driftOf[old.APIVersion+old.String()] = old.Drift
		}
	}
	for i, entry := range entries {
		entries[i].Message = Clip(entry.Message, maxEntryMessage)
		entries[i].Drift = Clip(cmp.Or(entry.Drift, driftOf[entry.APIVersion+entry.String()]), maxEntryMessage)
	}
	if len(entries) > maxInventory {
		// Of the healthy objects, those that have drifted are kept first.
		drifted := slices.DeleteFunc(slices.Clone(entries), func(e v1.InventoryEntry) bool { return e.Drift == "" })
		entries = slices.Concat(drifted, slices.DeleteFunc(entries, func(e v1.InventoryEntry) bool { return e.Drift != "" }))
		status.InventoryOmitted, entries = len(entries)-maxInventory, worstFirst(entries)[:maxInventory]
	}
	status.Inventory, status.InventoryRevision = entries, f.Objects.Revision
}

// degradedRevision returns the revision that the cluster holds if one of its objects is Degraded, or 0.
func (f Facts) degradedRevision() int {
	isDegraded := func(e v1.InventoryEntry) bool { return e.Health == v1.HealthDegraded }
	if f.Objects == nil || !slices.ContainsFunc(f.Objects.Entries, isDegraded) {
		return 0
	}
	return f.Objects.Revision
}

// turnedUnhealthy returns the worst object whose trouble began within observeFor of an upgrade, or nil. Damping may
// report that trouble only after the window has ended.
func (t target) turnedUnhealthy(last *record.Record) *v1.InventoryEntry {
	window := t.GetRollback().GetObserveFor()
	if window == 0 || t.Objects == nil || t.Objects.Revision != last.Revision || last.RollbackTo > 0 || t.changeIsNear {
		return nil
	}
	if t.Now.Sub(last.DeployedAt) > window+t.GetTimeout()+lateRollback {
		return nil
	}
	good := t.History.Current().LastTested(last.Revision)
	if good == nil || good.SpecHash == last.SpecHash && good.ChartDigest == last.ChartDigest {
		return nil // Going back would change nothing.
	}
	for _, entry := range worstFirst(t.Objects.Entries) {
		if !entry.Health.IsFailing() || entry.Since == nil {
			continue
		}
		if entry.Health == v1.HealthMissing && last.Degraded == good.Revision {
			continue // A deletion is rarely the upgrade's doing, and going back would bring an outage that it has ended.
		}
		if after := entry.Since.Sub(last.DeployedAt); after >= 0 && after <= window {
			return &entry
		}
	}
	return nil
}

// markUnhealthy puts the verdict on the record before the rollback, so that neither a restart nor a brief recovery undoes it.
func (t target) markUnhealthy(last *record.Record, worst v1.InventoryEntry) Decision {
	d := do(Unhealthy, MarkUnhealthy, progressing(v1.PhaseRollingBack, "revision %d has turned unhealthy", last.Revision))
	d.Mark = record.Mark{Goal: last.Goal, Attempt: last.Attempt}
	if t.chart != nil {
		// An edit since the upgrade must not count as a reason to deploy it again after the rollback.
		d.Mark.Goal = t.goalOf(last)
	}
	after := worst.Since.Sub(last.DeployedAt)
	d.Trouble = &Trouble{
		Why:    fmt.Sprintf("it turned unhealthy %s after it was deployed: %s", after, describeEntry(worst)),
		Object: worst,
	}
	if worst.Health == v1.HealthDegraded {
		d.Trouble.Fallbacks = t.fallbacks(last, worst.Since.Time)
	}
	return d
}

// Trouble is what has made the last revision unhealthy.
type Trouble struct {
	Why    string
	Object v1.InventoryEntry
	// Fallbacks is empty unless the object's own spec can be the cause.
	Fallbacks []int
}

// fallbacks lists the good revisions before the last, newest first, up to the first that was no longer observed at a time.
func (t target) fallbacks(last *record.Record, at time.Time) (revisions []int) {
	history := t.History.Current()
	for good := history.LastTested(last.Revision); good != nil; good = history.LastTested(good.Revision) {
		revisions = append(revisions, good.Revision)
		if !good.Marked || good.RollbackTo > 0 || at.Sub(good.DeployedAt) > t.GetRollback().GetObserveFor() {
			break
		}
	}
	return revisions
}

func (t target) whenUnhealthy(last *record.Record) Decision {
	failed := report(Unhealthy, verdict(Stalled, v1.PhaseDeployFailed, v1.ReasonUpgradeFailed,
		"revision %d failed: %s", last.Revision, failureOf(last)))
	good := t.History.Current().LastTested(last.Revision)
	if good == nil || !t.GetRollback().Enable || t.changeIsNear {
		return t.withWayOut(failed)
	}
	return t.rollBack(Unhealthy, last, good, fmt.Sprintf("back to revision %d, as %s", good.Revision, failed.Message))
}
