package charts_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/chartutil"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/test/testchart"
)

func check(t *testing.T, files testchart.Chart, given string) error {
	t.Helper()
	var values map[string]any
	if err := json.Unmarshal([]byte(given), &values); err != nil {
		t.Fatal(err)
	}
	resolved, err := load(t, files).Resolve(v1.HelmV3, values)
	if err != nil {
		t.Fatal(err)
	}
	merged, err := chartutil.CoalesceValues(resolved, values)
	if err != nil {
		t.Fatal(err)
	}
	var failures []error
	findings, _ := charts.CheckSchemas(resolved, merged)
	for _, found := range findings {
		failures = append(failures, fmt.Errorf("values.schema.json of %s at %s: %s, missing: %t", found.Chart, found.Path, found.Message, found.Missing))
	}
	return errors.Join(failures...)
}

func withSchema(schema string) testchart.Chart {
	return testchart.New("web", "1.0.0").With("values.schema.json", schema)
}

func TestCheckSchema(t *testing.T) {
	web := withSchema(`{"$schema": "http://json-schema.org/draft-07/schema#", "required": ["message"],
		"properties": {"port": {"$ref": "#/definitions/port"}}, "definitions": {"port": {"type": "integer"}}}`)
	demanding := umbrella().With("charts/cache/values.schema.json", `{"required": ["size"]}`)
	for name, c := range map[string]struct {
		files        testchart.Chart
		values, want string
	}{
		"no schema takes anything":              {umbrella(), `{"port": "x"}`, ""},
		"the chart's defaults count":            {web, `{}`, ""},
		"a whole float is an integer":           {web, `{"port": 80.0}`, ""},
		"a reference within the schema applies": {web, `{"port": "x"}`, "values.schema.json of web at port: got string, want integer"},
		"null removes a default":                {web, `{"message": null}`, "at message: , missing: true"},
		"a subchart is checked under its alias": {demanding, `{}`, "of store at store.size"},
		"against its own values":                {demanding, `{"store": {"size": 1}}`, ""},
		"unless it is switched off":             {demanding, `{"store": {"enabled": false}}`, ""},
		"what is not loaded fails no oneOf":     {withSchema(`{"properties": {"a": {"oneOf": [{"$ref": "https://schemas.invalid/a"}, {"type": "string"}]}}}`), `{"a": "x"}`, ""},
		"and meets no if":                       {withSchema(`{"properties": {"not": {"if": {"$ref": "other.json"}, "then": false}, "message": {}}, "additionalProperties": false}`), `{"not": 1}`, ""},
		"a bundled schema applies":              {withSchema(`{"properties": {"a": {"$ref": "i.json"}}, "$defs": {"i": {"$id": "i.json", "type": "integer"}}}`), `{"a": "x"}`, "want integer"},
		"a schema that is not JSON":             {withSchema("{"), `{}`, "values.schema.json of web"},
		"a schema that refers only to itself":   {withSchema(`{"$ref": "#"}`), `{}`, "cycle"},
	} {
		t.Run(name, func(t *testing.T) { expect(t, check(t, c.files, c.values), c.want) })
	}
}

func TestAReferenceThatIsNotLoadedIsAWarning(t *testing.T) {
	const remote = `{"$ref": "https://schemas.invalid/a.json#/b"}`
	for name, c := range map[string]struct {
		files testchart.Chart
		want  string
	}{
		"the whole schema": {withSchema(remote), "of web refers to https://schemas.invalid/a.json;"},
		"several": {
			withSchema(`{"properties": {"a": ` + remote + `, "b": ` + remote + `, "c": {"$ref": "other.json"}}}`),
			"a.json and 1 more;",
		},
		"in a subchart":     {umbrella().With("charts/cache/values.schema.json", remote), "of store refers to"},
		"within the schema": {withSchema(`{"properties": {"a": {"$ref": "#/$defs/a"}}, "$defs": {"a": {}}}`), ""},
	} {
		t.Run(name, func(t *testing.T) {
			resolved, err := load(t, c.files).Resolve(v1.HelmV3, nil)
			if err != nil {
				t.Fatal(err)
			}
			merged, err := charts.Coalesce(v1.HelmV3, resolved, nil)
			if err != nil {
				t.Fatal(err)
			}
			findings, warnings := charts.CheckSchemas(resolved, merged)
			got := strings.Join(warnings, "\n")
			if len(findings) > 0 || (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
				t.Errorf("got %v and %q", findings, got)
			}
		})
	}
}

// The message goes into a condition, and one that differs on each pass would rewrite the status on each pass.
func TestCheckSchemaSaysTheSameEachTime(t *testing.T) {
	files := withSchema(`{"patternProperties": {"^[a-d]$": {"type": "string"}}, "additionalProperties": false}`)
	const values = `{"a": 1, "b": 1, "c": 1, "d": 1, "x": 1, "y": 1, "z": 1}`
	first := check(t, files, values)
	if first == nil {
		t.Fatal("the values passed")
	}
	for range 20 {
		expect(t, check(t, files, values), first.Error())
	}
}

func TestSchemaLoadsNoFileAndNoURL(t *testing.T) {
	// Were it loaded, this would refuse all values as a schema and accept all schemas as a metaschema.
	const outside = `{"required": ["properties"]}`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		t.Errorf("%s was fetched", request.URL)
		_, _ = fmt.Fprint(w, outside)
	}))
	defer server.Close()
	path := filepath.Join(t.TempDir(), "outside.json")
	if err := os.WriteFile(path, []byte(outside), 0o600); err != nil {
		t.Fatal(err)
	}
	for kind, target := range map[string]string{"URL": server.URL + "/outside.json", "file": "file://" + path, "path": path} {
		for name, c := range map[string]struct{ schema, want string }{
			"a reference accepts anything":       {`{"allOf": [{"$ref": %q}]}`, ""},
			"the rest of the schema still holds": {`{"$ref": %q, "required": ["port"]}`, "at port: , missing: true"},
			"a dynamic reference is refused":     {`{"$dynamicRef": %q}`, "failing loading"},
			"a metaschema is refused":            {`{"$schema": %q, "properties": {}}`, "failing loading"},
		} {
			t.Run(kind+"/"+name, func(t *testing.T) { expect(t, check(t, withSchema(fmt.Sprintf(c.schema, target)), `{}`), c.want) })
		}
	}
}
