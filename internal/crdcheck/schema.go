package crdcheck

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	v1 "github.com/helmward/helmward/api/v1"
)

// rules are those of one CRD, in the API server's own code.
type rules struct {
	namespaced bool
	structure  *schema.Structural
	openAPI    validation.SchemaValidator
	cel        *cel.Validator
}

var rulesByKind = sync.OnceValue(func() map[string]rules {
	all := map[string]rules{}
	for _, crd := range BuiltIn() {
		// The API server accepts these schemas, so none of this can fail.
		var internal apiextensions.JSONSchemaProps
		_ = apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(crd.Spec.Versions[0].Schema.OpenAPIV3Schema, &internal, nil)
		r := rules{namespaced: crd.Spec.Scope == apiextensionsv1.NamespaceScoped}
		r.structure, _ = schema.NewStructural(&internal)
		r.openAPI, _, _ = validation.NewSchemaValidator(&internal)
		r.cel = cel.NewValidator(r.structure, true, celconfig.PerCallLimit)
		all[crd.Spec.Names.Kind] = r
	}
	return all
})

// Validate does to an object of Helmward's API what an API server with the built-in CRDs would before admission, and
// returns what that would refuse.
func Validate(ctx context.Context, object *unstructured.Unstructured) field.ErrorList {
	r, known := rulesByKind()[object.GetKind()]
	if !known {
		return field.ErrorList{field.NotSupported(field.NewPath("kind"), object.GetKind(), slices.Sorted(maps.Keys(rulesByKind())))}
	}
	if object.GetAPIVersion() != v1.GroupVersion.String() {
		return field.ErrorList{field.NotSupported(field.NewPath("apiVersion"), object.GetAPIVersion(), []string{v1.GroupVersion.String()})}
	}
	metadata, _, unknown, err := objectmeta.GetObjectMetaWithOptions(object.Object, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil || metadata == nil {
		return field.ErrorList{field.Invalid(field.NewPath("metadata"), field.OmitValueType{}, fmt.Sprint("it must hold a name, and text alone in labels and annotations: ", err))}
	}
	delete(object.Object, "status")
	unknown = append(unknown, pruning.PruneWithOptions(object.Object, r.structure, true, schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})...)
	defaulting.PruneNonNullableNullsWithoutDefaults(object.Object, r.structure)
	defaulting.Default(object.Object, r.structure)
	errs := slices.Concat(
		apivalidation.ValidateObjectMeta(metadata, r.namespaced, apivalidation.NameIsDNSSubdomain, field.NewPath("metadata")),
		validation.ValidateCustomResource(nil, object.Object, r.openAPI))
	if len(errs) == 0 {
		errs, _ = r.cel.Validate(ctx, nil, r.structure, object.Object, nil, celconfig.RuntimeCELCostBudget)
	}
	for _, path := range unknown {
		errs = append(errs, field.Forbidden(field.NewPath(path), "there is no such field; see `kubectl explain`"))
	}
	return errs
}
