package vouch

import (
	"slices"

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

// NewInputs returns the inputs of a revision that is made from the spec. kept is the entry of the revision whose values
// it keeps, or nil.
func NewInputs(hr *v1.HelmRelease, revision int, aliased []inputs.Reference, kept *v1.VouchedRevision) []string {
	var all []string
	for _, use := range inputs.GuardedValues(hr) {
		all = append(all, use.String())
	}
	if kept != nil {
		for _, reference := range ValuesFrom(&v1.Vouched{Revisions: []v1.VouchedRevision{*kept}}) {
			all = append(all, reference.String())
		}
	}
	if all = sortedSet(all); len(all) > maxInputs {
		all = []string{RecordReference(hr, revision).String()}
	}
	for _, source := range aliased {
		all = append(all, source.String())
	}
	return sortedSet(all)
}

// FoundInputs returns the inputs of a revision that Helmward finds rather than makes. If an earlier Helmward has made
// it, they are taken to be those of the spec, unless the spec no longer accounts for its secret values.
func FoundInputs(hr *v1.HelmRelease, stored record.Record, aliased []inputs.Reference) []string {
	all := NewInputs(hr, stored.Revision, aliased, nil)
	namesSecret := slices.ContainsFunc(inputs.GuardedValues(hr), func(use inputs.Use) bool { return use.Kind == inputs.KindSecret })
	if !stored.Marked || stored.Sensitive && !namesSecret {
		all = append(all, RecordReference(hr, stored.Revision).String())
	}
	return all
}

func sortedSet(texts []string) []string {
	slices.Sort(texts)
	return slices.Compact(texts)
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

// ValuesFrom is like Inputs, but leaves out the ChartSources.
func ValuesFrom(vouched *v1.Vouched) []inputs.Reference {
	return slices.DeleteFunc(Inputs(vouched), func(input inputs.Reference) bool { return input.Kind == inputs.KindChartSource })
}

// OnlyInputs returns a list that has the same Inputs and nothing else, to be kept in a cache. It is nil if there are none.
func OnlyInputs(vouched *v1.Vouched) *v1.Vouched {
	var all []string
	for _, input := range Inputs(vouched) {
		all = append(all, input.String())
	}
	if len(all) == 0 {
		return nil
	}
	return &v1.Vouched{Revisions: []v1.VouchedRevision{{Inputs: sortedSet(all)}}}
}
