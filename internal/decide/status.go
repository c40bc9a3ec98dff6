package decide

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/record"
	"github.com/helmward/helmward/internal/vouch"
)

const (
	maxEntries = 10
	// maxAliased is above the most remote dependencies that a chart may have.
	maxAliased = 256
	// applyGap is how soon after one object of an apply the admission of the next is known to have begun.
	applyGap = time.Second
)

// Status derives a status from the facts and the decision. Only the violations are left to the caller.
func Status(f Facts, d Decision) v1.HelmReleaseStatus {
	status := v1.HelmReleaseStatus{
		ObservedGeneration: f.Generation, Phase: d.Phase, ReleaseName: f.GetReleaseName(),
		LastAttemptedRevision: f.Status.LastAttemptedRevision, LastHandledSync: f.Annotations[v1.SyncAnnotation],
		Vouched: vouch.WithEnded(f.Vouched, f.History), AliasedSources: f.aliasedSources(), Sightings: f.Control.Sightings,
	}
	if status.Vouched != nil && f.Owned() {
		status.Vouched.Adopting = false
	}
	if f.Source.AwaitingFirst || f.Values.Fetched != nil {
		status.LastHandledSync = f.Status.LastHandledSync
	}
	if status.NewestVersion = f.Source.Newest; f.Source.Chart == nil {
		status.NewestVersion = f.Status.NewestVersion
	}
	if last := f.History.Last(); last != nil {
		status.ReleaseStatus = last.Status.String()
	}
	deployed, attempt := f.Deployed(), f.LastAttempt()
	if deployed != nil && deployed.Marked && deployed.Revision == f.History.Deployed().Revision {
		status.Revision, status.ChartVersion = sourceRevision(deployed), deployed.ChartVersion
		status.SpecHash, status.ChartDigest = deployed.SpecHash, deployed.ChartDigest
		status.SignedBy = f.signedBy(deployed)
	}
	switch {
	case f.Owned():
		status.History, status.RollbackCount = f.entries(), f.rollbacks(d)
	case f.RecordsLost():
		// This is now the only proof that the release was installed, and its deletion will need it.
		status.History = f.Status.History
	}
	if attempt != nil {
		status.LastAttemptedRevision = sourceRevision(attempt)
	}
	if d.Chart != nil && d.Mark.RollbackTo == 0 && d.State != Held {
		status.LastAttemptedRevision = d.Chart.Revision
	}
	// Once a change that was rolled back is reverted, its failure no longer shows.
	judged := attempt
	if judged != nil && d.Readiness == Ready {
		judged = deployed
	}
	c := conditions{list: Summarise(f.Status.Conditions, f.Generation, d.Verdict, f.Now), generation: f.Generation, now: f.Now}
	f.chartFetched(&c)
	f.released(&c, judged)
	f.tested(&c, judged)
	f.rolledBack(&c)
	f.drifted(&c)
	f.healthy(&c)
	f.setInventory(&status)
	f.setPending(&status, &c, d)
	status.Conditions, status.Soaks = c.list, f.soaks(c.list)
	return status
}

// signedBy returns the last verdict on the deployed chart. That may be newer than its record, because neither adding
// verify nor changing its keys makes a revision.
func (f Facts) signedBy(deployed *record.Record) string {
	known := deployed.SignedBy
	if f.Status.ChartDigest == deployed.ChartDigest && f.Status.Revision == sourceRevision(deployed) {
		known = f.Status.SignedBy
	}
	taken := f.Source.Taken()
	isOffered := taken.Chart != nil && taken.Chart.Digest == deployed.ChartDigest
	switch {
	case f.Source.Deployed != nil:
		return f.Source.Deployed.SignedBy
	case isOffered || taken.Signatures.RefusedDigest == deployed.ChartDigest:
		return taken.Signatures.SignedBy
	case f.Source.FailedWith(v1.ReasonReferenceNotFound) || f.Source.FailedWith(v1.ReasonVerificationFailed) && !f.Source.RefusedIsNew:
		return "" // The keys are gone.
	default:
		return known
	}
}

// aliasedSources keeps those of the old status while the chart cannot be had, as its dependencies may not be known then.
func (f Facts) aliasedSources() []string {
	names := slices.Clone(f.Aliased)
	if f.Source.Chart == nil {
		names = append(names, f.Status.AliasedSources...)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	return names[:min(len(names), maxAliased)]
}

// DelayReport tells whether the HelmRelease must not be written now, and until when that lasts if no event ends it.
//
// Fetching is not reported unless the generation has changed. And a write while an update is being admitted makes the
// API server start that admission again, which a slow one does not survive. So a change of references is reported only
// once it is known that no update of the HelmRelease follows it.
func DelayReport(f Facts, d Decision) (delay bool, until time.Time) {
	switch {
	case d.Action == RemoveFinalizer:
		return true, time.Time{}
	case f.Status.ObservedGeneration != f.Generation || d.Waiting == nil:
		return false, time.Time{}
	case d.State == Fetching:
		return true, time.Time{}
	}
	if gates.Settles(f.HelmRelease) && !f.Settle.Edited {
		until = f.Settle.ChangedAt.Add(applyGap)
	}
	for _, admission := range f.Settle.Admissions {
		if admission.Release == f.Namespace+"/"+f.Name && admission.Until.After(until) {
			until = admission.Until
		}
	}
	if !f.Now.Before(until) {
		return false, time.Time{}
	}
	return true, until
}

func (f Facts) chartFetched(c *conditions) {
	answer := f.Source
	switch chart := f.Chart(); {
	case answer.FailedWith(v1.ReasonProgressing) || answer.Chart == nil && answer.Problem == nil:
		// Nothing new is known.
	case answer.Deployed != nil && answer.Deployed.Problem != nil:
		c.set(v1.ConditionChartFetched, metav1.ConditionFalse, answer.Deployed.Problem.Reason, answer.Deployed.Problem.Field.Error())
	case chart != nil && chart.Withdrawn != "":
		c.set(v1.ConditionChartFetched, metav1.ConditionFalse, v1.ReasonVersionWithdrawn, chart.Withdrawn)
	case answer.Problem != nil:
		c.set(v1.ConditionChartFetched, metav1.ConditionFalse, answer.Problem.Reason, answer.Problem.Field.Error())
	case answer.Outage != nil:
		c.set(v1.ConditionChartFetched, metav1.ConditionFalse, v1.ReasonSourceUnreachable, answer.Outage.Message)
	default:
		c.set(v1.ConditionChartFetched, metav1.ConditionTrue, v1.ReasonSucceeded, answer.Chart.Name+" "+answer.Chart.Version)
	}
}

// drifted says that the objects match only if a check of this very revision has compared all of them.
func (f Facts) drifted(c *conditions) {
	done := f.Drift
	switch byHand, unvouched := f.describeByHand(), f.UnvouchedNotice(); {
	case byHand != "" && unvouched != "":
		c.set(v1.ConditionDrifted, metav1.ConditionTrue, v1.ReasonExternalRevision, byHand+"; "+unvouched)
	case byHand != "":
		c.set(v1.ConditionDrifted, metav1.ConditionTrue, v1.ReasonExternalRevision, byHand)
	case unvouched != "":
		c.set(v1.ConditionDrifted, metav1.ConditionUnknown, v1.ReasonRecordChanged, unvouched)
	case f.awaitsFirstDriftCheck():
		// The condition stays as the last reconciler left it.
	case done == nil || done.Revision != f.History.LastRevision() || !f.WatchesDrift():
		c.remove(v1.ConditionDrifted)
	case done.Failure != "":
		c.set(v1.ConditionDrifted, metav1.ConditionUnknown, v1.ReasonInspectionFailed,
			"cannot compare the objects: "+done.Failure)
	case len(done.Found) > 0:
		c.set(v1.ConditionDrifted, metav1.ConditionTrue, v1.ReasonObjectsChanged, strings.Join(done.Found, "; "))
	case len(done.Unchecked) > 0:
		c.set(v1.ConditionDrifted, metav1.ConditionUnknown, v1.ReasonInspectionFailed,
			"cannot compare "+strings.Join(done.Unchecked, "; "))
	default:
		c.set(v1.ConditionDrifted, metav1.ConditionFalse, v1.ReasonSucceeded, "the objects match the manifest")
	}
}

func (f Facts) rollbacks(d Decision) int {
	switch ours := f.History.Current().LastMarked(); {
	case d.Readiness == Ready || !ours.Marked || f.History.Current().Deployed() == nil:
		return 0
	case ours.RollbackTo > 0 && ours.Succeeded():
		return ours.Attempt
	case f.GetRollback().Enable:
		return max(ours.Attempt-1, 0)
	default:
		return 0
	}
}

func (f Facts) tested(c *conditions, tried *record.Record) {
	switch {
	case tried == nil || !f.GetTest().Enable || !tried.Succeeded() || tried.RollbackTo > 0 || tried.Outcome == record.Unhealthy:
		c.remove(v1.ConditionTested)
	case tried.Outcome == record.TestsPassed:
		c.set(v1.ConditionTested, metav1.ConditionTrue, v1.ReasonSucceeded,
			fmt.Sprintf("revision %d has passed its tests", tried.Revision))
	case tried.Outcome == record.TestsFailed || tried.Outcome == record.TestsIgnored:
		c.set(v1.ConditionTested, metav1.ConditionFalse, v1.ReasonTestFailed,
			fmt.Sprintf("the tests of revision %d failed: %s", tried.Revision, failureOf(tried)))
	default:
		c.set(v1.ConditionTested, metav1.ConditionUnknown, v1.ReasonProgressing,
			fmt.Sprintf("revision %d is not tested yet", tried.Revision))
	}
}

func (f Facts) rolledBack(c *conditions) {
	switch last := f.History.Last(); {
	case !f.Owned() || !last.Marked || last.RollbackTo == 0:
		c.remove(v1.ConditionRolledBack)
	case last.Succeeded():
		c.set(v1.ConditionRolledBack, metav1.ConditionTrue, v1.ReasonSucceeded, "rolled "+rollbackOf(last))
	case last.Status == record.Failed:
		c.set(v1.ConditionRolledBack, metav1.ConditionFalse, v1.ReasonRollbackFailed, failureOf(last))
	default:
		c.set(v1.ConditionRolledBack, metav1.ConditionUnknown, v1.ReasonProgressing, "rolling "+rollbackOf(last))
	}
}

func (f Facts) released(c *conditions, ours *record.Record) {
	switch {
	case ours == nil:
		c.remove(v1.ConditionReleased)
	case ours.Succeeded() && ours.Outcome != record.Unhealthy:
		c.set(v1.ConditionReleased, metav1.ConditionTrue, v1.ReasonSucceeded, fmt.Sprintf("revision %d succeeded", ours.Revision))
	case ours.Status == record.Failed || ours.Outcome == record.Unhealthy:
		c.set(v1.ConditionReleased, metav1.ConditionFalse, failureReason(f.History, ours),
			fmt.Sprintf("revision %d failed: %s", ours.Revision, failureOf(ours)))
	default:
		c.set(v1.ConditionReleased, metav1.ConditionUnknown, v1.ReasonProgressing,
			fmt.Sprintf("revision %d is %s", ours.Revision, ours.Status))
	}
}

// entries lists recent revisions, newest first. The old status fills in what Helm's storage no longer has.
func (f Facts) entries() []v1.Revision {
	var entries []v1.Revision
	for _, r := range slices.Backward(f.History) {
		entry := v1.Revision{
			Revision: r.Revision,
			Status:   r.Status.String(),
			Time:     metav1.NewTime(r.Created),
			Reason:   v1.CauseExternal,
		}
		if r.Marked {
			entry.ChartName, entry.ChartVersion = r.ChartName, r.ChartVersion
			entry.Reason, entry.Message, entry.Failure = r.Cause, r.Message, r.Failure
			entry.ApprovalID, entry.ApprovedBy = r.ApprovalID, r.ApprovedBy
			entry.SignedBy = r.SignedBy
		}
		if known := FindEntry(f.Status.History, entry); known != nil && entry.Reason == "" {
			entry.Reason, entry.Message, entry.Failure, entry.ApprovedBy = known.Reason, known.Message, known.Failure, known.ApprovedBy
			entry.SignedBy = known.SignedBy
		}
		entries = append(entries, entry)
	}
	for _, old := range f.Status.History {
		pruned := !slices.ContainsFunc(f.History, func(r record.Record) bool { return r.Revision == old.Revision })
		if pruned && old.Revision < f.History.LastRevision() {
			if old.Status != record.Failed.String() {
				old.Status = record.Superseded.String()
			}
			entries = append(entries, old)
		}
	}
	slices.SortFunc(entries, func(a, b v1.Revision) int { return b.Revision - a.Revision })
	return entries[:min(len(entries), maxEntries)]
}

// FindEntry finds the entry of the same revision. It matches by time too, as numbers start again after an uninstall.
func FindEntry(entries []v1.Revision, wanted v1.Revision) *v1.Revision {
	for i, entry := range entries {
		if entry.Revision == wanted.Revision && entry.Time.Equal(&wanted.Time) {
			return &entries[i]
		}
	}
	return nil
}
