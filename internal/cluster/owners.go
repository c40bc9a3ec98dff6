package cluster

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// OtherManager returns who, other than Helm, has set the field of a live object at a JSON pointer, or something in it.
// It returns "" if nobody has, as after the field was removed.
func OtherManager(live *unstructured.Unstructured, pointer string) string {
	for _, entry := range live.GetManagedFields() {
		if !isHelms(entry) && covers(fieldsOf(entry), live.Object, strings.Split(pointer, "/")[1:]) {
			return entry.Manager
		}
	}
	return ""
}

var unescapePointer = strings.NewReplacer("~1", "/", "~0", "~")

// covers tells whether a set of fields has the one at the end of some steps into a value.
func covers(fields *fieldpath.Set, at any, steps []string) bool {
	if len(steps) == 0 {
		return !fields.Empty()
	}
	inner, isStep := stepInto(at, steps[0])
	// These iterators panic if a loop over them ends early, so they are collected first.
	children := slices.Collect(fields.Children.All())
	if i := slices.IndexFunc(children, isStep); i >= 0 {
		return covers(fields.WithPrefix(children[i]), inner, steps[1:])
	}
	// A member with no children is a scalar, or a map or a list that is managed as a whole.
	return slices.ContainsFunc(slices.Collect(fields.Members.All()), isStep)
}

// stepInto returns what a step of a pointer leads to, and a test for the way in which managed fields spell that step.
func stepInto(at any, step string) (inner any, isStep func(fieldpath.PathElement) bool) {
	list, isList := at.([]any)
	if index, err := strconv.Atoi(step); isList && err == nil && index >= 0 && index < len(list) {
		entry, _ := list[index].(map[string]any)
		return list[index], func(element fieldpath.PathElement) bool {
			if element.Key == nil {
				return element.Value != nil && value.Equals(*element.Value, value.NewValueInterface(list[index]))
			}
			return !slices.ContainsFunc(*element.Key, func(key value.Field) bool {
				return !value.Equals(key.Value, value.NewValueInterface(entry[key.Name]))
			})
		}
	}
	name := unescapePointer.Replace(step)
	fields, _ := at.(map[string]any)
	return fields[name], fieldpath.FieldNameElement(name).Equals
}
