package reconciler

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/schedule"
)

// approvalRetry is the pause before an approval that could not be deleted is tried again.
const approvalRetry = time.Minute

// approvalsOf returns the approvals that name a release, by name.
func (r *releases) approvalsOf(ctx context.Context, key types.NamespacedName) ([]v1.HelmReleaseApproval, error) {
	if !r.seesApprovals {
		return nil, nil
	}
	var list v1.HelmReleaseApprovalList
	err := r.client.List(ctx, &list, client.InNamespace(key.Namespace), client.MatchingFields{byRelease: key.Name})
	slices.SortFunc(list.Items, func(a, b v1.HelmReleaseApproval) int { return strings.Compare(a.Name, b.Name) })
	return list.Items, err
}

// deleteSpentApprovals returns when to look again, or zero. It comes before the status is written, because the old status
// is what tells that an approval is void.
func (p *pass) deleteSpentApprovals(ctx context.Context) time.Time {
	spent := p.facts.SpentApprovals()
	for _, void := range spent.Void {
		if !p.facts.Deleting() {
			p.events().send(ctx, string(void.UID), corev1.EventTypeNormal, reasonApprovalVoid,
				fmt.Sprintf("approval %s is deleted, as the change that it names is no longer the one that is wanted", void.Name))
		}
	}
	return schedule.Earliest(spent.NextExpiry, p.deleteApprovals(ctx, slices.Concat(spent.Done, spent.Void)))
}

// expireApprovals is the pass for a HelmRelease that does not exist. Its approvals may have come before it.
func (r *releases) expireApprovals(ctx context.Context, key types.NamespacedName) (reconcile.Result, error) {
	approvals, err := r.approvalsOf(ctx, key)
	var (
		expired []v1.HelmReleaseApproval
		due     time.Time
	)
	for _, approval := range approvals {
		if expiry := gates.Expiry(approval); time.Now().Before(expiry) {
			due = schedule.Earliest(due, expiry)
		} else {
			expired = append(expired, approval)
		}
	}
	return pollAt(due, r.deleteApprovals(ctx, expired)), err
}

// deleteApprovals returns when to try again, or zero. A failure stops no release.
func (r *releases) deleteApprovals(ctx context.Context, approvals []v1.HelmReleaseApproval) (retryAt time.Time) {
	for _, approval := range approvals {
		if approval.DeletionTimestamp != nil {
			continue
		}
		if err := r.client.Delete(ctx, &approval, client.Preconditions{UID: &approval.UID}); client.IgnoreNotFound(err) != nil {
			log.FromContext(ctx).Error(err, "Cannot delete an approval", "approval", approval.Name)
			retryAt = time.Now().Add(approvalRetry)
		}
	}
	return retryAt
}

func releaseOfApproval(_ context.Context, object client.Object) []reconcile.Request {
	approval := object.(*v1.HelmReleaseApproval)
	return []reconcile.Request{{NamespacedName: types.NamespacedName{Namespace: approval.Namespace, Name: approval.Spec.Release}}}
}
