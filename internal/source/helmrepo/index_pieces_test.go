package helmrepo

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"
)

const (
	indexHead = "apiVersion: v1\nentries:\n"
	// webOne ends where another field of its version may follow.
	webOne = indexHead + "  web:\n  - name: web\n    version: 1.0.0\n    urls:\n    - a\n"
	webTwo = "  - name: web\n    version: 2.0.0\n    urls:\n    - b\n"
)

// everyVersion is a piece size that makes a cut before each version, so that a short index meets every possible cut.
const everyVersion = 1

func inUTF16(text string) string {
	encoded, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(byteOrderMark+text)))
	return string(encoded)
}

type layout struct{ content, want string }

// cheapLayouts are never decoded whole. Each wants the versions of web.
var cheapLayouts = map[string]layout{
	"plain":            {webOne + webTwo, "2.0.0 1.0.0"},
	"CRLF":             {strings.ReplaceAll(webOne+webTwo, "\n", "\r\n"), "2.0.0 1.0.0"},
	"a mark":           {byteOrderMark + webOne + webTwo, "2.0.0 1.0.0"},
	"no last newline":  {strings.TrimSpace(webOne + webTwo), "2.0.0 1.0.0"},
	"markers":          {"%YAML 1.1\n---\n" + webOne + "...\n", "1.0.0"},
	"two documents":    {webOne + "---\n" + indexHead + "  web:\n" + webTwo, "1.0.0"},
	"apiVersion last":  {"entries:\n  web:\n" + webTwo + "apiVersion: v1\n", "2.0.0"},
	"a flow entry":     {webOne + "  - {name: web, version: 2.0.0,\n    urls: [b]}\n", "2.0.0 1.0.0"},
	"a flow list":      {indexHead + "  db: []\n  web: [{name: web, version: 1.0.0, urls: [a]}]\n", "1.0.0"},
	"a dash by itself": {webOne + "  -\n    name: web\n    version: 2.0.0\n    urls: [b]\n", "2.0.0 1.0.0"},
	"odd entries":      {webOne + "  - text\n  -\n  - - 1\n  - version: [3]\n  - home: x\n" + webTwo, "2.0.0 1.0.0"},
	"a chart twice":    {webOne + "  db:\n  web:\n" + webTwo, "2.0.0"},
	"entries twice":    {webOne + "entries:\n  db:\n" + webTwo, "1.0.0"},
	"comments": {
		"# a\napiVersion: v1\nentries: # b\n# c\n  web: # d\n\n # it's\n  - name: web # e\n# \"\n    version: 1.0.0 # f\n    urls:\n  # g\n    - a\n",
		"1.0.0",
	},
	"an alias in its piece": {webOne + "    home: &home x\n    icon: *home\n" + webTwo, "2.0.0 1.0.0"},
	"an anchor that is set again": {
		indexHead + "  web:\n  - name: web\n    appVersion: &v 1.0.0\n    tags: &v 2.0.0\n    version: *v\n    urls: [a]\n",
		"2.0.0",
	},
	"a merged version": {
		indexHead + "  web:\n  - name: web\n    <<:\n      version: 1.0.0\n    urls: [a]\n",
		"1.0.0",
	},
	"fields in a block scalar": {
		webOne + "    description: |\n      - version: 9.0.0\n      \"\n" + webTwo,
		"2.0.0 1.0.0",
	},
	"fields in quotes": {
		webOne + "    description: \"a\n    version: 9.0.0\n    home: b\"\n" + webTwo,
		"2.0.0 1.0.0",
	},
	"an escaped quote":       {webOne + "    description: \"a\\\"\n    version: 9.0.0\n    home: b\"\n", "1.0.0"},
	"a doubled quote":        {webOne + "    description: 'a''\n    version: 9.0.0\n    home: b'\n", "1.0.0"},
	"fields in brackets":     {webOne + "    annotations: {a: b,\n    version: 9.0.0,\n    home: b}\n", "1.0.0"},
	"a dependency's version": {webOne + "    dependencies:\n    - name: db\n      version: 9.0.0\n", "1.0.0"},
	"as PyYAML writes": {
		webOne + "    description: 'Two: paragraphs\n\n      of text\n\n      '\n    created: 2024-03-01 09:41:07+00:00\n    keywords: [a, b]\n" + webTwo,
		"2.0.0 1.0.0",
	},
	"as ChartMuseum writes": {
		webOne + "generated: \"2024-04-01T00:00:00Z\"\nserverInfo:\n  contextPath: /charts\n",
		"1.0.0",
	},
	"as Artifactory writes": {
		"---\napiVersion: \"v1\"\nentries:\n  \"web\":\n    - description: \"A long\\\n        \\ one\"\n      name: \"web\"\n      urls:\n        - \"local://a\"\n" +
			"      version: \"1.0.0\"\n    - name: \"web\"\n      urls:\n        - \"local://b\"\n      version: \"2.0.0\"\n",
		"2.0.0 1.0.0",
	},
	"four spaces": {
		indexHead + "    web:\n    -   name: web\n        version: 1.0.0\n        urls:\n        - a\n",
		"1.0.0",
	},
	"JSON": {
		`{"generated":null,"Entries":{"db":null,"web":[null,{"name":"web","version":"1.0.0","urls":["a"]}]},"apiVersion":"v1"}`,
		"1.0.0",
	},
	"JSON with a mark": {byteOrderMark + webIndex(goodEntry) + "\r\n", "1.0.0"},
}

// dearLayouts have to be decoded whole, at least if a cut falls in the wrong place.
var dearLayouts = map[string]layout{
	"an alias across charts": {indexHead + "  db: &all\n" + webTwo + "  web: *all\n", "2.0.0"},
	"an alias across versions": {
		webOne + "    sources: &s [b]\n  - name: web\n    version: 2.0.0\n    urls: *s\n",
		"2.0.0 1.0.0",
	},
	"merged charts": {
		indexHead + "  <<:\n    web:\n    - {name: web, version: 1.0.0, urls: [a]}\n",
		"1.0.0",
	},
	"flow style":              {indexHead + "  {web: [{name: web, version: 1.0.0, urls: [a]}]}\n", "1.0.0"},
	"JSON with a comment":     {webIndex(goodEntry) + " # a\n", "1.0.0"},
	"a version in quotes":     {webOne + "    description: 'a\n" + webTwo + "    '\n", "1.0.0"},
	"a chart in quotes":       {webOne + "    description: 'a\n  web:\n" + webTwo + "    '\n", "1.0.0"},
	"the end in quotes":       {webOne + "    description: 'a\nb'\n" + webTwo, "2.0.0 1.0.0"},
	"entries in quotes":       {"apiVersion: 'v1\nentries:\n  web:\n" + webTwo + "'\n", ""},
	"entries after the end":   {"apiVersion: v1\n---\nentries:\n  web:\n" + webTwo, ""},
	"an indented document":    {" " + strings.ReplaceAll(webOne, "\n", "\n "), "1.0.0"},
	"a tag directive":         {"%TAG !! tag:example.com,2024:\n---\n" + webOne, "1.0.0"},
	"a chart that is no list": {webOne + "  db: 3\n", "1.0.0"},
	"so in JSON":              {`{"apiVersion":"v1","entries":{"db":{},"web":[` + goodEntry + `]}}`, "1.0.0"},
	"UTF-16":                  {inUTF16(webOne + webTwo), "2.0.0 1.0.0"},
	"a lone CR":               {webOne + "    home: x\r" + webTwo, "2.0.0 1.0.0"},
	"a next line":             {webOne + "    home: x\u0085" + webTwo, "2.0.0 1.0.0"},
	"a line separator":        {webOne + "    home: x\u2028" + webTwo, "2.0.0 1.0.0"},
	"a paragraph separator":   {webOne + "    home: x\u2029" + webTwo, "2.0.0 1.0.0"},
}

func versionsOfWeb(parsed *index) string {
	var versions []string
	for _, e := range parsed.Entries["web"] {
		versions = append(versions, e.Version)
	}
	return strings.Join(versions, " ")
}

func TestIndexLayouts(t *testing.T) {
	dear := maps.Clone(dearLayouts)
	dear["a very long line"] = layout{
		webOne + "    home: " + strings.Repeat("a", longestLine) + "\n" + webTwo,
		"2.0.0 1.0.0",
	}
	for cheap, layouts := range map[bool]map[string]layout{true: cheapLayouts, false: dear} {
		for name, c := range layouts {
			t.Run(name, func(t *testing.T) {
				parsed, err := parseText(c.content)
				if err != nil {
					t.Fatal(err)
				}
				if got := versionsOfWeb(parsed); got != c.want {
					t.Errorf("got %q, want %q", got, c.want)
				}
				if _, err := decodeInPieces(t.Context(), opener(c.content), everyVersion); (err == nil) != cheap {
					t.Errorf("decoding in pieces gave %v", err)
				}
			})
		}
	}
}

func TestAnIndexOfManyPieces(t *testing.T) {
	clean := helmIndex(2, 400)
	want, err := decodeWhole([]byte(clean))
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"as Helm writes":    clean,
		"lists indented":    regexp.MustCompile(`(?m)^(  - |    )`).ReplaceAllString(clean, "  $1"),
		"CRLF and a mark":   byteOrderMark + strings.ReplaceAll(clean, "\n", "\r\n"),
		"comments":          strings.ReplaceAll(clean, "\n    name:", "\n# it's\n\n    name:"),
		"quotes that go on": strings.ReplaceAll(clean, "category: Storage", "category: 'a\n        b'"),
		"JSON":              asJSON(t, clean),
	} {
		t.Run(name, func(t *testing.T) {
			got, err := decodeInPieces(t.Context(), opener(content), defaultPieceSize)
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("decoding in pieces gave %v, or else not the same", err)
			}
			agreesWithHelm(t, content)
		})
	}
}

func TestAPieceIsSmall(t *testing.T) {
	c := newCutter(defaultPieceSize, &tally{})
	for text := range bytes.Lines([]byte(helmIndex(1, 1000))) {
		if !c.take(newLine(text)) || len(c.piece) > 2*defaultPieceSize {
			t.Fatalf("at %q the piece has %d bytes", text, len(c.piece))
		}
	}
}

func TestBrokenYAML(t *testing.T) {
	for name, c := range map[string]struct{ content, want string }{
		"is refused with its line in the file": {webOne + webTwo + "    digest: a: b\n", "line 12"},
		"in a field that is not used":          {webOne + "    description: a: b\n", "line 8"},
		"a quote that stays open":              {webOne + "    description: 'a\n", "unexpected end of stream"},
		"JSON that is cut short":               {strings.TrimSuffix(webIndex(goodEntry), "}"), "did not find expected"},
		"a web page with a mark":               {byteOrderMark + "<html>", "it is a web page"},
		"nothing":                              {"", "it has no apiVersion"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := parseText(c.content); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestParsingEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := newParser().parse(ctx, opener(webOne)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAnIndexIsStoredAsItsJSON(t *testing.T) {
	want, err := parseText(helmIndex(3, 3))
	if err != nil {
		t.Fatal(err)
	}
	want.ETag, want.Checksum, want.Entries["\"\a"] = `W/"1"`, "ab", want.Entries["app-0"]
	var written bytes.Buffer
	var got *index
	if err := errors.Join(
		want.writeJSON(&written),
		json.Unmarshal(written.Bytes(), &got),
	); err != nil ||
		!reflect.DeepEqual(got, want) {
		t.Errorf("got %s, %v", &written, err)
	}
}
