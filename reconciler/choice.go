package reconciler

import (
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/decide"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/schedule"
	"github.com/helmward/helmward/internal/source"
)

// observeControl gathers the gates of the release and of its policies.
func (p *pass) observeControl(ctx context.Context) {
	upstream := inputs.Upstream(ctx, p.client, p.facts.HelmRelease)
	if upstream != nil {
		upstream.HealthDelay = p.options.HealthDelay
	}
	p.facts.Control.Rules, p.facts.Control.Upstream = gates.RulesOf(p.facts.HelmRelease, p.policyCheck.Gates()), upstream
}

// observeChoice finds the chart to take, and the values that go with it. That is the newest chart that is old enough and
// promoted. If that is no change, it is the next one that will be, so that the status can tell of it.
func (p *pass) observeChoice(ctx context.Context, located inputs.Chart) {
	f := &p.facts
	if f.Source.Chart == nil || !f.Source.Current() {
		p.observeValues(ctx)
		return
	}
	f.Now, f.Source.Offer = time.Now(), f.WithCurrentChart(located.Offer(f.Source.Resolved))
	f.Control.Sightings = f.Control.Observe(f.Source.Offer, func(digest string) time.Time { return p.firstSeen(ctx, digest) })
	// The version of someone else's release is not known, and any but the newest may be below it.
	if f.Kept() != nil || !f.Owned() && len(f.History.Current()) > 0 {
		p.observeValues(ctx)
		return
	}
	choice := f.Control.Choose(f.Source.Offer, f.Now)
	f.Source.Expiry = f.Source.And(source.Expiry{At: choice.ChangesAt})
	hasEligible := p.choose(ctx, located, choice.Eligible)
	if hasEligible {
		p.observeValues(ctx)
		if len(choice.Upcoming) == 0 || f.Source.Chart == nil || !f.IsUnchanged() {
			return
		}
	}
	p.choose(ctx, located, choice.Upcoming)
	// Values that were composed above differ for another chart only if some of them are in it.
	if !hasEligible || inputs.NeedsChart(f.HelmRelease) {
		p.observeValues(ctx)
	}
}

// choose takes the first of some options that can be had, or waits for it. It returns false if there is none.
func (p *pass) choose(ctx context.Context, located inputs.Chart, options []gates.Option) bool {
	answer := &p.facts.Source
	found, unanswered := p.inputs().FetchFirst(ctx, located, answer.Resolved, answer.Offer.Current, options, p.freshness())
	answer.Expiry = answer.And(found.Expiry)
	switch {
	case unanswered != nil:
		missing := source.Resolved{Expiry: answer.Expiry, Revision: found.Revision, Signatures: found.Signatures}
		*answer = decide.Source{Resolved: missing, Problem: unanswered, Address: answer.Address}
		answer.AwaitingFirst = unanswered.IsFetching()
		p.observeKept(ctx, located)
	case found.Chart != nil:
		answer.Chosen = &found
	default:
		return false
	}
	return true
}

// firstSeen returns when a chart that has no sighting was first seen: by a revision of this release, by another release
// at the same source, or else now.
func (p *pass) firstSeen(ctx context.Context, digest string) time.Time {
	f, first := p.facts, p.facts.Now
	for _, stored := range f.History {
		if f.Owned() && stored.Marked && stored.ChartDigest == digest {
			first = schedule.Earliest(first, stored.Created)
		}
	}
	if !slices.ContainsFunc(f.Control.Rules, func(rules gates.Rules) bool { return rules.MinimumAge > 0 }) {
		return first
	}
	var others v1.HelmReleaseList
	// If this fails, the chart only waits longer.
	_ = p.client.List(ctx, &others, client.MatchingFields{bySighting: digest}, client.UnsafeDisableDeepCopy)
	for i := range others.Items {
		if seen := gates.Sightings(others.Items[i].Status.Sightings).Find(f.Source.Offer.Source, digest); seen != nil {
			first = schedule.Earliest(first, seen.FirstSeen.Time)
		}
	}
	return first
}
