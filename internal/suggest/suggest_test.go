package suggest_test

import (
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
