package values

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

const (
	// One long key above many leaves would be repeated in each path, so only so many paths of this length are written.
	maxNamed, maxPathLength = 1000, 2048
	// elided stands for the rest of a path, or for a whole one.
	elided = "..."
)

// walk collects paths on a way through values.
type walk struct {
	// at is the path of the value that is being looked at.
	at    []byte
	paths []string
}

// note adds the present path.
func (w *walk) note() {
	switch {
	case len(w.paths) >= maxNamed:
		w.paths = append(w.paths, elided)
	case len(w.at) > maxPathLength:
		w.paths = append(w.paths, strings.ToValidUTF8(string(w.at[:maxPathLength]), "")+elided)
	default:
		w.paths = append(w.paths, string(w.at))
	}
}

// Changed returns the paths at which two sets of values differ, in order. Those after the first thousand only count:
// each is written as three dots.
func Changed(before, after map[string]any) []string {
	var w walk
	w.compareKeys(before, after)
	return w.paths
}

func (w *walk) compareKeys(before, after map[string]any) {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(keys)
	parent := len(w.at)
	for _, key := range slices.Compact(keys) {
		old, had := before[key]
		current, has := after[key]
		found := len(w.paths)
		w.at = append(w.at, keyEscaper.Replace(key)...)
		w.compare(old, current)
		if had != has && len(w.paths) == found {
			w.note()
		}
		w.at = w.at[:parent]
	}
}

func (w *walk) compare(before, after any) {
	oldMap, wasMap := before.(map[string]any)
	newMap, isMap := after.(map[string]any)
	oldList, wasList := before.([]any)
	newList, isList := after.([]any)
	switch parent := len(w.at); {
	case (wasMap || before == nil) && (isMap || after == nil) && len(oldMap)+len(newMap) > 0:
		// A map that comes or goes is named by what is in it: `image.tag` says more than `image`.
		w.at = append(w.at, '.')
		w.compareKeys(oldMap, newMap)
		w.at = w.at[:parent]
	case wasList && isList && len(oldList) == len(newList):
		for i := range oldList {
			w.at = fmt.Appendf(w.at, "[%d]", i)
			w.compare(oldList[i], newList[i])
			w.at = w.at[:parent]
		}
	case !reflect.DeepEqual(before, after):
		w.note()
	}
}

// Nulls returns the paths of the first thousand keys that are set to null, in order.
func Nulls(values map[string]any) []string {
	var w walk
	w.findNulls(values)
	return w.paths
}

func (w *walk) findNulls(values map[string]any) {
	parent := len(w.at)
	for _, key := range slices.Sorted(maps.Keys(values)) {
		w.at = append(w.at, keyEscaper.Replace(key)...)
		if inner, isMap := values[key].(map[string]any); isMap {
			w.at = append(w.at, '.')
			w.findNulls(inner)
		} else if values[key] == nil && len(w.paths) < maxNamed {
			w.note()
		}
		w.at = w.at[:parent]
	}
}
