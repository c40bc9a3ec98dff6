package helmrepo

import (
	"slices"
	"testing"

	"github.com/helmward/helmward/internal/source/failure"
	"github.com/helmward/helmward/internal/source/versions"
)

func webIndex(entries string) string {
	return `{"apiVersion": "v1", "entries": {"web": [` + entries + `]}}`
}

const goodEntry = `{"version": "1.0.0", "urls": ["a"]}`

var indexes = map[string]struct{ content, want string }{
	"newest first": {
		webIndex(goodEntry + `, {"version": "1.10.0", "urls": ["a"]}, {"version": "1.9.0", "urls": ["a", "b"]}`),
		"1.10.0 1.9.0 1.0.0",
	},
	"an unquoted version keeps its 0": {webIndex("{version: 1.10, urls: [a]}"), "1.10"},
	"a byte order mark":               {"\ufeff" + webIndex(goodEntry), "1.0.0"},
	"fields that Helm would refuse": {
		webIndex("{version: 1.0.0, urls: [a], created: never, maintainers: 3}"),
		"1.0.0",
	},
	"odd JSON entries spoil no other": {
		webIndex(`null, 3, {"version": 2, "urls": ["a"]}, {"version": "2.0.0", "urls": "a"}, ` + goodEntry),
		"1.0.0",
	},
	"odd YAML entries spoil no other": {
		webIndex("~, text, {version: [2], urls: [a]}, {version: 2.0.0, urls: a}, " + goodEntry),
		"1.0.0",
	},
	"an entry that is no version":      {webIndex("{version: latest, urls: [a]}, " + goodEntry), "1.0.0"},
	"a chart without a usable version": {webIndex("{version: 1.0.0}"), ""},
	"no entries":                       {"apiVersion: v1", ""},
}

func TestParseIndex(t *testing.T) {
	for name, c := range indexes {
		t.Run(name, func(t *testing.T) {
			parsed, err := parseText(c.content)
			if err != nil {
				t.Fatal(err)
			}
			if got := versionsOfWeb(parsed); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func FuzzParseIndex(f *testing.F) {
	for _, c := range indexes {
		f.Add(c.content, "*")
	}
	f.Add(indexHead+"  web:\n  - {version: 1.0.0, urls: [a.tgz], digest: 'sha256:AB'}\n", ">=2 || ~1.0.0-0")
	f.Add("<html>", "")
	f.Fuzz(func(t *testing.T, content, wanted string) {
		parsed, err := parseText(content)
		if err != nil {
			return
		}
		for name, entries := range parsed.Entries {
			if len(entries) == 0 ||
				slices.ContainsFunc(
					entries,
					func(e entry) bool { return len(e.URLs) != 1 || versions.Parse(e.Version) == nil },
				) {
				t.Fatalf("%q has the entries %+v", name, entries)
			}
			found, err := parsed.find(name, wanted)
			if err != nil && err.Part != failure.PartVersion {
				t.Errorf("%q is listed, but: %v", name, err)
			}
			if err == nil && versions.Compare(found.Version, entries[0].Version) > 0 {
				t.Errorf("%s is newer than the first entry, %s", found.Version, entries[0].Version)
			}
		}
	})
}
