package release

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/plan"
	"github.com/helmward/helmward/internal/record"
)

// replacesExisting says what a hook does about a live object of its name: it replaces it, or uses it as it is. An error
// says why it can do neither.
func (s *Session) replacesExisting(
	ctx context.Context, hook *release.Hook, object cluster.Object, live *unstructured.Unstructured,
) (bool, error) {
	// A hook takes an object by deleting it, so it takes none that holds data.
	takes := s.options.Takeover.Allows(live) && !plan.HoldsData(object.GetKind())
	if !takes && !s.ownsHook(object, live) && !s.isAbandonedHook(ctx, object, live) {
		// Charts make an object a hook so that several releases can share it.
		if plan.IsHook(live) && !object.Runs() && hasContent(live, object) {
			return false, nil
		}
		if plan.IsHook(live) {
			return false, fmt.Errorf("it is a hook of %s; delete it if that no longer needs it",
				cmp.Or(plan.OwnerOf(live), "another release"))
		}
		return false, s.options.CheckWrite(live, false)
	}
	switch {
	case object.Runs() || live.GetDeletionTimestamp() != nil:
		return true, nil
	case plan.HoldsData(hook.Kind) && s.repeatsInstall():
		// Helm would run no install hook again after a failed install, and so would keep the data.
		return false, nil
	default:
		// Helm fails on an object that no policy has deleted. One that was meant to go is replaced, and any other stays.
		return plan.DeletesOn(hook, release.HookBeforeHookCreation) || plan.DeletesOn(hook, release.HookSucceeded), nil
	}
}

// repeatsInstall is true if an install has failed, and none has succeeded since.
func (s *Session) repeatsInstall() bool {
	failed := s.History().Current().Newest(func(r record.Record) bool { return r.Status == record.Failed })
	return failed != nil && s.deployKind() == install
}

// ownsHook tells whether the live object at a hook's name is ours to delete. Helm marks no hook with its release, so a
// hook with nobody's marks is taken for one that Helm has made for this release. If it holds data, that needs proof:
// one of our earlier revisions must have had such a hook.
func (s *Session) ownsHook(object cluster.Object, live *unstructured.Unstructured) bool {
	if !plan.IsUnmarked(live) || !plan.IsHook(live) {
		return s.options.Owns(live)
	}
	return !plan.HoldsData(object.GetKind()) || slices.ContainsFunc(s.earlierHooks, func(hook *release.Hook) bool {
		return hook.Kind == object.GetKind() && hook.Name == object.GetName()
	})
}

// isAbandonedHook is true of a hook that an uninstalled release has left behind, unless it holds data.
func (s *Session) isAbandonedHook(ctx context.Context, object cluster.Object, live *unstructured.Unstructured) bool {
	other := plan.HookOwnerOf(live)
	if other == nil || plan.HoldsData(object.GetKind()) {
		return false
	}
	if _, known := s.uninstalled[*other]; !known {
		found, err := record.Locate(ctx, s.client.Cluster(), other.Name, other.Namespace)
		s.uninstalled[*other] = err == nil && len(found) == 0
	}
	return s.uninstalled[*other]
}

// hasContent tells whether a live object has all that a hook asks for outside its metadata.
func hasContent(live *unstructured.Unstructured, object cluster.Object) bool {
	wanted := cluster.WithStringDataMoved(object.Object)
	delete(wanted, "metadata")
	delete(wanted, "status")
	return equality.Semantic.DeepDerivative(wanted, live.Object)
}

// hookConflict returns what stands at the name of a hook's object and is in its way, or nil.
func (s *Session) hookConflict(ctx context.Context, hook *release.Hook, object cluster.Object) *plan.Conflict {
	live, _ := s.client.Get(ctx, object)
	if live == nil {
		return nil
	}
	if _, err := s.replacesExisting(ctx, hook, object, live); err != nil {
		return &plan.Conflict{Object: object, Live: live, Problem: fmt.Sprint("exists and cannot be replaced by a hook: ", err)}
	}
	return nil
}
