package reconciler

import (
	"cmp"
	"context"
	"reflect"
	"strings"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/decide"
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

// observeKept finds out whether the release stays with the chart of a revision, and looks for that in the cache.
func (p *pass) observeKept(ctx context.Context, located inputs.Chart) {
	if refused := p.facts.Source.Signatures.RefusedDigest; refused != "" {
		deployed := p.facts.Deployed()
		p.facts.Source.UnsignedIsNew = deployed == nil || deployed.ChartDigest != refused
	}
	if kept := p.facts.Kept(); kept != nil {
		p.facts.Source.Cached = p.inputs().Remembered(ctx, located, kept.ChartVersion)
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
		supplies.Chart, supplies.Files = chart.Content, p.facts.Source.Taken().Files
	}
	p.facts.Values, p.facts.Problems = p.inputs().Values(ctx, p.facts.HelmRelease, supplies)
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
