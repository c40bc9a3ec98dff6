package decide

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/inputs"
)

// pending describes a change that is held. settling is nil unless the change also waits for quiet.
func (f Facts) pending(r review, settling *gates.Hold) *v1.PendingChange {
	ruling := r.Ruling
	if settling != nil {
		ruling.Holds = slices.Insert(slices.Clone(r.Holds), 0, gates.Hold{Gate: gates.Settling, Message: settling.Message})
	}
	pending := &v1.PendingChange{
		ID: string(r.id), ChartVersion: r.chart.Version, ChartDigest: r.chart.Digest, Revision: r.chart.Revision,
		HeldBy: ruling.HeldBy(), Since: metav1.NewTime(f.Now).Rfc3339Copy(),
	}
	if reported := f.reportedPending(r.id); reported != nil {
		pending.Since = reported.Since
	}
	if !r.NotBefore.IsZero() {
		pending.NotBefore = new(metav1.NewTime(gates.WholeSecond(r.NotBefore)))
	}
	if r.plan != nil {
		pending.Summary, pending.Destructive = r.plan.Why, gates.FirstObjects(r.plan.Destructive)
		pending.Create, pending.Change = gates.FirstObjects(r.plan.Create), gates.FirstObjects(r.plan.Change)
		pending.Delete = gates.FirstObjects(r.plan.Delete)
	}
	what := "chart " + r.chart.String()
	if r.cause == v1.CauseSpecChanged {
		what = "new values or settings"
	}
	message := fmt.Sprintf("a change is held (%s): %s", cmp.Or(pending.Summary, what), ruling)
	if slices.Contains(pending.HeldBy, v1.ReasonAwaitingApproval) {
		message += fmt.Sprintf("; to approve it, run `helmward approve %s -n %s`", f.Name, f.Namespace)
	}
	pending.Message = Clip(message, maxMessage)
	return pending
}

// pendingName tells a pending change from the deployed revision, which may have the same chart version.
func (f Facts) pendingName(pending *v1.PendingChange) string {
	switch ours := f.History.Current().LastMarked(); {
	case pending.ChartDigest == ours.ChartDigest:
		return "another attempt"
	case pending.ChartVersion != ours.ChartVersion:
		return pending.ChartVersion
	case pending.Revision != pending.ChartVersion:
		return "revision " + pending.Revision + " of the source"
	default:
		return "new content of " + pending.ChartVersion
	}
}

// reportedPending returns what the status says of a change, or nil.
func (f Facts) reportedPending(id gates.ID) *v1.PendingChange {
	if reported := f.Status.Pending; reported != nil && id.SameChange(gates.ID(reported.ID)) {
		return reported
	}
	return nil
}

// setPending keeps the old report while a source has not answered, as after a restart.
func (f Facts) setPending(status *v1.HelmReleaseStatus, c *conditions, d Decision) {
	isFetching := func(p inputs.Problem) bool { return p.IsFetching() }
	awaitsSource := !f.Source.Current() && !f.Source.FailedWith(v1.ReasonPolicyViolated)
	awaitsAnswer := awaitsSource || slices.ContainsFunc(f.Problems, isFetching)
	status.Pending = d.Pending
	if d.Pending == nil && awaitsAnswer && f.Status.ObservedGeneration == f.Generation && !f.Deploying() {
		status.Pending = f.Status.Pending
	}
	status.PendingApprovalID = f.pendingApprovalID(status.Pending)
	if status.Pending == nil || len(status.Pending.HeldBy) == 0 {
		c.remove(v1.ConditionPending)
		return
	}
	c.set(v1.ConditionPending, metav1.ConditionTrue, status.Pending.HeldBy[0], status.Pending.Message)
}
