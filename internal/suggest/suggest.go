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
