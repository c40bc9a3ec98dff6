package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
)

const (
	// pageSize bounds how many objects are in memory at once.
	pageSize = 250
	// The pause after a failure doubles from firstRelist. It grows longer after a refusal than after an outage.
	firstRelist, relistAfterOutage, relistAfterRefusal = time.Second, 8 * time.Second, 30 * time.Second
)

// Selection is the objects of one kind that a watch is for.
type Selection struct {
	// Kind is watched under another version if its own is no longer served.
	Kind schema.GroupVersionKind
	// Namespace is empty for all namespaces.
	Namespace string
	// Labels is a label selector.
	Labels string
	// MetadataOnly spares the transfer of all else. Otherwise each object is an *unstructured.Unstructured.
	MetadataOnly bool
}

// KindObserver is told what a watch sees. An informer would keep every object, and would hide its failures.
type KindObserver interface {
	// Listing says that changes may have been missed, and that Saw is about to be called for each object.
	Listing()
	// Watching says that the list is complete, and that every change will be told.
	Watching()
	Saw(metav1.Object)
	// Lost is called for an object that was deleted, or that no longer has the labels.
	Lost(metav1.Object)
	// Failed says that changes are not seen until the next Watching. The error may wrap ErrNotServed.
	Failed(error)
}

// WatchKind lists and watches with Helmward's own rights, until ctx is done. It keeps nothing.
func (c *Cluster) WatchKind(ctx context.Context, selection Selection, observer KindObserver) {
	for pause := firstRelist; ; {
		began := time.Now()
		err := c.listAndWatch(ctx, selection, observer)
		if time.Since(began) > relistAfterRefusal {
			pause = firstRelist
		}
		switch {
		case ctx.Err() != nil:
			return
		case apierrors.IsResourceExpired(err) || apierrors.IsGone(err):
			observer.Listing()
			pause = firstRelist
		case apierrors.IsNotFound(err):
			// Discovery still has the kind.
			observer.Failed(ErrNotServed)
			pause = min(2*pause, relistAfterOutage)
		case meta.IsNoMatchError(err):
			// The next try asks only the shared discovery, and so costs no request.
			observer.Failed(ErrNotServed)
			pause = firstRelist
		case IsTransient(err):
			observer.Failed(err)
			pause = min(2*pause, relistAfterOutage)
		default:
			observer.Failed(err)
			pause = min(2*pause, relistAfterRefusal)
		}
		if !sleep(ctx, wait.Jitter(pause/2, 1)) {
			return
		}
	}
}

// listAndWatch returns only with an error.
func (c *Cluster) listAndWatch(ctx context.Context, selection Selection, observer KindObserver) error {
	source, err := c.sourceOf(selection)
	if err != nil {
		return err
	}
	observer.Listing()
	version, err := source.listAll(ctx, selection.Labels, observer.Saw)
	for first := true; err == nil; first = false {
		began := time.Now()
		// The API server ends a watch after half an hour or more, and the next one goes on from there.
		var watcher watch.Interface
		options := metav1.ListOptions{LabelSelector: selection.Labels, ResourceVersion: version, AllowWatchBookmarks: true}
		if watcher, err = source.watch(ctx, options); err != nil {
			break
		}
		if first {
			observer.Watching()
		}
		from := version
		version, err = relay(watcher, from, observer)
		if err == nil && version == from && time.Since(began) < firstRelist {
			// Client-go makes an empty watch of a connection that was cut, which must not pass for a quiet one.
			err = fmt.Errorf("the watch has ended at once: %w", io.ErrUnexpectedEOF)
		}
		if err == nil && !sleep(ctx, firstRelist-time.Since(began)) {
			err = ctx.Err()
		}
	}
	return err
}

// relay tells of a watch's events until it ends, and returns the resource version to go on from.
func relay(watcher watch.Interface, version string, observer KindObserver) (string, error) {
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		if event.Type == watch.Error {
			return "", apierrors.FromObject(event.Object)
		}
		object, err := meta.Accessor(event.Object)
		if err != nil {
			return "", err
		}
		version = object.GetResourceVersion()
		if event.Type == watch.Deleted {
			observer.Lost(object)
		} else if event.Type != watch.Bookmark {
			observer.Saw(object)
		}
	}
	return version, nil
}

// kindSource lists and watches one resource, as whole objects or as metadata.
type kindSource struct {
	list  func(context.Context, metav1.ListOptions) (runtime.Object, error)
	watch func(context.Context, metav1.ListOptions) (watch.Interface, error)
}

func (c *Cluster) sourceOf(selection Selection) (kindSource, error) {
	mapping, err := c.apis.storedMapping(selection.Kind, time.Time{})
	if err != nil {
		return kindSource{}, err
	}
	namespace := selection.Namespace
	if mapping.Scope.Name() != meta.RESTScopeNameNamespace {
		namespace = ""
	}
	config, unbounded := rest.CopyConfig(c.config), new(*c.http)
	config.Timeout, unbounded.Timeout = 0, 0
	config.WarningHandler, config.WarningHandlerWithContext = rest.NoWarnings{}, nil
	if selection.MetadataOnly {
		client, err := metadata.NewForConfigAndClient(config, unbounded)
		if err != nil {
			return kindSource{}, err
		}
		resource := client.Resource(mapping.Resource).Namespace(namespace)
		return newKindSource(resource.List, resource.Watch), nil
	}
	client, err := dynamic.NewForConfigAndClient(config, unbounded)
	if err != nil {
		return kindSource{}, err
	}
	resource := client.Resource(mapping.Resource).Namespace(namespace)
	return newKindSource(resource.List, resource.Watch), nil
}

func newKindSource[List runtime.Object](
	list func(context.Context, metav1.ListOptions) (List, error), watch func(context.Context, metav1.ListOptions) (watch.Interface, error),
) kindSource {
	return kindSource{watch: watch, list: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		return list(ctx, options)
	}}
}

// listAll goes through the objects page by page, and returns the resource version of the list.
func (s kindSource) listAll(ctx context.Context, labels string, each func(metav1.Object)) (version string, err error) {
	for options := (metav1.ListOptions{LabelSelector: labels, Limit: pageSize}); ; {
		page, err := s.list(ctx, options)
		if err != nil {
			return "", err
		}
		list, listErr := meta.ListAccessor(page)
		itemErr := meta.EachListItem(page, func(item runtime.Object) error {
			object, err := meta.Accessor(item)
			if err == nil {
				each(object)
			}
			return err
		})
		if err := errors.Join(listErr, itemErr); err != nil {
			return "", err
		}
		if options.Continue = list.GetContinue(); options.Continue == "" {
			return list.GetResourceVersion(), nil
		}
	}
}

// sleep returns false if ctx is done first.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pause):
		return ctx.Err() == nil
	}
}
