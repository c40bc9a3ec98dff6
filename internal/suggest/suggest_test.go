package suggest_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/helmward/helmward/internal/suggest"
)

func TestNearest(t *testing.T) {
	for name, c := range map[string]struct{ typed, names, want string }{
		"the closest comes first":                 {"podinf0", "redis podinfo", "podinfo, redis"},
		"no more than three are given":            {"a", "abcd abc ab a", "a, ab, abc"},
		"case is no distance, and is kept":        {"REDIS", "redix Redis", "Redis, redix"},
		"a name that holds the typed one is near": {"nginx", "mysql ingress-nginx", "ingress-nginx, mysql"},
		"one wrong letter beats a longer name":    {"redis", "redis-cluster redix", "redix, redis-cluster"},
		"ties do not depend on the order given":   {"x", "c a d b", "a, b, c"},
		"there is nothing to suggest":             {"x", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			if got := suggest.Nearest(c.typed, slices.Values(strings.Fields(c.names))); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestTypo(t *testing.T) {
	long := strings.Repeat("a", 200)
	for name, c := range map[string]struct{ typed, names, want string }{
		"one slip":                       {"replica", "image replicas", "replicas"},
		"the closer name wins":           {"resource", "resourcess resources", "resources"},
		"ties go to the first in order":  {"imagex", "images imagea imagez", "imagea"},
		"a short name allows no slip":    {"env", "end", ""},
		"a slip late in a long name":     {long + "bc", long + "xc", long + "xc"},
		"long names that differ further": {"x" + long + "bcd", "y" + long + "efg", ""},
	} {
		if got := suggest.Typo(c.typed, strings.Fields(c.names)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestHugeTextsAreNotCompared(t *testing.T) {
	// Comparing these two in full would take 10^14 steps.
	typed, huge := strings.Repeat("a", 10_000_000), strings.Repeat("b", 10_000_000)
	if got := suggest.Nearest(typed, slices.Values([]string{huge, "web"})); got != "web" {
		t.Errorf("Nearest gave %.20q", got)
	}
	if got := suggest.Typo(typed, []string{huge}); got != "" {
		t.Errorf("Typo gave %.20q", got)
	}
}

func TestOfVeryManyNamesTheNeighboursAreCompared(t *testing.T) {
	names := make([]string, 100_000)
	for i := range names {
		names[i] = fmt.Sprintf("chart-%06d", i)
	}
	if got := suggest.Nearest("chart-077777x", slices.Values(names)); !strings.HasPrefix(got, "chart-077777, ") {
		t.Errorf("got %q", got)
	}
}
