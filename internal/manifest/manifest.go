// Package manifest reads rendered YAML as Kubernetes objects.
package manifest

import (
	"bufio"
	"bytes"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/helmward/helmward/internal/yamlsize"
)

const (
	// Each item of a list is parsed again, and may be given the list's apiVersion and kind. These bound that work.
	maxListDepth, maxObjects, maxTypeLength = 5, 50_000, 512
	// documentNodes is charged for each document, as an empty one takes time too.
	documentNodes = 10
	smallLength   = 256 << 10
)

// The limits count aliases as what they stand for. An object that the API server takes is far below the first.
var (
	documentLimit = yamlsize.Size{Bytes: 16 << 20, Nodes: 500_000}
	totalLimit    = yamlsize.Size{Bytes: 64 << 20, Nodes: 1_500_000}
)

// CheckSize returns an error if some manifests are too large to be parsed and held together. A stored one is parsed
// outside the caps of a renderer, and anyone who may write Secrets can have written it.
func CheckSize(texts ...string) error {
	if isSmall(texts...) {
		return nil
	}
	left := totalLimit
	for _, text := range texts {
		for document := range strings.SplitSeq(text, "\n---") {
			size, err := yamlsize.Check([]byte(document), documentLimit)
			if errors.Is(err, yamlsize.ErrTooManyBytes) || errors.Is(err, yamlsize.ErrTooManyNodes) {
				return tooLarge("a YAML document has", documentLimit)
			}
			size.Nodes += documentNodes
			if left = left.Minus(size); left.Bytes < 0 || left.Nodes < 0 {
				return tooLarge("the manifests have", totalLimit)
			}
		}
	}
	return nil
}

// isSmall is true of texts that are too short to reach a limit, and that have no alias. Most are, and need no measuring.
func isSmall(texts ...string) bool {
	length := 0
	for _, text := range texts {
		if length += len(text); length > smallLength || strings.Contains(text, "&") && strings.Contains(text, "*") {
			return false
		}
	}
	return len(texts) <= smallLength/documentNodes
}

func tooLarge(subject string, limit yamlsize.Size) error {
	return fmt.Errorf("%s more than %d MiB or %d keys and items, with aliases written out; split it up",
		subject, limit.Bytes>>20, limit.Nodes)
}

var sourceComment = regexp.MustCompile(`(?m)^# Source: (\S+)`)

// Parse returns the objects of a manifest, with lists flattened. Its errors quote no content, which may be secret.
func Parse(text string) ([]*unstructured.Unstructured, error) {
	if err := CheckSize(text); err != nil {
		return nil, err
	}
	var objects []*unstructured.Unstructured
	// The reader loses a last line that has no line break and exactly fills its buffer.
	documents := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(strings.TrimSuffix(text, "\n") + "\n")))
	for number := 1; ; number++ {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err == nil {
			objects, err = appendChecked(objects, document)
		} else {
			err = errors.New("a line begins with --- and goes on; indent it if it is a part of a value")
		}
		if err != nil {
			if source := sourceComment.FindSubmatch(document); source != nil {
				return nil, fmt.Errorf("%s: %w", source[1], err)
			}
			return nil, fmt.Errorf("document %d: %w", number, err)
		}
	}
}

// appendChecked refuses a document whose aliases cannot be measured, which CheckSize passes over.
func appendChecked(objects []*unstructured.Unstructured, document []byte) ([]*unstructured.Unstructured, error) {
	if bytes.IndexByte(document, '*') >= 0 {
		if _, err := yamlsize.Check(document, documentLimit); err != nil {
			return nil, yamlFailure(err)
		}
	}
	return appendDocument(objects, document, 0)
}

// appendDocument adds the objects of a document that is inside so many lists.
func appendDocument(
	objects []*unstructured.Unstructured, document []byte, lists int,
) ([]*unstructured.Unstructured, error) {
	encoded, err := yaml.YAMLToJSON(document)
	if err != nil {
		return nil, yamlFailure(err)
	}
	object := &unstructured.Unstructured{}
	if json.Unmarshal(encoded, &object.Object) != nil {
		return nil, errors.New("it is not an object")
	}
	if object.Object == nil {
		return objects, nil
	}
	// The accessors of an unstructured object drop all labels without a word if one of them is a number.
	if err := json.Unmarshal(encoded, &metav1.PartialObjectMetadata{}); err != nil {
		return nil, metadataFailure(err)
	}
	if object.GetAPIVersion() == "" || object.GetKind() == "" {
		return nil, errors.New("an object has no apiVersion or no kind")
	}
	items, hasItems := object.Object["items"]
	if !hasItems || !strings.HasSuffix(object.GetKind(), "List") {
		return append(objects, object), nil
	}
	list, _ := items.([]any)
	switch {
	case lists == maxListDepth:
		return nil, fmt.Errorf("lists of objects are nested more than %d deep", maxListDepth)
	case len(objects)+len(list) > maxObjects:
		return nil, fmt.Errorf("lists make more than %d objects", maxObjects)
	case len(object.GetAPIVersion())+len(object.GetKind()) > maxTypeLength:
		return nil, fmt.Errorf("the apiVersion and the kind of a list are longer than %d characters", maxTypeLength)
	}
	for _, item := range list {
		// The items of a typed list, such as a ConfigMapList, may leave out what they are.
		if fields, ok := item.(map[string]any); ok && fields["kind"] == nil && fields["apiVersion"] == nil {
			fields["apiVersion"], fields["kind"] = object.GetAPIVersion(), strings.TrimSuffix(object.GetKind(), "List")
		}
		if encoded, err = json.Marshal(item); err == nil {
			objects, err = appendDocument(objects, encoded, lists+1)
		}
		if err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// Readable is like Parse, but returns nothing for text that cannot be read. Such a hook or file was never applied.
func Readable(text string) []*unstructured.Unstructured {
	objects, _ := Parse(text)
	return objects
}

// KindsOf returns the kind of each object.
func KindsOf(objects []*unstructured.Unstructured) []schema.GroupVersionKind {
	kinds := make([]schema.GroupVersionKind, len(objects))
	for i, object := range objects {
		kinds[i] = object.GroupVersionKind()
	}
	return kinds
}

// yamlFailure keeps a syntax error, which is fixed text after a line number. The parser's other errors quote content.
func yamlFailure(err error) error {
	if strings.HasPrefix(err.Error(), "yaml: line ") {
		return err
	}
	return errors.New("it is not valid YAML; a value that begins with a sign such as * or { needs quotes")
}

func metadataFailure(err error) error {
	if wrong, ok := errors.AsType[*stdjson.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s holds something other than a value of type %s", wrong.Field, wrong.Type)
	}
	return errors.New("its metadata is malformed")
}

// Name describes an object as messages do: "Deployment shop/web".
func Name(object *unstructured.Unstructured) string {
	if object.GetNamespace() == "" {
		return object.GetKind() + " " + object.GetName()
	}
	return object.GetKind() + " " + object.GetNamespace() + "/" + object.GetName()
}

// WithOwnMetadata returns a copy that shares all but its metadata with the object.
func WithOwnMetadata(object *unstructured.Unstructured) *unstructured.Unstructured {
	copied := &unstructured.Unstructured{Object: maps.Clone(object.Object)}
	if metadata, ok := object.Object["metadata"].(map[string]any); ok {
		copied.Object["metadata"] = maps.Clone(metadata)
	}
	return copied
}

// Placed returns an object with the namespace that it will have. It shares all but its metadata with the original.
func Placed(object *unstructured.Unstructured, namespace string, namespaced bool) *unstructured.Unstructured {
	placed := WithOwnMetadata(object)
	if !namespaced {
		placed.SetNamespace("")
	} else if placed.GetNamespace() == "" {
		placed.SetNamespace(namespace)
	}
	return placed
}
