package webhook

import (
	"context"
	"strings"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/record"
	"github.com/helmward/helmward/internal/release"
	"github.com/helmward/helmward/internal/source"
	"github.com/helmward/helmward/internal/values"
)

// records is what Helm's storage says of a release.
type records struct {
	history record.History
	// unreadable, unless nil, is why the history is not known.
	unreadable error
}

// readRecords returns nil if there is no cluster, or if nothing may be read for this request.
func (r review) readRecords(ctx context.Context, hr *v1.HelmRelease) *records {
	if r.settings.Cluster == nil || r.withholds {
		return nil
	}
	history, err := record.List(ctx, r.settings.Cluster, hr.GetStorageNamespace(), hr.GetReleaseName())
	return &records{history: history, unreadable: err}
}

// restores is true if the records name a HelmRelease that is being created as their owner.
func (r *records) restores(hr *v1.HelmRelease) bool {
	return r != nil && r.history.OwnedBy(hr)
}

// belongToOthers is true of a Helm release that the reconciler will not touch for this HelmRelease.
func (r *records) belongToOthers(hr *v1.HelmRelease) bool {
	return len(r.history.Current()) > 0 && !r.history.OwnedBy(hr) && hr.Annotations[v1.AdoptAnnotation] != "true"
}

// makesRevision is false if the reconciler may well leave the release as it is. A dry run would then judge writes that
// are never made, such as those of a random value to an immutable field.
func (r *records) makesRevision(ctx context.Context, reader *release.Reader, hr *v1.HelmRelease, c *content) bool {
	last, chart := r.history.Current().Last(), c.chart.Chart
	if last == nil {
		return true
	}
	if r.history.OwnedBy(hr) {
		ours := r.history.Current().LastMarked()
		// Under a range, the reconciler stays with a version that the source has withdrawn.
		withdrawn := hr.Spec.Chart.Ref == "" && source.Allows(hr.Spec.Chart.Version, ours.ChartVersion) && ours.ChartName == chart.Name &&
			source.Withdrawn(hr.Spec.Chart.Version, ours.ChartVersion, chart.Version)
		same := ours.SpecHash == c.values.SpecHash && ours.ChartDigest == chart.Digest
		return !ours.Succeeded() || !same && !withdrawn
	}
	revision, err := reader.Revision(ctx, last.Revision)
	if err != nil || last.Status != record.Deployed {
		return true
	}
	wanted := c.values.Map
	if !hr.GetResetValues() {
		wanted = values.Merged(revision.Config, wanted)
	}
	// Flux adds build metadata to the version, and moves values into the chart.
	version, _, rebuilt := strings.Cut(revision.Chart.Metadata.Version, "+")
	sameVersion := strings.HasPrefix(chart.Version+"+", version+"+")
	return !sameVersion || !rebuilt && len(values.Changed(revision.Config, wanted)) > 0
}
