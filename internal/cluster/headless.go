package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// endsHeadless is true if the manifest drops `clusterIP: None` from a Service. The API server would take that write, and
// keep the Service headless without a word.
func (c Change) endsHeadless(object Object) bool {
	if object.ID().Kind.String() != "Service" {
		return false
	}
	spec := func(of *unstructured.Unstructured, name string) string {
		value, _, _ := unstructured.NestedString(of.Object, "spec", name)
		return value
	}
	isHeadless := func(form *unstructured.Unstructured) bool { return spec(form, "clusterIP") == corev1.ClusterIPNone }
	wantsAddress := spec(object.Unstructured, "clusterIP") == "" &&
		spec(object.Unstructured, "type") != string(corev1.ServiceTypeExternalName)
	return wantsAddress && isHeadless(c.Live) && slices.ContainsFunc(c.Earlier, isHeadless)
}

func errStaysHeadless(object Object) error {
	immutable := field.Invalid(field.NewPath("spec", "clusterIP"), "", "field is immutable")
	return apierrors.NewInvalid(object.ID().Kind, object.GetName(), field.ErrorList{immutable})
}
