package drift

import (
	"slices"
	"time"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/schedule"
)

const (
	// editDelay lets a burst of edits end before the object is compared, and editPause is the least time between two
	// comparisons of an object that keeps changing.
	editDelay, editPause = 500 * time.Millisecond, 2 * time.Second
)

// Ledger remembers what was last found of each object of one revision, and so which are due to be compared again.
// The zero value is ready for use.
type Ledger struct {
	Fights  Fights
	objects map[cluster.ID]*compared
	// findings are those that found something, in the order in which they did.
	findings []Finding
}

type compared struct {
	// edits is the watch's count of the object's edits, as last noted.
	edits uint32
	at    time.Time
	// dueAt is zero unless the object is to be compared again.
	dueAt time.Time
}

func (l *Ledger) object(id cluster.ID) *compared {
	if l.objects == nil {
		l.objects = map[cluster.ID]*compared{}
	}
	if l.objects[id] == nil {
		l.objects[id] = &compared{}
	}
	return l.objects[id]
}

// NoteEdits takes the watch's count of an object's edits. If that has changed, the object is due in a moment.
func (l *Ledger) NoteEdits(id cluster.ID, edits uint32, now time.Time) {
	c := l.object(id)
	if edits == 0 || edits == c.edits {
		return
	}
	due := now.Add(max(editDelay, c.at.Add(editPause).Sub(now)))
	c.edits, c.dueAt = edits, schedule.Earliest(c.dueAt, due)
}

// NextDue returns when the first object is due, or zero.
func (l *Ledger) NextDue() (next time.Time) {
	for _, c := range l.objects {
		next = schedule.Earliest(next, c.dueAt)
	}
	return next
}

// TakeDue returns a test for the objects that are to be compared now: those that are due, or all. None of them is due
// afterwards.
func (l *Ledger) TakeDue(all bool, now time.Time) func(cluster.ID) bool {
	due := map[cluster.ID]bool{}
	for id, c := range l.objects {
		// What is nearly due comes along, as each check has to read the record.
		if all || !c.dueAt.IsZero() && !now.Add(editDelay).Before(c.dueAt) {
			due[id], c.at, c.dueAt = true, now, time.Time{}
		}
	}
	return func(id cluster.ID) bool { return all || due[id] }
}

// Record replaces what was known of the objects that were compared. One that could not be compared or restored is due
// again at retryAt.
func (l *Ledger) Record(wasCompared func(cluster.ID) bool, findings []Finding, retryAt time.Time) {
	for _, finding := range findings {
		c := l.object(finding.ID)
		c.dueAt = finding.SparedUntil
		if finding.Failure != "" {
			c.dueAt = retryAt
		}
	}
	// A finding keeps its place, so that comparing an object again changes no message.
	var kept []Finding
	for _, old := range l.findings {
		if at := slices.IndexFunc(findings, func(f Finding) bool { return f.ID == old.ID }); at >= 0 {
			kept, findings = append(kept, findings[at]), slices.Concat(findings[:at], findings[at+1:])
		} else if !wasCompared(old.ID) {
			kept = append(kept, old)
		}
	}
	l.findings = slices.DeleteFunc(append(kept, findings...), func(f Finding) bool { return f.Drift == "" && f.Failure == "" })
}

// Findings returns the objects that differ from the manifest, or could not be compared with it.
func (l *Ledger) Findings() []Finding {
	return l.findings
}
