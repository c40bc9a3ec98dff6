package reconciler

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
)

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
		c.remove(kind)
	}
}

func (c *conditions) remove(kind string) {
	meta.RemoveStatusCondition(&c.list, kind)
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
