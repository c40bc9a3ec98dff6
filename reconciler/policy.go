package reconciler

import (
	"context"
	"fmt"
	"slices"

	"helm.sh/helm/v3/pkg/chart"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/helm"
	"github.com/helmward/helmward/internal/policy"
)

const maxViolations = 20

// audit is the judgement of what is deployed. It stands for as long as its key does.
type audit struct {
	key        string
	violations policy.Violations
}

// audit judges what is deployed, which a policy may have come after. That only reports.
func (p *pass) audit(ctx context.Context) policy.Violations {
	policies := p.gate.Set
	if len(policies) == 0 || p.situation().doomed() {
		return nil
	}
	var deployed helm.Record
	if last := p.seen.history.Current().Deployed(); last != nil && owns(p.release, p.seen.history) {
		deployed = *last
	}
	key := fmt.Sprint(policies.Version(), p.release.Generation, p.release.Labels, p.release.Annotations, deployed.UID)
	if done := p.memo.audit; done != nil && done.key == key {
		return done.violations
	}
	var subject policy.Subject
	switch {
	case deployed.Revision == 0:
	case deployed.Marked && deployed.ChartVersion != "" && !policies.NeedsContent():
		subject.Chart = &chart.Metadata{Name: deployed.ChartName, Version: deployed.ChartVersion}
	default:
		session, err := p.ownSession(ctx)
		if err == nil {
			subject, err = session.Subject(deployed.Revision)
		}
		if err != nil {
			log.FromContext(ctx).Error(err, "Cannot judge what is deployed")
			key = ""
		}
	}
	subject.Release = p.release
	p.memo.audit = &audit{key: key, violations: policies.Judge(ctx, subject)}
	return p.memo.audit.violations
}

// ownSession is for reading with the reconciler's rights, which a service account's may fall short of.
func (p *pass) ownSession(ctx context.Context) (*helm.Session, error) {
	target := p.target()
	target.User = ""
	return p.helm.Open(ctx, target, p.seen.history, p.seen.values.Map, p.seen.values.Secrets)
}

// violations are those of the sources, of what is deployed, and of a change that is held back.
func (p *pass) violations(ctx context.Context, next step) []v1.Violation {
	all := slices.Concat(p.gate.Found, p.audit(ctx))
	if next.reason == v1.ReasonPolicyViolated && p.seen.setback != nil {
		all = slices.Concat(p.seen.setback.violations, all)
	}
	// Each policy's first comes first, so that no policy's status misses this release.
	var first, rest []v1.Violation
	for _, violation := range all {
		violation.Message = clip(violation.Message, maxEvent)
		if !slices.ContainsFunc(first, func(v v1.Violation) bool { return v.Policy == violation.Policy }) {
			first = append(first, violation.Violation)
		} else if !slices.Contains(first, violation.Violation) && !slices.Contains(rest, violation.Violation) {
			rest = append(rest, violation.Violation)
		}
	}
	return slices.Concat(first, rest)[:min(len(first)+len(rest), max(len(first), maxViolations))]
}
