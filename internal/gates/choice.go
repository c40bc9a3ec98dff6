package gates

import (
	"slices"
	"time"

	"github.com/helmward/helmward/internal/schedule"
	"github.com/helmward/helmward/internal/source"
)

// Option is a chart that a release could take.
type Option struct {
	Digest string
	// Revision is a chart version, a Git commit, or the digest of a manifest.
	Revision string
}

// Offer is what a release's source has for it, and what the release has already.
type Offer struct {
	// Source is a token of where the chart comes from.
	Source string
	// FollowsRef is true of a chart from Git, and of one that a ref names in a registry. Its revisions are no versions.
	FollowsRef bool
	// Range is spec.chart.version.
	Range string
	// Newest is what the range or the ref resolves to.
	Newest Option
	// Current is the chart that the release has, or is deploying. It is the zero value if the spec no longer allows that.
	Current Option
	// FirstInstall is true if no revision has succeeded yet.
	FirstInstall bool
}

// Choice is the charts of an offer, each list in the order of preference. Its user takes the first that the source still has.
type Choice struct {
	// Eligible are old enough and promoted, newest first. The current chart is the last of them.
	Eligible []Option
	// Upcoming are newer than any of those, and are held. The one that will be ready first comes first.
	Upcoming []Option
	// ChangesAt, unless zero, is when the first of them will be ready.
	ChangesAt time.Time
}

// Choose sorts the charts that are known by what the minimum age and promotion say of them.
func (c Control) Choose(offer Offer, now time.Time) (choice Choice) {
	readyAt := map[Option]time.Time{}
	for _, option := range c.options(offer) {
		isNew := option.Digest != offer.Current.Digest
		at, isReady := c.readyAt(Proposal{ChartDigest: option.Digest, NewChart: isNew, FirstInstall: offer.FirstInstall}, now)
		switch {
		case isReady:
			choice.Eligible = append(choice.Eligible, option)
		case len(choice.Eligible) == 0:
			choice.Upcoming, readyAt[option] = append(choice.Upcoming, option), at
			choice.ChangesAt = schedule.Earliest(choice.ChangesAt, at)
		}
	}
	slices.SortStableFunc(choice.Upcoming, func(a, b Option) int {
		if readyAt[a].IsZero() || readyAt[b].IsZero() {
			return readyAt[b].Compare(readyAt[a]) // One whose time is not known comes last.
		}
		return readyAt[a].Compare(readyAt[b])
	})
	return choice
}

// readyAt returns when a chart that is not ready will be, or zero if time alone does not make it so.
func (c Control) readyAt(p Proposal, now time.Time) (at time.Time, isReady bool) {
	if !p.NewChart {
		return time.Time{}, true
	}
	if hold := c.Upstream.hold(p.Chart, p.ChartDigest, now); hold != nil {
		if hold.Until.IsZero() {
			return time.Time{}, false
		}
		at = hold.Until
	}
	for _, rules := range c.Rules {
		if hold := c.tooNew(rules.MinimumAge, p, now); hold != nil && rules.enforced() {
			at = schedule.Latest(at, hold.Until)
		}
	}
	return at, at.IsZero()
}

// options lists the known charts from the newest down to the current one.
func (c Control) options(offer Offer) []Option {
	var between []Option
	for _, seen := range slices.Backward(c.Sightings) {
		between = append(between, Option{Digest: seen.ChartDigest, Revision: seen.Revision})
	}
	if !offer.FollowsRef {
		between = c.inRange(offer, between)
	}
	options := []Option{offer.Newest}
	for _, option := range between {
		isListed := slices.ContainsFunc(options, func(other Option) bool { return other.Digest == option.Digest })
		if !isListed && option.Digest != offer.Current.Digest {
			options = append(options, option)
		}
	}
	if offer.Current.Digest != "" && offer.Current.Digest != offer.Newest.Digest {
		options = append(options, offer.Current)
	}
	return options
}

// inRange adds the versions that the upstream has run, which this release may never have seen as the newest. It keeps
// those that lie between the current version and the newest.
func (c Control) inRange(offer Offer, options []Option) []Option {
	if c.Upstream != nil {
		for _, soak := range slices.Backward(c.Upstream.Soaks) {
			// Asking any other source for these versions would tell its owner what the upstream runs.
			if soak.SourceHash == offer.Source {
				options = append(options, Option{Digest: soak.ChartDigest, Revision: soak.ChartVersion})
			}
		}
	}
	options = slices.DeleteFunc(options, func(option Option) bool {
		return !source.Allows(offer.Range, option.Revision) || source.CompareVersions(option.Revision, offer.Newest.Revision) >= 0 ||
			source.CompareVersions(option.Revision, offer.Current.Revision) <= 0
	})
	slices.SortStableFunc(options, func(a, b Option) int { return source.CompareVersions(b.Revision, a.Revision) })
	return options
}
