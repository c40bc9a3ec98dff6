package versions

import "testing"

func TestWithdrawn(t *testing.T) {
	for name, c := range map[string]struct {
		wanted, deployed, resolved string
		want                       bool
	}{
		"the range fell back":                {"1.x", "1.10.0", "1.9.0", true},
		"no range fell back":                 {"", "2.0.0", "1.0.0", true},
		"nothing matches any more":           {"1.x", "1.1.0", "", true},
		"nothing is left of a chart":         {"", "1.1.0", "", true},
		"an exact version is gone":           {"1.1.0", "1.1.0", "", true},
		"a prerelease is gone":               {"^1.0.0-0", "1.0.0-rc.2", "1.0.0-rc.1", true},
		"nothing moved":                      {"1.x", "v1.1.0", "1.1.0", false},
		"the range moved up":                 {"1.x", "1.1.0", "1.2.0", false},
		"the user narrowed the range":        {"1.0.x", "1.1.0", "1.0.5", false},
		"the user left prereleases":          {"*", "2.0.0-rc.1", "1.0.0", false},
		"the user named a two-part version":  {"1.1", "1.1.5", "1.1", false},
		"nothing is deployed":                {"1.x", "", "1.0.0", false},
		"a broken range is the user's doing": {"latest", "1.1.0", "", false},
	} {
		t.Run(name, func(t *testing.T) {
			if got := Withdrawn(c.wanted, c.deployed, c.resolved); got != c.want {
				t.Errorf("got %t", got)
			}
		})
	}
}

func TestIsExact(t *testing.T) {
	for text, want := range map[string]bool{
		"1.2.3": true, "v1.2.3": true, "1.2.3-rc.1+b": true,
		"": false, "1.2": false, "1.2.x": false, "^1.2.3": false, "1.2.3 || 1.2.4": false,
	} {
		if got := IsExact(text); got != want {
			t.Errorf("%q: got %t", text, got)
		}
	}
}
