package cluster

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	// watchSeconds ends a watch before the client's timeout does. The next one goes on where it ended.
	watchSeconds = 60
	// The pause between two polls, or after a watch has failed, doubles from the first to the longest.
	firstPause, longestPause = 50 * time.Millisecond, 2 * time.Second
)

// Update is news of an object that is followed. An empty one says that an error is over, and that nothing has changed.
type Update struct {
	// Live is the object's newest form. For a deletion it is the last form, or nil if that was not seen.
	Live    *unstructured.Unstructured
	Deleted bool
	// Missed is true of a deletion that fell into an outage of the API server.
	Missed bool
	// Err says why the object cannot be followed at the moment. Follow keeps trying.
	Err error
}

// Follow reports every change of an object after the given form, until ctx is done. It watches from that form's
// resource version, so it also sees a state that lasts only a moment. If the Client may not watch, it polls.
func (c *Client) Follow(ctx context.Context, object Object, from *unstructured.Unstructured, report func(Update)) {
	f := &follower{client: c, object: object, version: from.GetResourceVersion(), report: report}
	for pause := firstPause; ctx.Err() == nil; pause = min(2*pause, longestPause) {
		err := f.step(ctx)
		if !f.polls && (apierrors.IsForbidden(err) || apierrors.IsMethodNotSupported(err)) {
			f.polls = true
			continue
		}
		if err != nil && ctx.Err() == nil {
			f.failed = true
			report(Update{Err: err})
		}
		sleep(ctx, pause)
	}
}

type follower struct {
	client *Client
	object Object
	report func(Update)
	// version is the resource version up to which all changes have been reported.
	version string
	// polls is set once a watch has been refused.
	polls bool
	// failed is set while the last thing reported is an error.
	failed bool
}

func (f *follower) step(ctx context.Context) error {
	if f.polls {
		live, err := f.client.Get(ctx, f.object)
		if err == nil {
			f.report(Update{Live: live, Deleted: live == nil})
		}
		return err
	}
	err := f.watch(ctx)
	if apierrors.IsResourceExpired(err) || apierrors.IsGone(err) {
		return f.list(ctx)
	}
	return err
}

func (f *follower) listOptions() metav1.ListOptions {
	return metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", f.object.GetName()).String()}
}

// list starts anew after the API server has forgotten the changes since the last known version.
func (f *follower) list(ctx context.Context) error {
	list, err := f.client.Resource(f.object).List(ctx, f.listOptions())
	if err != nil {
		return err
	}
	f.version = list.GetResourceVersion()
	if len(list.Items) == 0 {
		f.report(Update{Deleted: true, Missed: true})
	} else {
		f.report(Update{Live: &list.Items[0]})
	}
	return nil
}

func (f *follower) watch(ctx context.Context) error {
	options := f.listOptions()
	options.ResourceVersion, options.AllowWatchBookmarks, options.TimeoutSeconds = f.version, true, new(int64(watchSeconds))
	watcher, err := f.client.Resource(f.object).Watch(ctx, options)
	if apierrors.IsNotFound(err) {
		// The object has gone with its whole kind.
		f.report(Update{Deleted: true})
		return nil
	}
	if err != nil {
		return err
	}
	defer watcher.Stop()
	if f.failed {
		f.failed = false
		f.report(Update{})
	}
	for event := range watcher.ResultChan() {
		if event.Type == watch.Error {
			return apierrors.FromObject(event.Object)
		}
		live, ok := event.Object.(*unstructured.Unstructured)
		if !ok {
			return errors.New("the watch has sent something other than an object")
		}
		f.version = live.GetResourceVersion()
		if event.Type != watch.Bookmark {
			f.report(Update{Live: live, Deleted: event.Type == watch.Deleted})
		}
	}
	return nil
}
