package helmrepo

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/helmward/helmward/internal/yamlsize"
)

func allocated(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// uncuttable makes an index one that has to be read whole.
func uncuttable(content string) string { return "%TAG !! tag:example.com,2024:\n---\n" + content }

func TestAnIndexPastALimitIsRefusedCheaply(t *testing.T) {
	dense, long := "["+strings.Repeat("0,", 4_000_000)+"0]", strings.Repeat("x", 100_000)
	denseLines := strings.Repeat("    - 0\n", 4_000_000)
	aliased := "  - {version: 1.0.0, urls: [&a " + long + "]}\n" +
		strings.Repeat("  - {version: 1.0.0, urls: [*a]}\n", 20_000)
	for name, c := range map[string]struct {
		content string
		want    error
	}{
		"empty JSON entries":      {webIndex(strings.Repeat("{},", 5_000_000) + "{}"), errTooManyEntries},
		"empty YAML entries":      {webOne + strings.Repeat("  -\n", 5_000_000), errTooManyEntries},
		"one JSON value":          {webIndex(`{"urls":` + dense + `}`), errTooLargeWhole},
		"one piece":               {webOne + denseLines, errTooLargeWhole},
		"the text before entries": {"a:\n" + denseLines + webOne, errTooLargeWhole},
		"the text after entries":  {webOne + "a:\n" + denseLines, errTooLargeWhole},
		"aliases of a long URL":   {webOne + aliased, errTooLargeWhole},
		"the same in small pieces": {
			webOne + strings.Repeat("  - {version: 1.0.0, urls: [&a "+long+strings.Repeat(", *a", 30)+"]}\n", 50),
			errTooManyEntries,
		},
	} {
		t.Run(name, func(t *testing.T) {
			var err error
			cost := allocated(func() { _, err = parseText(c.content) })
			if !errors.Is(err, c.want) {
				t.Errorf("got %v, want %v", err, c.want)
			}
			if cost > 512<<20 {
				t.Errorf("the refusal allocated %d bytes", cost)
			}
		})
	}
}

func TestAnIndexOf41MBMayBeReadWhole(t *testing.T) {
	content := helmIndex(1000, 49)
	if _, err := yamlsize.Check([]byte(content), wholeLimit); err != nil || len(content) < 41_000_000 {
		t.Errorf("got %v for %d bytes", err, len(content))
	}
}

func TestOnlyALargeUncuttableIndexWaitsForAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		parser := newParser()
		release, err := parser.whole.Acquire(context.Background())
		if err != nil {
			t.Fatal(err)
		}
		large := make(chan error, 1)
		go func() {
			_, err := parser.parse(t.Context(), opener(uncuttable(helmIndex(100, 60))))
			large <- err
		}()
		synctest.Wait()
		if len(large) > 0 {
			t.Fatal("it was parsed while another was")
		}
		for _, content := range []string{uncuttable(webOne), helmIndex(100, 60)} {
			if _, err := parser.parse(t.Context(), opener(content)); err != nil {
				t.Error(err)
			}
		}
		release()
		if err := <-large; err != nil {
			t.Error(err)
		}
	})
}

func TestTenTimesTheIndexCostsTenTimesAsMuch(t *testing.T) {
	for name, write := range map[string]func(string) string{
		"in pieces": strings.Clone,
		"whole":     uncuttable,
		"JSON":      func(content string) string { return asJSON(t, content) },
	} {
		cost := func(versions int) uint64 {
			content := write(helmIndex(1, versions))
			return allocated(func() {
				if parsed, err := parseText(content); err != nil || len(parsed.Entries["app-0"]) != versions {
					t.Fatalf("%s: not all %d versions were read: %v", name, versions, err)
				}
			})
		}
		if few, many := cost(200), cost(2000); many > 15*few {
			t.Errorf("%s: 200 versions allocate %d bytes, and 2000 allocate %d", name, few, many)
		}
	}
}

func TestTheSizeOfAnIndexCountsLongFields(t *testing.T) {
	parsed, err := parseText(webIndex(`{"version": "1.0.0", "urls": ["` + strings.Repeat("x", 1<<20) + `"]}`))
	if err != nil || parsed.size() < 1<<20 {
		t.Errorf("got %v, or else too small a size", err)
	}
}
