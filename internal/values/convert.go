package values

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// asHelmValues makes every key of a YAML document a string and every number a float64, as Helm's decoder does.
// That decoder takes only the text of a first document, and writing a document out again does not keep its meaning.
func asHelmValues(document any) (values map[string]any, err error) {
	if document, err = withTextKeys(document, 0); err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(document)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(encoded, &values)
	return values, err
}

// withTextKeys converts a node that is inside so many maps and lists.
func withTextKeys(node any, depth int) (_ any, err error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	switch node := node.(type) {
	case []any:
		list := make([]any, len(node))
		for i, item := range node {
			if list[i], err = withTextKeys(item, depth+1); err != nil {
				return nil, err
			}
		}
		return list, nil
	case map[any]any:
		table := make(map[string]any, len(node))
		for key, value := range node {
			text, err := keyText(key)
			if err != nil {
				return nil, err
			}
			// Helm keeps one of the two at random, which would give another spec hash on each pass.
			if _, taken := table[text]; taken {
				return nil, fmt.Errorf("the key %q is written in two ways in one map; remove one", text)
			}
			if table[text], err = withTextKeys(value, depth+1); err != nil {
				return nil, err
			}
		}
		return table, nil
	default:
		return node, nil
	}
}

var floatNames = strings.NewReplacer("+Inf", ".inf", "-Inf", "-.inf", "NaN", ".nan")

func keyText(key any) (string, error) {
	switch key := key.(type) {
	case string, bool, int, int64:
		return fmt.Sprint(key), nil
	case float64:
		return floatNames.Replace(strconv.FormatFloat(key, 'g', -1, 32)), nil
	default:
		return "", errors.New("a key is null, or of a type that JSON lacks; put it in quotes")
	}
}
