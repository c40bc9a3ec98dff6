package migrate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	strictjson "sigs.k8s.io/json"

	"github.com/helmward/helmward/internal/documents"
)

// object is an input that remembers which of its fields were read, so that all others can be listed.
type object struct {
	documents.Document
	reference
	used bool
	// hasRival is true if the input has another object of its name, with another spec.
	hasRival bool
	taken    map[string]bool
	// aboveTaken has the path of every map in which a field was taken, at any depth.
	aboveTaken      map[string]bool
	notes, failures []string
	// said has the notes and the failures.
	said map[string]bool
	// carried and lost have the paths of the settings that its successor has and lacks.
	carried, lost sets.Set[string]
}

func newObject(document documents.Document, namespace string) *object {
	given := document.Object
	return &object{
		Document: document, taken: map[string]bool{}, aboveTaken: map[string]bool{}, said: map[string]bool{},
		carried: sets.New[string](), lost: sets.New[string](),
		reference: reference{given.GetKind(), cmp.Or(given.GetNamespace(), namespace), given.GetName()},
	}
}

func (o *object) root() node { return node{owner: o, value: o.Object.Object} }

// report says why the object was left out, or else what to know about its successor.
func (o *object) report() []string {
	switch {
	case len(o.failures) > 0:
		return o.failures
	case o.kind == applicationSet.Kind:
		return []string{o.root().message("left out; --from-cluster converts the Applications that it has made")}
	case o.kind == application.Kind && !o.used:
		return []string{o.root().message("left out, as nothing shows that it has a Helm chart; if it has one, give its source helm: {}")}
	case !o.used:
		return []string{o.root().message("left out, as no converted release uses it")}
	}
	o.root().listUntaken()
	return o.notes
}

// node is a field of an object. It may be absent.
type node struct {
	owner *object
	path  string
	value any
}

func (n node) fields() map[string]any {
	fields, _ := n.value.(map[string]any)
	return fields
}

func (n node) at(keys ...string) node {
	for _, key := range keys {
		path := strings.TrimPrefix(n.path+"."+key, ".")
		if strings.ContainsAny(key, ".[") {
			path = n.path + "[" + key + "]"
		}
		n = node{n.owner, path, n.fields()[key]}
	}
	return n
}

func (n node) items() []node {
	list, _ := n.value.([]any)
	items := make([]node, len(list))
	for i, item := range list {
		items[i] = node{n.owner, fmt.Sprintf("%s[%d]", n.path, i), item}
	}
	return items
}

func (n node) present() bool { return n.value != nil }

// take counts the field, and all in it, as dealt with.
func (n node) take() {
	n.owner.taken[n.path] = true
	if n.present() && strings.HasPrefix(n.path, "spec.") {
		n.owner.carried.Insert(n.path)
	}
	for end := strings.LastIndexByte(n.path, '.'); end >= 0; end = strings.LastIndexByte(n.path[:end], '.') {
		if n.owner.aboveTaken[n.path[:end]] {
			return
		}
		n.owner.aboveTaken[n.path[:end]] = true
	}
}

// takeIf takes a field that asks for what happens anyway.
func takeIf[T comparable](n node, harmless T) {
	if value, ok := n.value.(T); ok && value == harmless {
		n.take()
	}
}

// read takes a field as a T. What a T has no place for is listed.
func read[T any](n node) (value T) {
	n.take()
	encoded, err := json.Marshal(n.value)
	var unknown []error
	if err == nil {
		unknown, err = strictjson.UnmarshalStrict(encoded, &value, strictjson.DisallowUnknownFields)
	}
	text, isText := n.value.(string)
	switch _, wantsText := any(value).(string); {
	case err == nil:
	case wantsText:
		n.fail("it has a value of the wrong type; text that looks like a number needs quotes")
	case !isText || json.Unmarshal([]byte(text), &value) != nil:
		// The old operator's users also wrote numbers and booleans in quotes, and those have just been read.
		n.fail("it has a value of the wrong type")
	}
	for _, extra := range unknown {
		if field, ok := errors.AsType[strictjson.FieldError](extra); ok {
			path := strings.Replace(n.path+"."+field.FieldPath(), ".[", "[", 1)
			node{owner: n.owner, path: path}.lose("")
		}
	}
	return value
}

func (n node) text() string { return read[string](n) }
func (n node) flag() bool   { return read[bool](n) }

func (n node) required() string {
	if !n.present() || n.value == "" {
		n.fail("it is missing")
	}
	return n.text()
}

// duration is nil for a field that is absent, or shorter than Helmward allows.
func (n node) duration() *metav1.Duration {
	text := n.text()
	length, err := time.ParseDuration(text)
	switch {
	case text == "":
		return nil
	case err != nil || length < time.Second:
		n.drop("it is not a duration of 1s or more")
		return nil
	}
	return &metav1.Duration{Duration: length}
}

func (n node) timeout() *intstr.IntOrString {
	if length := n.duration(); length != nil {
		return new(intstr.FromString(length.Duration.String()))
	}
	return nil
}

func (n node) message(text string) string {
	parts := []string{n.owner.String(), n.path, text}
	if n.owner.File != "" {
		parts = slices.Insert(parts, 0, fmt.Sprintf("%s:%d", n.owner.File, n.owner.LineOf(n.path)))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

// addOnce keeps a source that many releases read from saying the same for each.
func (o *object) addOnce(messages *[]string, message string) {
	if !o.said[message] {
		o.said[message] = true
		*messages = append(*messages, message)
	}
}

func (n node) note(format string, args ...any) {
	n.owner.addOnce(&n.owner.notes, n.message(fmt.Sprintf(format, args...)))
}

// drop lists a field, if it is there, with more to say than that it is not carried.
func (n node) drop(why string) {
	if n.take(); n.present() {
		n.lose("; " + why)
	}
}

func (n node) lose(more string) {
	n.owner.lost.Insert(n.path)
	n.note("not carried%s", more)
}

// fail leaves the whole object out.
func (n node) fail(format string, args ...any) {
	n.owner.addOnce(&n.owner.failures, n.message("cannot be converted: "+fmt.Sprintf(format, args...)))
}

func (n node) listUntaken() {
	if n.owner.taken[n.path] || !n.present() {
		return
	}
	children := n.items()
	for _, key := range slices.Sorted(maps.Keys(n.fields())) {
		children = append(children, n.at(key))
	}
	for _, child := range children {
		child.listUntaken()
	}
	if len(children) == 0 && !n.consulted() {
		n.lose("")
	}
}

// consulted is true of an empty list, and of an empty map in which known fields were looked for.
func (n node) consulted() bool {
	if list, isList := n.value.([]any); isList {
		return len(list) == 0
	}
	return n.fields() != nil && n.owner.aboveTaken[n.path]
}
