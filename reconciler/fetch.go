package reconciler

import (
	"cmp"
	"context"
	"reflect"
	"strings"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/decide"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/record"
	"github.com/helmward/helmward/internal/source"
)

// fetchWait is how long a fetch may hold a worker. After that it goes on in the background, and wakes the release.
const fetchWait = 250 * time.Millisecond

// chartQuery is what a release asks of its source, and how far that has got.
type chartQuery struct {
	chart v1.Chart
	// sync is the annotation by which a person asks again, and forceRefresh is true if that is why this is asked.
	sync         string
	forceRefresh bool
	// since is when the spec began to name this chart, or zero if that was before this process started.
	since time.Time
	// answered is set once the source itself has answered, not only a cache.
	answered bool
	// pendingSince is when the wait for a fetch began.
	pendingSince time.Time
	// comparison is the last one of this chart with a revision to adopt. A sync drops it, and so has it made again.
	comparison *comparison
	unadopted  *unadopted
}

// queryOf returns the query that stands, or a new one if the spec names another chart or a sync was asked for.
func (s *cachedState) queryOf(hr *v1.HelmRelease) *chartQuery {
	chart, sync := *hr.Spec.Chart.DeepCopy(), hr.Annotations[v1.SyncAnnotation]
	if s.query != nil && reflect.DeepEqual(s.query.chart, chart) && s.query.sync == sync {
		return s.query
	}
	s.query = &chartQuery{chart: chart, sync: sync, forceRefresh: sync != hr.Status.LastHandledSync}
	if s.query.forceRefresh {
		s.failures, s.candidate, s.drift = nil, nil, nil
	}
	if hr.Status.ObservedGeneration != hr.Generation || s.query.forceRefresh {
		s.query.since = time.Now()
	}
	return s.query
}

// observeSource asks for the newest chart that the spec allows, and returns where that is.
func (p *pass) observeSource(ctx context.Context) inputs.Chart {
	resolver, query := p.inputs(), p.state.queryOf(p.facts.HelmRelease)
	located, problem := resolver.Locate(ctx, p.facts.HelmRelease)
	p.facts.Interval = cmp.Or(located.Interval, p.options.intervalFor(located.Location.Type))
	if problem != nil {
		p.facts.Source = decide.Source{Problem: problem}
		return located
	}
	fresh := p.freshness()
	if located.Location.Type == v1.SourceTypeGit {
		fresh.Since = p.refresh.since()
	}
	answer, fresh := query.fetch(ctx, resolver, located, fresh)
	// A chart that has just failed its signature counts too, so that an outage does not hide that.
	wasAttempted := func(resolved source.Resolved) bool {
		attempt, digest := p.facts.LastAttempt(), resolved.Signatures.RefusedDigest
		if resolved.Chart != nil {
			digest = resolved.Chart.Digest
		}
		return attempt != nil && digest != "" && attempt.ChartDigest == digest
	}
	answer.RefusedIsNew = p.isNewRefusal(answer.Resolved)
	switch pending := answer.FailedWith(v1.ReasonProgressing); {
	case pending && !query.answered && !query.since.IsZero():
		answer.AwaitingFirst = true
	case pending:
		// A slow poll must neither hold up a change of values nor show in the status.
		fresh.LastGood = true
		if last, problem := resolver.Fetch(ctx, located, fresh); query.answered || wasAttempted(last) {
			last.Expiry = answer.Expiry
			answer = decide.Source{Resolved: last, Problem: problem}
		}
	case answer.Outage != nil:
		answer.StaleFromDisk = !query.answered && !wasAttempted(answer.Resolved)
	case answer.Current():
		query.answered = true
	}
	answer.Address = record.Token(strings.TrimRight(located.Location.URL, "/"))
	p.facts.Source = answer
	p.observeKept(ctx, located)
	return located
}

func (p *pass) isNewRefusal(resolved source.Resolved) bool {
	deployed, refused := p.facts.Deployed(), resolved.Signatures.RefusedDigest
	return refused != "" && (deployed == nil || deployed.ChartDigest != refused)
}

// observeKept finds out whether the release stays with the chart of a revision, and gets that if it can still be had.
func (p *pass) observeKept(ctx context.Context, located inputs.Chart) {
	answer := &p.facts.Source
	answer.RefusedIsNew = p.isNewRefusal(answer.Resolved)
	kept := p.facts.Kept()
	// In an outage, Git has no more to give than its last answer.
	if kept == nil || answer.Signatures.RefusedDigest == kept.ChartDigest || located.Location.Type == v1.SourceTypeGit && !answer.Current() {
		return
	}
	answer.Kept, _ = p.fetchEarlier(ctx, located, kept, false) // observeDeployedSignatures reports a refusal.
}

func (p *pass) fetchEarlier(ctx context.Context, located inputs.Chart, of *record.Record, isListed bool) (source.Resolved, *inputs.Problem) {
	option := gates.Option{Digest: of.ChartDigest, Revision: cmp.Or(of.SourceRevision, of.ChartVersion)}
	found, problem := p.inputs().FetchEarlier(ctx, located, inputs.Earlier{Option: option, Version: of.ChartVersion, IsListed: isListed}, p.freshness())
	p.facts.Source.Fetched = cmp.Or(p.facts.Source.Fetched, found.Fetched)
	return found, problem
}

// observeDeployedSignatures checks the deployed chart with the present keys, if the source has answered with another.
// Otherwise a key that was removed would go unnoticed for as long as a newer chart is held, or the deployed one withdrawn.
func (p *pass) observeDeployedSignatures(ctx context.Context, located inputs.Chart) {
	answer, deployed := &p.facts.Source, p.facts.Deployed()
	if deployed == nil || !deployed.Marked || !located.WantsSignature() || !answer.Current() || deployed.Source != answer.Address {
		return
	}
	isWithdrawn := p.facts.Kept() != nil
	if taken := answer.Taken(); !isWithdrawn && (taken.Signatures.RefusedDigest == deployed.ChartDigest ||
		taken.Chart != nil && taken.Chart.Digest == deployed.ChartDigest) {
		return
	}
	if found, problem := p.fetchEarlier(ctx, located, deployed, !isWithdrawn); found.Chart != nil || found.Signatures.RefusedDigest != "" {
		answer.Deployed = &decide.Verified{Outcome: found.Signatures, Problem: problem}
	}
}

func (q *chartQuery) fetch(
	ctx context.Context, resolver *inputs.Resolver, located inputs.Chart, fresh source.Freshness,
) (decide.Source, source.Freshness) {
	if !q.pendingSince.IsZero() {
		// An index must not expire while its archive is fetched, or a slow source would never give a chart.
		fresh.MaxAge = max(fresh.MaxAge, time.Since(q.pendingSince))
	}
	// A new range is resolved against a new index, or it would install one version and at once upgrade to the next.
	if (q.forceRefresh || !source.IsExact(located.Request.Version)) && fresh.Since.Before(q.since) {
		fresh.Since = q.since
	}
	var answer decide.Source
	answer.Resolved, answer.Problem = resolver.Fetch(ctx, located, fresh)
	if answer.Problem != nil && fresh.Since.Before(q.since) {
		fresh.Since = q.since
		answer.Resolved, answer.Problem = resolver.Fetch(ctx, located, fresh)
	}
	if !answer.FailedWith(v1.ReasonProgressing) {
		q.pendingSince = time.Time{}
	} else if q.pendingSince.IsZero() {
		q.pendingSince = time.Now()
	}
	return answer, fresh
}

func (p *pass) observeValues(ctx context.Context) {
	supplies := inputs.Supplies{Web: p.freshness().NotBefore(p.refresh.since())}
	if query := p.state.query; query.forceRefresh {
		supplies.Web = supplies.Web.NotBefore(query.since)
	}
	if chart := p.facts.Chart(); chart != nil {
		supplies.Chart, supplies.Files = chart.Content, chart.Files
	}
	p.facts.Values, p.facts.Problems = p.inputs().Values(ctx, p.facts.HelmRelease, supplies)
	p.facts.Source.Outage = cmp.Or(p.facts.Source.Outage, p.facts.Values.Outage)
	values, attempt := p.facts.Values, p.facts.LastAttempt()
	if values.Stale != nil && attempt != nil && values.SpecHash != "" && values.SpecHash != attempt.SpecHash {
		p.facts.Problems, p.facts.Values.SpecHash = []inputs.Problem{*values.Stale}, ""
	}
}

func (p *pass) freshness() source.Freshness {
	if p.previewing {
		return source.Freshness{MaxAge: time.Hour}
	}
	return source.Freshness{MaxAge: p.facts.Interval, Patience: fetchWait}
}
