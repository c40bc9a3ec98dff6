package cluster

import (
	"reflect"
	"slices"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

const (
	pod    = "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\n"
	policy = "apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: {name: web}\n"
	widget = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: web}\n"
)

func parse(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), object); err != nil {
		t.Fatal(err)
	}
	return object
}

func env(entries string) string {
	return pod + "spec: {containers: [{name: app, env: [" + entries + "]}]}"
}

func objectOf(form *unstructured.Unstructured) Object {
	return Object{Unstructured: form, Resource: form.GroupVersionKind().GroupVersion().WithResource("things")}
}

// patched returns what the API server would make of a patch.
func patched(t *testing.T, change Change, wanted *unstructured.Unstructured) *unstructured.Unstructured {
	t.Helper()
	merged, _ := change.merge(objectOf(wanted))
	patch := change.patchTo(merged)
	if len(patch) == 0 {
		t.Fatal("got no patch")
	}
	body, err := change.encode(patch)
	if err != nil {
		t.Fatal(err)
	}
	live, _ := change.Live.MarshalJSON()
	if live, err = jsonpatch.MergePatch(live, body); err != nil {
		t.Fatal(err)
	}
	return parse(t, string(live))
}

func TestPatching(t *testing.T) {
	for _, c := range []struct {
		why                  string
		earlier              []string
		live, wanted, result string
		applied              bool
	}{
		{why: "what the chart drops goes, and what others have added stays",
			earlier: []string{env("{name: A}, {name: B}")}, live: env("{name: A}, {name: B}, {name: THEIRS}"),
			wanted: env("{name: A}"), result: env("{name: A}, {name: THEIRS}")},
		{why: "what only a failed revision has set goes too",
			earlier: []string{env("{name: A}"), env("{name: A}, {name: FAILED}"), env("{name: A}")}, live: env("{name: A}, {name: FAILED}"),
			wanted: env("{name: A}"), result: env("{name: A}")},
		{why: "an edit by hand is put back",
			earlier: []string{env("{name: A, value: ours}")}, live: env("{name: A, value: edited}"),
			wanted: env("{name: A, value: ours}"), result: env("{name: A, value: ours}")},
		{why: "a malformed failed revision does not stand in the way of its mending",
			earlier: []string{env("{name: A}"), env("{value: nameless}")}, live: env("{name: A}"),
			wanted: env("{name: B}"), result: env("{name: B}")},
		{why: "with no earlier form nothing is removed",
			live: env("{name: THEIRS}"), wanted: env("{name: A}"), result: env("{name: A}, {name: THEIRS}")},
		{why: "an entry of others stays in front of the one that may refer to it",
			earlier: []string{env("{name: A}")}, live: env("{name: THEIRS}, {name: A}"),
			wanted: env("{name: A}, {name: B}"), result: env("{name: THEIRS}, {name: A}, {name: B}")},
		{why: "an entry of others stays when the whole list leaves the manifest",
			earlier: []string{env("{name: A}")}, live: env("{name: A}, {name: THEIRS}"),
			wanted: pod + "spec: {containers: [{name: app}]}", result: env("{name: THEIRS}")},
		{why: "an edit inside a list that is replaced as a whole is no default",
			live:   policy + "spec: {ingress: [{ports: [{port: 53, protocol: UDP}]}]}",
			wanted: policy + "spec: {ingress: [{ports: [{port: 53}]}]}", result: policy + "spec: {ingress: [{ports: [{port: 53}]}]}"},
		{why: "a malformed list is passed on for the API server to refuse",
			live: env("{name: A}"), wanted: env("text, [list], {name: {a: b}}"), result: env("text, [list], {name: {a: b}}, {name: A}")},
		{why: "a custom resource keeps an edit of what the manifest does not change", applied: true,
			earlier: []string{widget + "spec: {weight: 1, size: 1}"}, live: widget + "spec: {weight: 50, size: 1}",
			wanted: widget + "spec: {weight: 1, size: 2}", result: widget + "spec: {weight: 50, size: 2}"},
		{why: "a custom resource loses what a failed revision has changed", applied: true,
			earlier: []string{widget + "spec: {size: 1}", widget + "spec: {size: 2}"}, live: widget + "spec: {size: 2}",
			wanted: widget + "spec: {size: 1}", result: widget + "spec: {size: 1}"},
		{why: "a custom resource gets what a failed revision did not come to write", applied: true,
			earlier: []string{widget + "spec: {size: 1}", widget + "spec: {size: 2}"}, live: widget + "spec: {size: 1}",
			wanted: widget + "spec: {size: 2}", result: widget + "spec: {size: 2}"},
		{why: "a custom resource has maps merged and lists replaced",
			earlier: []string{widget + "spec: {old: 1, list: [a]}"}, live: widget + "spec: {old: 1, theirs: 1, list: [a, b]}",
			wanted: widget + "spec: {list: [c]}", result: widget + "spec: {theirs: 1, list: [c]}"},
	} {
		t.Run(c.why, func(t *testing.T) {
			change := Change{Live: parse(t, c.live), Applied: c.applied}
			change.Live.SetUID("one")
			for _, form := range c.earlier {
				change.Earlier = append(change.Earlier, parse(t, form))
			}
			want := parse(t, c.result)
			want.SetUID("one")
			if got := patched(t, change, parse(t, c.wanted)); !reflect.DeepEqual(got, want) {
				t.Errorf("got %v", got.Object)
			}
		})
	}
}

func TestNothingIsSentIfNothingChanges(t *testing.T) {
	const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: web}\n"
	for wanted, live := range map[string]string{
		env("{name: A}"):                                  env("{name: A}") + "\nstatus: {phase: Running}",
		env(`{name: A, value: ""}`):                       env("{name: A}"),
		secret + "stringData: {a: b}":                     secret + "data: {a: Yg==}",
		pod + "spec: {overhead: {cpu: 0.5}, volumes: []}": pod + "spec: {overhead: {cpu: 500m}}",
	} {
		change := Change{Earlier: []*unstructured.Unstructured{parse(t, wanted)}, Live: parse(t, live)}
		merged, _ := change.merge(objectOf(parse(t, wanted)))
		if patch := change.patchTo(merged); len(patch) > 0 {
			t.Errorf("got %v for %s", patch, wanted)
		}
	}
}

func TestAPatchNamesTheObjectWhoseOwnerWasChecked(t *testing.T) {
	live := parse(t, pod)
	live.SetUID("one")
	live.SetResourceVersion("7")
	patch := mergePatch{"metadata": map[string]any{"labels": nil}}
	for stale, want := range map[bool]string{
		false: `{"metadata":{"labels":null,"uid":"one"}}`,
		true:  `{"metadata":{"labels":null,"resourceVersion":"7","uid":"one"}}`,
	} {
		if body, err := (Change{Live: live, Stale: stale}).encode(patch); err != nil || string(body) != want {
			t.Errorf("stale %t: got %s, %v", stale, body, err)
		}
	}
}

func TestMergeDuplicates(t *testing.T) {
	const unnamed = "apiVersion: v1\nkind: Pod\nmetadata: {generateName: web-}"
	var objects []Object
	for _, text := range []string{env("{name: A, value: first}, {name: B}"), widget, unnamed, unnamed, env("{name: A, value: second}")} {
		objects = append(objects, Object{Unstructured: parse(t, text)})
	}
	merged, duplicates := MergeDuplicates(objects)
	want := parse(t, env("{name: A, value: second}, {name: B}"))
	if len(merged) != 4 || !reflect.DeepEqual(merged[0].Unstructured, want) || !slices.Equal(duplicates, []string{"Pod web"}) {
		t.Errorf("got %v, with the duplicates %q", merged[0].Object, duplicates)
	}
}
