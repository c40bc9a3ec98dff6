package reconciler

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/helmward/helmward/internal/candidate"
	"github.com/helmward/helmward/internal/decide"
	"github.com/helmward/helmward/internal/operation"
	"github.com/helmward/helmward/internal/redact"
	"github.com/helmward/helmward/internal/release"
	"github.com/helmward/helmward/internal/render"
	"github.com/helmward/helmward/internal/vouch"
)

// preflightTimeout is how long the dry runs may hold up a revision. A webhook that hangs takes 10 seconds of it as a rule.
const preflightTimeout = 30 * time.Second

// preparation renders, judges and plans a candidate. It runs beside the action on the target, if there is one.
type preparation struct {
	*operation.Operation
	// key and why are those of the decision that asked for it.
	key, why string
	session  *release.Session
	cancel   context.CancelFunc
	// prepared is set before the operation ends, unless that fails.
	prepared *release.Prepared
}

// prepare returns when the candidate is prepared, or when its chart has waited and rendered for so long that it gives up
// the worker. The work changes nothing, so it ends with the process, which a line of charts would otherwise hold up.
func (p *pass) prepare(ctx context.Context, next decide.Decision) {
	key := p.key()
	ctx, cancel := context.WithCancel(ctx)
	work, request := &preparation{key: next.Key, why: next.Mark.Message, session: p.session, cancel: cancel}, p.candidateRequest(next)
	options := p.prepareOptions(next)
	work.Operation = p.runner.Run(next.Wait, func() { p.queue.wake(key) }, func(control *operation.WaitControl) (err error) {
		request.Slow = func() { control.WaitFor("the chart to render") }
		// This ends a lookup that the renderer has given up on.
		defer cancel()
		work.prepared, err = work.session.Prepare(ctx, p.pipeline(), request, options)
		return cmp.Or(ctx.Err(), err)
	})
	if work.Operation == nil {
		return
	}
	p.state.preparation = work
	// The session is the preparation's now. An action on the target in this pass gets one of its own.
	p.session, p.facts.Unreadable = p.openSession()
}

func (r *releases) pipeline() candidate.Pipeline {
	return candidate.Pipeline{Pool: r.pool, APIs: r.cluster}
}

func (p *pass) prepareOptions(next decide.Decision) release.PrepareOptions {
	return release.PrepareOptions{
		KeepValuesOf: next.KeepValuesOf, RecordsLost: p.facts.RecordsLost(), MissingNamespaces: p.facts.MissingNamespaces,
		PreflightTimeout: preflightTimeout, OtherIdentity: p.previewing,
	}
}

// candidateRequest shares nothing that the pass goes on to change.
func (p *pass) candidateRequest(next decide.Decision) candidate.Request {
	return candidate.Request{
		Release:  p.facts.DeepCopy(),
		Chart:    next.Chart.Content,
		Values:   p.facts.Values.Map,
		Policies: p.policyCheck.Set,
	}
}

// collectPreparation takes in the end of the preparation.
func (s *cachedState) collectPreparation() {
	work, before := s.preparation, s.candidate
	if errors.Is(work.Err(), context.Canceled) {
		// The process is ending, which says nothing about the candidate.
		s.preparation, s.candidate = nil, nil
		return
	}
	s.preparation, s.rendering = nil, work
	s.candidate = candidateOf(work.key, work.why, work.session, work.prepared, work.Err())
	if refusal := s.candidate.Refusal; refusal != nil && before != nil && before.Key == work.key && before.Refusal != nil {
		refusal.Count += before.Refusal.Count
	}
}

// dropRendering is called at the end of each pass. A change that has not started by then is prepared again when it can
// start, so it is never deployed from an old plan, and holds little memory meanwhile. Only a refusal stays, and the
// summary of a change that a gate holds.
func (s *cachedState) dropRendering(isHeld bool) {
	s.rendering = nil
	if s.candidate != nil {
		s.candidate.Fresh, s.candidate.PlannedOn = false, nil
		if s.candidate.Refusal == nil && !isHeld {
			s.candidate = nil
		}
	}
}

// candidateOf turns the result of a preparation into a fact.
func candidateOf(key, why string, session *release.Session, prepared *release.Prepared, err error) *decide.Candidate {
	refusal := &decide.Refusal{Failure: decide.Failure{Key: key, Count: 1, At: time.Now()}}
	switch {
	case err != nil:
		refusal.Message, refusal.Unvouched = session.Describe(err), vouch.ErrorIn(err)
	case len(prepared.Denied()) > 0:
		refusal.Denied = prepared.Denied()
	case prepared.Failure != nil:
		refusal.Message = session.Describe(renderError(prepared, session.Secrets()))
		refusal.OverLimit = prepared.Failure.Stage == render.Limit
		// The pause before the next try counts from At.
		refusal.At = refusal.At.Add(prepared.Failure.RetryAfter)
	case prepared.Obstacle != nil:
		refusal.Message = session.Describe(prepared.Obstacle)
	case len(prepared.Findings.Holding()) > 0:
		refusal.Message, refusal.ByPreflight = prepared.Findings.Holding().String(), true
	default:
		plan := &decide.Plan{Summary: prepared.Summary, Why: why}
		return &decide.Candidate{Key: key, Plan: plan, Fresh: true, PlannedOn: session.History()}
	}
	return &decide.Candidate{Key: key, Refusal: refusal}
}

func renderError(prepared *release.Prepared, secrets redact.Secrets) error {
	switch failure := prepared.Failure; failure.Stage {
	case render.Schema:
		return failure.Fields(prepared.Chart, secrets).ToAggregate()
	case render.Limit:
		return errors.New("the chart is over a limit: " + failure.Message)
	default:
		return failure
	}
}
