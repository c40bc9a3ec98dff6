package webhook

import (
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/record"
	"github.com/helmward/helmward/internal/source"
)

// +kubebuilder:rbac:groups=helmward.io,resources=helmreleaseapprovals,verbs=list

// control returns the gates of a release. Only a trusted caller learns what its upstream has run.
func (r review) control(ctx context.Context, release *v1.HelmRelease) gates.Control {
	var upstream *gates.Upstream
	if r.request.caller == trusted {
		upstream = inputs.Upstream(ctx, r.settings.Inputs.Objects, release)
	}
	return gates.Control{Rules: gates.RulesOf(release, r.policies.Gates()), Upstream: upstream, Sightings: r.status.Sightings}
}

// chooseChart replaces the newest chart with the one that the reconciler would take. So no edit is refused for a fault of a
// chart that is too new, or is not promoted.
func (r review) chooseChart(ctx context.Context, resolver *inputs.Resolver, release *v1.HelmRelease, located inputs.Chart, c *content) {
	c.control = r.control(ctx, release)
	// An adoption takes the newest chart, as any other may be below the one that runs.
	adopts := release.Annotations[v1.AdoptAnnotation] == "true" && r.status.ChartDigest == ""
	if c.chart.Chart == nil || len(c.control.Rules) == 0 || adopts {
		return
	}
	offer, status, pin := located.Offer(c.chart), r.status, release.Spec.Chart.Digest
	offer.FirstInstall = status.ChartDigest == ""
	isAllowed := (offer.FollowsRef || source.Allows(offer.Range, status.ChartVersion)) && (pin == "" || pin == status.ChartDigest)
	if isAllowed && c.control.Sightings.Find(offer.Source, status.ChartDigest) != nil {
		offer.Current = gates.Option{Digest: status.ChartDigest, Revision: status.Revision}
	}
	c.control.Sightings = c.control.Observe(offer, func(string) time.Time { return r.request.Arrived })
	choice := c.control.Choose(offer, r.request.Arrived)
	ctx, cancel := r.withTimeShare(ctx, fetchWait)
	defer cancel()
	options, fresh := slices.Concat(choice.Eligible, choice.Upcoming), source.Freshness{MaxAge: maxAge}
	switch found, problem := resolver.FetchFirst(ctx, located, c.chart, offer.Current, options, fresh); {
	case found.Chart != nil:
		c.newest, c.chart = c.chart.Chart, found
	case found.Signatures.RefusedDigest != "":
		c.chart, c.chartProblem = found, problem
	}
}

// holdFindings warns that a change will be held, and until when.
func (r review) holdFindings(ctx context.Context, release *v1.HelmRelease, c *content) (findings Findings) {
	// The command line has no cluster, or tells of the gates itself.
	isServer := r.settings.Cluster != nil && !r.settings.OwnRights
	if !isServer || len(c.control.Rules) == 0 || c.chart.Chart == nil || c.fails() {
		return Findings{}
	}
	proposal, isChange := r.proposal(release, c)
	if newest := c.newest; newest != nil && newest.Digest != proposal.ChartDigest {
		next := gates.Proposal{Chart: newest.Name + " " + newest.Version, ChartDigest: newest.Digest, NewChart: true}
		findings.add(warning(chartField, "the release takes %s, as the newest is held: %s",
			proposal.Chart, c.control.Judge(next, r.request.Arrived)))
	}
	if !isChange {
		return findings
	}
	control := c.control
	if proposal.ID != "" {
		control.Approvals = r.approvalsOf(ctx, release)
	}
	ruling := control.Judge(proposal, r.request.Arrived)
	for _, report := range ruling.Reports {
		if report.Action == v1.PolicyWarn {
			findings.add(warning("", "policy %s, gates: this change does not wait, although %s", report.Policy, report.Message))
		}
	}
	if len(ruling.Holds) == 0 {
		return findings
	}
	message := "this change will be held: " + ruling.String()
	isFirstSight := !slices.ContainsFunc(r.status.Sightings, func(s v1.Sighting) bool { return s.ChartDigest == proposal.ChartDigest })
	if isFirstSight && slices.Contains(ruling.HeldBy(), v1.ReasonTooNew) {
		message += ", unless Helmward has seen the chart before"
	}
	if proposal.ID != "" {
		message += "; its id is " + string(proposal.ID)
	}
	findings.add(warning("", "%s", message))
	return findings
}

// proposal describes a change by Helm's records if they were read, and otherwise by the status.
func (r review) proposal(release *v1.HelmRelease, c *content) (p gates.Proposal, isChange bool) {
	chart, last := c.chart.Chart, record.Mark{SpecHash: r.status.SpecHash, ChartDigest: r.status.ChartDigest}
	p = gates.Proposal{
		Chart: chart.Name + " " + chart.Version, ChartDigest: chart.Digest, Destructive: c.summary.Destructive,
		FirstInstall: last.ChartDigest == "",
	}
	if r.records != nil && r.records.unreadable == nil {
		history := r.records.history
		p.FirstInstall = history.Current().Deployed() == nil && !c.summary.TakesOver
		if history.OwnedBy(release) {
			last = history.Current().LastMarked().Mark
		} else if len(history.Current()) > 0 && !c.planned {
			return p, false // It is adopted as it is, or is left alone.
		}
		// Leave the id out if a revision is under way or no plan was made, as it depends on both.
		if latest := history.Last(); c.planned && (latest == nil || !latest.Status.IsPending()) {
			p.ID = gates.NewID(release, history, c.values.SpecHash, chart.Digest).Destroying(p.Destructive)
		}
	}
	p.NewChart = chart.Digest != last.ChartDigest && chart.Digest != r.status.ChartDigest
	return p, chart.Digest != last.ChartDigest || c.values.SpecHash != last.SpecHash
}

// approvalsOf returns none if they cannot be read, which costs only a needless warning.
func (r review) approvalsOf(ctx context.Context, release *v1.HelmRelease) []v1.HelmReleaseApproval {
	var list v1.HelmReleaseApprovalList
	_ = r.settings.Inputs.Objects.List(ctx, &list, client.InNamespace(release.Namespace))
	return slices.DeleteFunc(list.Items, func(approval v1.HelmReleaseApproval) bool { return approval.Spec.Release != release.Name })
}
