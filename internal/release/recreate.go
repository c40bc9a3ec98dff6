package release

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmward/helmward/internal/cluster"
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
func (e *execution) whenRefused(ctx context.Context, k kind, item plan.Item, refusal error) (*unstructured.Unstructured, error) {
	writer := e.writer(e.WriteOptions)
	failure := writer.Diagnose(ctx, item, refusal)
	// A rollback passes no gate, so nobody would have been warned of the loss of data.
	losesData := k == rollback && plan.HoldsData(item.GetKind())
	switch {
	case failure.Cause == preflight.Unchecked:
		return nil, refusal
	case failure.Cause != preflight.Immutable || !writer.Recreates(item.Unstructured) || losesData:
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
	item.Live = nil
	waitErr := e.poll(quotaLag, func() (string, error) {
		created, err = e.client.Write(ctx, item.Object, item.Change(false), e.WriteOptions)
		if cluster.ExceedsQuota(err) {
			return "the quota to count the deleted object as gone", nil
		}
		return "", nil
	})
	if waitErr != nil && !errors.Is(waitErr, errTimeout) {
		return nil, waitErr
	}
	return created, err
}
