package charts

import (
	"bytes"
	"fmt"
	"iter"
	"reflect"
	"regexp"
	"slices"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	values4 "helm.sh/helm/v4/pkg/chart/common/util"
	loader4 "helm.sh/helm/v4/pkg/chart/v2/loader"
	"sigs.k8s.io/yaml"

	v1 "github.com/helmward/helmward/api/v1"
)

// UseHelm4 is the way out of what only Helm 4 can do.
const UseHelm4 = "set spec.helmVersion: v4"

const valuesFileName = "values.yaml"

// Resolve returns a copy of the chart with the defaults that a version of Helm reads, and without the subcharts that
// the values switch off. It may decode YAML, so it is for a renderer only.
func (c *Chart) Resolve(helmVersion string, values map[string]any) (*chart.Chart, error) {
	copied := c.Copy()
	if helmVersion == v1.HelmV4 {
		return resolveWithHelm4(copied, values)
	}
	for each := range All(copied) {
		// A chart that Helm 4 had to load has no defaults yet.
		if text, exists := valuesFile(each); exists && each.Values == nil {
			if err := yaml.Unmarshal(text, &each.Values); err != nil {
				return nil, fmt.Errorf("cannot load values.yaml of %s: %w; Helm 4 can, so %s", each.Name(), err, UseHelm4)
			}
		}
	}
	if err := checkGlobals(copied, values); err != nil {
		return nil, fmt.Errorf("resolving subcharts: %w", err)
	}
	if err := chartutil.ProcessDependenciesWithMerge(copied, values); err != nil {
		return nil, fmt.Errorf("resolving subcharts: %w", err)
	}
	return copied, nil
}

// Coalesce returns the values over the defaults of a resolved chart, as a version of Helm merges them.
func Coalesce(helmVersion string, resolved *chart.Chart, values map[string]any) (map[string]any, error) {
	if helmVersion != v1.HelmV4 {
		return chartutil.CoalesceValues(resolved, values)
	}
	converted, err := ToHelm4(resolved)
	if err != nil {
		return nil, err
	}
	return values4.CoalesceValues(converted, values)
}

// All yields a chart and its subcharts at every level.
func All(root *chart.Chart) iter.Seq[*chart.Chart] {
	return func(yield func(*chart.Chart) bool) {
		for queue := []*chart.Chart{root}; len(queue) > 0 && yield(queue[0]); {
			queue = append(queue[1:], queue[0].Dependencies()...)
		}
	}
}

// valuesFile returns the text of a chart's own values.yaml. If an archive has it twice, the later one counts.
func valuesFile(c *chart.Chart) (text []byte, exists bool) {
	for _, file := range slices.Backward(c.Raw) {
		if file.Name == valuesFileName {
			return file.Data, true
		}
	}
	return nil, false
}

// UnreadDocuments warns of each values.yaml in a resolved chart that says more than its first document, which is all
// that Helm 3 reads.
func UnreadDocuments(resolved *chart.Chart) (warnings []string) {
	for each := range All(resolved) {
		if text, _ := valuesFile(each); hasLaterDocuments(text) {
			warnings = append(warnings, fmt.Sprintf(
				"values.yaml of %s has several documents, and Helm 3 reads only the first; to merge them, %s",
				each.Name(), UseHelm4))
		}
	}
	return warnings
}

var notComment = regexp.MustCompile(`(?m)^[ \t]*[^#\s]`)

func hasLaterDocuments(text []byte) bool {
	// Many files begin with comments and a separator, and need not be decoded.
	start := notComment.FindIndex(text)
	if start == nil || !bytes.Contains(text[start[0]:], []byte("\n---")) {
		return false
	}
	var first map[string]any
	firstErr := yaml.Unmarshal(text, &first)
	merged, mergedErr := loader4.LoadValues(bytes.NewReader(text))
	return firstErr == nil && mergedErr == nil && len(merged) > 0 && !reflect.DeepEqual(first, merged)
}
