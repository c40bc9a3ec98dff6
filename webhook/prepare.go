package webhook

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/candidate"
	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/policy"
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
// It leaves what the cluster has said in the content.
func (r review) prepare(
	ctx context.Context, c *content, request candidate.Request, old *v1.HelmRelease, changed change,
) *candidate.Candidate {
	hr := request.Release
	// A chart may hold HelmReleases, even its own. Their dry runs must not start further ones.
	mayRead := r.records != nil && !r.withholds && !r.isOwnDryRun()
	if !mayRead || request.Chart == nil || request.SkipRendering || r.deniedUnrendered(ctx, c, request) {
		return nil
	}
	if r.records.belongToOthers(hr) {
		wayOut := "annotate this with " + v1.AdoptAnnotation + "=true"
		if hr.Spec.ArgoCDApplication != nil {
			wayOut = "delete its records from before Argo CD; the status says how"
		}
		c.clusterNotes.add(warning("spec.releaseName", "the Helm release %s exists, and is left alone until you %s", hr.GetReleaseName(), wayOut))
		return nil
	}
	reader, closeReader, err := r.openReader(ctx, hr, old, c)
	if err != nil {
		c.clusterNotes.add(notTried(err.Error()))
		return nil
	}
	defer closeReader()
	request.PartialValues = false
	prepared, err := reader.Prepare(ctx, r.pipeline(), request, r.prepareOptions(ctx, reader, hr, c, changed))
	if err != nil {
		c.clusterNotes.add(notTried(reader.Describe(err)))
		return nil
	}
	if prepared.Obstacle != nil {
		c.clusterNotes.add(notTried(reader.Describe(prepared.Obstacle)))
	}
	if len(prepared.Summary.Destructive) > 0 {
		destroyed := strings.Join(prepared.Summary.Destructive, ", ")
		c.clusterNotes.add(warning("", "this deletes or recreates %s, with all that it holds", destroyed))
	}
	c.planned, c.summary = prepared.Plan != nil, prepared.Summary
	c.preflight, c.foundByLookup = prepared.Findings, prepared.FoundByLookup
	return prepared.Candidate
}

func (r review) prepareOptions(
	ctx context.Context, reader *release.Reader, hr *v1.HelmRelease, c *content, changed change,
) release.PrepareOptions {
	options := release.PrepareOptions{OtherIdentity: r.identity(hr) == "", PreflightTimeout: preflightWait}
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
func (r review) openReader(
	ctx context.Context, hr, old *v1.HelmRelease, c *content,
) (_ *release.Reader, done func(), err error) {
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
	return r.request.DryRun && slices.Contains([]string{cluster.FieldManager, cluster.ApplyManager}, r.request.FieldManager)
}
