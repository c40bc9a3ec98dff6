package webhook

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/policy"
	"github.com/helmward/helmward/internal/source"
)

// content is what comes of gathering a release's chart and values, and of making a candidate of them.
type content struct {
	chart        source.Resolved
	chartProblem *inputs.Problem
	values       inputs.Values
	// problems are those of the values and of rendering.
	problems []inputs.Problem
	// excuse, unless empty, says why what was rendered here may not be what gets deployed.
	excuse string
	// usedLookup is true if the chart has called lookup.
	usedLookup bool
	// overLimit is true if rendering took too much to be done again for this request.
	overLimit  bool
	hints      Findings
	violations policy.Violations
}

func (c *content) fails() bool {
	return len(c.problems) > 0 && c.excuse == "" || len(c.violations.With(v1.PolicyDeny)) > 0
}

// gather resolves the inputs. It fetches nothing that a policy denies.
func (r review) gather(ctx context.Context, release *v1.HelmRelease, newChart, withChart bool) *content {
	c, gate := &content{}, &policy.Gate{Set: r.policies}
	resolver := r.settings.Inputs.Permitting(gate.Permit)
	if withChart {
		c.chart, c.chartProblem = r.fetchChart(ctx, resolver, release, newChart)
	}
	c.values, c.problems = r.composeValues(ctx, resolver, release, c.chart)
	c.violations = gate.Found
	return c
}

// checkContent examines the release, and the old one too if a fault may not be new.
func (r review) checkContent(ctx context.Context, release, old *v1.HelmRelease, changed change, canRender bool) Findings {
	now, before := r.examine(ctx, release, old, changed.chart, canRender), &content{}
	// A range may have moved on, to the chart that these values are for.
	if changed.content && now.fails() && !now.overLimit && now.chart.Chart != nil && r.movedOn(ctx, release, now.chart) {
		now = r.examine(ctx, release, old, changed.chart, canRender)
	}
	problemsMayBeOld := changed.content && len(now.problems) > 0 && !now.overLimit
	violationsMayBeOld := !changed.content && len(now.violations) > 0
	if old != nil && (problemsMayBeOld || violationsMayBeOld) {
		before = r.examine(ctx, old, old, false, true)
	}
	return r.contentFindings(release, changed, now, before)
}

// contentFindings only warns of a fault that the release had before, so that it blocks no other edit. But a violation
// blocks any change of content, as the reconciler would not deploy that.
func (r review) contentFindings(release *v1.HelmRelease, changed change, now, before *content) (findings Findings) {
	if changed.chart && now.chartProblem != nil {
		findings.add(r.problemFindings(*now.chartProblem, ""))
	} else if changed.chart && now.chart.Outage != nil {
		findings.add(warning("", "checked against the source's last good answer, as %s", now.chart.Outage.Message))
	}
	if changed.content {
		findings.add(now.hints)
		for _, problem := range now.problems {
			excuse := now.excuse
			if slices.ContainsFunc(before.problems, func(other inputs.Problem) bool { return sameProblem(problem, other) }) {
				excuse = "it was so before this change"
			}
			findings.add(r.problemFindings(problem, excuse))
		}
	}
	for _, violation := range now.violations {
		isOld := !changed.content && slices.Contains(before.violations, violation)
		mayBeMended := violation.OfContent && r.batchMayChange(release)
		if now.usedLookup && violation.OfContent && violation.Field == "spec.chart" {
			violation.Message += " (as rendered with lookup finding nothing)"
		}
		findings.add(violationFindings(violation, isOld || mayBeMended))
	}
	return findings
}

// sameProblem does not compare the path of a reference, which may have moved in its list.
func sameProblem(a, b inputs.Problem) bool {
	return a.Field.ErrorBody() == b.Field.ErrorBody() && (a.Reason != reasonRendering || a.Field.Field == b.Field.Field)
}

// violationFindings follows the policy's action. A violation that is excused refuses nothing.
func violationFindings(violation policy.Violation, isExcused bool) Findings {
	switch {
	case violation.Action == v1.PolicyAudit:
		return Findings{}
	case violation.Action == v1.PolicyWarn || isExcused:
		return warning("", "%s", violation)
	default:
		return Findings{
			Errors: field.ErrorList{field.Forbidden(field.NewPath(violation.Field), violation.String())},
			denied: true,
		}
	}
}

// problemFindings makes a problem a refusal, or a warning where there is an excuse or a refusal would leave a cluster stuck.
func (r review) problemFindings(problem inputs.Problem, excuse string) Findings {
	unanswered := problem.Reason == v1.ReasonSourceUnreachable || problem.Reason == v1.ReasonProgressing
	switch {
	case problem.Reason == v1.ReasonPolicyViolated:
		return Findings{} // It is among the violations.
	case excuse != "":
		return excused(problem.Field, "admitted, as "+excuse)
	case problem.Reason == v1.ReasonReferenceNotFound && r.inBatch():
		return excused(problem.Field, "the real write is refused if it is still missing")
	case unanswered && r.settings.AdmitUnreachable:
		return excused(problem.Field, "admitted unchecked")
	case !unanswered:
		return refusal(problem.Field)
	}
	err := *problem.Field
	if problem.Reason == v1.ReasonProgressing {
		err.Detail += "; that goes on in the background, so apply again in a moment"
	}
	return Findings{Errors: field.ErrorList{&err}, Unanswered: 1}
}

// inBatch is true of the dry run that a GitOps engine makes of a whole batch, before it applies any of it.
func (r review) inBatch() bool {
	return r.request.DryRun && slices.Contains(r.settings.GitOpsFieldManagers, r.request.FieldManager)
}

// batchMayChange is true if that batch may yet change the release's values.
func (r review) batchMayChange(release *v1.HelmRelease) bool {
	return r.inBatch() && len(inputs.References(release)) > 0 &&
		len(release.Spec.ValuesFrom)+len(release.Spec.ValueFileSecrets) > 0
}
