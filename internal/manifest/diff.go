package manifest

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/helmward/helmward/internal/redact"
)

// Diff returns a unified diff, object by object, with the data of Secrets and the given secrets masked. from says
// what the objects before are, such as "deployed".
func Diff(from string, before, after []*unstructured.Unstructured, secrets redact.Secrets) string {
	old, current := byName(before), byName(after)
	names := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(current))
	slices.Sort(names)
	var text strings.Builder
	for _, name := range slices.Compact(names) {
		a, b := masked(old[name], current[name], "before"), masked(current[name], old[name], "after")
		// Writing to a string cannot fail.
		_ = difflib.WriteUnifiedDiff(&text, difflib.UnifiedDiff{A: lines(a), B: lines(b), FromFile: from + " " + name, ToFile: "wanted " + name, Context: 3})
	}
	// The signs are left out, so that no mask swallows one.
	var signs, rests []string
	for line := range strings.Lines(text.String()) {
		signs, rests = append(signs, line[:1]), append(rests, strings.TrimSuffix(line[1:], "\n"))
	}
	var shown strings.Builder
	for i, rest := range Filter(secrets, slices.Concat(before, after)).FromEach(rests) {
		shown.WriteString(signs[i] + rest + "\n")
	}
	return shown.String()
}

// Shown returns objects as YAML documents, with the data of Secrets and the given secrets masked. Their types and their
// names stay readable.
func Shown(objects []*unstructured.Unstructured, secrets redact.Secrets) string {
	var text strings.Builder
	for _, object := range objects {
		shown := &unstructured.Unstructured{Object: secrets.FromValues(masked(object, nil, "").Object)}
		shown.SetGroupVersionKind(object.GroupVersionKind())
		shown.SetNamespace(object.GetNamespace())
		shown.SetName(object.GetName())
		text.WriteString("---\n" + strings.Join(lines(shown), ""))
	}
	return text.String()
}

func byName(objects []*unstructured.Unstructured) map[string]*unstructured.Unstructured {
	named := map[string]*unstructured.Unstructured{}
	for _, object := range objects {
		name := Name(object) + object.GetGenerateName()
		for named[name] != nil {
			name += " (again)"
		}
		named[name] = object
	}
	return named
}

// masked tells the values of a Secret apart only by whether the other side has the same.
func masked(object, other *unstructured.Unstructured, side string) *unstructured.Unstructured {
	if object == nil || object.GetKind() != "Secret" {
		return object
	}
	object = object.DeepCopy()
	unstructured.RemoveNestedField(object.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	for _, part := range []string{"data", "stringData"} {
		data, isMap := object.Object[part].(map[string]any)
		if !isMap && object.Object[part] != nil {
			object.Object[part] = redact.Mask
		}
		for key, value := range data {
			if data[key] = redact.Mask; other != nil {
				if theirs, has, _ := unstructured.NestedFieldNoCopy(other.Object, part, key); has && !reflect.DeepEqual(theirs, value) {
					data[key] = redact.Mask + " (" + side + ")"
				}
			}
		}
	}
	return object
}

func lines(object *unstructured.Unstructured) []string {
	if object == nil {
		return nil
	}
	text, _ := yaml.Marshal(object.Object) // It was read from YAML.
	return slices.Collect(strings.Lines(string(text)))
}
