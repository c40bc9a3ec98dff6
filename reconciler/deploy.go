package reconciler

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/helm"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/postrender"
	"github.com/helmward/helmward/internal/render"
)

// deploy installs or upgrades.
func (p *pass) deploy(ctx context.Context, next step) {
	spec, session, renderer, logDiff := p.release.Spec, p.session, p.renderer(next), p.options.LogDiffs && next.action == upgrade
	deployment := helm.Deployment{
		Mark: next.mark, CreateNamespaces: p.seen.missing, Tested: p.release.GetTest().Enable, MaxHistory: p.release.GetMaxHistory(),
		Force: spec.ForceUpgrade, UpgradeCRDs: spec.UpgradeCRDs, DisableHooks: spec.DisableHooks, IgnoreUnknownFields: spec.DisableOpenAPIValidation,
	}
	p.start(ctx, next, func(pace *helm.Pace) error {
		rendered, err := renderer(context.WithoutCancel(ctx), func() { pace.WaitFor("the chart to render") })
		if err != nil {
			return err
		}
		if logDiff {
			diff, err := session.Diff(rendered)
			if err != nil {
				return err
			}
			log.FromContext(ctx).Info("Upgrading", "diff", diff)
		}
		return session.Deploy(rendered, deployment, pace)
	})
}

// renderer returns a function that may outlive the pass. What the policies judge is the very rendering that it returns.
func (p *pass) renderer(next step) func(ctx context.Context, slow func()) (*helm.Rendered, error) {
	release, session, policies := p.release.DeepCopy(), p.session, p.gate.Set
	rendering := helm.Rendering{Pool: p.pool, Install: next.action == install, ReuseValuesOf: p.situation().reusedRevision(next), Job: render.Job{
		Chart: next.chart.content, Values: p.seen.values.Map, Steps: postrender.Of(release),
		WithCRDs: inputs.AppliesCRDs(release, next.action == install), Unread: len(policies) == 0 && !p.previewing && !p.options.LogDiffs,
	}}
	return func(ctx context.Context, slow func()) (*helm.Rendered, error) {
		rendering.Job.Slow = slow
		rendered, err := session.Render(rendering)
		if err != nil {
			return nil, err
		}
		rendered.Subject.Release = release
		if found := policies.Judge(ctx, rendered.Subject); len(found.With(v1.PolicyDeny)) > 0 {
			return nil, found
		}
		return rendered, nil
	}
}

// reusedRevision returns the revision whose values an upgrade keeps, or 0.
func (s situation) reusedRevision(next step) int {
	switch {
	case s.GetResetValues() || next.action != upgrade:
		return 0
	case next.mark.Cause == v1.CauseDriftCorrection:
		return deployedOf(s.HelmRelease, s.history).Revision
	default:
		return s.history.Current().Deployed().Revision
	}
}

func (p *pass) rollBack(ctx context.Context, next step) {
	settings, session := p.release.GetRollback(), p.session
	back := helm.Rollback{
		Mark: next.mark, MaxHistory: p.release.GetMaxHistory(), Force: settings.Force, Recreate: settings.Recreate, DisableHooks: settings.DisableHooks,
	}
	p.start(ctx, next, func(pace *helm.Pace) error { return session.Rollback(back, pace) })
}

func (p *pass) test(ctx context.Context, next step) {
	settings, session := p.release.GetTest(), p.session
	tests := helm.Tests{Mark: next.mark, IgnoreFailures: settings.IgnoreFailures, Cleanup: settings.GetCleanup()}
	p.start(ctx, next, func(pace *helm.Pace) error { return session.Test(tests, pace) })
}
