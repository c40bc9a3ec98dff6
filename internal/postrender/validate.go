package postrender

import (
	"errors"
	"io"
	"strings"

	goyaml "go.yaml.in/yaml/v3"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Validate finds what is wrong with the steps whatever the chart renders.
func (s Steps) Validate() field.ErrorList {
	metadata := field.NewPath("spec", "commonMetadata")
	errs := append(metavalidation.ValidateLabels(s.Metadata.Labels, metadata.Child("labels")),
		apivalidation.ValidateAnnotations(s.Metadata.Annotations, metadata.Child("annotations"))...)
	if tooLarge := s.CheckSize(); tooLarge != nil {
		return append(errs, tooLarge)
	}
	for i, renderer := range s.Renderers {
		if renderer.Kustomize == nil {
			continue
		}
		for j, patch := range renderer.Kustomize.Patches {
			path := field.NewPath("spec", "postRenderers").Index(i).Child("kustomize", "patches").Index(j)
			if _, err := Matcher(patch.Target); err != nil {
				errs = append(errs, field.Invalid(path.Child("target"), *patch.Target, err.Error()))
			}
			documents, err := Documents(patch.Patch)
			if err != nil {
				errs = append(errs, field.Invalid(path.Child("patch"), field.OmitValueType{}, err.Error()))
			} else if _, isList := documents[0].([]any); isList && patch.Target == nil {
				errs = append(errs, field.Required(path.Child("target"), "a JSON patch must say which objects it is for"))
			}
		}
	}
	return errs
}

// Documents parses a patch as Kustomize does. It has at least one.
func Documents(patch string) ([]any, error) {
	if _, err := measure(patch, patchLimit); err != nil {
		return nil, err
	}
	var documents []any
	for decoder := goyaml.NewDecoder(strings.NewReader(patch)); ; {
		document, err := decodeNext(decoder)
		switch {
		case errors.Is(err, io.EOF) && len(documents) > 0:
			return documents, nil
		case errors.Is(err, io.EOF):
			return nil, errors.New("the patch is empty; remove it")
		case err != nil:
			return nil, err
		}
		switch document.(type) {
		case map[string]any, []any:
			documents = append(documents, document)
		case nil:
		default:
			return nil, errors.New("must be a strategic merge patch or a JSON patch, written out; files cannot be named")
		}
	}
}

func decodeNext(decoder *goyaml.Decoder) (document any, err error) {
	var node goyaml.Node
	if err := decoder.Decode(&node); err != nil {
		return nil, err
	}
	if err := checkKeys(&node); err != nil {
		return nil, err
	}
	err = node.Decode(&document)
	return document, err
}
