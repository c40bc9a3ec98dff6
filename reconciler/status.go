package reconciler

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/helm"
)

const (
	maxMessage = 4000
	maxEntries = 10
)

// statusOf derives a status from what was seen and decided. It does no I/O.
func statusOf(release *v1.HelmRelease, seen observation, next step) v1.HelmReleaseStatus {
	s := situation{release, seen}
	status := v1.HelmReleaseStatus{
		ObservedGeneration: release.Generation, Phase: next.phase, ReleaseName: release.GetReleaseName(),
		LastAttemptedRevision: release.Status.LastAttemptedRevision,
	}
	if status.LastHandledSync = release.Annotations[v1.SyncAnnotation]; seen.source.first || seen.values.Fetched != nil {
		status.LastHandledSync = release.Status.LastHandledSync
	}
	if last := seen.history.Last(); last != nil {
		status.ReleaseStatus = last.Status.String()
	}
	if deployed := deployedOf(release, seen.history); deployed != nil && deployed.Marked && deployed.Revision == seen.history.Deployed().Revision {
		status.Revision, status.ChartVersion = sourceRevision(deployed), deployed.ChartVersion
		status.SpecHash, status.ChartDigest = deployed.SpecHash, deployed.ChartDigest
	}
	if owns(release, seen.history) {
		status.History = s.entries()
		status.RollbackCount = s.rollbacks(next)
	}
	if tried := triedOf(release, seen.history); tried != nil {
		status.LastAttemptedRevision = sourceRevision(tried)
	}
	if next.chart != nil {
		status.LastAttemptedRevision = next.chart.revision
	}
	c := conditions{list: slices.Clone(release.Status.Conditions), generation: release.Generation}
	c.summarise(next.verdict)
	s.chartFetched(&c)
	// Once a change that was rolled back is reverted, its failure is history.
	judged := triedOf(release, seen.history)
	if judged != nil && next.standing == ready {
		judged = deployedOf(release, seen.history)
	}
	s.released(&c, judged)
	s.tested(&c, judged)
	s.rolledBack(&c)
	s.drifted(&c)
	status.Conditions = c.list
	return status
}

func sourceRevision(record *helm.Record) string {
	return cmp.Or(record.SourceRevision, record.ChartVersion)
}

func (s situation) chartFetched(c *conditions) {
	answer := s.source
	switch chart := chooseChart(s.HelmRelease, s.observation); {
	case answer.failedWith(v1.ReasonProgressing) || answer.Chart == nil && answer.problem == nil:
		// Nothing new is known.
	case chart != nil && chart.withdrawn != "":
		c.set(v1.ConditionChartFetched, metav1.ConditionFalse, v1.ReasonVersionWithdrawn, chart.withdrawn)
	case answer.problem != nil:
		c.set(v1.ConditionChartFetched, metav1.ConditionFalse, answer.problem.Reason, answer.problem.Field.Error())
	case answer.Outage != nil:
		c.set(v1.ConditionChartFetched, metav1.ConditionFalse, v1.ReasonSourceUnreachable, answer.Outage.Message)
	default:
		c.set(v1.ConditionChartFetched, metav1.ConditionTrue, v1.ReasonSucceeded, answer.Chart.Name+" "+answer.Chart.Version)
	}
}

func (s situation) rollbacks(next step) int {
	switch ours := s.history.Current().Stamped(); {
	case next.standing == ready || !ours.Marked || s.history.Current().Deployed() == nil:
		return 0
	case ours.RollbackTo > 0 && ours.Succeeded():
		return ours.Attempt
	case s.GetRollback().Enable:
		return max(ours.Attempt-1, 0)
	default:
		return 0
	}
}

func (s situation) tested(c *conditions, tried *helm.Record) {
	switch {
	case tried == nil || !s.GetTest().Enable || !tried.Succeeded() || tried.RollbackTo > 0:
		c.remove(v1.ConditionTested)
	case tried.Outcome == helm.TestsPassed:
		c.set(v1.ConditionTested, metav1.ConditionTrue, v1.ReasonSucceeded, fmt.Sprintf("revision %d has passed its tests", tried.Revision))
	case tried.Outcome == helm.TestsFailed || tried.Outcome == helm.TestsIgnored:
		c.set(v1.ConditionTested, metav1.ConditionFalse, v1.ReasonTestFailed, fmt.Sprintf("the tests of revision %d failed: %s", tried.Revision, failureOf(tried)))
	default:
		c.set(v1.ConditionTested, metav1.ConditionUnknown, v1.ReasonProgressing, fmt.Sprintf("revision %d is not tested yet", tried.Revision))
	}
}

func (s situation) rolledBack(c *conditions) {
	switch last := s.history.Last(); {
	case !owns(s.HelmRelease, s.history) || !last.Marked || last.RollbackTo == 0:
		c.remove(v1.ConditionRolledBack)
	case last.Succeeded():
		c.set(v1.ConditionRolledBack, metav1.ConditionTrue, v1.ReasonSucceeded, "rolled "+rollbackOf(last))
	case last.Status == helm.Failed:
		c.set(v1.ConditionRolledBack, metav1.ConditionFalse, v1.ReasonRollbackFailed, failureOf(last))
	default:
		c.set(v1.ConditionRolledBack, metav1.ConditionUnknown, v1.ReasonProgressing, "rolling "+rollbackOf(last))
	}
}

func (s situation) released(c *conditions, ours *helm.Record) {
	switch {
	case ours == nil:
		c.remove(v1.ConditionReleased)
	case ours.Succeeded():
		c.set(v1.ConditionReleased, metav1.ConditionTrue, v1.ReasonSucceeded, fmt.Sprintf("revision %d succeeded", ours.Revision))
	case ours.Status == helm.Failed:
		c.set(v1.ConditionReleased, metav1.ConditionFalse, failureReason(s.history, ours), fmt.Sprintf("revision %d failed: %s", ours.Revision, failureOf(ours)))
	default:
		c.set(v1.ConditionReleased, metav1.ConditionUnknown, v1.ReasonProgressing, fmt.Sprintf("revision %d is %s", ours.Revision, ours.Status))
	}
}

// entries lists recent revisions, newest first. The old status fills in what Helm's storage no longer has.
func (s situation) entries() []v1.Revision {
	var entries []v1.Revision
	for _, record := range slices.Backward(s.history) {
		entry := v1.Revision{Revision: record.Revision, Status: record.Status.String(), Time: metav1.NewTime(record.Created), Reason: v1.CauseExternal}
		if record.Marked {
			entry.ChartName, entry.ChartVersion = record.ChartName, record.ChartVersion
			entry.Reason, entry.Message, entry.Failure = record.Cause, record.Message, record.Failure
		}
		if known := findEntry(s.Status.History, entry); known != nil && entry.Reason == "" {
			entry.Reason, entry.Message, entry.Failure = known.Reason, known.Message, known.Failure
		}
		entries = append(entries, entry)
	}
	for _, old := range s.Status.History {
		pruned := !slices.ContainsFunc(s.history, func(r helm.Record) bool { return r.Revision == old.Revision })
		if pruned && old.Revision < lastRevision(s.history) {
			if old.Status != helm.Failed.String() {
				old.Status = helm.Superseded.String()
			}
			entries = append(entries, old)
		}
	}
	slices.SortFunc(entries, func(a, b v1.Revision) int { return b.Revision - a.Revision })
	return entries[:min(len(entries), maxEntries)]
}

// findEntry matches by time too, as numbers start again after an uninstall.
func findEntry(entries []v1.Revision, wanted v1.Revision) *v1.Revision {
	for i, entry := range entries {
		if entry.Revision == wanted.Revision && entry.Time.Equal(&wanted.Time) {
			return &entries[i]
		}
	}
	return nil
}
