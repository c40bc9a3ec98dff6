package decide

import (
	"slices"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/schedule"
)

// SpentApprovals are the approvals of a release that are to be deleted.
type SpentApprovals struct {
	// Done have been used, or have expired.
	Done []v1.HelmReleaseApproval
	// Void name a change that was pending, and has become another or was reverted.
	Void []v1.HelmReleaseApproval
	// NextExpiry, unless zero, is when one of the other approvals expires.
	NextExpiry time.Time
}

// SpentApprovals sorts out the approvals that can no longer let a change start.
func (f Facts) SpentApprovals() (spent SpentApprovals) {
	if len(f.Control.Approvals) == 0 {
		return spent
	}
	wanted, isKnown := f.wantedID()
	for _, approval := range f.Control.Approvals {
		switch id := gates.ID(approval.Spec.ID); {
		case gates.IsUsed(approval, f.History):
			spent.Done = append(spent.Done, approval)
		case !isKnown || id.SameChange(wanted):
		case f.reportedPending(id) != nil || id.SameChange(gates.ID(f.Status.PendingApprovalID)):
			spent.Void = append(spent.Void, approval)
		case !f.Now.Before(gates.Expiry(approval)):
			spent.Done = append(spent.Done, approval)
		default:
			spent.NextExpiry = schedule.Earliest(spent.NextExpiry, gates.Expiry(approval))
		}
	}
	return spent
}

// pendingApprovalID returns the id of a change that is pending, or was, for as long as an approval names it. The status has no
// pending change while a release is suspended or its inputs are missing, so only this tells afterwards that an approval is void.
func (f Facts) pendingApprovalID(pending *v1.PendingChange) string {
	ids := []string{f.Status.PendingApprovalID}
	for _, change := range []*v1.PendingChange{f.Status.Pending, pending} {
		if change != nil {
			ids = append(ids, change.ID)
		}
	}
	for _, id := range ids {
		namesIt := func(approval v1.HelmReleaseApproval) bool { return gates.ID(id).SameChange(gates.ID(approval.Spec.ID)) }
		if slices.ContainsFunc(f.Control.Approvals, namesIt) {
			return id
		}
	}
	return ""
}

// wantedID returns the id of the change that the spec asks for. A release that is being deleted wants none.
func (f Facts) wantedID() (id gates.ID, isKnown bool) {
	if f.Deleting() {
		return "", true
	}
	chart := f.Chart()
	if chart == nil || f.Values.SpecHash == "" || !f.Source.Current() || f.Unreadable != nil {
		return "", false
	}
	return gates.NewID(f.HelmRelease, f.History, f.Values.SpecHash, chart.Digest), true
}
