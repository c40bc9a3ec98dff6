package postrender

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/allocated"
)

func validated(patches ...v1.Patch) string {
	return fmt.Sprint(Steps{Renderers: []v1.PostRenderer{{Kustomize: &v1.Kustomize{Patches: patches}}}}.Validate())
}

func mapOf(keys int) string {
	var text strings.Builder
	for i := range keys {
		fmt.Fprintf(&text, "k%d: v\n", i)
	}
	return text.String()
}

func TestPatchesPastALimitAreRefusedCheaply(t *testing.T) {
	aliases := func(count int) v1.Patch {
		return v1.Patch{Patch: "a: &a " + strings.Repeat("x", 10_000) + "\nb: [" + strings.Repeat("*a,", count) + "]"}
	}
	named := func(pattern string) []v1.Patch {
		return []v1.Patch{{Patch: "a: b", Target: &v1.Selector{Name: pattern}}}
	}
	for name, c := range map[string]struct {
		patches []v1.Patch
		want    string
	}{
		"aliases":                {[]v1.Patch{aliases(20_000)}, "4 MiB"},
		"aliases in many":        {slices.Repeat([]v1.Patch{aliases(300)}, 100), "4 MiB"},
		"a dense list":           {[]v1.Patch{{Patch: "a: [" + strings.Repeat("1,", 200_000) + "]"}}, "200000 keys"},
		"a wide map":             {[]v1.Patch{{Patch: mapOf(maxKeys + 1)}}, "1000 keys"},
		"one key over and over":  {[]v1.Patch{{Patch: strings.Repeat("a: b\n", maxKeys)}}, "already defined at line 1"},
		"too many":               {slices.Repeat([]v1.Patch{{Patch: "a: b"}}, maxPatches+1), "1000 patches"},
		"a long pattern":         {named(strings.Repeat("a", maxPattern+1)), "4096 characters"},
		"repeats in a pattern":   {named(strings.Repeat("a{1000}", 500)), "4096 characters"},
		"repeats past its group": {named("a)" + strings.Repeat("a{1000}", 500) + "(a"), "4096 characters"},
	} {
		t.Run(name, func(t *testing.T) {
			allocated.AtMost(t, 16<<20, func() {
				if got := validated(c.patches...); !strings.Contains(got, c.want) {
					t.Errorf("got %.200s, want %q", got, c.want)
				}
			})
		})
	}
}

func TestPatchesWithinTheLimitsCostInProportion(t *testing.T) {
	patch := v1.Patch{Patch: mapOf(maxKeys), Target: &v1.Selector{Name: "web-[a-z0-9]{1,253}"}}
	allocated.Linear(t, 5, func(n int) func() {
		return func() {
			if got := validated(slices.Repeat([]v1.Patch{patch}, n)...); got != "[]" {
				t.Errorf("got %.200s", got)
			}
		}
	})
}
