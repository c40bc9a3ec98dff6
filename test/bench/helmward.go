package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/chartrepo"
	"github.com/helmward/helmward/test/testbed"
)

// helmward is the webhook and the reconciler, with a repository that has the chart.
type helmward struct {
	*testbed.Cluster
	workload
	repository *chartrepo.Repository
	webhook    *testbed.Webhook
	reconciler *testbed.Program
}

// start returns something to close even with an error.
func start(cluster *testbed.Cluster, w workload) (*helmward, error) {
	h := &helmward{Cluster: cluster, workload: w, repository: chartrepo.Start(nil)}
	archive, err := os.ReadFile(w.Archive)
	if err := errors.Join(err, h.InstallCRDs()); err != nil {
		return h, err
	}
	h.repository.Publish(archive)
	if h.webhook, err = h.Webhook(); err != nil {
		return h, err
	}
	return h, h.restart("--charts-sync-interval=1m")
}

func (h *helmward) restart(flags ...string) (err error) {
	if h.reconciler != nil {
		h.reconciler.Kill()
	}
	h.reconciler, err = h.Reconciler(append(flags, fmt.Sprint("--workers=", h.Workers))...)
	return err
}

func (h *helmward) close() {
	if h.reconciler != nil {
		h.reconciler.Kill()
	}
	if h.webhook != nil && h.webhook.Program != nil {
		h.webhook.Kill()
	}
	h.repository.Close()
}

func (h *helmward) pids() []int {
	return []int{h.webhook.PID(), h.reconciler.PID()}
}

func (h *helmward) requests() (float64, error) {
	return sum("rest_client_requests_total", h.webhook.Program, h.reconciler)
}

func operator(ctx context.Context, cluster *testbed.Cluster, w workload) error {
	h, err := start(cluster, w)
	defer h.close()
	if err != nil {
		return err
	}
	m := meter{releases: w.Releases, pids: h.pids, requests: h.requests}
	for _, step := range []func() error{
		func() error { return m.phase("install", func() error { return h.rollOut(ctx, "install") }) },
		func() error { return m.phase("upgrade", func() error { return h.rollOut(ctx, "upgrade") }) },
		func() error { return m.phase("idle", func() error { return pause(ctx, time.Minute) }) },
		func() error { return h.measureReapply(ctx) },
		func() error { return h.measureAdmission(ctx) },
		func() error { return h.measureRestart(ctx) },
		func() error { return w.checkRevisions(ctx, cluster, 2) },
		func() error { return h.measureReaction(ctx) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func object(kind string, key client.ObjectKey, spec map[string]any) *unstructured.Unstructured {
	made := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	made.SetGroupVersionKind(v1.GroupVersion.WithKind(kind))
	made.SetNamespace(key.Namespace)
	made.SetName(key.Name)
	return made
}

func (h *helmward) release(key client.ObjectKey, message string) *unstructured.Unstructured {
	return object("HelmRelease", key, map[string]any{
		"releaseName": key.Name, "wait": false, "values": h.values(message),
		"chart": map[string]any{"repository": h.repository.URL, "name": h.Chart, "version": "*"},
	})
}

func (h *helmward) apply(ctx context.Context, wanted *unstructured.Unstructured, options ...client.ApplyOption) error {
	return h.Apply(ctx, client.ApplyConfigurationFromUnstructured(wanted), append(options, client.FieldOwner("bench"))...)
}

func (h *helmward) rollOut(ctx context.Context, message string) error {
	const writers = 4
	if err := h.each(writers, func(key client.ObjectKey) error { return h.apply(ctx, h.release(key, message)) }); err != nil {
		return err
	}
	return h.settle(ctx)
}

// settle waits until every release is Ready.
func (h *helmward) settle(ctx context.Context) error {
	return h.awaitAll(ctx, v1.ConditionReady)
}

// holds tells whether a condition is true for the present spec.
func holds(release v1.HelmRelease, condition string) bool {
	return release.Status.ObservedGeneration == release.Generation && meta.IsStatusConditionTrue(release.Status.Conditions, condition)
}

// awaitAll waits until a condition holds of every release, one namespace after another.
func (h *helmward) awaitAll(ctx context.Context, condition string) error {
	for i := 0; i < h.Releases; i += h.PerNamespace {
		if err := await(ctx, func(ctx context.Context) (bool, error) {
			var list v1.HelmReleaseList
			err := h.List(ctx, &list, client.InNamespace(h.key(i).Namespace))
			return !slices.ContainsFunc(list.Items, func(release v1.HelmRelease) bool { return !holds(release, condition) }), err
		}); err != nil {
			return fmt.Errorf("waiting for the releases in %s: %w", h.key(i).Namespace, err)
		}
	}
	return nil
}

// measureRestart counts until every release has been looked at by a reconciler that has lost its disk.
func (h *helmward) measureRestart(ctx context.Context) error {
	if err := h.restart("--charts-sync-interval=1h"); err != nil {
		return err
	}
	began := time.Now()
	if err := await(ctx, func(context.Context) (bool, error) {
		passes, err := sum("controller_runtime_reconcile_total", h.reconciler)
		return err == nil && passes >= float64(h.Releases), nil
	}); err != nil {
		return err
	}
	requests, err := sum("rest_client_requests_total", h.reconciler)
	fmt.Printf("  restart   %.0f requests in all, watches included; every release seen after %.1f s\n", requests, time.Since(began).Seconds())
	return err
}

func await(ctx context.Context, done wait.ConditionWithContextFunc) error {
	return wait.PollUntilContextTimeout(ctx, 250*time.Millisecond, time.Hour, true, done)
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
	return ctx.Err()
}
