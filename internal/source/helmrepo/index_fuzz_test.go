package helmrepo

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	goyaml "go.yaml.in/yaml/v2"
	"helm.sh/helm/v3/pkg/repo"
)

// FuzzIndex tries any text at all.
func FuzzIndex(f *testing.F) {
	for _, layouts := range []map[string]layout{cheapLayouts, dearLayouts} {
		for _, c := range layouts {
			f.Add(c.content)
		}
	}
	f.Add(helmIndex(2, 2))
	f.Fuzz(func(t *testing.T, content string) {
		agreesWithWhole(t, content)
		agreesWithHelm(t, content)
	})
}

var fuzzedLines = []string{
	"db:",
	"web:",
	"entries:",
	"- name: web",
	"- version: 3.0.0",
	"- home: x",
	"-",
	"- c",
	"version: 4.0.0",
	"digest: ab",
	"urls:",
	"urls: [d]",
	"home: x",
	"tags:",
	"icon: |",
	"digest: |+",
	"digest: >",
	"|",
	"text",
	"",
	"# '",
	"\t",
	"---",
	"...",
	"? a",
	": b",
	"<<:",
	"<<: *a",
	`tags: "a`,
	`b"`,
	`icon: "#"`,
	`icon: "a\"`,
	"tags: 'a",
	"b'",
	"icon: ''",
	`- "a`,
	`"a": "b`,
	"a: !!str 'b",
	"a:\t'b",
	"a b: 'c",
	"keywords: [a,",
	"]",
	"annotations: {",
	"}",
	"home: x,",
	"icon: &a 5.0.0",
	"- &a",
	"version: *a",
	"- *a",
	"digest: 'a",
	"db: &a",
}

// FuzzIndexLines puts whole lines into an index, which gives valid YAML far more often. Three bytes choose a line,
// its indentation and its place.
func FuzzIndexLines(f *testing.F) {
	f.Add([]byte{12, 4, 5})
	f.Add([]byte{28, 4, 4, 29, 2, 9})
	f.Fuzz(func(t *testing.T, choices []byte) {
		lines := strings.Split(webOne+webTwo, "\n")
		for c := range slices.Chunk(choices[:min(len(choices)/3, 8)*3], 3) {
			lines = slices.Insert(
				lines,
				int(c[2])%len(lines),
				strings.Repeat(" ", int(c[1])%8)+fuzzedLines[int(c[0])%len(fuzzedLines)],
			)
		}
		content := strings.Join(lines, "\n")
		agreesWithWhole(t, content)
		agreesWithHelm(t, content)
	})
}

// agreesWithWhole checks that an index which is read in pieces gives the same result as when it is decoded whole.
// It asks nothing of a text that the library refuses as a whole.
func agreesWithWhole(t *testing.T, content string) {
	t.Helper()
	got, notInPieces := decodeInPieces(t.Context(), opener(content), everyVersion)
	inPieces := notInPieces == nil
	want, err := decodeWhole([]byte(content))
	refusedByLibrary := err != nil && !errors.Is(err, errNoAPIVersion)
	if !inPieces || refusedByLibrary {
		return
	}
	if err != nil {
		t.Fatalf("%q is taken in pieces, but whole %v", content, err)
	}
	got.normalize()
	want.normalize()
	if got.APIVersion != want.APIVersion ||
		!maps.EqualFunc(got.Entries, want.Entries, func(a, b []entry) bool { return reflect.DeepEqual(a, b) }) {
		t.Fatalf("%q gives %+v in pieces and %+v whole", content, got, want)
	}
}

// agreesWithHelm checks that an index which Helm loads gives the same versions, digests and URLs. On purpose:
//   - an entry without a URL is left out, where Helm would choose it and then fail;
//   - an entry is kept although Helm finds fault with a field that is not used, such as a missing name;
//   - a digest is in lower case and has no "sha256:";
//   - a YAML scalar is taken as it is written, where Helm turns 1.10 into 1.1, or yes into true;
//   - a YAML key is known only in its usual case, where Helm takes "URLs" for "urls".
func agreesWithHelm(t *testing.T, content string) {
	t.Helper()
	theirs, skipped := loadedByHelm(t, content)
	if theirs == nil || readsOtherwiseInHelm(content) {
		return
	}
	ours, err := parseText(content)
	if err != nil {
		t.Fatalf("Helm loads %q, but: %v", content, err)
	}
	for name, versions := range theirs.Entries {
		versions = slices.DeleteFunc(versions, func(v *repo.ChartVersion) bool { return len(v.URLs) == 0 })
		theirs.Entries[name] = versions
		ranges := []string{"", "1.x", ">=0.0.0-0", "<2", "~1.0"}
		for _, version := range versions {
			if !slices.ContainsFunc(ours.Entries[name], sameAs(version)) {
				t.Fatalf("%q gives %+v, without Helm's %s of %q", content, ours.Entries[name], version.Version, name)
			}
		}
		if len(versions) > 0 {
			ranges = append(ranges, versions[len(versions)/2].Version)
		}
		if skipped {
			continue
		}
		if len(ours.Entries[name]) != len(versions) {
			t.Fatalf("%q gives %+v, and Helm has %d versions of %q", content, ours.Entries[name], len(versions), name)
		}
		for _, wanted := range ranges {
			want, helmErr := theirs.Get(name, wanted)
			got, err := ours.find(name, wanted)
			if (err == nil) != (helmErr == nil) || err == nil && !sameAs(want)(got) {
				t.Fatalf(
					"in %q, %q %q is %+v, %v; in Helm it is %+v, %v",
					content,
					name,
					wanted,
					got,
					err,
					want,
					helmErr,
				)
			}
		}
	}
	for name := range ours.Entries {
		if _, ok := theirs.Entries[name]; !ok {
			t.Fatalf("%q gives the chart %q, which Helm lacks", content, name)
		}
	}
}

func sameAs(want *repo.ChartVersion) func(entry) bool {
	return func(e entry) bool {
		return e.Version == want.Version && e.URLs[0] == want.URLs[0] &&
			e.Digest == strings.TrimPrefix(strings.ToLower(want.Digest), "sha256:")
	}
}

// loadedByHelm returns nil if Helm refuses the index, and tells whether it skipped an entry for its other fields.
func loadedByHelm(t *testing.T, content string) (loaded *repo.IndexFile, skipped bool) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "index.yaml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	var logged strings.Builder
	defer func(before io.Writer) { log.SetOutput(before) }(log.Writer())
	log.SetOutput(&logged)
	loaded, err := repo.LoadIndexFile(path)
	if err != nil {
		return nil, false
	}
	return loaded, strings.Count(logged.String(), "skipping") > strings.Count(logged.String(), "empty entry")
}

var (
	entryFields = []string{"version", "digest", "urls"}
	usedKeys    = append([]string{"apiVersion", "entries"}, entryFields...)
)

// readsOtherwiseInHelm finds the last two differences.
func readsOtherwiseInHelm(content string) bool {
	var document goyaml.MapSlice
	if json.Valid([]byte(content)) || goyaml.Unmarshal([]byte(content), &document) != nil {
		return false
	}
	return isRewritten(goyaml.MapItem{Key: "", Value: document})
}

// isRewritten looks for a key in an unusual case, and for a key or a used value that is not a string.
func isRewritten(item goyaml.MapItem) bool {
	key, isString := item.Key.(string)
	if !isString || !utf8.ValidString(key) ||
		slices.ContainsFunc(
			usedKeys,
			func(usual string) bool { return key != usual && strings.EqualFold(key, usual) },
		) {
		return true
	}
	switch value := reflect.ValueOf(item.Value); value.Kind() {
	case reflect.Slice:
		for i := range value.Len() {
			inner, isField := value.Index(i).Interface().(goyaml.MapItem)
			if !isField {
				inner = goyaml.MapItem{Key: key, Value: value.Index(i).Interface()}
			}
			if isRewritten(inner) {
				return true
			}
		}
		return false
	case reflect.String:
		return !utf8.ValidString(value.String())
	default:
		return value.IsValid() && slices.Contains(entryFields, key)
	}
}

func TestEqualVersionsAreChosenAsInHelm(t *testing.T) {
	content := indexHead + "  web:\n"
	for n := range 200 {
		content += fmt.Sprintf("  - {name: web, version: 1.%d.0+%d, urls: [web-%d.tgz]}\n", n*3%7, n%2, n)
	}
	agreesWithHelm(t, content)
}
