package cli

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
)

// readiness is the Ready condition, if that is for the present spec.
func readiness(release *v1.HelmRelease) metav1.Condition {
	if ready := meta.FindStatusCondition(release.Status.Conditions, v1.ConditionReady); ready != nil && ready.ObservedGeneration == release.Generation {
		return *ready
	}
	return metav1.Condition{Status: metav1.ConditionUnknown, Message: "no reconciler has seen this spec yet"}
}

// asOfNow turns a condition of an earlier spec into an unknown one, whose message tells what it was.
func asOfNow(release *v1.HelmRelease, c metav1.Condition) metav1.Condition {
	if c.ObservedGeneration != release.Generation {
		c.Status, c.Reason, c.Message = metav1.ConditionUnknown, "Outdated", fmt.Sprintf("it was %s for an earlier spec: %s", c.Status, c.Message)
	}
	return c
}

// conditionOf returns a condition as of now, or nil if the release does not have it.
func conditionOf(release *v1.HelmRelease, kind string) *metav1.Condition {
	if c := meta.FindStatusCondition(release.Status.Conditions, kind); c != nil {
		return new(asOfNow(release, *c))
	}
	return nil
}
