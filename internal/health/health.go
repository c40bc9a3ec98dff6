// Package health turns what the watches see of a release's objects into what the status says of them. It damps: trouble
// counts only once it has lasted, and a restart or a scaling of something that keeps working does not count at all.
package health

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/objectwatch"
	"github.com/helmward/helmward/internal/readiness"
	"github.com/helmward/helmward/internal/schedule"
)

// Options is what an update depends on besides the observations.
type Options struct {
	Now time.Time
	// Delay is how long trouble, or a recovery from it, must last to count.
	Delay time.Duration
	// Timeout is how long an object may be on its way to being ready without getting further.
	Timeout time.Duration
	// Inspect finds out more about an object that is not ready. It makes requests, and so is called sparingly.
	Inspect func(objectwatch.Observation) Details
}

// Details are what requests can tell of an object that is not ready.
type Details struct {
	// Message is that of its verdict and what its pods say, with secrets masked.
	Message string
	// Pods is nil if it has none, or if they may not be listed.
	Pods *readiness.PodsState
	// BindsOnFirstUse is true of a claim that is as ready as it can get.
	BindsOnFirstUse bool
}

// Release is the health of the objects of one release. The zero value is ready for use.
type Release struct {
	objects map[cluster.ID]*object
}

// Restore takes up what an earlier process has reported of an object, so that a restart changes no status.
func (r *Release) Restore(entry v1.InventoryEntry) {
	o := r.object(RefOf(entry).ID)
	o.health, o.message, o.wasReady = entry.Health, entry.Message, entry.Health == v1.HealthHealthy
	o.unobserved = entry.Message == readiness.NoStatus.Message
	if entry.Since != nil {
		o.troubleSince = entry.Since.Time
	}
}

// AssumeHealthy is like Restore, for an object that the status has left out.
func (r *Release) AssumeHealthy(id cluster.ID) {
	if r.objects[id] == nil {
		*r.object(id) = object{health: v1.HealthHealthy, wasReady: true}
	}
}

// ResetAll voids what is known of the objects, because a revision may have changed them.
func (r *Release) ResetAll() {
	for _, o := range r.objects {
		o.reset()
	}
}

// Reset does that for one object, which has another rule.
func (r *Release) Reset(id cluster.ID) {
	if o := r.objects[id]; o != nil {
		o.reset()
	}
}

// Update returns an entry for each observation, and when time alone may change one. That is zero if it will not.
func (r *Release) Update(opts Options, observations []objectwatch.Observation) (entries []v1.InventoryEntry, next time.Time) {
	kept := make(map[cluster.ID]*object, len(observations))
	for _, seen := range observations {
		o := r.object(seen.ID)
		kept[seen.ID] = o
		next = schedule.Earliest(next, o.update(opts, seen))
		entry := EntryOf(seen.Ref, o.health)
		entry.Message = o.message
		if o.health != v1.HealthHealthy && !o.troubleSince.IsZero() {
			entry.Since = new(metav1.NewTime(o.troubleSince).Rfc3339Copy())
		}
		entries = append(entries, entry)
	}
	r.objects = kept
	return entries, next
}

func (r *Release) object(id cluster.ID) *object {
	if r.objects == nil {
		r.objects = map[cluster.ID]*object{}
	}
	if r.objects[id] == nil {
		r.objects[id] = &object{health: v1.HealthProgressing}
	}
	return r.objects[id]
}

// EntryOf returns the entry of an object in the inventory.
func EntryOf(ref cluster.Ref, health v1.Health) v1.InventoryEntry {
	apiVersion, kind := ref.GroupVersionKind().ToAPIVersionAndKind()
	return v1.InventoryEntry{APIVersion: apiVersion, Kind: kind, Namespace: ref.Namespace, Name: ref.Name, Health: health}
}

// RefOf undoes EntryOf.
func RefOf(entry v1.InventoryEntry) cluster.Ref {
	kind := schema.FromAPIVersionAndKind(entry.APIVersion, entry.Kind)
	return cluster.Ref{ID: cluster.ID{Kind: kind.GroupKind(), Namespace: entry.Namespace, Name: entry.Name}, Version: kind.Version}
}
