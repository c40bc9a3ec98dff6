// Package values composes the effective values of a release.
package values

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"

	goyaml "go.yaml.in/yaml/v2"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/helmward/helmward/internal/redact"
)

// Layer is the content of one source of values.
type Layer struct {
	Content []byte
	// TargetPath, if set, makes the content one literal string at that path.
	TargetPath string
	// Secret content is kept out of errors, and is remembered for redaction.
	Secret bool
	// JSON content is known to be an object, as the API server stores one.
	JSON bool
}

// Composed is the result of Compose.
type Composed struct {
	Values map[string]any
	// Secrets are the values that came from Secrets.
	Secrets redact.Secrets
	// Errors has an entry, by position, for each layer that could not be used.
	Errors map[int]error
}

// Compose is ComposeWithin for a caller that has neither a limit of its own nor a deadline.
func Compose(layers []Layer) Composed {
	composed, _ := ComposeWithin(context.Background(), layers, leastTotal/4) // Only the end of the context fails it.
	return composed
}

// ComposeWithin merges the layers without a target path in order, and then sets those that have one. Large values wait
// for their turn among those of the context's tenant and others. An error says that the context has ended first.
func ComposeWithin(ctx context.Context, layers []Layer, limit SizeLimit) (Composed, error) {
	composed, sizes := Composed{Values: map[string]any{}, Errors: map[int]error{}}, &budget{limit: limit}
	defer sizes.close()
	for _, literals := range []bool{false, true} {
		for i, layer := range layers {
			if literals != (layer.TargetPath != "") || sizes.spent() {
				continue
			}
			err := sizes.charge(ctx, layer)
			if errors.Is(err, errBusy) {
				return composed, err
			}
			if err == nil {
				err = composed.add(layer)
			}
			if err != nil {
				composed.Errors[i] = layer.shown(err)
			}
		}
	}
	return composed, nil
}

// shown keeps the content of a Secret out of an error, as the parser quotes what it stumbles over.
func (l Layer) shown(err error) error {
	_, isLimit := errors.AsType[limitError](err)
	if !l.Secret || l.TargetPath != "" || isLimit || errors.Is(err, errNotAMap) {
		return err
	}
	return fmt.Errorf("the content is not valid YAML%s", line(err))
}

func (c *Composed) add(layer Layer) error {
	if layer.TargetPath != "" {
		if !utf8.Valid(layer.Content) {
			return errors.New("the content is not UTF-8 text, which Helm's storage would corrupt; store it as base64")
		}
		if layer.Secret {
			c.Secrets = append(c.Secrets, string(layer.Content))
		}
		path, err := ParsePath(layer.TargetPath)
		if err != nil {
			return err
		}
		return path.set(c.Values, string(layer.Content))
	}
	parsed, err := layer.parse()
	if err != nil {
		return err
	}
	if layer.Secret {
		c.Secrets = appendScalars(c.Secrets, parsed)
	}
	merge(c.Values, parsed)
	return nil
}

func (l Layer) parse() (parsed map[string]any, err error) {
	if l.JSON {
		err = json.Unmarshal(l.Content, &parsed)
		return parsed, err
	}
	return Parse(l.Content)
}

var errNotAMap = errors.New("the content is not a YAML map of values; to use it as one string, set targetPath")

// Parse decodes a values file as `helm -f` does, except that no document is lost: they are merged in order. It does
// not bound the size, which Compose does.
func Parse(content []byte) (map[string]any, error) {
	merged := map[string]any{}
	for decoder := goyaml.NewDecoder(bytes.NewReader(content)); ; {
		var document any
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return merged, nil
		case err != nil:
			return nil, notYAML(err)
		case document == nil:
			continue
		}
		if _, ok := document.(map[any]any); !ok {
			return nil, errNotAMap
		}
		values, err := asHelmValues(document)
		if err != nil {
			return nil, fmt.Errorf("the content cannot be Helm values: %w", err)
		}
		merge(merged, values)
	}
}

func notYAML(err error) error {
	return fmt.Errorf("the content is not valid YAML: %w", err)
}

var linePattern = regexp.MustCompile(`^the content is not valid YAML: yaml: (line \d+):`)

func line(err error) string {
	if match := linePattern.FindStringSubmatch(err.Error()); match != nil {
		return " at " + match[1]
	}
	return ""
}

// Merged returns a copy of base with other values merged over it.
func Merged(base, over map[string]any) map[string]any {
	merged := map[string]any{}
	merge(merged, runtime.DeepCopyJSON(base))
	merge(merged, runtime.DeepCopyJSON(over))
	return merged
}

// Scalars returns the strings and numbers in some values, as a message would quote them.
func Scalars(values map[string]any) redact.Secrets {
	return appendScalars(nil, values)
}

// merge combines maps key by key. Anything else, a null or a list too, replaces what was there.
func merge(base, over map[string]any) {
	for key, value := range over {
		inner, isMap := value.(map[string]any)
		if existing, wasMap := base[key].(map[string]any); isMap && wasMap {
			merge(existing, inner)
		} else {
			base[key] = value
		}
	}
}

func appendScalars(found redact.Secrets, value any) redact.Secrets {
	switch value := value.(type) {
	case map[string]any:
		for _, inner := range value {
			found = appendScalars(found, inner)
		}
	case []any:
		for _, inner := range value {
			found = appendScalars(found, inner)
		}
	case string:
		found = append(found, value)
	case float64:
		found = append(found, fmt.Sprint(value), fmt.Sprintf("%.0f", value))
	}
	return found
}
