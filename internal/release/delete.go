package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/plan"
)

// deleteObjects deletes, in order, those of the objects that are ours and are not marked to be kept. It returns an
// error for each that it could not delete.
//
// A custom resource may need an operator among the other objects to clear its finalizer. So those are deleted only once
// the custom resources have gone, or the timeout has passed.
func (e *execution) deleteObjects(ctx context.Context, objects []cluster.Object) (failures []error) {
	var finalizing []*followed
	since := time.Now()
	for _, object := range objects {
		if !object.IsCustom() && len(finalizing) > 0 {
			err := e.awaitDeletion(ctx, since, finalizing...)
			if err != nil && !errors.Is(err, errTimeout) {
				return append(failures, err)
			}
			if err != nil {
				e.warn(err.Error() + "; its finalizer may never be cleared now")
			}
			finalizing = nil
		}
		live, err := e.client.Get(ctx, object)
		if live != nil && plan.IsUnmarked(live) && plan.WrittenByHelm(live) && !plan.IsHook(live) {
			e.warn(fmt.Sprintf("%s was not deleted, as it lacks the annotations that say that it is this release's", object))
		}
		if live != nil && e.mustGiveBack(live) {
			err = e.giveBack(ctx, object)
		} else if live != nil && e.options.MayDelete(object, live) {
			err = e.client.Delete(ctx, object, live)
			if err == nil && object.IsCustom() && len(live.GetFinalizers()) > 0 {
				finalizing = append(finalizing, follow(object, live))
				// An action that is taken up again does not start the timeout anew.
				if deleted := live.GetDeletionTimestamp(); deleted != nil && deleted.Time.Before(since) {
					since = deleted.Time
				}
			}
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("deleting %s: %w", object, err))
		}
		if slices.ContainsFunc(failures, mustStop) {
			break
		}
	}
	return failures
}
