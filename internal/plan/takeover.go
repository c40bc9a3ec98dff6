package plan

import (
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/cluster"
)

// takenAnnotation has the number of the revision that took an object over.
const takenAnnotation = "helmward.io/taken-over-in-revision"

// belongsToNoRelease is true of an object that takeOwnership may take. Helm does not mark its hooks, its records or the
// pods of a workload with their release, but they may belong to one all the same.
func belongsToNoRelease(live *unstructured.Unstructured) bool {
	isRecord := live.GetKind() == "Secret" && live.Object["type"] == "helm.sh/release.v1"
	controller := metav1.GetControllerOf(live)
	isOfWorkload := controller != nil &&
		(strings.HasPrefix(controller.APIVersion, "apps/") || strings.HasPrefix(controller.APIVersion, "batch/"))
	return IsUnmarked(live) && !IsHook(live) && !isRecord && !isOfWorkload
}

// Takeover says which of the objects that belong to no release may be taken over. Its zero value allows none.
type Takeover struct {
	Enabled bool
	// Application, unless nil, limits the takeover to the objects of that Argo CD Application.
	Application *Application
}

// TakeoverOf returns what the spec of a release allows.
func TakeoverOf(hr *v1.HelmRelease) Takeover {
	takeover := Takeover{Enabled: hr.Spec.TakeOwnership}
	if ref := hr.Spec.ArgoCDApplication; ref != nil {
		takeover.Application = new(Application(ref.From(hr.Namespace)))
	}
	return takeover
}

// Allows tells whether a live object may be taken over.
func (t Takeover) Allows(live *unstructured.Unstructured) bool {
	return t.Enabled && belongsToNoRelease(live) && (t.Application == nil || t.Application.Tracks(live))
}

// TakesOver is true of an item that the takeover alone lets the release write.
func (o Owner) TakesOver(item Item, takeover Takeover) bool {
	if o.sharesWith(takeover.Application, item) {
		return TakenBy(item.Live) == 0
	}
	return o.CheckItem(item, Takeover{}) != nil && o.CheckItem(item, takeover) == nil
}

// TakenBy returns the revision that took a live object over, or 0 if the release made it.
func TakenBy(live *unstructured.Unstructured) int {
	revision, _ := strconv.Atoi(live.GetAnnotations()[takenAnnotation])
	return revision
}

// Note is the change to an item's live metadata that says which revision takes it over. It also removes what Argo CD
// has left there.
func (t Takeover) Note(item Item, revision int) cluster.MetadataChange {
	change := cluster.MetadataChange{Annotations: map[string]*string{}}
	if t.Application != nil {
		change = t.Application.untracking(item)
	}
	change.Annotations[takenAnnotation] = new(strconv.Itoa(revision))
	return change
}

// Unmarking is the change to an object's metadata that makes it nobody's again.
func Unmarking() cluster.MetadataChange {
	return cluster.MetadataChange{
		Labels:      map[string]*string{managedByLabel: nil},
		Annotations: map[string]*string{takenAnnotation: nil, nameAnnotation: nil, namespaceAnnotation: nil},
	}
}
