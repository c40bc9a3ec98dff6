package reconciler

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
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
	if last := seen.history.Last(); last != nil {
		status.ReleaseStatus = last.Status.String()
	}
	if deployed := deployedOf(release, seen.history); deployed != nil {
		status.Revision, status.ChartVersion = sourceRevision(deployed), deployed.ChartVersion
		status.SpecHash, status.ChartDigest = deployed.SpecHash, deployed.ChartDigest
	}
	if owns(release, seen.history) {
		status.History = s.entries()
		status.LastAttemptedRevision = sourceRevision(seen.history.Current().Stamped())
	}
	if next.chart != nil {
		status.LastAttemptedRevision = next.chart.revision
	}
	c := conditions{list: slices.Clone(release.Status.Conditions), generation: release.Generation}
	c.summarise(next.verdict)
	s.chartFetched(&c)
	s.released(&c)
	c.flag(v1.ConditionDrifted, drift(release, seen.history) != "", v1.ReasonExternalRevision, drift(release, seen.history))
	status.Conditions = c.list
	return status
}

func sourceRevision(record *helm.Record) string {
	return cmp.Or(record.SourceRevision, record.ChartVersion)
}

func (s situation) chartFetched(c *conditions) {
	answer := s.source
	switch chart := chooseChart(s.HelmRelease, s.observation); {
	case answer.refreshing || answer.failedWith(v1.ReasonProgressing) || answer.Chart == nil && answer.problem == nil:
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

func (s situation) released(c *conditions) {
	if !owns(s.HelmRelease, s.history) {
		meta.RemoveStatusCondition(&c.list, v1.ConditionReleased)
		return
	}
	switch ours := s.history.Current().Stamped(); {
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

type conditions struct {
	list       []metav1.Condition
	generation int64
}

func (c *conditions) set(kind string, status metav1.ConditionStatus, reason, message string) {
	meta.SetStatusCondition(&c.list, metav1.Condition{
		Type: kind, Status: status, Reason: reason, Message: clip(message, maxMessage), ObservedGeneration: c.generation,
	})
}

// flag sets a condition that is present only while it is true.
func (c *conditions) flag(kind string, present bool, reason, message string) {
	if present {
		c.set(kind, metav1.ConditionTrue, reason, message)
	} else {
		meta.RemoveStatusCondition(&c.list, kind)
	}
}

// summarise sets the three conditions that kstatus reads.
func (c *conditions) summarise(v verdict) {
	status := cmp.Or(map[standing]metav1.ConditionStatus{ready: metav1.ConditionTrue, working: metav1.ConditionUnknown}[v.standing], metav1.ConditionFalse)
	c.set(v1.ConditionReady, status, v.reason, v.message)
	c.flag(v1.ConditionReconciling, v.standing == working || v.standing == retrying, v.reason, v.message)
	c.flag(v1.ConditionStalled, v.standing == stalled, v.reason, v.message)
}

func clip(text string, length int) string {
	if len(text) <= length {
		return text
	}
	return strings.ToValidUTF8(text[:length-len("…")], "") + "…"
}
