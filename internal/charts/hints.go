package charts

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/helmward/helmward/internal/suggest"
)

// Metadata returns the chart's Chart.yaml, which must not be changed.
func (c *Chart) Metadata() *chart.Metadata {
	return c.loaded.Metadata
}

// Mentions tells whether a template of the chart or of a subchart matches.
func (c *Chart) Mentions(pattern *regexp.Regexp) bool {
	return mentions(c.loaded, pattern)
}

func mentions(loaded *chart.Chart, pattern *regexp.Regexp) bool {
	return slices.ContainsFunc(loaded.Templates, func(f *chart.File) bool { return pattern.Match(f.Data) }) ||
		slices.ContainsFunc(loaded.Dependencies(), func(sub *chart.Chart) bool { return mentions(sub, pattern) })
}

// Typos maps each top-level key that the chart does not know to a close one that it does.
func (c *Chart) Typos(values map[string]any) map[string]string {
	known := append(slices.Collect(maps.Keys(c.loaded.Values)), "global", "tags")
	for _, subchart := range c.loaded.Dependencies() {
		known = append(known, subchart.Name())
	}
	for _, dependency := range c.loaded.Metadata.Dependencies {
		known = append(known, dependency.Alias)
	}
	typos := map[string]string{}
	for key := range values {
		if slices.Contains(known, key) {
			continue
		}
		// A chart often uses a value for which it has no default.
		used := regexp.MustCompile(fmt.Sprintf(`\.Values(\.| "|\)\.)%s\b`, regexp.QuoteMeta(key)))
		if meant := suggest.Typo(key, known); meant != "" && !c.Mentions(used) {
			typos[key] = meant
		}
	}
	return typos
}
