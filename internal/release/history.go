package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/plan"
	"github.com/helmward/helmward/internal/record"
)

// quotaLag is how long a ResourceQuota may go on counting an object that has been deleted.
const quotaLag = 10 * time.Second

// PruneHistory does what follows the end of a revision: it leaves only one revision deployed, and deletes the oldest
// records beyond the limit. A limit of 0 keeps all.
func (s *Session) PruneHistory(ctx context.Context, limit int) error {
	history := s.History()
	for _, old := range history {
		if old.Status == record.Deployed && old.Revision != history.Deployed().Revision {
			if err := s.store.Supersede(ctx, old); err != nil {
				return s.mask(err)
			}
		}
	}
	if limit == 0 {
		return nil
	}
	var keep int
	if good := history.LastTested(history.LastRevision()); good != nil && s.options.Observed && history.Last().RollbackTo == 0 {
		keep = good.Revision
	}
	return s.mask(s.pruneTo(ctx, limit, keep))
}

// createRecord first makes room for the new record, as Helm does, so that a quota of maxHistory Secrets is enough.
func (e *execution) createRecord(ctx context.Context, p *plan.Plan) error {
	before, rollbackTo := len(e.History()), e.revision.Record().RollbackTo
	if e.MaxHistory > 0 {
		if err := e.pruneTo(ctx, e.MaxHistory-1, rollbackTo); mustStop(err) {
			return err
		}
	}
	err := e.store.Create(ctx, e.revision)
	if !cluster.ExceedsQuota(err) {
		return err
	}
	if e.MaxHistory > 0 && len(e.History()) >= e.MaxHistory {
		if err := e.freeQuotaForRecord(ctx, p, rollbackTo); err != nil {
			return err
		}
	}
	if len(e.History()) == before {
		return err
	}
	return e.outlastQuota("the quota on Secrets to count the pruned records as gone", func() error {
		return e.store.Create(ctx, e.revision)
	})
}

// outlastQuota repeats a create that a quota refuses, for as long as that may still count an object that was just deleted.
func (e *execution) outlastQuota(waitingFor string, create func() error) error {
	var createErr error
	waitErr := e.poll(quotaLag, func() (string, error) {
		createErr = create()
		if cluster.ExceedsQuota(createErr) {
			return waitingFor, nil
		}
		return "", nil
	})
	if waitErr != nil && !errors.Is(waitErr, errTimeout) {
		return waitErr
	}
	return createErr
}

// freeQuotaForRecord gives up the records that pruning spares, all but the deployed one, because the quota leaves no
// other way forward. It first deletes the objects that only they know of, which the new revision would delete anyway.
func (e *execution) freeQuotaForRecord(ctx context.Context, p *plan.Plan, rollbackTo int) error {
	history := e.History()
	deployed, unknown := history.Deployed(), p.Delete
	if deployed != nil {
		objects, err := e.objectsOf(ctx, deployed.Revision)
		if err != nil {
			return err
		}
		known := idsOf(objects)
		unknown = slices.DeleteFunc(slices.Clone(unknown), func(object cluster.Object) bool { return known[object.ID()] })
	}
	if err := e.tolerateRefusals(e.deleteObjects(ctx, unknown)); err != nil {
		return err
	}
	for _, old := range history {
		spared := deployed != nil && old.Revision == deployed.Revision || old.Revision == rollbackTo
		if !spared && len(e.History()) >= e.MaxHistory {
			if err := e.store.Delete(ctx, old); err != nil {
				return err
			}
		}
	}
	return nil
}

// pruneTo deletes the oldest records down to a count. It spares those that are still needed, and the one to keep.
func (s *Session) pruneTo(ctx context.Context, count, keep int) error {
	history := s.History()
	if len(history) <= count {
		return nil
	}
	needed := history.Needed()
	needed[keep] = true
	if err := s.addNeededForCleanup(ctx, history, needed); err != nil {
		return err
	}
	for _, old := range history {
		if len(s.History()) > count && !needed[old.Revision] {
			if err := s.store.Delete(ctx, old); err != nil {
				return err
			}
		}
	}
	return nil
}

// addNeededForCleanup adds each failed revision that alone knows of some object or field in the cluster.
func (s *Session) addNeededForCleanup(ctx context.Context, history record.History, needed map[int]bool) error {
	live := slices.Clone(history.Live())
	if len(live) == 1 {
		return nil
	}
	// The deployed revision and the last stay anyway. They are read first, so that no other stays for what they know.
	if deployed := history.Deployed(); deployed != nil {
		live = append(live[1:], *deployed)
	}
	var revisions []revisionObjects
	for _, stored := range slices.Backward(live) {
		objects, err := s.objectsAndLeftovers(ctx, stored.Revision)
		if err != nil {
			return err
		}
		revisions = append(revisions, revisionObjects{stored.Revision, objects})
	}
	for revision := range soleSources(revisions) {
		needed[revision] = true
	}
	return nil
}

// revisionObjects is a revision, and the objects that it may have left in the cluster.
type revisionObjects struct {
	revision int
	objects  []cluster.Object
}

// soleSources returns the revisions that have an object or a field that none before them in the list has.
func soleSources(revisions []revisionObjects) map[int]bool {
	known, sole := map[fieldRef]bool{}, map[int]bool{}
	for _, r := range revisions {
		for _, object := range r.objects {
			walk("", object.Object, func(path string) {
				if field := (fieldRef{object.ID(), path}); !known[field] {
					known[field], sole[r.revision] = true, true
				}
			})
		}
	}
	return sole
}

func (s *Session) objectsAndLeftovers(ctx context.Context, number int) ([]cluster.Object, error) {
	revision, err := s.Revision(ctx, number)
	if err != nil {
		return nil, err
	}
	objects, err := s.objectsOf(ctx, number)
	if err != nil {
		return nil, err
	}
	leftovers, err := s.leftoverHooks(ctx, revision)
	for _, left := range leftovers {
		objects = append(slices.Clip(objects), left.Object)
	}
	return objects, err
}

// fieldRef is a field that a revision may have left on an object.
type fieldRef struct {
	cluster.ID
	path string
}

// walk visits the path of a value and of all that is in it. An entry of a list goes by its name, if it has one.
func walk(path string, value any, visit func(path string)) {
	visit(path)
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			walk(path+"/"+key, field, visit)
		}
	case []any:
		for i, entry := range value {
			key := fmt.Sprint(i)
			if fields, ok := entry.(map[string]any); ok && fields["name"] != nil {
				key = fmt.Sprint(fields["name"])
			}
			walk(path+"/"+key, entry, visit)
		}
	}
}
