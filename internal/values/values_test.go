package values_test

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/helmward/helmward/internal/values"
)

func decode(t *testing.T, text string) (decoded map[string]any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &decoded); err != nil {
		t.Fatal(err)
	}
	return decoded
}

func file(content string) values.Layer   { return values.Layer{Content: []byte(content)} }
func inline(content string) values.Layer { return values.Layer{Content: []byte(content), JSON: true} }
func literal(path, content string) values.Layer {
	return values.Layer{Content: []byte(content), TargetPath: path}
}

func secret(layer values.Layer) values.Layer {
	layer.Secret = true
	return layer
}

func TestCompose(t *testing.T) {
	type layers = []values.Layer
	for name, c := range map[string]struct {
		layers layers
		want   string
	}{
		"no layers give an empty map":       {nil, `{}`},
		"the later layer wins":              {layers{file("a: 1"), file("a: 2"), inline(`{"a":3}`)}, `{"a":3}`},
		"maps merge key by key":             {layers{file("a: {b: 1, c: 1}"), file("a: {c: 2}")}, `{"a":{"b":1,"c":2}}`},
		"an empty map removes nothing":      {layers{file("a: {b: 1}"), file("a: {}")}, `{"a":{"b":1}}`},
		"a list replaces a list":            {layers{file("a: [1, 2]"), file("a: [3]")}, `{"a":[3]}`},
		"null stays, for Helm to act on":    {layers{file("a: {b: 1}"), file("a: null")}, `{"a":null}`},
		"a map replaces a scalar":           {layers{file("a: 1"), file("a: {b: 1}")}, `{"a":{"b":1}}`},
		"an anchor is no shared state":      {layers{file("a: &x {k: 1}\nb: *x"), file("a: {k: 2}")}, `{"a":{"k":2},"b":{"k":1}}`},
		"a target path comes after all":     {layers{literal("a", "x"), inline(`{"a":1}`)}, `{"a":"x"}`},
		"target paths keep their order":     {layers{literal("a", "x"), literal("a", "y")}, `{"a":"y"}`},
		"a comma does not split a literal":  {layers{literal("brokers", "a:9092,b:9092")}, `{"brokers":"a:9092,b:9092"}`},
		"a literal is never typed":          {layers{literal("a", "true"), literal("b", "{1}"), literal("c", "")}, `{"a":"true","b":"{1}","c":""}`},
		"a literal keeps its line ends":     {layers{literal("a", "x\r\n")}, `{"a":"x\r\n"}`},
		"a path makes its maps and lists":   {layers{literal("a.b[1].c", "x")}, `{"a":{"b":[null,{"c":"x"}]}}`},
		"a path keeps what is beside it":    {layers{file("a: [{k: 1}, 2]"), literal("a[0].c", "x")}, `{"a":[{"k":1,"c":"x"},2]}`},
		"a path leads through null":         {layers{file("a: null"), literal("a.b", "x")}, `{"a":{"b":"x"}}`},
		"an escaped dot is a part of a key": {layers{literal(`a.example\.com/b`, "x")}, `{"a":{"example.com/b":"x"}}`},
	} {
		t.Run(name, func(t *testing.T) {
			got := values.Compose(c.layers)
			if len(got.Errors) > 0 || !reflect.DeepEqual(got.Values, decode(t, c.want)) {
				t.Errorf("got %v, %v; want %s", got.Values, got.Errors, c.want)
			}
		})
	}
}

func TestComposeBlamesTheLayerAndPrintsNoSecret(t *testing.T) {
	const password = "hunter2"
	for name, c := range map[string]struct {
		layer values.Layer
		want  string
	}{
		"broken YAML has its line":       {file("a: 1\nb: " + password + ": c"), "not valid YAML at line 2"},
		"the parser names an anchor":     {file("a: *" + password), "not valid YAML"},
		"the parser quotes a bad tag":    {file("a: !!int " + password), "not valid YAML"},
		"the parser prints a bad key":    {file("a: {{" + password + "}}"), "not valid YAML"},
		"a key that JSON cannot hold":    {file("~: " + password), "not valid YAML"},
		"a bare password wants a path":   {file(password), "set targetPath"},
		"a malformed path":               {literal("a..b", password), "a key is empty"},
		"a path through a text":          {literal("text.b", password), "through text, which other values set to something that is not a map"},
		"an index into a map":            {literal("table[0]", password), "through table, which other values set to something that is not a list"},
		"a key of a list's text":         {literal("list[0].b", password), "through list[0],"},
		"bytes that storage would spoil": {literal("a", password+"\xff"), "base64"},
	} {
		t.Run(name, func(t *testing.T) {
			const base = `{"text":"` + password + `","table":{},"list":["x"]}`
			got := values.Compose([]values.Layer{secret(file(base)), secret(c.layer), file("")})
			if err := got.Errors[1]; len(got.Errors) != 1 || err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), password) {
				t.Errorf("got %v, want an error of layer 1 with %q and without the password", got.Errors, c.want)
			}
			if !reflect.DeepEqual(got.Values, decode(t, base)) {
				t.Errorf("the failed layer left %v", got.Values)
			}
		})
	}
}

func TestComposeRemembersWhatCameFromSecrets(t *testing.T) {
	got := values.Compose([]values.Layer{
		secret(file("db: {password: overridden, hosts: [listed], pin: 123456789}")), secret(literal("token", "literal")),
		file("db: {password: public}"), literal("note", "open"),
	})
	// A template prints a large number in one of two ways.
	const message = "overridden listed literal 123456789 1.23456789e+08 public open"
	if shown := got.Secrets.From(message); shown != "*** *** *** *** *** public open" {
		t.Errorf("shown: %s", shown)
	}
}

func TestChanged(t *testing.T) {
	for name, c := range map[string]struct{ before, after, want string }{
		"nothing":                             {`{"a":{"b":[1]}}`, `{"a":{"b":[1.0]}}`, ""},
		"no values are empty values":          {`null`, `{}`, ""},
		"leaves are named in order":           {`{"z":1,"a":{"b":1,"c":1}}`, `{"z":2,"a":{"b":2,"c":1}}`, "a.b z"},
		"a new map is named by its content":   {`{}`, `{"image":{"tag":"1"}}`, "image.tag"},
		"and so is one that goes":             {`{"image":{"tag":null}}`, `{}`, "image.tag"},
		"null is not absent":                  {`{}`, `{"a":null}`, "a"},
		"an empty map is not absent":          {`{"a":{}}`, `{}`, "a"},
		"an empty map is not null":            {`{"a":{}}`, `{"a":null}`, "a"},
		"a scalar that becomes a map":         {`{"a":1}`, `{"a":{"b":1}}`, "a"},
		"an item of a list of the same size":  {`{"a":[1,{"b":1}]}`, `{"a":[1,{"b":2}]}`, "a[1].b"},
		"a list that grows changes as one":    {`{"a":[1]}`, `{"a":[0,1]}`, "a"},
		"keys are written as in a targetPath": {`{"a.b":1}`, `{"a.b":"1"}`, `a\.b`},
	} {
		t.Run(name, func(t *testing.T) {
			before, after := decode(t, c.before), decode(t, c.after)
			forth, back := values.Changed(before, after), values.Changed(after, before)
			if want := strings.Fields(c.want); !slices.Equal(forth, want) || !slices.Equal(back, want) {
				t.Errorf("got %q, and backwards %q; want %q", forth, back, want)
			}
		})
	}
}
