package postrender

import (
	"reflect"
	"testing"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/manifest"
)

func TestTheLaterOfTwoKeysWins(t *testing.T) {
	const head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: twice}\n"
	withHooks := replacing(v1.Image{Name: "absent", NewTag: "2"})
	withHooks.IncludeHooks = true
	for name, document := range map[string]string{
		"a value":                     head + "data: {a: first, b: other, a: second}\n",
		"a map is not merged":         head + "data: {a: first}\ndata: {b: second}\n",
		"labels":                      "apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\n  labels: {a: b}\n  labels: {c: d}\n",
		"in a list":                   head + "list: [{a: 1, 'a': 2}]\n",
		"an anchor in the first":      head + "data: &first {a: b, a: c}\ndata: {}\none: *first\ntwo: *first\n",
		"an anchor that is redefined": head + "x: &a {in: &b one}\nx: 1\nw: &b two\nu: *a\nv: *b\n",
		"beside a merge":              head + "base: &base {a: b}\ndata: {<<: *base, c: d, c: e}\n",
		"beside texts and nulls":      head + "a: 1\na: 2\nb: >\n  one\n    two\n\n  three\nc: |+\n  x\n\nd: {e: }\nf: '010'\n",
	} {
		for step, steps := range map[string]Steps{
			"a post-renderer": rendering(replacing(v1.Image{Name: "absent", NewTag: "2"})),
			"includeHooks":    rendering(withHooks),
			"common metadata": labelling("team", "shop"),
		} {
			t.Run(name+"/"+step, func(t *testing.T) {
				text := stream(settings, document, deployment)
				want, err := manifest.Parse(text)
				if err != nil {
					t.Fatal(err)
				}
				for _, object := range want {
					if labels := object.GetLabels(); steps.Metadata.Labels != nil {
						object.SetLabels(withLabel(labels, "team", "shop"))
					}
				}
				changed, err := applyAll(steps, text)
				if err != nil {
					t.Fatal(err)
				}
				if got, err := manifest.Parse(changed); err != nil || !reflect.DeepEqual(got, want) {
					t.Errorf("got %v:\n%s\nwant %v", err, changed, want[1])
				}
			})
		}
	}
}

func withLabel(labels map[string]string, key, value string) map[string]string {
	if labels == nil {
		labels = map[string]string{}
	}
	labels[key] = value
	return labels
}

func TestAManifestWithNoRepeatedKeyKeepsItsText(t *testing.T) {
	text := "# Source: a\n" + stream(settings, "a:   |\n  b: 1\n  b: 2\n", "not: [yaml\n", "")
	if got := withoutRepeatedKeys(text); got != text {
		t.Errorf("got:\n%s", got)
	}
}
