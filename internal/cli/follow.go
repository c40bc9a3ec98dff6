package cli

import (
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
)

// follow calls show with the releases that are selected, at first and after each change, until the context ends. Changes
// that come while show runs are taken together. A fault before the first watch is open is returned. Later ones are
// noted, and the informer tries again.
func follow(ctx context.Context, cluster client.WithWatch, selection Selection, notes io.Writer, show func([]*v1.HelmRelease) error) error {
	var running sync.WaitGroup
	defer running.Wait()
	// The informer would log what is noted below.
	ctx, cancel := context.WithCancel(logr.NewContext(ctx, logr.Discard()))
	defer cancel()

	source := &releaseSource{cluster: cluster, selection: selection, changed: make(chan struct{}, 1)}
	store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: source.listWatch(), ObjectType: &v1.HelmRelease{},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc: func(any) { source.wake() }, UpdateFunc: func(_, _ any) { source.wake() }, DeleteFunc: func(any) { source.wake() },
		},
	})
	running.Go(func() { informer.RunWithContext(ctx) })

	for lost := false; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-source.changed:
		}
		switch fault := source.fault.Load(); {
		case fault != nil && !source.opened.Load():
			return *fault
		case fault != nil && !lost:
			lost = true
			_, _ = fmt.Fprintln(notes, "The watch is interrupted, and is tried again:", oneLine((*fault).Error()))
		case fault == nil && lost:
			lost = false
			_, _ = fmt.Fprintln(notes, "The watch goes on.")
		}
		if !source.opened.Load() || !cache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
			continue
		}
		var releases []*v1.HelmRelease
		for _, object := range store.List() {
			releases = append(releases, object.(*v1.HelmRelease))
		}
		if err := show(releases); err != nil {
			return err
		}
	}
}

// releaseSource lists and watches for an informer, and keeps how that last went, which an informer does not tell.
type releaseSource struct {
	cluster   client.WithWatch
	selection Selection
	// changed holds a token if anything has happened since the last was taken.
	changed chan struct{}
	// opened is true once a watch has been open, and fault is what keeps one from being open now.
	opened atomic.Bool
	fault  atomic.Pointer[error]
}

func (s *releaseSource) listWatch() cache.ListerWatcher {
	return cache.ToListWatcherWithWatchListSemantics(&cache.ListWatch{ListWithContextFunc: s.list, WatchFuncWithContext: s.watch}, s)
}

// IsWatchListSemanticsUnSupported has the informer start with a plain list, which has a deadline.
func (*releaseSource) IsWatchListSemanticsUnSupported() bool {
	return true
}

// list leaves out the informer's resourceVersion, with which a release that was just created could be absent.
func (s *releaseSource) list(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	var all v1.HelmReleaseList
	err := s.cluster.List(ctx, &all, s.selection.listOptions(nil))
	if err != nil {
		s.fail(ctx, err)
	}
	return &all, err
}

func (s *releaseSource) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	events, err := s.cluster.Watch(ctx, &v1.HelmReleaseList{}, s.selection.listOptions(&options))
	if err != nil {
		s.fail(ctx, err)
		return nil, err
	}
	s.opened.Store(true)
	s.fault.Store(nil)
	s.wake()
	return events, nil
}

func (s *releaseSource) fail(ctx context.Context, err error) {
	if ctx.Err() == nil {
		s.fault.Store(&err)
		s.wake()
	}
}

func (s *releaseSource) wake() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}
