package render

import (
	"fmt"
	"strings"
	"testing"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/testchart"
)

var helmVersions = []string{v1.HelmV3, v1.HelmV4}

func jobFor(t *testing.T, helmVersion string, files testchart.Chart) Job {
	t.Helper()
	job := jobOf(t, files)
	job.HelmVersion = helmVersion
	return job
}

func mustRender(t *testing.T, job Job) *Result {
	t.Helper()
	result, failed := pool.Render(t.Context(), job)
	if failed != nil {
		t.Fatal(failed)
	}
	return result
}

func withNotes(notes string) testchart.Chart {
	return testchart.New("app", "1.0.0").With("templates/NOTES.txt", notes)
}

// withPart has a subchart with these defaults, which shows the result of a pipeline in a ConfigMap.
func withPart(defaults, pipeline string) testchart.Chart {
	part := testchart.New("part", "1.0.0").With("values.yaml", defaults).With("templates/configmap.yaml",
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: part}, data: {shown: "`+pipeline+`"}}`)
	return testchart.New("app", "1.0.0").Including("charts/part", part).
		With("Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.0.0\ndependencies: [{name: part, version: 1.x}]\n")
}

func TestEachHelmRendersInItsOwnWay(t *testing.T) {
	const (
		eachLabel = `{{ range $key, $value := .Values.labels }}{{ $key }}={{ toString $value }};{{ end }}`
		kinds     = "{apiVersion: a/v1, kind: Alien, metadata: {name: a}}\n---\n" +
			"{apiVersion: a/v1, kind: ValidatingWebhookConfiguration, metadata: {name: a}}"
	)
	// Each Helm gives a text, which is looked for in the notes, the manifest, the warnings and a failure.
	for name, c := range map[string]struct {
		chart        testchart.Chart
		helm3, helm4 string
		// warning is what Helm 3 alone warns of.
		warning string
	}{
		"a new function": {
			chart: withNotes(`{{ mustToYaml .Values }} {{ durationSeconds "2m" }}`),
			helm3: `"mustToYaml" not defined; only Helm 4 has it, so set spec.helmVersion: v4`, helm4: "message: default 120",
		},
		"a new function through tpl": {
			chart: withNotes(`{{ tpl "{{ mustToToml .Values }}" . }}`),
			helm3: "set spec.helmVersion: v4", helm4: `message = "default"`,
		},
		"a function that neither has": {chart: withNotes(`{{ mustToXml . }}`), helm3: "not defined$", helm4: "not defined$"},
		"the version": {
			chart: withNotes(`{{ .Capabilities.HelmVersion.Version }} on {{ .Capabilities.KubeVersion.GitVersion }}`),
			helm3: "^v3.", helm4: "^v4.",
		},
		"several documents": {
			chart: withNotes(`{{ toJson .Values.a }}`).With("values.yaml", "a: {b: 1, c: 1}\n---\na: {c: 2}\n"),
			helm3: `{"b":1,"c":1}`, helm4: `{"b":1,"c":2}`, warning: "values.yaml of app has several documents",
		},
		"several documents in a subchart": {
			chart: withPart("a: one\n---\na: two\n", "{{ .Values.a }}"),
			helm3: `shown: "one"`, helm4: `shown: "two"`, warning: "values.yaml of part has several documents",
		},
		"separators around one document": {
			chart: withNotes(`{{ .Values.a }}`).With("values.yaml", "# a\n---\na: one\n---\n# b\n"), helm3: "^one", helm4: "^one",
		},
		"a separator that only Helm 4 knows": {
			chart: withNotes(`{{ .Values.a }} {{ .Values.b }}`).With("values.yaml", "a: one\n---#next\nb: two\n"),
			helm3: "Helm 4 can, so set spec.helmVersion: v4", helm4: "^one two",
		},
		"a null default": {
			chart: withNotes(`{{ toJson .Values.a }}`).With("values.yaml", "a: {b: null}\n"), helm3: `^{"b":null}`, helm4: "^{}",
		},
		"a subchart's null default that is printed": {
			chart: withPart("labels: {a: b, c: null}\n", eachLabel),
			helm3: `"a=b;c=<nil>;"`, helm4: `"a=b;"`, warning: "app/charts/part/templates/configmap.yaml prints <nil>",
		},
		"a <nil> that Helm 4 prints too": {
			chart: withPart("unused: null\n", "{{ toString .Values.absent }}"), helm3: `"<nil>"`, helm4: `"<nil>"`,
		},
		"the order of kinds": {
			chart: withTemplate(kinds),
			helm3: "kind: ValidatingWebhookConfiguration, metadata: {name: a}}\n$", helm4: "kind: Alien, metadata: {name: a}}\n\n$",
		},
		"an experimental chart": {
			chart: withNotes("fine").With("Chart.yaml", "apiVersion: v3\nname: app\nversion: 1.0.0\n"),
			helm3: "^fine", helm4: "Helm 4 installs only v1 and v2",
		},
	} {
		for version, want := range map[string]string{v1.HelmV3: c.helm3, v1.HelmV4: c.helm4} {
			t.Run(name+"/"+version, func(t *testing.T) {
				var got, warned string
				if result, failed := pool.Render(t.Context(), jobFor(t, version, c.chart)); failed != nil {
					got = failed.Message
				} else {
					got, warned = result.Notes+result.Manifest, strings.Join(result.Warnings, "\n")
				}
				if !strings.Contains("^"+got+"$", want) {
					t.Errorf("got %q, want %q", got, want)
				}
				wantsWarning := version == v1.HelmV3 && c.warning != ""
				isRight := strings.Contains(warned, c.warning) && strings.HasSuffix(warned, "set spec.helmVersion: v4")
				if wantsWarning && !isRight || !wantsWarning && warned != "" {
					t.Errorf("the warnings are %q", warned)
				}
			})
		}
	}
}

func TestHelm4GivesEveryPartOfAResult(t *testing.T) {
	job := jobFor(t, v1.HelmV4, withTemplate(`apiVersion: v1
kind: Pod
metadata:
  name: {{ (lookup "v1" "Secret" "a" "b").name }}-{{ .Capabilities.APIVersions.Has "example.com/v1/Widget" }}
  annotations:
    helm.sh/hook: pre-install,test
    helm.sh/hook-weight: "-2"
    helm.sh/hook-delete-policy: hook-failed
    helm.sh/hook-output-log-policy: hook-succeeded
`).With("crds/widget.yaml", widgets).With("values.yaml", "message: first\nunset: null\n---\nmessage: second\n"))
	job.WithCRDs = true
	job.Lookup = func(Query) (map[string]any, error) { return map[string]any{"name": "found"}, nil }
	result := mustRender(t, job)
	hook := result.Hooks[0]
	got := fmt.Sprintln(hook.Kind, hook.Name, hook.Path, hook.Events, hook.Weight, hook.DeletePolicies, hook.OutputLogPolicies,
		len(result.CRDs), result.UsedLookup, result.Values, result.Defaults, result.Metadata.Name)
	const want = "Pod found-true app/templates/under-test.yaml [pre-install test] -2 [hook-failed] [hook-succeeded] " +
		"1 true map[message:second] map[message:second unset:<nil>] app\n"
	if got != want {
		t.Errorf("got %s", got)
	}
}

func TestSchemasCanBeSkipped(t *testing.T) {
	const schema = `{"required": ["owner"], "properties": {"a": {"$ref": "https://schemas.invalid/a.json"}}}`
	for _, version := range helmVersions {
		t.Run(version, func(t *testing.T) {
			job := jobFor(t, version, withPart("{}", "").With("charts/part/values.schema.json", schema))
			if _, failed := pool.Render(t.Context(), job); failed == nil || failed.Stage != Schema {
				t.Errorf("with the schema: %v", failed)
			}
			job.SkipSchemas = true
			if warnings := mustRender(t, job).Warnings; len(warnings) > 0 {
				t.Errorf("without the schema: %q", warnings)
			}
			job.SkipSchemas, job.Values = false, map[string]any{"part": map[string]any{"owner": "me"}}
			if warnings := mustRender(t, job).Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], "schemas.invalid") {
				t.Errorf("with values that fit: %q", warnings)
			}
		})
	}
}
