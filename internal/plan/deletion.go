package plan

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmward/helmward/internal/cluster"
)

// HoldsData is true of the kinds whose deletion destroys data or other objects.
func HoldsData(kind string) bool {
	return slices.Contains([]string{"PersistentVolumeClaim", "PersistentVolume", "Namespace", "CustomResourceDefinition"}, kind)
}

// destroysData is also true of a StatefulSet whose deletion deletes its claims.
func destroysData(object cluster.Object) bool {
	whenDeleted, _, _ := unstructured.NestedString(object.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
	return HoldsData(object.GetKind()) || object.GetKind() == "StatefulSet" && whenDeleted == "Delete"
}

// resourcePolicyAnnotation keeps an object from being deleted.
const resourcePolicyAnnotation = "helm.sh/resource-policy"

// MayDelete tells whether an obsolete object is ours, and is not marked to be kept in the manifest or in the cluster.
// One that holds data must also have been made by the release.
func (o Owner) MayDelete(object cluster.Object, live *unstructured.Unstructured) bool {
	holdsOthersData := TakenBy(live) > 0 && HoldsData(object.GetKind())
	return o.Owns(live) && !IsKept(object, live) && !holdsOthersData
}

// IsKept is true of an object that the manifest or the cluster marks to be kept.
func IsKept(object cluster.Object, live *unstructured.Unstructured) bool {
	keeps := func(form *unstructured.Unstructured) bool {
		return strings.EqualFold(strings.TrimSpace(form.GetAnnotations()[resourcePolicyAnnotation]), "keep")
	}
	return keeps(object.Unstructured) || keeps(live) || hasArgoKeepOption(live)
}

// HasResourcePolicy is true of an object that an uninstall leaves. As in Helm, any value of the annotation does that.
func HasResourcePolicy(object cluster.Object) bool {
	_, has := object.GetAnnotations()[resourcePolicyAnnotation]
	return has
}
