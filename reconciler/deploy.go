package reconciler

import (
	"context"

	"github.com/helmward/helmward/internal/helm"
)

// deploy installs or upgrades.
func (p *pass) deploy(ctx context.Context, next step) {
	spec, session := p.release.Spec, p.session
	deployment := helm.Deployment{
		Chart: next.chart.content, Values: p.seen.values.Map, Mark: next.mark, Install: next.action == install,
		CreateNamespaces:    p.seen.missing,
		MaxHistory:          p.release.GetMaxHistory(),
		ReuseValues:         !p.release.GetResetValues(),
		Force:               spec.ForceUpgrade,
		SkipCRDs:            spec.SkipCRDs,
		UpgradeCRDs:         spec.UpgradeCRDs,
		DisableHooks:        spec.DisableHooks,
		IgnoreUnknownFields: spec.DisableOpenAPIValidation,
	}
	p.start(ctx, next, func(pace *helm.Pace) error { return session.Deploy(deployment, pace) })
}
