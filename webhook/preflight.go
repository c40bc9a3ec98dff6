package webhook

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/preflight"
)

// preflightFindings refuses what the API server would, unless something that comes before the revision may mend it.
func (r review) preflightFindings(ctx context.Context, hr *v1.HelmRelease, now, before *content) (findings Findings) {
	if len(now.preflight) == 0 {
		return Findings{}
	}
	awaitsDependency := r.awaitsDependency(ctx, hr)
	lacksAccount := awaitsDependency && r.lacksAccount(ctx, hr)
	var refusals, others preflight.Findings
	for _, finding := range now.preflight {
		mayBeBrought := finding.Cause == preflight.Missing || finding.Cause == preflight.NoRights && lacksAccount
		excuse := r.excuseFor(finding, hr, now, before, awaitsDependency)
		switch {
		case finding.Cause == preflight.Unserved:
			continue // unservedKinds warns of it, also where there is no preflight.
		case awaitsDependency && mayBeBrought, finding.Cause == preflight.Missing && r.settings.OwnRights:
			continue
		case finding.HookMayMend:
			finding.Message += "; admitted, as a hook of the chart may mend that first"
		case finding.Refuses() && excuse == "":
			refusals = append(refusals, finding)
			continue
		case finding.Refuses():
			finding.Message += "; admitted, as " + excuse
		case finding.Holds():
			finding.Message += "; the release waits for that"
		}
		others = append(others, finding)
	}
	chart := now.chart.Chart
	for _, finding := range refusals.Shortened() {
		findings.add(refusal(field.Invalid(specPath.Child("chart"), chart.Name+" "+chart.Version, finding.Message)))
	}
	for _, finding := range others.Shortened() {
		findings.add(warning(chartField, "%s", finding.Message))
	}
	return findings
}

// excuseFor says why a finding may be gone by the time that the revision is made, or why it is no news. It may be "".
func (r review) excuseFor(finding preflight.Finding, hr *v1.HelmRelease, now, before *content, awaitsDependency bool) string {
	// Only other values can mend these, and a dependency or a batch may bring those.
	isOwnFault := finding.Cause == preflight.Invalid || finding.Cause == preflight.TooLarge
	hasOutsideInputs := now.usedLookup || len(hr.Spec.ValuesFrom)+len(hr.Spec.ValueFileSecrets) > 0
	switch {
	case slices.Contains(before.preflight, finding):
		return "it was so before this change"
	case len(hr.Spec.DependsOn) > 0 && (!isOwnFault || awaitsDependency && hasOutsideInputs):
		return "a dependency may mend that first; until then the release waits"
	case r.batchMayChange(hr):
		return "this batch may change its values; the real write is checked again"
	case finding.DependsOnCluster() && r.isFromGitOps():
		// Such a tool prunes only after it has applied everything, so refusing the real write would stop it for good.
		return "the rest of this batch may mend that; until then the release waits"
	case hr.Spec.Suspend && !isOwnFault:
		return "the release is suspended"
	default:
		return ""
	}
}
