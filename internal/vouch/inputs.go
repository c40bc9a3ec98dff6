package vouch

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/record"
)

// maxInputs bounds the inputs of one entry, which `resetValues: false` could otherwise let grow with each revision.
const maxInputs = 128

// RecordReference names the Secret of a revision. It stands for values whose origin is not known, as only someone who
// may read the record may then have them.
func RecordReference(hr *v1.HelmRelease, revision int) inputs.Reference {
	key := types.NamespacedName{Namespace: hr.GetStorageNamespace(), Name: record.SecretName(hr.GetReleaseName(), revision)}
	return inputs.Reference{Kind: inputs.KindSecret, NamespacedName: key}
}

// IsRecordReference tells whether a reference names the Secret of a revision.
func IsRecordReference(reference inputs.Reference) bool {
	return reference.Kind == inputs.KindSecret && strings.HasPrefix(reference.Name, record.NamePrefix)
}

// NewInputs returns the inputs of a revision that is made from the spec, and keeps values with some further inputs.
func NewInputs(hr *v1.HelmRelease, revision int, kept []string) []string {
	all := slices.Clone(kept)
	for _, use := range inputs.GuardedValues(hr) {
		all = append(all, use.String())
	}
	slices.Sort(all)
	if all = slices.Compact(all); len(all) > maxInputs {
		return []string{RecordReference(hr, revision).String()}
	}
	return all
}

// InferredInputs returns the inputs of a revision that an earlier Helmward has made for this very HelmRelease. They are
// taken to be those of the spec, unless the revision was adopted or the spec no longer accounts for its secret values.
func InferredInputs(hr *v1.HelmRelease, stored record.Record) []string {
	namesSecret := slices.ContainsFunc(inputs.GuardedValues(hr), func(use inputs.Use) bool { return use.Kind == inputs.KindSecret })
	if stored.Marked && stored.Cause != v1.CauseAdoption && (namesSecret || !stored.Sensitive) {
		return NewInputs(hr, stored.Revision, nil)
	}
	return UnknownInputs(hr, stored.Revision)
}

// UnknownInputs returns the inputs of a revision whose values may have come from anywhere.
func UnknownInputs(hr *v1.HelmRelease, revision int) []string {
	return NewInputs(hr, revision, []string{RecordReference(hr, revision).String()})
}

// Inputs returns those of all entries of a list, which may be nil.
func Inputs(vouched *v1.Vouched) (all []inputs.Reference) {
	if vouched == nil {
		return nil
	}
	for _, entry := range vouched.Revisions {
		for _, text := range entry.Inputs {
			all = append(all, inputs.ParseReference(text))
		}
	}
	return all
}
