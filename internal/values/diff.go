package values

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// Changed returns the paths at which two sets of values differ, in order.
func Changed(before, after map[string]any) []string {
	return changedKeys(nil, "", before, after)
}

func changedKeys(paths []string, prefix string, before, after map[string]any) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		old, had := before[key]
		current, has := after[key]
		path := prefix + keyEscaper.Replace(key)
		found := len(paths)
		if paths = changed(paths, path, old, current); had != has && len(paths) == found {
			paths = append(paths, path)
		}
	}
	return paths
}

func changed(paths []string, path string, before, after any) []string {
	if reflect.DeepEqual(before, after) {
		return paths
	}
	oldMap, wasMap := before.(map[string]any)
	newMap, isMap := after.(map[string]any)
	// A map that comes or goes is named by what is in it: `image.tag` says more than `image`.
	if (wasMap || before == nil) && (isMap || after == nil) && len(oldMap)+len(newMap) > 0 {
		return changedKeys(paths, path+".", oldMap, newMap)
	}
	oldList, wasList := before.([]any)
	newList, isList := after.([]any)
	if !wasList || !isList || len(oldList) != len(newList) {
		return append(paths, path)
	}
	for i := range oldList {
		paths = changed(paths, fmt.Sprintf("%s[%d]", path, i), oldList[i], newList[i])
	}
	return paths
}

// Nulls returns the paths of the keys that are set to null, in order.
func Nulls(values map[string]any) []string {
	var paths []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if values[key] == nil {
			paths = append(paths, keyEscaper.Replace(key))
		}
		inner, _ := values[key].(map[string]any)
		for _, path := range Nulls(inner) {
			paths = append(paths, keyEscaper.Replace(key)+"."+path)
		}
	}
	return paths
}
