package health

import (
	"fmt"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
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
	// redeployed is set on a bad object from a reset until the next sight of it.
	redeployed bool

	// inspected is the verdict that it had at its last inspection.
	inspected   readiness.Verdict
	inspectedAt time.Time
	// unusedClaim is true while that verdict is of a claim that waits for its first pod.
	unusedClaim bool
}

func (o *object) isBad() bool {
	return o.health == v1.HealthDegraded || o.health == v1.HealthMissing
}

// reset starts anew. A bad object stays so until it is seen, as trouble that a revision has left alone is not its fault.
func (o *object) reset() {
	if o.isBad() {
		o.redeployed = true
		return
	}
	*o = object{health: v1.HealthProgressing}
}

// update takes in an observation. It returns when to be called again if nothing changes, or zero.
func (o *object) update(m Moment, seen objectwatch.Observation) (due time.Time) {
	switch seen.Sight {
	case objectwatch.Awaited:
		return time.Time{}
	case objectwatch.Unwatched:
		*o = object{health: v1.HealthUnknown, message: seen.Why, spec: o.spec, wasReady: o.wasReady}
		return time.Time{}
	case objectwatch.Gone:
		o.redeployed = false
		if seen.Kind.String() == "Job.batch" {
			return o.whenReady(m) // Jobs are cleared away once they have run.
		}
		return o.whenGone(m, seen.Why)
	case objectwatch.Seen:
	}
	o.noteRollout(m, seen)
	switch seen.State {
	case readiness.Ready:
		return o.whenReady(m)
	case readiness.Unknown:
		return o.whenUnjudged(m, seen)
	default:
		return o.whenNotReady(m, seen)
	}
}

func (o *object) noteRollout(m Moment, seen objectwatch.Observation) {
	known := !o.movedAt.IsZero()
	newSpec := known && o.spec != seen.Spec
	if o.redeployed && (newSpec || seen.State == readiness.Ready || o.health == v1.HealthMissing) {
		*o = object{health: v1.HealthProgressing}
	}
	if o.movedAt.IsZero() || newSpec || o.updatedPods != seen.UpdatedPods {
		o.movedAt = m.Now
	}
	o.spec, o.updatedPods, o.wasReady, o.redeployed = seen.Spec, seen.UpdatedPods, o.wasReady && !newSpec, false
}

func (o *object) whenReady(m Moment) (due time.Time) {
	o.wasReady = true
	if o.isBad() {
		if o.readySince.IsZero() {
			o.readySince = m.Now
		}
		if due := o.readySince.Add(m.Delay << o.relapses); m.Now.Before(due) {
			return due
		}
		o.recoveredAt = m.Now
	}
	o.health, o.message = v1.HealthHealthy, ""
	o.troubleSince, o.readySince, o.inspectedAt = time.Time{}, time.Time{}, time.Time{}
	return time.Time{}
}

// beginTrouble notes that the object is not ready, and returns from when that counts.
func (o *object) beginTrouble(m Moment) time.Time {
	if o.health == v1.HealthUnknown {
		o.health, o.message, o.troubleSince, o.inspectedAt = v1.HealthProgressing, "", time.Time{}, time.Time{}
	}
	if o.readySince = (time.Time{}); o.troubleSince.IsZero() {
		o.troubleSince = m.Now
	}
	return o.troubleSince.Add(m.Delay)
}

func (o *object) turnBad(m Moment, health v1.Health, message string) {
	switch {
	case o.isBad():
	case m.Now.Sub(o.recoveredAt) < relapseMemory:
		o.relapses = min(o.relapses+1, maxRelapses)
	default:
		o.relapses = 0
	}
	o.health, o.message = health, message
}

func (o *object) whenGone(m Moment, why string) (due time.Time) {
	if due := o.beginTrouble(m); m.Now.Before(due) {
		return due
	}
	o.turnBad(m, v1.HealthMissing, why)
	return time.Time{}
}

// whenUnjudged reports a rule that cannot be evaluated at once.
func (o *object) whenUnjudged(m Moment, seen objectwatch.Observation) (due time.Time) {
	if o.health == v1.HealthUnknown && o.inspected == seen.Verdict {
		return time.Time{}
	}
	if due := o.inspectedAt.Add(m.Delay); o.health == v1.HealthUnknown && m.Now.Before(due) {
		return due
	}
	o.health, o.message, o.troubleSince, o.readySince = v1.HealthUnknown, o.inspect(m, seen).Message, time.Time{}, time.Time{}
	return time.Time{}
}

func (o *object) inspect(m Moment, seen objectwatch.Observation) Details {
	details := m.Inspect(seen)
	o.inspected, o.inspectedAt, o.unusedClaim = seen.Verdict, m.Now, details.BindsOnFirstUse
	return details
}

func (o *object) whenNotReady(m Moment, seen objectwatch.Observation) (due time.Time) {
	if seen.UnusedClaim != "" {
		if o.inspected != seen.Verdict {
			o.inspect(m, seen)
			o.inspectedAt = time.Time{} // This was only for the StorageClass.
		}
		if o.unusedClaim {
			due = o.whenReady(m)
			o.wasReady = false // Its first pod will have to wait for a volume, which is no outage.
			return due
		}
	}
	counts := o.beginTrouble(m)
	if seen.State == readiness.Unobserved && !o.wasReady {
		// There is nothing to inspect, and nothing that says that it is unwell.
		o.health, o.message = v1.HealthProgressing, seen.Message
		return time.Time{}
	}
	if due := o.nextInspection(m, seen, counts); due.IsZero() || m.Now.Before(due) {
		return due
	}
	switch details := o.inspect(m, seen); {
	case o.health == v1.HealthDegraded || o.hasFailed(seen, details):
		o.turnBad(m, v1.HealthDegraded, details.Message)
	case !m.Now.Before(o.deadline(m)):
		o.turnBad(m, v1.HealthDegraded, fmt.Sprintf("not ready after %s: %s", m.Timeout, details.Message))
	case o.health != v1.HealthHealthy || seen.State != readiness.Progressing:
		// Only what still works may pass as Healthy while it is restarted or scaled.
		o.health, o.message = v1.HealthProgressing, details.Message
	}
	return o.nextInspection(m, seen, counts)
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
func (o *object) deadline(m Moment) time.Time {
	return later(o.troubleSince, o.movedAt).Add(m.Timeout)
}

// nextInspection is zero for an object that is Degraded and has not changed, so that even that costs no request.
func (o *object) nextInspection(m Moment, seen objectwatch.Observation, counts time.Time) time.Time {
	changed := o.inspected != seen.Verdict
	switch {
	case o.inspectedAt.IsZero():
		return counts
	case o.health == v1.HealthDegraded && changed:
		return o.inspectedAt.Add(max(m.Delay, longestPause))
	case o.health == v1.HealthDegraded:
		return time.Time{}
	case o.health == v1.HealthMissing, o.inspected.State != seen.State:
		return o.inspectedAt.Add(m.Delay)
	}
	// Pods are not watched, so they are looked at again after a pause that grows with the trouble.
	due := o.deadline(m)
	if again := o.inspectedAt.Add(min(o.inspectedAt.Sub(o.troubleSince), longestPause)); (changed || seen.HasPods()) && again.Before(due) {
		due = again
	}
	return later(due, o.inspectedAt.Add(m.Delay))
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
