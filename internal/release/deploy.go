package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"helm.sh/helm/v3/pkg/release"
	helmtime "helm.sh/helm/v3/pkg/time"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/manifest"
	"github.com/helmward/helmward/internal/operation"
	"github.com/helmward/helmward/internal/plan"
	"github.com/helmward/helmward/internal/record"
)

// kind is what sets an install, an upgrade and a rollback apart. Their steps are the same.
type kind struct {
	status    record.Status
	pre, post release.HookEvent
}

var (
	install  = kind{record.PendingInstall, release.HookPreInstall, release.HookPostInstall}
	upgrade  = kind{record.PendingUpgrade, release.HookPreUpgrade, release.HookPostUpgrade}
	rollback = kind{record.PendingRollback, release.HookPreRollback, release.HookPostRollback}
)

// deployKind is install for a release that has not succeeded since it was last uninstalled, so that its install hooks
// run again.
func (s *Session) deployKind() kind {
	if s.History().Current().Deployed() == nil {
		return install
	}
	return upgrade
}

// takeoverNote ends the message of a revision that takes over from Argo CD. A later try knows it by that.
const takeoverNote = "; taken over from Argo CD, with no hook"

// execution is one action at work on one revision.
type execution struct {
	*Session
	Settings
	control  *operation.WaitControl
	revision *record.Revision
}

// Deploy makes a revision of a candidate that this session has prepared. If the revision fails, its record says so and
// the error is returned too. An error before the record is created leaves no revision.
func (s *Session) Deploy(
	ctx context.Context, prepared *Prepared, mark record.Mark, settings Settings, control *operation.WaitControl,
) error {
	e := &execution{Session: s, Settings: settings, control: control}
	mark.Sensitive = mark.Sensitive || prepared.sensitive
	if prepared.Plan.FromArgoCD {
		mark.Message += takeoverNote
	}
	if err := e.createPrerequisites(ctx, prepared.Rendered.CRDs, prepared.Plan); err != nil {
		return s.mask(err)
	}
	return s.mask(e.begin(ctx, s.deployKind(), s.contentOf(prepared.Candidate), mark, prepared.Plan))
}

// Redeploy is like Deploy, but takes the content from a stored revision, and so needs neither the source nor the values.
func (s *Session) Redeploy(
	ctx context.Context, from int, mark record.Mark, settings Settings, control *operation.WaitControl,
) error {
	e := &execution{Session: s, Settings: settings, control: control}
	return s.mask(e.beginFrom(ctx, s.deployKind(), from, mark))
}

// Rollback makes a revision with the content of the one that its Mark goes back to.
func (s *Session) Rollback(ctx context.Context, mark record.Mark, settings Settings, control *operation.WaitControl) error {
	e := &execution{Session: s, Settings: settings, control: control}
	return s.mask(e.beginFrom(ctx, rollback, mark.RollbackTo, mark))
}

// Resume finishes the last revision, which a reconciler has left pending. It makes no new revision.
func (s *Session) Resume(ctx context.Context, settings Settings, control *operation.WaitControl) error {
	e := &execution{Session: s, Settings: settings, control: control}
	return s.mask(e.resume(ctx))
}

func (e *execution) beginFrom(ctx context.Context, k kind, from int, mark record.Mark) error {
	source, err := e.vouchedRevision(ctx, from)
	if err != nil {
		return err
	}
	p, err := e.planStored(ctx, source)
	if err != nil {
		return err
	}
	if len(p.Conflicts) > 0 && k != rollback {
		return p.Err()
	}
	content := &release.Release{
		Chart:    source.Chart,
		Config:   source.Config,
		Manifest: source.Manifest,
		Info:     &release.Info{Notes: source.Info.Notes},
	}
	for _, hook := range source.Hooks {
		content.Hooks = append(content.Hooks, new(*hook))
	}
	return e.begin(ctx, k, content, mark, p)
}

// planStored plans the manifest of a stored revision.
func (s *Session) planStored(ctx context.Context, revision *record.Revision) (*plan.Plan, error) {
	parsed, err := manifest.Parse(revision.Manifest)
	if err != nil {
		return nil, fmt.Errorf("revision %d: %w", revision.Version, err)
	}
	s.addNames(parsed...)
	wanted, err := s.client.ResolveReapplied(parsed, s.options.Namespace, crdsAmong(parsed, revision.Hooks))
	if err != nil {
		return nil, fmt.Errorf("revision %d: %w", revision.Version, err)
	}
	return s.plan(ctx, plan.Request{Wanted: wanted})
}

// begin records a pending revision, and takes it to its end.
func (e *execution) begin(ctx context.Context, k kind, content *release.Release, mark record.Mark, p *plan.Plan) error {
	history, now := e.History(), helmtime.Now()
	content.Name, content.Namespace, content.Version = e.options.Name, e.options.Namespace, history.LastRevision()+1
	content.Info.FirstDeployed, content.Info.LastDeployed = now, now
	content.SetStatus(k.status, mark.Message)
	var last *record.Revision
	if len(history) > 0 {
		var err error
		if last, err = e.Revision(ctx, history.LastRevision()); err != nil {
			return err
		}
		if k != install {
			content.Info.FirstDeployed = last.Info.FirstDeployed
		}
	}
	if err := e.chooseApplyMethod(ctx, &e.Settings, p); err != nil {
		return err
	}
	e.revision = record.New(content, mark, last)
	e.revision.SetServerSide(e.ServerSide)
	if e.Tested {
		e.revision.SetOutcome(record.Untested, "")
	}
	if err := e.createRecord(ctx, p); err != nil {
		return err
	}
	for _, name := range p.Duplicates {
		e.warn("the chart has " + name + " more than once; the later is laid over the earlier")
	}
	return e.conclude(ctx, e.rollOut(ctx, k, p))
}

func (e *execution) resume(ctx context.Context) (err error) {
	pending := *e.History().Last()
	if e.revision, err = e.vouchedRevision(ctx, pending.Revision); err != nil {
		return err
	}
	e.ServerSide = e.revision.ServerSide()
	// This write also makes every later write of the record by the previous process fail.
	e.revision.CountResumption()
	if err := e.store.UpdateLabels(ctx, e.revision); err != nil {
		return err
	}
	k := map[record.Status]kind{install.status: install, upgrade.status: upgrade, rollback.status: rollback}[pending.Status]
	if pending.Progress.Event == k.post {
		return e.conclude(ctx, e.runHooks(ctx, k.post))
	}
	p, err := e.planStored(ctx, e.revision)
	if cluster.IsTransient(err) {
		return err
	}
	if err == nil {
		err = e.rollOut(ctx, k, p)
	}
	return e.conclude(ctx, err)
}

// rollOut takes the steps of a revision that the record does not show as done.
func (e *execution) rollOut(ctx context.Context, k kind, p *plan.Plan) error {
	if p.FromArgoCD && k == install {
		e.DisableHooks, e.Replace = true, false
	}
	if k == rollback {
		for _, conflict := range p.Conflicts {
			e.leaveOut(conflict)
		}
		p.Apply, p.Conflicts = slices.DeleteFunc(p.Apply, p.InConflict), nil
	}
	if e.revision.Record().Applied {
		if err := p.Err(); err != nil {
			return err
		}
		if err := e.recreateVanished(ctx, p); err != nil {
			return err
		}
	} else if err := e.applyPlan(ctx, k, p); err != nil {
		return err
	}
	e.applied = &Inventory{Revision: e.revision.Version, Objects: inventoryOf(p.Apply)}
	if err := e.awaitWorkloads(ctx, p.Apply); err != nil {
		return err
	}
	return e.runHooks(ctx, k.post)
}

func (e *execution) applyPlan(ctx context.Context, k kind, p *plan.Plan) error {
	if err := e.runHooks(ctx, k.pre); err != nil {
		return err
	}
	hookObjects, err := e.objectsOfHooks(k.pre)
	if err != nil {
		return err
	}
	if err := e.recheckConflicts(ctx, p); err != nil {
		return err
	}
	if err := e.apply(ctx, k, p, hookObjects); err != nil {
		return err
	}
	if e.RecreatePods {
		e.deletePods(ctx, p.Apply)
	}
	// An object that has become a hook is no longer in the manifest, but has just been made on purpose.
	keep := idsOf(hookObjects)
	obsolete := slices.DeleteFunc(slices.Clone(p.Delete), func(object cluster.Object) bool { return keep[object.ID()] })
	for _, item := range p.Apply {
		keep[item.ID()] = true
	}
	return e.tolerateRefusals(slices.Concat(e.deleteObjects(ctx, obsolete), e.deleteLeftoverHooks(ctx, keep)))
}

// tolerateRefusals turns each refused deletion into a warning. As in Helm, an old object fails no upgrade.
func (e *execution) tolerateRefusals(failures []error) error {
	for _, failure := range failures {
		if outcomeOf(failure) != "" || mustStop(failure) {
			return failure
		}
		e.warn(failure.Error() + "; it stays in the cluster")
	}
	return nil
}

// conclude records how the revision has ended, and then prunes the history.
func (e *execution) conclude(ctx context.Context, failure error) error {
	if mustStop(failure) {
		return failure
	}
	if failure == nil {
		e.revision.SetStatus(record.Deployed, e.revision.Record().Message)
		e.revision.SetProgress(record.Progress{})
		e.revision.SetDeployedAt(time.Now())
	} else {
		outcome := outcomeOf(failure)
		if errors.As(failure, new(*lateError)) {
			outcome = record.TimedOut
		}
		e.revision.Fail(outcome, e.Describe(failure))
		if e.applied != nil && !e.revision.Record().Applied {
			e.revision.SetApplied(time.Time{})
		}
	}
	if err := e.store.Update(ctx, e.revision); err != nil {
		return errors.Join(failure, err)
	}
	// The revision has ended whatever becomes of this, and the next one tries again.
	if err := e.PruneHistory(ctx, e.MaxHistory); err != nil && !mustStop(err) {
		e.warn(err.Error())
	}
	return failure
}

// mustStop is true if the revision is no longer this process's to finish, so that nothing more may be written.
func mustStop(err error) bool {
	return errors.Is(err, operation.ErrHandedOver) || errors.Is(err, cluster.ErrFenced) || errors.Is(err, record.ErrChanged)
}

// outcomeOf is empty for a failure that is the chart's own.
func outcomeOf(failure error) record.Outcome {
	switch {
	case errors.Is(failure, operation.ErrInterrupted):
		return record.Interrupted
	case cluster.IsTransient(failure):
		return record.Faulted
	default:
		return ""
	}
}

func idsOf(objects []cluster.Object) map[cluster.ID]bool {
	ids := map[cluster.ID]bool{}
	for _, object := range objects {
		ids[object.ID()] = true
	}
	return ids
}
