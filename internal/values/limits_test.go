package values

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/helmward/helmward/internal/fair"
	"github.com/helmward/helmward/test/allocated"
)

func text(content string) Layer { return Layer{Content: []byte(content)} }

func nested(depth int) string {
	return strings.Repeat(`{"a":`, depth) + "null" + strings.Repeat("}", depth)
}

func TestValuesPastALimitAreRefusedCheaply(t *testing.T) {
	aliases := "\nb: [" + strings.Repeat("*a,", 5000) + "]"
	deepPath := strings.Repeat("a.", maxDepth) + "a"
	for name, c := range map[string]struct {
		layers []Layer
		want   string
	}{
		"aliases of a text":        {[]Layer{text("a: &a " + strings.Repeat("x", 100_000) + aliases)}, "4Mi (--max-values-size)"},
		"aliases of binary":        {[]Layer{text("a: &a !!binary " + strings.Repeat("////", 25_000) + aliases)}, "4Mi (--max-values-size)"},
		"aliases of a list":        {[]Layer{text("a: &a [" + strings.Repeat("[],", 1000) + "]" + aliases)}, "500000 keys"},
		"a dense list":             {[]Layer{text("a: [" + strings.Repeat("1,", maxNodes) + "]")}, "500000 keys"},
		"dense JSON":               {[]Layer{{Content: []byte(`{"a":[` + strings.Repeat("1,", maxNodes) + "1]}"), JSON: true}}, "500000 keys"},
		"a deep file":              {[]Layer{text(nested(9999))}, "200 deep"},
		"deep JSON":                {[]Layer{{Content: []byte(nested(maxDepth + 1)), JSON: true}}, "200 deep"},
		"a deep targetPath":        {[]Layer{{TargetPath: deepPath}}, "200 deep"},
		"long lists by targetPath": {slices.Repeat([]Layer{{TargetPath: "a[9999]"}}, 100), "500000 keys"},
		"many layers":              {slices.Repeat([]Layer{{Content: make([]byte, 1<<20), TargetPath: "a"}}, 17), "16Mi together"},
	} {
		// A limit quotes nothing, so it is named for a Secret too.
		for _, secret := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " ", secret), func(t *testing.T) {
				last := len(c.layers) - 1
				c.layers[last].Secret = secret
				allocated.AtMost(t, 32<<20, func() {
					if errs := Compose(c.layers).Errors; len(errs) != 1 || !strings.Contains(fmt.Sprint(errs), c.want) {
						t.Errorf("got %v, want one error with %q", errs, c.want)
					}
				})
			})
		}
	}
}

func TestValuesAtTheGreatestDepthAreTaken(t *testing.T) {
	layers := []Layer{
		text(nested(maxDepth)), {Content: []byte(nested(maxDepth)), JSON: true},
		{TargetPath: strings.Repeat("a.", maxDepth-1) + "a"},
	}
	if errs := Compose(layers).Errors; len(errs) > 0 {
		t.Error(errs)
	}
}

func TestOnlyLargeValuesWaitAndOnlyForTheirOwnTenant(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	busy := fair.WithTenant(ended, "busy")
	release, err := decoders.Acquire(busy)
	if err != nil {
		t.Fatal(err)
	}
	defer release()
	cancel()
	large := []Layer{text("a: " + strings.Repeat("x", largeBytes))}
	if _, err := ComposeWithin(busy, large, 4<<20); !errors.Is(err, errBusy) {
		t.Errorf("large values of the busy tenant: %v", err)
	}
	if _, err := ComposeWithin(busy, []Layer{text("a: b")}, 4<<20); err != nil {
		t.Errorf("small ones: %v", err)
	}
	for range 2 {
		if _, err := ComposeWithin(fair.WithTenant(ended, "other"), large, 4<<20); err != nil {
			t.Errorf("large ones of another: %v", err)
		}
	}
}

func TestCostsAreLinear(t *testing.T) {
	deep := func(n int) (values map[string]any) {
		for range n {
			values = map[string]any{"a": values, "b": nil}
		}
		return values
	}
	wide := func(n int) map[string]any {
		leaves := map[string]any{}
		for i := range n {
			leaves[fmt.Sprint(i)] = nil
		}
		return map[string]any{strings.Repeat("k", 10*n): leaves}
	}
	for name, build := range map[string]func(int) map[string]any{"deep": deep, "a long key over many leaves": wide} {
		t.Run(name, func(t *testing.T) {
			allocated.Linear(t, 900, func(n int) func() {
				values := build(n)
				return func() {
					if changed, nulls := Changed(nil, values), Nulls(values); len(changed) < n || len(nulls) < min(n, maxNamed) {
						t.Errorf("of %d, %d have changed and %d are null", n, len(changed), len(nulls))
					}
				}
			})
		})
	}
	allocated.Linear(t, 2000, func(n int) func() {
		layers := []Layer{text("a: &a {b: c}\nd: [" + strings.Repeat("{e: *a},", n) + "]")}
		return func() {
			if errs := Compose(layers).Errors; len(errs) > 0 {
				t.Error(errs)
			}
		}
	})
}

func TestShapeOfIgnoresStrings(t *testing.T) {
	if got := ShapeOf([]byte(`{"a,\"[{": ["\\", {}], "b": 1}`)); got != (Shape{Nodes: 5, Depth: 3}) {
		t.Errorf("got %+v", got)
	}
}
