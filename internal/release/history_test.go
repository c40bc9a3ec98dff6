package release

import (
	"maps"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/record"
)

func kept(needed map[int]bool) []int {
	maps.DeleteFunc(needed, func(revision int, is bool) bool { return !is || revision == 0 })
	return slices.Sorted(maps.Keys(needed))
}

func TestPruningSparesWhatDecisionsNeed(t *testing.T) {
	superseded, deployed, failed := record.Record{Status: record.Superseded}, record.Record{Status: record.Deployed}, record.Record{Status: record.Failed}
	with := func(r record.Record, outcome record.Outcome, rollbackTo int) record.Record {
		r.Outcome, r.RollbackTo = outcome, rollbackTo
		return r
	}
	for _, c := range []struct {
		why     string
		history record.History
		want    []int
	}{
		{"only the deployed one", record.History{superseded, failed, deployed}, []int{3}},
		{"it and the last", record.History{superseded, deployed, failed, failed}, []int{2, 4}},
		{"the last that passed its tests", record.History{superseded, with(superseded, record.TestsFailed, 0), with(deployed, record.Untested, 0)}, []int{1, 3}},
		{"the one that a rollback undid", record.History{superseded, failed, with(deployed, "", 1)}, []int{2, 3}},
		{"the one that a failed rollback was to go to", record.History{superseded, superseded, deployed, with(failed, "", 1)}, []int{1, 3, 4}},
	} {
		for i := range c.history {
			c.history[i].Revision, c.history[i].Marked = i+1, true
		}
		if got := kept(c.history.Needed()); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v", c.why, got)
		}
	}
}

func TestPruningSparesAFailedRevisionThatAloneKnowsOfSomething(t *testing.T) {
	pod := func(name, spec string) []cluster.Object {
		object := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte("{apiVersion: v1, kind: Pod, metadata: {name: "+name+"}, spec: "+spec+"}"), object); err != nil {
			t.Fatal(err)
		}
		return []cluster.Object{{Unstructured: object}}
	}
	plain := pod("web", "{containers: [{name: a, image: one}, {name: b}]}")
	for _, c := range []struct {
		why    string
		second []cluster.Object
		needed bool
	}{
		{"another value of a known field", pod("web", "{containers: [{name: a, image: two}]}"), false},
		{"known entries in another order", pod("web", "{containers: [{name: b}, {name: a, image: one}]}"), false},
		{"a field", pod("web", "{hostNetwork: true}"), true},
		{"an entry of a list", pod("web", "{containers: [{name: c}]}"), true},
		{"an object", pod("other", "{}"), true},
	} {
		needed := soleSources([]revisionObjects{{1, plain}, {3, plain}, {2, c.second}})
		if needed[2] != c.needed || needed[3] {
			t.Errorf("%s: got %v", c.why, kept(needed))
		}
	}
}
