package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"helm.sh/helm/v3/pkg/release"
	helmtime "helm.sh/helm/v3/pkg/time"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/manifest"
	"github.com/helmward/helmward/internal/operation"
	"github.com/helmward/helmward/internal/plan"
	"github.com/helmward/helmward/internal/record"
)

// startedAnnotation holds the start time that the record has for a hook. By it, a process that resumes a revision tells
// the object of this run from one that an earlier run has left.
const startedAnnotation = "helmward.io/hook-started"

// runHooks runs the hooks of an event one after the other, and applies their delete policies, as Helm does.
//
// The record says which hook is running. So a process that takes over skips those that have succeeded, and goes on
// following the one that was running. If that one has gone, nobody has seen how it ended, and it runs again.
func (e *execution) runHooks(ctx context.Context, event release.HookEvent) error {
	hooks := plan.HooksOf(e.revision.Hooks, event)
	if e.DisableHooks || len(hooks) == 0 {
		return nil
	}
	next, running := 0, false
	if progress := e.revision.Record().Progress; progress.Event == event {
		next = min(progress.Index, len(hooks))
		switch {
		case next == len(hooks):
		case hooks[next].LastRun.Phase == release.HookPhaseRunning:
			running = true
		case hooks[next].LastRun.Phase == release.HookPhaseFailed && e.revision.Info.Status != record.Uninstalling:
			e.cleanUpAfterFailure(ctx, hooks[:next], hooks[next])
			return fmt.Errorf("%s hook %s: %s", event, hooks[next].Path, cmp.Or(e.revision.Record().Failure, "it has failed"))
		default:
			// What the earlier hooks made for this one has been deleted, so all of them run again.
			next = 0
		}
	}
	for ; next < len(hooks); next, running = next+1, false {
		if err := e.runHook(ctx, hooks, record.Progress{Event: event, Index: next}, running); err != nil {
			return fmt.Errorf("%s hook %s: %w", event, hooks[next].Path, err)
		}
	}
	if err := e.recordProgress(ctx, record.Progress{Event: event, Index: len(hooks)}); err != nil {
		return err
	}
	for _, hook := range slices.Backward(hooks) {
		e.logOutput(ctx, hook, release.HookOutputOnSucceeded)
		if err := e.deleteHook(ctx, hook, release.HookSucceeded); err != nil {
			return fmt.Errorf("deleting the %s hook %s: %w", event, hook.Path, err)
		}
	}
	return nil
}

func (e *execution) recordProgress(ctx context.Context, progress record.Progress) error {
	e.revision.SetProgress(progress)
	return e.store.Update(ctx, e.revision)
}

// runHook runs the hook that the progress points at, or follows it if an earlier process has started it.
func (e *execution) runHook(ctx context.Context, hooks []*release.Hook, progress record.Progress, running bool) error {
	hook := hooks[progress.Index]
	parsed, err := manifest.Parse(hook.Manifest)
	if err != nil {
		return err
	}
	e.addNames(parsed...)
	objects, err := e.resolveHook(parsed, hooks[:progress.Index])
	if err != nil {
		return err
	}
	if !running {
		if len(hook.DeletePolicies) == 0 {
			hook.DeletePolicies = []release.HookDeletePolicy{release.HookBeforeHookCreation}
		}
		hook.LastRun = release.HookExecution{StartedAt: helmtime.Now(), Phase: release.HookPhaseRunning}
		if err := e.recordProgress(ctx, progress); err != nil {
			return err
		}
	}
	started, since, failure := e.startHook(ctx, hook, objects)
	created := failure == nil
	if created {
		failure = e.awaitCompletion(ctx, since, started...)
	}
	if mustStop(failure) || cluster.IsTransient(failure) {
		return failure
	}
	hook.LastRun.CompletedAt, hook.LastRun.Phase = helmtime.Now(), release.HookPhaseSucceeded
	if failure == nil {
		return nil
	}
	hook.LastRun.Phase = release.HookPhaseFailed
	if errors.Is(failure, operation.ErrInterrupted) {
		hook.LastRun.Phase = release.HookPhaseUnknown
	}
	// The failure is recorded before its evidence is deleted.
	if e.revision.Info.Status.IsPending() && hook.LastRun.Phase == release.HookPhaseFailed {
		e.revision.SetFailure(e.Describe(failure))
	}
	if err := e.recordProgress(ctx, progress); err != nil {
		return errors.Join(failure, err)
	}
	// As in Helm, no delete policy applies if the hook could not even be created.
	if created {
		e.cleanUpAfterFailure(ctx, hooks[:progress.Index], hook)
	}
	return failure
}

// resolveHook places the objects of a hook. If an earlier hook or the manifest has just made their CRD, it waits until
// that is served.
func (e *execution) resolveHook(parsed []*unstructured.Unstructured, earlier []*release.Hook) ([]cluster.Object, error) {
	objects, err := e.client.Resolve(parsed, e.options.Namespace, nil)
	if !errors.Is(err, cluster.ErrNotServed) {
		return objects, err
	}
	crds := manifest.Readable(e.revision.Manifest)
	for _, hook := range earlier {
		crds = append(crds, manifest.Readable(hook.Manifest)...)
	}
	if objects, err = e.client.Resolve(parsed, e.options.Namespace, crds); err != nil {
		return nil, err
	}
	return objects, e.awaitServed(manifest.KindsOf(parsed))
}

// startHook creates the objects of a hook. It returns those that have an end to wait for, and the time from which their
// timeout counts. For an object that an earlier process has created, that is the time of its creation.
func (e *execution) startHook(
	ctx context.Context, hook *release.Hook, objects []cluster.Object,
) (started []*followed, since time.Time, err error) {
	run := hook.LastRun.StartedAt.UTC().Format(time.RFC3339Nano)
	for _, object := range objects {
		e.options.MarkHook(object)
		object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{startedAnnotation: run}))
		live, err := e.client.Get(ctx, object)
		if err != nil {
			return nil, since, fmt.Errorf("reading %s: %w", object, err)
		}
		ofThisRun := live != nil && e.options.Owns(live) && live.GetAnnotations()[startedAnnotation] == run
		if ofThisRun {
			since = live.GetCreationTimestamp().Time
		} else {
			if live, err = e.createHookObject(ctx, hook, object, live); err != nil {
				return nil, since, fmt.Errorf("creating %s: %w", object, err)
			}
			since = time.Now()
		}
		if object.Runs() {
			started = append(started, follow(object, live))
		}
	}
	return started, since, nil
}

// createHookObject makes an object, given what has its name now, which may be nil.
func (e *execution) createHookObject(
	ctx context.Context, hook *release.Hook, object cluster.Object, existing *unstructured.Unstructured,
) (*unstructured.Unstructured, error) {
	if existing != nil {
		replace, err := e.replacesExisting(ctx, hook, object, existing)
		if err != nil {
			return nil, fmt.Errorf("it exists, and %w", err)
		}
		if !replace {
			if !hasContent(existing, object) {
				e.warn(fmt.Sprintf("the hook %s was left as an earlier run made it, and differs from the chart's", object))
			}
			return existing, nil
		}
		if err := e.deleteAndAwait(ctx, object, existing); err != nil {
			return nil, err
		}
	}
	return e.client.Create(ctx, object, e.WriteOptions)
}

func (e *execution) deleteAndAwait(ctx context.Context, object cluster.Object, live *unstructured.Unstructured) error {
	if err := e.client.Delete(ctx, object, live); err != nil {
		return err
	}
	// Most objects are gone at once, which one read shows.
	left, err := e.client.Get(ctx, object)
	if err != nil || left == nil || left.GetUID() != live.GetUID() {
		return err
	}
	return e.awaitDeletion(ctx, time.Now(), follow(object, left))
}

// deleteHook deletes the objects of a hook if it has the policy.
func (e *execution) deleteHook(ctx context.Context, hook *release.Hook, policy release.HookDeletePolicy) error {
	if !plan.DeletesOn(hook, policy) {
		return nil
	}
	return e.eachLiveObject(ctx, hook, func(object cluster.Object, live *unstructured.Unstructured) error {
		return e.deleteAndAwait(ctx, object, live)
	})
}

// eachLiveObject visits those objects of a hook that exist and are ours.
func (s *Session) eachLiveObject(
	ctx context.Context, hook *release.Hook, visit func(cluster.Object, *unstructured.Unstructured) error,
) error {
	objects, err := s.client.ResolveStored(manifest.Readable(hook.Manifest), s.options.Namespace)
	if err != nil {
		return err
	}
	for _, object := range objects {
		live, err := s.client.Get(ctx, object)
		if err == nil && live != nil && s.ownsHook(object, live) {
			err = visit(object, live)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", object, err)
		}
	}
	return nil
}

// cleanUpAfterFailure applies the delete policies of a failed hook, and of those that have succeeded before it.
func (e *execution) cleanUpAfterFailure(ctx context.Context, succeeded []*release.Hook, failed *release.Hook) {
	e.logOutput(ctx, failed, release.HookOutputOnFailed)
	failures := []error{e.deleteHook(ctx, failed, release.HookFailed)}
	for _, hook := range succeeded {
		failures = append(failures, e.deleteHook(ctx, hook, release.HookSucceeded))
	}
	for _, err := range failures {
		if err != nil && !mustStop(err) && !errors.Is(err, operation.ErrInterrupted) {
			e.warn("deleting a hook: " + err.Error())
		}
	}
}

// objectsOfHooks returns what the hooks of an event create, or nothing if hooks are off.
func (e *execution) objectsOfHooks(event release.HookEvent) ([]cluster.Object, error) {
	var parsed []*unstructured.Unstructured
	for _, hook := range plan.HooksOf(e.revision.Hooks, event) {
		if !e.DisableHooks {
			parsed = append(parsed, manifest.Readable(hook.Manifest)...)
		}
	}
	return e.client.ResolveStored(parsed, e.options.Namespace)
}
