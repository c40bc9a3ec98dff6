package postrender

import (
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	v1 "github.com/helmward/helmward/api/v1"
)

func selectorOf(s *v1.Selector) *types.Selector {
	if s == nil {
		return nil
	}
	return &types.Selector{
		ResId:         resid.ResId{Gvk: resid.Gvk{Group: s.Group, Version: s.Version, Kind: s.Kind}, Name: s.Name, Namespace: s.Namespace},
		LabelSelector: s.LabelSelector, AnnotationSelector: s.AnnotationSelector,
	}
}

// Matcher returns the test that a selector stands for. A nil selector picks every object.
func Matcher(s *v1.Selector) (func(*unstructured.Unstructured) bool, error) {
	if s == nil {
		s = &v1.Selector{}
	}
	for _, pattern := range []string{s.Group, s.Version, s.Kind, s.Namespace, s.Name} {
		if err := checkPattern(pattern); err != nil {
			return nil, err
		}
	}
	names, namesErr := types.NewSelectorRegex(selectorOf(s))
	byLabel, labelErr := labels.Parse(s.LabelSelector)
	byAnnotation, annotationErr := labels.Parse(s.AnnotationSelector)
	if err := errors.Join(namesErr, labelErr, annotationErr); err != nil {
		return nil, err
	}
	return func(object *unstructured.Unstructured) bool {
		gvk := object.GroupVersionKind()
		return names.MatchGvk(resid.Gvk{Group: gvk.Group, Version: gvk.Version, Kind: gvk.Kind}) &&
			names.MatchName(object.GetName()) && names.MatchNamespace(object.GetNamespace()) &&
			byLabel.Matches(labels.Set(object.GetLabels())) && byAnnotation.Matches(labels.Set(object.GetAnnotations()))
	}, nil
}
