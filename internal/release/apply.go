package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/plan"
	"github.com/helmward/helmward/internal/readiness"
)

const (
	// planLife is how long the live objects that a plan has read are used without reading them again.
	planLife = 2 * time.Second
	// maxRaces is how often a write is repeated because someone else wrote the object at the same moment.
	maxRaces = 5
)

// apply writes the objects of a plan in order, and leaves the answer to each write in its item. hooks are the objects
// of the pre hooks that have run.
func (e *execution) apply(ctx context.Context, k kind, p *plan.Plan, hooks []cluster.Object) error {
	// A hook may have changed any object, so what the plan has read counts only if none has run.
	reread, crds := len(hooks) > 0, definitions{}
	for _, hook := range hooks {
		crds.note(hook.Unstructured, nil)
	}
	// A claim that is being deleted is waited for, and stays while pods mount it. It must not hold up the workloads.
	isStuck := func(item plan.Item) bool {
		return item.GetKind() == "PersistentVolumeClaim" && isDeleting(item.Live)
	}
	stuck := slices.DeleteFunc(slices.Clone(p.Apply), func(item plan.Item) bool { return !isStuck(item) })
	var applied []plan.Item
	for _, item := range append(slices.DeleteFunc(p.Apply, isStuck), stuck...) {
		if err := e.awaitDefinition(ctx, item, crds); err != nil {
			return fmt.Errorf("applying %s: %w", item, err)
		}
		before := item.Live
		// What was absent need not be read again: if it has appeared since, the create fails.
		isOld := item.Live != nil && time.Since(p.Made) > planLife
		conflict, err := e.applyItem(ctx, k, p, &item, reread || isOld)
		switch {
		case err != nil:
			return fmt.Errorf("applying %s: %w", item, err)
		case conflict != nil && k == rollback:
			e.leaveOut(conflict)
		case conflict != nil:
			return conflict
		default:
			applied = append(applied, item)
			crds.note(item.Live, before)
		}
	}
	p.Apply = applied
	return nil
}

// recheckConflicts is called before the first write. A plan with conflicts has got this far because a pre hook might
// clear the way.
func (e *execution) recheckConflicts(ctx context.Context, p *plan.Plan) (err error) {
	var left []*plan.Conflict
	for i := range p.Apply {
		item := &p.Apply[i]
		if !p.InConflict(*item) {
			continue
		}
		if item.Live, err = e.client.Get(ctx, item.Object); err != nil {
			return fmt.Errorf("reading %s: %w", item, err)
		}
		if conflict := e.options.CheckItem(*item, e.options.Takeover); conflict != nil && !isDeleting(item.Live) {
			left = append(left, conflict)
		}
	}
	p.Conflicts = left
	return p.Err()
}

func isDeleting(live *unstructured.Unstructured) bool {
	return live != nil && live.GetDeletionTimestamp() != nil
}

// leaveOut lets a rollback go ahead without an object that has passed to someone else, because failing would leave all
// the others broken. The cluster then holds no spec whole, so the record loses its spec hash. Reverting the change
// upgrades, once the object is free.
func (e *execution) leaveOut(conflict error) {
	e.warn(fmt.Sprint("left out of the rollback: ", conflict))
	mark := e.revision.Record().Mark
	mark.SpecHash = ""
	e.revision.SetMark(mark, e.revision.Version)
}

// applyItem checks that the object is ours before each write. It returns a conflict if it is not.
func (e *execution) applyItem(
	ctx context.Context, k kind, p *plan.Plan, item *plan.Item, reread bool,
) (_ *plan.Conflict, err error) {
	for races := 0; ; races++ {
		if reread {
			if item.Live, err = e.client.Get(ctx, item.Object); err != nil {
				return nil, err
			}
		}
		// What someone else is deleting is waited for, and is never written.
		conflict := e.options.CheckItem(*item, e.options.Takeover)
		if conflict != nil && (k == rollback || !isDeleting(item.Live)) {
			return conflict, nil
		}
		written, err := e.write(ctx, *item, !reread)
		// A create is also NotFound if its namespace is missing, which no second try mends.
		vanished := item.Live != nil && apierrors.IsNotFound(err)
		raced := vanished || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)
		// A quota, or a port that is taken, refuses a create before the API server looks whether the object exists.
		mayExist := err != nil && item.Live == nil && !reread && !mustStop(err) && outcomeOf(err) == ""
		if mayExist && !raced {
			live, _ := e.client.Get(ctx, item.Object) // If it cannot be read, the refusal stands.
			raced = live != nil
		}
		if raced && races < maxRaces {
			reread = true
			continue
		}
		if err != nil && !mustStop(err) && outcomeOf(err) == "" && !errors.Is(err, errTimeout) {
			written, err = e.whenRefused(ctx, p, *item, err)
		}
		item.Live = written
		return nil, err
	}
}

func (e *execution) write(ctx context.Context, item plan.Item, stale bool) (*unstructured.Unstructured, error) {
	if isDeleting(item.Live) {
		if err := e.awaitDeletion(ctx, time.Now(), follow(item.Object, item.Live)); err != nil {
			return nil, err
		}
		item.Live = nil
	}
	if e.options.TakesOver(item, e.options.Takeover) {
		var err error
		if item.Live, err = e.noteTakeover(ctx, item); err != nil {
			return nil, err
		}
	}
	return e.client.Write(ctx, item.Object, item.Change(stale), e.WriteOptions)
}

// recreateVanished is for a revision that is resumed with its objects applied. It creates again what is waited for and
// has gone while no reconciler was watching. In particular a Job runs again, because it may have failed.
func (e *execution) recreateVanished(ctx context.Context, p *plan.Plan) (err error) {
	options := e.control.State().WaitOptions
	for i := range p.Apply {
		item := &p.Apply[i]
		awaited := options.Workloads && (options.Jobs || !isJob(item.Object))
		if item.Live != nil || !awaited {
			continue
		}
		e.revision.SetApplied(time.Time{}) // What is created now gets the whole timeout.
		if item.Live, err = e.client.Write(ctx, item.Object, item.Change(false), e.WriteOptions); err != nil {
			return fmt.Errorf("applying %s: %w", item, err)
		}
	}
	return nil
}

// deletePods has the pods of each workload made anew. As in Helm, a failure is only a warning.
func (e *execution) deletePods(ctx context.Context, items []plan.Item) {
	for _, item := range items {
		options, hasPods := readiness.Pods(item.Live)
		if !hasPods || item.GetKind() == "Pod" {
			continue
		}
		options.Limit = 0
		pods := e.client.Core().Pods(item.GetNamespace())
		list, err := pods.List(ctx, options)
		if err != nil {
			e.warn(fmt.Sprintf("listing the pods of %s: %v", item, err))
			continue
		}
		for _, pod := range list.Items {
			if !readiness.Controls(item.GetKind(), item.Live.GetName(), item.Live.GetUID(), &pod) {
				continue
			}
			err := pods.Delete(ctx, pod.Name, *metav1.NewPreconditionDeleteOptions(string(pod.UID)))
			if client.IgnoreNotFound(err) != nil {
				e.warn(fmt.Sprintf("deleting pod %s: %v", pod.Name, err))
			}
		}
	}
}
