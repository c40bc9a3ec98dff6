package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmward/helmward/test/testbed"
)

// atRate starts so many calls, one each period, whether or not the earlier ones have ended.
func atRate(ctx context.Context, calls int, period time.Duration, call func(i int) (time.Duration, error)) ([]time.Duration, error) {
	timings, ticks := make([]time.Duration, calls), time.Tick(period)
	group, ctx := errgroup.WithContext(ctx)
	for i := 0; i < calls && ctx.Err() == nil; i++ {
		<-ticks
		group.Go(func() (err error) {
			timings[i], err = call(i)
			return err
		})
	}
	return timings, group.Wait()
}

// admission installs the releases, and then measures nothing but admission.
func admission(ctx context.Context, cluster *testbed.Cluster, w workload) error {
	h, err := start(cluster, w)
	defer h.close()
	if err != nil {
		return err
	}
	if err := h.rollOut(ctx, "install"); err != nil {
		return err
	}
	return h.measureAdmission(ctx)
}

// measureAdmission times dry runs of new values as the client sees them: the API server and both webhooks.
func (h *helmward) measureAdmission(ctx context.Context) error {
	admit := func(i int) (time.Duration, error) {
		began := time.Now()
		err := h.apply(ctx, h.release(h.key(i%h.Releases), fmt.Sprint("admission ", i)), client.DryRunAll)
		return time.Since(began), err
	}
	if _, err := admit(0); err != nil {
		return err
	}
	timings, err := atRate(ctx, h.Admissions, h.Period, admit)
	if err == nil {
		fmt.Printf("  admission every %s: %s\n", h.Period, spread(timings))
	}
	return err
}

func (h *helmward) measureReapply(ctx context.Context) error {
	work := func() (float64, error) {
		renders, rendersErr := sum("helmward_render_duration_seconds", h.webhook.Program, h.reconciler)
		fetches, fetchesErr := sum("helmward_source_fetches_total", h.webhook.Program)
		return renders + fetches, errors.Join(rendersErr, fetchesErr)
	}
	before, beforeErr := work()
	applyErr := h.rollOut(ctx, "upgrade")
	after, afterErr := work()
	fmt.Printf("  re-apply  %.0f renderings and fetches\n", after-before)
	return errors.Join(beforeErr, applyErr, afterErr)
}

// measureReaction times edits, from the API server's answer to the first record of their revision. All releases
// fall due together every two seconds, so that many edits meet a full queue.
func (h *helmward) measureReaction(ctx context.Context) error {
	watcher, err := client.NewWithWatch(h.Config, client.Options{})
	if err := errors.Join(err, h.restart("--charts-sync-interval=2s")); err != nil {
		return err
	}
	timings, err := atRate(ctx, min(h.Releases, 100), 310*time.Millisecond, func(i int) (time.Duration, error) {
		key := h.key(i)
		made, err := watcher.Watch(ctx, records(), client.InNamespace(key.Namespace),
			client.MatchingFields{"metadata.name": "sh.helm.release.v1." + key.Name + ".v3"}, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}})
		if err != nil {
			return 0, err
		}
		defer made.Stop()
		if err := h.apply(ctx, h.release(key, "reaction")); err != nil {
			return 0, err
		}
		began := time.Now()
		if event := <-made.ResultChan(); event.Type != watch.Added {
			return 0, fmt.Errorf("%s got no third revision", key)
		}
		return time.Since(began), nil
	})
	if err == nil {
		fmt.Println("  reaction  while all poll every 2 s:", spread(timings))
	}
	return err
}
