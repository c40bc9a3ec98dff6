package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
)

// These are the marks by which Helm tells whose an object is.
const (
	managedByLabel      = "app.kubernetes.io/managed-by"
	nameAnnotation      = "meta.helm.sh/release-name"
	namespaceAnnotation = "meta.helm.sh/release-namespace"

	// ManagedByHelm selects the objects of every Helm release.
	ManagedByHelm = managedByLabel + "=Helm"
	// hookOwnerAnnotation names the release of a hook, which Helm does not mark.
	hookOwnerAnnotation = "helmward.io/hook-of"
)

// Owner is a Helm release, as its objects name it.
type Owner struct {
	Name, Namespace string
}

func (o Owner) String() string {
	return o.Namespace + "/" + o.Name
}

// Mark gives an object of the manifest the label and the annotations that Helm does.
func (o Owner) Mark(object metav1.Object) {
	object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{managedByLabel: "Helm"}))
	object.SetAnnotations(
		labels.Merge(object.GetAnnotations(), labels.Set{nameAnnotation: o.Name, namespaceAnnotation: o.Namespace}))
}

// MarkHook says on the object of a hook whose it is.
func (o Owner) MarkHook(object metav1.Object) {
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{hookOwnerAnnotation: o.String()}))
}

// OwnerOf returns the release that a live object is marked as belonging to, as namespace/name, or "".
func OwnerOf(live metav1.Object) string {
	annotations := live.GetAnnotations()
	if name := annotations[nameAnnotation]; name != "" {
		return Owner{Name: name, Namespace: annotations[namespaceAnnotation]}.String()
	}
	return annotations[hookOwnerAnnotation]
}

// HookOwnerOf returns the release whose hook a live object is, or nil if it is not marked as a hook alone.
func HookOwnerOf(live metav1.Object) *Owner {
	namespace, name, found := strings.Cut(live.GetAnnotations()[hookOwnerAnnotation], "/")
	if !found || live.GetAnnotations()[nameAnnotation] != "" {
		return nil
	}
	return &Owner{Name: name, Namespace: namespace}
}

// IsManagedByHelm tells whether ManagedByHelm selects a live object.
func IsManagedByHelm(live metav1.Object) bool {
	return live.GetLabels()[managedByLabel] == "Helm"
}

// IsUnmarked is true of a live object that names no release.
func IsUnmarked(live metav1.Object) bool {
	return OwnerOf(live) == ""
}

// Owns tells whether a live object carries this release's marks.
func (o Owner) Owns(live metav1.Object) bool {
	return OwnerOf(live) == o.String()
}

// StillOwns is like Owns, for an object of the deployed manifest. That may have lost its marks, as to `kubectl replace`.
// It is still ours if Helm has written it, but not if someone has made it anew.
func (o Owner) StillOwns(live metav1.Object) bool {
	return o.Owns(live) || IsUnmarked(live) && WrittenByHelm(live)
}

// CheckWrite returns why this release may not change a live object, or nil.
func (o Owner) CheckWrite(live *unstructured.Unstructured, deployed bool) error {
	switch owner := OwnerOf(live); {
	case o.Owns(live), deployed && o.StillOwns(live):
		return nil
	case owner != "":
		return fmt.Errorf("it belongs to release %s; give it another name in one of the two", owner)
	case !belongsToNoRelease(live):
		return errors.New("it is a hook or a record of some Helm release, or a part of a workload; give it another name")
	case HoldsData(live.GetKind()):
		return fmt.Errorf("it belongs to no release; set spec.takeOwnership: true, or give it the annotations %s=%s and %s=%s",
			nameAnnotation, o.Name, namespaceAnnotation, o.Namespace)
	default:
		return fmt.Errorf("it belongs to no release; delete it, set spec.takeOwnership: true, "+
			"or give it the annotations %s=%s and %s=%s",
			nameAnnotation, o.Name, namespaceAnnotation, o.Namespace)
	}
}

// WrittenByHelm tells whether Helmward, Helm or another Helm operator manages a field of a live object.
func WrittenByHelm(live metav1.Object) bool {
	return slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		// The managers are helmward, helm, helm-controller and helm-operator.
		return strings.HasPrefix(entry.Manager, "helm")
	})
}
