// Apidocs prints the API reference from the generated CRDs, whose descriptions are the comments of the types.
package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/helmward/helmward/internal/crdcheck"
)

type schema = apiextensionsv1.JSONSchemaProps

func main() {
	fmt.Print("# API reference\n\n`make generate` writes this page from `api/v1`. `kubectl explain` shows the same.\n")
	for _, crd := range crdcheck.BuiltIn() {
		version := crd.Spec.Versions[0]
		root := version.Schema.OpenAPIV3Schema
		fmt.Printf("\n## %s\n\n`%s/%s`, %s scope. %s\n", crd.Spec.Names.Kind, crd.Spec.Group, version.Name,
			strings.TrimSuffix(strings.ToLower(string(crd.Spec.Scope)), "d"), oneLine(root.Description))
		for _, part := range []string{"spec", "status"} {
			fmt.Printf("\n| Field of `%s` | Type | Meaning |\n|---|---|---|\n", part)
			rows("", root.Properties[part])
		}
	}
}

func rows(prefix string, parent schema) {
	for _, name := range slices.Sorted(maps.Keys(parent.Properties)) {
		field := parent.Properties[name]
		kind := typeOf(field)
		if slices.Contains(parent.Required, name) {
			kind += ", required"
		}
		fmt.Printf("| `%s%s` | %s | %s |\n", prefix, name, kind, oneLine(field.Description))
		switch {
		case name == "conditions":
			// They are those of any Kubernetes object.
		case field.Items != nil:
			rows(prefix+name+"[].", *field.Items.Schema)
		case typeOf(field) != labelSelector:
			rows(prefix+name+".", field)
		}
	}
}

const labelSelector = "label selector"

func typeOf(field schema) string {
	_, selects := field.Properties["matchLabels"]
	switch {
	case selects:
		return labelSelector
	case field.XIntOrString:
		return "integer or string"
	case field.Items != nil:
		return "list"
	case field.AdditionalProperties != nil:
		return "map"
	default:
		return cmp.Or(field.Format, field.Type)
	}
}

func oneLine(text string) string {
	return strings.ReplaceAll(strings.Join(strings.Fields(text), " "), "|", `\|`)
}
