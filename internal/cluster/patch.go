package cluster

import (
	"encoding/json"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
)

// Change is what a three-way patch starts from. The patch sets what is wanted, removes what an earlier form had and
// the wanted one has not, and leaves what others have added.
type Change struct {
	// Earlier are the forms in which the object may have been applied, oldest first.
	Earlier []*unstructured.Unstructured
	Live    *unstructured.Unstructured
	// Stale says that Live was read a while ago. The patch then fails with a conflict if the object has changed at all.
	// Otherwise it fails only if the object has been replaced by another of its name.
	Stale bool

	// replaceLists sends each list that changes as a whole.
	replaceLists bool
}

// patchTo returns the patch that leads to the wanted form, or nil if there is nothing to change.
func (c Change) patchTo(wanted *unstructured.Unstructured) (types.PatchType, []byte, error) {
	patchType, patch, err := c.threeWayPatch(wanted)
	if err != nil || string(patch) == "{}" {
		return "", nil, err
	}
	patch, err = c.withPrecondition(patch)
	return patchType, patch, err
}

func (c Change) withPrecondition(patch []byte) ([]byte, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(patch, &fields); err != nil {
		return nil, err
	}
	metadata := map[string]json.RawMessage{}
	if changed := fields["metadata"]; changed != nil {
		if err := json.Unmarshal(changed, &metadata); err != nil {
			return nil, err
		}
	}
	key, value := "uid", string(c.Live.GetUID())
	if c.Stale {
		key, value = "resourceVersion", c.Live.GetResourceVersion()
	}
	// Text, and JSON that has just been read, always encode.
	metadata[key], _ = json.Marshal(value)
	fields["metadata"], _ = json.Marshal(metadata)
	return json.Marshal(fields)
}

func (c Change) threeWayPatch(wanted *unstructured.Unstructured) (types.PatchType, []byte, error) {
	modified, err := json.Marshal(wanted.Object)
	if err != nil {
		return "", nil, err
	}
	current, err := json.Marshal(c.Live.Object)
	if err != nil {
		return "", nil, err
	}
	schema := patchSchema(wanted)
	if schema == nil || c.replaceLists {
		patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(union(c.Earlier, wanted, nil), modified, current)
		return types.MergePatchType, patch, err
	}
	patch, err := strategicpatch.CreateThreeWayMergePatch(union(c.Earlier, wanted, schema), modified, current, schema, true)
	if err != nil && len(c.Earlier) > 1 {
		// A failed revision may hold the malformed form that is now being mended, so try with the oldest form alone.
		patch, err = strategicpatch.CreateThreeWayMergePatch(union(c.Earlier[:1], wanted, schema), modified, current,
			schema, true)
	}
	return types.StrategicMergePatchType, patch, err
}

// patchSchema says by which keys the lists of a built-in kind are merged. It returns nil for any other kind.
func patchSchema(object *unstructured.Unstructured) strategicpatch.LookupPatchMeta {
	builtIn, err := scheme.Scheme.New(object.GroupVersionKind())
	if err != nil {
		return nil
	}
	schema, err := strategicpatch.NewPatchMetaFromStruct(builtIn)
	if err != nil {
		return nil
	}
	return schema
}

// union lays the forms of an object over each other, under the API version of the wanted one. It leaves out a form
// that does not merge.
func union(forms []*unstructured.Unstructured, wanted *unstructured.Unstructured, schema strategicpatch.LookupPatchMeta) []byte {
	var all []byte
	for _, form := range forms {
		form.SetAPIVersion(wanted.GetAPIVersion())
		next, err := json.Marshal(form.Object)
		switch {
		case err != nil || all == nil:
		case schema == nil:
			next, err = jsonpatch.MergePatch(all, next)
		default:
			next, err = strategicpatch.StrategicMergePatchUsingLookupPatchMeta(all, next, schema)
		}
		if err == nil {
			all = next
		}
	}
	return all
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
		forms := []*unstructured.Unstructured{merged[at].Unstructured, object.Unstructured}
		both := &unstructured.Unstructured{}
		if both.UnmarshalJSON(union(forms, object.Unstructured, patchSchema(object.Unstructured))) == nil {
			object.Unstructured = both
		}
		merged[at] = object
	}
	return merged, duplicates
}
