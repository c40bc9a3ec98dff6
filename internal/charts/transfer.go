package charts

import (
	"encoding/json"

	"helm.sh/helm/v3/pkg/chart"
)

// tree is a chart with its subcharts, which Helm's own JSON leaves out.
type tree struct {
	Chart     *chart.Chart
	Subcharts []tree
	// Raw has values.yaml alone, as each version of Helm reads that in its own way.
	Raw []*chart.File
}

func treeOf(loaded *chart.Chart) tree {
	t := tree{Chart: loaded}
	if text, exists := valuesFile(loaded); exists {
		t.Raw = []*chart.File{{Name: valuesFileName, Data: text}}
	}
	for _, subchart := range loaded.Dependencies() {
		t.Subcharts = append(t.Subcharts, treeOf(subchart))
	}
	return t
}

func (t tree) join() *chart.Chart {
	t.Chart.Raw = t.Raw
	for _, subchart := range t.Subcharts {
		t.Chart.AddDependency(subchart.join())
	}
	return t.Chart
}

// Encode writes what another process needs to render the chart.
func (c *Chart) Encode() ([]byte, error) {
	return json.Marshal(treeOf(c.loaded))
}

// Decode reads what Encode wrote. The result has no digest, and no raw files but values.yaml.
func Decode(encoded []byte) (*Chart, error) {
	var t tree
	if err := json.Unmarshal(encoded, &t); err != nil {
		return nil, err
	}
	return &Chart{Name: t.Chart.Name(), Version: t.Chart.Metadata.Version, loaded: t.join()}, nil
}

// Stored returns the chart as a revision records it: with the metadata and defaults that rendering came to, and
// without subcharts. Nil defaults are the chart's own.
func (c *Chart) Stored(metadata *chart.Metadata, defaults map[string]any) *chart.Chart {
	if defaults == nil {
		defaults = c.loaded.Values
	}
	return &chart.Chart{Metadata: metadata, Values: defaults, Lock: c.loaded.Lock, Templates: c.loaded.Templates, Schema: c.loaded.Schema, Files: c.loaded.Files}
}
