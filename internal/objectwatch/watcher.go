// Package objectwatch follows the objects of all releases with one watch for each kind in use. Of an object that some
// release has it keeps a verdict, and of any other object nothing.
package objectwatch

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/helmward/helmward/internal/cluster"
)

// Watcher has the watches. Each runs for as long as some Set has an object of its kind.
type Watcher struct {
	// Watch is the WatchKind of a cluster.
	Watch func(context.Context, cluster.Selection, cluster.KindObserver)
	// PerNamespace is for a process whose rights end at some namespaces. It has a watch for each kind and namespace.
	PerNamespace bool
	// GracePeriod is how long a list, or an outage, may last before the objects count as not watched.
	GracePeriod time.Duration

	// mu guards the watches, and all that is in them and in the Sets. It is never held while an object is judged.
	mu    sync.Mutex
	kinds map[cluster.Selection]*kindWatch
	// start is nil until Start is called.
	start func(*kindWatch)
}

// Start begins the watches, which last until ctx is done at the latest. The objects of the Sets that were filled before
// need no request of their own, as the first lists bring them.
func (w *Watcher) Start(ctx context.Context) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.start = func(k *kindWatch) {
		ctx, stop := context.WithCancel(ctx)
		logger := log.Log.WithValues("kind", k.selection.Kind.GroupKind().String())
		k.stop, k.log = stop, func(err error) { logger.Info("Cannot watch the objects of a kind", "error", err.Error()) }
		k.awaitWatching()
		go w.Watch(ctx, k.selection, k)
	}
	for _, k := range w.kinds {
		w.start(k)
	}
}

// add puts an entry under the watch of its selection, and starts that if it is the first.
func (w *Watcher) add(e *entry, selection cluster.Selection) {
	k := w.kinds[selection]
	if k == nil {
		k = &kindWatch{watcher: w, selection: selection, entries: map[types.NamespacedName][]*entry{}}
		if w.kinds == nil {
			w.kinds = map[cluster.Selection]*kindWatch{}
		}
		w.kinds[selection] = k
		if w.start != nil {
			w.start(k)
		}
	}
	e.watch, k.entries[e.key()] = k, append(k.entries[e.key()], e)
}

// remove undoes add, and ends the watch with its last entry.
func (w *Watcher) remove(e *entry) {
	k := e.watch
	k.entries[e.key()] = slices.DeleteFunc(k.entries[e.key()], func(other *entry) bool { return other == e })
	if len(k.entries[e.key()]) == 0 {
		delete(k.entries, e.key())
	}
	if len(k.entries) == 0 {
		delete(w.kinds, k.selection)
		if k.stop != nil {
			k.stop()
		}
	}
}

// kindWatch is one watch, and the entries that it serves. It is the watch's cluster.KindObserver.
type kindWatch struct {
	watcher   *Watcher
	selection cluster.Selection
	stop      context.CancelFunc
	log       func(error)
	// entries has more than one for a name only if several releases have the same object.
	entries map[types.NamespacedName][]*entry

	// live is true while every change is seen.
	live bool
	// failure, unless nil, is why it is not live, once that is known to last.
	failure error
	// outage is a failure that may soon pass. It becomes the failure when the grace period ends.
	outage error
	// grace runs from when the watch stops being live until it is live again, or has a failure.
	grace *time.Timer
}

var errSlow = errors.New("the API server has not finished listing them")

// awaitWatching gives a watch that is not live some time to become so.
func (k *kindWatch) awaitWatching() {
	k.live = false
	if k.grace != nil || k.failure != nil && !k.unserved() {
		return
	}
	k.outage = errSlow
	var timer *time.Timer
	timer = time.AfterFunc(k.watcher.GracePeriod, func() {
		k.watcher.mu.Lock()
		defer k.watcher.mu.Unlock()
		if k.grace == timer {
			k.setState(false, k.outage)
		}
	})
	k.grace = timer
}

// setState ends the grace period, and tells every release how the watch stands.
func (k *kindWatch) setState(live bool, failure error) {
	if k.grace != nil {
		k.grace.Stop()
	}
	if failure != nil && k.failure == nil && len(k.entries) > 0 && !errors.Is(failure, cluster.ErrNotServed) {
		k.log(failure)
	}
	k.live, k.failure, k.grace = live, failure, nil
	k.each(func(e *entry) { e.set.wake() })
}

func (k *kindWatch) unserved() bool {
	return errors.Is(k.failure, cluster.ErrNotServed)
}

func (k *kindWatch) each(visit func(*entry)) {
	for _, entries := range k.entries {
		for _, e := range entries {
			visit(e)
		}
	}
}

func (k *kindWatch) Listing() {
	k.watcher.mu.Lock()
	defer k.watcher.mu.Unlock()
	k.awaitWatching()
	// What the list does not bring has gone, or has lost the label. Versions may start anew, as after a restore of etcd.
	k.each(func(e *entry) { e.stale, e.version = e.stale || e.presence != gone, "" })
}

func (k *kindWatch) Watching() {
	k.watcher.mu.Lock()
	defer k.watcher.mu.Unlock()
	if k.unserved() {
		k.each(func(e *entry) { e.edits++ }) // What went with the kind can be restored now.
	}
	k.setState(true, nil)
}

func (k *kindWatch) Failed(err error) {
	k.watcher.mu.Lock()
	defer k.watcher.mu.Unlock()
	switch {
	case errors.Is(err, cluster.ErrNotServed) && k.unserved() && k.grace == nil:
		// This is known already.
	case errors.Is(err, cluster.ErrNotServed):
		k.each(func(e *entry) { e.stale = e.stale || e.presence != gone })
		k.setState(false, err)
	case cluster.IsTransient(err):
		k.awaitWatching()
		k.outage = err
	case k.failure == nil || k.failure.Error() != err.Error():
		k.setState(false, err)
	}
}

func (k *kindWatch) Saw(object metav1.Object) {
	k.watcher.mu.Lock()
	entries := slices.Clone(k.entries[keyOf(object)])
	k.watcher.mu.Unlock()
	for _, e := range entries {
		e.record(k, object)
	}
}

func (k *kindWatch) Lost(object metav1.Object) {
	k.watcher.mu.Lock()
	defer k.watcher.mu.Unlock()
	for _, e := range k.entries[keyOf(object)] {
		if !cluster.IsOlder(object.GetResourceVersion(), e.version) {
			// Only a request can tell a deletion from the loss of the label. What takes the object's place may not be the
			// release's to read.
			e.stale, e.readable, e.version = true, false, object.GetResourceVersion()
			e.set.wake()
		}
	}
}

func keyOf(object metav1.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
}
