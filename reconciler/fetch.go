package reconciler

import (
	"cmp"
	"context"
	"reflect"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/source"
)

// fetchPatience is how long a fetch may hold a worker. After that it goes on alone, and wakes the release.
const fetchPatience = 250 * time.Millisecond

// sourceAnswer is what the source says about the chart.
type sourceAnswer struct {
	source.Resolved
	problem *inputs.Problem
	// doubtful is true of a last good answer from an earlier process, which may be older than what is deployed.
	doubtful bool
	// first is true while the first answer about a chart that the spec has just named is on its way.
	first bool
	// moved is true after an edit has named another source, which is free to offer a lower version.
	moved bool
	// remembered is the chart of a revision, from the cache, if that is to stay.
	remembered *charts.Chart
}

func (a sourceAnswer) failedWith(reason string) bool {
	return a.problem != nil && a.problem.Reason == reason
}

// current is true of the newest answer that the source is known to have given.
func (a sourceAnswer) current() bool {
	return !a.doubtful && !a.failedWith(v1.ReasonProgressing) && !a.failedWith(v1.ReasonSourceUnreachable) && !a.failedWith(v1.ReasonPolicyViolated)
}

// question is what a release asks of its source, and how far that has got.
type question struct {
	chart v1.Chart
	// sync is the annotation by which a person asks again, and insistent is true if that is why this is asked.
	sync      string
	insistent bool
	// since is when the spec began to name this chart, or zero if that was before this process.
	since time.Time
	// answered is set once the source itself has answered, not only a cache.
	answered bool
	moved    bool
	// pendingSince is when the wait for a fetch began.
	pendingSince time.Time
}

func (m *memo) ask(release *v1.HelmRelease) *question {
	chart, sync := *release.Spec.Chart.DeepCopy(), release.Annotations[v1.SyncAnnotation]
	if before := m.question; before == nil || !reflect.DeepEqual(before.chart, chart) || before.sync != sync {
		m.question = &question{chart: chart, sync: sync, insistent: sync != release.Status.LastHandledSync}
		if m.question.insistent {
			m.setback, m.inspection = nil, nil
		}
		m.question.moved = before != nil && (before.chart.Repository != chart.Repository || !reflect.DeepEqual(before.chart.SourceRef, chart.SourceRef))
		if release.Status.ObservedGeneration != release.Generation || m.question.insistent {
			m.question.since = time.Now()
		}
	}
	return m.question
}

func (p *pass) observeSource(ctx context.Context) {
	resolver, q := p.inputs(), p.memo.ask(p.release)
	located, problem := resolver.Locate(ctx, p.release)
	if p.seen.interval = cmp.Or(located.Interval, p.options.intervalFor(located.Location.Type)); problem != nil {
		p.seen.source = sourceAnswer{problem: problem}
		return
	}
	fresh := p.freshness()
	if located.Location.Type == v1.SourceTypeGit {
		fresh.Since = p.refresh.since()
	}
	answer, fresh := q.fetch(ctx, resolver, located, fresh)
	isTried := func(chart *charts.Chart) bool {
		tried := triedOf(p.release, p.seen.history)
		return chart != nil && tried != nil && tried.ChartDigest == chart.Digest
	}
	switch pending := answer.failedWith(v1.ReasonProgressing); {
	case pending && !q.answered && !q.since.IsZero():
		answer.first = true
	case pending:
		// A slow poll must neither hold up a change of values nor show in the status.
		fresh.LastGood = true
		if last, problem := resolver.Fetch(ctx, located, fresh); q.answered || isTried(last.Chart) {
			last.Expiry = answer.Expiry
			answer = sourceAnswer{Resolved: last, problem: problem}
		}
	case answer.Outage != nil:
		answer.doubtful = !q.answered && !isTried(answer.Chart)
	case answer.current():
		q.answered = true
	}
	q.moved = q.moved && !isTried(answer.Chart)
	answer.moved = q.moved
	if kept, _ := keptChart(p.release, p.seen.history, answer); kept != nil {
		answer.remembered = resolver.Sources.Remembered(ctx, located.Request, kept.ChartVersion)
	}
	p.seen.source = answer
}

func (q *question) fetch(ctx context.Context, resolver *inputs.Resolver, located inputs.Chart, fresh source.Freshness) (sourceAnswer, source.Freshness) {
	if !q.pendingSince.IsZero() {
		// An index must not expire while its archive is fetched, or a slow source would never give a chart.
		fresh.MaxAge = max(fresh.MaxAge, time.Since(q.pendingSince))
	}
	// A new range is resolved against a new index, or it would install one version and at once upgrade to the next.
	if (q.insistent || !source.IsExact(located.Request.Version)) && fresh.Since.Before(q.since) {
		fresh.Since = q.since
	}
	var answer sourceAnswer
	answer.Resolved, answer.problem = resolver.Fetch(ctx, located, fresh)
	if answer.problem != nil && fresh.Since.Before(q.since) {
		fresh.Since = q.since
		answer.Resolved, answer.problem = resolver.Fetch(ctx, located, fresh)
	}
	if !answer.failedWith(v1.ReasonProgressing) {
		q.pendingSince = time.Time{}
	} else if q.pendingSince.IsZero() {
		q.pendingSince = time.Now()
	}
	return answer, fresh
}

func (p *pass) observeValues(ctx context.Context) {
	supplies := inputs.Supplies{Web: p.freshness()}
	if q := p.memo.question; q.insistent {
		supplies.Web.Since = q.since
	}
	if chart := chooseChart(p.release, p.seen); chart != nil {
		supplies.Chart, supplies.Files = chart.content, p.seen.source.Files
	}
	p.seen.values, p.seen.problems = p.inputs().Values(ctx, p.release, supplies)
}

func (p *pass) freshness() source.Freshness {
	if p.previewing {
		return source.Freshness{MaxAge: time.Hour}
	}
	return source.Freshness{MaxAge: p.seen.interval, Patience: fetchPatience}
}
