package manifest

import (
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmward/helmward/internal/redact"
)

// AddNames notes the kinds and the names of objects as public.
func AddNames(names *redact.Names, objects ...*unstructured.Unstructured) {
	for _, object := range objects {
		kind := object.GroupVersionKind()
		plural, singular := meta.UnsafeGuessKindToResource(kind)
		names.Add([]string{kind.Kind, singular.Resource, plural.Resource}, kind.Group, object.GetNamespace(), object.GetName())
	}
}

// Filter returns one that masks secrets, and leaves the kinds and the names of some objects readable.
func Filter(secrets redact.Secrets, objects []*unstructured.Unstructured) redact.Filter {
	filter := redact.Filter{Secrets: secrets}
	if len(secrets) > 0 {
		AddNames(&filter.Names, objects...)
	}
	return filter
}
