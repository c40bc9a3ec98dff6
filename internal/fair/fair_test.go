package fair

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
)

// line starts callers that keep their slot until they are told to give it back.
type line struct {
	t        *testing.T
	slots    *Slots
	served   chan string
	releases chan func()
}

func newLine(t *testing.T, size, reserved int) *line {
	return &line{t, NewSlots(size, reserved), make(chan string, 100), make(chan func(), 100)}
}

func (l *line) join(ctx context.Context, tenants ...string) {
	for _, tenant := range tenants {
		go func() {
			if release, err := l.slots.Acquire(WithTenant(ctx, tenant)); err == nil {
				l.served <- tenant
				l.releases <- release
			}
		}()
		synctest.Wait()
	}
}

func (l *line) releaseOldest(count int) {
	for range count {
		(<-l.releases)()
		synctest.Wait()
	}
}

func (l *line) expect(wanted ...string) {
	l.t.Helper()
	var served []string
	for len(l.served) > 0 {
		served = append(served, <-l.served)
	}
	if !slices.Equal(served, wanted) {
		l.t.Fatalf("served %q, want %q", served, wanted)
	}
}

func TestOneTenantLeavesTheReserveFree(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLine(t, 3, 1)
		l.join(t.Context(), "a", "a", "a", "a")
		l.expect("a", "a")
		l.join(t.Context(), "b", "b")
		l.expect("b")
		// Two busy tenants come to one slot each, so that a third still finds one free.
		l.releaseOldest(1)
		l.expect()
		l.join(t.Context(), "c")
		l.expect("c")
	})
}

func TestTenantsTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLine(t, 1, 1)
		l.join(t.Context(), "a", "a", "a", "a", "b", "b", "c")
		l.releaseOldest(6)
		l.expect("a", "a", "b", "c", "a", "b", "a")
	})
}

func TestACallerThatGivesUpTakesNoSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLine(t, 1, 0)
		impatient, giveUp := context.WithCancel(t.Context())
		l.join(t.Context(), "a")
		l.join(impatient, "b")
		l.join(t.Context(), "c")
		giveUp()
		synctest.Wait()
		l.releaseOldest(2)
		l.expect("a", "c")
		if len(l.slots.held)+len(l.slots.waiting)+len(l.slots.turns) > 0 || l.slots.free != 1 {
			t.Fatalf("something is left behind: %+v", l.slots)
		}
	})
}
