// Package phrase words lists and durations for messages.
package phrase

import (
	"fmt"
	"strings"
	"time"
)

// FirstFew joins at most limit items and counts the rest, as in "a, b and 3 more".
func FirstFew(items []string, limit int, separator string) string {
	if len(items) > limit {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], separator), len(items)-limit)
	}
	return strings.Join(items, separator)
}

// Duration leaves out the units at the end that are zero, as in "72h" for "72h0m0s".
func Duration(length time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(length.String())
}
