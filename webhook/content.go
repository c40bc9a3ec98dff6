package webhook

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/plan"
	"github.com/helmward/helmward/internal/policy"
	"github.com/helmward/helmward/internal/preflight"
	"github.com/helmward/helmward/internal/source"
)

// content is what comes of gathering a release's chart and values, and of making a candidate of them.
type content struct {
	chart        source.Resolved
	chartProblem *inputs.Problem
	// newest, unless nil, is the newest chart that the spec allows. The gates in control may have chosen an earlier one.
	newest  *charts.Chart
	control gates.Control
	values  inputs.Values
	// problems are those of the values and of rendering.
	problems []inputs.Problem
	// excuse, unless empty, says why what was rendered here may not be what gets deployed.
	excuse string
	// usedLookup is true if the chart has called lookup.
	usedLookup bool
	// sawCluster is true if lookup was answered, and the values that the release keeps were read.
	sawCluster bool
	// foundByLookup is true if the chart has looked up something that exists.
	foundByLookup bool
	// preflight is what the dry runs have found.
	preflight preflight.Findings
	// planned is true if a plan was made, and summary names what that touches.
	planned bool
	summary plan.Summary
	// overLimit is true if rendering took too much to be done again for this request.
	overLimit bool
	hints     Findings
	// clusterNotes warn of what the cluster lacks or would lose, or say why it was not asked.
	clusterNotes Findings
	violations   policy.Violations
	// withheld are the objects that were not read. The chart or the values lack what is in them.
	withheld []inputs.Reference
}

func (c *content) fails() bool {
	return len(c.problems) > 0 && c.excuse == "" || len(c.violations.With(v1.PolicyDeny)) > 0 || c.isRefusedByCluster()
}

func (c *content) isRefusedByCluster() bool {
	return slices.ContainsFunc(c.preflight, preflight.Finding.Refuses)
}

// resolver fetches nothing that a policy denies, and notes in the content what it may not read.
func (r review) resolver(gate *policy.Gate, c *content) *inputs.Resolver {
	resolver := r.settings.Inputs.Permitting(gate)
	if !r.withholds {
		return resolver
	}
	return resolver.Withholding(func(object inputs.Reference) { c.withheld = append(c.withheld, object) })
}

// gather resolves the inputs.
func (r review) gather(ctx context.Context, release *v1.HelmRelease, newChart, withChart bool) *content {
	c, gate := &content{}, &policy.Gate{Set: r.policies}
	resolver := r.resolver(gate, c)
	if withChart {
		var located inputs.Chart
		if located, c.chartProblem = resolver.Locate(ctx, release); c.chartProblem == nil {
			c.chart, c.chartProblem = r.fetchChart(ctx, resolver, located, newChart)
			r.chooseChart(ctx, resolver, release, located, c)
		}
	}
	if len(c.withheld) > 0 {
		c.chartProblem = nil // It is only that the credentials are not known.
	}
	c.values, c.problems = r.composeValues(ctx, resolver, release, c.chart)
	c.problems = slices.DeleteFunc(c.problems, func(p inputs.Problem) bool { return p.Reason == inputs.ReasonWithheld })
	c.violations = slices.Concat(gate.Found, policy.Unsigned(c.chart.Signatures.Breaches, c.values.Breaches))
	return c
}

// checkContent examines the release, and the old one too if a fault may not be new.
func (r review) checkContent(ctx context.Context, release, old *v1.HelmRelease, changed change, canRender bool) Findings {
	now, before := r.examine(ctx, release, old, changed, canRender), &content{}
	// A range may have moved on, to the chart that these values are for.
	if changed.content && now.fails() && !now.overLimit && now.chart.Chart != nil && r.movedOn(ctx, release, now.chart) {
		now = r.examine(ctx, release, old, changed, canRender)
	}
	problemsMayBeOld := changed.content && len(now.problems) > 0 && !now.overLimit
	violationsMayBeOld := !changed.content && len(now.violations) > 0
	if old != nil && (problemsMayBeOld || violationsMayBeOld || now.isRefusedByCluster()) {
		// Whether a fault is old may tell something of a Secret that the update no longer names.
		earlier := r
		if !r.withholds && !slices.Equal(referencesIn(inputs.Guarded(old)), referencesIn(inputs.Guarded(release))) {
			earlier.withholds = len(r.checkAccess(ctx, inputs.Guarded(old)).Errors) > 0
		}
		before = earlier.examine(ctx, old, old, change{content: changed.content, applying: changed.applying}, true)
	}
	return r.contentFindings(ctx, release, changed, now, before)
}

// contentFindings only warns of a fault that the release had before, so that it blocks no other edit. But a violation
// blocks any change of content, as the reconciler would not deploy that.
func (r review) contentFindings(
	ctx context.Context, release *v1.HelmRelease, changed change, now, before *content,
) (findings Findings) {
	switch {
	case (changed.chart || changed.restores) && now.chartProblem != nil:
		findings.add(r.problemFindings(release, *now.chartProblem, ""))
	case changed.chart && now.chart.Outage != nil:
		findings.add(warning("", "checked against the source's last good answer, as %s", now.chart.Outage.Message))
	case changed.content && now.chartProblem != nil && now.chartProblem.Reason == v1.ReasonVerificationFailed:
		findings.add(excused(now.chartProblem.Field, "this change is not deployed until that is mended"))
	}
	if now.usedLookup && !now.sawCluster {
		findings.LookupUnanswered = true
	}
	if changed.content {
		findings.add(now.hints, unchecked(now.withheld), r.holdFindings(ctx, release, now))
		for _, problem := range now.problems {
			excuse := now.excuse
			if slices.ContainsFunc(before.problems, func(other inputs.Problem) bool { return sameProblem(problem, other) }) {
				excuse = "it was so before this change"
			}
			findings.add(r.problemFindings(release, problem, excuse))
		}
	}
	if changed.content || changed.applying {
		findings.add(now.clusterNotes, r.preflightFindings(ctx, release, now, before))
	}
	for _, violation := range now.violations {
		isOld := !changed.content && slices.Contains(before.violations, violation)
		if isOld && violation.OfContent && len(now.withheld) > 0 {
			continue // It may come only from the values that were left out.
		}
		mayBeMended := violation.OfContent && r.batchMayChange(release)
		if now.usedLookup && !now.sawCluster && violation.OfContent && violation.Field == "spec.chart" {
			violation.Message += " (as rendered with lookup finding nothing)"
		}
		findings.add(violationFindings(violation, isOld || mayBeMended))
	}
	return findings
}

// unchecked warns that some objects were not read because the caller is not trusted.
func unchecked(withheld []inputs.Reference) Findings {
	if len(withheld) == 0 {
		return Findings{}
	}
	return warning("", "%s was not read, so what needs it was not checked; the webhook cannot tell the API server from other "+
		"callers until it has --client-ca-file, or the entries for its token", withheld[0])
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
func (r review) problemFindings(release *v1.HelmRelease, problem inputs.Problem, excuse string) Findings {
	unanswered := problem.Reason == v1.ReasonSourceUnreachable || problem.IsFetching()
	switch {
	case problem.Reason == v1.ReasonPolicyViolated:
		return Findings{} // It is among the violations.
	case excuse != "":
		return excused(problem.Field, "admitted, as "+excuse)
	case problem.Reason == v1.ReasonReferenceNotFound && release.AwaitsReferences():
		return excused(problem.Field, "the release waits for it")
	case problem.Reason == v1.ReasonReferenceNotFound && r.inBatch():
		return excused(problem.Field, "the real write is refused if it is still missing")
	case unanswered && r.settings.AdmitUnreachable:
		return excused(problem.Field, "admitted unchecked")
	case !unanswered:
		return refusal(problem.Field)
	}
	err := *problem.Field
	if problem.IsFetching() {
		err.Detail += "; that goes on in the background, so apply again in a moment"
	}
	return Findings{Errors: field.ErrorList{&err}, Unanswered: 1}
}

func (r review) isFromGitOps() bool {
	return slices.Contains(r.settings.GitOpsFieldManagers, r.request.FieldManager)
}

// inBatch is true of the dry run that a GitOps engine, or a preflight, makes of a whole batch before it applies any of it.
func (r review) inBatch() bool {
	return r.request.DryRun && r.isFromGitOps() || r.isOwnDryRun()
}

// batchMayChange is true if that batch may yet change the release's values.
func (r review) batchMayChange(release *v1.HelmRelease) bool {
	return r.inBatch() && len(inputs.References(release)) > 0 &&
		len(release.Spec.ValuesFrom)+len(release.Spec.ValueFileSecrets) > 0
}
