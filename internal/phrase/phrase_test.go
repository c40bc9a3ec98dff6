package phrase

import "testing"

func TestFirstFewCountsWhatItLeavesOut(t *testing.T) {
	for want, items := range map[string][]string{
		"":                nil,
		"a":               {"a"},
		"a; b":            {"a", "b"},
		"a; b and 1 more": {"a", "b", "c"},
		"a; b and 2 more": {"a", "b", "c", "d"},
	} {
		if got := FirstFew(items, 2, "; "); got != want {
			t.Errorf("%q: got %q, want %q", items, got, want)
		}
	}
}
