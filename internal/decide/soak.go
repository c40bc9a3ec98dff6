package decide

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/record"
)

// firstLook is how long after its start a reconciler is taken to have seen the objects of every release.
const firstLook = time.Minute

// soaks brings up to date how long the release has been Healthy with each chart, given its new conditions.
func (f Facts) soaks(conditions []metav1.Condition) gates.Soaks {
	soaks, last := gates.Soaks(f.Status.Soaks), f.History.Last()
	if attempt := f.LastAttempt(); attempt != nil && f.wasRolledBackAsUnhealthy(attempt) {
		soaks = soaks.Without(attempt.ChartDigest)
	}
	// Nothing says which chart a revision has that was made by hand.
	works := f.Owned() && last.Marked && last.Succeeded() && last.Outcome != record.Unhealthy && !f.testsDue(last)
	if works && meta.IsStatusConditionTrue(conditions, v1.ConditionHealthy) {
		return soaks.Healthy(last.ChartDigest, last.ChartVersion, f.Control.Sightings, f.Now)
	}
	ended := f.Now
	if f.Objects != nil {
		// Trouble is reported only once it has lasted.
		for _, entry := range f.Objects.Entries {
			if entry.Since != nil && entry.Since.Time.Before(ended) {
				ended = entry.Since.Time
			}
		}
	}
	if ended.Before(f.Now) && ended.Before(f.Control.WatchedSince.Add(firstLook)) {
		// The trouble may have begun at any time while no reconciler ran, so the soak that was under way counts for nothing.
		ended = time.Time{}
	}
	return soaks.Ended(ended)
}

// wasRolledBackAsUnhealthy is true of an attempt that turned unhealthy, and was rolled back to another chart. Its soak counts no more.
func (f Facts) wasRolledBackAsUnhealthy(attempt *record.Record) bool {
	ours := f.History.Current().LastMarked()
	return attempt.Outcome == record.Unhealthy && ours.RollbackTo > 0 && ours.ChartDigest != attempt.ChartDigest
}
