package objectwatch_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/objectwatch"
	"github.com/helmward/helmward/internal/plan"
	"github.com/helmward/helmward/internal/readiness"
)

const gracePeriod, byLabel = 30 * time.Second, "app.kubernetes.io/managed-by=Helm"

var owner = plan.Owner{Name: "web", Namespace: "apps"}

// widget is at a resource version, and has a condition Ready with the given status.
func widget(version int, ready string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "example.com/v1", "kind": "Widget",
		"metadata": map[string]any{
			"name": "web", "resourceVersion": fmt.Sprint(version), "labels": map[string]any{"app.kubernetes.io/managed-by": "Helm"},
			"annotations": map[string]any{"meta.helm.sh/release-name": owner.Name, "meta.helm.sh/release-namespace": owner.Namespace},
		},
		"status": map[string]any{"conditions": []any{map[string]any{"type": "Ready", "status": ready}}},
	}}
}

var web = cluster.RefOf(widget(0, ""))

// rig is a Set of one widget, whose watch has listed it as ready. The test plays the watch, in orders of events that a real
// API server cannot be made to give.
type rig struct {
	*testing.T
	watch   cluster.KindObserver
	started chan startedWatch
	set     *objectwatch.Set
	// answer answers each read.
	answer       func() (metav1.Object, error)
	reads, wakes int
}

func withRig(t *testing.T, why string, play func(*rig)) {
	t.Run(why, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			r := &rig{T: t, started: make(chan startedWatch, 2)}
			watch := func(_ context.Context, s cluster.Selection, o cluster.KindObserver) {
				r.started <- startedWatch{o, s.Labels}
			}
			watcher := &objectwatch.Watcher{GracePeriod: gracePeriod, Watch: watch}
			r.set = watcher.NewSet(func() { r.wakes++ })
			r.set.SetCriteria(objectwatch.Criteria{Owner: owner})
			r.set.Replace([]objectwatch.Object{{Ref: web, Readable: true}})
			watcher.Start(t.Context())
			r.nextWatch(byLabel, widget(10, "True"))
			r.wakes = 0
			play(r)
		})
	})
}

type startedWatch struct {
	cluster.KindObserver
	labels string
}

// nextWatch plays the list of the next watch that starts, which must have this selector.
func (r *rig) nextWatch(labels string, listed ...metav1.Object) {
	r.Helper()
	next := <-r.started
	if next.labels != labels {
		r.Errorf("the watch selects %q, want %q", next.labels, labels)
	}
	r.watch = next
	r.watch.Listing()
	for _, object := range listed {
		r.watch.Saw(object)
	}
	r.watch.Watching()
}

func (r *rig) expect(sight objectwatch.Visibility, state readiness.State, reads int) objectwatch.Observation {
	r.Helper()
	observations, _ := r.set.Observe(r.Context(), func(context.Context, cluster.Ref, bool) (metav1.Object, error) {
		r.reads++
		return r.answer()
	})
	if got := observations[0]; len(observations) != 1 || got.Visibility != sight || got.State != state || r.reads != reads {
		r.Errorf("got %+v after %d reads, want sight %d and state %d after %d", observations, r.reads, sight, state, reads)
	}
	return observations[0]
}

func TestSet(t *testing.T) {
	const seen, ready, down = objectwatch.Seen, readiness.Ready, readiness.Down
	withRig(t, "a status is no edit, and one that says the same wakes nobody", func(r *rig) {
		before := r.expect(seen, ready, 0).Edits
		r.watch.Saw(widget(11, "True"))
		r.watch.Saw(widget(12, "False"))
		if after := r.expect(seen, down, 0).Edits; after != before || r.wakes != 1 {
			r.Errorf("the edits went from %d to %d, with %d wakes", before, after, r.wakes)
		}
	})
	withRig(t, "a watch that is behind our own write is not believed", func(r *rig) {
		r.set.Replace([]objectwatch.Object{{Ref: web, Readable: true, Written: "20"}})
		r.watch.Saw(widget(15, "True"))
		r.answer = func() (metav1.Object, error) { return widget(20, "False"), nil }
		r.expect(seen, down, 1)
		r.watch.Saw(widget(16, "True"))
		r.watch.Lost(widget(17, "True"))
		r.expect(seen, down, 1)
	})
	withRig(t, "an object that comes back during a read is not gone", func(r *rig) {
		r.watch.Lost(widget(11, "True"))
		r.answer = func() (metav1.Object, error) { r.watch.Saw(widget(12, "True")); return nil, nil }
		r.expect(seen, ready, 1)
	})
	withRig(t, "one that goes during a read is read again", func(r *rig) {
		r.watch.Lost(widget(11, "True"))
		r.answer = func() (metav1.Object, error) { r.watch.Lost(widget(13, "True")); return widget(12, "True"), nil }
		r.expect(objectwatch.Awaited, 0, 1)
		r.answer = func() (metav1.Object, error) { return nil, nil }
		r.expect(objectwatch.Gone, 0, 2)
	})
	withRig(t, "one that has gone is watched with no selector, until it is back with the label", func(r *rig) {
		r.watch.Lost(widget(11, "True"))
		r.answer = func() (metav1.Object, error) { return nil, nil }
		r.expect(objectwatch.Gone, 0, 1)
		r.nextWatch("")
		r.expect(objectwatch.Gone, 0, 2)
		unlabelled := widget(12, "False")
		unlabelled.SetLabels(nil)
		r.watch.Saw(unlabelled)
		r.expect(seen, down, 2)
		r.watch.Saw(widget(13, "True"))
		r.expect(seen, ready, 2)
		r.nextWatch(byLabel, widget(13, "True"))
		r.expect(seen, ready, 2)
	})
	withRig(t, "a kind that goes after its object starts no further watch", func(r *rig) {
		r.watch.Lost(widget(11, "True"))
		r.answer = func() (metav1.Object, error) { return nil, nil }
		r.expect(objectwatch.Gone, 0, 1)
		(<-r.started).Failed(cluster.ErrNotServed)
		r.expect(objectwatch.Gone, 0, 2)
		r.expect(objectwatch.Gone, 0, 2)
		synctest.Wait()
		if len(r.started) > 0 {
			r.Error("another watch has started")
		}
	})
	withRig(t, "a list counts even if versions have started anew", func(r *rig) {
		r.watch.Listing()
		r.expect(objectwatch.Awaited, 0, 0)
		r.watch.Saw(widget(3, "False"))
		r.watch.Watching()
		r.expect(seen, down, 0)
	})
	withRig(t, "an outage counts once the grace period has ended", func(r *rig) {
		for range 3 {
			r.watch.Listing()
			r.watch.Failed(apierrors.NewServiceUnavailable("down"))
			r.expect(objectwatch.Awaited, 0, 0)
			time.Sleep(gracePeriod / 3) // The clock is synctest's.
		}
		synctest.Wait()
		r.watch.Listing()
		if r.expect(objectwatch.Unwatched, 0, 0); r.wakes == 0 {
			r.Error("the release was not woken")
		}
	})
	withRig(t, "a read that fails is tried again only after a pause", func(r *rig) {
		r.watch.Lost(widget(11, "True"))
		r.answer = func() (metav1.Object, error) { return nil, errors.New("forbidden") }
		r.expect(objectwatch.Unwatched, 0, 1)
		r.expect(objectwatch.Unwatched, 0, 1)
		time.Sleep(time.Minute)
		r.expect(objectwatch.Unwatched, 0, 2)
	})
	withRig(t, "what a revision has only meant to write is dropped", func(r *rig) {
		other := web
		other.Name = "other"
		r.set.Expect([]objectwatch.Object{{Ref: web}, {Ref: other}})
		r.expect(seen, ready, 0)
	})
}
