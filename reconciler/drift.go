package reconciler

import (
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/helm"
)

// inspection is the last comparison of a release's objects with its manifest.
type inspection struct {
	helm.Drift
	revision   int
	generation int64
	ended      time.Time
}

// guard looks for drift at each interval, and at once after an edit, whenever nothing else is to be done. That is
// also after a rollback, and while a change is held up.
func (s situation) guard(idle step) step {
	last := s.history.Last()
	if s.GetDriftMode() == v1.DriftDisabled || s.Spec.Suspend || s.doomed() || s.running != nil || s.unreadable != nil ||
		!owns(s.HelmRelease, s.history) || !last.Marked || last.Status != helm.Deployed {
		return idle
	}
	if done := s.inspection; done == nil || done.revision != last.Revision || done.generation != s.Generation || !s.now.Before(done.ended.Add(s.interval)) {
		idle.action = inspect
	} else if due := done.ended.Add(s.interval); idle.retryAt.IsZero() || due.Before(idle.retryAt) {
		idle.retryAt = due
	}
	return idle
}

// inspect never waits for anything, so it runs on the worker.
func (p *pass) inspect(ctx context.Context) {
	drift, err := p.session.Inspect(p.release.Spec.DriftDetection.Ignore, p.release.GetDriftMode() == v1.DriftCorrect)
	if err != nil {
		drift.Unchecked = []string{err.Error()}
	}
	if corrected := strings.Join(drift.Corrected, "; "); corrected != "" {
		p.events().repeat(ctx, corev1.EventTypeNormal, reasonDriftCorrected, "restored: "+corrected)
	}
	p.memo.inspection = &inspection{Drift: drift, revision: lastRevision(p.seen.history), generation: p.release.Generation, ended: time.Now()}
}

func (s situation) drifted(c *conditions) {
	done := s.inspection
	switch byHand := drift(s.HelmRelease, s.history); {
	case byHand != "":
		c.set(v1.ConditionDrifted, metav1.ConditionTrue, v1.ReasonExternalRevision, byHand)
	case done == nil || done.revision != lastRevision(s.history) || s.GetDriftMode() == v1.DriftDisabled:
		c.remove(v1.ConditionDrifted)
	case len(done.Found) > 0:
		c.set(v1.ConditionDrifted, metav1.ConditionTrue, v1.ReasonObjectsChanged, strings.Join(done.Found, "; "))
	case len(done.Unchecked) > 0:
		c.set(v1.ConditionDrifted, metav1.ConditionUnknown, v1.ReasonInspectionFailed, "cannot compare "+strings.Join(done.Unchecked, "; "))
	default:
		c.set(v1.ConditionDrifted, metav1.ConditionFalse, v1.ReasonSucceeded, "the objects match the manifest")
	}
}
