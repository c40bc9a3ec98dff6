package cluster

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/yaml"
)

const (
	pod    = "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\n"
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

// patched returns what the API server would make of a patch.
func patched(t *testing.T, change Change, wanted *unstructured.Unstructured) *unstructured.Unstructured {
	t.Helper()
	kind, patch, err := change.patchTo(wanted)
	if err != nil || patch == nil {
		t.Fatalf("got the patch %s, %v", patch, err)
	}
	live, _ := change.Live.MarshalJSON()
	if kind == types.MergePatchType {
		live, err = jsonpatch.MergePatch(live, patch)
	} else {
		live, err = strategicpatch.StrategicMergePatchUsingLookupPatchMeta(live, patch, patchSchema(wanted))
	}
	if err != nil {
		t.Fatal(err)
	}
	return parse(t, string(live))
}

func TestPatching(t *testing.T) {
	for _, c := range []struct {
		why                  string
		earlier              []string
		live, wanted, result string
		replaceLists         bool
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
		{why: "lists can be replaced as a whole", replaceLists: true,
			earlier: []string{env("{name: A}")}, live: env("{name: EDITED}"), wanted: env("{name: A}"), result: env("{name: A}")},
		{why: "a custom resource has maps merged and lists replaced",
			earlier: []string{widget + "spec: {old: 1, list: [a]}"}, live: widget + "spec: {old: 1, theirs: 1, list: [a, b]}",
			wanted: widget + "spec: {list: [c]}", result: widget + "spec: {theirs: 1, list: [c]}"},
	} {
		t.Run(c.why, func(t *testing.T) {
			change := Change{Live: parse(t, c.live), replaceLists: c.replaceLists}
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
	change := Change{Earlier: []*unstructured.Unstructured{parse(t, env("{name: A}"))}, Live: parse(t, env("{name: A}")+"\nstatus: {phase: Running}")}
	if _, patch, err := change.patchTo(parse(t, env("{name: A}"))); patch != nil || err != nil {
		t.Errorf("got %s, %v", patch, err)
	}
}

func TestAPatchNamesTheObjectWhoseOwnerWasChecked(t *testing.T) {
	live := parse(t, pod)
	live.SetUID("one")
	live.SetResourceVersion("7")
	wanted := parse(t, pod)
	wanted.SetLabels(map[string]string{"a": "b"})
	for stale, want := range map[bool]string{false: `{"labels":{"a":"b"},"uid":"one"}`, true: `{"labels":{"a":"b"},"resourceVersion":"7"}`} {
		var sent map[string]json.RawMessage
		_, patch, err := Change{Live: live, Stale: stale}.patchTo(wanted)
		if err != nil || json.Unmarshal(patch, &sent) != nil || string(sent["metadata"]) != want {
			t.Errorf("stale %t: got %s, %v", stale, patch, err)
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
