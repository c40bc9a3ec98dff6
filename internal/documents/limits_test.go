package documents_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/helmward/helmward/internal/documents"
)

const smallObject = "apiVersion: v1\nkind: ConfigMap\n"

func allocated(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// endless is input that never ends.
type endless struct{}

func (endless) Read(into []byte) (int, error) { return len(into), nil }

func TestInputWithoutEndIsRefused(t *testing.T) {
	if _, err := documents.Read(endless{}, nil, "-"); err == nil || !strings.Contains(err.Error(), "larger than 128Mi") {
		t.Errorf("got %v", err)
	}
}

func TestAFilePastALimitIsRefusedCheaply(t *testing.T) {
	aliases := "a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a,", 20_000) + "]\n"
	// The commas count as nodes, and take no time to decode.
	heavy := smallObject + "# " + strings.Repeat(",", 1_500_000) + "\n---\n"
	for name, c := range map[string]struct{ content, want string }{
		"aliases":        {smallObject + "---\n" + aliases, "<stdin>:4: with its aliases written out"},
		"a dense list":   {"[" + strings.Repeat("0,", 2_100_000) + "0]", "more than 2000000 keys and values"},
		"depth":          {strings.Repeat("[", 5000) + strings.Repeat("]", 5000), "more than 1000 deep"},
		"many documents": {strings.Repeat("1 ", 1_000_000), "more than 100000 documents"},
		"documents that each would fit": {
			strings.Repeat(heavy, 3), "<stdin>:9: with this document the files have more than",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var err error
			cost := allocated(func() { _, err = documents.Read(strings.NewReader(c.content), nil, "-") })
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
			if cost > 1<<30 {
				t.Errorf("the refusal allocated %d bytes", cost)
			}
		})
	}
}

func TestLinesAreFoundAtALinearCost(t *testing.T) {
	cost := func(count int) uint64 {
		var text strings.Builder
		text.WriteString("apiVersion: v1\nkind: List\nitems:\n- apiVersion: v1\n  kind: ConfigMap\n  data:\n")
		for i := range count {
			fmt.Fprintf(&text, "    key%d: a\n", i)
		}
		text.WriteString(strings.Repeat("- {apiVersion: v1, kind: Secret}\n", count))
		return allocated(func() {
			found, err := documents.Read(strings.NewReader(text.String()), nil, "-")
			if err != nil || len(found) != count+1 {
				t.Fatalf("got %d objects, %v", len(found), err)
			}
			for i := range count {
				if line := found[0].LineOf(fmt.Sprint("data.key", i)); line != 7+i {
					t.Fatalf("key%d is at line %d", i, line)
				}
			}
		})
	}
	if few, many := cost(300), cost(3000); many > 15*few {
		t.Errorf("300 items allocate %d bytes, and 3000 allocate %d", few, many)
	}
}
