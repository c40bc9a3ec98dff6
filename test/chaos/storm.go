package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/chartrepo"
)

// calmEvery is how many troubles pass before the releases are let converge.
const calmEvery = 20

// storm draws all that it does from one source, on one goroutine, and never from what it observes.
type storm struct {
	*rig
	random   *rand.Rand
	charts   []*published
	releases []*subject
	// base is the dependency of some releases. It is never broken or deleted.
	base *subject
	// moves are the changes that are still to come.
	moves []stormMove
	// deck has the troubles that are still to come, so that a short run meets each.
	deck []func(context.Context) error
	done map[string]int
	// failedWrites is counted by the proxy's goroutines.
	failedWrites atomic.Int32
}

func newStorm(r *rig, seed uint64) *storm {
	return &storm{rig: r, random: rand.New(rand.NewPCG(seed, 0)), done: map[string]int{}}
}

func (s *storm) run(ctx context.Context, kills, troubleEvery int) error {
	s.populate(ctx)
	say("Storm: %d releases, %d kills", len(s.releases), kills)
	for kill := 1; kill <= kills; kill++ {
		if kill%troubleEvery == 0 {
			if err := s.trouble(ctx); err != nil {
				return err
			}
		}
		if err := s.kill(ctx); err != nil {
			return err
		}
		if kill%(calmEvery*troubleEvery) == 0 || kill == kills {
			if err := s.rest(ctx); err != nil {
				return err
			}
			say("All have converged after %d kills", kill)
		}
	}
	s.done["failed writes"] = int(s.failedWrites.Load())
	say("The storm had %s", counts(s.done))
	return nil
}

// rest ends what keeps releases from converging, and waits until they have.
func (s *storm) rest(ctx context.Context) error {
	s.intercept(nil)
	for _, release := range s.releases {
		if release.exists && isFrozen(release.spec) {
			release.setFrozen(false)
			release.patch(ctx)
		}
	}
	if err := s.settle(ctx, s.subjects); err != nil {
		return err
	}
	// In the storm, an upgrade may undo a change by hand. Now only drift correction can.
	for _, release := range s.releases {
		if release.exists && release.inputs.broken == sound && release.spec.DriftDetection != nil {
			release.tamperAndAwait(ctx)
		}
	}
	return s.settle(ctx, s.subjects)
}

func (s *storm) trouble(ctx context.Context) error {
	if len(s.deck) == 0 {
		s.deck = append(s.deck, s.restartAPIServer, s.killWebhook, s.outage, s.outage, s.failWrites, s.failWrites, s.failWrites,
			s.freezeLeader, s.killLeader, s.calm)
		s.random.Shuffle(len(s.deck), func(i, j int) { s.deck[i], s.deck[j] = s.deck[j], s.deck[i] })
	}
	trouble := s.deck[0]
	s.deck = s.deck[1:]
	return trouble(ctx)
}

// kill ends the lone reconciler in the midst of its writes, and starts another.
func (s *storm) kill(ctx context.Context) error {
	s.changeAndCatch(ctx)
	if err := s.killReconciler(); err != nil {
		return err
	}
	s.done["kills"]++
	// Some changes find no reconciler.
	for range s.random.IntN(3) {
		s.change(ctx)
	}
	// Half of the reconcilers find a cache, and half are as a new pod.
	var flags []string
	if s.random.IntN(2) == 0 {
		flags = append(flags, "--cache-dir="+s.cluster.Dir+"/cache")
	}
	if err := s.startReconciler(flags...); err != nil {
		return err
	}
	return context.Cause(ctx)
}

// changeAndCatch makes changes, and returns in the midst of the writes that follow.
func (s *storm) changeAndCatch(ctx context.Context) {
	var left atomic.Int32
	left.Store(1 + s.random.Int32N(40))
	caught := make(chan struct{})
	s.proxy.follow(func(write) (way, func()) {
		if left.Add(-1) == 0 {
			close(caught)
		}
		return unharmed, nil
	})
	defer s.proxy.follow(nil)
	s.changes(ctx)
	select {
	case <-caught:
	case <-time.After(2 * time.Second): // The changes needed fewer.
	}
}

func (s *storm) changes(ctx context.Context) {
	for range 2 + s.random.IntN(3) {
		s.change(ctx)
	}
}

func (s *storm) pause(ctx context.Context) {
	select {
	case <-time.After(time.Duration(500+s.random.IntN(2500)) * time.Millisecond):
	case <-ctx.Done():
	}
}

// calm ends an outage, and lets the releases get further than the other troubles do.
func (s *storm) calm(ctx context.Context) error {
	s.intercept(nil)
	s.changes(ctx)
	s.pause(ctx)
	return nil
}

// outage lasts over the kills that follow, until a calm.
func (s *storm) outage(ctx context.Context) error {
	s.done["source outages"]++
	hangUp := func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) }
	archivesOnly := func(w http.ResponseWriter, request *http.Request) bool {
		return request.URL.Path != "/index.yaml" && chartrepo.Status(http.StatusBadGateway)(w, request)
	}
	kinds := []chartrepo.Interceptor{chartrepo.Status(http.StatusServiceUnavailable), hangUp, archivesOnly}
	s.publish()
	s.changeAndCatch(ctx)
	s.journal.remark(everywhere, "the source fails")
	s.intercept(kinds[s.random.IntN(len(kinds))])
	return nil
}

func (s *storm) failWrites(ctx context.Context) error {
	fates := make([]way, 200)
	for i := range fates {
		if s.random.IntN(8) == 0 {
			fates[i] = []way{refused, lost, torn}[s.random.IntN(3)]
		}
	}
	var writes atomic.Int32
	s.proxy.follow(func(write) (way, func()) {
		return fates[int(writes.Add(1))%len(fates)], func() { s.failedWrites.Add(1) }
	})
	defer s.proxy.follow(nil)
	s.changes(ctx)
	s.pause(ctx)
	return nil
}

func (s *storm) restartAPIServer(ctx context.Context) error {
	s.done["restarts of the API server"]++
	s.changeAndCatch(ctx)
	// While the API server lists no CRDs yet, the namespace controller would let a namespace go with its HelmRelease in it.
	s.controllers.Freeze()
	end := s.journal.disturb(everywhere, "the API server is killed")
	err := s.cluster.RestartAPIServer()
	end()
	err = errors.Join(err, until(ctx, s.patience, func() bool {
		served, _ := s.cluster.Kubectl("", "api-resources", "--api-group="+v1.GroupVersion.Group, "--output=name")
		return strings.Contains(served, "helmreleases.") && strings.Contains(served, "helmreleaseapprovals.")
	}))
	s.controllers.Thaw()
	if err != nil {
		return err
	}
	// The reconciler that lived through it must recover too, which the next kill would hide.
	return s.rest(ctx)
}

func (s *storm) killWebhook(ctx context.Context) error {
	s.done["kills of the webhook"]++
	s.changeAndCatch(ctx)
	return s.restartWebhook()
}

func (s *storm) freezeLeader(ctx context.Context) error {
	return s.deposeLeader(ctx, true, "frozen leaders")
}
func (s *storm) killLeader(ctx context.Context) error {
	return s.deposeLeader(ctx, false, "killed leaders")
}

// deposeLeader does not wait for the failover, which meets the troubles that follow.
func (s *storm) deposeLeader(ctx context.Context, freezes bool, what string) error {
	s.done[what]++
	s.changeAndCatch(ctx)
	if err := until(ctx, s.patience, func() bool { return s.pair.depose(freezes) }); err != nil {
		return fmt.Errorf("waiting for a leader: %w", err)
	}
	return nil
}
