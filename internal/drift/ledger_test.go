package drift

import (
	"slices"
	"testing"
	"time"

	"github.com/helmward/helmward/internal/cluster"
)

var (
	start = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	a, b  = cluster.ID{Name: "a"}, cluster.ID{Name: "b"}
)

func TestOnlyAnEditedObjectIsDue(t *testing.T) {
	var l Ledger
	l.NoteEdits(a, 1, start)
	l.NoteEdits(b, 1, start)
	l.Record(l.TakeDue(true, start), []Finding{{ID: a, Name: "a", Drift: "was deleted"}, {ID: b, Name: "b", Restored: "was deleted"}}, start)
	now := start.Add(time.Hour)
	l.NoteEdits(a, 1, now)
	l.NoteEdits(b, 0, now)
	if due := l.NextDue(); !due.IsZero() {
		t.Fatalf("with no edit, something is due at %v", due)
	}
	// Further edits do not put the comparison off.
	l.NoteEdits(b, 2, now)
	l.NoteEdits(b, 3, now.Add(editDelay/2))
	now = now.Add(editDelay)
	if due := l.NextDue(); !due.Equal(now) {
		t.Fatalf("it is due at %v", due)
	}
	isDue := l.TakeDue(false, now)
	if isDue(a) || !isDue(b) {
		t.Fatalf("a is due: %t, b is due: %t", isDue(a), isDue(b))
	}
	l.Record(isDue, []Finding{{ID: b, Name: "b", Failure: "forbidden"}}, now.Add(time.Minute))
	drifted, unchecked := Describe(l.Findings())
	if !slices.Equal(drifted, []string{"a was deleted"}) || !slices.Equal(unchecked, []string{"b: forbidden"}) {
		t.Errorf("got %q and %q", drifted, unchecked)
	}
	if due := l.NextDue(); !due.Equal(now.Add(time.Minute)) {
		t.Errorf("what could not be compared is due at %v", due)
	}
	if l.NoteEdits(b, 4, now); !l.NextDue().Equal(now.Add(editPause)) {
		t.Errorf("what keeps changing is due at %v", l.NextDue())
	}
}

func TestAFieldThatKeepsChangingIsRestoredEverMoreRarely(t *testing.T) {
	var (
		fights Fights
		pauses []time.Duration
	)
	replicas, now := field{a, "/spec/replicas"}, start
	for range freeRestores + 9 {
		now = now.Add(15 * time.Second)
		if until := fights.sparedUntil(replicas, now); !until.IsZero() {
			pauses, now = append(pauses, until.Sub(now)/time.Minute), until
		}
		if !fights.sparedUntil(replicas, now).IsZero() || !fights.sparedUntil(field{a, "/other"}, now).IsZero() {
			t.Fatal("a field is spared after its pause, or another one is")
		}
		fights.restored(replicas, now)
	}
	if want := []time.Duration{1, 2, 4, 8, 16, 32, 60, 60, 60}; !slices.Equal(pauses, want) {
		t.Errorf("the pauses are %d minutes, want %d", pauses, want)
	}
	if until := fights.sparedUntil(replicas, now.Add(resetAfter+time.Second)); !until.IsZero() {
		t.Errorf("after a quiet time, it is spared until %v", until)
	}
}
