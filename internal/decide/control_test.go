package decide

import (
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/record"
)

var (
	needsApproval = v1.Gates{Approval: v1.ApprovalAlways}
	needsAge      = v1.Gates{MinimumAge: &metav1.Duration{Duration: 24 * time.Hour}}
	frozen        = v1.Gates{Windows: []v1.Window{{Type: v1.WindowDeny, Schedule: "0 0 * * *", Duration: metav1.Duration{Duration: 20 * time.Hour}}}}

	awaitsApproval = says(Held, Working, v1.ReasonAwaitingApproval)
	outsideWindow  = says(Held, Working, v1.ReasonOutsideWindow)
	heldButReady   = says(Held, Ready, v1.ReasonSucceeded)
)

func (s *scene) gated(written v1.Gates) {
	s.Control.Rules = append(s.Control.Rules, gates.Compile(written))
}

// rangeMoved has the source offer a newer chart. Call it after the revisions are added.
func (s *scene) rangeMoved() {
	s.Source = offering("1.1.0", "newer")
	s.Source.Offer = s.WithCurrentChart(gates.Offer{Newest: gates.Option{Digest: "newer", Revision: "1.1.0"}})
}

// approve adds an approval of the change that is pending now.
func (s *scene) approve() {
	approval := v1.HelmReleaseApproval{Spec: v1.HelmReleaseApprovalSpec{ID: s.decide().Pending.ID, ApprovedBy: "approver"}}
	approval.CreationTimestamp = metav1.NewTime(s.Now)
	s.Control.Approvals, s.Candidate = append(s.Control.Approvals, approval), nil
}

var controlRows = []row{
	{"new values wait for an approval", awaitsApproval, func(s *scene) { s.ours(deployed); s.changed(0); s.gated(needsApproval) }},
	{"and go ahead with it", newValues, func(s *scene) { s.ours(deployed); s.changed(0); s.gated(needsApproval); s.approve() }},
	{"unless they change again", awaitsApproval, func(s *scene) {
		s.ours(deployed)
		s.changed(0)
		s.gated(needsApproval)
		s.approve()
		s.Values.SpecHash = "newer"
	}},
	{"or the plan turns destructive", awaitsApproval, func(s *scene) {
		s.ours(deployed)
		s.changed(0)
		s.gated(needsApproval)
		s.approve()
		s.outcome.Plan.Destructive = []string{"Namespace shop"}
	}},
	{"an approved plan does not wait a minute more", newValues, func(s *scene) {
		s.referring()
		s.ours(deployed)
		s.changed(20 * time.Second)
		s.outcome.Plan.Destructive = []string{"Namespace shop"}
		s.gated(needsApproval)
		s.approve()
	}},
	{"a denial comes before any gate", refused, func(s *scene) { s.ours(deployed); s.denied(); s.gated(needsApproval) }},
	{"a range that has moved leaves it Ready", heldButReady, func(s *scene) { s.ours(deployed); s.rangeMoved(); s.gated(frozen) }},
	{"also while it settles", says(Settling, Ready, v1.ReasonSucceeded), func(s *scene) {
		s.referring()
		s.ours(deployed)
		s.rangeMoved()
		s.gated(frozen)
		s.Settle.ChangedAt = now
	}},
	{"also if a chart that is too new is broken", heldButReady, func(s *scene) {
		s.ours(deployed)
		s.rangeMoved()
		s.gated(needsAge)
		s.outcome.Refusal = &Refusal{}
	}},
	{"a range that excludes what is deployed does not", outsideWindow, func(s *scene) {
		s.ours(deployed)
		s.Spec.Chart.Version = "1.1.x"
		s.rangeMoved()
		s.gated(frozen)
	}},
	{"nor does a held chart hide a failure", says(Held, Stalled, v1.ReasonUpgradeFailed), func(s *scene) {
		s.failedUpgrade(v1.Rollback{}, 1)
		s.rangeMoved()
		s.gated(frozen)
	}},
	{"a first install waits for no window", does(Absent, Install, v1.CauseInstall), func(s *scene) { s.gated(frozen); s.gated(needsAge) }},
	{"unless its objects exist", outsideWindow, func(s *scene) { s.gated(frozen); s.outcome.Plan.TakesOver = true }},
	{"an adoption with other values is an upgrade", outsideWindow, func(s *scene) { s.foreign(deployed); s.adopting(true, "port"); s.gated(frozen) }},
	{"a held change leaves a wait alone", inProgress, func(s *scene) { s.upgrading(); s.changed(0); s.gated(frozen) }},
	{"and a rollback", rollsBack, func(s *scene) { s.failedUpgrade(rollbackOn, 1); s.changed(0); s.gated(frozen) }},
	{"and a retry", does(OutOfSync, Upgrade, v1.CauseRetry), func(s *scene) {
		s.rolledBack(withRetries, 1, deployed)
		s.rangeMoved()
		s.gated(frozen)
	}},
	{"but what the spec no longer asks for is not retried", outsideWindow, func(s *scene) {
		s.rolledBack(withRetries, 1, deployed)
		s.changed(0)
		s.gated(frozen)
	}},
	{"a failed change is retried from its record while an edit is held", does(OutOfSync, Upgrade, v1.CauseRetry), func(s *scene) {
		s.Spec.Retry = &v1.Retry{Enable: true}
		s.failedUpgrade(v1.Rollback{}, 1)
		s.changed(0)
		s.gated(frozen)
	}},
	{"a retry waits if its plan has turned destructive", awaitsApproval, func(s *scene) {
		s.Spec.Retry, s.outcome.Plan.Destructive = &v1.Retry{Enable: true}, []string{"Namespace shop"}
		s.failedUpgrade(v1.Rollback{}, 1).ApprovalID = "id"
		s.gated(needsApproval)
	}},
	{"but not if that was approved", does(OutOfSync, Upgrade, v1.CauseRetry), func(s *scene) {
		s.Spec.Retry, s.outcome.Plan.Destructive = &v1.Retry{Enable: true}, []string{"Namespace shop"}
		s.failedUpgrade(v1.Rollback{}, 1).ApprovalID = string(gates.ID("id").Destroying(s.outcome.Plan.Destructive))
		s.gated(needsApproval)
		s.gated(frozen)
	}},
	{"an attempt that an edit brings about waits, and hides no failure", says(Held, Stalled, v1.ReasonUpgradeFailed), func(s *scene) {
		s.failedUpgrade(v1.Rollback{}, 1)
		s.Spec.DisableHooks = true
		s.Source.Offer = s.WithCurrentChart(gates.Offer{})
		s.gated(frozen)
	}},
	{"setting a gate brings none about", says(Failed, Stalled, v1.ReasonUpgradeFailed), func(s *scene) {
		s.failedUpgrade(v1.Rollback{}, 1)
		s.Spec.Gates = &v1.ReleaseGates{}
	}},
	{"a commit that is too new hides no rollback", says(Held, Stalled, v1.ReasonRolledBack), func(s *scene) {
		s.Spec.Chart = v1.Chart{Git: "git@example.com:app", Path: "."}
		back := s.rolledBack(rollbackOn, 1, deployed)
		back.SpecHash, back.ChartDigest = "H", "older"
		s.Source = offering("1.0.1", "newer")
		s.Source.Offer = s.WithCurrentChart(gates.Offer{FollowsRef: true})
		s.gated(needsAge)
	}},
	{"an adoption does not wait for the age of the chart that runs", does(OutOfSync, Upgrade, v1.CauseAdoption), func(s *scene) {
		s.foreign(deployed)
		s.adopting(true, "port")
		s.gated(needsAge)
	}},
	{"nothing is promoted until a restarted reconciler has seen the upstream", says(Settling, Ready, v1.ReasonSucceeded), func(s *scene) {
		s.ours(deployed)
		s.rangeMoved()
		s.Control.Upstream, s.Control.WatchedSince = &gates.Upstream{Soaks: gates.Soaks{{ChartDigest: "newer"}}}, now
	}},
	{"a deletion does not wait", does(Uninstalling, Uninstall), func(s *scene) { s.ours(deployed); s.changed(0); s.gated(frozen); s.deleted() }},
}

func heldScene() *scene {
	s := given()
	s.ours(deployed)
	s.changed(0)
	s.gated(needsApproval)
	s.outcome.Plan.Change = []string{"ConfigMap shop/web"}
	s.Status = Status(s.Facts, s.decide())
	return s
}

func TestAHeldChangeIsTakenUpFromTheStatus(t *testing.T) {
	s := heldScene()
	before := s.Status.Pending
	s.Candidate, s.Now = nil, now.Add(time.Hour)
	d := Decide(s.Facts)
	after := Status(s.Facts, d).Pending
	if d.Action != None || after.Message != before.Message || !after.Since.Equal(&before.Since) || !slices.Equal(after.Change, []string{"ConfigMap shop/web"}) {
		t.Errorf("after a restart: action %q, and %+v in place of %+v", d.Action, after, before)
	}
	s.outage()
	if got := Status(s.Facts, Decide(s.Facts)); got.Pending == nil || !meta.IsStatusConditionTrue(got.Conditions, v1.ConditionPending) {
		t.Errorf("while the source does not answer: got %+v", got)
	}
}

func TestSpentApprovals(t *testing.T) {
	for _, c := range []struct {
		why   string
		spent bool
		set   func(*scene)
	}{
		{"its change waits, for however long", false, func(s *scene) { s.Now = now.Add(100 * gates.ApprovalLife) }},
		{"its change has become another", true, func(s *scene) { s.Values.SpecHash = "newer" }},
		{"its change was reverted", true, func(s *scene) { s.Values.SpecHash = "H" }},
		{"its release is deleted", true, (*scene).deleted},
		{"its change has begun", true, func(s *scene) {
			s.ours(record.PendingUpgrade).ApprovalID, s.Status.Pending = s.Status.Pending.ID, nil
		}},
		{"its change has become another while the release was suspended", true, func(s *scene) {
			s.Status = Status(s.Facts, s.decide())
			s.Status.Pending, s.Values.SpecHash = nil, "newer"
		}},
		{"the source does not answer", false, (*scene).outage},
		{"it has come before its change", false, func(s *scene) { s.Control.Approvals[0].Spec.ID = "later" }},
		{"which never came", true, func(s *scene) { s.Control.Approvals[0].Spec.ID, s.Now = "later", now.Add(gates.ApprovalLife) }},
	} {
		s := heldScene()
		s.approve()
		c.set(s)
		if spent := s.SpentApprovals(); len(spent.Done)+len(spent.Void) == 1 != c.spent {
			t.Errorf("%s: want spent to be %t", c.why, c.spent)
		}
	}
}

func TestOnlyTimeThatIsHealthyIsASoak(t *testing.T) {
	began := metav1.NewTime(now.Add(-time.Hour))
	running := v1.Soak{ChartDigest: "D", ChartVersion: "1.0.1", HealthySince: &began}
	ended := func(seconds int64) []v1.Soak {
		return []v1.Soak{{ChartDigest: "D", ChartVersion: "1.0.1", LongestSeconds: seconds}}
	}
	for _, c := range []struct {
		why  string
		want []v1.Soak
		set  func(*scene)
	}{
		{"it is healthy", []v1.Soak{running}, func(*scene) {}},
		{"trouble ends it when it began", ended(3000), func(s *scene) {
			s.Objects.Entries = []v1.InventoryEntry{{Health: v1.HealthDegraded, Since: new(metav1.NewTime(now.Add(-10 * time.Minute)))}}
		}},
		{"and voids it if that was while nobody watched", ended(0), func(s *scene) {
			s.Control.WatchedSince = now.Add(-10 * time.Second)
			s.Objects.Entries = []v1.InventoryEntry{{Health: v1.HealthDegraded, Since: new(metav1.NewTime(s.Control.WatchedSince))}}
		}},
		{"an upgrade ends it", ended(3600), func(s *scene) { s.ours(record.PendingUpgrade) }},
		{"and a revision by hand", ended(3600), func(s *scene) { s.byHand(deployed) }},
		{"and a test that has not passed", ended(3600), func(s *scene) { s.Spec.Test = &v1.Test{Enable: true} }},
		{"a rollback for bad health takes it back", nil, func(s *scene) {
			s.History[0].Outcome = record.Unhealthy
			back := s.ours(record.PendingRollback)
			back.RollbackTo, back.ChartDigest = 1, "older"
		}},
	} {
		s := given()
		s.ours(deployed)
		s.Status.Soaks, s.Objects = []v1.Soak{running}, &Objects{Revision: 1, Watch: WatchLive}
		c.set(s)
		if got := Status(s.Facts, Decide(s.Facts)).Soaks; !slices.Equal(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", c.why, got, c.want)
		}
	}
}
