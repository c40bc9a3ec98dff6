package process

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const (
	// forbiddenGrace rides out an API server that has restarted and not yet read its roles.
	forbiddenGrace = 10 * time.Second
	// forbiddenMemory is longer than a watch's longest pause between tries.
	forbiddenMemory = 2 * time.Minute
)

// watchErrors ends a process whose watch is forbidden, which client-go would try again for ever.
type watchErrors struct {
	fail   func(error)
	synced *atomic.Bool

	mu             sync.Mutex
	last           error
	forbiddenSince map[string]time.Time
}

func (w *watchErrors) handle(ctx context.Context, reflector *toolscache.Reflector, err error) {
	toolscache.DefaultWatchErrorHandler(ctx, reflector, err)
	// Leases only tell of slow admissions, so a process that has synced can do without them.
	w.note(err, reflector.TypeDescription() != fmt.Sprintf("%T", &coordinationv1.Lease{}))
}

// WatchFailed takes the failure of a watch that is outside the caches, and that the process cannot do without.
func (p *Process) WatchFailed(ctx context.Context, err error) {
	log.FromContext(ctx).Error(err, "Failed to watch")
	p.watches.note(err, true)
}

func (w *watchErrors) note(err error, needed bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.last = err
	if !apierrors.IsForbidden(err) && !apierrors.IsUnauthorized(err) {
		return
	}
	since, ok := w.forbiddenSince[err.Error()]
	if !ok || time.Since(since) > forbiddenMemory {
		since = time.Now()
		w.forbiddenSince[err.Error()] = since
	}
	if !w.synced.Load() || time.Since(since) >= forbiddenGrace && needed {
		w.fail(fmt.Errorf("a watch is not allowed; grant it to this service account: %w", err))
	}
}

func (w *watchErrors) cause() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.last == nil {
		return errors.New("the API server has not finished answering")
	}
	return w.last
}

// OnChange watches a kind of object, and calls a function with the name of each that comes, goes or changes.
func (p *Process) OnChange(ctx context.Context, kind client.Object, changed func(name string)) error {
	informer, err := p.GetCache().GetInformer(ctx, kind)
	if err != nil {
		return err
	}
	notify := func(object any) {
		if name, err := toolscache.DeletionHandlingObjectToName(object); err == nil {
			changed(name.Name)
		}
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: notify, DeleteFunc: notify, UpdateFunc: func(_, object any) { notify(object) },
	})
	return err
}
