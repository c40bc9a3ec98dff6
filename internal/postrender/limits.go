package postrender

import (
	"errors"
	"fmt"
	"regexp/syntax"

	goyaml "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/helmward/helmward/internal/yamlsize"
)

// Patches and selectors are parsed in the webhook and the reconciler themselves, outside the caps of a renderer.
const (
	maxPatches = 1000
	// maxKeys bounds one map of a patch, as the decoder compares each key with every other.
	maxKeys = 1000
	// maxPattern bounds a regular expression, with its repeats written out.
	maxPattern = 4096
)

// patchLimit is for all the patches of a release together.
var patchLimit = yamlsize.Size{Bytes: 4 << 20, Nodes: 200_000}

var errTooLarge = fmt.Errorf("the patches have more than %d MiB or %d keys and items together, with aliases written out; "+
	"use fewer or smaller ones", patchLimit.Bytes>>20, patchLimit.Nodes)

// CheckSize reports patches that are too many or too large to be parsed, or nil.
func (s Steps) CheckSize() *field.Error {
	left, count := patchLimit, 0
	for i, renderer := range s.Renderers {
		if renderer.Kustomize == nil {
			continue
		}
		patches := field.NewPath("spec", "postRenderers").Index(i).Child("kustomize", "patches")
		if count += len(renderer.Kustomize.Patches); count > maxPatches {
			return field.Invalid(patches, field.OmitValueType{},
				fmt.Sprintf("the release has more than %d patches; merge some of them", maxPatches))
		}
		for j, patch := range renderer.Kustomize.Patches {
			size, err := measure(patch.Patch, left)
			if errors.Is(err, errTooLarge) {
				return field.Invalid(patches.Index(j).Child("patch"), field.OmitValueType{}, err.Error())
			}
			left = left.Minus(size)
		}
	}
	return nil
}

func measure(patch string, limit yamlsize.Size) (yamlsize.Size, error) {
	size, err := yamlsize.Check([]byte(patch), limit)
	if errors.Is(err, yamlsize.ErrTooManyBytes) || errors.Is(err, yamlsize.ErrTooManyNodes) {
		return size, errTooLarge
	}
	return size, err
}

// checkKeys stops at the first key that is repeated. The decoder would write an error for each pair of them.
func checkKeys(node *goyaml.Node) error {
	if node.Kind == goyaml.MappingNode {
		if len(node.Content) > 2*maxKeys {
			return fmt.Errorf("line %d: a map has more than %d keys; split the patch", node.Line, maxKeys)
		}
		type name struct {
			kind goyaml.Kind
			text string
		}
		lines := map[name]int{}
		for i := 0; i < len(node.Content); i += 2 {
			key := node.Content[i]
			if first, repeated := lines[name{key.Kind, key.Value}]; repeated {
				return fmt.Errorf("line %d: mapping key %q already defined at line %d", key.Line, key.Value, first)
			}
			lines[name{key.Kind, key.Value}] = key.Line
		}
	}
	for _, child := range node.Content {
		if err := checkKeys(child); err != nil {
			return err
		}
	}
	return nil
}

// checkPattern refuses a regular expression that would compile to a large program. It leaves other faults to Kustomize.
func checkPattern(pattern string) error {
	size := len(pattern)
	if size > 0 && size <= maxPattern {
		// Kustomize puts the pattern in a group, which may be what balances its parentheses.
		if parsed, err := syntax.Parse("(?:"+pattern+")", syntax.Perl); err == nil {
			size = writtenOut(parsed)
		}
	}
	if size > maxPattern {
		return fmt.Errorf("a regular expression is longer than %d characters, with its repeats written out; shorten it",
			maxPattern)
	}
	return nil
}

func writtenOut(expression *syntax.Regexp) int {
	size := 0
	if expression.Op == syntax.OpLiteral {
		size = len(expression.Rune)
	}
	for _, part := range expression.Sub {
		size += writtenOut(part)
	}
	return max(size, 1) * max(expression.Min, expression.Max, 1)
}
