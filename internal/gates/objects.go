package gates

import "fmt"

const (
	// maxObjects is how many objects each list of a pending change names.
	maxObjects = 50
	theRest    = "and %d more"
)

// FirstObjects shortens a list of objects for a status. It leaves one as it is that it has shortened before.
func FirstObjects(names []string) []string {
	if len(names) <= maxObjects+1 {
		return names
	}
	return append(names[:maxObjects:maxObjects], fmt.Sprintf(theRest, len(names)-maxObjects))
}

// CountObjects returns how many objects a list had before it was shortened.
func CountObjects(names []string) int {
	var rest int
	if len(names) > maxObjects {
		if _, err := fmt.Sscanf(names[maxObjects], theRest, &rest); err == nil {
			return maxObjects + rest
		}
	}
	return len(names)
}
