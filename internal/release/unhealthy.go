package release

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/record"
)

// Trouble is what has made the last revision unhealthy.
type Trouble struct {
	Why    string
	Object cluster.ID
	// Fallbacks are the revisions that a rollback could go to, newest first. All but the oldest were themselves still
	// observed when the trouble began.
	Fallbacks []int
}

// MarkUnhealthy notes on the last revision that it has turned unhealthy, and which goal and attempt that counts for.
// If an earlier upgrade has brought the object's spec, the revisions from that one on are marked too, so that the
// rollback does not stop at one that fails alike.
func (s *Session) MarkUnhealthy(ctx context.Context, mark record.Mark, trouble Trouble) error {
	alike, err := s.failingAlike(ctx, trouble)
	if err != nil {
		return s.mask(err)
	}
	// The last revision comes last, as its mark sets off the rollback.
	for _, number := range slices.Backward(alike) {
		err := s.relabel(ctx, number, func(revision *record.Revision) { revision.SetOutcome(record.Unhealthy, trouble.Why) })
		if err != nil {
			return err
		}
	}
	return s.relabel(ctx, s.History().LastRevision(), func(last *record.Revision) {
		last.SetOutcome(record.Unhealthy, trouble.Why)
		last.SetAttempt(mark.Goal, mark.Attempt)
	})
}

// failingAlike returns the fallbacks that are newer than the first in which the object had another spec. If it had the
// same in all, something else has broken it, and the last revision is the likeliest cause.
func (s *Session) failingAlike(ctx context.Context, trouble Trouble) ([]int, error) {
	failing, err := s.specIn(ctx, s.History().LastRevision(), trouble.Object)
	for i := 0; err == nil && i < len(trouble.Fallbacks); i++ {
		var earlier map[string]any
		if earlier, err = s.specIn(ctx, trouble.Fallbacks[i], trouble.Object); err == nil && !reflect.DeepEqual(earlier, failing) {
			return trouble.Fallbacks[:i], nil
		}
	}
	if cluster.IsTransient(err) {
		return nil, err
	}
	return nil, nil // An old record that cannot be read must not hold up the rollback.
}

// specIn returns all but the metadata of an object in a revision's manifest, or nil if that does not have it.
func (s *Session) specIn(ctx context.Context, number int, id cluster.ID) (map[string]any, error) {
	objects, err := s.objectsOf(ctx, number)
	at := slices.IndexFunc(objects, func(object cluster.Object) bool { return object.ID() == id })
	if at < 0 {
		return nil, err
	}
	spec := maps.Clone(objects[at].Object)
	delete(spec, "metadata")
	return spec, nil
}
