package compat

import (
	"slices"
	"strings"
	"testing"
)

// change is an edit of a released text, with the beginning of a complaint that it must bring, or none.
type change struct{ why, old, new, want string }

// checkChanges reads a surface before and after each change, and compares the two.
func checkChanges(t *testing.T, text string, read func(*testing.T, string) (Surface, error), changes []change) {
	t.Helper()
	released, err := read(t, text)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range changes {
		t.Run(c.why, func(t *testing.T) {
			if !strings.Contains(text, c.old) {
				t.Fatalf("the released text has no %q", c.old)
			}
			today, err := read(t, strings.ReplaceAll(text, c.old, c.new))
			if err != nil {
				t.Fatal(err)
			}
			broken := Broken(released, today)
			complained := slices.ContainsFunc(broken, func(got string) bool { return strings.HasPrefix(got, c.want) })
			if complained != (c.want != "") {
				t.Errorf("got %q, want %q", broken, c.want)
			}
		})
	}
}

func TestChangesToGoSource(t *testing.T) {
	const source = `package api

import "example.com/m/internal/engine"

const (
	Mode   = "warn"
	prefix = "helmward.io/"
	owner  = prefix + "owner"
)

var Default Options

type Options struct {
	Workers int
	Engine  *engine.Engine
	common
}

type common struct{ Name string }

func (o Options) Lease(scope []string) string { return "" }
func (o *Options) Reset()                     {}

type Result struct{ Text string }
type Owners interface{ Claim(name string) }

func Visit(each func(name string), values map[string]any) (r Result) { return }
func Setup(engines map[string]*engine.Engine)                        {}
`
	read := func(t *testing.T, source string) (Surface, error) {
		return Source(folderWith(t, map[string]string{
			"go.mod":                    "module example.com/m\n\ngo 1.24\n",
			"api/api.go":                source,
			"internal/engine/engine.go": "package engine\n\ntype Engine struct{}\ntype Result struct{ Text string }\n",
		}))
	}
	checkChanges(t, source, read, []change{
		{"a function is unexported", "func Visit", "func visit", "go api.Visit is gone"},
		{"a parameter changes its type", "scope []string", "scope string", "go api.Options.Lease was"},
		{"a parameter becomes variadic", "scope []string", "scope ...string", "go api.Options.Lease was"},
		{"a field changes its type", "Workers int", "Workers int64", "go api.Options.Workers was"},
		{"a promoted field goes", "struct{ Name string }", "struct{}", "go api.Options.Name is gone"},
		{"a constant changes its value", `"warn"`, `"Warn"`, "go api.Mode was"},
		{"a variable becomes a pointer", "Default Options", "Default *Options", "go api.Default was"},
		{"a value loses a method to its pointer", "(o Options)", "(o *Options)", "go api.Options.Lease is gone"},
		{"an interface loses a method", "{ Claim(name string) }", "{}", "go api.Owners.Claim is gone"},
		{"a name with an internal type must stay", "func Setup", "func Start", "go api.Setup is gone"},
		{"a key that is joined from constants changes", `"owner"`, `"holder"`, "key helmward.io/owner is gone"},
		{"a name with an internal type may change it", "*engine.Engine", "engine.Result", ""},
		{"parameters may be renamed, at any depth", "name string", "other string", ""},
		{"a type may be spelled by another alias", "]any", "]interface{}", ""},
		{"a method may move to the value", "(o *Options)", "(o Options)", ""},
		{"a type may move behind an alias", "Result struct{ Text string }", "Result = engine.Result", ""},
		{"a field may be added", "Workers int", "Workers, Shards int", ""},
	})
}

func TestChangesToACRD(t *testing.T) {
	const crd = `
metadata: {name: widgets.helmward.io}
spec:
  scope: Namespaced
  names: {kind: Widget, shortNames: [wd]}
  versions:
    - name: v1
      served: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          properties:
            mode: {type: string, enum: [warn, correct]}
            note: {type: string, description: Old words.}
            labels: {type: object, additionalProperties: {type: boolean}}
            ports: {type: array, items: {type: object, properties: {port: {x-kubernetes-int-or-string: true}}}}
            values: {type: object, x-kubernetes-preserve-unknown-fields: true}
`
	read := func(t *testing.T, crd string) (Surface, error) {
		return CRDs(folderWith(t, map[string]string{"config/crd/helmward.io_widgets.yaml": crd}))
	}
	checkChanges(t, crd, read, []change{
		{"a field in a list is renamed", "{port:", "{number:", "crd Widget/v1 .ports[].port is gone"},
		{"a field takes no text", "x-kubernetes-int-or-string: true", "type: integer", "crd Widget/v1 .ports[].port was"},
		{"the values of a map change their type", "boolean", "string", "crd Widget/v1 .labels.* was"},
		{"an enum loses a value", "warn, ", "", `crd Widget/v1 .mode="warn" is gone`},
		{"free text becomes an enum", "description: Old words.", "enum: [a]", "crd Widget/v1 .note was"},
		{"unknown fields are dropped", "unknown-fields: true", "unknown-fields: false", "crd Widget/v1 .values was"},
		{"a version is no longer served", "served: true", "served: false", "crd Widget/v1 .mode is gone"},
		{"the status subresource goes", "{status: {}}", "{}", "crd Widget/v1 subresource status is gone"},
		{"a short name goes", "[wd]", "[]", "crd Widget short name wd is gone"},
		{"the scope changes", "Namespaced", "Cluster", "crd Widget was"},
		{"an enum may gain a value", "warn, ", "audit, warn, ", ""},
		{"a description may change", "Old words.", "New words.", ""},
	})
}

func TestChangesToMetrics(t *testing.T) {
	const scraped = `# TYPE helmward_actions_total counter
helmward_actions_total{action="install"} 1
# TYPE go_threads gauge
go_threads 8
`
	read := func(_ *testing.T, scraped string) (Surface, error) { return Metrics(scraped) }
	checkChanges(t, scraped, read, []change{
		{"a metric is renamed", "actions_total", "steps_total", "metric helmward_actions_total is gone"},
		{"a label is renamed", "action=", "step=", "metric helmward_actions_total label action is gone"},
		{"a counter becomes a gauge", "counter", "gauge", "metric helmward_actions_total was counter"},
		{"a label may be added", "action=", `result="failed",action=`, ""},
		{"the metrics of libraries are no promise", "go_threads", "go_fibres", ""},
	})
}
