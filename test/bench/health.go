package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/testbed"
)

const (
	// strangers is how many objects of each kind are made that Helm manages, and that are in no release of ours.
	strangers = 20_000
	kibibyte  = 1 << 10
)

// healthRun measures what watching the objects of releases costs: for health alone, and then with drift detection too.
type healthRun struct {
	*helmward
	pprof string
}

func measureHealth(ctx context.Context, cluster *testbed.Cluster, w workload) error {
	started, err := start(cluster, w)
	defer started.close()
	if err != nil {
		return err
	}
	h := healthRun{helmward: started, pprof: testbed.FreeAddress()}
	var baseline float64
	for _, step := range []func() error{
		func() error { return h.install(ctx) },
		func() (err error) { baseline, err = h.baselineHeap(ctx); return err },
		func() error { return h.measureIdle(ctx, "health", baseline) },
		func() error { return h.detectDrift(ctx) },
		func() error { return h.measureIdle(ctx, "health with drift detection", baseline) },
		func() error { return h.measureDrift(ctx) },
		func() error { return h.measureStrangers(ctx, "Deployments", strangeDeployment) },
		func() error { return h.measureStrangers(ctx, "ConfigMaps", strangeConfigMap) },
		func() error { return w.checkRevisions(ctx, cluster, 1) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// install also plays the controller of each Deployment, so that every release becomes Healthy.
func (h healthRun) install(ctx context.Context) error {
	var all appsv1.DeploymentList
	if err := errors.Join(h.rollOut(ctx, "install"), h.List(ctx, &all)); err != nil {
		return err
	}
	rolledOut := client.RawPatch(types.MergePatchType, []byte(`{"status":{"observedGeneration":1,"conditions":[
		{"type":"Available","status":"True"},{"type":"Progressing","status":"True","reason":"NewReplicaSetAvailable"}]}}`))
	for i := range all.Items {
		if err := h.Status().Patch(ctx, &all.Items[i], rolledOut); err != nil {
			return err
		}
	}
	return h.awaitAll(ctx, v1.ConditionHealthy)
}

func (h healthRun) detectDrift(ctx context.Context) error {
	const writers = 4
	if err := h.each(writers, func(key client.ObjectKey) error {
		release := h.release(key, "install")
		release.Object["spec"].(map[string]any)["driftDetection"] = map[string]any{"mode": "warn"}
		return h.apply(ctx, release)
	}); err != nil {
		return err
	}
	return h.settle(ctx)
}

// restartAndSettle returns when a new reconciler has seen every release, and has made no request for some seconds.
func (h healthRun) restartAndSettle(ctx context.Context, flags ...string) error {
	if err := h.restart(append(flags, "--charts-sync-interval=1m", "--pprof-addr="+h.pprof)...); err != nil {
		return err
	}
	return h.fallSilent(ctx)
}

func (h healthRun) fallSilent(ctx context.Context) error {
	return await(ctx, func(ctx context.Context) (bool, error) {
		before, beforeErr := h.requests()
		pauseErr := pause(ctx, 5*time.Second)
		after, afterErr := h.requests()
		return before == after, errors.Join(beforeErr, pauseErr, afterErr)
	})
}

// heap returns the bytes that the reconciler holds after a garbage collection.
func (h healthRun) heap() (float64, error) {
	// What the pools of the standard library hold goes only with the second collection.
	for range 2 {
		response, err := http.Get("http://" + h.pprof + "/debug/pprof/heap?gc=1")
		if err != nil {
			return 0, err
		}
		_ = response.Body.Close() // Only the collection was wanted.
	}
	return sum("go_memstats_heap_alloc_bytes", h.reconciler)
}

// measureIdle watches a new reconciler, which has no status to write, for a minute. It then compares its heap with the baseline.
func (h healthRun) measureIdle(ctx context.Context, feature string, baseline float64) error {
	if err := errors.Join(h.restartAndSettle(ctx), h.awaitAll(ctx, v1.ConditionHealthy), h.restartAndSettle(ctx)); err != nil {
		return err
	}
	m := meter{releases: h.Releases, pids: h.pids, requests: h.requests}
	if err := m.phase("idle", func() error { return pause(ctx, time.Minute) }); err != nil {
		return err
	}
	heap, err := h.heap()
	added := (heap - baseline) / kibibyte / float64(h.Releases)
	fmt.Printf("  heap      %.1f MiB; %s adds at most %.1f KiB a release\n", heap/mebibyte, feature, added)
	return err
}

// measureDrift times deletions, from the API server's answer until the status tells of each.
func (h healthRun) measureDrift(ctx context.Context) error {
	var accounts corev1.ServiceAccountList
	if err := h.List(ctx, &accounts, client.MatchingLabels{"app.kubernetes.io/managed-by": "Helm"}); err != nil {
		return err
	}
	timings, err := atRate(ctx, min(len(accounts.Items), 50), 310*time.Millisecond, func(i int) (time.Duration, error) {
		account := accounts.Items[i]
		key := client.ObjectKey{Namespace: account.Namespace, Name: account.Annotations["meta.helm.sh/release-name"]}
		if err := h.Delete(ctx, &account); err != nil {
			return 0, err
		}
		began := time.Now()
		err := testbed.Until(func() (bool, error) {
			var release v1.HelmRelease
			err := h.Get(ctx, key, &release)
			return holds(release, v1.ConditionDrifted), err
		})
		took := time.Since(began)
		account.ResourceVersion = ""
		return took, errors.Join(err, h.Create(ctx, &account))
	})
	if err == nil {
		fmt.Println("  drift     from a deletion to the status:", spread(timings))
	}
	return err
}

// baselineHeap is the heap of a reconciler that holds the same HelmReleases, without health in their statuses, and that
// works on none of them. So what a working one holds beyond that includes all else that is kept for a release.
func (h healthRun) baselineHeap(ctx context.Context) (float64, error) {
	h.reconciler.Kill()
	if err := h.each(h.Workers, func(key client.ObjectKey) error {
		var release v1.HelmRelease
		if err := h.Get(ctx, key, &release); err != nil {
			return err
		}
		release.Status.Inventory, release.Status.InventoryRevision = nil, 0
		meta.RemoveStatusCondition(&release.Status.Conditions, v1.ConditionHealthy)
		return h.Status().Update(ctx, &release)
	}); err != nil {
		return 0, err
	}
	if err := h.restartAndSettle(ctx, "--shard-selector=no-such-label"); err != nil {
		return 0, err
	}
	return h.heap()
}

// measureStrangers looks at the heap after the watches have seen the objects come, and after a restart has listed them.
func (h healthRun) measureStrangers(ctx context.Context, kind string, build func(metav1.ObjectMeta) client.Object) error {
	if err := h.restartAndSettle(ctx); err != nil {
		return err
	}
	before, beforeErr := h.heap()
	var group errgroup.Group
	group.SetLimit(h.Workers)
	for i := range strangers {
		group.Go(func() error {
			name := fmt.Sprint("stranger-", i)
			return h.Create(ctx, build(metav1.ObjectMeta{
				Namespace: metav1.NamespaceDefault, Name: name, Labels: map[string]string{"app.kubernetes.io/managed-by": "Helm"},
				Annotations: map[string]string{"meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": metav1.NamespaceDefault},
			}))
		})
	}
	if err := errors.Join(beforeErr, group.Wait(), h.fallSilent(ctx)); err != nil {
		return err
	}
	watched, watchedErr := h.heap()
	restartErr := h.restartAndSettle(ctx)
	listed, listedErr := h.heap()
	fmt.Printf("  strangers %d %s add %.1f MiB to the heap, and %.1f MiB after a restart\n",
		strangers, kind, (watched-before)/mebibyte, (listed-before)/mebibyte)
	return errors.Join(watchedErr, restartErr, listedErr)
}

func strangeDeployment(metadata metav1.ObjectMeta) client.Object {
	labels := map[string]string{"app": metadata.Name}
	return &appsv1.Deployment{ObjectMeta: metadata, Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "example.invalid/app"}}},
		},
	}}
}

func strangeConfigMap(metadata metav1.ObjectMeta) client.Object {
	return &corev1.ConfigMap{ObjectMeta: metadata}
}
