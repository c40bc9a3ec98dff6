package webhook

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/candidate"
	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/policy"
	"github.com/helmward/helmward/internal/preflight"
	"github.com/helmward/helmward/internal/release"
)

const (
	// preflightWait is how long the dry runs are waited for, if the request has twice as long left.
	preflightWait = 8 * time.Second
	// So many requests may hold Helm's records at a time, and the last few must be of namespaces that hold none.
	readerSlots, reservedReaderSlots = 8, 4
)

// prepare makes the candidate as the identity that will deploy it, with lookup, and with a preflight if the request
// leads to a revision. It returns nil if it may not or cannot, and the candidate must be made without the cluster.
func (r review) prepare(ctx context.Context, c *content, request candidate.Request, old *v1.HelmRelease, changed change) *candidate.Candidate {
	hr := request.Release
	// A chart may hold HelmReleases, even its own. Their dry runs must not start further ones.
	mayRead := r.records != nil && !r.withholds && !r.isOwnDryRun()
	if !mayRead || request.Chart == nil || request.SkipRendering || r.deniedUnrendered(ctx, c, request) {
		return nil
	}
	if r.records.belongToOthers(hr) {
		c.hints.add(warning("spec.releaseName", "the Helm release %s exists, and is left alone until you annotate this with %s=true",
			hr.GetReleaseName(), v1.AdoptAnnotation))
		return nil
	}
	reader, closeReader, err := r.openReader(ctx, hr, old, c)
	if err != nil {
		c.hints.add(notTried(err.Error()))
		return nil
	}
	defer closeReader()
	request.PartialValues = false
	prepared, err := reader.Prepare(ctx, r.pipeline(), request, r.prepareOptions(ctx, reader, hr, c, changed))
	if err != nil {
		c.hints.add(notTried(reader.Describe(err)))
		return nil
	}
	if prepared.Obstacle != nil {
		c.hints.add(notTried(reader.Describe(prepared.Obstacle)))
	}
	if prepared.Plan != nil && len(prepared.Plan.Destructive) > 0 {
		c.destructive = warning("", "this deletes or recreates %s, with all that it holds", strings.Join(prepared.Plan.Destructive, ", "))
	}
	c.preflight = prepared.Findings
	return prepared.Candidate
}

func (r review) prepareOptions(
	ctx context.Context, reader *release.Reader, hr *v1.HelmRelease, c *content, changed change,
) release.PrepareOptions {
	options := release.PrepareOptions{StandIn: r.identity(hr) == "", PreflightTimeout: preflightWait}
	wanted := (changed.content || changed.applying) && !hr.Spec.DisablePreflight
	options.SkipPlan = !wanted || !r.records.makesRevision(ctx, reader, hr, c)
	if !options.SkipPlan {
		options.MissingNamespaces = r.missingNamespaces(ctx, hr)
	}
	if deployed := r.records.history.Current().Deployed(); deployed != nil && !hr.GetResetValues() {
		options.KeepValuesOf = deployed.Revision
	}
	return options
}

func notTried(cause string) Findings {
	return warning("", "the release was not tried against the cluster: %s", cause)
}

// deniedUnrendered is true if a policy denies the source, the chart or the spec. No identity is taken on for such a release.
func (r review) deniedUnrendered(ctx context.Context, c *content, request candidate.Request) bool {
	violations := r.policies.Judge(ctx, policy.Subject{Release: request.Release, Chart: request.Chart.Metadata()})
	return len(slices.Concat(c.violations, violations).With(v1.PolicyDeny)) > 0
}

// openReader waits for the namespace's turn if there are records to read, because those can take much memory.
func (r review) openReader(ctx context.Context, hr, old *v1.HelmRelease, c *content) (_ *release.Reader, done func(), err error) {
	if r.records.unreadable != nil {
		return nil, nil, r.records.unreadable
	}
	options := release.OptionsOf(hr)
	options.User, options.Values, options.Secrets = r.identity(hr), c.values.Map, c.values.Secrets
	if old != nil {
		options.Vouched = old.Status.Vouched
	}
	reader, err := release.OpenReader(r.settings.Cluster, options, r.records.history)
	if err != nil || r.settings.readers == nil || len(r.records.history) == 0 {
		return reader, func() {}, err
	}
	ctx, cancel := r.withTimeShare(ctx, preflightWait)
	defer cancel()
	if done, err = r.settings.readers.Acquire(ctx); err != nil {
		return nil, nil, errors.New("the webhook is busy with other releases")
	}
	return reader, done, nil
}

// identity returns the user to impersonate for a release, or "".
func (r review) identity(hr *v1.HelmRelease) string {
	if account := r.accountOf(hr); account != "" && !r.settings.OwnRights {
		return serviceaccount.MakeUsername(hr.Namespace, account)
	}
	return r.settings.ReconcilerUser
}

// isOwnDryRun is true of the request that the preflight of another release makes for a HelmRelease in its chart.
func (r review) isOwnDryRun() bool {
	return r.request.DryRun && r.request.FieldManager == cluster.FieldManager
}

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
		switch excuse := r.excuseFor(finding, hr, now, before, awaitsDependency); {
		case finding.Cause == preflight.Unserved:
			continue // The hints have it.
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
