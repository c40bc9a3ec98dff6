package redact

import (
	"fmt"
	"slices"
	"strconv"
)

// FromValues returns a copy of Helm values, or of an object, with the secrets masked in each key and scalar. Unlike masked text,
// the result is still valid YAML when it is written. A scalar that is a whole secret is masked however short it is.
func (s Secrets) FromValues(values map[string]any) map[string]any {
	var texts []string
	mapScalars(values, func(scalar any) any {
		texts = append(texts, textOf(scalar))
		return scalar
	})
	shown := map[string]string{}
	for i, text := range (Filter{Secrets: s}).FromEach(texts) {
		shown[texts[i]] = text
	}
	return mapScalars(values, func(scalar any) any {
		switch text := textOf(scalar); {
		case shown[text] != text:
			return shown[text]
		case text != "" && len(text) < shortest && slices.Contains(s, text):
			return Mask
		default:
			return scalar
		}
	}).(map[string]any)
}

func textOf(scalar any) string {
	if number, ok := scalar.(float64); ok {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return fmt.Sprint(scalar)
}

func mapScalars(value any, change func(scalar any) any) any {
	switch value := value.(type) {
	case nil:
		return nil
	case map[string]any:
		changed := make(map[string]any, len(value))
		for key, item := range value {
			shown := fmt.Sprint(change(key))
			// Keys that are masked alike must stay apart.
			for _, isTaken := changed[shown]; isTaken && shown != key; _, isTaken = changed[shown] {
				shown += "*"
			}
			changed[shown] = mapScalars(item, change)
		}
		return changed
	case []any:
		changed := make([]any, len(value))
		for i, item := range value {
			changed[i] = mapScalars(item, change)
		}
		return changed
	default:
		return change(value)
	}
}
