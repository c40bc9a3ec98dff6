package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	v1 "github.com/helmward/helmward/api/v1"
)

// approvedEdit is a label on an approval. It has the edit that the release had when its change was approved.
const approvedEdit = "chaos.test/edit"

// freeze is a window that never opens.
var freeze = v1.Window{Type: v1.WindowDeny, Schedule: "0 * * * *", Duration: metav1.Duration{Duration: 2 * time.Hour}}

func isFrozen(spec v1.HelmReleaseSpec) bool {
	return spec.Gates != nil && len(spec.Gates.Windows) > 0
}

// checkGates says what should have held a new change, or returns nil. It uses up the approval.
func (b *book) checkGates(next *revision) error {
	spec := b.release.Spec
	if b.good() != nil && !b.open.Has(next.edit) {
		return errors.New("its window has never been open")
	}
	for _, dependency := range spec.DependsOn {
		if good := b.journal.books[dependency.Namespace].good(); good == nil || good.edit < next.after {
			return fmt.Errorf("its dependency has yet to deploy edit %d", next.after)
		}
	}
	if spec.Gates == nil || spec.Gates.Approval != v1.ApprovalAlways {
		return nil
	}
	for _, approval := range b.approvals {
		if approval.Labels[approvedEdit] == strconv.Itoa(next.edit) && !b.spent.Has(approval.UID) {
			b.spent.Insert(approval.UID)
			return nil
		}
	}
	return errors.New("nobody has approved it")
}

// playApprover approves each change that waits for it. What fails still waits the next time.
func (r *rig) playApprover(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		for _, approval := range r.journal.awaitedApprovals() {
			_ = r.cluster.Create(ctx, approval)
		}
	}, time.Second)
}

func (j *journal) awaitedApprovals() (awaited []*v1.HelmReleaseApproval) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for namespace, b := range j.books {
		release := b.release
		if release == nil || release.Status.Pending == nil || !hasCondition(release, v1.ConditionPending) {
			continue
		}
		pending := release.Status.Pending
		given, err := valuesOf(release)
		if err == nil && slices.Contains(pending.HeldBy, v1.ReasonAwaitingApproval) && b.approvals[pending.ID] == nil {
			awaited = append(awaited, &v1.HelmReleaseApproval{
				ObjectMeta: metav1.ObjectMeta{
					Namespace: namespace, Name: pending.ID, Labels: map[string]string{approvedEdit: strconv.Itoa(given.Edit)},
				},
				Spec: v1.HelmReleaseApprovalSpec{Release: releaseName, ID: pending.ID},
			})
		}
	}
	return awaited
}
