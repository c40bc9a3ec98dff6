package kustomization

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/helmward/helmward/internal/documents"
	"github.com/helmward/helmward/internal/manifest"
)

const substituteKey = "kustomize.toolkit.fluxcd.io/substitute"

type postBuild struct {
	Substitute     map[string]string             `json:"substitute"`
	SubstituteFrom []struct{ Kind, Name string } `json:"substituteFrom"`
}

// variables are those that Flux puts into the objects of a Kustomization.
type variables struct {
	known map[string]string
	// unseen names the objects that may hold more. A Secret is always among them, so that its content is never printed.
	unseen []string
}

func (k *fluxKustomization) variables(found []documents.Document) variables {
	v := variables{known: map[string]string{}}
	for _, ref := range k.Spec.PostBuild.SubstituteFrom {
		at := slices.IndexFunc(found, func(d documents.Document) bool {
			return d.Object.GetKind() == "ConfigMap" && d.Object.GetName() == ref.Name && d.Object.GetNamespace() == k.Object.GetNamespace()
		})
		if ref.Kind != "ConfigMap" || at < 0 || found[at].Object.Object["sops"] != nil {
			v.unseen = append(v.unseen, ref.Kind+" "+ref.Name)
			continue
		}
		data, _, _ := unstructured.NestedStringMap(found[at].Object.Object, "data")
		maps.Copy(v.known, data)
	}
	maps.Copy(v.known, k.Spec.PostBuild.Substitute)
	return v
}

// substitute changes a document as Flux would. A variable that an unseen object may have stays as it is.
func (v variables) substitute(into *Repository, document *documents.Document) {
	object := document.Object
	isDisabled := object.GetLabels()[substituteKey] == "disabled" || object.GetAnnotations()[substituteKey] == "disabled"
	if len(v.known)+len(v.unseen) == 0 || isDisabled || object.GetKind() == "Secret" {
		return
	}
	text, _ := yaml.Marshal(object.Object) // It was read from JSON.
	left := sets.New[string]()
	substituted, err := envsubst.Eval(string(text), func(name string) (string, bool) {
		value, isKnown := v.known[name]
		if !isKnown && len(v.unseen) > 0 {
			left.Insert(name)
			value = "${" + name + "}"
		}
		return strings.ReplaceAll(value, "\n", ""), true
	})
	var objects []*unstructured.Unstructured
	if err == nil {
		objects, err = manifest.Parse(substituted)
	}
	where := fmt.Sprintf("%s:%d: %s", document.File, document.Line, manifest.Name(object))
	switch isConfigMap := object.GetKind() == "ConfigMap"; {
	case err == nil && len(objects) == 1:
		document.Object = objects[0]
		if left.Len() > 0 && !isConfigMap {
			into.Notes = append(into.Notes, fmt.Sprintf("%s: the variables %s stay as they are, without their defaults, as %s may set them; "+
				"let Flux apply the result, or use --from-cluster", where, strings.Join(sets.List(left), ", "), strings.Join(v.unseen, " or ")))
		}
	case !isConfigMap:
		into.Failures = append(into.Failures, where+": it is no valid object once Flux's variables are put in, so they stay as they are")
	}
}
