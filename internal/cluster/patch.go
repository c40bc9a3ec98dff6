package cluster

import (
	"encoding/json"
	"maps"
	"reflect"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
)

// Change is what a write starts from. The write sets what is wanted, removes what an earlier form had and the wanted
// one has not, and leaves what others have added.
type Change struct {
	// Earlier are the forms in which the object may have been applied, oldest first.
	Earlier []*unstructured.Unstructured
	Live    *unstructured.Unstructured
	// Stale says that Live was read a while ago. The write then fails with a conflict if the object has changed at all.
	// Otherwise it fails only if the object has been replaced by another of its name.
	Stale bool
	// Applied says that one of the earlier forms is known to have been written to this very object. A patch of a custom
	// resource then holds only what the manifest changes, as Helm 3's does.
	Applied bool
	// Autoscaled says that an autoscaler sets the replicas, so the live count stays unless the manifest has one.
	Autoscaled bool
}

// mergePatch is the content of a JSON merge patch. It is empty if nothing changes.
type mergePatch map[string]any

// merge returns what the live object is to become, and whether that displaces something that a server-side apply would
// leave in the way.
func (c Change) merge(object Object) (merged map[string]any, displaces bool) {
	wanted := c.Wanted(object)
	earlier := make([]any, len(c.Earlier))
	for i, form := range c.Earlier {
		earlier[i] = asStored(wanted, form).Object
	}
	m := merger{onlyChanges: c.Applied && wanted.IsCustom()}
	merged = m.mergeFields(shapeOf(wanted.GroupVersionKind()), earlier, wanted.Object, c.Live.Object)
	return merged, m.displaced
}

func (c Change) patchTo(merged map[string]any) mergePatch {
	patch := difference(c.Live.Object, merged)
	if len(patch) == 0 || meansTheSame(c.Live, merged) {
		return nil
	}
	return patch
}

func difference(from, to map[string]any) map[string]any {
	patch := map[string]any{}
	for name := range from {
		if _, stays := to[name]; !stays {
			patch[name] = nil
		}
	}
	for name, value := range to {
		before, wasMap := from[name].(map[string]any)
		after, isMap := value.(map[string]any)
		if wasMap && isMap {
			if changed := difference(before, after); len(changed) > 0 {
				patch[name] = changed
			}
		} else if !reflect.DeepEqual(from[name], value) {
			patch[name] = value
		}
	}
	return patch
}

// meansTheSame is true if a built-in object differs from the live one only in spelling, such as 0.5 for 500m, or an
// empty list for none. If either has a field that is not known here, only the API server can tell.
func meansTheSame(live *unstructured.Unstructured, merged map[string]any) bool {
	before, err := scheme.Scheme.New(live.GroupVersionKind())
	if err != nil {
		return false
	}
	after, converter := before.DeepCopyObject(), runtime.DefaultUnstructuredConverter
	return converter.FromUnstructuredWithValidation(merged, after, true) == nil &&
		converter.FromUnstructuredWithValidation(live.Object, before, true) == nil &&
		equality.Semantic.DeepEqual(before, after)
}

// encode returns the body of a patch or of an apply, with the precondition that Stale asks for.
func (c Change) encode(fields map[string]any) ([]byte, error) {
	metadata := map[string]any{}
	if given, ok := fields["metadata"].(map[string]any); ok {
		maps.Copy(metadata, given)
	}
	metadata["uid"] = c.Live.GetUID()
	if c.Stale {
		metadata["resourceVersion"] = c.Live.GetResourceVersion()
	}
	fields = maps.Clone(fields)
	fields["metadata"] = metadata
	return json.Marshal(fields)
}

// MergeDuplicates makes one object of each that a manifest has more than once, and names those. As when Helm applies
// them one after the other, the result has the fields of all, and the later wins.
func MergeDuplicates(objects []Object) (merged []Object, duplicates []string) {
	position := map[ID]int{}
	for _, object := range objects {
		at, seen := position[object.ID()]
		if !seen || object.GetName() == "" {
			position[object.ID()] = len(merged)
			merged = append(merged, object)
			continue
		}
		duplicates = append(duplicates, object.String())
		both := new(merger).mergeFields(shapeOf(object.GroupVersionKind()), nil, object.Object, merged[at].Object)
		object.Unstructured = &unstructured.Unstructured{Object: both}
		merged[at] = object
	}
	return merged, duplicates
}

// Merged returns what a patch would make of the live object, without asking the API server.
func (c Change) Merged(object Object) *unstructured.Unstructured {
	merged, _ := c.merge(object)
	if len(c.patchTo(merged)) == 0 {
		return c.Live
	}
	return &unstructured.Unstructured{Object: merged}
}
