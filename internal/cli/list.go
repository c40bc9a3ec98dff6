package cli

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
)

// list is a table with a row for each release.
func list(releases []*v1.HelmRelease, offered offers) string {
	var t table
	t.row("NAMESPACE", "NAME", "DEPLOYED", "IN RANGE", "NEWEST", "READY", "HEALTHY", "DRIFTED", "MESSAGE")
	for _, release := range releases {
		offer, ready := offered[release.UID], readiness(release)
		healthy, drifted := conditionOf(release, v1.ConditionHealthy), conditionOf(release, v1.ConditionDrifted)
		t.row(release.Namespace, release.Name, versionOf(release.Status.ChartVersion, release.Status.Revision), offer.allowed, offer.newest,
			string(ready.Status), statusOf(healthy), statusOf(drifted), gist(ready, healthy, drifted))
	}
	return t.String()
}

func statusOf(c *metav1.Condition) string {
	if c == nil {
		return "-"
	}
	return string(c.Status)
}

// gist is what keeps a release from being ready. Of one that is ready, it is what is amiss with its objects, if anything is.
func gist(ready metav1.Condition, healthy, drifted *metav1.Condition) string {
	var amiss []string
	if healthy != nil && healthy.Status != metav1.ConditionTrue {
		amiss = append(amiss, healthy.Reason+": "+healthy.Message)
	}
	if drifted != nil && drifted.Status != metav1.ConditionFalse {
		amiss = append(amiss, drifted.Reason+": "+drifted.Message)
	}
	if ready.Status != metav1.ConditionTrue || len(amiss) == 0 {
		return ready.Message
	}
	return strings.Join(amiss, "; ")
}
