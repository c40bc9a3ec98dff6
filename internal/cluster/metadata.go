package cluster

import (
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// metadataManager is not among the managers that a server-side apply folds, so no apply removes what it has set.
const metadataManager = FieldManager + "-metadata"

// MetadataChange sets labels and annotations. A nil value removes its key.
type MetadataChange struct {
	Labels      map[string]*string `json:"labels,omitempty"`
	Annotations map[string]*string `json:"annotations,omitempty"`
	// FoldManagers names field managers whose fields become Helmward's.
	FoldManagers []string `json:"-"`
}

// Applied returns a copy of an object with the labels and the annotations that the change would leave.
func (m MetadataChange) Applied(live *unstructured.Unstructured) *unstructured.Unstructured {
	changed := live.DeepCopy()
	for field, changes := range map[string]map[string]*string{"labels": m.Labels, "annotations": m.Annotations} {
		for key, value := range changes {
			if value == nil {
				unstructured.RemoveNestedField(changed.Object, "metadata", field, key)
			} else {
				_ = unstructured.SetNestedField(changed.Object, *value, "metadata", field, key) // Both fields are maps.
			}
		}
	}
	return changed
}

// ChangeMetadata changes the given live form of an object, and fails with a conflict if that has changed since.
func (c *Client) ChangeMetadata(
	ctx context.Context, object Object, live *unstructured.Unstructured, change MetadataChange,
) (*unstructured.Unstructured, error) {
	type metadata struct {
		MetadataChange
		ResourceVersion string                      `json:"resourceVersion"`
		ManagedFields   []metav1.ManagedFieldsEntry `json:"managedFields,omitempty"`
	}
	patch, err := json.Marshal(map[string]metadata{"metadata": {change, live.GetResourceVersion(), inherited(live, change.FoldManagers)}})
	if err != nil {
		return nil, err
	}
	options := metav1.PatchOptions{FieldManager: metadataManager}
	return c.Resource(object).Patch(ctx, object.GetName(), types.MergePatchType, patch, options)
}
