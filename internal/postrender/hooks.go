package postrender

import (
	"fmt"
	"slices"

	"helm.sh/helm/v3/pkg/release"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/resid"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/manifest"
)

// Hook is the text of a hook, with the path of its template.
type Hook struct{ Path, Manifest string }

// HooksOf returns what the steps need of Helm's hooks.
func HooksOf(hooks []*release.Hook) (texts []Hook) {
	for _, hook := range hooks {
		if hook != nil {
			texts = append(texts, Hook{Path: hook.Path, Manifest: hook.Manifest})
		}
	}
	return texts
}

// kustomizeWithHooks runs Kustomize on the manifest and on each hook by itself. A hook often has the name of another
// hook or of an object of the manifest, which Kustomize would refuse.
func kustomizeWithHooks(rendered Rendered, changes *v1.Kustomize) (Rendered, error) {
	patches := splitPatches(changes.Patches)
	patched := Rendered{Hooks: slices.Clone(rendered.Hooks)}
	var inHooks []resid.ResId
	for i, hook := range rendered.Hooks {
		// A hook that cannot be read fails only if it is ever run, and one that was deleted is empty.
		if objects, err := manifest.Parse(hook.Manifest); err != nil || len(objects) == 0 {
			continue
		}
		text, ids, err := kustomizeHook(hook.Manifest, patches, changes.Images)
		if err != nil {
			return Rendered{}, fmt.Errorf("the hook %s: %w", hook.Path, err)
		}
		patched.Hooks[i].Manifest, inHooks = text, append(inHooks, ids...)
	}
	// A patch that names nothing at all goes to the manifest, so that Kustomize refuses it.
	ids := idsIn(rendered.Manifest)
	own := patchesWhere(patches, func(named resid.ResId) bool {
		return slices.ContainsFunc(ids, named.Equals) || !slices.ContainsFunc(inHooks, named.Equals)
	})
	var err error
	patched.Manifest, err = kustomize(rendered.Manifest, &v1.Kustomize{Patches: own, Images: changes.Images})
	return patched, err
}

// kustomizeHook also returns what the hook held. Kustomize needs names, so an object that has only a generateName goes
// by that meanwhile.
func kustomizeHook(text string, patches []singlePatch, images []v1.Image) (string, []resid.ResId, error) {
	lent := map[string]bool{}
	text, err := editNames(text, func(name, generateName string) string {
		if name != "" {
			return name
		}
		lent[generateName] = true
		return generateName
	})
	if err != nil {
		return "", nil, err
	}
	ids := idsIn(text)
	own := patchesWhere(patches, func(named resid.ResId) bool { return slices.ContainsFunc(ids, named.Equals) })
	if text, err = kustomize(text, &v1.Kustomize{Patches: own, Images: images}); err != nil {
		return "", nil, err
	}
	text, err = editNames(text, func(name, _ string) string {
		if lent[name] {
			return ""
		}
		return name
	})
	return text, ids, err
}

// editNames gives each object the name that a function returns, or none for "". If no name changes, nor does the text.
func editNames(text string, rename func(name, generateName string) string) (string, error) {
	objects, err := read(text)
	if err != nil {
		return "", err
	}
	hasChanged := false
	for _, object := range objects {
		generateName, _ := object.GetString("metadata.generateName") // Most objects have none.
		switch name := rename(object.GetName(), generateName); name {
		case object.GetName():
			continue
		case "":
			err = object.PipeE(kyaml.Lookup(kyaml.MetadataField), kyaml.Clear(kyaml.NameField))
		default:
			err = object.SetName(name)
		}
		if err != nil {
			return "", err
		}
		hasChanged = true
	}
	if !hasChanged {
		return text, nil
	}
	return kio.StringAll(objects)
}

// singlePatch is a patch that has a target, or else names one object.
type singlePatch struct {
	v1.Patch
	named resid.ResId
}

// splitPatches makes a patch of each document of those that have no target.
func splitPatches(patches []v1.Patch) (split []singlePatch) {
	for _, patch := range patches {
		documents, err := read(patch.Patch)
		if patch.Target != nil || err != nil || len(documents) == 0 {
			split = append(split, singlePatch{Patch: patch})
			continue
		}
		for _, document := range documents {
			single := singlePatch{Patch: patch, named: idOf(document)}
			if len(documents) > 1 {
				single.Patch.Patch = document.MustString()
			}
			split = append(split, single)
		}
	}
	return split
}

// patchesWhere leaves out the patches that name an object elsewhere, as Kustomize refuses one that finds nothing.
func patchesWhere(patches []singlePatch, belongs func(named resid.ResId) bool) (kept []v1.Patch) {
	for _, patch := range patches {
		if patch.Target != nil || belongs(patch.named) {
			kept = append(kept, patch.Patch)
		}
	}
	return kept
}

// idsIn returns nothing for a text that cannot be read, which is left for Kustomize to report.
func idsIn(text string) (ids []resid.ResId) {
	objects, _ := read(text)
	for _, object := range objects {
		ids = append(ids, idOf(object))
	}
	return ids
}

func idOf(object *kyaml.RNode) resid.ResId {
	// Kustomize's schemas say which kinds have a namespace.
	kustomizing.Lock()
	defer kustomizing.Unlock()
	return resid.NewResIdWithNamespace(resid.GvkFromNode(object), object.GetName(), object.GetNamespace())
}
