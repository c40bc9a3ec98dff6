package gates

import (
	"fmt"
	"slices"
	"strings"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/phrase"
	"github.com/helmward/helmward/internal/schedule"
	"github.com/helmward/helmward/internal/window"
)

// Control has the facts for the gates that people set: minimum age, promotion, windows and approval.
type Control struct {
	// Rules are the release's own, and those of its policies.
	Rules []Rules
	// Upstream is nil if the release is promoted from no other.
	Upstream  *Upstream
	Sightings Sightings
	// Approvals are those that name the release.
	Approvals []v1.HelmReleaseApproval
	// WatchedSince is when this reconciler began to watch the health of releases.
	WatchedSince time.Time
}

// Proposal is what those gates need to know of a change.
type Proposal struct {
	// ID is empty where it is not known, and no approval then counts.
	ID ID
	// Chart is the chart's name and version.
	Chart, ChartDigest string
	// NewChart is false if the release has that chart already, or is deploying it.
	NewChart bool
	// FirstInstall is true if nothing runs yet that the change could disturb.
	FirstInstall bool
	// Retry is true if the change has passed the gates, has failed, and is tried again with no edit of the spec.
	Retry bool
	// Destructive names what holds data, and would be deleted or made anew.
	Destructive []string
}

// Ruling is what the gates say of a proposal.
type Ruling struct {
	// Holds are in the order of age, promotion, windows and approval. With none, the change may start.
	Holds []Hold
	// Reports are the closed gates of policies that only warn or audit.
	Reports []v1.Violation
	// Approval is the one that names the change, or nil.
	Approval *v1.HelmReleaseApproval
	// NotBefore, unless zero, is the first time at which all gates that open with time are open.
	NotBefore time.Time
	// ChangesAt, unless zero, is when time alone may change the ruling.
	ChangesAt time.Time
	// disjoint is true if no time was found at which the windows of the release and of its policies are all open.
	disjoint bool
}

// Judge asks every gate.
func (c Control) Judge(p Proposal, now time.Time) Ruling {
	ruling := Ruling{Approval: c.approvalOf(p.ID)}
	skips := p.Retry || ruling.Approval != nil && ruling.Approval.Spec.SkipGates
	if !skips {
		for _, rules := range c.Rules {
			ruling.add(rules, c.tooNew(rules.MinimumAge, p, now))
		}
		if p.NewChart {
			ruling.add(Rules{Action: v1.PolicyDeny}, c.Upstream.hold(p.Chart, p.ChartDigest, now))
		}
		if !p.FirstInstall {
			ruling.addWindows(c.Rules, now)
		}
	}
	if ruling.Approval == nil {
		for _, rules := range c.Rules {
			ruling.add(rules, needsApproval(rules.Approval, p))
		}
	}
	return ruling
}

func (r *Ruling) add(rules Rules, hold *Hold) {
	switch {
	case hold == nil:
	case rules.enforced():
		hold.Message = rules.attributed(hold.Message)
		r.Holds = append(r.Holds, *hold)
		r.NotBefore, r.ChangesAt = schedule.Latest(r.NotBefore, hold.Until), schedule.Earliest(r.ChangesAt, hold.Until)
	default:
		r.Reports = append(r.Reports, v1.Violation{Policy: rules.Policy, Action: rules.Action, Message: hold.Message})
	}
}

// addWindows comes after the other gates that open with time, as the change needs a window after those.
func (r *Ruling) addWindows(all []Rules, now time.Time) {
	var sets []window.Set
	earliestStart := r.NotBefore
	for _, rules := range all {
		hold := outsideWindows(rules, now)
		r.add(rules, hold)
		if !rules.enforced() {
			continue
		}
		sets = append(sets, rules.Windows)
		if hold == nil {
			r.ChangesAt = schedule.Earliest(r.ChangesAt, rules.Windows.OpenUntil(now))
		}
	}
	opening, found := window.Opening(schedule.Latest(earliestStart, now), sets...)
	switch {
	case !found:
		r.NotBefore, r.ChangesAt = time.Time{}, schedule.Earliest(r.ChangesAt, opening)
		r.disjoint = len(slices.DeleteFunc(sets, func(set window.Set) bool { return len(set) == 0 })) > 1
	case opening.After(now):
		r.NotBefore = opening
	}
}

func outsideWindows(rules Rules, now time.Time) *Hold {
	if len(rules.Errors) > 0 {
		return &Hold{Gate: OutsideWindow, Message: "the windows are taken to be closed, as they are invalid: " + rules.Errors[0].Error()}
	}
	switch opening, found := window.Opening(now, rules.Windows); {
	case !found:
		return &Hold{Gate: OutsideWindow, Message: "the windows are closed, and no opening is in sight"}
	case opening.After(now):
		return &Hold{Gate: OutsideWindow, Until: opening, Message: "the windows are closed until " + formatTime(opening)}
	default:
		return nil
	}
}

func (c Control) tooNew(age time.Duration, p Proposal, now time.Time) *Hold {
	if age == 0 || !p.NewChart || p.FirstInstall {
		return nil
	}
	seen := c.Sightings.firstSeen(p.ChartDigest, now)
	return holdUntil(seen.Add(age), now, TooNew, "%s, first seen at %s, is not %s old", p.Chart, formatTime(seen), phrase.Duration(age))
}

func needsApproval(mode v1.ApprovalMode, p Proposal) *Hold {
	switch {
	case len(p.Destructive) > 0 && (mode == v1.ApprovalAlways || mode == v1.ApprovalDestructive):
		destroyed := phrase.FirstFew(p.Destructive, maxNamed, ", ")
		return &Hold{Gate: AwaitingApproval, Message: "it needs an approval to delete or recreate " + destroyed}
	case mode == v1.ApprovalAlways && !p.Retry:
		return &Hold{Gate: AwaitingApproval, Message: "it needs an approval"}
	default:
		return nil
	}
}

// HeldBy names each gate that holds the change, once.
func (r Ruling) HeldBy() []string {
	var names []string
	for _, hold := range r.Holds {
		names = append(names, string(hold.Gate))
	}
	return slices.Compact(names)
}

// AwaitsChart is true if the chart is too new, or is not promoted.
func (r Ruling) AwaitsChart() bool {
	return slices.ContainsFunc(r.Holds, func(h Hold) bool { return h.Gate == TooNew || h.Gate == AwaitingPromotion })
}

// String says what holds the change, and until when. It stays the same for as long as the gates do.
func (r Ruling) String() string {
	var parts []string
	for _, hold := range r.Holds {
		parts = append(parts, hold.Message)
	}
	if r.disjoint && len(parts) > 0 {
		parts = append(parts, "no time is in sight at which the windows of the release and of its policies are all open")
	}
	text := strings.Join(parts, "; ")
	if r.NotBefore.IsZero() || strings.Contains(text, formatTime(r.NotBefore)) {
		return text
	}
	return fmt.Sprintf("%s; it does not start before %s", text, formatTime(r.NotBefore))
}

func formatTime(at time.Time) string {
	return WholeSecond(at).Format(time.RFC3339)
}

// WholeSecond rounds a time up to what a status can hold, so that no gate opens early.
func WholeSecond(at time.Time) time.Time {
	return at.Add(time.Second - 1).Truncate(time.Second).UTC()
}
