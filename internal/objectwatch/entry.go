package objectwatch

import (
	"encoding/json"
	"fmt"
	"hash/maphash"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/plan"
	"github.com/helmward/helmward/internal/readiness"
)

// Visibility says how much is known of an object.
type Visibility int

// The kinds of visibility.
const (
	// Awaited is an object whose watch is starting, or is getting over a short outage.
	Awaited Visibility = iota
	// Seen is one that exists, and whose every change is seen.
	Seen
	// Gone is one that does not exist. Its return would be seen.
	Gone
	// Unwatched is one whose changes are not seen.
	Unwatched
)

// Observation is what is known of one object now.
type Observation struct {
	cluster.Ref
	Visibility Visibility
	// Why says why it is Gone or Unwatched. It quotes nothing of the object.
	Why string
	// Summary is set if it is Seen.
	Summary
	// LastState is the one in which an object that is Gone was last seen. It is 0 if this process has never seen it.
	LastState readiness.State
	// Edits grows whenever anything but its status changes. It is 0 while that cannot be told.
	Edits uint32
}

// Summary is all that is kept of an object.
type Summary struct {
	readiness.Verdict
	// Spec is a hash of all but its metadata and its status.
	Spec uint64
	// UpdatedPods grows while a rollout is moving.
	UpdatedPods int64
	// Pods says how to list the pods of an object that is not ready, and UID tells which of those are its own.
	Pods metav1.ListOptions
	UID  types.UID
	// UnusedClaim is the StorageClass of a claim that no pod has asked for yet.
	UnusedClaim string
}

// HasPods is true of an object that is not ready, and is of a kind that has pods.
func (s Summary) HasPods() bool {
	return s.Pods != metav1.ListOptions{}
}

type presence uint8

const (
	unknown presence = iota
	present
	gone
	// unlabelled is an object that exists without the label by which the usual watch selects.
	unlabelled
)

// entry is one object of one Set.
type entry struct {
	cluster.Ref
	set   *Set
	watch *kindWatch

	presence presence
	// stale is true if the object must be read, or be seen by the watch, before the entry counts again.
	stale bool
	// readable is true once the release's own identity is known to be allowed to read the object. The watch has
	// Helmward's rights, and a record that someone has planted could name any object.
	readable bool
	// expected is true of an object that only a revision under way has.
	expected bool
	edits    uint32
	// version is the resource version that was last seen, and written that of our own last write.
	version, written string
	summary          Summary
	// metadata is a hash of the metadata that a manifest can set.
	metadata uint64
	// unread, unless nil, is why the last try to read it has failed.
	unread error
}

func (e *entry) key() types.NamespacedName {
	return types.NamespacedName{Namespace: e.Namespace, Name: e.Name}
}

// needsReading is false while the watch is not live, as what is read could then change unseen.
func (e *entry) needsReading() bool {
	return (e.stale || !e.readable) && (e.watch.live || e.watch.unserved() && e.watch.grace == nil)
}

func (e *entry) observation() Observation {
	o := Observation{Ref: e.Ref}
	switch k := e.watch; {
	case k.failure != nil && !k.unserved():
		o.Visibility, o.Why = Unwatched, fmt.Sprintf("its kind cannot be watched: %v", k.failure)
	case e.needsReading() && e.unread != nil:
		o.Visibility, o.Why = Unwatched, fmt.Sprintf("it cannot be read: %v", e.unread)
	case e.stale || !e.readable:
		o.Visibility = Awaited
	case e.presence == gone && k.unserved():
		o.Visibility, o.Why, o.Edits = Gone, cluster.ErrNotServed.Error()+" any more", e.edits
	case !k.live:
		o.Visibility = Awaited
	case e.presence == gone:
		o.Visibility, o.Why, o.Edits, o.LastState = Gone, "it does not exist", e.edits, e.summary.State
	default:
		o.Visibility, o.Summary, o.Edits = Seen, e.summary, e.edits
	}
	return o
}

// record judges a form of the object, and keeps the result unless a newer form is known or the entry has left that watch.
// It is called without the lock.
func (e *entry) record(from *kindWatch, object metav1.Object) {
	mu := &e.set.watcher.mu
	mu.Lock()
	criteria := e.set.criteria
	mu.Unlock()
	summary, metadata := summarise(object, criteria)

	mu.Lock()
	defer mu.Unlock()
	version := object.GetResourceVersion()
	if from != e.watch || cluster.IsOlder(version, e.version) || cluster.IsOlder(version, e.written) {
		return
	}
	before := e.observation()
	now := present
	if !plan.IsManagedByHelm(object) {
		now = unlabelled
	}
	if e.presence != now || e.metadata != metadata || e.summary.Spec != summary.Spec {
		e.edits++
	}
	e.presence, e.version, e.written, e.summary, e.metadata = now, version, "", summary, metadata
	// The criteria may have changed while the lock was not held.
	e.stale = criteria != e.set.criteria
	if after := e.observation(); after != before || e.stale {
		e.set.wake()
	}
}

// notOurs is the verdict on an object that has taken the place of one of the release's.
var notOurs = readiness.Verdict{
	State: readiness.Unknown, Message: "it is no longer this release's: someone has made it anew, or another release has taken it",
}

func summarise(object metav1.Object, criteria *Criteria) (_ Summary, metadata uint64) {
	if !criteria.Owner.StillOwns(object) {
		return Summary{Verdict: notOurs}, 0
	}
	whole, isWhole := object.(*unstructured.Unstructured)
	if !isWhole {
		// Such a kind has no status, so every new version is an edit.
		summary := Summary{Verdict: readiness.Verdict{State: readiness.Ready}}
		if object.GetDeletionTimestamp() != nil {
			summary.Verdict = readiness.BeingDeleted
		}
		return summary, maphash.String(seed, object.GetResourceVersion())
	}
	// The generation would not do: some kinds have none, and that of others grows with their status.
	spec := maps.Clone(whole.Object)
	delete(spec, "metadata")
	delete(spec, "status")
	summary := Summary{
		Verdict: readiness.Health(whole, criteria.Rules, criteria.WaitForJobs), Spec: hash(spec), UpdatedPods: readiness.UpdatedPods(whole),
	}
	if summary.State != readiness.Ready {
		summary.Pods, _ = readiness.Pods(whole)
		summary.UID = whole.GetUID()
		if !readiness.HasRule(whole.GroupVersionKind().GroupKind(), criteria.Rules) {
			summary.UnusedClaim = readiness.UnusedClaim(whole)
		}
	}
	return summary, hash(metav1.ObjectMeta{
		UID: whole.GetUID(), Labels: whole.GetLabels(), Annotations: whole.GetAnnotations(),
		Finalizers: whole.GetFinalizers(), OwnerReferences: whole.GetOwnerReferences(),
	})
}

var seed = maphash.MakeSeed()

func hash[T map[string]any | metav1.ObjectMeta](part T) uint64 {
	encoded, _ := json.Marshal(part) // It came from JSON.
	return maphash.Bytes(seed, encoded)
}
