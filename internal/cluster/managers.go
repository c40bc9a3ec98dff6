package cluster

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// ApplyManager is the name under which the objects of a manifest are applied server-side. It is that of Helm's command
// line, which neither forces conflicts nor folds other managers. Under any other name, a `helm upgrade` or a
// `helm rollback` after us would fail on each field that it changes, and leave each that it drops.
const ApplyManager = "helm"

// helmManagers are the names under which Helm, its operators and Helmward write the objects of a manifest.
var helmManagers = []string{ApplyManager, FieldManager, "helm-controller", "helm-operator"}

func isHelms(entry metav1.ManagedFieldsEntry) bool {
	return entry.Subresource == "" && slices.Contains(helmManagers, entry.Manager)
}

func isOurApply(entry metav1.ManagedFieldsEntry) bool {
	return isHelms(entry) && entry.Manager == ApplyManager && entry.Operation == metav1.ManagedFieldsOperationApply
}

// fieldsOf is empty for an entry that cannot be read, which the API server does not store.
func fieldsOf(entry metav1.ManagedFieldsEntry) *fieldpath.Set {
	fields := fieldpath.NewSet()
	if entry.FieldsV1 == nil || fields.FromJSON(entry.FieldsV1.GetRawReader()) != nil {
		return fieldpath.NewSet()
	}
	return fields
}

func withFields(entry metav1.ManagedFieldsEntry, fields *fieldpath.Set) metav1.ManagedFieldsEntry {
	encoded, _ := fields.ToJSON() // It was read from JSON.
	entry.FieldsType, entry.FieldsV1 = "FieldsV1", &metav1.FieldsV1{}
	entry.FieldsV1.SetRawBytes(encoded)
	return entry
}

// scaledByOthers tells whether an autoscaler or a person has set the replicas of a live object.
func scaledByOthers(live *unstructured.Unstructured) bool {
	return slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return !isHelms(entry) && fieldsOf(entry).Has(fieldpath.MakePathOrDie("spec", "replicas"))
	})
}

// managesAllItWrote tells whether a server-side apply would remove what the manifest drops, once the managers are
// folded. It would not from an object without managers. Nor would it from a Secret that was applied with stringData,
// because the manager then has that field, and nobody has the keys of data.
func managesAllItWrote(live *unstructured.Unstructured) bool {
	entries := slices.DeleteFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return !isHelms(entry) })
	appliedStringData := func(entry metav1.ManagedFieldsEntry) bool {
		return !fieldsOf(entry).WithPrefix(fieldpath.FieldNameElement("stringData")).Empty()
	}
	return len(entries) > 0 && (live.GetKind() != "Secret" || !slices.ContainsFunc(entries, appliedStringData))
}

// dropsEditedField tells whether a merge removes something that a person or a controller has once edited. That has made
// them its manager, or one of its managers, so an apply would leave it.
func dropsEditedField(live *unstructured.Unstructured, merged map[string]any) (drops bool) {
	for _, entry := range live.GetManagedFields() {
		if isHelms(entry) || entry.Operation != metav1.ManagedFieldsOperationUpdate || entry.Subresource != "" {
			continue
		}
		fieldsOf(entry).Iterate(func(path fieldpath.Path) {
			drops = drops || valueAt(merged, path) == nil && valueAt(live.Object, path) != nil
		})
	}
	return drops
}

// valueAt returns nil if the path leads nowhere.
func valueAt(node any, path fieldpath.Path) any {
	for _, step := range path {
		if step.FieldName != nil {
			node = fieldOf(node, *step.FieldName)
			continue
		}
		entries, _ := node.([]any)
		at := slices.IndexFunc(entries, func(entry any) bool { return isEntry(entry, step) })
		if at < 0 {
			return nil
		}
		node = entries[at]
	}
	return node
}

func isEntry(entry any, step fieldpath.PathElement) bool {
	if step.Key == nil {
		return step.Value != nil && value.Equals(*step.Value, value.NewValueInterface(entry))
	}
	return !slices.ContainsFunc(*step.Key, func(key value.Field) bool {
		return !value.Equals(key.Value, value.NewValueInterface(fieldOf(entry, key.Name)))
	})
}

// foldedManagers returns the managedFields of the live object with all that Helm's managers have written in our Apply
// entry, or nil if it is all there already. client-go's csaupgrade does not do this, as it folds only Update entries.
func (c Change) foldedManagers(wanted Object) []metav1.ManagedFieldsEntry {
	var entries []metav1.ManagedFieldsEntry
	ours, theirs, folded := fieldpath.NewSet(), c.finalizersOfControllers(wanted), false
	for _, entry := range c.Live.GetManagedFields() {
		if !isHelms(entry) {
			entries = append(entries, entry)
			continue
		}
		fields := fieldsOf(entry)
		if isOurApply(entry) {
			ours = ours.Union(fields)
			continue
		}
		if left := fields.Intersection(theirs); !left.Empty() {
			entries = append(entries, withFields(entry, left))
		}
		moved := fields.Difference(theirs)
		ours, folded = ours.Union(moved), folded || !moved.Empty()
	}
	if !folded {
		return nil
	}
	apply := metav1.ManagedFieldsEntry{
		Manager: ApplyManager, Operation: metav1.ManagedFieldsOperationApply,
		APIVersion: c.Live.GetAPIVersion(), Time: new(metav1.Now()),
	}
	return append(entries, withFields(apply, ours))
}

// finalizersOfControllers returns the live finalizers that no manifest has named. A chart may hold a HelmRelease, on
// which a Helm operator has put its own, and an apply must not remove that.
func (c Change) finalizersOfControllers(wanted Object) *fieldpath.Set {
	named := wanted.GetFinalizers()
	for _, form := range c.Earlier {
		named = append(named, form.GetFinalizers()...)
	}
	paths := fieldpath.NewSet()
	for _, finalizer := range c.Live.GetFinalizers() {
		if !slices.Contains(named, finalizer) {
			paths.Insert(fieldpath.MakePathOrDie("metadata", "finalizers", value.NewValueInterface(finalizer)))
		}
	}
	return paths
}

// FoldManagers gives ApplyManager the fields that Helm's other managers have, so that an apply that drops one removes
// it. It returns the live form, and sends nothing if there are none.
func (c *Client) FoldManagers(ctx context.Context, object Object, change Change) (*unstructured.Unstructured, error) {
	entries := change.foldedManagers(object)
	if entries == nil {
		return change.Live, nil
	}
	patch := mergePatch{"metadata": map[string]any{"managedFields": entries}}
	return c.sendPatch(ctx, object, change, patch, WriteOptions{IgnoreUnknownFields: true})
}

// inherited returns the managedFields of a live object with the fields of some managers given to FieldManager, or nil if
// they have none.
func inherited(live *unstructured.Unstructured, managers []string) (entries []metav1.ManagedFieldsEntry) {
	fields, found := fieldpath.NewSet(), false
	for _, entry := range live.GetManagedFields() {
		isTheirs := slices.Contains(managers, entry.Manager)
		if entry.Subresource != "" || !isTheirs && entry.Manager != FieldManager {
			entries = append(entries, entry)
			continue
		}
		fields, found = fields.Union(fieldsOf(entry)), found || isTheirs
	}
	if !found {
		return nil
	}
	update := metav1.ManagedFieldsEntry{
		Manager: FieldManager, Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: live.GetAPIVersion(), Time: new(metav1.Now()),
	}
	return append(entries, withFields(update, fields))
}
