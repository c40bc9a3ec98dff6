// Package postrender applies a release's post-renderers and common metadata to what a chart has rendered.
package postrender

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/kio"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/yaml"

	v1 "github.com/helmward/helmward/api/v1"
)

// Steps are the changes that a release asks for. The zero value changes nothing.
type Steps struct {
	Renderers []v1.PostRenderer
	Metadata  v1.CommonMetadata
}

const metadataField = "spec.commonMetadata"

// Error is a step that has failed, with the field of the HelmRelease that asks for it.
type Error struct {
	Field string
	Err   error
}

func (e *Error) Error() string { return e.Field + ": " + e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Of returns the steps of a release.
func Of(release *v1.HelmRelease) Steps {
	steps := Steps{Renderers: release.Spec.PostRenderers}
	if release.Spec.CommonMetadata != nil {
		steps.Metadata = *release.Spec.CommonMetadata
	}
	return steps
}

// Rendered is what a chart has rendered.
type Rendered struct {
	Manifest string
	Hooks    []Hook
}

// Patch runs the post-renderers. The hooks keep their positions, and one that a patch deletes is left empty.
func (s Steps) Patch(rendered Rendered) (Rendered, error) {
	for i, renderer := range s.Renderers {
		var err error
		switch {
		case !hasChanges(renderer):
		case renderer.IncludeHooks:
			rendered, err = kustomizeWithHooks(rendered, renderer.Kustomize)
		default:
			rendered.Manifest, err = kustomize(rendered.Manifest, renderer.Kustomize)
		}
		if err != nil {
			return Rendered{}, &Error{Field: fmt.Sprintf("spec.postRenderers[%d]", i), Err: err}
		}
	}
	return rendered, nil
}

// IncludeHooks tells whether Patch may change hooks.
func (s Steps) IncludeHooks() bool {
	return slices.ContainsFunc(s.Renderers, func(r v1.PostRenderer) bool { return r.IncludeHooks && hasChanges(r) })
}

func hasChanges(renderer v1.PostRenderer) bool {
	return renderer.Kustomize != nil && len(renderer.Kustomize.Patches)+len(renderer.Kustomize.Images) > 0
}

// SetMetadata sets the common metadata in a manifest or a hook. It comes after Patch.
func (s Steps) SetMetadata(manifest string) (string, error) {
	if len(s.Metadata.Labels)+len(s.Metadata.Annotations) == 0 {
		return manifest, nil
	}
	objects, err := read(manifest)
	if err != nil {
		return "", &Error{Field: metadataField, Err: err}
	}
	var written bytes.Buffer
	for _, object := range objects {
		// A template often shares one map of labels with a selector, through an anchor.
		err := errors.Join(object.DeAnchor(), set(object, kyaml.LabelsField, s.Metadata.Labels), set(object, kyaml.AnnotationsField, s.Metadata.Annotations))
		if err != nil {
			return "", &Error{Field: metadataField, Err: fmt.Errorf("%s %s: %w", object.GetKind(), object.GetName(), err)}
		}
		written.WriteString("---\n" + object.MustString())
	}
	return written.String(), nil
}

func read(manifest string) ([]*kyaml.RNode, error) {
	return (&kio.ByteReader{Reader: strings.NewReader(withoutRepeatedKeys(manifest)), OmitReaderAnnotations: true}).Read()
}

func set(object *kyaml.RNode, field string, wanted map[string]string) error {
	if len(wanted) == 0 {
		return nil
	}
	metadata, err := object.Pipe(kyaml.LookupCreate(kyaml.MappingNode, kyaml.MetadataField))
	if err != nil {
		return err
	}
	merged := kyaml.NewMapRNode(nil)
	if existing := metadata.Field(field); existing != nil && !existing.IsNilOrEmpty() {
		merged = existing.Value.Copy()
	}
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		value := kyaml.NewStringRNode(wanted[key])
		value.YNode().Style = kyaml.DoubleQuotedStyle
		if err := merged.PipeE(kyaml.FieldSetter{Name: key, Value: value, OverrideStyle: true}); err != nil {
			return err
		}
		// A key that existed keeps the style of its old value, under which "yes" would become a boolean.
		merged.Field(key).Value.YNode().Style = kyaml.DoubleQuotedStyle
	}
	return metadata.PipeE(kyaml.SetField(field, merged))
}

// kustomizing is held while Kustomize runs, as it keeps its schemas in unguarded globals.
var kustomizing sync.Mutex

// kustomize works in memory, and names no file or URL that a user chose.
func kustomize(manifest string, changes *v1.Kustomize) (string, error) {
	const resources = "manifest.yaml"
	kustomization := types.Kustomization{Resources: []string{resources}}
	for _, patch := range changes.Patches {
		kustomization.Patches = append(kustomization.Patches, types.Patch{Patch: readable(patch.Patch), Target: selectorOf(patch.Target)})
	}
	for _, image := range changes.Images {
		kustomization.Images = append(kustomization.Images, types.Image{Name: image.Name, NewName: image.NewName, NewTag: image.NewTag, Digest: image.Digest})
	}
	encoded, err := yaml.Marshal(kustomization)
	files := filesys.MakeFsInMemory()
	manifest = withoutRepeatedKeys(manifest)
	if err := errors.Join(err, files.WriteFile("kustomization.yaml", encoded), files.WriteFile(resources, []byte(manifest))); err != nil {
		return "", err
	}
	kustomizing.Lock()
	defer kustomizing.Unlock()
	// The default options keep the order in which Helm installs.
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, ".")
	if err != nil {
		return "", err
	}
	text, err := built.AsYaml()
	return string(text), err
}

// readable writes a JSON patch as JSON. Kustomize takes one that begins with a bracket for that, flow YAML too.
func readable(patch string) string {
	if documents, err := Documents(patch); err == nil {
		if operations, isList := documents[0].([]any); isList && len(documents) == 1 {
			if encoded, err := json.Marshal(operations); err == nil {
				return string(encoded)
			}
		}
	}
	return patch
}
