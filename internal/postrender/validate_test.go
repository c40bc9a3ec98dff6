package postrender

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	v1 "github.com/helmward/helmward/api/v1"
)

func TestValidate(t *testing.T) {
	const first = "spec.postRenderers[0].kustomize.patches[0]"
	for why, c := range map[string]struct {
		steps Steps
		want  []string
	}{
		"no steps are valid":                  {Steps{}, nil},
		"a merge patch names its own target":  {rendering(patching(settings, nil)), nil},
		"a JSON patch with a target is valid": {rendering(patching(speedUp, configMaps)), nil},
		"a JSON patch needs a target": {
			rendering(patching(speedUp, nil)), []string{first + ".target: Required value"},
		},
		"a bad target and a bad patch are both reported": {
			rendering(patching("patch.yaml", &v1.Selector{Name: "("})),
			[]string{first + ".target: Invalid value", first + ".patch: Invalid value"},
		},
		"the path counts post-renderers and patches that are valid": {
			rendering(v1.PostRenderer{}, v1.PostRenderer{
				Kustomize: &v1.Kustomize{Patches: []v1.Patch{{Patch: settings}, {Patch: " "}}},
			}),
			[]string{"spec.postRenderers[1].kustomize.patches[1].patch: Invalid value"},
		},
		"a label's value may hold no space": {
			labelling("team", "the shop"), []string{"spec.commonMetadata.labels: Invalid value"},
		},
		"an annotation's value may, but its key may not": {
			Steps{Metadata: v1.CommonMetadata{Annotations: map[string]string{"team": "the shop", "the team": "shop"}}},
			[]string{"spec.commonMetadata.annotations: Invalid value"},
		},
	} {
		t.Run(why, func(t *testing.T) {
			var got []string
			for _, err := range c.steps.Validate() {
				got = append(got, fmt.Sprintf("%s: %s", err.Field, err.Type))
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestDocuments(t *testing.T) {
	object := map[string]any{"kind": "Service"}
	for why, c := range map[string]struct {
		patch string
		want  []any
	}{
		"a merge patch is a map":          {"kind: Service", []any{object}},
		"a JSON patch is a list":          {`[{"op": "test"}]`, []any{[]any{map[string]any{"op": "test"}}}},
		"one text may hold several":       {"kind: Service\n---\nkind: Service", []any{object, object}},
		"empty documents are passed over": {"---\n# Nothing.\n---\nkind: Service\n---\n", []any{object}},
	} {
		t.Run(why, func(t *testing.T) {
			if got, err := Documents(c.patch); err != nil || !reflect.DeepEqual(got, c.want) {
				t.Errorf("got %v, %v; want %v", got, err, c.want)
			}
		})
	}
}

func TestDocumentsRefuses(t *testing.T) {
	for why, c := range map[string]struct{ patch, want string }{
		"callers rely on a first document":         {"", "the patch is empty"},
		"a comment is no patch":                    {"# Later.\n---\n", "the patch is empty"},
		"a kustomization could name a file":        {"patches/web.yaml", "files cannot be named"},
		"a good document does not excuse the next": {"kind: Service\n---\nweb.yaml", "files cannot be named"},
		"broken YAML is reported with its line":    {"kind: Service\nmetadata: name: web", "line 2"},
	} {
		t.Run(why, func(t *testing.T) {
			if got, err := Documents(c.patch); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, %v; want an error with %q", got, err, c.want)
			}
		})
	}
}
