package migrate

import (
	"io"
	"os"
	"regexp"
	"slices"

	"github.com/helmward/helmward/internal/documents"
	"github.com/helmward/helmward/internal/kustomization"
)

// inputGroups matches the API groups that are converted, and that of Flux's Kustomizations.
var inputGroups = regexp.MustCompile(`fluxcd\.io|flux\.weave\.works|argoproj\.io`)

// FromFiles converts the releases in files, in repositories and in kustomizations. A path is a file, a folder, or "-" for
// stdin. namespace is for the objects that get none.
func FromFiles(stdin io.Reader, paths, kustomizations []string, namespace string) (Result, error) {
	reader := kustomization.Reader{Wanted: inputGroups.Match}
	var all kustomization.Repository
	for i, path := range slices.Concat(paths, kustomizations) {
		var found kustomization.Repository
		info, err := os.Stat(path)
		switch {
		case i >= len(paths):
			found, err = reader.ReadKustomization(path)
		case path != "-" && err == nil && info.IsDir():
			found, err = reader.Read(path)
		default:
			found.Documents, err = documents.Read(stdin, io.Discard, path)
		}
		if err != nil {
			return Result{}, err
		}
		all.Documents = append(all.Documents, found.Documents...)
		all.Notes, all.Failures = append(all.Notes, found.Notes...), append(all.Failures, found.Failures...)
	}
	result := FromDocuments(all.Documents, namespace)
	result.Notes, result.Failed = slices.Concat(all.Notes, all.Failures, result.Notes), result.Failed+len(all.Failures)
	return result, nil
}

var fluxVariable = regexp.MustCompile(`\$\{[A-Za-z_]\w*`)

// noteVariables is for an object from a file that none of Flux's Kustomizations was seen to apply.
func noteVariables(o *object) {
	written, _ := o.Object.MarshalJSON() // It was read from YAML.
	if !o.AppliedByFlux && o.File != "" && !kustomization.SubstitutionDisabled(o.Object) && fluxVariable.Match(written) {
		o.root().at("spec").note("it has ${...}, which stays as it is written; if Flux puts variables there, let Flux apply the result, " +
			"or use --from-cluster")
	}
}
