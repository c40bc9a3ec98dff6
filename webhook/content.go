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

// content is what comes of gathering a release's chart and values, rendering them, and judging the result.
type content struct {
	chart        source.Resolved
	chartProblem *inputs.Problem
	values       inputs.Values
	// problems are those of the values and of rendering.
	problems []inputs.Problem
	// doubt, unless empty, says why what was rendered here may not be what gets deployed.
	doubt string
	// looked is true if the chart has called lookup.
	looked     bool
	hints      []string
	violations policy.Violations
}

func (c *content) fails() bool {
	return len(c.problems) > 0 && c.doubt == "" || len(c.violations.With(v1.PolicyDeny)) > 0
}

// gather fetches nothing that a policy denies.
func (r *review) gather(ctx context.Context, release *v1.HelmRelease, newChart, withChart bool) *content {
	c, gate := &content{}, &policy.Gate{Set: r.policies}
	resolver := r.Inputs.Permitting(gate.Permit)
	if withChart {
		c.chart, c.chartProblem = r.fetchChart(ctx, resolver, release, newChart)
	}
	c.values, c.problems = r.composeValues(ctx, resolver, release, c.chart)
	c.violations = gate.Found
	return c
}

func (r *review) examine(ctx context.Context, release, old *v1.HelmRelease, newChart, canRender bool) *content {
	c := r.gather(ctx, release, newChart, true)
	subject := policy.Subject{Release: release, Secrets: c.values.Secrets}
	if c.chart.Chart != nil {
		subject.Chart = c.chart.Chart.Metadata()
		if len(c.problems) == 0 && canRender {
			r.render(ctx, release, old, c, &subject)
		}
	}
	c.violations = append(c.violations, r.policies.Judge(ctx, subject)...)
	return c
}

// checkContent only warns of a fault that the release had before, so that it blocks no other edit. A violation
// blocks any change of content, as the reconciler would not deploy that.
func (r *review) checkContent(ctx context.Context, release, old *v1.HelmRelease, changed change, canRender bool) {
	now, before := r.examine(ctx, release, old, changed.chart, canRender), &content{}
	// A range may have moved on, to the chart that these values are for.
	if changed.content && now.fails() && !r.overLimit && now.chart.Chart != nil && r.movedOn(ctx, release, now.chart) {
		now = r.examine(ctx, release, old, changed.chart, canRender)
	}
	problemsMayBeOld := changed.content && len(now.problems) > 0 && !r.overLimit
	violationsMayBeOld := !changed.content && len(now.violations) > 0
	if old != nil && (problemsMayBeOld || violationsMayBeOld) {
		before = r.examine(ctx, old, old, false, true)
	}
	if changed.chart && now.chartProblem != nil {
		r.add(*now.chartProblem, "")
	} else if changed.chart && now.chart.Outage != nil {
		r.warn("checked against the source's last good answer, as %s", now.chart.Outage.Message)
	}
	if changed.content {
		r.addProblems(now, before)
	}
	for _, violation := range now.violations {
		isOld := violationsMayBeOld && slices.Contains(before.violations, violation)
		mayBeMended := violation.OfContent && r.batchMayChange(release)
		if now.looked && violation.OfContent && violation.Field == "spec.chart" {
			violation.Message += " (as rendered with lookup finding nothing)"
		}
		r.judge(violation, isOld || mayBeMended)
	}
}

func (r *review) addProblems(now, before *content) {
	r.Warnings = append(r.Warnings, now.hints...)
	for _, problem := range now.problems {
		// The path of a reference is not compared: it may have moved in its list.
		same := func(other inputs.Problem) bool {
			return other.Field.ErrorBody() == problem.Field.ErrorBody() && (problem.Reason != reasonRendering || other.Field.Field == problem.Field.Field)
		}
		if slices.ContainsFunc(before.problems, same) {
			r.add(problem, "it was so before this change")
		} else {
			r.add(problem, now.doubt)
		}
	}
}

// judge takes in a violation. One that is excused refuses nothing.
func (r *review) judge(violation policy.Violation, excused bool) {
	switch {
	case violation.Action == v1.PolicyAudit:
	case violation.Action == v1.PolicyWarn || excused:
		r.warn("%s", violation)
	default:
		r.denied = true
		r.refuse(field.Forbidden(field.NewPath(violation.Field), violation.String()))
	}
}

// add makes a problem a refusal, or a warning where there is a doubt or a refusal would leave a cluster stuck.
func (r *review) add(problem inputs.Problem, doubt string) {
	unanswered := problem.Reason == v1.ReasonSourceUnreachable || problem.Reason == v1.ReasonProgressing
	switch {
	case problem.Reason == v1.ReasonPolicyViolated:
		// It is among the violations.
	case doubt != "":
		r.warn("%v; admitted, as %s", problem.Field, doubt)
	case problem.Reason == v1.ReasonReferenceNotFound && r.inBatch():
		r.warn("%v; the real write is refused if it is still missing", problem.Field)
	case unanswered && r.AdmitUnreachable:
		r.warn("%v; admitted unchecked", problem.Field)
	case problem.Reason == v1.ReasonProgressing:
		problem.Field.Detail += "; that goes on in the background, so apply again in a moment"
		fallthrough
	default:
		r.refuse(problem.Field)
		if unanswered {
			r.Unanswered++
		}
	}
}

// inBatch is true of the dry run that a GitOps engine makes of a whole batch, before it applies any of it.
func (r *review) inBatch() bool {
	return r.DryRun && slices.Contains(r.GitOpsFieldManagers, r.FieldManager)
}

// batchMayChange is true if that batch may yet change the release's values.
func (r *review) batchMayChange(release *v1.HelmRelease) bool {
	return r.inBatch() && len(inputs.References(release)) > 0 && len(release.Spec.ValuesFrom)+len(release.Spec.ValueFileSecrets) > 0
}
