package objectwatch

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/plan"
	"github.com/helmward/helmward/internal/readiness"
)

// A read that has failed is tried again after one of these pauses.
const rereadAfterOutage, rereadAfterRefusal = 2 * time.Second, 30 * time.Second

// Criteria are the parts of a spec that say when an object is ready.
type Criteria struct {
	// Owner is the release. An object that is not its own is not judged.
	Owner       plan.Owner
	Rules       []v1.HealthCheck
	WaitForJobs bool
}

// Object is one that a Set is to follow.
type Object struct {
	cluster.Ref
	// Readable says that the release's identity has been able to read it.
	Readable bool
	// Written, unless empty, is the resource version that Helmward has just given it. No older form counts.
	Written string

	expected bool
}

// Set is the objects of one release. One goroutine at a time may use it.
type Set struct {
	watcher *Watcher
	// wake tells the release that an Observation has changed. It must not block.
	wake     func()
	criteria *Criteria
	entries  []*entry
	// rereadAt is set while some object cannot be read.
	rereadAt time.Time
}

// NewSet returns an empty Set. Call Close to stop its watches.
func (w *Watcher) NewSet(wake func()) *Set {
	return &Set{watcher: w, wake: wake, criteria: &Criteria{}}
}

// Close ends the watches that no other Set needs.
func (s *Set) Close() {
	s.Replace(nil)
}

// Replace makes these the objects of the Set. What is known of those that it has already is kept.
func (s *Set) Replace(objects []Object) {
	s.watcher.mu.Lock()
	defer s.watcher.mu.Unlock()
	s.replace(objects)
}

// Expect also follows the objects that a revision is about to write, until the next Replace or Observe. Their watches
// then see them come, which spares a request for each.
func (s *Set) Expect(objects []Object) {
	s.watcher.mu.Lock()
	defer s.watcher.mu.Unlock()
	all := s.objects()
	for _, object := range objects {
		all = append(all, Object{Ref: object.Ref, expected: true})
	}
	s.replace(all)
}

// SetCriteria returns the objects whose verdicts no longer hold under the new criteria.
func (s *Set) SetCriteria(criteria Criteria) (invalidated []cluster.ID) {
	s.watcher.mu.Lock()
	defer s.watcher.mu.Unlock()
	before := s.criteria
	if before.Owner == criteria.Owner && before.WaitForJobs == criteria.WaitForJobs && slices.Equal(before.Rules, criteria.Rules) {
		return nil
	}
	s.criteria = &criteria
	for _, e := range s.entries {
		jobChanged := e.Kind == cluster.JobKind && before.WaitForJobs != criteria.WaitForJobs
		if jobChanged || !readiness.SameRule(e.Kind, before.Rules, criteria.Rules) {
			e.stale = true
			invalidated = append(invalidated, e.ID)
			s.place(e) // A rule may need more of an object than its watch brings.
		}
	}
	return invalidated
}

func (s *Set) objects() []Object {
	objects := make([]Object, len(s.entries))
	for i, e := range s.entries {
		objects[i] = Object{Ref: e.Ref, Readable: e.readable, expected: e.expected}
	}
	return objects
}

func (s *Set) replace(objects []Object) {
	old := s.entries
	known, kept := make(map[cluster.Ref]*entry, len(old)), make(map[*entry]bool, len(objects))
	for _, e := range old {
		known[e.Ref] = e
	}
	s.entries, s.rereadAt = make([]*entry, 0, len(objects)), time.Time{}
	for _, object := range objects {
		e := known[object.Ref]
		if e == nil {
			e = &entry{Ref: object.Ref, set: s}
			known[object.Ref] = e
			s.place(e)
		}
		e.readable = e.readable || object.Readable
		if object.Written != "" && (e.version == "" || cluster.IsOlder(e.version, object.Written)) {
			e.stale, e.written = true, object.Written
		}
		if !kept[e] {
			s.entries, kept[e], e.expected = append(s.entries, e), true, object.expected
		}
	}
	for _, e := range old {
		if !kept[e] {
			s.watcher.remove(e)
		}
	}
}

// place puts an entry under the watch that can see its changes. It returns false if the entry is there already.
func (s *Set) place(e *entry) (moved bool) {
	selection := s.selectionOf(e)
	if e.watch != nil && e.watch.selection == selection {
		return false
	}
	if e.watch != nil {
		s.watcher.remove(e)
	}
	s.watcher.add(e, selection)
	e.stale = true // It may have changed between the two watches.
	return true
}

func (s *Set) selectionOf(e *entry) cluster.Selection {
	// These have no status and may be large, and the content of Secrets is none of a watch's business.
	holdsData := e.Kind == schema.GroupKind{Kind: "Secret"} || e.Kind == schema.GroupKind{Kind: "ConfigMap"}
	selection := cluster.Selection{
		Kind: e.GroupVersionKind(), Labels: plan.ManagedByHelm,
		MetadataOnly: holdsData && !readiness.HasRule(e.Kind, s.criteria.Rules),
	}
	switch {
	case e.watch == nil:
		// A new entry starts under the usual watch.
	case !e.watch.live || e.stale:
		selection.Labels = e.watch.selection.Labels
	case e.presence == unlabelled, e.presence == gone && e.Kind != cluster.JobKind:
		// What has gone may come back without the label. A Job that was cleared away is not expected back.
		selection.Labels = ""
	}
	if s.watcher.PerNamespace || selection.Labels == "" {
		selection.Namespace = e.Namespace
	}
	return selection
}

// Reader reads an object as the release's identity. It returns nil for one that does not exist.
type Reader func(ctx context.Context, ref cluster.Ref, metadataOnly bool) (metav1.Object, error)

// Observe returns what is known of each object. It first reads those of which their watch has told nothing, or only that
// it has lost them. readAgainAt is zero unless such a read has failed.
func (s *Set) Observe(ctx context.Context, read Reader) (observations []Observation, readAgainAt time.Time) {
	mu := &s.watcher.mu
	mu.Lock()
	defer mu.Unlock()
	if slices.ContainsFunc(s.entries, func(e *entry) bool { return e.expected }) {
		s.replace(slices.DeleteFunc(s.objects(), func(o Object) bool { return o.expected }))
	}
	if !time.Now().Before(s.rereadAt) {
		s.rereadAt = time.Time{}
		for _, e := range s.entries {
			if e.needsReading() {
				s.read(ctx, e, read)
			}
		}
	}
	observations = make([]Observation, len(s.entries))
	for i, e := range s.entries {
		observations[i] = e.observation()
		if s.place(e) {
			s.wake()
		}
	}
	return observations, s.rereadAt
}

// read is called with the lock, and lets go of it for the request.
func (s *Set) read(ctx context.Context, e *entry, read Reader) {
	before := e.version
	e.written = "" // What is read now is no older than our write.
	s.watcher.mu.Unlock()
	object, err := read(ctx, e.Ref, e.watch.selection.MetadataOnly)
	if object != nil {
		e.record(e.watch, object)
	}
	s.watcher.mu.Lock()

	e.unread, e.readable = err, e.readable || err == nil
	switch {
	case cluster.IsTransient(err):
		s.rereadAt = time.Now().Add(rereadAfterOutage)
	case err != nil && s.rereadAt.IsZero():
		s.rereadAt = time.Now().Add(rereadAfterRefusal)
	case err == nil && object == nil && e.version == before:
		if e.presence != gone {
			e.edits++
		}
		e.presence, e.stale = gone, false
	}
}
