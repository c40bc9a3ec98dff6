package release

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/plan"
	"github.com/helmward/helmward/internal/record"
)

// noteTakeover says on an object that this revision did not make it, before the object gets the release's marks.
func (e *execution) noteTakeover(ctx context.Context, item plan.Item) (*unstructured.Unstructured, error) {
	live, err := e.client.ChangeMetadata(ctx, item.Object, item.Live, e.options.Takeover.Note(item, e.revision.Version))
	if err == nil && e.options.Takeover.Application == nil {
		e.warn(item.String() + " belonged to no release, and is taken over")
	}
	return live, err
}

// mustGiveBack is true of an object that was taken over and may not be deleted: it holds data, or the revision that took
// it has failed or is being undone.
func (e *execution) mustGiveBack(live *unstructured.Unstructured) bool {
	takenBy, lastGoodRevision := plan.TakenBy(live), 0
	// An uninstall has changed the status of the last revision. It has left the failure of one that had failed.
	lastGood := e.History().Newest(func(r record.Record) bool {
		return r.Succeeded() || r.Status == record.Uninstalling && r.Failure == ""
	})
	if lastGood != nil {
		lastGoodRevision = lastGood.Revision
	}
	if e.revision != nil && e.revision.Record().RollbackTo > 0 && e.revision.Info.Status.IsPending() {
		lastGoodRevision = e.revision.Record().RollbackTo
	}
	return takenBy > 0 && e.options.Owns(live) && (plan.HoldsData(live.GetKind()) || takenBy > lastGoodRevision)
}

// giveBack takes the release's marks off an object.
func (e *execution) giveBack(ctx context.Context, object cluster.Object) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		live, err := e.client.Get(ctx, object)
		if err != nil || live == nil || !e.options.Owns(live) {
			return err
		}
		if _, err := e.client.ChangeMetadata(ctx, object, live, plan.Unmarking()); err != nil {
			return err
		}
		e.warn(object.String() + " was taken over, so it is not deleted; it belongs to no release again")
		return nil
	})
}
