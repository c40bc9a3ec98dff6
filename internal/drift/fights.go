package drift

import (
	"maps"
	"time"

	"github.com/helmward/helmward/internal/cluster"
)

const (
	// freeRestores is how often a field is restored at once. After that it is spared for a pause, which doubles from the
	// first to the longest.
	freeRestores             = 5
	firstPause, longestPause = time.Minute, time.Hour
	// resetAfter is how long a field must be left alone for the count to start anew.
	resetAfter = 10 * time.Minute
)

// Fights counts how often each field has had to be restored. Restoring one that another controller keeps changing would
// only have the two write in turns for ever. The zero value is ready for use.
type Fights struct {
	fields map[field]fight
}

// field is a JSON pointer into an object. An empty one stands for the object's existence.
type field struct {
	cluster.ID
	path string
}

type fight struct {
	restores   int
	restoredAt time.Time
	// changedAt is when the field was first seen changed since then, or zero.
	changedAt time.Time
}

func (f fight) pauseEnd() time.Time {
	const maxDoublings = 10
	return f.changedAt.Add(min(firstPause<<min(f.restores-freeRestores, maxDoublings), longestPause))
}

// quietSince is the last restore, or the end of a pause. If no restore has followed that, someone else has put the field back.
func (f fight) quietSince() time.Time {
	if f.changedAt.IsZero() {
		return f.restoredAt
	}
	return f.pauseEnd()
}

// sparedUntil notes that a field has drifted. It returns until when that is left as it is, or zero to restore it now.
func (f *Fights) sparedUntil(at field, now time.Time) time.Time {
	maps.DeleteFunc(f.fields, func(_ field, old fight) bool { return now.Sub(old.quietSince()) > resetAfter })
	current, known := f.fields[at]
	if !known || current.restores < freeRestores {
		return time.Time{}
	}
	if current.changedAt.IsZero() {
		current.changedAt = now
		f.fields[at] = current
	}
	until := current.pauseEnd()
	if !now.Before(until) {
		return time.Time{}
	}
	return until
}

func (f *Fights) restored(at field, now time.Time) {
	if f.fields == nil {
		f.fields = map[field]fight{}
	}
	f.fields[at] = fight{restores: f.fields[at].restores + 1, restoredAt: now}
}
