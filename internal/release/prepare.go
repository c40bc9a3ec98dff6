package release

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmward/helmward/internal/candidate"
	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/manifest"
	"github.com/helmward/helmward/internal/plan"
	"github.com/helmward/helmward/internal/preflight"
	"github.com/helmward/helmward/internal/record"
	"github.com/helmward/helmward/internal/render"
	"github.com/helmward/helmward/internal/values"
)

// Prepared is a candidate for the next revision, and the plan that would deploy it.
type Prepared struct {
	*candidate.Candidate
	// Plan is nil if the candidate has not rendered, if a policy denies it, or if the cluster could not be read.
	Plan *plan.Plan
	// Summary names what the plan touches, with secrets masked.
	Summary plan.Summary
	// Findings are those of the preflight. The plan may be carried out only if none of them holds it.
	Findings preflight.Findings
	// Obstacle says why there is no plan, where no finding does.
	Obstacle error
	// FoundByLookup is true if a template has looked up something that exists.
	FoundByLookup bool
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
	// MissingNamespaces are among the target and the storage namespace.
	MissingNamespaces []string
	// SkipPlan only renders and judges.
	SkipPlan bool
	// PreflightTimeout bounds the dry runs.
	PreflightTimeout time.Duration
	// OtherIdentity says that the session's rights are not those of the identity that will deploy.
	OtherIdentity bool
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
	var foundByLookup atomic.Bool // A lookup that the renderer has given up on may end later.
	request.Lookup = func(query render.Query) (map[string]any, error) {
		found, err := s.lookup(ctx, query)
		foundByLookup.CompareAndSwap(false, found != nil)
		return found, err
	}
	var err error
	if prepared.Candidate, err = pipeline.Make(ctx, request); err != nil {
		return nil, s.mask(err)
	}
	prepared.FoundByLookup = foundByLookup.Load()
	s.addNames(prepared.Objects...)
	if prepared.Failure != nil || len(prepared.Denied()) > 0 || options.SkipPlan {
		return prepared, nil
	}
	if request.Slow != nil {
		defer time.AfterFunc(time.Second, request.Slow).Stop()
	}
	// Whoever has set a deadline needs time to answer.
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	switch err := s.planCandidate(ctx, prepared, options); {
	case errors.Is(err, record.ErrTooLarge):
		prepared.Findings = preflight.Findings{{Cause: preflight.TooLarge, Message: s.Describe(err)}}
	case cluster.LacksRights(err) && !options.OtherIdentity:
		prepared.Findings = preflight.Findings{{Cause: preflight.NoRights, Message: s.Describe(err)}}
	default:
		prepared.Obstacle = s.mask(err)
	}
	return prepared, nil
}

// planCandidate gives a candidate that has rendered its plan and its findings.
func (s *Session) planCandidate(ctx context.Context, prepared *Prepared, options PrepareOptions) error {
	c, kind := prepared.Candidate, s.deployKind()
	if err := record.CheckSize(s.contentOf(c)); err != nil {
		return err
	}
	var pre, post []*release.Hook
	if !c.Release.Spec.DisableHooks {
		pre, post = plan.HooksOf(c.Rendered.Hooks, kind.pre), plan.HooksOf(c.Rendered.Hooks, kind.post)
	}
	crds := slices.Concat(c.Rendered.CRDs, crdsAmong(c.Rendered.Objects, pre))
	wanted, unserved, err := s.client.ResolveKnown(c.Rendered.Objects, s.options.Namespace, crds)
	if err != nil {
		return err
	}
	request := plan.Request{Wanted: wanted, SkipForbidden: options.OtherIdentity}
	if options.RecordsLost {
		if request.Unrecorded, _, err = s.findUnrecorded(ctx); err != nil {
			return err
		}
	}
	// When an install is repeated, its hooks replace nothing that holds data.
	if !s.repeatsInstall() {
		request.Hooks = slices.Concat(pre, post)
	}
	p, err := s.plan(ctx, request)
	if err != nil {
		return err
	}
	if p.FromArgoCD {
		pre, post = nil, nil
	}
	result, err := s.runPreflight(ctx, c, p, pre, post, options)
	if err != nil {
		return err
	}
	for _, object := range result.Recreated {
		p.Recreate = append(p.Recreate, object.ID())
		if plan.HoldsData(object.GetKind()) {
			p.Destructive = append(p.Destructive, object.String())
		}
	}
	summary := p.Summary(s.options.Owner)
	for _, names := range [][]string{summary.Create, summary.Change, summary.Delete, summary.Destructive} {
		for i, name := range names {
			names[i] = s.shown(name)
		}
	}
	prepared.Summary = summary
	prepared.Plan, prepared.Findings = p, slices.Concat(s.unservedFindings(unserved), s.argoHookFindings(p), result.Findings)
	// An unfinished revision must not be interrupted for a candidate that then cannot even begin.
	if last := s.History().Last(); last != nil && last.Status.IsPending() && c.Release.Spec.DisablePreflight {
		return s.tryCRDs(ctx, c.Rendered.CRDs, c.Release.Spec.UpgradeCRDs)
	}
	return nil
}

// contentOf returns what the record of a candidate will hold, but for its times and its status.
func (s *Session) contentOf(c *candidate.Candidate) *release.Release {
	content := c.Content()
	content.Name, content.Namespace, content.Version = s.options.Name, s.options.Namespace, s.History().LastRevision()+1
	record.NoteLookedUp(content, s.lookedUp.UnsortedList())
	return content
}

// crdsAmong returns the CRDs of a manifest and of some hooks.
func crdsAmong(objects []*unstructured.Unstructured, hooks []*release.Hook) []*unstructured.Unstructured {
	crds := slices.DeleteFunc(slices.Clone(objects), func(object *unstructured.Unstructured) bool { return !manifest.IsCRD(object) })
	for _, hook := range hooks {
		if hook.Kind == "CustomResourceDefinition" {
			crds = append(crds, manifest.Readable(hook.Manifest)...)
		}
	}
	return crds
}

// plan completes a request with what the session knows.
func (s *Session) plan(ctx context.Context, request plan.Request) (p *plan.Plan, err error) {
	request.Owner, request.Takeover = s.options.Owner, s.options.Takeover
	if request.Previous, err = s.previous(ctx); err != nil {
		return nil, err
	}
	if live := s.History().Live(); len(live) > 0 {
		request.PreviousPruned = live.LastRevision()-live[0].Revision >= len(live)
		request.RepeatsTakeover = slices.ContainsFunc(s.History().Current(), func(r record.Record) bool {
			return strings.HasSuffix(r.Message, takeoverNote)
		})
	}
	return plan.Make(ctx, s.client, request)
}
