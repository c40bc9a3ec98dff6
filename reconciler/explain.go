package reconciler

import (
	"fmt"
	"strings"

	v1 "github.com/helmward/helmward/api/v1"
)

// maxPaths is how many changed values a message names.
const maxPaths = 10

// explain says why a revision is made. It names values by their paths alone.
func (s situation) explain(chart *wantedChart, cause v1.Cause, attempt int) string {
	last := s.history.Current().Last()
	switch {
	case last == nil || s.stored == nil:
		return fmt.Sprintf("chart %s %s", chart.name, chart.version)
	case cause == v1.CauseChartChanged:
		return s.chartChange(chart)
	case cause == v1.CauseSpecChanged:
		return s.specChange()
	case cause == v1.CauseChartAndSpecChanged:
		return s.chartChange(chart) + "; " + s.specChange()
	case cause == v1.CauseRecovery:
		return fmt.Sprintf("revision %d was cut short", last.Revision)
	case cause == v1.CauseDriftCorrection:
		return fmt.Sprintf("revision %d was made by hand", last.Revision)
	case cause == v1.CauseRetry && attempt > 1:
		return fmt.Sprintf("retry %d of chart %s %s", attempt-1, chart.name, chart.version)
	case cause == v1.CauseRetry:
		return fmt.Sprintf("the spec was edited after revision %d failed", s.history.Stamped().Revision)
	}
	parts := []string{"adopted"}
	if !s.stored.sameChart {
		parts = append(parts, s.chartChange(chart))
	}
	if len(s.stored.changed) > 0 {
		parts = append(parts, s.specChange())
	}
	if s.stored.unrendered != "" {
		parts = append(parts, s.stored.unrendered)
	}
	if !last.Succeeded() {
		parts = append(parts, fmt.Sprintf("revision %d had failed", last.Revision))
	}
	return strings.Join(parts, "; ")
}

func (s situation) chartChange(chart *wantedChart) string {
	var commit string
	if chart.revision != chart.version {
		commit = fmt.Sprintf(" at commit %.12s", chart.revision)
	}
	switch before := s.stored; {
	case before.chartName != chart.name:
		return fmt.Sprintf("chart %s %s to %s %s", before.chartName, before.chartVersion, chart.name, chart.version) + commit
	case before.chartVersion != chart.version:
		return fmt.Sprintf("chart %s to %s", before.chartVersion, chart.version) + commit
	default:
		return fmt.Sprintf("chart %s has new content", chart.version) + commit
	}
}

func (s situation) specChange() string {
	paths := s.stored.changed
	if len(paths) == 0 {
		return "redeployToken, postRenderers, commonMetadata or resetValues changed"
	}
	named := "values changed: " + strings.Join(paths[:min(len(paths), maxPaths)], ", ")
	if len(paths) > maxPaths {
		named += fmt.Sprintf(" and %d more", len(paths)-maxPaths)
	}
	return clip(named, maxMessage/2)
}
