package kustomization

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/helmward/helmward/internal/documents"
	"github.com/helmward/helmward/internal/manifest"
)

// fluxKustomization is the part of one of Flux's Kustomizations that shapes its objects.
type fluxKustomization struct {
	documents.Document `json:"-"`
	// folder is that of its path, or empty if these files lack it.
	folder string
	Spec   struct {
		Path            string                      `json:"path"`
		SourceRef       struct{ Kind, Name string } `json:"sourceRef"`
		KubeConfig      json.RawMessage             `json:"kubeConfig"`
		TargetNamespace string                      `json:"targetNamespace"`
		NamePrefix      string                      `json:"namePrefix"`
		NameSuffix      string                      `json:"nameSuffix"`
		Components      []string                    `json:"components"`
		IgnoreMissing   bool                        `json:"ignoreMissingComponents"`
		Patches         []types.Patch               `json:"patches"`
		Images          []types.Image               `json:"images"`
		CommonMetadata  metav1.ObjectMeta           `json:"commonMetadata"`
		PostBuild       postBuild                   `json:"postBuild"`
	} `json:"spec"`
}

func (k *fluxKustomization) name() string {
	return manifest.Name(k.Object)
}

func (k *fluxKustomization) message(format string, args ...any) string {
	return fmt.Sprintf("%s:%d: %s: ", k.File, k.Line, k.name()) + fmt.Sprintf(format, args...)
}

// followFlux adds what the Kustomizations among an entry's objects apply, and what those among that apply in turn.
func (r *Reader) followFlux(e *entry) {
	var waiting []*fluxKustomization
	applied := sets.New[string]()
	for found := e.Documents; ; {
		for _, document := range found {
			if k := asFlux(e, document); k != nil && !applied.Has(k.name()) {
				// A later form of a Kustomization has passed through another, with its patches and its variables.
				waiting = append(slices.DeleteFunc(waiting, func(other *fluxKustomization) bool { return other.name() == k.name() }), k)
			}
		}
		if len(waiting) == 0 {
			return
		}
		at := nextToApply(e, waiting)
		k := waiting[at]
		waiting = slices.Delete(waiting, at, at+1)
		applied.Insert(k.name())
		found = r.apply(e, k)
		e.Documents = replaced(e.Documents, found)
	}
}

// nextToApply prefers the Kustomization that starts Flux, as that builds the others again. One whose variables are not all
// known yet goes last, as another may bring their ConfigMap.
func nextToApply(e *entry, waiting []*fluxKustomization) int {
	starts := func(k *fluxKustomization) bool {
		relative, err := filepath.Rel(k.folder, e.folder)
		return k.folder != "" && err == nil && filepath.IsLocal(relative)
	}
	if at := slices.IndexFunc(waiting, starts); at >= 0 {
		return at
	}
	return max(0, slices.IndexFunc(waiting, func(k *fluxKustomization) bool { return len(k.variables(e.Documents).unseen) == 0 }))
}

// replaced puts new objects after the earlier ones. The Kustomization that starts Flux
// applies the very folder in which it was found, and an object from there counts as that has built it.
func replaced(earlier, applied []documents.Document) []documents.Document {
	type place struct {
		file string
		line int
	}
	places := sets.New[place]()
	for _, document := range applied {
		places.Insert(place{document.File, document.Line})
	}
	earlier = slices.DeleteFunc(earlier, func(d documents.Document) bool { return d.Entry == "" && places.Has(place{d.File, d.Line}) })
	return append(earlier, applied...)
}

// asFlux returns nil unless the document is a Kustomization of Flux.
func asFlux(e *entry, document documents.Document) *fluxKustomization {
	if kind := document.Object.GroupVersionKind(); kind.Group != "kustomize.toolkit.fluxcd.io" || kind.Kind != "Kustomization" {
		return nil
	}
	k := &fluxKustomization{Document: document}
	encoded, err := document.Object.MarshalJSON()
	if err := errors.Join(err, json.Unmarshal(encoded, k)); err != nil {
		e.Failures = append(e.Failures, k.message("it has a value of the wrong type; text that looks like a number needs quotes"))
		return nil
	}
	k.folder = k.findFolder(e.folder)
	return k
}

// apply returns the objects of one Kustomization.
func (r *Reader) apply(e *entry, k *fluxKustomization) []documents.Document {
	folder := k.folder
	switch {
	case k.Spec.SourceRef.Name == "":
		return nil // It is a patch that nothing uses.
	case strings.Contains(k.Spec.Path, "${"):
		e.Failures = append(e.Failures, k.message("its path has a variable that these files do not set; give the folder of the cluster, or use --from-cluster"))
		return nil
	case folder == "":
		e.Notes = append(e.Notes, k.message("not followed, as these files lack its path; if that is in another repository, convert that too"))
		return nil
	}
	if source := k.Spec.SourceRef.Name; e.source == "" {
		e.source = source
	} else if source != e.source {
		e.Notes = append(e.Notes, k.message("its path is read from these files, although its source is %s and not %s; check that they are one repository", source, e.source))
	}
	e.applied = append(e.applied, folder)
	found := r.build(e, folder, func(into *types.Kustomization) {
		if fileIn(folder) == "" {
			into.Resources = r.resourcesIn(e, folder)
		}
		k.edit(folder, into)
	})
	if k.Spec.KubeConfig != nil {
		e.Notes = append(e.Notes, k.message("left out, as it applies to another cluster; give its path by itself"))
		return nil
	}
	found = slices.DeleteFunc(found, func(d documents.Document) bool { return !r.matters(d) })
	variables := k.variables(e.Documents)
	for i := range found {
		document := &found[i]
		document.Entry, document.AppliedByFlux = shown(e.folder), true
		if common := k.Spec.CommonMetadata.Labels; len(common) > 0 {
			document.Object.SetLabels(labels.Merge(document.Object.GetLabels(), common))
		}
		if common := k.Spec.CommonMetadata.Annotations; len(common) > 0 {
			document.Object.SetAnnotations(labels.Merge(document.Object.GetAnnotations(), common))
		}
		variables.substitute(&e.Repository, document)
	}
	return found
}

// matters is true of the wanted objects, and of those that may hold variables or credentials.
func (r *Reader) matters(document documents.Document) bool {
	kind := document.Object.GroupVersionKind()
	return r.Wanted([]byte(kind.Group)) || kind.Group == "" && (kind.Kind == "ConfigMap" || kind.Kind == "Secret")
}

// findFolder finds the path of a Kustomization, which begins at the root of its repository. That root is the nearest
// folder above that has the path, or else has .git. It returns "" if the path is in another repository.
func (k *fluxKustomization) findFolder(from string) string {
	path := filepath.Clean(string(filepath.Separator) + filepath.FromSlash(k.Spec.Path))
	// Every repository has a root, so that path is followed only for the source that Flux was started from.
	isRoot := path == string(filepath.Separator)
	if isRoot && k.Spec.SourceRef.Name != "flux-system" {
		return ""
	}
	var found string
	for root := from; root != filepath.Dir(root); root = filepath.Dir(root) {
		_, err := os.Stat(filepath.Join(root, ".git"))
		switch folder := filepath.Join(root, path); {
		case err == nil && isFolder(folder):
			return folder
		case err == nil:
			return found
		case found == "" && !isRoot && isFolder(folder):
			found = folder
		}
	}
	return found
}

// edit adds a Kustomization's settings to the kustomization of its folder.
func (k *fluxKustomization) edit(folder string, into *types.Kustomization) {
	spec := k.Spec
	into.Namespace = cmp.Or(spec.TargetNamespace, into.Namespace)
	into.NamePrefix, into.NameSuffix = cmp.Or(spec.NamePrefix, into.NamePrefix), cmp.Or(spec.NameSuffix, into.NameSuffix)
	into.Patches, into.Images = append(into.Patches, spec.Patches...), append(into.Images, spec.Images...)
	for _, component := range spec.Components {
		if !isRemote(component) && (!spec.IgnoreMissing || isFolder(filepath.Join(folder, component))) {
			into.Components = append(into.Components, component)
		}
	}
}

// resourcesIn lists what Flux takes from a folder without a kustomization: the files with objects at any depth, and each
// folder that does have one.
func (r *Reader) resourcesIn(e *entry, root string) (resources []string) {
	err := filepath.WalkDir(root, func(path string, found fs.DirEntry, err error) error {
		relative, _ := filepath.Rel(root, path) // The path lies beneath the root.
		switch {
		case err != nil:
			return err
		case found.IsDir() && (found.Name() == ".git" || found.Name() == ".github"):
			return fs.SkipDir
		case found.IsDir() && fileIn(path) != "":
			resources = append(resources, relative)
			return fs.SkipDir
		case !found.IsDir() && slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(path)):
			if len(r.readOrNote(e, path)) > 0 {
				resources = append(resources, relative)
			}
		}
		return nil
	})
	if err != nil {
		e.Failures = append(e.Failures, err.Error())
	}
	return resources
}
