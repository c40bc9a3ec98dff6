// Package phrase words lists for messages.
package phrase

import (
	"fmt"
	"strings"
)

// FirstFew joins at most limit items and counts the rest, as in "a, b and 3 more".
func FirstFew(items []string, limit int, separator string) string {
	if len(items) > limit {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], separator), len(items)-limit)
	}
	return strings.Join(items, separator)
}
