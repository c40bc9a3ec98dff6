package values

import (
	"slices"
	"strings"
	"testing"
)

func TestParsePath(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		want Path
	}{
		"keys and an index":             {"a.b[0].c", Path{{key: "a"}, {key: "b"}, {index: 0}, {key: "c"}}},
		"a list of lists":               {"a[1][2]", Path{{key: "a"}, {index: 1}, {index: 2}}},
		"the highest index":             {"a[9999]", Path{{key: "a"}, {index: 9999}}},
		"escapes":                       {`a\.b\[0]\\`, Path{{key: `a.b[0]\`}}},
		"the syntax of --set is a text": {"a=b,c", Path{{key: "a=b,c"}}},
		"a number is a key":             {"ports.80", Path{{key: "ports"}, {key: "80"}}},
	} {
		t.Run(name, func(t *testing.T) {
			if got, err := ParsePath(c.text); err != nil || !slices.Equal(got, c.want) || got.String() != c.text {
				t.Errorf("got %#v, %v, written as %s", got, err, got)
			}
		})
	}
}

func TestParsePathRefuses(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"nothing":                         {"", "a key is empty"},
		"the leading dot of a template":   {".a", "a key is empty"},
		"a trailing dot":                  {"a.", "a key is empty"},
		"values are not a list":           {"[0]", "a key is empty"},
		"an open bracket":                 {"a[0", "brackets"},
		"a key in brackets":               {"a[b]", "brackets"},
		"a negative index":                {"a[-1]", "brackets"},
		"a list too long to make":         {"a[10000]", "9999"},
		"lists that together are as long": {"a[9999][1]", "9999"},
		"a key right after an index":      {"a[0]b", "a dot must follow"},
		"an escape of nothing":            {`a\`, "ends in a backslash"},
	} {
		t.Run(name, func(t *testing.T) {
			if got, err := ParsePath(c.text); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, %v; want an error with %q", got, err, c.want)
			}
		})
	}
}

func FuzzParsePath(f *testing.F) {
	for _, seed := range []string{"a.b[0].c", `a\.b\[\\`, "a[007][1]", `\x]`, "a..b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		path, err := ParsePath(text)
		if err != nil {
			return
		}
		if again, err := ParsePath(path.String()); err != nil || !slices.Equal(again, path) {
			t.Fatalf("%q is written as %q, which reads as %#v, %v", text, path, again, err)
		}
		before, after := map[string]any{}, map[string]any{}
		if path.set(before, "old") != nil || path.set(after, "new") != nil {
			t.Fatalf("%q cannot be set in empty values", text)
		}
		if changed := Changed(before, after); !slices.Equal(changed, []string{path.String()}) {
			t.Errorf("setting %q changed %q", path, changed)
		}
	})
}
