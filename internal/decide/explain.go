package decide

import (
	"fmt"
	"strings"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/fingerprint"
	"github.com/helmward/helmward/internal/phrase"
)

// maxPaths is how many changed values a message names.
const maxPaths = 10

// explain says why a revision is made. It names values by their paths alone.
func (f Facts) explain(chart *Chart, cause v1.Cause, attempt int) string {
	last := f.History.Current().Last()
	switch {
	case last == nil || f.Last == nil:
		return fmt.Sprintf("chart %s %s", chart.Name, chart.Version)
	case cause == v1.CauseChartChanged:
		return f.chartChange(chart)
	case cause == v1.CauseSpecChanged:
		return f.specChange()
	case cause == v1.CauseChartAndSpecChanged:
		return f.chartChange(chart) + "; " + f.specChange()
	case cause == v1.CauseRecovery:
		return fmt.Sprintf("revision %d was cut short", last.Revision)
	case cause == v1.CauseDriftCorrection:
		return fmt.Sprintf("revision %d was made by hand", last.Revision)
	case cause == v1.CauseRetry && attempt > 1:
		return fmt.Sprintf("retry %d of chart %s %s", attempt-1, chart.Name, chart.Version)
	case cause == v1.CauseRetry:
		return fmt.Sprintf("the spec was edited after revision %d failed", f.History.LastMarked().Revision)
	}
	parts := []string{"adopted"}
	if !f.Last.SameChart {
		parts = append(parts, f.chartChange(chart))
	}
	if len(f.Last.Changed) > 0 {
		parts = append(parts, f.specChange())
	}
	if f.Last.Unrendered != "" {
		parts = append(parts, f.Last.Unrendered)
	}
	if !last.Succeeded() {
		parts = append(parts, fmt.Sprintf("revision %d had failed", last.Revision))
	}
	return strings.Join(parts, "; ")
}

func (f Facts) chartChange(chart *Chart) string {
	var commit string
	if strings.HasPrefix(chart.Revision, "sha256:") {
		commit = fmt.Sprintf(" at manifest %.19s", chart.Revision)
	} else if chart.Revision != chart.Version {
		commit = fmt.Sprintf(" at commit %.12s", chart.Revision)
	}
	switch before := f.Last; {
	case before.ChartName != chart.Name:
		return fmt.Sprintf("chart %s %s to %s %s", before.ChartName, before.ChartVersion, chart.Name, chart.Version) + commit
	case before.ChartVersion != chart.Version:
		return fmt.Sprintf("chart %s to %s", before.ChartVersion, chart.Version) + commit
	default:
		return fmt.Sprintf("chart %s has new content", chart.Version) + commit
	}
}

func (f Facts) specChange() string {
	var parts []string
	if last := f.History.Current().Last(); last.Marked {
		if fields := fingerprint.ChangedSettings(last.Settings, f.Values.Settings); len(fields) > 0 {
			parts = append(parts, strings.Join(fields, " and ")+" changed")
		}
	}
	if paths := f.Last.Changed; len(paths) > 0 {
		parts = append(parts, Clip("values changed: "+phrase.FirstFew(paths, maxPaths, ", "), maxMessage/2))
	}
	if len(parts) == 0 {
		// The last record is from an earlier Helmward, or Helm's command line has rewritten it.
		return "redeployToken, postRenderers, commonMetadata, helmVersion or resetValues changed"
	}
	return strings.Join(parts, "; ")
}
