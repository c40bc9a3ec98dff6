package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/chartrepo"
)

// calmEvery is how many kills pass before the releases are let converge.
const calmEvery = 20

// storm draws all that it does from one source, on one goroutine, and never from what it observes.
type storm struct {
	*rig
	random   *rand.Rand
	charts   []*published
	releases []*subject
	// deck has the troubles that are still to come, so that a short run meets each.
	deck []func(context.Context) error
	done map[string]int
	// failedWrites is counted by the proxy's goroutines.
	failedWrites atomic.Int32
}

// published is the newest version of a chart.
type published struct {
	name         string
	patch, build int
}

func newStorm(r *rig, seed uint64) *storm {
	return &storm{rig: r, random: rand.New(rand.NewPCG(seed, 0)), done: map[string]int{}}
}

func (s *storm) run(ctx context.Context, kills int) error {
	s.populate(ctx)
	say("Storm: %d releases, %d kills", len(s.releases), kills)
	for kill := 1; kill <= kills; kill++ {
		if err := s.round(ctx); err != nil {
			return err
		}
		if kill%calmEvery == 0 || kill == kills {
			s.repository.Intercept(nil)
			if err := s.settle(ctx, s.releases); err != nil {
				return err
			}
			say("All have converged after %d kills", kill)
		}
	}
	s.done["failed writes"] = int(s.failedWrites.Load())
	say("The storm had %s", counts(s.done))
	return nil
}

// populate makes a release for each way to meet a failure and each length of history.
func (s *storm) populate(ctx context.Context) {
	for _, rollback := range []*v1.Rollback{nil, {Enable: true}, {Enable: true, Retry: true, MaxRetries: new(int32(2)), Wait: true}} {
		for i, maxHistory := range []int32{1, 2, 3, 10} {
			if i == len(s.charts) {
				s.charts = append(s.charts, &published{name: fmt.Sprint("storm-", i)})
				s.repository.Publish(archive(s.charts[i].name, 0, 0))
			}
			release := s.newSubject(ctx, fmt.Sprint("storm-", len(s.releases)), v1.HelmReleaseSpec{
				Chart: v1.Chart{Name: s.charts[i].name, Version: "1.x"}, Interval: &metav1.Duration{Duration: time.Second},
				Rollback: rollback, MaxHistory: &maxHistory,
			}, &s.charts[i].build)
			release.create(ctx)
			s.releases = append(s.releases, release)
		}
	}
}

// round is one trouble, and then one kill.
func (s *storm) round(ctx context.Context) error {
	if len(s.deck) == 0 {
		s.deck = append(s.deck, s.restartAPIServer, s.killWebhook, s.outage, s.outage, s.failWrites, s.failWrites, s.failWrites, s.failWrites, s.calm, s.calm)
		s.random.Shuffle(len(s.deck), func(i, j int) { s.deck[i], s.deck[j] = s.deck[j], s.deck[i] })
	}
	trouble := s.deck[0]
	s.deck = s.deck[1:]
	if err := trouble(ctx); err != nil {
		return err
	}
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

func (s *storm) change(ctx context.Context) {
	release := s.releases[s.random.IntN(len(s.releases))]
	var what string
	switch roll := s.random.IntN(100); {
	case !release.exists:
		what = "creations"
		release.create(ctx)
	case roll < 30:
		what = "edits"
		release.edit(ctx, false)
	case roll < 50:
		what = "edits that fail"
		release.edit(ctx, true)
	case roll < 60:
		what = "edits of no consequence"
		release.touch(ctx)
	case roll < 70:
		what = "edits of a ConfigMap"
		release.changeSetting(ctx)
	case roll < 85:
		what = "deletions"
		release.remove(ctx)
	default:
		what = "publications"
		s.publish()
	}
	s.done[what]++
}

// publish adds a version, or at times replaces the newest.
func (s *storm) publish() {
	chart := s.charts[s.random.IntN(len(s.charts))]
	if chart.build++; s.random.IntN(4) > 0 {
		chart.patch++
	}
	s.repository.Publish(archive(chart.name, chart.patch, chart.build))
}

func (s *storm) pause(ctx context.Context) {
	select {
	case <-time.After(time.Duration(500+s.random.IntN(2500)) * time.Millisecond):
	case <-ctx.Done():
	}
}

// calm ends an outage, and lets the releases get further than the other troubles do.
func (s *storm) calm(ctx context.Context) error {
	s.repository.Intercept(nil)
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
	s.repository.Intercept(kinds[s.random.IntN(len(kinds))])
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
	end := s.journal.disturb(everywhere, "the API server is killed")
	err := s.cluster.RestartAPIServer()
	end()
	// The reconciler that lived through it must recover too, which the next kill would hide.
	s.repository.Intercept(nil)
	if err != nil {
		return err
	}
	return s.settle(ctx, s.releases)
}

func (s *storm) killWebhook(ctx context.Context) error {
	s.done["kills of the webhook"]++
	s.changeAndCatch(ctx)
	return s.restartWebhook()
}
