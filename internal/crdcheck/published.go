package crdcheck

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	v1 "github.com/helmward/helmward/api/v1"
)

// CheckPublished compares fields with the OpenAPI document, which a user who may not read CRDs may still read.
// That has no annotations, so the revision goes unchecked.
func CheckPublished(ctx context.Context, server rest.Interface) error {
	var document struct {
		Components struct {
			Schemas map[string]apiextensionsv1.JSONSchemaProps `json:"schemas"`
		} `json:"components"`
	}
	content, err := server.Get().AbsPath("/openapi/v3/apis", v1.GroupVersion.String()).SetHeader("Accept", "application/json").DoRaw(ctx)
	if err == nil {
		err = json.Unmarshal(content, &document)
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("reading the OpenAPI document of %s: %w", v1.GroupVersion, err)
	}
	var faults []string
	for _, wanted := range BuiltIn() {
		labels := strings.Split(wanted.Spec.Group, ".")
		slices.Reverse(labels)
		published, ok := document.Components.Schemas[strings.Join(append(labels, v1.GroupVersion.Version, wanted.Spec.Names.Kind), ".")]
		if !ok {
			faults = append(faults, notInstalled(wanted))
		} else if fields := missing("", wanted.Spec.Versions[0].Schema.OpenAPIV3Schema, &published); len(fields) > 0 {
			faults = append(faults, older(wanted, "it lacks "+strings.Join(fields, ", ")))
		}
	}
	return stale(faults)
}
