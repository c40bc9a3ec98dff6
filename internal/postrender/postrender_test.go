package postrender

import (
	"errors"
	"io"
	"reflect"
	"strings"
	"sync"
	"testing"

	goyaml "go.yaml.in/yaml/v3"

	v1 "github.com/helmward/helmward/api/v1"
)

const (
	service    = "apiVersion: v1\nkind: Service\nmetadata: {name: web}\n"
	settings   = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {mode: slow}\n"
	deployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    spec:
      containers: [{name: app, image: "example.com/app:1"}, {name: proxy, image: "example.com/proxy:1"}]
`
	speedUp = "[{op: replace, path: /data/mode, value: fast}]"
)

var configMaps = &v1.Selector{Kind: "ConfigMap"}

func stream(documents ...string) string {
	return strings.Join(documents, "---\n")
}

func patching(patch string, target *v1.Selector) v1.PostRenderer {
	return v1.PostRenderer{Kustomize: &v1.Kustomize{Patches: []v1.Patch{{Patch: patch, Target: target}}}}
}

func replacing(image v1.Image) v1.PostRenderer {
	return v1.PostRenderer{Kustomize: &v1.Kustomize{Images: []v1.Image{image}}}
}

func rendering(renderers ...v1.PostRenderer) Steps {
	return Steps{Renderers: renderers}
}

func labelling(key, value string) Steps {
	return Steps{Metadata: v1.CommonMetadata{Labels: map[string]string{key: value}}}
}

// applyAll does to a manifest with no hooks what a renderer does.
func applyAll(steps Steps, manifest string) (string, error) {
	patched, err := steps.Patch(Rendered{Manifest: manifest})
	if err != nil {
		return "", err
	}
	return steps.SetMetadata(patched.Manifest)
}

// objectsOf parses a manifest, so that tests compare objects and their order, and not the layout of the text.
func objectsOf(t *testing.T, manifest string) []map[string]any {
	t.Helper()
	var objects []map[string]any
	for decoder := goyaml.NewDecoder(strings.NewReader(manifest)); ; {
		var object map[string]any
		if err := decoder.Decode(&object); errors.Is(err, io.EOF) {
			return objects
		} else if err != nil {
			t.Fatalf("%v in:\n%s", err, manifest)
		}
		objects = append(objects, object)
	}
}

func checkObjects(t *testing.T, got string, err error, want string) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(objectsOf(t, got), objectsOf(t, want)) {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestOf(t *testing.T) {
	renderers := []v1.PostRenderer{patching(speedUp, configMaps)}
	metadata := v1.CommonMetadata{Labels: map[string]string{"team": "shop"}}
	for why, c := range map[string]struct {
		spec v1.HelmReleaseSpec
		want Steps
	}{
		"a release need not ask for anything": {},
		"both kinds of step are taken": {
			v1.HelmReleaseSpec{PostRenderers: renderers, CommonMetadata: &metadata},
			Steps{Renderers: renderers, Metadata: metadata},
		},
	} {
		t.Run(why, func(t *testing.T) {
			if got := Of(&v1.HelmRelease{Spec: c.spec}); !reflect.DeepEqual(got, c.want) {
				t.Errorf("got %+v, want %+v", got, c.want)
			}
		})
	}
}

func TestStepsThatAskForNothingKeepTheText(t *testing.T) {
	const manifest = "---\n# Source: app/templates/settings.yaml\n" + settings
	for why, steps := range map[string]Steps{
		"no steps":                          {},
		"a post-renderer of no kind":        rendering(v1.PostRenderer{}),
		"a kustomization with no changes":   rendering(v1.PostRenderer{Kustomize: &v1.Kustomize{}}),
		"common metadata with an empty map": {Metadata: v1.CommonMetadata{Labels: map[string]string{}}},
	} {
		t.Run(why, func(t *testing.T) {
			if got, err := applyAll(steps, manifest); err != nil || got != manifest {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
}

func TestManifest(t *testing.T) {
	fast := strings.Replace(settings, "slow", "fast", 1)
	withImage := func(image string) string { return strings.Replace(deployment, "example.com/app:1", image, 1) }
	for why, c := range map[string]struct {
		steps          Steps
		manifest, want string
	}{
		"a merge patch with no target changes the object that it names": {
			rendering(patching(fast, nil)), stream(settings, service), stream(fast, service),
		},
		"a merge patch merges containers by name": {
			rendering(patching(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web},
				spec: {template: {spec: {containers: [{name: app, image: other}]}}}}`, nil)),
			deployment, withImage("other"),
		},
		"a merge patch may delete an object": {
			rendering(patching(service+"$patch: delete\n", nil)), stream(settings, service), settings,
		},
		"a JSON patch may be flow YAML, which Kustomize alone would take for JSON": {
			rendering(patching(speedUp, configMaps)), stream(settings, service), stream(fast, service),
		},
		"a JSON patch may be block YAML": {
			rendering(patching("- op: replace\n  path: /data/mode\n  value: fast\n", configMaps)), settings, fast,
		},
		"a target that picks nothing is no error, as values may switch an object off": {
			rendering(patching(speedUp, configMaps)), service, service,
		},
		"objects keep the order in which Helm installs them": {
			rendering(patching(speedUp, configMaps)),
			stream(deployment, service, settings), stream(deployment, service, fast),
		},
		"an image gets a new name and tag, and the others stay": {
			rendering(replacing(v1.Image{Name: "example.com/app", NewName: "example.org/app", NewTag: "2"})),
			deployment, withImage("example.org/app:2"),
		},
		"a digest takes the place of the tag": {
			rendering(replacing(v1.Image{Name: "example.com/app", Digest: "sha256:abc"})),
			deployment, withImage("example.com/app@sha256:abc"),
		},
		"each post-renderer sees what the one before has made": {
			rendering(
				replacing(v1.Image{Name: "example.com/app", NewName: "example.org/app"}),
				replacing(v1.Image{Name: "example.org/app", NewTag: "2"}),
			),
			deployment, withImage("example.org/app:2"),
		},
		"common metadata comes last, so no patch can override it": {
			Steps{
				Renderers: []v1.PostRenderer{
					patching("[{op: add, path: /metadata/labels, value: {team: other, tier: web}}]", &v1.Selector{}),
				},
				Metadata: labelling("team", "shop").Metadata,
			},
			service, "{apiVersion: v1, kind: Service, metadata: {name: web, labels: {team: shop, tier: web}}}",
		},
	} {
		t.Run(why, func(t *testing.T) {
			got, err := applyAll(c.steps, c.manifest)
			checkObjects(t, got, err, c.want)
		})
	}
}

func TestManifestNamesTheFieldThatFailed(t *testing.T) {
	for why, c := range map[string]struct {
		steps                 Steps
		manifest, path, cause string
	}{
		"a merge patch names an object that the chart lacks": {
			rendering(patching(service, nil)), settings, "spec.postRenderers[0]", "Service",
		},
		"the index counts post-renderers that change nothing": {
			rendering(v1.PostRenderer{}, patching("[{op: remove, path: /data/absent}]", configMaps)),
			settings, "spec.postRenderers[1]", "absent",
		},
		"Kustomize cannot tell two objects of one name apart": {
			rendering(patching(speedUp, configMaps)), stream(settings, settings), "spec.postRenderers[0]", "settings",
		},
		"common metadata cannot be set on what is no YAML": {
			labelling("team", "shop"), "kind: [", "spec.commonMetadata", "yaml",
		},
		"common metadata names the object whose labels are no map": {
			labelling("team", "shop"), "kind: Service\nmetadata: {name: web, labels: [a]}\n",
			"spec.commonMetadata", "Service web",
		},
	} {
		t.Run(why, func(t *testing.T) {
			got, err := applyAll(c.steps, c.manifest)
			if err == nil || !strings.Contains(err.Error(), c.path) || !strings.Contains(err.Error(), c.cause) {
				t.Errorf("got %q, %v; want an error with %q and %q", got, err, c.path, c.cause)
			}
		})
	}
}

func TestSetMetadata(t *testing.T) {
	for why, c := range map[string]struct {
		steps          Steps
		manifest, want string
	}{
		"post-renderers do not see a hook": {rendering(patching(speedUp, configMaps)), settings, settings},
		"every object gets the label, and no annotation of the parser's": {
			labelling("team", "shop"), stream("metadata: {name: a}\n", "metadata: {name: b}\n"),
			stream("metadata: {name: a, labels: {team: shop}}\n", "metadata: {name: b, labels: {team: shop}}\n"),
		},
		"a label of the chart's is overridden, and the others stay": {
			labelling("team", "shop"),
			"metadata: {labels: {team: other, app: web}}", "metadata: {labels: {team: shop, app: web}}",
		},
		"the annotation that makes it a hook stays": {
			Steps{Metadata: v1.CommonMetadata{Annotations: map[string]string{"note": "hi"}}},
			"metadata: {annotations: {helm.sh/hook: test}}", "metadata: {annotations: {helm.sh/hook: test, note: hi}}",
		},
		"a template may leave the labels null": {
			labelling("team", "shop"), "metadata:\n  labels:\n", "metadata: {labels: {team: shop}}",
		},
		"a value that looks like a number stays text, also over a number": {
			labelling("shard", "1"), "metadata: {labels: {shard: 2}}", `metadata: {labels: {shard: "1"}}`,
		},
		"a selector that shares the labels through an anchor stays, as it cannot be changed later": {
			labelling("team", "shop"),
			"metadata: {labels: &labels {app: web}}\nspec: {selector: *labels}",
			"metadata: {labels: {app: web, team: shop}}\nspec: {selector: {app: web}}",
		},
		"a template that renders only a comment gives no object": {
			labelling("team", "shop"), stream("# Source: app/templates/off.yaml\n", "metadata: {name: a}\n"),
			"metadata: {name: a, labels: {team: shop}}",
		},
	} {
		t.Run(why, func(t *testing.T) {
			got, err := c.steps.SetMetadata(c.manifest)
			checkObjects(t, got, err, c.want)
		})
	}
}

// Kubernetes reads YAML 1.1, where these words are booleans unless they are quoted.
func TestSetMetadataQuotesValues(t *testing.T) {
	for why, labels := range map[string]string{
		"the label is new":                "app: web",
		"the chart has it with quotes":    `enabled: "no"`,
		"the chart has it without quotes": "enabled: plain",
	} {
		t.Run(why, func(t *testing.T) {
			for _, value := range []string{"yes", "off", "n"} {
				got, err := labelling("enabled", value).SetMetadata("metadata:\n  labels:\n    " + labels + "\n")
				if err != nil || !strings.Contains(got, `enabled: "`+value+`"`) {
					t.Errorf("%s: got %q, %v", value, got, err)
				}
			}
		})
	}
}

// A manifest that differed from run to run would show as a change in every diff.
func TestManifestGivesTheSameTextToEveryWorker(t *testing.T) {
	steps := rendering(patching(speedUp, configMaps))
	steps.Metadata.Labels = map[string]string{"a": "1", "b": "2", "c": "3", "d": "4", "e": "5"}
	manifest := stream(settings, deployment)
	want, err := applyAll(steps, manifest)
	if err != nil {
		t.Fatal(err)
	}
	var workers sync.WaitGroup
	for range 8 {
		workers.Go(func() {
			if got, err := applyAll(steps, manifest); err != nil || got != want {
				t.Errorf("got %q, %v; want %q", got, err, want)
			}
		})
	}
	workers.Wait()
}
