package reconciler

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/internal/helm"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/source"
)

// fetchPatience is how long a fetch may hold a worker. After that it goes on alone, and wakes the release.
const fetchPatience = 250 * time.Millisecond

// sourceAnswer is what the source says about the chart.
type sourceAnswer struct {
	source.Resolved
	problem *inputs.Problem
	// refreshing is true if this is the last good answer, and a new one is on its way.
	refreshing bool
	// remembered is the chart that is deployed, if the source offers another or none and the cache still has it.
	remembered *charts.Chart
}

func (a sourceAnswer) failedWith(reason string) bool {
	return a.problem != nil && a.problem.Reason == reason
}

// current is false while the source has not answered.
func (a sourceAnswer) current() bool {
	return !a.refreshing && a.Outage == nil && !a.failedWith(v1.ReasonProgressing) && !a.failedWith(v1.ReasonSourceUnreachable)
}

func (p *pass) observeSource(ctx context.Context) {
	resolver, askedAt := p.inputs(), p.memo.noteChart(p.release)
	located, problem := resolver.Locate(ctx, p.release)
	if problem != nil {
		p.seen.source = sourceAnswer{problem: problem}
		return
	}
	fresh := source.Freshness{MaxAge: cmp.Or(located.Interval, p.options.Interval), Patience: fetchPatience}
	if !p.memo.awaitedSince.IsZero() {
		// An index must not expire while its archive is fetched, or a slow source would never give a chart.
		fresh.MaxAge = max(fresh.MaxAge, time.Since(p.memo.awaitedSince))
	}
	// A new range is resolved against a new index, or it would install one version and at once upgrade to the next.
	if !source.IsExact(located.Request.Version) {
		fresh.Since = askedAt
	}
	var answer sourceAnswer
	answer.Resolved, answer.problem = resolver.Fetch(ctx, located, fresh)
	if answer.problem != nil && !fresh.Since.Equal(askedAt) {
		fresh.Since = askedAt
		answer.Resolved, answer.problem = resolver.Fetch(ctx, located, fresh)
	}
	deployed := deployedOf(p.release, p.seen.history)
	if !answer.failedWith(v1.ReasonProgressing) {
		p.memo.awaitedSince = time.Time{}
	} else {
		p.memo.awaitedSince = cmp.Or(p.memo.awaitedSince, time.Now())
		// A slow poll must not hold up a change of values.
		fresh.LastGood = true
		if last, problem := resolver.Fetch(ctx, located, fresh); problem == nil && deployed != nil && last.Chart.Digest == deployed.ChartDigest {
			last.Expiry = answer.Expiry
			answer = sourceAnswer{Resolved: last, refreshing: true}
		}
	}
	if deployed != nil && deployed.SpecHash != p.seen.values.SpecHash && (answer.Chart == nil || answer.Chart.Digest != deployed.ChartDigest) {
		answer.remembered = resolver.Sources.Remembered(ctx, located.Request, deployed.ChartVersion)
	}
	p.seen.source = answer
}

// wantedChart is the chart that a release should have.
type wantedChart struct {
	name, version, digest, revision string
	// content is nil if the chart is the deployed one, and can no longer be had.
	content *charts.Chart
	// withdrawn, unless empty, says that the source has taken this chart back.
	withdrawn string
}

// chooseChart returns nil if the source offers nothing and what is deployed does not do either.
func chooseChart(release *v1.HelmRelease, seen observation) *wantedChart {
	answer, deployed := seen.source, deployedOf(release, seen.history)
	if deployed != nil && (answer.Chart == nil || answer.Chart.Digest != deployed.ChartDigest) {
		// An old answer may be older than what is deployed.
		withdrawn := withdrawal(release, deployed, answer)
		if withdrawn != "" || !answer.current() && stillAskedFor(release, deployed) {
			kept := &wantedChart{
				name: deployed.ChartName, version: deployed.ChartVersion, digest: deployed.ChartDigest,
				revision: deployed.SourceRevision, withdrawn: withdrawn,
			}
			if answer.remembered != nil && answer.remembered.Digest == deployed.ChartDigest {
				kept.content = answer.remembered
			}
			return kept
		}
	}
	if offered := answer.Chart; offered != nil {
		return &wantedChart{name: offered.Name, version: offered.Version, digest: offered.Digest, revision: answer.Revision, content: offered}
	}
	return nil
}

func withdrawal(release *v1.HelmRelease, deployed *helm.Record, answer sourceAnswer) string {
	spec := release.Spec.Chart
	unmatched := answer.failedWith(v1.ReasonChartNotFound) && answer.problem.Field.Field == "spec.chart.version"
	if !answer.current() || spec.Name != deployed.ChartName || answer.Chart == nil && !unmatched {
		return ""
	}
	var offered string
	if answer.Chart != nil {
		offered = answer.Chart.Version
	}
	if !source.Withdrawn(spec.Version, deployed.ChartVersion, offered) {
		return ""
	}
	return fmt.Sprintf("the source no longer offers %s %s, which stays; to leave it, set spec.chart.version to another",
		deployed.ChartName, deployed.ChartVersion)
}

// stillAskedFor tells, without the source, whether the spec can mean the chart that is deployed.
func stillAskedFor(release *v1.HelmRelease, deployed *helm.Record) bool {
	ready := meta.FindStatusCondition(release.Status.Conditions, v1.ConditionReady)
	if ready != nil && ready.ObservedGeneration == release.Generation && ready.Reason == v1.ReasonSucceeded {
		return true
	}
	return release.Spec.Chart.Name == deployed.ChartName && source.Withdrawn(release.Spec.Chart.Version, deployed.ChartVersion, "")
}
