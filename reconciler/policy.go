package reconciler

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/decide"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/policy"
	"github.com/helmward/helmward/internal/record"
)

const maxViolations = 20

// audit is what the policies say of a stored revision. It stands for as long as its key does.
type audit struct {
	// key is empty if the revision could not be read.
	key        string
	violations policy.Violations
}

// audit judges a stored revision, which a policy may have come after. With no revision, it judges the spec alone.
func (p *pass) audit(ctx context.Context, stored record.Record, last audit) audit {
	policies, hr := p.policyCheck.Set, p.facts.HelmRelease
	key := fmt.Sprint(policies.Version(), hr.Generation, hr.Labels, hr.Annotations, stored.UID)
	if last.key == key {
		return last
	}
	var subject policy.Subject
	switch {
	case stored.Revision == 0:
	case stored.Marked && stored.ChartVersion != "" && !policies.NeedsContent():
		subject.Chart = &chart.Metadata{Name: stored.ChartName, Version: stored.ChartVersion}
	default:
		session, err := p.openOwnSession()
		if err == nil {
			subject, err = session.Subject(ctx, stored.Revision)
		}
		if err != nil {
			log.FromContext(ctx).Error(err, "Cannot judge a stored revision", "revision", stored.Revision)
			key = ""
		}
	}
	subject.Release = hr
	return audit{key: key, violations: policies.Judge(ctx, subject)}
}

// observeTargetPolicy finds out whether our last revision may be deployed again from its record. That can be called for
// only if it has failed, or if a person has made a revision since.
func (p *pass) observeTargetPolicy(ctx context.Context, located inputs.Chart) {
	attempt := p.facts.LastAttempt()
	if attempt == nil || attempt.Status != record.Failed && p.facts.History.Last().Marked {
		return
	}
	p.facts.LastAttemptDenied = !p.isStillVerified(ctx, located, attempt)
	if len(p.policyCheck.Set) == 0 || p.facts.LastAttemptDenied {
		return
	}
	p.state.attemptAudit = p.audit(ctx, *attempt, p.state.attemptAudit)
	denied := slices.Concat(p.policyCheck.Found, p.state.attemptAudit.violations).With(v1.PolicyDeny)
	p.facts.LastAttemptDenied = len(denied) > 0 || p.state.attemptAudit.key == ""
}

// isStillVerified tells whether the chart and the values of a revision have all signatures that are required now.
func (p *pass) isStillVerified(ctx context.Context, located inputs.Chart, of *record.Record) bool {
	f := &p.facts
	isUnsigned := func(problem inputs.Problem) bool { return problem.Reason == v1.ReasonVerificationFailed }
	switch {
	case slices.ContainsFunc(f.Problems, isUnsigned) || len(policy.Unsigned(f.Values.Breaches).With(v1.PolicyDeny)) > 0:
		return false
	case f.Source.Signatures.RefusedDigest == of.ChartDigest:
		return false
	case f.Source.Address == "":
		// The ChartSource or the keys could not be read.
		return of.SignedBy == "" && !located.NeedsSignature()
	case !located.NeedsSignature() || f.Source.Chart != nil && f.Source.Chart.Digest == of.ChartDigest:
		return true
	}
	found, _ := p.fetchEarlier(ctx, located, of, f.Source.Current())
	return found.Chart != nil
}

// auditDeployed judges what is deployed. That only reports.
func (p *pass) auditDeployed(ctx context.Context) policy.Violations {
	if len(p.policyCheck.Set) == 0 || p.facts.Deleting() {
		return nil
	}
	var deployed record.Record
	if last := p.facts.History.Current().Deployed(); last != nil && p.facts.Owned() {
		deployed = *last
	}
	p.state.deployedAudit = p.audit(ctx, deployed, p.state.deployedAudit)
	return p.state.deployedAudit.violations
}

// ignoredGatesOf begins the message of each violation by a revision that did not wait for a gate.
func ignoredGatesOf(revision int) string {
	return fmt.Sprintf("gates: revision %d did not wait, although ", revision)
}

func (p *pass) noteIgnoredGates(next decide.Decision, revision int) {
	p.state.ignoredGates = nil
	for _, violation := range next.IgnoredGates {
		violation.Message = ignoredGatesOf(revision) + violation.Message
		p.state.ignoredGates = append(p.state.ignoredGates, violation)
	}
}

// ignoredGates returns those violations of the last attempt whose policies still only report. They are about one moment,
// and so cannot be found again: the status keeps them.
func (p *pass) ignoredGates() (found policy.Violations) {
	attempt := p.facts.LastAttempt()
	for _, violation := range slices.Concat(p.state.ignoredGates, p.facts.Status.Violations) {
		stillReports := func(rules gates.Rules) bool {
			return rules.Policy == violation.Policy && rules.Action == violation.Action
		}
		if attempt != nil && strings.HasPrefix(violation.Message, ignoredGatesOf(attempt.Revision)) &&
			slices.ContainsFunc(p.policyCheck.Gates(), stillReports) {
			found = append(found, policy.Violation{Violation: violation})
		}
	}
	return found
}

// violations are those of a change that is refused, of the sources, and of what is deployed.
func (p *pass) violations(ctx context.Context, next decide.Decision) []v1.Violation {
	answer, unsigned := p.facts.Source, policy.Unsigned(p.facts.Values.Breaches)
	// The lower version that a withdrawal leaves is not taken.
	if isWithdrawn := answer.Current() && p.facts.Kept() != nil; !isWithdrawn {
		unsigned = slices.Concat(policy.Unsigned(answer.Taken().Signatures.Breaches), unsigned)
	}
	if answer.Deployed != nil {
		unsigned = slices.Concat(unsigned, policy.Unsigned(answer.Deployed.Breaches))
	}
	all := slices.Concat(p.policyCheck.Found, unsigned, p.auditDeployed(ctx), p.ignoredGates())
	if next.Waiting != nil {
		all = slices.Concat(next.Waiting.Denied, all)
	}
	// The first violation of each policy comes before all others, so that no policy's status misses this release.
	var first, rest []v1.Violation
	for _, violation := range all {
		violation.Message = decide.Clip(violation.Message, maxEvent)
		if !slices.ContainsFunc(first, func(v v1.Violation) bool { return v.Policy == violation.Policy }) {
			first = append(first, violation.Violation)
		} else if !slices.Contains(first, violation.Violation) && !slices.Contains(rest, violation.Violation) {
			rest = append(rest, violation.Violation)
		}
	}
	return slices.Concat(first, rest)[:min(len(first)+len(rest), max(len(first), maxViolations))]
}
