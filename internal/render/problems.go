package render

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/internal/redact"
)

// maxFindings is how many faults against a schema are named.
const maxFindings = 20

// Fields returns a failure as errors of the HelmRelease's fields, with the secrets masked.
func (e *Error) Fields(chart *charts.Chart, secrets redact.Secrets) field.ErrorList {
	filter := redact.Filter{Secrets: secrets}
	filter.Names.AddChart(chart.Name)
	spec, message := field.NewPath("spec"), filter.From(e.Message)
	switch e.Stage {
	case Schema:
		var errs field.ErrorList
		for _, finding := range e.Findings[:min(len(e.Findings), maxFindings)] {
			errs = append(errs, schemaError(finding, secrets))
		}
		return errs
	case PostRender:
		return field.ErrorList{field.Invalid(field.NewPath(e.Field), field.OmitValueType{}, message)}
	default:
		return field.ErrorList{field.Invalid(spec.Child("chart"), chart.Name+" "+chart.Version, message)}
	}
}

func schemaError(finding charts.Finding, secrets redact.Secrets) *field.Error {
	path := field.NewPath("spec", "values")
	if finding.Path != "" {
		path = path.Child(secrets.From(finding.Path))
	}
	suffix := ", by values.schema.json of " + finding.Chart
	switch {
	case finding.Missing:
		return field.Required(path, "set it"+suffix)
	case slices.ContainsFunc(finding.Scalars, func(scalar string) bool { return slices.Contains(secrets, scalar) }):
		// The validator writes numbers and short texts in ways that redaction would miss.
		return field.Invalid(path, redact.Mask, "a value from a Secret breaks the rule "+finding.Keyword+suffix)
	case finding.Value == nil || secrets.From(strings.Join(finding.Scalars, " ")) != strings.Join(finding.Scalars, " "):
		return field.Invalid(path, field.OmitValueType{}, secrets.From(finding.Message)+suffix)
	default:
		return field.Invalid(path, finding.Value, secrets.From(finding.Message)+suffix)
	}
}
