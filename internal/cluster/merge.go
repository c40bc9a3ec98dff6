package cluster

import (
	"maps"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
)

// shape is what Kubernetes' Go types say about a value. Of a field that they do not know it is zero: a map is then
// merged by key, and a list is replaced.
type shape struct {
	// goType is that of the value, or of its entries if it is a list.
	goType reflect.Type
	// keyed is true of a list that others may add to. mergeKey is the field that names an entry, unless those are scalars.
	keyed    bool
	mergeKey string
	// whole is true of a struct that is replaced and never merged.
	whole bool
}

// shapeOf returns the shape of a kind. Of one that is not built in, only the metadata is known.
func shapeOf(kind schema.GroupVersionKind) shape {
	if builtIn, known := scheme.Scheme.AllKnownTypes()[kind]; known {
		return shape{goType: builtIn}
	}
	return shape{goType: reflect.TypeFor[metav1.PartialObjectMetadata]()}
}

func (s shape) field(name string) shape {
	if s.goType == nil || s.goType.Kind() != reflect.Struct {
		return shape{}
	}
	found, tags, err := strategicpatch.PatchMetaFromStruct{T: s.goType}.LookupPatchMetadataForStruct(name)
	field, ok := found.(strategicpatch.PatchMetaFromStruct)
	if err != nil || !ok {
		return shape{}
	}
	goType := field.T
	for goType.Kind() == reflect.Pointer || goType.Kind() == reflect.Slice {
		goType = goType.Elem()
	}
	strategies := tags.GetPatchStrategies()
	return shape{
		goType:   goType,
		keyed:    slices.Contains(strategies, "merge"),
		mergeKey: tags.GetPatchMergeKey(),
		whole:    slices.Contains(strategies, "replace"),
	}
}

// isMap is true of labels, data and their like, whose keys are independent of each other.
func (s shape) isMap() bool {
	return s.goType != nil && s.goType.Kind() == reflect.Map
}

// merger works out what a live object becomes: it gets what is wanted, loses what an earlier form had and the wanted
// one has not, and keeps what others have added. It changes none of its arguments.
//
// Kubernetes' strategic merge patch cannot do this. It takes two entries with the same merge key for one, and it
// leaves the old form of a field beside the new one unless the same manifest wrote both.
type merger struct {
	// onlyChanges leaves a field as it is live if every earlier form has what is wanted now.
	onlyChanges bool
	// displaced becomes true if something had to make way that a server-side apply would leave in place.
	displaced bool
}

func (m *merger) mergeFields(s shape, earlier []any, wanted, live map[string]any) map[string]any {
	merged := make(map[string]any, len(live))
	maps.Copy(merged, live)
	for name, value := range wanted {
		before := fieldOfEach(earlier, name)
		switch {
		case m.onlyChanges && allEqual(before, value):
		case value != nil:
			merged[name] = m.mergeValue(s.field(name), before, value, live[name])
		default:
			m.removeField(s.field(name), before, merged, name)
		}
	}
	for name := range live {
		if _, isWanted := wanted[name]; isWanted {
			continue
		}
		if before := fieldOfEach(earlier, name); anySet(before) {
			m.removeField(s.field(name), before, merged, name)
		}
	}
	for _, name := range excludedFields(s.goType, wanted, live, merged) {
		if wanted[name] == nil && merged[name] != nil {
			delete(merged, name)
			m.displaced = true
		}
	}
	return merged
}

func (m *merger) mergeValue(s shape, earlier []any, wanted, live any) any {
	switch wanted := wanted.(type) {
	case map[string]any:
		if live, ok := live.(map[string]any); ok && !s.whole {
			return m.mergeFields(s, earlier, wanted, live)
		}
	case []any:
		if live, ok := live.([]any); ok && s.keyed {
			return m.mergeList(s, earlier, wanted, live)
		}
		if s.goType != nil && addsOnlyDefaults(s, wanted, live) {
			return live
		}
	}
	return wanted
}

// removeField takes a field out, except for the entries that others have added to a map or to a keyed list.
func (m *merger) removeField(s shape, earlier []any, fields map[string]any, name string) {
	switch live := fields[name].(type) {
	case nil:
		return
	case map[string]any:
		if s.isMap() {
			if left := m.mergeFields(s, earlier, nil, live); len(left) > 0 {
				fields[name] = left
				return
			}
		}
	case []any:
		if s.keyed {
			if left := m.mergeList(s, earlier, nil, live); len(left) > 0 {
				fields[name] = left
				return
			}
		}
	}
	delete(fields, name)
}

// mergeList returns the wanted entries in their order. An entry that someone else has added stays in front of the
// wanted one that it was in front of, because the order of variables and of init containers has a meaning.
func (m *merger) mergeList(s shape, earlier []any, wanted, live []any) []any {
	before := map[entryKey][]any{}
	for _, form := range earlier {
		entries, _ := form.([]any)
		for _, entry := range entries {
			key := keyOf(s, entry)
			before[key] = append(before[key], entry)
		}
	}
	// Entries that share a key are paired in the order in which they come.
	unpaired := map[entryKey][]int{}
	for i, entry := range wanted {
		key := keyOf(s, entry)
		unpaired[key] = append(unpaired[key], i)
	}
	paired, inFront := make([]any, len(wanted)), make([][]any, len(wanted))
	var theirs []any
	seen := map[entryKey]bool{}
	for _, entry := range live {
		key := keyOf(s, entry)
		places, isWanted := unpaired[key]
		switch {
		case len(places) > 0:
			paired[places[0]], inFront[places[0]] = entry, theirs
			unpaired[key], theirs = places[1:], nil
		case isWanted || before[key] != nil:
			m.displaced = m.displaced || seen[key]
		case hasNameOfPort(s, entry, wanted):
			m.displaced = true
		default:
			theirs = append(theirs, entry)
		}
		seen[key] = true
	}
	// An entry is merged in full, since the earlier entries of its key do not say which forms lacked it.
	entries := merger{}
	merged := make([]any, 0, len(wanted))
	for i, entry := range wanted {
		merged = append(merged, inFront[i]...)
		merged = append(merged, entries.mergeValue(s, before[keyOf(s, entry)], entry, paired[i]))
	}
	m.displaced = m.displaced || entries.displaced
	return append(merged, theirs...)
}

// fieldOf returns nil if the value is no map, or lacks the field.
func fieldOf(value any, name string) any {
	fields, _ := value.(map[string]any)
	return fields[name]
}

func fieldOfEach(values []any, name string) []any {
	fields := make([]any, len(values))
	for i, value := range values {
		fields[i] = fieldOf(value, name)
	}
	return fields
}

func anySet(values []any) bool {
	return slices.ContainsFunc(values, func(value any) bool { return value != nil })
}

func allEqual(values []any, to any) bool {
	differs := func(value any) bool { return !reflect.DeepEqual(value, to) }
	return len(values) > 0 && !slices.ContainsFunc(values, differs)
}
