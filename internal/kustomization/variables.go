package kustomization

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/helmward/helmward/internal/documents"
	"github.com/helmward/helmward/internal/manifest"
)

const substituteKey = "kustomize.toolkit.fluxcd.io/substitute"

// SubstitutionDisabled is true of an object that Flux puts no variables into.
func SubstitutionDisabled(object *unstructured.Unstructured) bool {
	return object.GetLabels()[substituteKey] == "disabled" || object.GetAnnotations()[substituteKey] == "disabled"
}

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
			return d.Object.GetKind() == ref.Kind && d.Object.GetName() == ref.Name && d.Object.GetNamespace() == k.Object.GetNamespace()
		})
		if at < 0 {
			v.unseen = append(v.unseen, ref.Kind+" "+ref.Name)
			continue
		}
		source := found[at].Object.Object
		data, _, _ := unstructured.NestedStringMap(source, "data")
		if ref.Kind == "ConfigMap" && source["sops"] == nil {
			maps.Copy(v.known, data)
			continue
		}
		// Its keys override those of the earlier sources.
		v.unseen = append(v.unseen, ref.Kind+" "+ref.Name)
		texts, _, _ := unstructured.NestedStringMap(source, "stringData")
		maps.DeleteFunc(v.known, func(name, _ string) bool { return data[name] != "" || texts[name] != "" })
	}
	maps.Copy(v.known, k.Spec.PostBuild.Substitute)
	return v
}

// expression matches an escaped dollar sign, or a variable with all that is between its braces.
var expression = regexp.MustCompile(`\$\$|\$\{(?:[^{}]|\{[^{}]*\})*\}`)

// expand returns the variables that it has left. If there are any, Flux must still go over the result, so their whole
// expressions and all escapes stay as they are written.
func (v variables) expand(text string) (_ string, left sets.Set[string], err error) {
	left = sets.New[string]()
	evaluate := func(text string) (expanded string, isComplete bool, err error) {
		isComplete = true
		expanded, err = envsubst.Eval(text, func(name string) (string, bool) {
			value, isKnown := v.known[name]
			if !isKnown && len(v.unseen) > 0 {
				left.Insert(name)
				isComplete = false
			}
			return strings.ReplaceAll(value, "\n", ""), true
		})
		return expanded, isComplete, err
	}
	if expanded, isComplete, err := evaluate(text); isComplete || err != nil {
		return expanded, left, err
	}
	return expression.ReplaceAllStringFunc(text, func(written string) string {
		if expanded, isComplete, err := evaluate(written); isComplete && err == nil && written != "$$" {
			return expanded
		}
		return written
	}), left, nil
}

// substitute changes a document as Flux would. A variable that an unseen object may have stays as it is.
func (v variables) substitute(into *Repository, document *documents.Document) {
	object := document.Object
	if len(v.known)+len(v.unseen) == 0 || SubstitutionDisabled(object) || object.GetKind() == "Secret" {
		return
	}
	text, _ := yaml.Marshal(object.Object) // It was read from JSON.
	substituted, left, err := v.expand(string(text))
	var objects []*unstructured.Unstructured
	if err == nil {
		objects, err = manifest.Parse(substituted)
	}
	where := fmt.Sprintf("%s:%d: %s", document.File, document.Line, manifest.Name(object))
	switch isConfigMap := object.GetKind() == "ConfigMap"; {
	case err == nil && len(objects) == 1:
		document.Object = objects[0]
		// Its escapes are undone now. If Flux applies it, that must not take what they protected for variables.
		if left.Len() == 0 && object.GetKind() == "HelmRelease" && expression.MatchString(substituted) {
			objects[0].SetAnnotations(labels.Merge(objects[0].GetAnnotations(), labels.Set{substituteKey: "disabled"}))
		}
		if left.Len() > 0 && !isConfigMap {
			into.Notes = append(into.Notes, fmt.Sprintf("%s: the variables %s stay as they are, as %s may set them; "+
				"let Flux apply the result, or use --from-cluster", where, strings.Join(sets.List(left), ", "), strings.Join(v.unseen, " or ")))
		}
	case !isConfigMap:
		into.Failures = append(into.Failures, where+": it is no valid object once Flux's variables are put in, so they stay as they are")
	}
}
