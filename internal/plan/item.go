package plan

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmward/helmward/internal/cluster"
)

// Item is an object to be created or changed.
type Item struct {
	cluster.Object
	// Live is the object as the plan found it, or nil if it is to be created.
	Live *unstructured.Unstructured
	// Earlier are its forms in the previous revisions, oldest first.
	Earlier []*unstructured.Unstructured
	// Deployed is true if the deployed revision has it.
	Deployed bool
	// Autoscaled is true if the manifest has an autoscaler of it.
	Autoscaled bool
	// earlierPruned is true if it may hold values of a failed revision that is not among the earlier forms.
	earlierPruned bool
}

// Change returns what the write of the item starts from. stale says that its live form was read a while ago.
func (i Item) Change(stale bool) cluster.Change {
	// An object that has lost its marks has been written over, so no earlier form says what it holds.
	marked := i.Live != nil && OwnerOf(i.Live) == OwnerOf(i.Object) && i.Live.GetLabels()[managedByLabel] == "Helm"
	return cluster.Change{
		Earlier: i.Earlier, Live: i.Live, Stale: stale, Autoscaled: i.Autoscaled,
		Applied: i.Deployed && marked && !i.earlierPruned,
	}
}

// items pairs each wanted object with its earlier forms. Those of failed revisions count too, so that a field that
// only a failed revision has set is removed.
func items(request Request) []Item {
	earlier, deployed := map[cluster.ID][]*unstructured.Unstructured{}, map[cluster.ID]bool{}
	for _, previous := range request.Previous {
		for _, object := range previous.Objects {
			earlier[object.ID()] = append(earlier[object.ID()], object.Unstructured)
			deployed[object.ID()] = deployed[object.ID()] || previous.Succeeded
		}
	}
	autoscaled := scaleTargets(request.Wanted)
	all := make([]Item, len(request.Wanted))
	for i, object := range request.Wanted {
		request.Owner.Mark(object)
		all[i] = Item{
			Object: object, Earlier: earlier[object.ID()], Deployed: deployed[object.ID()], earlierPruned: request.PreviousPruned,
			Autoscaled: autoscaled[scaleTarget{object.GetKind(), object.GetNamespace(), object.GetName()}],
		}
	}
	return all
}
