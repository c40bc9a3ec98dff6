package render

import (
	"errors"
	"strings"
	"testing"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/test/testchart"
)

// smallCluster has one Secret and one Service, and refuses to show Nodes.
func smallCluster(query Query) (map[string]any, error) {
	switch {
	case query.Kind == "Node":
		return nil, errors.New("forbidden")
	case query.Name == "" && query.Kind == "Service":
		return map[string]any{"items": []any{map[string]any{"kind": "Service"}}}, nil
	case query.Name == "":
		return map[string]any{"kind": "List", "items": []any{}}, nil
	case query.Name == "present":
		return map[string]any{"data": map[string]any{"a": "b"}}, nil
	default:
		return nil, nil
	}
}

// inOrder has templates that Helm runs in the order given. The last of them is NOTES.txt.
func inOrder(templates ...string) testchart.Chart {
	chart := withNotes(templates[len(templates)-1]).With("values.yaml", "mode: bad\nauth: {user: me}\ntext: plain\n")
	for i, template := range templates[:len(templates)-1] {
		chart = chart.With("templates/"+string(rune('z'-i))+".yaml", template)
	}
	return chart
}

func TestDoubt(t *testing.T) {
	const (
		absent  = `(lookup "v1" "Secret" "shop" "absent")`
		present = `(lookup "v1" "Secret" "shop" "present")`
		looks   = `{{ $_ := ` + absent + ` }}`
		badMode = `{{ if eq .Values.mode "bad" }}{{ fail "no" }}{{ end }}`
		// This is how Bitnami's charts keep a password.
		keeps = `{{ define "password" }}{{ $_ := set .Values.auth "password" (` + absent + `.data | default "new") }}{{ end }}`
		// Nothing is set unless the Secret is there.
		passes   = `{{ with ` + absent + ` }}{{ $_ := set $.Values.auth "password" .data.a }}{{ end }}`
		required = `{{ required "no" .Values.auth.password }}`
		noSecret = "finds no Secret"
	)
	has := func(api string) string { return `(.Capabilities.APIVersions.Has "` + api + `")` }
	needs := func(api string) string { return `{{ if not ` + has(api) + ` }}{{ fail "no" }}{{ end }}` }
	inHelper := func(body string) testchart.Chart {
		return inOrder(`{{ include "check" . }}`).With("templates/_check.tpl", `{{ define "check" }}`+body+`{{ end }}`)
	}
	for name, c := range map[string]struct {
		chart testchart.Chart
		want  string
	}{
		"a field of nothing":              {inOrder(`{{ ` + absent + `.data.a }}`), noSecret},
		"a condition":                     {inOrder("\n\n  {{ if " + absent + ` }}{{ else }}{{ fail "no" }}{{ end }}`), noSecret},
		"a variable":                      {inOrder(`{{ $a := "" }}{{ if ` + absent + ` }}{{ $a = "b" }}{{ end }}{{ required "no" $a }}`), noSecret},
		"a map in a variable":             {inOrder(`{{ $m := dict }}{{ if ` + absent + ` }}{{ $_ := set $m "a" 1 }}{{ end }}{{ required "no" $m.a }}`), noSecret},
		"a break":                         {inOrder(`{{ range until 2 }}{{ if ` + absent + ` }}{{ break }}{{ end }}{{ fail "no" }}{{ end }}`), noSecret},
		"an empty list":                   {inOrder(`{{ index (lookup "v1" "Pod" "" "").items 0 }}`), "finds no Pod"},
		"a lookup that fails":             {inOrder(`{{ lookup "v1" "Node" "" "a" }}`), "finds no Node"},
		"include":                         {inHelper(`{{ ` + absent + `.data.a }}`), noSecret},
		"template":                        {inOrder(`{{ define "a" }}{{ required "no" .data }}{{ end }}{{ template "a" ` + absent + ` }}`), noSecret},
		"a name that is computed":         {inOrder(`{{ define "bad" }}{{ ` + absent + `.data.a }}{{ end }}{{ include .Values.mode . }}`), noSecret},
		"tpl of a value":                  {inOrder(`{{ tpl .Values.a . }}`).With("values.yaml", `a: '{{ `+absent+`.data.a }}'`), noSecret},
		"tpl of a file":                   {inOrder(`{{ tpl (.Files.Get "a") . }}`).With("a", `{{ `+absent+`.data.a }}`), noSecret},
		"YAML that is broken":             {inOrder(`{{ if not `+absent+` }}a: [{{ end }}`, ""), noSecret},
		"an object with no kind":          {inOrder(`{apiVersion: v1, kind: "{{ `+absent+`.kind }}", metadata: {name: a}}`, ""), noSecret},
		"in a subchart":                   {withPart("{}", `{{ `+absent+`.data.a }}`), noSecret},
		"passed through .Values":          {inOrder(passes, required), noSecret},
		"passed on twice":                 {inOrder(passes, `{{ $_ := set .Values "b" .Values.auth.password }}`, `{{ required "no" .Values.b }}`), noSecret},
		"passed through the context":      {inOrder(`{{ with `+absent+` }}{{ $_ := set $ "kept" . }}{{ end }}`, `{{ required "no" .kept }}`), noSecret},
		"passed through an alias":         {inOrder(`{{ $a := .Values.auth }}{{ $_ := merge $a `+absent+` }}`, required), noSecret},
		"passed through an item":          {inOrder(`{{ range $a := pick .Values "auth" }}{{ $_ := merge $a `+absent+` }}{{ end }}`, required), noSecret},
		"merged into .Values":             {inOrder(`{{ $_ := mergeOverwrite .Values `+absent+` }}`, badMode), noSecret},
		"passed in a map that is counted": {inOrder(passes, `{{ if eq (len .Values.auth) 1 }}{{ fail "no" }}{{ end }}`), noSecret},

		"a lookup in another template":     {inOrder(looks, badMode), ""},
		"one earlier in the template":      {inOrder(looks + "\n" + badMode), ""},
		"one that sets another value":      {inOrder(keeps+`{{ include "password" . }}`, `{{ include "password" . }}`+badMode), ""},
		"one that fills a map of its own":  {inOrder(`{{ $m := dict }}{{ $_ := merge $m `+absent+` }}`, badMode), ""},
		"one that sets a value beside it":  {inOrder(passes, `{{ required "no" ((.Values).auth).other }}`), ""},
		"one that comes too late":          {inOrder(looks, required+passes), ""},
		"one that finds its object":        {inOrder(looks, `{{ required "no" `+present+`.data.other }}`), ""},
		"one that finds a list":            {inOrder(looks, `{{ index (lookup "v1" "Service" "" "").items 1 }}`), ""},
		"YAML that another has broken":     {inOrder(looks, "a: [", ""), ""},
		"a template that cannot be parsed": {inOrder(looks, needs("a/v1")+"{{ end }}"), ""},

		"an API":                   {inOrder(needs("a/v1")), "not installed yet: a/v1"},
		"one API after another":    {inHelper(needs("a/v1") + needs("b/v1")), "a/v1, b/v1"},
		"one API but not another":  {inHelper(`{{ if ` + has("old/v1") + ` }}{{ fail "no" }}{{ end }}` + needs("a/v1")), "yet: a/v1"},
		"an API and then a lookup": {inOrder(needs("a/v1") + `{{ ` + absent + `.data.a }}`), "yet: a/v1"},
		"an API that is passed on": {inOrder(`{{ if `+has("a/v1")+` }}{{ $_ := set .Values "mode" "" }}{{ end }}`, badMode), "yet: a/v1"},
		"the whole list of APIs":   {inOrder(`{{ if not (has "a/v1" .Capabilities.APIVersions) }}{{ fail "no" }}{{ end }}`), "not installed yet"},

		"the whole list elsewhere": {inOrder(`{{ $_ := has "a/v1" .Capabilities.APIVersions }}`, badMode), ""},
		"an API and a bad value":   {inOrder(needs("a/v1") + badMode), ""},
		"an API and random text":   {inHelper(`{{ if ` + has("a/v1") + ` }}{{ end }}{{ fail (randAlpha 20) }}`), ""},
		"an API and keys of a map": {inHelper(`{{ if ` + has("a/v1") + ` }}{{ end }}{{ fail (join "," (keys .Values)) }}`), ""},
	} {
		for _, version := range helmVersions {
			t.Run(name+"/"+version, func(t *testing.T) {
				job := jobFor(t, version, c.chart)
				job.Lookup, job.FindDoubt = smallCluster, true
				_, failed := pool.Render(t.Context(), job)
				if failed == nil {
					t.Fatal("it has rendered")
				}
				if (failed.Doubt == "") != (c.want == "") || !strings.Contains(failed.Doubt, c.want) {
					t.Errorf("got the doubt %q about %s", failed.Doubt, failed.Message)
				}
			})
		}
	}
}

func TestDoubtIsFoundOnlyOnRequest(t *testing.T) {
	job := jobOf(t, inOrder(`{{ (lookup "v1" "Secret" "shop" "present").data.a }}`))
	for _, job.FindDoubt = range []bool{false, true} {
		if _, failed := pool.Render(t.Context(), job); failed == nil || (failed.Doubt != "") != job.FindDoubt {
			t.Errorf("with FindDoubt %t: %+v", job.FindDoubt, failed)
		}
	}
}

func TestAPatchForAnObjectThatNeedsAnAPIIsInDoubt(t *testing.T) {
	job := jobOf(t, withTemplate(`{{ $_ := lookup "v1" "Secret" "a" "b" }}{{ if .Capabilities.APIVersions.Has "a/v1" }}
{apiVersion: a/v1, kind: Monitor, metadata: {name: web}}{{ end }}`))
	job.FindDoubt = true
	for name, want := range map[string]string{"web": needsAPI + ": a/v1", "misspelt": ""} {
		patch := v1.Patch{Patch: "{apiVersion: a/v1, kind: Monitor, metadata: {name: " + name + "}}"}
		job.Steps.Renderers = []v1.PostRenderer{{Kustomize: &v1.Kustomize{Patches: []v1.Patch{patch}}}}
		if _, failed := pool.Render(t.Context(), job); failed == nil || failed.Doubt != want {
			t.Errorf("%s: got %+v", name, failed)
		}
	}
}

func TestAFailureIsExcusedIfNoTimeIsLeftToExplainIt(t *testing.T) {
	job := jobOf(t, inOrder(`{{ $_ := lookup "v1" "Secret" "a" "b" }}`, `{{ fail "no" }}`))
	job.FindDoubt = true
	if _, failed := run(job, cpuTime()); failed == nil || failed.Doubt != noTime {
		t.Errorf("got %+v", failed)
	}
}
