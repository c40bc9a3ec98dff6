package plan

import (
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmward/helmward/internal/cluster"
)

// takenAnnotation has the number of the revision that took an object over.
const takenAnnotation = "helmward.io/taken-over-by"

// BelongsToNoRelease is true of an object that takeOwnership may take. Helm does not mark its hooks, its records or the
// pods of a workload with their release, but they may belong to one all the same.
func BelongsToNoRelease(live *unstructured.Unstructured) bool {
	isRecord := live.GetKind() == "Secret" && live.Object["type"] == "helm.sh/release.v1"
	controller := metav1.GetControllerOf(live)
	isOfWorkload := controller != nil &&
		(strings.HasPrefix(controller.APIVersion, "apps/") || strings.HasPrefix(controller.APIVersion, "batch/"))
	return IsUnmarked(live) && !IsHook(live) && !isRecord && !isOfWorkload
}

// TakesOver is true of an item that takeOwnership alone lets the release write.
func (o Owner) TakesOver(item Item) bool {
	return o.CheckItem(item, false) != nil && o.CheckItem(item, true) == nil
}

// TakenBy returns the revision that took a live object over, or 0 if the release made it.
func TakenBy(live *unstructured.Unstructured) int {
	revision, _ := strconv.Atoi(live.GetAnnotations()[takenAnnotation])
	return revision
}

// TakeoverNote is the change to an object's metadata that says which revision takes it over.
func TakeoverNote(revision int) cluster.MetadataChange {
	return cluster.MetadataChange{Annotations: map[string]*string{takenAnnotation: new(strconv.Itoa(revision))}}
}

// Unmarking is the change to an object's metadata that makes it nobody's again.
func Unmarking() cluster.MetadataChange {
	return cluster.MetadataChange{
		Labels:      map[string]*string{managedByLabel: nil},
		Annotations: map[string]*string{takenAnnotation: nil, nameAnnotation: nil, namespaceAnnotation: nil},
	}
}
