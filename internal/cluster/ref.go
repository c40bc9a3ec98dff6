package cluster

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/resourceversion"
)

// JobKind is the kind of Jobs.
var JobKind = schema.GroupKind{Group: "batch", Kind: "Job"}

// Ref names an object, with the API version under which its manifest has it.
type Ref struct {
	ID
	Version string
}

// RefOf returns the Ref of an object that has been placed in its namespace.
func RefOf(object *unstructured.Unstructured) Ref {
	return Ref{ID: Object{Unstructured: object}.ID(), Version: object.GroupVersionKind().Version}
}

// GroupVersionKind returns the kind with its version.
func (r Ref) GroupVersionKind() schema.GroupVersionKind {
	return r.Kind.WithVersion(r.Version)
}

// Locate returns an object that has only what is needed to read the one that a Ref names. It returns nil if the cluster
// no longer serves the kind.
func (c *Client) Locate(ref Ref) (*Object, error) {
	named := &unstructured.Unstructured{}
	named.SetGroupVersionKind(ref.GroupVersionKind())
	named.SetName(ref.Name)
	found, err := c.ResolveStored([]*unstructured.Unstructured{named}, ref.Namespace)
	if len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

// IsOlder compares two resource versions of one kind. It is false if either is of a form that has no order.
func IsOlder(version, other string) bool {
	order, err := resourceversion.CompareResourceVersion(version, other)
	return err == nil && order < 0
}
