package release

import (
	"context"
	"slices"

	"github.com/helmward/helmward/internal/candidate"
	"github.com/helmward/helmward/internal/plan"
	"github.com/helmward/helmward/internal/record"
	"github.com/helmward/helmward/internal/render"
	"github.com/helmward/helmward/internal/values"
)

// Prepared is a candidate for the next revision, and the plan that would deploy it.
type Prepared struct {
	*candidate.Candidate
	// Plan is nil if the candidate has not rendered, or if a policy denies it.
	Plan *plan.Plan
	// Obstacle says why the plan cannot be carried out: an object is in the way, say.
	Obstacle error
	// sensitive is true if values were kept from a revision that had some from a Secret.
	sensitive bool
	// KeptInputs say where the values came from that were kept from an earlier revision.
	KeptInputs []string
}

// PrepareOptions say what a candidate and its plan take from the past.
type PrepareOptions struct {
	// KeepValuesOf, unless zero, is the revision whose values are kept where they are not overridden.
	KeepValuesOf int
	// RecordsLost has the cluster searched for what the lost revisions have left, so that the plan can delete it.
	RecordsLost bool
}

// Prepare makes the candidate and the plan for the next revision. It changes nothing. The session completes the
// request with the revision's number, lookup and the secrets.
func (s *Session) Prepare(
	ctx context.Context, pipeline candidate.Pipeline, request candidate.Request, options PrepareOptions,
) (*Prepared, error) {
	prepared := &Prepared{}
	if options.KeepValuesOf > 0 {
		entry, err := s.Vouched(ctx, options.KeepValuesOf)
		if err != nil {
			return nil, err
		}
		prepared.KeptInputs = entry.Inputs
		base, err := s.Revision(ctx, options.KeepValuesOf)
		if err != nil {
			return nil, err
		}
		request.Values, prepared.sensitive = values.Merged(base.Config, request.Values), base.Record().Sensitive
	}
	// As in Helm, the first install after an uninstall is told that it is revision 1.
	request.Revision, request.Install = s.History().Current().LastRevision()+1, s.deployKind() == install
	request.Secrets = s.Secrets
	s.addChartName(request.Chart.Name)
	request.Lookup = func(query render.Query) (map[string]any, error) { return s.lookup(ctx, query) }
	var err error
	if prepared.Candidate, err = pipeline.Make(ctx, request); err != nil {
		return nil, s.mask(err)
	}
	s.addNames(prepared.Objects...)
	if prepared.Failure == nil && len(prepared.Denied()) == 0 {
		prepared.Plan, err = s.planCandidate(ctx, prepared.Candidate, options.RecordsLost)
		prepared.Obstacle = s.mask(err)
	}
	return prepared, nil
}

func (s *Session) planCandidate(ctx context.Context, c *candidate.Candidate, recordsLost bool) (*plan.Plan, error) {
	if err := record.CheckSize(c.Content()); err != nil {
		return nil, err
	}
	wanted, err := s.client.Resolve(c.Rendered.Objects, s.options.Namespace, c.Rendered.CRDs)
	if err != nil {
		return nil, err
	}
	request := plan.Request{Wanted: wanted}
	if recordsLost {
		if request.Unrecorded, _, err = s.findUnrecorded(ctx); err != nil {
			return nil, err
		}
	}
	if !c.Release.Spec.DisableHooks {
		kind := s.deployKind()
		request.Hooks = slices.Concat(plan.HooksOf(c.Rendered.Hooks, kind.pre), plan.HooksOf(c.Rendered.Hooks, kind.post))
	}
	hooks := request.Hooks
	if s.repeatsInstall() {
		request.Hooks = nil // They replace nothing that holds data.
	}
	p, err := s.plan(ctx, request)
	if err != nil {
		return nil, err
	}
	for i, name := range p.Destructive {
		p.Destructive[i] = s.shown(name)
	}
	p.Conflicts = append(p.Conflicts, s.hookConflicts(ctx, hooks)...)
	if err := p.Err(); err != nil {
		return nil, err
	}
	// An unfinished revision must not be interrupted for a candidate that then cannot even begin.
	if last := s.History().Last(); last != nil && last.Status.IsPending() {
		err = s.tryCRDs(ctx, c.Rendered.CRDs, c.Release.Spec.UpgradeCRDs)
	}
	return p, err
}

// plan completes a request with what the session knows.
func (s *Session) plan(ctx context.Context, request plan.Request) (p *plan.Plan, err error) {
	request.Owner = s.options.Owner
	if request.Previous, err = s.previous(ctx); err != nil {
		return nil, err
	}
	return plan.Make(ctx, s.client, request)
}
