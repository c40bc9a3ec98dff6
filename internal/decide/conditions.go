package decide

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
)

// maxMessage bounds the message of a condition.
const maxMessage = 4000

// Summarise returns a copy of some conditions in which the three that kstatus reads follow a verdict.
func Summarise(existing []metav1.Condition, generation int64, v Verdict, now time.Time) []metav1.Condition {
	c := conditions{list: slices.Clone(existing), generation: generation, now: now}
	status := metav1.ConditionFalse
	switch v.Readiness {
	case Ready:
		status = metav1.ConditionTrue
	case Working:
		status = metav1.ConditionUnknown
	case Retrying, Stalled, Paused:
	}
	c.set(v1.ConditionReady, status, v.Reason, v.Message)
	c.flag(v1.ConditionReconciling, v.Readiness == Working || v.Readiness == Retrying, v)
	c.flag(v1.ConditionStalled, v.Readiness == Stalled, v)
	return c.list
}

// IsReady tells whether a release reports that its present generation is deployed.
func IsReady(release *v1.HelmRelease) bool {
	ready := meta.FindStatusCondition(release.Status.Conditions, v1.ConditionReady)
	current := ready != nil && ready.ObservedGeneration == release.Generation && release.DeletionTimestamp == nil
	return current && ready.Status == metav1.ConditionTrue
}

type conditions struct {
	list       []metav1.Condition
	generation int64
	now        time.Time
}

func (c *conditions) set(kind string, status metav1.ConditionStatus, reason, message string) {
	meta.SetStatusCondition(&c.list, metav1.Condition{
		Type: kind, Status: status, Reason: reason, Message: Clip(message, maxMessage),
		ObservedGeneration: c.generation, LastTransitionTime: metav1.NewTime(c.now),
	})
}

// flag sets a condition that is present only while it is true.
func (c *conditions) flag(kind string, present bool, v Verdict) {
	if present {
		c.set(kind, metav1.ConditionTrue, v.Reason, v.Message)
	} else {
		c.remove(kind)
	}
}

func (c *conditions) remove(kind string) {
	meta.RemoveStatusCondition(&c.list, kind)
}

// Clip shortens a text to a length in bytes, and shows that it has.
func Clip(text string, length int) string {
	if len(text) <= length {
		return text
	}
	return strings.ToValidUTF8(text[:length-len("…")], "") + "…"
}
