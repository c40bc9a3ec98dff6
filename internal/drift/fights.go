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
	// truce is how long a field must stay as it was restored for the count to start anew.
	truce = 10 * time.Minute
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

// sparedUntil notes that a field has drifted. It returns until when that is left as it is, or zero to restore it now.
func (f *Fights) sparedUntil(at field, now time.Time) time.Time {
	maps.DeleteFunc(f.fields, func(_ field, old fight) bool { return old.changedAt.IsZero() && now.Sub(old.restoredAt) > truce })
	current, known := f.fields[at]
	if !known || current.restores < freeRestores {
		return time.Time{}
	}
	if current.changedAt.IsZero() {
		current.changedAt = now
		f.fields[at] = current
	}
	const maxDoublings = 10
	until := current.changedAt.Add(min(firstPause<<min(current.restores-freeRestores, maxDoublings), longestPause))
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
