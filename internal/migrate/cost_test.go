package migrate_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/helmward/helmward/internal/documents"
	"github.com/helmward/helmward/internal/migrate"
)

func TestUnknownFieldsAreListedAtALinearCost(t *testing.T) {
	cost := func(count int) uint64 {
		var labels, unknown strings.Builder
		for i := range count {
			fmt.Fprintf(&labels, "    label%d: a\n", i)
			fmt.Fprintf(&unknown, "  unknown%d: {}\n", i)
		}
		text := "apiVersion: helm.fluxcd.io/v1\nkind: HelmRelease\nmetadata:\n  name: web\n  labels:\n" + labels.String() +
			"spec:\n  chart: {repository: 'https://example.com', name: web, version: 1.0.0}\n" + unknown.String()
		found, err := documents.Read(strings.NewReader(text), nil, "-")
		if err != nil {
			t.Fatal(err)
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		result := migrate.FromDocuments(found, "shop")
		runtime.ReadMemStats(&after)
		if len(result.Notes) < count {
			t.Fatalf("%d unknown fields gave the notes %q", count, result.Notes)
		}
		return after.TotalAlloc - before.TotalAlloc
	}
	if few, many := cost(300), cost(3000); many > 15*few {
		t.Errorf("300 fields allocate %d bytes, and 3000 allocate %d", few, many)
	}
}
