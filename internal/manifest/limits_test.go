package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/helmward/helmward/internal/manifest"
	"github.com/helmward/helmward/test/allocated"
)

func withAliases(count int) string {
	return "---\napiVersion: v1\nkind: ConfigMap\na: &a " + strings.Repeat("x", 10_000) + "\nb: [" + strings.Repeat("*a,", count) + "]\n"
}

func TestManifestsPastALimitAreRefusedCheaply(t *testing.T) {
	const list = "{apiVersion: v1, kind: List, items: ["
	for name, c := range map[string]struct{ text, want string }{
		"aliases":               {withAliases(20_000), "a YAML document has more than 16 MiB"},
		"aliases in many":       {strings.Repeat(withAliases(1000), 20), "the manifests have more than 64 MiB"},
		"a dense list":          {"a: [" + strings.Repeat("{},", 300_000) + "]", "500000 keys"},
		"many empty documents":  {strings.Repeat("---\n", 200_000), "1500000 keys"},
		"lists in lists":        {strings.Repeat(list, 100) + strings.Repeat("]}", 100), "more than 5 deep"},
		"many items":            {list + strings.Repeat("1,", 50_001) + "]}", "50000 objects"},
		"a long type for items": {"{apiVersion: " + strings.Repeat("x", 1000) + ", kind: PodList, items: [{}]}", "512 characters"},
	} {
		t.Run(name, func(t *testing.T) {
			allocated.AtMost(t, 48<<20, func() {
				if _, err := manifest.Parse(c.text); !strings.Contains(fmt.Sprint(err), c.want) {
					t.Errorf("got %v, want %q", err, c.want)
				}
			})
		})
	}
}

func TestParsingCostsInProportion(t *testing.T) {
	allocated.Linear(t, 10, func(n int) func() {
		text := strings.Repeat(withAliases(2), n)
		return func() {
			if objects, err := manifest.Parse(text); len(objects) != n {
				t.Errorf("got %d objects: %v", len(objects), err)
			}
		}
	})
}
