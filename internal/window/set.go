package window

import (
	"slices"
	"time"

	"github.com/helmward/helmward/internal/schedule"
)

// maxSteps bounds the search for an opening, as windows may deny all times.
const maxSteps = 3000

// Set is the windows of one release or one policy. It is open while no Deny lasts, and some Allow does if it has any.
type Set []window

// closedUntil returns a time before which the set does not open, or zero if it is open.
func (s Set) closedUntil(at time.Time) time.Time {
	var deniedUntil, nextAllowed time.Time
	allowed := false
	for _, w := range s {
		switch until := w.lastsUntil(at); {
		case !w.allows:
			deniedUntil = schedule.Latest(deniedUntil, until)
		case until.IsZero():
			nextAllowed = schedule.Earliest(nextAllowed, w.nextStart(at))
		default:
			allowed = true
		}
	}
	if allowed {
		return deniedUntil
	}
	return schedule.Latest(deniedUntil, nextAllowed)
}

// OpenUntil returns a time before which a set that is open does not close. It is zero for an empty set.
func (s Set) OpenUntil(at time.Time) (until time.Time) {
	for _, w := range s {
		if w.allows {
			until = schedule.Earliest(until, w.lastsUntil(at))
		} else {
			until = schedule.Earliest(until, w.nextStart(at))
		}
	}
	return until
}

// Opening returns the first time, from a given one on, at which all the sets are open. If it finds none, it returns how far
// it has looked.
func Opening(from time.Time, sets ...Set) (at time.Time, found bool) {
	at = from
	for range maxSteps / max(len(slices.Concat(sets...)), 1) {
		var until time.Time
		for _, set := range sets {
			until = schedule.Latest(until, set.closedUntil(at))
		}
		if until.IsZero() {
			return at, true
		}
		at = until
	}
	return at, false
}
