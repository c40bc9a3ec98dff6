package charts

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
)

// Resolve returns a copy of the chart without the subcharts that the values switch off.
func (c *Chart) Resolve(values map[string]any) (*chart.Chart, error) {
	copied := c.Copy()
	if err := chartutil.ProcessDependenciesWithMerge(copied, values); err != nil {
		return nil, fmt.Errorf("resolving subcharts: %w", err)
	}
	return copied, nil
}

// CheckSchema checks values against the schemas of a resolved chart and of its subcharts. It stands in for Helm's
// check, which loads any file or URL that a schema names.
func CheckSchema(resolved *chart.Chart, values map[string]any) error {
	merged, err := chartutil.CoalesceValues(resolved, values)
	if err != nil {
		return err
	}
	return checkSchemas(resolved, merged)
}

func checkSchemas(c *chart.Chart, values map[string]any) error {
	var failures []error
	if c.Schema != nil {
		if err := validate(c.Schema, values); err != nil {
			failures = append(failures, fmt.Errorf("values.schema.json of %s: %w", c.Name(), err))
		}
	}
	for _, subchart := range c.Dependencies() {
		if own, ok := values[subchart.Name()].(map[string]any); ok {
			failures = append(failures, checkSchemas(subchart, own))
		}
	}
	return errors.Join(failures...)
}

func validate(schema []byte, values map[string]any) error {
	const name = "file:///values.schema.json"
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(schema))
	if err != nil {
		return err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(nil)
	dropOutsideReferences(document)
	if err := compiler.AddResource(name, document); err != nil {
		return err
	}
	compiled, err := compiler.Compile(name)
	if err != nil {
		return err
	}
	if err := compiled.Validate(values); err != nil {
		if failure, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
			sortFindings(failure)
		}
		_, findings, _ := strings.Cut(err.Error(), "\n")
		return errors.New(strings.Join(strings.Fields(findings), " "))
	}
	return nil
}

// sortFindings makes the message the same each time. The validator finds them in the random order of a map.
func sortFindings(failure *jsonschema.ValidationError) {
	if extra, ok := failure.ErrorKind.(*kind.AdditionalProperties); ok {
		slices.Sort(extra.Properties)
	}
	texts := make(map[*jsonschema.ValidationError]string, len(failure.Causes))
	for _, cause := range failure.Causes {
		sortFindings(cause)
		texts[cause] = fmt.Sprint(cause.InstanceLocation, cause.SchemaURL, cause.ErrorKind)
	}
	slices.SortFunc(failure.Causes, func(a, b *jsonschema.ValidationError) int { return strings.Compare(texts[a], texts[b]) })
}

// dropOutsideReferences makes a `$ref` to another document accept anything, so that a chart that points at the
// Kubernetes schemas on the web still installs.
func dropOutsideReferences(node any) {
	switch node := node.(type) {
	case map[string]any:
		if target, ok := node["$ref"].(string); ok && !strings.HasPrefix(target, "#") {
			delete(node, "$ref")
		}
		for _, child := range node {
			dropOutsideReferences(child)
		}
	case []any:
		for _, child := range node {
			dropOutsideReferences(child)
		}
	}
}
