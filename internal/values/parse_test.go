package values_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/helmward/helmward/internal/values"
)

func TestParseIgnoresHowAFileIsWritten(t *testing.T) {
	const clean = "port: 80\nscript: |\n  one\n  two\n"
	want := decode(t, `{"port":80,"script":"one\ntwo\n"}`)
	for name, content := range map[string]string{
		"clean":                        clean,
		"Windows line ends":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"a byte order mark":            "\ufeff" + clean,
		"a mark before a separator":    "\ufeff---\r\n" + clean,
		"comments":                     "# top\n" + strings.Replace(clean, "80", "80 # http", 1) + "# end",
		"empty documents around it":    "---\n---\n# nothing\n---\n" + clean + "---\n",
		"later documents are not lost": "port: 1\n---\n" + clean,
		"JSON with a float":            `{"script": "one\ntwo\n", "port": 80.0}`,
	} {
		t.Run(name, func(t *testing.T) {
			if got, err := values.Parse([]byte(content)); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("got %#v, %v", got, err)
			}
		})
	}
}

var helmReads = map[string]string{
	"an empty file":                "",
	"only a comment":               "# nothing",
	"the booleans of YAML 1.1":     "a: [yes, No, on, OFF, y, 'yes']",
	"numbers in other bases":       "a: [0755, 0x1f, 0b11, 1_000, 1e3, .5, 1.10, 08, 1:30]",
	"numbers too long for a float": "a: [9007199254740993, 18446744073709551615, 123456789012345678901234567890]",
	"keys that are not texts":      "{1: a, true: b, 1.5: c, 0x10: d, 1000000.0: e, 3.14159265358979: f, .inf: g, -.inf: h, .nan: i}",
	"dates":                        "a: [2024-01-02, 2024-01-02T03:04:05Z, !!timestamp 2024-01-02]",
	"nulls and empties":            "{a: ~, b: , c: {}, d: [], e: ''}",
	"merge keys":                   "a: &a {x: 1, z: 1}\nb: {<<: *a, z: 2}",
	"a quoted merge key is a key":  `{"<<": {a: 1}}`,
	"a key given twice":            "a: {x: 1}\na: {z: 2}",
	"block texts":                  "a: |+\n\n  x\n\nb: >-\n  x\n  z\nc: \"\\n\\t x \\u2028\"",
	"binary":                       "a: !!binary /2hp",
}

func TestParseAgreesWithHelm(t *testing.T) {
	for name, content := range helmReads {
		t.Run(name, func(t *testing.T) {
			want, err := chartutil.ReadValues([]byte(content))
			if err != nil {
				t.Fatal(err)
			}
			if got, err := values.Parse([]byte(content)); err != nil || !reflect.DeepEqual(got, want.AsMap()) {
				t.Errorf("got %#v, %v; Helm reads %#v", got, err, want)
			}
		})
	}
}

func TestParseRefuses(t *testing.T) {
	for name, c := range map[string]struct{ content, want string }{
		"a list":                      {"- a", "not a YAML map"},
		"a text in a later document":  {"a: 1\n---\ntext", "not a YAML map"},
		"a tab":                       {"a:\n\tb: 1", "line 2"},
		"a number that JSON lacks":    {"a: .inf", "cannot be Helm values"},
		"a null key":                  {"a: [{~: 1}]", "cannot be Helm values"},
		"an anchor that holds itself": {"a: &a [*a]", "not valid YAML"},
		// Helm keeps one of the two at random, which would change the spec hash from one pass to the next.
		"two keys that become one": {`a: {80: x, "80": z}`, `"80"`},
	} {
		t.Run(name, func(t *testing.T) {
			if got, err := values.Parse([]byte(c.content)); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, %v; want an error with %q", got, err, c.want)
			}
		})
	}
}

func FuzzParse(f *testing.F) {
	for _, content := range helmReads {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		got, err := values.Parse([]byte(content))
		if err != nil {
			return
		}
		stored, err := json.Marshal(got)
		if err != nil || !reflect.DeepEqual(decode(t, string(stored)), got) {
			t.Fatalf("%#v does not survive Helm's storage: %v", got, err)
		}
		// Helm reads only the first document. In UTF-16, a separator is not three dashes in a row.
		if strings.Contains(content, "---") || strings.Contains(content, "\x00") {
			return
		}
		if want, err := chartutil.ReadValues([]byte(content)); err != nil || !reflect.DeepEqual(got, want.AsMap()) {
			t.Errorf("got %#v; Helm reads %#v, %v", got, want, err)
		}
	})
}
