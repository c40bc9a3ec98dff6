package health

import (
	"cmp"
	"fmt"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/objectwatch"
	"github.com/helmward/helmward/internal/readiness"
)

const (
	// longestPause bounds the pause between two inspections of an object that is on its way to being ready.
	longestPause = time.Minute
	// An object that turns bad again within relapseMemory of a recovery needs twice as long for the next, up to
	// 2^maxRelapses times the delay. A container that crashes some time after each start thus stays Degraded.
	relapseMemory = 10 * time.Minute
	maxRelapses   = 5
)

// object is what is reported of one object, and what that rests on.
type object struct {
	health  v1.Health
	message string

	// troubleSince is when it stopped being ready. It is zero while it is ready and reported as Healthy.
	troubleSince time.Time
	// readySince is set while it is ready again, and still reported as bad.
	readySince  time.Time
	recoveredAt time.Time
	relapses    int

	// spec and updatedPods are as last seen, and movedAt is when one of them last changed.
	spec        uint64
	updatedPods int64
	movedAt     time.Time
	// wasReady is true if it has been ready with this spec.
	wasReady bool
	// redeployed is set on an object that is in trouble, from a reset until the next sight of it.
	redeployed bool
	// unobserved is true while no controller has written its status. That time does not count as trouble afterwards.
	unobserved bool

	// inspected is the verdict that it had at its last inspection.
	inspected   readiness.Verdict
	inspectedAt time.Time
	// unusedClaim is true while that verdict is of a claim that waits for its first pod.
	unusedClaim bool
}

// reset starts anew, but for trouble that the object has already. Whether that is the new revision's fault is decided at
// the next sight of it, by whether its spec has changed.
func (o *object) reset() {
	switch {
	case o.troubleSince.IsZero():
		*o = object{health: v1.HealthProgressing}
	case o.health.IsFailing():
		o.redeployed = true
	default:
		o.health, o.wasReady, o.redeployed, o.inspectedAt = v1.HealthProgressing, false, true, time.Time{}
	}
}

// update takes in an observation. It returns when to be called again if nothing changes, or zero.
func (o *object) update(opts Options, seen objectwatch.Observation) (due time.Time) {
	switch seen.Visibility {
	case objectwatch.Awaited:
		return time.Time{}
	case objectwatch.Unwatched:
		o.turnUnknown(seen.Why)
		o.inspected, o.inspectedAt = readiness.Verdict{}, time.Time{}
		return time.Time{}
	case objectwatch.Gone:
		o.redeployed = false
		if seen.Kind == cluster.JobKind {
			return o.whenJobIsGone(opts, seen.LastState)
		}
		return o.whenGone(opts, seen.Why)
	case objectwatch.Seen:
	}
	o.noteRollout(opts, seen)
	switch seen.State {
	case readiness.Ready:
		return o.whenReady(opts)
	case readiness.Unknown:
		return o.whenUnjudged(opts, seen)
	default:
		return o.whenNotReady(opts, seen)
	}
}

func (o *object) noteRollout(opts Options, seen objectwatch.Observation) {
	known := !o.movedAt.IsZero()
	newSpec := known && o.spec != seen.Spec
	if o.redeployed && (newSpec || seen.State == readiness.Ready || o.health == v1.HealthMissing) {
		*o = object{health: v1.HealthProgressing}
	}
	if o.movedAt.IsZero() || newSpec || o.updatedPods != seen.UpdatedPods {
		o.movedAt = opts.Now
	}
	if !known && o.health == v1.HealthUnknown && seen.State == readiness.Down && !o.troubleSince.IsZero() {
		o.movedAt = o.troubleSince // It was down before it could not be judged, and gets no new timeout.
	}
	o.spec, o.updatedPods, o.wasReady, o.redeployed = seen.Spec, seen.UpdatedPods, o.wasReady && !newSpec, false
}

func (o *object) whenReady(opts Options) (due time.Time) {
	o.wasReady = true
	if o.health.IsFailing() {
		if o.readySince.IsZero() {
			o.readySince = opts.Now
		}
		if due := o.readySince.Add(opts.Delay << o.relapses); opts.Now.Before(due) {
			return due
		}
		o.recoveredAt = opts.Now
	}
	o.health, o.message, o.unobserved = v1.HealthHealthy, "", false
	o.troubleSince, o.readySince, o.inspectedAt = time.Time{}, time.Time{}, time.Time{}
	return time.Time{}
}

// beginTrouble notes that the object is not ready, and returns from when that counts.
func (o *object) beginTrouble(opts Options) time.Time {
	if o.health == v1.HealthUnknown {
		o.health, o.message, o.inspectedAt = v1.HealthProgressing, "", time.Time{}
	}
	if o.troubleSince.IsZero() || o.unobserved {
		o.troubleSince = opts.Now
	}
	o.readySince, o.unobserved = time.Time{}, false
	return o.troubleSince.Add(opts.Delay)
}

func (o *object) turnBad(opts Options, health v1.Health, message string) {
	switch {
	case o.health.IsFailing():
	case opts.Now.Sub(o.recoveredAt) < relapseMemory:
		o.relapses = min(o.relapses+1, maxRelapses)
	default:
		o.relapses = 0
	}
	o.health, o.message = health, message
}

// turnUnknown keeps the start of any trouble, which would otherwise seem to begin when the object can be judged again.
func (o *object) turnUnknown(message string) {
	o.health, o.message, o.readySince = v1.HealthUnknown, message, time.Time{}
}

func (o *object) whenGone(opts Options, why string) (due time.Time) {
	if due := o.beginTrouble(opts); opts.Now.Before(due) {
		return due
	}
	o.turnBad(opts, v1.HealthMissing, why)
	return time.Time{}
}

// whenJobIsGone allows for Jobs being cleared away once they have run. That does not undo a failure.
func (o *object) whenJobIsGone(opts Options, last readiness.State) (due time.Time) {
	if last == readiness.Failed || o.health.IsFailing() && last != readiness.Ready {
		return o.whenGone(opts, "it had failed, and has been cleared away")
	}
	return o.whenReady(opts)
}

// whenUnjudged reports a rule that cannot be evaluated at once.
func (o *object) whenUnjudged(opts Options, seen objectwatch.Observation) (due time.Time) {
	if o.health == v1.HealthUnknown && o.inspected == seen.Verdict {
		return time.Time{}
	}
	if due := o.inspectedAt.Add(opts.Delay); o.health == v1.HealthUnknown && opts.Now.Before(due) {
		return due
	}
	o.turnUnknown(o.inspect(opts, seen).Message)
	return time.Time{}
}

func (o *object) inspect(opts Options, seen objectwatch.Observation) Details {
	details := opts.Inspect(seen)
	o.inspected, o.inspectedAt, o.unusedClaim = seen.Verdict, opts.Now, details.BindsOnFirstUse
	return details
}

func (o *object) whenNotReady(opts Options, seen objectwatch.Observation) (due time.Time) {
	if seen.UnusedClaim != "" {
		if o.inspected != seen.Verdict {
			o.inspect(opts, seen)
			o.inspectedAt = time.Time{} // This was only for the StorageClass.
		}
		if o.unusedClaim {
			due = o.whenReady(opts)
			o.wasReady = false // Its first pod will have to wait for a volume, which is no outage.
			return due
		}
	}
	if seen.State == readiness.Unobserved && !o.wasReady {
		// Nothing says that it is unwell. The verdict's own message is not used, as only an inspection masks secrets.
		o.health, o.message, o.unobserved = v1.HealthProgressing, readiness.NoStatus.Message, true
		o.troubleSince = cmp.Or(o.troubleSince, opts.Now)
		return time.Time{}
	}
	countsFrom := o.beginTrouble(opts)
	if due := o.nextInspection(opts, seen, countsFrom); due.IsZero() || opts.Now.Before(due) {
		return due
	}
	switch details := o.inspect(opts, seen); {
	case o.health == v1.HealthDegraded || o.hasFailed(seen, details):
		o.turnBad(opts, v1.HealthDegraded, details.Message)
	case !opts.Now.Before(o.deadline(opts)):
		o.turnBad(opts, v1.HealthDegraded, fmt.Sprintf("not ready after %s: %s", opts.Timeout, details.Message))
	case o.health != v1.HealthHealthy || seen.State != readiness.Progressing || seen.Verdict == readiness.BeingDeleted:
		// Only what still works may pass as Healthy while it is restarted or scaled.
		o.health, o.message = v1.HealthProgressing, details.Message
	}
	return o.nextInspection(opts, seen, countsFrom)
}

// hasFailed tells trouble that will stay from a start that takes its time.
func (o *object) hasFailed(seen objectwatch.Observation, details Details) bool {
	switch pods := details.Pods; {
	case seen.State == readiness.Failed || pods != nil && pods.Failing:
		return true
	case seen.State == readiness.Progressing:
		return false
	case pods != nil:
		return !pods.Starting
	default:
		return o.wasReady
	}
}

// deadline is when an object that gets no further counts as Degraded.
func (o *object) deadline(opts Options) time.Time {
	return later(o.troubleSince, o.movedAt).Add(opts.Timeout)
}

// nextInspection is zero for an object that is Degraded and has not changed, so that even that costs no request.
func (o *object) nextInspection(opts Options, seen objectwatch.Observation, countsFrom time.Time) time.Time {
	changed := o.inspected != seen.Verdict
	switch {
	case o.inspectedAt.IsZero():
		return countsFrom
	case o.health == v1.HealthDegraded && changed:
		return o.inspectedAt.Add(max(opts.Delay, longestPause))
	case o.health == v1.HealthDegraded:
		return time.Time{}
	case o.health == v1.HealthMissing, o.inspected.State != seen.State:
		return o.inspectedAt.Add(opts.Delay)
	}
	// Pods are not watched, so they are looked at again after a pause that grows with the trouble.
	due := o.deadline(opts)
	if again := o.inspectedAt.Add(min(o.inspectedAt.Sub(o.troubleSince), longestPause)); (changed || seen.HasPods()) && again.Before(due) {
		due = again
	}
	return later(due, o.inspectedAt.Add(opts.Delay))
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
