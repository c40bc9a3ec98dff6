package release

import (
	"context"
	"slices"
	"time"

	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmward/helmward/internal/candidate"
	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/drift"
	"github.com/helmward/helmward/internal/manifest"
	"github.com/helmward/helmward/internal/plan"
	"github.com/helmward/helmward/internal/policy"
	"github.com/helmward/helmward/internal/record"
	"github.com/helmward/helmward/internal/render"
	"github.com/helmward/helmward/internal/values"

	v1 "github.com/helmward/helmward/api/v1"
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
}

// Prepare makes the candidate and the plan for the next revision. It changes nothing. The session completes the
// request with the revision's number, lookup and the secrets. keepValuesOf, unless zero, is the revision whose values
// are kept where they are not overridden.
func (s *Session) Prepare(ctx context.Context, pipeline candidate.Pipeline, request candidate.Request, keepValuesOf int) (*Prepared, error) {
	prepared := &Prepared{}
	if keepValuesOf > 0 {
		base, err := s.Revision(ctx, keepValuesOf)
		if err != nil {
			return nil, err
		}
		request.Values, prepared.sensitive = values.Merged(base.Config, request.Values), base.Record().Sensitive
	}
	if s.deployKind() == upgrade {
		request.Upgrade = s.History().LastRevision() + 1
	}
	request.Secrets = s.Secrets
	request.Lookup = func(query render.Query) (map[string]any, error) { return s.lookup(ctx, query) }
	var err error
	if prepared.Candidate, err = pipeline.Make(ctx, request); err != nil {
		return nil, s.mask(err)
	}
	if prepared.Failure == nil && len(prepared.Denied()) == 0 {
		prepared.Plan, err = s.planCandidate(ctx, prepared.Candidate)
		prepared.Obstacle = s.mask(err)
	}
	return prepared, nil
}

func (s *Session) planCandidate(ctx context.Context, c *candidate.Candidate) (*plan.Plan, error) {
	if err := record.CheckSize(c.Content()); err != nil {
		return nil, err
	}
	wanted, err := s.client.Resolve(c.Rendered.Objects, s.options.Namespace, c.Rendered.CRDs)
	if err != nil {
		return nil, err
	}
	request := plan.Request{Wanted: wanted}
	if kind := s.deployKind(); !c.Release.Spec.DisableHooks {
		request.Hooks = slices.Concat(plan.HooksOf(c.Rendered.Hooks, kind.pre), plan.HooksOf(c.Rendered.Hooks, kind.post))
	}
	p, err := s.plan(ctx, request)
	if err != nil {
		return nil, err
	}
	for i, name := range p.Destructive {
		p.Destructive[i] = s.Secrets().From(name)
	}
	return p, p.Err()
}

// plan completes a request with what the session knows.
func (s *Session) plan(ctx context.Context, request plan.Request) (p *plan.Plan, err error) {
	request.Owner = s.options.Owner
	if request.Previous, err = s.previous(ctx); err != nil {
		return nil, err
	}
	return plan.Make(ctx, s.client, request)
}

// Diff compares a candidate with the deployed revision, if there is one. It shows crds/ only if that is applied.
func (s *Session) Diff(ctx context.Context, c *candidate.Candidate) (string, error) {
	var before []*unstructured.Unstructured
	if deployed := s.History().Current().Deployed(); deployed != nil {
		revision, err := s.Revision(ctx, deployed.Revision)
		if err != nil {
			return "", err
		}
		before = s.everyObject(revision, len(c.Rendered.CRDs) > 0)
	}
	return manifest.Diff(before, c.Objects, s.Secrets()), nil
}

// Subject returns what a policy judges of a stored revision. Helm does not store the crds/ of subcharts.
func (s *Session) Subject(ctx context.Context, number int) (policy.Subject, error) {
	revision, err := s.Revision(ctx, number)
	if err != nil {
		return policy.Subject{}, err
	}
	merged, err := chartutil.CoalesceValues(revision.Chart, revision.Config)
	subject := policy.Subject{Chart: revision.Chart.Metadata, Values: merged, Objects: s.everyObject(revision, true), Secrets: s.Secrets()}
	return subject, s.mask(err)
}

// everyObject returns the objects of a revision's manifest and of its hooks, with their namespaces.
func (s *Session) everyObject(revision *record.Revision, withCRDs bool) []*unstructured.Unstructured {
	objects := manifest.Readable(revision.Manifest)
	if withCRDs {
		for _, file := range revision.Chart.CRDObjects() {
			objects = append(objects, manifest.Readable(string(file.File.Data))...)
		}
	}
	for _, hook := range revision.Hooks {
		objects = append(objects, manifest.Readable(hook.Manifest)...)
	}
	placed, _ := s.client.Cluster().Place(objects, s.options.Namespace, time.Time{})
	return placed
}

// DetectDrift compares the objects of the last revision with the cluster, and with correct it restores them.
func (s *Session) DetectDrift(ctx context.Context, ignore []v1.DriftIgnore, correct bool) (drift.Report, error) {
	objects, err := s.objectsOf(ctx, s.History().LastRevision())
	if err != nil {
		return drift.Report{}, s.mask(err)
	}
	objects, _ = cluster.MergeDuplicates(objects)
	detector := drift.Detector{Client: s.client, Owner: s.options.Owner, Ignore: ignore, Correct: correct, Secrets: s.Secrets()}
	return detector.Check(ctx, objects)
}
