package webhook

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/candidate"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/manifest"
	"github.com/helmward/helmward/internal/readiness"
	"github.com/helmward/helmward/internal/record"
	"github.com/helmward/helmward/internal/redact"
	"github.com/helmward/helmward/internal/render"
)

const (
	// reasonRendering is that of a problem that rendering has found.
	reasonRendering = "Rendering"
	chartField      = "spec.chart"
)

// APIs is what a cluster serves.
type APIs = candidate.APIs

// examine makes the candidate that the reconciler would.
func (r review) examine(ctx context.Context, release, old *v1.HelmRelease, changed change, canRender bool) *content {
	c := r.gather(ctx, release, changed.chart, true)
	// New content cannot be judged by a part of its values. Any other edit is judged by comparing it with the old
	// release, which lacks the same part.
	canRender = canRender && (len(c.withheld) == 0 || !changed.content)
	request := candidate.Request{
		Release: release, Chart: c.chart.Chart, Values: c.values.Map, Policies: r.policies,
		SkipRendering: len(c.problems) > 0 || !canRender, PartialValues: !release.GetResetValues() && old != nil,
		Secrets: func() redact.Secrets { return c.values.Secrets }, Since: r.request.Arrived, FindDoubt: true,
	}
	request.Revision, request.Install = nextRevision(old)
	made, err := r.makeCandidate(ctx, c, request, old, changed)
	c.violations = append(c.violations, made.Violations...)
	if request.Chart == nil || request.SkipRendering {
		return c
	}
	c.hints.add(hints(made))
	switch {
	case err != nil:
		c.hints.add(warning("", "the chart was not rendered: %v", err))
	case made.Failure != nil && made.Failure.Stage == render.Unavailable:
		c.hints.add(warning("", "the chart was not rendered, so it is checked only when it is deployed: %v", made.Failure))
	case made.Failure != nil:
		r.noteFailure(ctx, c, made, old)
	default:
		c.usedLookup = made.Rendered.UsedLookup
		if !r.awaitsDependency(ctx, release) {
			c.clusterNotes.add(unservedKinds(made))
		}
	}
	return c
}

// makeCandidate renders with the cluster at hand where it may, and otherwise with a lookup that finds nothing.
func (r review) makeCandidate(
	ctx context.Context, c *content, request candidate.Request, old *v1.HelmRelease, changed change,
) (*candidate.Candidate, error) {
	prepared := r.prepare(ctx, c, request, old, changed)
	if prepared == nil {
		return r.pipeline().Make(ctx, request)
	}
	// A rule in CEL may be about the service account, but is judged only with the rendered values. If one denies the
	// release whatever lookup finds, the answer must show nothing that was read as that account.
	mayHaveRead := prepared.Rendered == nil || prepared.Rendered.UsedLookup
	if len(prepared.Denied()) > 0 && mayHaveRead {
		withoutLookup, err := r.pipeline().Make(ctx, request)
		if len(withoutLookup.Denied()) > 0 {
			return withoutLookup, err
		}
	}
	c.sawCluster = true
	return prepared, nil
}

func (r review) pipeline() candidate.Pipeline {
	return candidate.Pipeline{Pool: r.settings.Pool, APIs: r.settings.APIs}
}

// nextRevision returns the number of the revision that would be made, and whether that would be an install.
func nextRevision(old *v1.HelmRelease) (number int, install bool) {
	if old == nil || len(old.Status.History) == 0 {
		return 1, true
	}
	deployed := func(entry v1.Revision) bool { return entry.Status == record.Deployed.String() }
	return old.Status.History[0].Revision + 1, !slices.ContainsFunc(old.Status.History, deployed)
}

// hints warn of what will not work as its author thinks, and is no reason to refuse.
func hints(made *candidate.Candidate) (findings Findings) {
	chart, secrets := made.Chart, manifest.Filter(made.Secrets(), made.Objects)
	if chart.Metadata().Deprecated {
		findings.add(warning(chartField, "%s %s is deprecated", chart.Name, chart.Version))
	}
	typos := chart.Typos(made.Values)
	for _, key := range slices.Sorted(maps.Keys(typos)) {
		findings.add(
			warning("spec.values."+secrets.From(key), "the chart has no such value; did you mean %s?", secrets.From(typos[key])))
	}
	if made.Rendered == nil {
		return findings
	}
	readiness.MisspelledKinds(healthChecksPath, made.Release.Spec.HealthCheckExprs, made.Objects, func(path *field.Path, message string) {
		findings.add(warning(path.String(), "%s", secrets.From(message)))
	})
	for _, message := range slices.Concat(made.Rendered.BrokenHooks, made.Rendered.Warnings) {
		findings.add(warning(chartField, "%s", secrets.From(message)))
	}
	return findings
}

// unservedKinds warns of each kind that neither the cluster nor the chart defines.
func unservedKinds(made *candidate.Candidate) (findings Findings) {
	if len(made.Unserved) == 0 {
		return Findings{}
	}
	known, secrets := manifest.Defined(made.Objects), manifest.Filter(made.Secrets(), made.Objects)
	for _, object := range made.Unserved {
		if kind := object.GroupVersionKind(); !slices.Contains(known, kind) {
			known = append(known, kind)
			message := fmt.Sprintf("the cluster does not serve %s in %s, so %s cannot be created until it does",
				kind.Kind, object.GetAPIVersion(), manifest.Name(object))
			findings.add(warning(chartField, "%s", secrets.From(message)))
		}
	}
	return findings
}

// noteFailure adds a failure to render to the content, with any reason why it may not happen at deployment.
func (r review) noteFailure(ctx context.Context, c *content, made *candidate.Candidate, old *v1.HelmRelease) {
	release, failed := made.Release, made.Failure
	switch {
	case failed.Stage == render.Limit:
		c.overLimit = true
	case failed.Stage == render.KubeVersion:
	case !c.sawCluster && !release.GetResetValues() && (old != nil || release.Annotations[v1.AdoptAnnotation] == "true"):
		c.excuse = "the deployed values, which resetValues: false keeps, are not known here"
	case c.foundByLookup && r.awaitsDependency(ctx, release):
		c.excuse = "a dependency may yet change what the chart has looked up"
	case r.batchMayChange(release):
		c.excuse = "this batch may change its values; the real write is checked again"
	}
	c.excuse = made.Secrets().From(cmp.Or(c.excuse, failed.Doubt))
	for _, err := range failed.Fields(made.Chart, made.Secrets()) {
		c.problems = append(c.problems, inputs.Problem{Reason: reasonRendering, Field: err})
	}
}
