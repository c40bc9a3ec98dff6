// Package manifest reads rendered YAML as Kubernetes objects.
package manifest

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

var sourceComment = regexp.MustCompile(`(?m)^# Source: (\S+)`)

// Parse returns the objects of a manifest, with lists flattened. Its errors quote no content, which may be secret.
func Parse(text string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	documents := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text)))
	for number := 1; ; number++ {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err == nil {
			objects, err = appendDocument(objects, document)
		}
		if err != nil {
			if source := sourceComment.FindSubmatch(document); source != nil {
				return nil, fmt.Errorf("%s: %w", source[1], err)
			}
			return nil, fmt.Errorf("document %d: %w", number, err)
		}
	}
}

func appendDocument(objects []*unstructured.Unstructured, document []byte) ([]*unstructured.Unstructured, error) {
	encoded, err := yaml.YAMLToJSON(document)
	if err != nil {
		return nil, err
	}
	object := &unstructured.Unstructured{}
	if err := json.Unmarshal(encoded, &object.Object); err != nil || object.Object == nil {
		return objects, err
	}
	// The accessors of an unstructured object drop all labels without a word if one of them is a number.
	if err := json.Unmarshal(encoded, &metav1.PartialObjectMetadata{}); err != nil {
		return nil, err
	}
	if object.GetAPIVersion() == "" || object.GetKind() == "" {
		return nil, errors.New("an object has no apiVersion or no kind")
	}
	items, hasItems := object.Object["items"]
	if !hasItems || !strings.HasSuffix(object.GetKind(), "List") {
		return append(objects, object), nil
	}
	list, _ := items.([]any)
	for _, item := range list {
		if encoded, err = json.Marshal(item); err == nil {
			objects, err = appendDocument(objects, encoded)
		}
		if err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// Name describes an object as messages do: "Deployment shop/web".
func Name(object *unstructured.Unstructured) string {
	if object.GetNamespace() == "" {
		return object.GetKind() + " " + object.GetName()
	}
	return object.GetKind() + " " + object.GetNamespace() + "/" + object.GetName()
}
