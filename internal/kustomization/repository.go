package kustomization

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/helmward/helmward/internal/documents"
)

// Repository is what some folders of a GitOps repository would put in a cluster.
type Repository struct {
	Documents []documents.Document
	// Notes say what was passed over.
	Notes []string
	// Failures say what could not be read or built, and may have held a wanted object.
	Failures []string
}

// Reader reads repositories. It never uses the network.
type Reader struct {
	// Wanted matches text that names an API that matters. A file without one that cannot be parsed gets only a note.
	Wanted func(text []byte) bool

	files files
}

// entry is a place where reading can begin: a folder with a kustomization, or the files of a folder without one.
type entry struct {
	folder string
	// own are the kustomization file, or else the plain files.
	own []string

	Repository
	// reached has every file that its objects were made from.
	reached sets.Set[string]
	// applied are the folders that the Kustomizations among its objects apply.
	applied []string
	// source is the name that the first of those gives this repository.
	source string
}

func (e *entry) isKustomization() bool {
	return isKustomizationFile(e.own[0])
}

// Read finds the outermost kustomizations and plain files in a folder, and follows Flux's Kustomizations from them. A
// base, a patch or a folder that one of them uses counts only as it is used.
//
// Take a repository with clusters/prod/apps.yaml, a Kustomization for apps/prod, whose kustomization names apps/base.
// entries drops apps/base, which another kustomization names. follow builds the other two, and outermost then drops
// apps/prod, which has been reached from clusters/prod.
func (r *Reader) Read(folder string) (Repository, error) {
	root, err := realPath(folder)
	if err != nil {
		return Repository{}, err
	}
	paths, err := documents.Walk(root, isKustomizationFile)
	if err != nil {
		return Repository{}, err
	}
	entries, reached := r.entries(paths), sets.New[string]()
	var followed []*entry
	for _, e := range entries {
		if e.own = slices.DeleteFunc(e.own, reached.Has); len(e.own) > 0 {
			r.follow(e)
			followed, reached = append(followed, e), reached.Union(e.reached)
		}
	}
	return combine(r.withoutUnused(r.outermost(followed))), nil
}

// ReadKustomization is like Read, but begins only at the kustomization of the folder itself.
func (r *Reader) ReadKustomization(folder string) (Repository, error) {
	root, err := realPath(folder)
	if err != nil {
		return Repository{}, err
	}
	if fileIn(root) == "" {
		return Repository{}, fmt.Errorf("%s is no folder with a kustomization.yaml; give plain files with -f", folder)
	}
	e := &entry{folder: root, own: []string{fileIn(root)}}
	r.follow(e)
	return combine([]*entry{e}), nil
}

// entries returns the kustomizations that no other names, and then the other files by folder.
func (r *Reader) entries(paths []string) (all []*entry) {
	named, plain := sets.New[string](), map[string][]string{}
	for _, path := range paths {
		if !isKustomizationFile(path) {
			plain[filepath.Dir(path)] = append(plain[filepath.Dir(path)], path)
			continue
		}
		var k types.Kustomization
		content, _ := os.ReadFile(path) //nolint:gosec // The user named its folder. Building it reports any failure.
		_ = k.Unmarshal(content)
		for _, part := range slices.Concat(k.Resources, k.Bases, k.Components) { //nolint:staticcheck // Repositories still have bases.
			named.Insert(filepath.Join(filepath.Dir(path), part))
		}
		if k.Kind != types.ComponentKind {
			all = append(all, &entry{folder: filepath.Dir(path), own: []string{path}})
		}
	}
	all = slices.DeleteFunc(all, func(e *entry) bool { return named.Has(e.folder) })
	// Those near the top mostly lead to the others, which then need no build of their own.
	slices.SortStableFunc(all, func(a, b *entry) int { return depth(a.folder) - depth(b.folder) })
	for _, folder := range slices.Sorted(maps.Keys(plain)) {
		all = append(all, &entry{folder: folder, own: plain[folder]})
	}
	return all
}

func depth(path string) int {
	return strings.Count(path, string(filepath.Separator))
}

// follow gives an entry its objects.
func (r *Reader) follow(e *entry) {
	if r.files == nil {
		r.files = files{}
	}
	e.Repository, e.reached, e.applied = Repository{}, sets.New[string](), nil
	if e.isKustomization() {
		e.Documents = r.build(e, e.folder, nil)
	} else {
		r.readPlain(e)
	}
	r.followFlux(e)
}

func (r *Reader) readPlain(e *entry) {
	for _, path := range e.own {
		switch found := r.readOrNote(e, path); {
		case fileIn(e.folder) == "":
			e.Documents = append(e.Documents, found...)
		case len(found) > 0 && r.wants(path):
			e.Notes = append(e.Notes, shown(path)+": skipped, as the kustomization.yaml of its folder does not use it")
		}
	}
}

// readOrNote returns no objects for a file that cannot be parsed, and says so in the entry.
func (r *Reader) readOrNote(e *entry, path string) []documents.Document {
	found, err := r.files.read(path)
	switch {
	case err == nil:
		return found
	case r.wants(path) && !documents.IsTemplate(path):
		e.Failures = append(e.Failures, err.Error())
	default:
		e.Notes = append(e.Notes, documents.Skipped(shown(path)))
	}
	return nil
}

func (r *Reader) wants(path string) bool {
	content, err := os.ReadFile(path) //nolint:gosec // The user named its folder.
	return err != nil || r.Wanted(content)
}

// build runs Kustomize as Flux does. It notes a failure in the entry.
func (r *Reader) build(e *entry, folder string, edit func(*types.Kustomization)) []documents.Document {
	hasRemote := false
	b := &build{files: r.files, restrictions: types.LoadRestrictionsNone, edit: edit, skipRemote: func(file string) {
		hasRemote = true
		e.Notes = append(e.Notes, shown(file)+": its remote resources were not fetched; if they hold releases, convert those too")
	}}
	found, err := b.run(folder)
	if err != nil && hasRemote {
		// A patch may be for an object that was not fetched. Those for other kinds than the wanted ones can be done without.
		b.skipPatch = func(path string) bool {
			patches, _ := r.files.read(path)
			return len(patches) > 0 && !slices.ContainsFunc(patches, r.matters)
		}
		found, err = b.run(folder)
	}
	e.reached.Insert(b.read...)
	if err != nil {
		e.Failures = append(e.Failures, err.Error())
	}
	return found
}

// outermost drops what a later entry has turned out to use.
func (r *Reader) outermost(entries []*entry) (kept []*entry) {
	reached := sets.New[string]()
	for _, e := range slices.Backward(entries) {
		own := slices.DeleteFunc(slices.Clone(e.own), reached.Has)
		if len(own) == 0 {
			continue
		}
		if len(own) < len(e.own) {
			e.own = own
			r.follow(e)
		}
		kept, reached = append(kept, e), reached.Union(e.reached)
	}
	slices.Reverse(kept)
	return kept
}

// withoutUnused empties the entries that lie in a folder which Flux applies without them, as when a line of a
// kustomization is commented out. To convert their releases would install those.
func (r *Reader) withoutUnused(entries []*entry) []*entry {
	for _, e := range entries {
		encloses := func(folder string) bool { return strings.HasPrefix(e.folder, folder+string(filepath.Separator)) }
		isUnused := slices.ContainsFunc(entries, func(other *entry) bool { return slices.ContainsFunc(other.applied, encloses) })
		isWanted := slices.ContainsFunc(e.Documents, func(d documents.Document) bool { return r.Wanted([]byte(d.Object.GetAPIVersion())) })
		if isUnused && isWanted && len(e.applied) == 0 {
			e.Repository = Repository{Notes: []string{shown(e.folder) + ": skipped, as no Kustomization of Flux applies it"}}
		}
	}
	return entries
}

func combine(entries []*entry) (all Repository) {
	for _, e := range entries {
		for _, document := range e.Documents {
			document.Entry = cmp.Or(document.Entry, shown(e.folder))
			all.Documents = append(all.Documents, document)
		}
		all.Notes, all.Failures = append(all.Notes, e.Notes...), append(all.Failures, e.Failures...)
	}
	all.Notes, all.Failures = sets.List(sets.New(all.Notes...)), sets.List(sets.New(all.Failures...))
	return all
}
