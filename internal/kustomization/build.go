// Package kustomization gives the objects of a folder as Kustomize builds them, and those of a repository as Flux applies
// them. Each object keeps the file and the lines in which it was first written.
package kustomization

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/helmward/helmward/internal/documents"
)

// Build returns what `kubectl kustomize` prints for a folder. Like that, it fetches the remote resources that are named.
func Build(folder string) ([]documents.Document, error) {
	if fileIn(folder) == "" {
		return nil, fmt.Errorf("%s is no folder with a kustomization.yaml; give plain files with -f", folder)
	}
	b := &build{files: files{}, restrictions: types.LoadRestrictionsRootOnly}
	return b.run(folder)
}

// fileIn returns the kustomization file of a folder, or "".
func fileIn(folder string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if info, err := os.Stat(filepath.Join(folder, name)); err == nil && !info.IsDir() {
			return filepath.Join(folder, name)
		}
	}
	return ""
}

func isKustomizationFile(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// build is one run of Kustomize. It is also the file system of that run, so that it can change a kustomization without
// writing to the disk.
type build struct {
	filesys.FileSystem
	files        files
	restrictions types.LoadRestrictions
	// edit, unless nil, changes the kustomization of the folder that is built. That folder then need not have one.
	edit func(*types.Kustomization)
	// skipRemote, unless nil, is told of each kustomization that has remote resources, and those are left out.
	skipRemote func(file string)
	// skipPatch, unless nil, picks the files of patches that are left out.
	skipPatch func(path string) bool

	// top is the kustomization file of the folder that is built, and read has every file that was used.
	top  string
	read []string
	// refusal is why a file was not handed over. Kustomize would only say that it is no folder either.
	refusal error
}

func (b *build) run(folder string) ([]documents.Document, error) {
	root, err := realPath(folder)
	if err != nil {
		return nil, err
	}
	b.FileSystem = filesys.MakeFsOnDisk()
	b.top = cmp.Or(fileIn(root), filepath.Join(root, konfig.DefaultKustomizationFileName()))
	options := krusty.MakeDefaultOptions()
	options.LoadRestrictions = b.restrictions
	built, err := krusty.MakeKustomizer(options).Run(b, root)
	if err != nil {
		return nil, cmp.Or(b.refusal, fmt.Errorf("building %s: %s", shown(root), quotation.ReplaceAllString(nesting.ReplaceAllString(err.Error(), "in $1"), "$1 (the content is not shown)")))
	}
	var found []documents.Document
	for _, object := range built.Resources() {
		document, err := b.documentOf(root, object)
		if err != nil {
			return nil, fmt.Errorf("building %s: %w", shown(root), err)
		}
		found = append(found, document)
	}
	return found, nil
}

// nesting matches what Kustomize puts before the cause of an error for each base on the way to it.
var nesting = regexp.MustCompile(`(?s)^.*recursed accumulation of path '([^']*)'`)

// quotation matches the part of such an error that quotes a generator or a patch, either of which may hold a secret.
var quotation = regexp.MustCompile(`(?s)(literal sources|env source files|with config|unable to parse SM or JSON patch|line \[|in object).*`)

// ReadFile is how Kustomize reads every file.
func (b *build) ReadFile(path string) ([]byte, error) {
	content, err := b.FileSystem.ReadFile(path)
	isMadeUp := path == b.top && errors.Is(err, os.ErrNotExist)
	if err != nil && !isMadeUp {
		return nil, err
	}
	b.read = append(b.read, path)
	if documents.IsManifestName(path) {
		// Kustomize writes out aliases with no limit.
		if _, err := b.files.read(path); errors.Is(err, documents.ErrTooLarge) {
			b.refusal = err
			return nil, err
		}
	}
	// Of a file in UTF-16, Kustomize would read only the first document.
	if isUTF16 := bytes.HasPrefix(content, []byte{0xff, 0xfe}) || bytes.HasPrefix(content, []byte{0xfe, 0xff}); isUTF16 && documents.IsManifestName(path) {
		b.refusal = fmt.Errorf("%s: Kustomize cannot read UTF-16; save the file as UTF-8", shown(path))
		return nil, b.refusal
	}
	if !isKustomizationFile(path) {
		return content, nil
	}
	var k types.Kustomization
	if !isMadeUp {
		if err := readKustomization(content, &k); err != nil {
			b.refusal = fmt.Errorf("%s: %w", shown(path), err)
			return nil, b.refusal
		}
	}
	// This moves the older fields to their successors, so Kustomize prints no warning about them.
	k.FixKustomization()
	k.Resources, k.Components = b.localOnly(path, k.Resources), b.localOnly(path, k.Components)
	if b.skipPatch != nil {
		skips := func(file string) bool { return file != "" && b.skipPatch(filepath.Join(filepath.Dir(path), file)) }
		k.Patches = slices.DeleteFunc(k.Patches, func(patch types.Patch) bool { return patch.Target == nil && skips(patch.Path) })
		//nolint:staticcheck // Repositories still have this field.
		k.PatchesStrategicMerge = slices.DeleteFunc(k.PatchesStrategicMerge, func(patch types.PatchStrategicMerge) bool { return skips(string(patch)) })
	}
	if path == b.top && b.edit != nil {
		b.edit(&k)
	}
	// A kustomization with nothing else in it would be an error.
	if path == b.top || len(k.Resources) == 0 {
		k.BuildMetadata = append(k.BuildMetadata, types.OriginAnnotations)
	}
	return yaml.Marshal(k)
}

// readKustomization refuses a file whose first document is empty, because Kustomize reads no other.
func readKustomization(content []byte, into *types.Kustomization) error {
	if err := into.Unmarshal(content); err != nil {
		return err
	}
	var keys map[string]json.RawMessage
	if _ = yaml.Unmarshal(content, &keys); len(keys) == 0 {
		return errors.New("its first document is empty, and Kustomize reads no other; remove the --- before its content")
	}
	return nil
}

func (b *build) localOnly(file string, entries []string) []string {
	return slices.DeleteFunc(entries, func(entry string) bool {
		isRemote := b.skipRemote != nil && isRemote(entry) && !b.Exists(filepath.Join(filepath.Dir(file), entry))
		if isRemote {
			b.skipRemote(file)
		}
		return isRemote
	})
}

// documentOf places a built object at the document that it was made from, or else at the kustomization.
func (b *build) documentOf(root string, built *resource.Resource) (documents.Document, error) {
	origin, err := built.GetOrigin()
	if err := errors.Join(err, built.SetOrigin(nil)); err != nil {
		return documents.Document{}, err
	}
	encoded, err := built.MarshalJSON()
	object := &unstructured.Unstructured{}
	if err := errors.Join(err, object.UnmarshalJSON(encoded)); err != nil {
		return documents.Document{}, fmt.Errorf("%s %s cannot be written as JSON", built.GetKind(), built.GetName())
	}
	if origin == nil || origin.Repo != "" || origin.Path == "" {
		return documents.Document{File: shown(b.top), Line: 1, Object: object}, nil
	}
	return b.files.place(filepath.Join(root, origin.Path), object), nil
}
