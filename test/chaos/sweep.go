package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
)

// move is a change by the user.
type move func(context.Context, *subject)

func install(ctx context.Context, s *subject)   { s.create(ctx) }
func sabotage(ctx context.Context, s *subject)  { s.edit(ctx, badObject) }
func uninstall(ctx context.Context, s *subject) { s.remove(ctx) }

func upgrade(ctx context.Context, s *subject) {
	s.spec.Chart.Version, s.build = "1.0.1", new(1)
	s.edit(ctx, sound)
}

// action is a move whose writes are failed, and the moves that lead up to it.
type action struct {
	name       string
	maxHistory int32
	before     []move
	move       move
}

// The histories are such that the upgrade and the rollback prune, and the uninstall has two records to delete. The
// writes of the rollback begin with those of the upgrade that fails.
var actions = []action{
	{"install", 1, nil, install},
	{"upgrade", 1, []move{install}, upgrade},
	{"rollback", 2, []move{install}, sabotage},
	{"uninstall", 2, []move{install, upgrade}, uninstall},
}

// trap counts the writes of one release, and fails one of them.
type trap struct {
	*subject
	how way
	// at is the number of that write. Writes of the status are counted apart, as their number depends on timing.
	at     int
	status bool

	mu     sync.Mutex
	seen   []string
	sprung bool
}

func (t *trap) judge(w write) (way, func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	// Dry runs are sent side by side, so they have no fixed place among the writes. The storm fails them.
	if w.dryRun || w.path == "events" || strings.HasSuffix(w.path, "/status") != t.status {
		return unharmed, nil
	}
	// A finalizer is patched again if the cache was behind, which depends on timing too.
	if !t.status && strings.HasPrefix(w.path, "helmreleases/") && slices.Contains(t.seen, w.String()) {
		return unharmed, nil
	}
	if t.seen = append(t.seen, w.String()); len(t.seen) != t.at {
		return unharmed, nil
	}
	return t.how, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.sprung = true
	}
}

func (t *trap) state() (seen []string, sprung bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.seen), t.sprung
}

func sweep(ctx context.Context, r *rig) error {
	r.repository.Publish(chartOf("sweep", 0, 0).Archive(), chartOf("sweep", 1, 1).Archive())
	if err := r.restartForSweep(); err != nil {
		return err
	}
	for _, a := range actions {
		if err := a.sweep(ctx, r); err != nil {
			return fmt.Errorf("sweep of the %s: %w", a.name, err)
		}
	}
	return nil
}

// restartForSweep gives the reconciler a worker for each write that may be held.
func (r *rig) restartForSweep() error {
	if err := r.killReconciler(); err != nil {
		return err
	}
	return r.startReconciler("--workers=40")
}

func (a action) sweep(ctx context.Context, r *rig) error {
	clean := a.trap(r, "clean", unharmed, 0)
	if err := a.run(ctx, r, []*trap{clean}); err != nil {
		return err
	}
	writes, _ := clean.state()
	say("A clean %s has %d writes:\n         %s", a.name, len(writes), strings.Join(writes, "\n         "))
	cases := 0
	// A kill meets every release, so it has a run of its own, in which one kill finds each at another write.
	for _, ways := range [][]way{{refused, lost, torn}, {held}} {
		var traps []*trap
		for _, how := range ways {
			for at := 1; at <= len(writes); at++ {
				traps = append(traps, a.trap(r, fmt.Sprint(how, "-", at), how, at))
			}
			ofStatus := a.trap(r, fmt.Sprint(how, "-status"), how, 1)
			ofStatus.status = true
			traps = append(traps, ofStatus)
		}
		if err := a.run(ctx, r, traps); err != nil {
			return err
		}
		for _, t := range traps {
			if seen, sprung := t.state(); !sprung || !t.status && !slices.Equal(seen[:t.at], writes[:t.at]) {
				return fmt.Errorf("%s has missed its write among %q", t.namespace, seen)
			}
		}
		cases += len(traps)
	}
	say("The %s has converged in all %d cases", a.name, cases)
	return nil
}

func (a action) trap(r *rig, name string, how way, at int) *trap {
	return &trap{how: how, at: at, subject: r.newSubject(a.name+"-"+name, v1.HelmReleaseSpec{
		Chart:    v1.Chart{Repository: r.repository.URL, Name: "sweep", Version: "1.0.0"},
		Rollback: &v1.Rollback{Enable: true}, MaxHistory: &a.maxHistory,
		// No poll comes to the rescue.
		Interval: &metav1.Duration{Duration: time.Hour},
	}, new(0))}
}

func (a action) run(ctx context.Context, r *rig, traps []*trap) error {
	subjects, byNamespace := make([]*subject, len(traps)), map[string]*trap{}
	for i, t := range traps {
		subjects[i], byNamespace[t.namespace] = t.subject, t
	}
	for _, prepare := range a.before {
		for _, s := range subjects {
			prepare(ctx, s)
		}
		if err := r.settle(ctx, subjects); err != nil {
			return err
		}
	}
	r.proxy.follow(func(w write) (way, func()) {
		if t := byNamespace[w.namespace]; t != nil {
			return t.judge(w)
		}
		return unharmed, nil
	})
	defer r.proxy.follow(nil)
	for _, s := range subjects {
		a.move(ctx, s)
	}
	if traps[0].how == held {
		if err := until(ctx, r.patience, func() bool {
			return !slices.ContainsFunc(traps, func(t *trap) bool { _, sprung := t.state(); return !sprung })
		}); err != nil {
			return fmt.Errorf("waiting for each release to come to its write: %w", err)
		}
		if err := r.restartForSweep(); err != nil {
			return err
		}
	}
	return r.settle(ctx, subjects)
}
