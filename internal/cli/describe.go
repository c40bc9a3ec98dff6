package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
)

// describe tells of one release: what blocks it, how its objects are doing, and why each of its revisions was made.
func describe(release *v1.HelmRelease, offered offer) string {
	var t table
	addSummary(&t, release, offered)
	addTree(&t, release)
	addHistory(&t, release.Status.History)
	return t.String()
}

func addSummary(t *table, release *v1.HelmRelease, offered offer) {
	status, ready := release.Status, readiness(release)
	t.row("Release:", release.GetReleaseName()+" in "+release.GetTargetNamespace())
	t.row("Deployed:", versionOf(status.ChartVersion, status.Revision))
	if status.SignedBy != "" {
		t.row("Signed by:", status.SignedBy)
	}
	t.row("Available:", cmp.Or(offered.trouble, offered.allowed+" in range, "+offered.newest+" newest"))
	switch {
	case release.Spec.Suspend:
		t.row("Blocked by:", "suspend; `helmward resume "+release.Name+"` ends that")
	case ready.Status == metav1.ConditionTrue:
		t.row("Ready:", ready.Message)
	case isHeld(release) && ready.Message == status.Pending.Message:
	case ready.Status == metav1.ConditionUnknown:
		t.row("Under way:", ready.Message)
	default:
		t.row("Blocked by:", ready.Reason+": "+ready.Message)
	}
	addPending(t, status.Pending)
	if healthy := conditionOf(release, v1.ConditionHealthy); healthy != nil {
		t.row("Healthy:", string(healthy.Status)+": "+healthy.Message)
	}
	for _, c := range status.Conditions {
		troubled := c.Type == v1.ConditionDrifted && c.Status != metav1.ConditionFalse ||
			(c.Type == v1.ConditionChartFetched || c.Type == v1.ConditionTested) && c.Status == metav1.ConditionFalse
		if troubled && !strings.Contains(ready.Message, c.Message) {
			c = asOfNow(release, c)
			t.row(c.Type+":", string(c.Status)+": "+c.Message)
		}
	}
	for _, violation := range status.Violations {
		t.row("Violates:", fmt.Sprintf("%s (%s), %s", violation.Policy, violation.Action, violation.Message))
	}
}

func addHistory(t *table, history []v1.Revision) {
	if len(history) == 0 {
		return
	}
	t.row()
	t.row("REVISION", "TIME", "STATUS", "CHART", "REASON", "WHY")
	for _, r := range history {
		why := r.Message
		if r.ApprovedBy != "" {
			why += "; approved by " + r.ApprovedBy
		}
		if r.Failure != "" {
			why += "; failed: " + r.Failure
		}
		t.row(fmt.Sprint(r.Revision), localTime(r.Time.Time), r.Status, cmp.Or(r.ChartVersion, "-"), string(r.Reason), cmp.Or(why, "made by hand"))
	}
}

// localTime is a moment and not an age, so that what a watch shows does not change by itself.
func localTime(moment time.Time) string {
	return moment.Local().Format(time.DateTime)
}
