package reconciler

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/internal/helm"
	"github.com/helmward/helmward/internal/source"
)

// wantedChart is the chart that a release should have.
type wantedChart struct {
	name, version, digest, revision string
	// content is nil if the chart is that of a revision, and can no longer be had.
	content *charts.Chart
	// withdrawn, unless empty, says that the source has taken this chart back.
	withdrawn string
}

// chooseChart returns what the source offers, unless there is a reason to stay with the chart of a revision. It
// returns nil if there is neither.
func chooseChart(release *v1.HelmRelease, seen observation) *wantedChart {
	answer := seen.source
	if kept, withdrawn := keptChart(release, seen.history, answer); kept != nil {
		chart := &wantedChart{name: kept.ChartName, version: kept.ChartVersion, digest: kept.ChartDigest, revision: kept.SourceRevision, withdrawn: withdrawn}
		for _, candidate := range []*charts.Chart{answer.Chart, answer.remembered} {
			if candidate != nil && candidate.Digest == kept.ChartDigest {
				chart.content = candidate
			}
		}
		return chart
	}
	// A doubtful answer is taken only for a version that the spec has moved to.
	if offered := answer.Chart; offered != nil && (!answer.doubtful || release.Spec.Chart.Name != "" || seen.history.Last() == nil) {
		return &wantedChart{name: offered.Name, version: offered.Version, digest: offered.Digest, revision: answer.Revision, content: offered}
	}
	return nil
}

// keptChart returns the revision whose chart stays: while the source does not answer, and once it has withdrawn it.
func keptChart(release *v1.HelmRelease, history helm.History, answer sourceAnswer) (kept *helm.Record, withdrawn string) {
	deployed, tried := deployedOf(release, history), triedOf(release, history)
	switch {
	case answer.current():
		if deployed == nil || answer.moved || !isWithdrawn(release, deployed, answer) {
			return nil, ""
		}
		return deployed, fmt.Sprintf("the source no longer offers %s %s, which stays; to leave it, set spec.chart.version to another",
			deployed.ChartName, deployed.ChartVersion)
	case answer.first:
		return nil, ""
	case deployed != nil && history.Stamped().Succeeded() && wasReadyWith(release, deployed):
		// A kill can leave a Ready status that knows nothing of a later revision.
		return deployed, ""
	case tried != nil && allows(release, tried):
		return tried, ""
	case deployed != nil && allows(release, deployed):
		return deployed, ""
	default:
		return nil, ""
	}
}

func isWithdrawn(release *v1.HelmRelease, deployed *helm.Record, answer sourceAnswer) bool {
	if answer.Chart != nil {
		return allows(release, deployed) && source.Withdrawn(release.Spec.Chart.Version, deployed.ChartVersion, answer.Chart.Version)
	}
	return allows(release, deployed) && answer.failedWith(v1.ReasonChartNotFound) && answer.problem.Field.Field == "spec.chart.version"
}

// allows tells, without the source, whether the spec can mean the chart of a revision. It cannot tell for Git.
func allows(release *v1.HelmRelease, record *helm.Record) bool {
	spec := release.Spec.Chart
	return spec.Name == record.ChartName && (spec.Digest == "" || spec.Digest == record.ChartDigest) && source.Allows(spec.Version, record.ChartVersion)
}

func wasReadyWith(release *v1.HelmRelease, deployed *helm.Record) bool {
	ready := meta.FindStatusCondition(release.Status.Conditions, v1.ConditionReady)
	return isReady(release) && ready.Reason == v1.ReasonSucceeded && release.Status.ChartDigest == deployed.ChartDigest
}
