// Package referenced keeps the Secrets and ConfigMaps that releases refer to, each until a watch says that it has changed.
// It keeps nothing of the others, however many the cluster has.
package referenced

import (
	"context"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/lru"
)

const (
	// budget bounds the bytes that are kept.
	budget = 64 << 20
	// overhead is about what an entry takes beside its content.
	overhead = 256
)

// Store is safe for concurrent use.
type Store struct {
	live client.Reader

	mu      sync.Mutex
	entries *lru.Cache[inputs.Reference, *entry]
}

// entry is the answer to one read. It has neither object nor notFound while that read is under way.
type entry struct {
	object   client.Object
	notFound error
	// listed is true once the watch has confirmed the object since it last began to list.
	listed bool
}

// NewStore returns a Store that reads through live. It must have an Observer for each kind and namespace that it is asked for.
func NewStore(live client.Reader) *Store {
	return &Store{live: live, entries: lru.New[inputs.Reference, *entry](budget, nil)}
}

// Object is a pointer to a Secret or a ConfigMap.
type Object[T any] interface {
	*T
	client.Object
	Size() int
}

// Get shares the content among its callers, which must not change it. If thorough, it asks the API server before it
// calls an object missing.
func Get[T any, P Object[T]](ctx context.Context, s *Store, ref inputs.Reference, into P, thorough bool) error {
	s.mu.Lock()
	kept, ok := s.entries.Get(ref)
	if !ok || kept.notFound != nil && thorough {
		kept = &entry{}
		s.entries.Put(ref, kept, overhead)
	}
	s.mu.Unlock()
	switch {
	case kept.object != nil:
		*into = *kept.object.(P)
		return nil
	case kept.notFound != nil:
		return kept.notFound
	}

	err := s.live.Get(ctx, ref.NamespacedName, into)
	if apierrors.IsNotFound(err) {
		s.replace(ref, kept, &entry{notFound: err}, overhead)
	} else if err == nil {
		into.SetAnnotations(nil)
		into.SetManagedFields(nil)
		s.replace(ref, kept, &entry{object: P(new(*into))}, overhead+into.Size())
	}
	return err
}

// replace keeps the answer to a read, unless the watch has dropped its place because the object changed meanwhile.
func (s *Store) replace(ref inputs.Reference, place, answer *entry, size int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if kept, _ := s.entries.Get(ref); kept == place {
		s.entries.Put(ref, answer, int64(size))
	}
}

// Observer is the cluster.KindObserver that keeps one kind of a Store current.
type Observer struct {
	Store *Store
	// Kind and Namespace are those of the watch. An empty Namespace is all of them.
	Kind, Namespace string
	// Changed is called for each object that may have changed, once the Store no longer has an older form of it.
	Changed func(inputs.Reference)
	// WatchFailed is told of each failure. Until the watch is back, the Store answers with what it has.
	WatchFailed func(error)
}

// Listing implements cluster.KindObserver.
func (o Observer) Listing() {
	o.eachEntry(func(_ inputs.Reference, kept *entry) { kept.listed = false })
}

// Watching drops the objects that the list did not have.
func (o Observer) Watching() {
	var unlisted []inputs.Reference
	o.eachEntry(func(ref inputs.Reference, kept *entry) {
		if !kept.listed && kept.notFound == nil {
			unlisted = append(unlisted, ref)
		}
	})
	for _, ref := range unlisted {
		o.drop(ref)
	}
}

// Saw implements cluster.KindObserver.
func (o Observer) Saw(object metav1.Object) {
	ref := o.refOf(object)
	o.Store.mu.Lock()
	kept, ok := o.Store.entries.Get(ref)
	if ok && kept.object != nil && kept.object.GetUID() == object.GetUID() &&
		!cluster.IsOlder(kept.object.GetResourceVersion(), object.GetResourceVersion()) {
		kept.listed = true
	} else {
		o.Store.entries.Delete(ref)
	}
	o.Store.mu.Unlock()
	// Even if one release has read this form already, others that need it have not.
	o.Changed(ref)
}

// Lost implements cluster.KindObserver.
func (o Observer) Lost(object metav1.Object) {
	o.drop(o.refOf(object))
}

// Failed implements cluster.KindObserver.
func (o Observer) Failed(err error) {
	o.WatchFailed(err)
}

func (o Observer) refOf(object metav1.Object) inputs.Reference {
	return inputs.Reference{Kind: o.Kind, NamespacedName: types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}}
}

func (o Observer) drop(ref inputs.Reference) {
	o.Store.mu.Lock()
	o.Store.entries.Delete(ref)
	o.Store.mu.Unlock()
	o.Changed(ref)
}

func (o Observer) eachEntry(visit func(inputs.Reference, *entry)) {
	o.Store.mu.Lock()
	defer o.Store.mu.Unlock()
	for ref, kept := range o.Store.entries.Snapshot() {
		if ref.Kind == o.Kind && (o.Namespace == "" || ref.Namespace == o.Namespace) {
			visit(ref, kept)
		}
	}
}
