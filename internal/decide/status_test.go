package decide

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/record"
)

// outline gives the phase, the deployed and the attempted version, and each condition.
func outline(status v1.HelmReleaseStatus) string {
	var conditions []string
	for _, c := range status.Conditions {
		conditions = append(conditions, c.Type+"="+string(c.Status))
	}
	slices.Sort(conditions)
	return fmt.Sprintf("%s [%s|%s] %s", status.Phase, status.ChartVersion, status.LastAttemptedRevision, strings.Join(conditions, " "))
}

func TestStatus(t *testing.T) {
	drifting := func(check DriftCheck) func(*scene) {
		return func(s *scene) {
			s.Spec.DriftDetection = &v1.DriftDetection{Mode: v1.DriftWarn}
			s.ours(deployed)
			check.Generation, check.At = 1, now
			s.Drift = &check
		}
	}
	const steady = "Succeeded [1.0.1|1.0.1] ChartFetched=True %sReady=True Released=True"
	for _, c := range []struct {
		why, want string
		set       func(*scene)
	}{
		{"deployed", fmt.Sprintf(steady, ""), func(s *scene) { s.ours(deployed) }},
		{"upgrading", "Upgrading [1.0.0|1.0.1] ChartFetched=True Healthy=Unknown Ready=Unknown Reconciling=True Released=Unknown", (*scene).upgrading},
		{"failed", "DeployFailed [|1.0.1] ChartFetched=True Ready=False Released=False Stalled=True", func(s *scene) { s.ours(failed) }},
		{"a refused version counts as attempted, and what is deployed still shows",
			"DeployFailed [1.0.1|1.0.2] ChartFetched=True Ready=False Released=True Stalled=True",
			func(s *scene) { s.ours(deployed); s.denied(); s.Source = offering("1.0.2", "new") }},
		{"a change that settles is not Ready", "Pending [1.0.1|1.0.1] ChartFetched=True Pending=True Ready=Unknown Reconciling=True Released=True",
			func(s *scene) { s.referring(); s.ours(deployed); s.changed(0) }},
		{"rolled back", "RolledBack [1.0.1|1.0.1] ChartFetched=True Ready=False Released=False RolledBack=True Stalled=True",
			func(s *scene) { s.rolledBack(rollbackOn, 1, deployed) }},
		{"rolled back and reverted", fmt.Sprintf(steady, "") + " RolledBack=True",
			func(s *scene) { s.rolledBack(rollbackOn, 1, deployed); s.Values.SpecHash = "good" }},
		{"ignored tests show, and leave it Ready", fmt.Sprintf(steady, "") + " Tested=False", func(s *scene) {
			s.Spec.Test = &v1.Test{Enable: true, IgnoreFailures: true}
			s.ours(deployed).Outcome = record.TestsIgnored
		}},
		{"an outage leaves it Ready", "Succeeded [1.0.1|1.0.1] ChartFetched=False Ready=True Released=True",
			func(s *scene) { s.ours(deployed); s.outage() }},
		{"a revision made by hand has no known version", "Succeeded [|1.0.1] ChartFetched=True Drifted=True Ready=True Released=True",
			func(s *scene) { s.ours(superseded); s.byHand(deployed) }},
		{"no drift", fmt.Sprintf(steady, "Drifted=False "), drifting(DriftCheck{Revision: 1})},
		{"drift", fmt.Sprintf(steady, "Drifted=True "), drifting(DriftCheck{Revision: 1, Found: []string{"x"}})},
		{"an object was not compared", fmt.Sprintf(steady, "Drifted=Unknown "), drifting(DriftCheck{Revision: 1, Unchecked: []string{"x"}})},
		{"nothing was compared", fmt.Sprintf(steady, "Drifted=Unknown "), drifting(DriftCheck{Revision: 1, Failure: "forbidden"})},
		{"a check of another revision says nothing", fmt.Sprintf(steady, ""), drifting(DriftCheck{Revision: 7})},
	} {
		t.Run(c.why, func(t *testing.T) {
			s := given()
			c.set(s)
			status := Status(s.Facts, s.decide())
			if got := outline(status); got != c.want {
				t.Errorf("\n got %s\nwant %s", got, c.want)
			}
			// A status that changed with the time alone would be written at every pass.
			s.Status, s.Now = status, s.Now.Add(time.Millisecond)
			if again := Status(s.Facts, s.decide()); !equality.Semantic.DeepEqual(again, status) {
				t.Errorf("a moment later it is %+v", again)
			}
		})
	}
}

func TestHistoryOutlivesRecordsOnlyWhereThatIsTrue(t *testing.T) {
	old := v1.Revision{Revision: 1, Status: "deployed", Time: metav1.NewTime(now.Add(-time.Hour))}
	for _, c := range []struct {
		why, want string
		set       func(*scene)
	}{
		{"a pruned revision stays, as superseded", "2 deployed, 1 superseded", func(s *scene) { s.ours(deployed).Revision = 2 }},
		{"after an uninstall by hand there is none", "", func(*scene) {}},
		{"it stays when the records go with their namespace", "1 deployed", func(s *scene) { s.MissingNamespaces = []string{"shop"} }},
	} {
		s := given()
		s.Status.History = []v1.Revision{old}
		c.set(s)
		var got []string
		for _, entry := range Status(s.Facts, s.decide()).History {
			got = append(got, fmt.Sprint(entry.Revision, " ", entry.Status))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q", c.why, got)
		}
	}
}

func TestDelayReport(t *testing.T) {
	admitting := func(name string) func(*scene) {
		return func(s *scene) {
			s.changed(5 * time.Second)
			s.Settle.Admissions = []gates.Admission{{Release: name, Until: now.Add(30 * time.Second)}}
		}
	}
	for _, c := range []struct {
		why  string
		want time.Duration
		set  func(*scene)
	}{
		{"nothing waits", 0, func(*scene) {}},
		{"a ConfigMap has just changed", applyGap, func(s *scene) { s.changed(0) }},
		{"nothing has followed it", 0, func(s *scene) { s.changed(applyGap) }},
		{"an update of the release has", 30 * time.Second, admitting("shop/web")},
		{"an update of a dependency is no reason", 0, admitting("shop/db")},
		{"a new generation is always reported", 0, func(s *scene) { s.changed(0); s.Generation++ }},
	} {
		s := given()
		s.Status.ObservedGeneration = 1
		s.referring()
		s.ours(deployed)
		c.set(s)
		if delay, until := DelayReport(s.Facts, s.decide()); delay != (c.want > 0) || delay && until.Sub(now) != c.want {
			t.Errorf("%s: got %t until %s", c.why, delay, until)
		}
	}
}
