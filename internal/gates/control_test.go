package gates

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/record"
)

// noon is on a Monday.
var noon = time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)

func stamp(offset time.Duration) metav1.Time {
	return metav1.NewTime(noon.Add(offset))
}

func daily(kind v1.WindowType, schedule string) Rules {
	return Compile(v1.Gates{Windows: []v1.Window{{Type: kind, Schedule: schedule, Duration: metav1.Duration{Duration: time.Hour}}}})
}

func ofPolicy(action v1.PolicyAction, rules Rules) Rules {
	rules.Policy, rules.Action = "strict", action
	return rules
}

func approval(id ID, skipGates bool) v1.HelmReleaseApproval {
	return v1.HelmReleaseApproval{Spec: v1.HelmReleaseApprovalSpec{ID: string(id), SkipGates: skipGates}}
}

func TestJudge(t *testing.T) {
	var (
		always      = Compile(v1.Gates{Approval: v1.ApprovalAlways})
		destructive = Compile(v1.Gates{Approval: v1.ApprovalDestructive})
		aged        = Compile(v1.Gates{MinimumAge: &metav1.Duration{Duration: 3 * time.Hour}})
		nightly     = daily(v1.WindowAllow, "0 2 * * *")
	)
	type setup func(*Control, *Proposal)
	with := func(rules ...Rules) setup {
		return func(c *Control, _ *Proposal) { c.Rules = append(c.Rules, rules...) }
	}
	promoted := func(soaks ...v1.Soak) setup {
		return func(c *Control, _ *Proposal) {
			c.Upstream = &Upstream{Name: "staging/web", Soak: time.Hour, HealthDelay: time.Minute, Soaks: soaks}
		}
	}
	approved := func(id ID, skipGates bool) setup {
		return func(c *Control, _ *Proposal) { c.Approvals = append(c.Approvals, approval(id, skipGates)) }
	}
	destroys := func(objects ...string) setup {
		return func(_ *Control, p *Proposal) { p.ID, p.Destructive = p.ID.Destroying(objects), objects }
	}
	everything := func(c *Control, p *Proposal) { with(always, aged, nightly)(c, p); promoted()(c, p) }
	const all = "TooNew AwaitingPromotion OutsideWindow AwaitingApproval"

	for _, c := range []struct {
		why, heldBy string
		notBefore   time.Duration
		setups      []setup
	}{
		{"no gates", "", 0, nil},
		{"every gate", all, 14 * time.Hour, []setup{everything}},
		{"an approval opens only its own", "TooNew AwaitingPromotion OutsideWindow", 14 * time.Hour, []setup{everything, approved("id", false)}},
		{"skipGates opens all", "", 0, []setup{everything, approved("id", false), approved("id", true)}},
		{"also a policy's", "", 0, []setup{with(ofPolicy(v1.PolicyDeny, nightly)), approved("id", true)}},
		{"but only for its change", all, 14 * time.Hour, []setup{everything, approved("other", true)}},
		{"an empty id approves nothing", "AwaitingApproval", 0, []setup{with(always), approved("", true), func(_ *Control, p *Proposal) { p.ID = "" }}},
		{"a first install", "AwaitingPromotion AwaitingApproval", 0, []setup{everything, func(_ *Control, p *Proposal) { p.FirstInstall = true }}},
		{"new values", "OutsideWindow AwaitingApproval", 14 * time.Hour, []setup{everything, func(_ *Control, p *Proposal) { p.NewChart = false }}},
		{"a retry", "", 0, []setup{everything, func(_ *Control, p *Proposal) { p.Retry = true }}},
		{"a retry that has turned destructive", "AwaitingApproval", 0, []setup{everything, destroys("a"), func(_ *Control, p *Proposal) { p.Retry = true }}},

		{"Destructive lets the rest pass", "", 0, []setup{with(destructive)}},
		{"and holds a deletion", "AwaitingApproval", 0, []setup{with(destructive), destroys("a")}},
		{"until that is approved", "", 0, []setup{with(destructive), destroys("a", "b"), approved(ID("id").Destroying([]string{"b", "a"}), false)}},
		{"a plan that destroys more", "AwaitingApproval", 0, []setup{with(always), destroys("a", "b"), approved(ID("id").Destroying([]string{"a"}), true)}},
		{"a plan that has begun to destroy", "AwaitingApproval", 0, []setup{with(always), destroys("a"), approved("id", false)}},
		{"a plan that has ceased to", "", 0, []setup{with(always), approved(ID("id").Destroying([]string{"a"}), false)}},

		{"age counts from first sight", "TooNew", 2 * time.Hour, []setup{with(aged)}},
		{"other content is seen now", "TooNew", 3 * time.Hour, []setup{with(aged), func(_ *Control, p *Proposal) { p.ChartDigest = "other" }}},
		{"old enough", "", 0, []setup{with(aged), func(c *Control, _ *Proposal) { c.Sightings[0].FirstSeen = stamp(-3 * time.Hour) }}},
		{"a window must follow the age", "TooNew", 24 * time.Hour, []setup{with(aged, daily(v1.WindowAllow, "0 12 * * *"))}},

		{"a soak under way", "AwaitingPromotion", time.Minute, []setup{promoted(v1.Soak{ChartDigest: "D", HealthySince: new(stamp(-time.Hour))})}},
		{"one that is over", "", 0, []setup{promoted(v1.Soak{ChartDigest: "D", HealthySince: new(stamp(-61 * time.Minute))})}},
		{"one from before the upstream moved on", "", 0, []setup{promoted(v1.Soak{ChartDigest: "D", LongestSeconds: 3600})}},
		{"one that broke off", "AwaitingPromotion", 0, []setup{promoted(v1.Soak{ChartDigest: "D", LongestSeconds: 3599})}},
		{"one that has ended in trouble, which lasts", "AwaitingPromotion", 0, []setup{
			promoted(v1.Soak{ChartDigest: "D", LongestSeconds: 9999}), func(c *Control, _ *Proposal) { c.Upstream.Unhealthy = "D" },
		}},
		{"one of other content", "AwaitingPromotion", 0, []setup{promoted(v1.Soak{ChartDigest: "E", ChartVersion: "1.1.0", LongestSeconds: 9999})}},

		{"an own Allow opens no policy's", "OutsideWindow", 0, []setup{with(daily(v1.WindowAllow, "0 12 * * *"), ofPolicy(v1.PolicyDeny, nightly))}},
		{"Never loosens no policy", "AwaitingApproval", 0, []setup{with(Compile(v1.Gates{Approval: v1.ApprovalNever}), ofPolicy(v1.PolicyDeny, always))}},
		{"a freeze with no end", "OutsideWindow", 0, []setup{with(daily(v1.WindowDeny, "0 * * * *"))}},
		{"invalid windows are closed", "OutsideWindow", 0, []setup{with(daily(v1.WindowDeny, "never"))}},
		{"Warn and Audit hold nothing", "", 0, []setup{with(ofPolicy(v1.PolicyWarn, nightly), ofPolicy(v1.PolicyAudit, always))}},
	} {
		control := Control{Sightings: Sightings{{ChartDigest: "D", FirstSeen: stamp(-time.Hour)}}}
		proposal := Proposal{ID: "id", Chart: "app 1.1.0", ChartDigest: "D", NewChart: true}
		for _, set := range c.setups {
			set(&control, &proposal)
		}
		ruling, notBefore := control.Judge(proposal, noon), time.Time{}
		if c.notBefore > 0 {
			notBefore = noon.Add(c.notBefore)
		}
		if got := strings.Join(ruling.HeldBy(), " "); got != c.heldBy || !ruling.NotBefore.Equal(notBefore) {
			t.Errorf("%s: held by %q until %s, want %q until %s", c.why, got, ruling.NotBefore, c.heldBy, notBefore)
		}
		// The status is written whenever its message changes.
		if later := control.Judge(proposal, noon.Add(time.Second)); c.why != "other content is seen now" && later.String() != ruling.String() {
			t.Errorf("%s: the message moves with the time: %s, and %s", c.why, later, ruling)
		}
	}
}

func TestPoliciesThatOnlyReport(t *testing.T) {
	control := Control{Rules: []Rules{ofPolicy(v1.PolicyWarn, daily(v1.WindowDeny, "0 12 * * *"))}}
	want := v1.Violation{Policy: "strict", Action: v1.PolicyWarn, Message: "the windows are closed until 2026-01-05T13:00:00Z"}
	if got := control.Judge(Proposal{}, noon).Reports; len(got) != 1 || got[0] != want {
		t.Errorf("got %+v", got)
	}
	if got := control.Judge(Proposal{}, noon.Add(time.Hour)).Reports; len(got) != 0 {
		t.Errorf("an open window is reported: %+v", got)
	}
}

func TestWindowsThatNeverOpenTogether(t *testing.T) {
	control := Control{Rules: []Rules{daily(v1.WindowAllow, "0 2 * * *"), ofPolicy(v1.PolicyDeny, daily(v1.WindowAllow, "0 4 * * *"))}}
	if got := control.Judge(Proposal{}, noon); !got.NotBefore.IsZero() || !strings.Contains(got.String(), "no time is in sight") {
		t.Errorf("got %q, not before %s", got, got.NotBefore)
	}
}

func TestAnIDNamesOneChange(t *testing.T) {
	us, them, hookless := &v1.HelmRelease{}, &v1.HelmRelease{}, &v1.HelmRelease{}
	them.Name, hookless.Spec.DisableHooks = "them", true
	revision := func(number int, status record.Status, hash string) record.Record {
		return record.Record{Revision: number, Status: status, Marked: true, Mark: record.Mark{SpecHash: hash}}
	}
	first := revision(1, record.Deployed, "old")
	seen := map[ID]string{}
	for why, id := range map[string]ID{
		"the change":              NewID(us, record.History{first}, "H", "D"),
		"another owner":           NewID(them, record.History{first}, "H", "D"),
		"other values":            NewID(us, record.History{first}, "I", "D"),
		"another chart":           NewID(us, record.History{first}, "H", "E"),
		"without hooks":           NewID(hookless, record.History{first}, "H", "D"),
		"an install":              NewID(us, nil, "H", "D"),
		"another revision":        NewID(us, record.History{revision(3, record.Deployed, "old")}, "H", "D"),
		"after a failed revision": NewID(us, record.History{first, revision(2, record.Failed, "bad")}, "H", "D"),
	} {
		if other, taken := seen[id]; taken {
			t.Errorf("%s and %s have one id", why, other)
		}
		seen[id] = why
	}
	running := record.History{first, revision(2, record.PendingUpgrade, "bad")}
	retried := record.History{first, revision(2, record.Failed, "bad"), revision(3, record.Failed, "bad")}
	if NewID(us, running, "H", "D") != NewID(us, retried, "H", "D") {
		t.Error("an interruption or a retry of the target voids the approval of the next change")
	}
}

func TestLongListsOfObjects(t *testing.T) {
	for _, count := range []int{0, 50, 51, 52, 4000} {
		short := FirstObjects(FirstObjects(make([]string, count)))
		if got := CountObjects(short); got != count || len(short) > maxObjects+1 {
			t.Errorf("%d objects: counted %d in %d entries", count, got, len(short))
		}
	}
}
