package inputs

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/fingerprint"
	"github.com/helmward/helmward/internal/redact"
	"github.com/helmward/helmward/internal/suggest"
	"github.com/helmward/helmward/internal/values"
)

// Values are the effective values of a release.
type Values struct {
	Map map[string]any
	// Secrets must be redacted from any message that a chart or the API server may have put values into.
	Secrets redact.Secrets
	// SpecHash is empty if there are problems.
	SpecHash string
}

// entry is one reference to values.
type entry struct {
	// path is that of the list item, and refPath that of the reference in it.
	path, refPath *field.Path
	object        Reference
	key           v1.KeyReference
	targetPath    string
}

func valuesEntries(release *v1.HelmRelease) []entry {
	var entries []entry
	for i, from := range release.Spec.ValuesFrom {
		e := entry{path: field.NewPath("spec", "valuesFrom").Index(i), targetPath: from.TargetPath}
		switch {
		case from.ConfigMapKeyRef != nil:
			e.refPath, e.object.Kind, e.key = e.path.Child("configMapKeyRef"), KindConfigMap, *from.ConfigMapKeyRef
		case from.SecretKeyRef != nil:
			e.refPath, e.object.Kind, e.key = e.path.Child("secretKeyRef"), KindSecret, *from.SecretKeyRef
		}
		e.object.NamespacedName = e.key.From(release.Namespace)
		entries = append(entries, e)
	}
	return entries
}

// Inline returns the values that a release holds itself.
func Inline(release *v1.HelmRelease) map[string]any {
	if release.Spec.Values == nil {
		return nil
	}
	return values.Compose([]values.Layer{{Content: release.Spec.Values.Raw, JSON: true}}).Values
}

// Values composes the values of a release, and reports every reference that fails.
func (r *Resolver) Values(ctx context.Context, release *v1.HelmRelease) (Values, []Problem) {
	entries := valuesEntries(release)
	if len(entries) > r.Limits.MaxValuesReferences {
		tooMany := field.TooMany(field.NewPath("spec", "valuesFrom"), len(entries), r.Limits.MaxValuesReferences)
		tooMany.Detail += " (--max-values-references); merge some of them"
		return Values{}, []Problem{{Reason: v1.ReasonInvalidSpec, Field: tooMany}}
	}
	var (
		problems []Problem
		layers   []values.Layer
		// blame turns the failure of the layer at the same position into a problem.
		blame []func(error) *Problem
	)
	for _, e := range entries {
		layer, problem := r.layer(ctx, e)
		if problem != nil {
			problems = append(problems, *problem)
		} else if layer != nil {
			layers, blame = append(layers, *layer), append(blame, e.unusable)
		}
	}
	if inline := release.Spec.Values; inline != nil {
		layers = append(layers, values.Layer{Content: inline.Raw, JSON: true})
		blame = append(blame, func(err error) *Problem {
			return &Problem{Reason: v1.ReasonInvalidValues, Field: field.Invalid(field.NewPath("spec", "values"), field.OmitValueType{}, err.Error())}
		})
	}
	composed := values.Compose(layers)
	for _, at := range slices.Sorted(maps.Keys(composed.Errors)) {
		problems = append(problems, *blame[at](composed.Errors[at]))
	}
	result := Values{Map: composed.Values, Secrets: composed.Secrets}
	if len(problems) > 0 {
		return result, problems
	}
	var err error
	if result.SpecHash, err = fingerprint.Spec(release, composed.Values); err != nil {
		return result, []Problem{{Reason: v1.ReasonInvalidValues, Field: field.InternalError(field.NewPath("spec"), err)}}
	}
	return result, nil
}

// layer reads one entry. It returns neither a layer nor a problem for an optional one that is missing.
func (r *Resolver) layer(ctx context.Context, e entry) (*values.Layer, *Problem) {
	if e.targetPath != "" {
		if _, err := values.ParsePath(e.targetPath); err != nil {
			return nil, invalid(v1.ReasonInvalidSpec, e.path.Child("targetPath"), e.targetPath, "%v", err)
		}
	}
	content, problem := r.keyContent(ctx, e)
	switch {
	case problem != nil && problem.Reason == v1.ReasonReferenceNotFound && e.key.Optional:
		return nil, nil
	case problem != nil:
		return nil, problem
	case int64(len(content)) > r.Limits.MaxValuesSize:
		limit := resource.NewQuantity(r.Limits.MaxValuesSize, resource.BinarySI)
		return nil, e.unusable(fmt.Errorf("the content is larger than %s (--max-values-size)", limit))
	}
	return &values.Layer{Content: content, TargetPath: e.targetPath, Secret: e.object.Kind == KindSecret}, nil
}

func (r *Resolver) keyContent(ctx context.Context, e entry) ([]byte, *Problem) {
	data, problem := r.data(ctx, e.refPath.Child("name"), e.object, ", or set optional: true")
	if problem != nil {
		return nil, problem
	}
	content, ok := data[e.key.GetKey()]
	if !ok {
		wayOut := "it has no keys at all"
		if len(data) > 0 {
			wayOut = "nearest are " + suggest.Nearest(e.key.GetKey(), maps.Keys(data))
		}
		return nil, invalid(v1.ReasonReferenceNotFound, e.refPath.Child("key"), e.key.GetKey(), "%s has no such key; %s", e.object, wayOut)
	}
	return content, nil
}

func (e entry) unusable(err error) *Problem {
	return invalid(v1.ReasonInvalidValues, e.refPath.Child("key"), e.key.GetKey(), "in %s, %v", e.object, err)
}
