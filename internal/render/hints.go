package render

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/charts"
)

var undefinedFunction = regexp.MustCompile(`function "(\w+)" not defined`)

// helm4FunctionHint returns what to add to a failure of Helm 3 for want of a function that Helm 4 has, or "".
func helm4FunctionHint(message string) string {
	match := undefinedFunction.FindStringSubmatch(message)
	if match == nil {
		return ""
	}
	// Helm does not export its functions, but it parses a template only if it has all that are named there.
	probe := &chart.Chart{
		Metadata:  &chart.Metadata{Name: "probe"},
		Templates: []*chart.File{{Name: "templates/_probe", Data: []byte("{{ " + match[1] + " }}")}},
	}
	if _, err := (helm4{}).render(probe, nil, &clusterView{}); err != nil {
		return ""
	}
	return "; only Helm 4 has it, so " + charts.UseHelm4
}

// printedNulls warns if a template has printed a null default, which Helm 4 would have removed. A chart may well hold
// the text <nil> for other reasons, so only a rendering by Helm 4 can tell.
func (r *rendering) printedNulls(left allowance) []string {
	const printed = "<nil>"
	var suspects []string
	for _, name := range slices.Sorted(maps.Keys(r.files)) {
		if strings.Contains(r.files[name], printed) {
			suspects = append(suspects, name)
		}
	}
	if len(suspects) == 0 || !hasNull(r.values) || !left.coversAnother() {
		return nil
	}
	job := r.job
	job.HelmVersion, job.SkipSchemas = v1.HelmV4, true
	other := newRendering(job)
	if _, failed := other.runTemplates(); failed != nil {
		return nil
	}
	for _, name := range suspects {
		if strings.Count(other.files[name], printed) < strings.Count(r.files[name], printed) {
			return []string{fmt.Sprintf("%s prints %s for a default that is null; Helm 4 removes such defaults, so %s",
				name, printed, charts.UseHelm4)}
		}
	}
	return nil
}

func hasNull(values map[string]any) bool {
	for _, value := range values {
		if table, isTable := value.(map[string]any); value == nil || isTable && hasNull(table) {
			return true
		}
	}
	return false
}
