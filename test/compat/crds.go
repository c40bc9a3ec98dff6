package compat

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

// CRDs returns the names, the fields and the enum values of the CRDs of the checkout at root.
func CRDs(root string) (Surface, error) {
	paths, err := filepath.Glob(filepath.Join(root, "config", "crd", "helmward.io_*.yaml"))
	if err != nil {
		return nil, err
	}
	var s Surface
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		var crd apiextensionsv1.CustomResourceDefinition
		if err := yaml.Unmarshal(content, &crd); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		s.addCRD(&crd)
	}
	return s, nil
}

func (s *Surface) addCRD(crd *apiextensionsv1.CustomResourceDefinition) {
	names := crd.Spec.Names
	s.Add(CRD, names.Kind, fmt.Sprintf("%s, %s", crd.Name, crd.Spec.Scope))
	for _, name := range names.ShortNames {
		s.Add(CRD, names.Kind+" short name "+name, "")
	}
	for _, name := range names.Categories {
		s.Add(CRD, names.Kind+" category "+name, "")
	}
	for _, version := range crd.Spec.Versions {
		if !version.Served {
			continue
		}
		prefix := names.Kind + "/" + version.Name + " "
		if version.Subresources != nil && version.Subresources.Status != nil {
			s.Add(CRD, prefix+"subresource status", "")
		}
		for name, field := range version.Schema.OpenAPIV3Schema.Properties {
			s.addCRDField(prefix+"."+name, &field)
		}
	}
}

func (s *Surface) addCRDField(path string, schema *apiextensionsv1.JSONSchemaProps) {
	s.Add(CRD, path, schemaType(schema))
	for _, value := range schema.Enum {
		s.Add(CRD, path+"="+string(value.Raw), "")
	}
	for name, field := range schema.Properties {
		s.addCRDField(path+"."+name, &field)
	}
	if schema.Items != nil && schema.Items.Schema != nil {
		s.addCRDField(path+"[]", schema.Items.Schema)
	}
	if schema.AdditionalProperties != nil && schema.AdditionalProperties.Schema != nil {
		s.addCRDField(path+".*", schema.AdditionalProperties.Schema)
	}
}

// schemaType counts being an enum as part of the type, as a field that becomes one refuses values that it took.
func schemaType(schema *apiextensionsv1.JSONSchemaProps) string {
	words := []string{schema.Type, schema.Format}
	if schema.XIntOrString {
		words = append(words, "int-or-string")
	}
	if schema.XPreserveUnknownFields != nil && *schema.XPreserveUnknownFields {
		words = append(words, "free-form")
	}
	if len(schema.Enum) > 0 {
		words = append(words, "enum")
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}
