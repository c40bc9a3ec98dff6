package reconciler

import (
	"context"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/helm"
	"github.com/helmward/helmward/internal/postrender"
)

// deploy installs or upgrades.
func (p *pass) deploy(ctx context.Context, next step) {
	spec, session := p.release.Spec, p.session
	deployment := helm.Deployment{
		Chart: next.chart.content, Values: p.seen.values.Map, Mark: next.mark, Install: next.action == install,
		CreateNamespaces:    p.seen.missing,
		MaxHistory:          p.release.GetMaxHistory(),
		PostRender:          postrender.Of(p.release),
		Tested:              p.release.GetTest().Enable,
		Force:               spec.ForceUpgrade,
		SkipCRDs:            spec.SkipCRDs,
		UpgradeCRDs:         spec.UpgradeCRDs,
		DisableHooks:        spec.DisableHooks,
		IgnoreUnknownFields: spec.DisableOpenAPIValidation,
	}
	if !p.release.GetResetValues() && next.action == upgrade {
		base := p.seen.history.Current().Deployed()
		if next.mark.Cause == v1.CauseDriftCorrection {
			base = deployedOf(p.release, p.seen.history)
		}
		deployment.ReuseValuesOf = base.Revision
	}
	p.start(ctx, next, func(pace *helm.Pace) error { return session.Deploy(deployment, pace) })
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
