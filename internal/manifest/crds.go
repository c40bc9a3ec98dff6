package manifest

import (
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// IsCRD is true of a CustomResourceDefinition.
func IsCRD(object *unstructured.Unstructured) bool {
	return object.GetKind() == "CustomResourceDefinition"
}

// Defined returns the kinds that the CRDs among some objects serve.
func Defined(objects []*unstructured.Unstructured) []schema.GroupVersionKind {
	var kinds []schema.GroupVersionKind
	for _, mapping := range Mappings(objects) {
		kinds = append(kinds, mapping.GroupVersionKind)
	}
	return kinds
}

// Mappings returns the resource and the scope of each kind that the CRDs among some objects serve.
func Mappings(objects []*unstructured.Unstructured) []*meta.RESTMapping {
	var mappings []*meta.RESTMapping
	for _, object := range objects {
		var crd struct {
			Spec struct {
				Group string `json:"group"`
				Names struct {
					Kind   string `json:"kind"`
					Plural string `json:"plural"`
				} `json:"names"`
				Scope    string `json:"scope"`
				Versions []struct {
					Name   string `json:"name"`
					Served bool   `json:"served"`
				} `json:"versions"`
			} `json:"spec"`
		}
		if !IsCRD(object) || runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &crd) != nil {
			continue
		}
		scope := meta.RESTScopeNamespace
		if crd.Spec.Scope == "Cluster" {
			scope = meta.RESTScopeRoot
		}
		for _, version := range crd.Spec.Versions {
			if version.Served {
				groupVersion, names := schema.GroupVersion{Group: crd.Spec.Group, Version: version.Name}, crd.Spec.Names
				mappings = append(mappings, &meta.RESTMapping{
					GroupVersionKind: groupVersion.WithKind(names.Kind), Resource: groupVersion.WithResource(names.Plural), Scope: scope,
				})
			}
		}
	}
	return mappings
}
