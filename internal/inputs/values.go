package inputs

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/internal/fingerprint"
	"github.com/helmward/helmward/internal/postrender"
	"github.com/helmward/helmward/internal/redact"
	"github.com/helmward/helmward/internal/signature"
	"github.com/helmward/helmward/internal/source"
	"github.com/helmward/helmward/internal/values"
)

// Values are the effective values of a release.
type Values struct {
	Map map[string]any
	// Secrets must be redacted from any message that a chart or the API server may have put values into.
	Secrets redact.Secrets
	// SpecHash is empty if there are problems, or if a file of the chart is needed and the chart was not supplied.
	SpecHash string
	// Settings tells the fields of the spec hash apart. It is set with that.
	Settings string
	// Stale is set if a file from Git may be older than what is deployed. These values must then not cause a change, and
	// this is the problem to report if they would.
	Stale *Problem
	// Outage is set if the repository of a file from Git is unreachable, so that its last answer was used.
	Outage *source.Error
	// Breaches are those of the files from Git.
	Breaches []signature.Breach
	// Expiry is that of the files from the web and from Git.
	source.Expiry
}

// Supplies are what values may come from besides the cluster.
type Supplies struct {
	Chart *charts.Chart
	// Files lie beside the chart in Git.
	Files map[string][]byte
	// Web says how fresh a file from the web or from Git must be. If that takes too long, its last good content will do.
	Web source.Freshness
	// Insist waits for a file of which there is none, for as long as the context allows.
	Insist bool
}

// entry is one reference to values. One of key, external, file and inGit is set.
type entry struct {
	// path is that of the list item, and refPath that of the reference in it.
	path, refPath *field.Path
	targetPath    string
	optional      bool

	key      *v1.KeyReference
	object   Reference
	external *v1.ExternalReference
	file     *v1.ChartFileReference
	inGit    *v1.SourceFileReference
	// unknown is an entry of a kind that only a newer Helmward has.
	unknown bool
}

func valuesEntries(release *v1.HelmRelease) []entry {
	var entries []entry
	for i, secret := range release.Spec.ValueFileSecrets {
		path, key := field.NewPath("spec", "valueFileSecrets").Index(i), &v1.KeyReference{ObjectReference: v1.ObjectReference{LocalReference: secret}}
		entries = append(entries, entry{path: path, refPath: path, key: key, object: Reference{KindSecret, key.From(release.Namespace)}})
	}
	for i, from := range release.Spec.ValuesFrom {
		e := entry{path: field.NewPath("spec", "valuesFrom").Index(i), targetPath: from.TargetPath}
		switch {
		case from.ConfigMapKeyRef != nil:
			e.refPath, e.object.Kind, e.key = e.path.Child("configMapKeyRef"), KindConfigMap, from.ConfigMapKeyRef
		case from.SecretKeyRef != nil:
			e.refPath, e.object.Kind, e.key = e.path.Child("secretKeyRef"), KindSecret, from.SecretKeyRef
		case from.ExternalSourceRef != nil:
			e.refPath, e.external, e.optional = e.path.Child("externalSourceRef"), from.ExternalSourceRef, from.ExternalSourceRef.Optional
		case from.ChartFileRef != nil:
			e.refPath, e.file, e.optional = e.path.Child("chartFileRef"), from.ChartFileRef, from.ChartFileRef.Optional
		case from.SourceFileRef != nil:
			e.refPath, e.inGit, e.optional = e.path.Child("sourceFileRef"), from.SourceFileRef, from.SourceFileRef.Optional
		default:
			e.unknown = true
		}
		if e.key != nil {
			e.object.NamespacedName, e.optional = e.key.From(release.Namespace), e.key.Optional
		}
		entries = append(entries, e)
	}
	return entries
}

// NeedsChart tells whether some of a release's values are in its chart.
func NeedsChart(release *v1.HelmRelease) bool {
	return slices.ContainsFunc(release.Spec.ValuesFrom, func(from v1.ValuesSource) bool { return from.ChartFileRef != nil })
}

// Inline returns the values that a release holds itself.
func Inline(release *v1.HelmRelease) map[string]any {
	if release.Spec.Values == nil {
		return nil
	}
	return values.Compose([]values.Layer{{Content: release.Spec.Values.Raw, JSON: true}}).Values
}

// Values composes the values of a release, and reports every reference that fails.
func (r *Resolver) Values(ctx context.Context, release *v1.HelmRelease, supplies Supplies) (Values, []Problem) {
	entries := valuesEntries(release)
	if len(entries) > r.Options.MaxValuesReferences {
		return Values{}, []Problem{r.Options.TooMany(len(entries))}
	}
	var (
		reading  = &reading{Resolver: r, Supplies: supplies, release: release}
		problems []Problem
		layers   []values.Layer
		// blame turns the failure of the layer at the same position into a problem.
		blame []func(error) *Problem
	)
	downloads := reading.downloadAll(ctx, entries)
	result := Values{Expiry: commonExpiry(downloads)}
	for i, e := range entries {
		result.Stale, result.Breaches = cmp.Or(result.Stale, downloads[i].stale), append(result.Breaches, downloads[i].breaches...)
		result.Outage = cmp.Or(result.Outage, downloads[i].outage)
		layer, problem := reading.layer(ctx, e, downloads[i])
		if reading.tooLarge() {
			return result, []Problem{*valuesProblem(v1.ReasonInvalidValues, "valuesFrom", reading.limit().TotalError())}
		}
		if problem != nil {
			problems = append(problems, *problem)
		} else if layer != nil {
			layers, blame = append(layers, *layer), append(blame, e.unusable)
		}
	}
	if inline := release.Spec.Values; inline != nil {
		layers = append(layers, values.Layer{Content: inline.Raw, JSON: true})
		blame = append(blame, func(err error) *Problem { return valuesProblem(v1.ReasonInvalidValues, "values", err) })
	}
	composed, err := values.ComposeWithin(ctx, layers, reading.limit())
	if err != nil {
		return result, append(problems, *valuesProblem(v1.ReasonProgressing, "values", err))
	}
	for _, at := range slices.Sorted(maps.Keys(composed.Errors)) {
		problems = append(problems, *blame[at](composed.Errors[at]))
	}
	// The spec hash parses the patches, and only a webhook that was running has checked them.
	if tooLarge := postrender.Of(release).CheckSize(); tooLarge != nil {
		problems = append(problems, Problem{Reason: v1.ReasonInvalidSpec, Field: tooLarge})
	}
	result.Map, result.Secrets = composed.Values, composed.Secrets
	if len(problems) > 0 || supplies.Chart == nil && NeedsChart(release) {
		return result, problems
	}
	if result.SpecHash, err = fingerprint.Spec(release, composed.Values); err != nil {
		return result, []Problem{{Reason: v1.ReasonInvalidValues, Field: field.InternalError(field.NewPath("spec"), err)}}
	}
	result.Settings = fingerprint.Settings(release)
	return result, nil
}

func valuesProblem(reason, specField string, err error) *Problem {
	path := field.NewPath("spec", specField)
	return &Problem{Reason: reason, Field: field.Invalid(path, field.OmitValueType{}, err.Error())}
}
