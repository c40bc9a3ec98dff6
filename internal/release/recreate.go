package release

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/plan"
	"github.com/helmward/helmward/internal/postrender"
	"github.com/helmward/helmward/internal/preflight"
)

// recreates returns the test that spec.recreate stands for. A malformed selector, which admission refuses, picks nothing.
func (s *Session) recreates() func(*unstructured.Unstructured) bool {
	var matchers []func(*unstructured.Unstructured) bool
	for _, selector := range s.options.Recreate {
		if matches, err := postrender.Matcher(&selector); err == nil {
			matchers = append(matchers, matches)
		}
	}
	return func(object *unstructured.Unstructured) bool {
		return slices.ContainsFunc(matchers, func(matches func(*unstructured.Unstructured) bool) bool { return matches(object) })
	}
}

// whenRefused makes an object anew if its write has failed on an immutable field and the spec allows that. Otherwise it
// returns the refusal in the words of the preflight.
func (e *execution) whenRefused(
	ctx context.Context, p *plan.Plan, item plan.Item, refusal error,
) (*unstructured.Unstructured, error) {
	writer := e.writer(e.WriteOptions)
	failure := writer.Diagnose(ctx, item, refusal)
	// Data is deleted only by a plan that has said so. A rollback has no such plan, and nobody has asked for a correction.
	announced := slices.Contains(p.Recreate, item.ID()) && e.revision.Record().Cause != v1.CauseDriftCorrection
	switch {
	case failure.Cause == preflight.Unchecked:
		return nil, refusal
	case failure.Cause != preflight.Immutable || !writer.MayRecreate(item) || plan.HoldsData(item.GetKind()) && !announced:
		return nil, failure
	default:
		return e.recreate(ctx, item)
	}
}

func (e *execution) recreate(ctx context.Context, item plan.Item) (created *unstructured.Unstructured, err error) {
	remove := e.client.Delete
	if item.GetKind() == "StatefulSet" {
		// The new one adopts the pods, and replaces them one by one. It finds the claims by their names.
		remove = e.client.DeleteOrphaning
	}
	if err := remove(ctx, item.Object, item.Live); err != nil {
		return nil, err
	}
	if err := e.awaitDeletion(ctx, time.Now(), follow(item.Object, item.Live)); err != nil {
		return nil, err
	}
	e.warn(item.String() + " was deleted and is made anew, as an immutable field has changed")
	if stranded := preflight.StrandedPods(item); stranded != "" {
		e.warn(item.String() + ": " + stranded)
	}
	item.Live = nil
	err = e.outlastQuota("the quota to count the deleted object as gone", func() (err error) {
		created, err = e.client.Write(ctx, item.Object, item.Change(false), e.WriteOptions)
		return err
	})
	return created, err
}
