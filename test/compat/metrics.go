package compat

import (
	"strings"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// Metrics returns Helmward's own metrics, with their types and label names, from what a process serves at /metrics.
// A metric that has labels is only there once it has a series.
func Metrics(scraped string) (Surface, error) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(scraped))
	if err != nil {
		return nil, err
	}
	var s Surface
	for name, family := range families {
		if !strings.HasPrefix(name, "helmward_") {
			continue
		}
		s.Add(Metric, name, strings.ToLower(family.GetType().String()))
		for _, series := range family.GetMetric() {
			for _, label := range series.GetLabel() {
				s.Add(Metric, name+" label "+label.GetName(), "")
			}
		}
	}
	return s, nil
}
