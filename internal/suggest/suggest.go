// Package suggest finds the names that a mistyped one may have meant.
package suggest

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns up to three names, the closest first, separated by commas.
func Nearest(typed string, names iter.Seq[string]) string {
	typed = strings.ToLower(typed)
	distances := map[string]int{}
	var ranked []string
	for name := range names {
		lower := strings.ToLower(name)
		distance := levenshtein.ComputeDistance(typed, lower)
		if strings.Contains(lower, typed) {
			distance = min(distance, 2)
		}
		distances[name] = distance
		ranked = append(ranked, name)
	}
	slices.SortFunc(ranked, func(a, b string) int { return cmp.Or(distances[a]-distances[b], cmp.Compare(a, b)) })
	return strings.Join(ranked[:min(3, len(ranked))], ", ")
}

// Typo returns the name that differs from the typed one only by case or a slip or two, or "".
func Typo(typed string, names []string) string {
	// In a short name, two slips make another word.
	best, most := "", min(len(typed)/4, 2)
	for _, name := range slices.Sorted(slices.Values(names)) {
		if distance := levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(name)); distance <= most {
			best, most = name, distance-1
		}
	}
	return best
}
