package charts

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"helm.sh/helm/v3/pkg/chart"

	"github.com/helmward/helmward/internal/phrase"
)

// CheckSchemas checks merged values against the schemas of a resolved chart and of its subcharts. It stands in for
// Helm's check, which loads any file or URL that a schema names. The warnings say which of those were left unchecked.
func CheckSchemas(resolved *chart.Chart, merged map[string]any) (all []Finding, warnings []string) {
	all, warnings = checkSchemas(resolved, "", merged)
	// The validator finds them in the random order of a map.
	slices.SortFunc(all, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Message, b.Message), cmp.Compare(a.Chart, b.Chart))
	})
	return all, warnings
}

func checkSchemas(c *chart.Chart, path string, values map[string]any) (all []Finding, warnings []string) {
	if c.Schema != nil {
		outside, err := validate(c.Schema, values)
		if len(outside) > 0 {
			warnings = append(warnings, unloadedWarning(c.Name(), outside))
		}
		if failure, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
			all = findings(failure, path, values)
		} else if err != nil {
			all = []Finding{{Path: path, Message: "the schema cannot be used: " + strings.Join(strings.Fields(err.Error()), " ")}}
		}
		for i := range all {
			all[i].Chart = c.Name()
		}
	}
	for _, subchart := range c.Dependencies() {
		if own, ok := values[subchart.Name()].(map[string]any); ok {
			found, warned := checkSchemas(subchart, join(path, subchart.Name()), own)
			all, warnings = append(all, found...), append(warnings, warned...)
		}
	}
	return all, warnings
}

func unloadedWarning(chartName string, outside []string) string {
	return fmt.Sprintf("values.schema.json of %s refers to %s; nothing outside the file is loaded, "+
		"so the values are not checked against that", chartName, phrase.FirstFew(outside, 1, ", "))
}

// validate also returns the other documents that the schema refers to.
func validate(schema []byte, values map[string]any) (outside []string, err error) {
	const name = "file:///values.schema.json"
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(schema))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(nil)
	outside = dropOutsideReferences(document)
	if err := compiler.AddResource(name, document); err != nil {
		return outside, err
	}
	compiled, err := compiler.Compile(name)
	if err != nil {
		return outside, err
	}
	return outside, compiled.Validate(values)
}

// dropOutsideReferences makes a `$ref` to another document accept anything, so that a chart that points at the
// Kubernetes schemas on the web still installs. It returns those documents, sorted.
func dropOutsideReferences(document any) (outside []string) {
	bundled := []string{"", "values.schema.json"}
	eachSchema(document, func(schema map[string]any) {
		if id, ok := schema["$id"].(string); ok {
			bundled = append(bundled, strings.TrimSuffix(id, "#"))
		}
	})
	eachSchema(document, func(schema map[string]any) {
		reference, _ := schema["$ref"].(string)
		target, _, _ := strings.Cut(reference, "#")
		if !slices.ContainsFunc(bundled, func(id string) bool { return id == target || strings.HasSuffix(id, "/"+target) }) {
			delete(schema, "$ref")
			outside = append(outside, target)
		}
	})
	// Under these keywords, accepting more can mean refusing more.
	eachSchema(document, func(schema map[string]any) {
		if len(outside) == 0 {
			return
		}
		if schema["oneOf"] != nil && schema["anyOf"] == nil {
			schema["anyOf"] = schema["oneOf"]
		}
		for _, keyword := range []string{"oneOf", "not", "if", "maxContains", "unevaluatedProperties", "unevaluatedItems"} {
			delete(schema, keyword)
		}
	})
	slices.Sort(outside)
	return slices.Compact(outside)
}

// eachSchema visits a schema and those in it, but not the names or the data that it holds.
func eachSchema(node any, visit func(map[string]any)) {
	switch node := node.(type) {
	case map[string]any:
		visit(node)
		for keyword, child := range node {
			switch keyword {
			case "const", "enum", "default", "examples":
			case "properties", "patternProperties", "dependentSchemas", "dependencies", "definitions", "$defs":
				named, _ := child.(map[string]any)
				eachSchema(slices.Collect(maps.Values(named)), visit)
			default:
				eachSchema(child, visit)
			}
		}
	case []any:
		for _, child := range node {
			eachSchema(child, visit)
		}
	}
}
