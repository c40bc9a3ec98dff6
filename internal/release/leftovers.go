package release

import (
	"context"
	"fmt"
	"strings"

	"helm.sh/helm/v3/pkg/release"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/plan"
	"github.com/helmward/helmward/internal/readiness"
	"github.com/helmward/helmward/internal/record"
)

// leftoverHooks returns the objects that an unfinished revision has made for hooks with the policy hook-succeeded, and
// has not come to delete. A Job or a Pod that still runs is not among them, nor one that has failed, as someone may
// want its log.
func (s *Session) leftoverHooks(ctx context.Context, revision *record.Revision) (leftovers []*followed, err error) {
	if status := revision.Info.Status; status != record.Failed && status != record.Uninstalling {
		return nil, nil
	}
	// Helm marks no hook with its release, so only a record that is vouched for shows that one is ours.
	if !s.isVouched(ctx, revision.Version) {
		return nil, nil
	}
	for _, hook := range revision.Hooks {
		if hook.LastRun.StartedAt.IsZero() || !plan.DeletesOn(hook, release.HookSucceeded) {
			continue
		}
		err := s.eachLiveObject(ctx, hook, func(object cluster.Object, live *unstructured.Unstructured) error {
			// The live object's own policy counts, since a later revision may have made one of that name to stay.
			policies := strings.ToLower(live.GetAnnotations()[release.HookDeleteAnnotation])
			lack, failed := readiness.Finished(live)
			spent := !object.Runs() || lack == "" && failed == nil
			if spent && strings.Contains(policies, string(release.HookSucceeded)) {
				leftovers = append(leftovers, follow(object, live))
			}
			return nil
		})
		// A hook may be the very thing that was forbidden, and must not then stand in the way of a rollback.
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, err
		}
	}
	return leftovers, nil
}

// deleteLeftoverHooks deletes the leftovers of every revision since the deployed one, except the objects to keep.
func (e *execution) deleteLeftoverHooks(ctx context.Context, keep map[cluster.ID]bool) (failures []error) {
	for _, live := range e.History().Live() {
		revision, err := e.Revision(ctx, live.Revision)
		if err != nil {
			return append(failures, err)
		}
		leftovers, err := e.leftoverHooks(ctx, revision)
		if err != nil {
			return append(failures, err)
		}
		for _, left := range leftovers {
			if keep[left.ID()] {
				continue
			}
			if err := e.client.Delete(ctx, left.Object, left.live); err != nil {
				failures = append(failures, fmt.Errorf("deleting %s: %w", left, err))
			}
		}
	}
	return failures
}
