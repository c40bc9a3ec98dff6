// Package suggest finds the names that a mistyped one may have meant.
package suggest

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// A comparison costs the product of two lengths, and both the texts and their number come from users.
const (
	// longestName is the length past which a name is not suggested.
	longestName = 512
	// longestCompared is how much of two texts is compared, from where they first differ.
	longestCompared = 64
	// mostCompared is how many names Nearest compares.
	mostCompared = 5000
)

// Nearest returns up to three names, the closest first, separated by commas. Of very many names it looks only at those
// that sort next to the typed one.
func Nearest(typed string, names iter.Seq[string]) string {
	typed = typed[:min(len(typed), longestName)]
	ranked := neighbours(typed, names)
	typed = strings.ToLower(typed)
	distances := map[string]int{}
	for _, name := range ranked {
		lower := strings.ToLower(name)
		distances[name] = distance(typed, lower)
		if strings.Contains(lower, typed) {
			distances[name] = min(distances[name], 2)
		}
	}
	slices.SortFunc(ranked, func(a, b string) int { return cmp.Or(distances[a]-distances[b], cmp.Compare(a, b)) })
	return strings.Join(ranked[:min(3, len(ranked))], ", ")
}

func neighbours(typed string, names iter.Seq[string]) []string {
	sorted := slices.DeleteFunc(slices.Collect(names), func(name string) bool { return len(name) > longestName })
	slices.Sort(sorted)
	at, _ := slices.BinarySearch(sorted, typed)
	first := max(0, min(at-mostCompared/2, len(sorted)-mostCompared))
	return sorted[first:min(first+mostCompared, len(sorted))]
}

// distance is exact for short texts. For long ones it is an estimate that is never too low.
func distance(a, b string) int {
	for a != "" && b != "" && a[0] == b[0] && a[0] < utf8.RuneSelf {
		a, b = a[1:], b[1:]
	}
	notCompared := max(len(a), len(b), longestCompared) - longestCompared
	return levenshtein.ComputeDistance(a[:min(len(a), longestCompared)], b[:min(len(b), longestCompared)]) + notCompared
}

// Typo returns the name that differs from the typed one only by case or a slip or two, or "". Of equally close names it
// returns the one that sorts first.
func Typo(typed string, names []string) string {
	if len(typed) > longestName {
		return ""
	}
	// In a short name, two slips make another word.
	best, most := "", min(len(typed)/4, 2)
	typed = strings.ToLower(typed)
	for _, name := range names {
		if len(name) > longestName {
			continue
		}
		slips := distance(typed, strings.ToLower(name))
		winsTie := slips == most && (best == "" || name < best)
		if slips < most || winsTie {
			best, most = name, slips
		}
	}
	return best
}
