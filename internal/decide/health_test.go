package decide

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/record"
)

// entry is of an object whose trouble began so long after the last revision was deployed.
func entry(name string, health v1.Health, after time.Duration) v1.InventoryEntry {
	return v1.InventoryEntry{Kind: "Deployment", Name: name, Health: health, Message: "why", Since: &metav1.Time{Time: now.Add(after)}}
}

func (s *scene) having(entries ...v1.InventoryEntry) {
	s.Objects = &Objects{Revision: s.History.LastRevision(), Watch: WatchLive, Entries: entries}
}

// observed adds an upgrade of an hour ago that was observed for ten minutes, and the health of its one object.
func (s *scene) observed(health v1.Health, after time.Duration) *record.Record {
	s.Spec.Rollback = &v1.Rollback{Enable: true, Retry: true, ObserveFor: &metav1.Duration{Duration: 10 * time.Minute}}
	s.ours(superseded).SpecHash = "good"
	s.ours(deployed).DeployedAt = now
	s.Now = now.Add(time.Hour)
	s.having(entry("web", health, after))
	return s.History.Last()
}

// checkedForDrift adds a deployed revision whose objects were all compared an hour ago.
func (s *scene) checkedForDrift(watch Watch) {
	s.Spec.DriftDetection = &v1.DriftDetection{Mode: v1.DriftWarn}
	s.ours(deployed)
	s.Objects, s.Drift = &Objects{Revision: 1, Watch: watch}, &DriftCheck{Revision: 1, Generation: 1, At: now.Add(-time.Hour)}
}

var marksUnhealthy = does(Unhealthy, MarkUnhealthy)

var healthRows = []row{
	{"trouble within observeFor counts, though it is confirmed after that", marksUnhealthy, func(s *scene) { s.observed(v1.HealthDegraded, time.Minute) }},
	{"but not a day later", inSync, func(s *scene) { s.observed(v1.HealthDegraded, time.Minute); s.Now = now.Add(24 * time.Hour) }},
	{"a missing object counts", marksUnhealthy, func(s *scene) { s.observed(v1.HealthMissing, 10*time.Minute) }},
	{"later trouble does not", inSync, func(s *scene) { s.observed(v1.HealthDegraded, 11*time.Minute) }},
	{"nor trouble from before the upgrade", inSync, func(s *scene) { s.observed(v1.HealthDegraded, -time.Minute) }},
	{"nor health that is not known", inSync, func(s *scene) { s.observed(v1.HealthUnknown, time.Minute) }},
	{"nor a slow start", inSync, func(s *scene) { s.observed(v1.HealthProgressing, 0) }},
	{"nor the health of another revision", inSync, func(s *scene) { s.observed(v1.HealthDegraded, 0); s.Objects.Revision = 1 }},
	{"a revision of an earlier version is not observed", inSync, func(s *scene) { s.observed(v1.HealthDegraded, 0).DeployedAt = time.Time{} }},
	{"nor one with the content of the one before", inSync, func(s *scene) { s.observed(v1.HealthDegraded, 0); s.History[0].SpecHash = "H" }},
	{"nor an install", inSync, func(s *scene) { s.observed(v1.HealthDegraded, 0); s.History = s.History[1:] }},
	{"observeFor needs enable", inSync, func(s *scene) { s.observed(v1.HealthDegraded, 0); s.Spec.Rollback.Enable = false }},
	{"a suspended release is not rolled back", says(Suspended, Ready, v1.ReasonSuspended), func(s *scene) {
		s.observed(v1.HealthDegraded, 0)
		s.Spec.Suspend = true
	}},
	{"a refused change does not stop it", marksUnhealthy, func(s *scene) { s.observed(v1.HealthDegraded, 0); s.denied() }},
	{"a change that may mend it comes first", newValues, func(s *scene) { s.observed(v1.HealthDegraded, 0); s.Values.SpecHash = "new" }},
	{"once marked, it is rolled back even if it looks well again", does(Unhealthy, Rollback, v1.CauseRollback), func(s *scene) {
		s.observed(v1.HealthHealthy, 0).Outcome = record.Unhealthy
	}},
	{"with nothing to go back to, it is not Ready", says(Unhealthy, Stalled, v1.ReasonUpgradeFailed), func(s *scene) {
		s.observed(v1.HealthDegraded, 0).Outcome = record.Unhealthy
		s.History = s.History[1:]
	}},
	{"it is not retried, and the rollback is not observed", says(RolledBack, Stalled, v1.ReasonRolledBack), func(s *scene) {
		bad := s.observed(v1.HealthDegraded, 0)
		bad.Outcome, bad.Status = record.Unhealthy, superseded
		back := s.ours(deployed)
		back.SpecHash, back.RollbackTo, back.DeployedAt = "good", 1, now
		s.having(entry("web", v1.HealthDegraded, 0))
	}},

	{"watched objects are not polled for drift", inSync, func(s *scene) { s.checkedForDrift(WatchLive) }},
	{"nor during a short outage of the watch", inSync, func(s *scene) { s.checkedForDrift(WatchStarting) }},
	{"they are if a watch fails", does(InSync, DetectDrift), func(s *scene) { s.checkedForDrift(WatchFailing) }},
	{"or if watches are off", does(InSync, DetectDrift), func(s *scene) { s.checkedForDrift(WatchOff) }},
	{"an edited object is compared", does(InSync, DetectDrift), func(s *scene) { s.checkedForDrift(WatchLive); s.EditsDueAt = now }},
	{"the first check waits for the watch", inSync, func(s *scene) { s.checkedForDrift(WatchStarting); s.Drift = nil }},
}

func TestAnEditSinceTheUpgradeDoesNotUndoItsRollback(t *testing.T) {
	s := given()
	s.observed(v1.HealthDegraded, time.Minute)
	s.Spec.MaxHistory = new(int32(3))
	if d := s.decide(); d.Mark.Goal != GoalToken(s.HelmRelease, "H", "D") || !strings.Contains(d.Trouble.Why, "1m0s after") {
		t.Errorf("got the goal %s and the trouble %q", d.Mark.Goal, d.Trouble.Why)
	}
}

func TestFallbacksEndAtTheFirstRevisionThatIsNoLongerObserved(t *testing.T) {
	s := given()
	for _, age := range []time.Duration{time.Hour, 10 * time.Minute} {
		s.ours(superseded).DeployedAt = now.Add(-age)
	}
	s.observed(v1.HealthDegraded, time.Minute)
	s.History[2].DeployedAt = now.Add(-9 * time.Minute)
	if got := s.decide().Trouble.Fallbacks; !slices.Equal(got, []int{3, 2}) {
		t.Errorf("got %v", got)
	}
}

func TestHealthy(t *testing.T) {
	var (
		well, slow        = entry("well", v1.HealthHealthy, 0), entry("slow", v1.HealthProgressing, 0)
		unseen, missing   = entry("unseen", v1.HealthUnknown, 0), entry("missing", v1.HealthMissing, 0)
		older, newer      = entry("older", v1.HealthDegraded, 0), entry("newer", v1.HealthDegraded, time.Second)
		deployedAndHaving = func(entries ...v1.InventoryEntry) func(*scene) {
			return func(s *scene) { s.ours(deployed); s.having(entries...) }
		}
	)
	for want, set := range map[string]func(*scene){
		"True Healthy: the objects of revision 1 are healthy":                           deployedAndHaving(well),
		"Unknown Progressing: Deployment slow: why":                                     deployedAndHaving(well, slow),
		"Unknown HealthUnknown: Deployment unseen: why; 2 of 2 objects are not healthy": deployedAndHaving(slow, unseen),
		"False ObjectMissing: Deployment missing: why; 2 of 2 objects are not healthy":  deployedAndHaving(unseen, missing),
		"False Degraded: Deployment older: why; 3 of 4 objects are not healthy":         deployedAndHaving(well, missing, newer, older),
		"Unknown Progressing: a revision is being deployed":                             func(s *scene) { s.upgrading(); s.having(well) },
		"Unknown NotWatched: the reconciler runs with --watch-objects=false":            func(s *scene) { s.ours(deployed); s.Objects = &Objects{} },
		"Unknown HealthUnknown: cannot tell which objects the release has: corrupt": func(s *scene) {
			s.ours(deployed)
			s.Objects = &Objects{Watch: WatchFailing, Failure: "corrupt"}
		},
	} {
		s := given()
		set(s)
		c := meta.FindStatusCondition(Status(s.Facts, s.decide()).Conditions, v1.ConditionHealthy)
		if got := fmt.Sprintf("%s %s: %s", c.Status, c.Reason, c.Message); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
}

func TestALongInventoryKeepsWhatIsWrong(t *testing.T) {
	s := given()
	s.ours(deployed)
	s.having()
	for i := range 300 {
		s.Objects.Entries = append(s.Objects.Entries, v1.InventoryEntry{Name: fmt.Sprint(i), Health: v1.HealthHealthy})
	}
	s.Objects.Entries[298].Drift = "was changed"
	s.Objects.Entries[299].Health, s.Objects.Entries[299].Message = v1.HealthDegraded, strings.Repeat("long", 1000)
	status := Status(s.Facts, s.decide())
	if got := status.Inventory; len(got) != 250 || status.InventoryOmitted != 50 || got[0].Name != "299" || got[1].Name != "298" {
		t.Fatalf("got %d entries that begin with %v, and %d omitted", len(got), got[:2], status.InventoryOmitted)
	}
	if length := len(status.Inventory[0].Message); length > maxEntryMessage {
		t.Errorf("a message has %d bytes", length)
	}
}
