// Schemas writes a JSON schema of each kind into a folder, under the names that kubeconform looks for.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/helmward/helmward/internal/crdcheck"
)

type schema = apiextensionsv1.JSONSchemaProps

func main() {
	for _, crd := range crdcheck.BuiltIn() {
		version := crd.Spec.Versions[0]
		root := strict(*version.Schema.OpenAPIV3Schema)
		root.Schema, root.Title = "http://json-schema.org/draft-07/schema#", crd.Spec.Names.Kind
		root.Required = append([]string{"apiVersion", "kind", "metadata"}, root.Required...)
		root.Properties["apiVersion"] = constant(crd.Spec.Group + "/" + version.Name)
		root.Properties["kind"] = constant(crd.Spec.Names.Kind)
		encoded, err := json.MarshalIndent(root, "", "  ")
		if err == nil {
			file := filepath.Join(os.Args[1], fmt.Sprintf("%s_%s.json", strings.ToLower(crd.Spec.Names.Kind), version.Name))
			err = os.WriteFile(file, append(encoded, '\n'), 0o644)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}

func constant(value string) schema {
	return schema{Type: "string", Enum: []apiextensionsv1.JSON{{Raw: fmt.Appendf(nil, "%q", value)}}}
}

// strict refuses unknown fields, as kubectl does, and drops what only the API server understands.
func strict(s schema) schema {
	s.XValidations, s.XListType, s.XListMapKeys, s.XMapType, s.Format = nil, nil, nil, nil, ""
	if len(s.Properties) > 0 && s.XPreserveUnknownFields == nil {
		s.AdditionalProperties = &apiextensionsv1.JSONSchemaPropsOrBool{Allows: false}
	}
	for name, property := range s.Properties {
		s.Properties[name] = strict(property)
	}
	if s.Items != nil {
		s.Items.Schema = new(strict(*s.Items.Schema))
	}
	return s
}
