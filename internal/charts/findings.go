package charts

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/helmward/helmward/internal/values"
)

// Finding is one way in which values break a schema.
type Finding struct {
	// Chart is the name of the chart or subchart whose schema it is.
	Chart string
	// Path is that of the value, such as a.b[0]. It is empty for the values as a whole.
	Path    string
	Missing bool
	// Keyword is the rule that is broken, and Message says how; that may quote the value.
	Keyword, Message string
	// Value is the value if that is no map or list, and Scalars are the ways in which it may be quoted.
	Value   any
	Scalars []string
}

var english = message.NewPrinter(language.English)

// findings flattens what the validator has found in the values at prefix.
func findings(failure *jsonschema.ValidationError, prefix string, root map[string]any) []Finding {
	path, value := locate(prefix, root, failure.InstanceLocation)
	var all []Finding
	switch broken := failure.ErrorKind.(type) {
	case *kind.Required:
		for _, name := range broken.Missing {
			all = append(all, Finding{Path: join(path, name), Missing: true})
		}
	case *kind.AdditionalProperties:
		for _, name := range broken.Properties {
			all = append(all, Finding{Path: join(path, name), Message: "no such value is allowed"})
		}
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range failure.Causes {
			all = append(all, findings(cause, prefix, root)...)
		}
	default:
		found := Finding{Path: path, Keyword: strings.Join(broken.KeywordPath(), "/"), Message: describe(failure, failure), Scalars: values.Scalars(map[string]any{"": value})}
		switch value.(type) {
		case string, float64, bool:
			found.Value = value
		default:
			if len(failure.Causes) == 0 {
				found.Scalars = nil // The message is about the map or the list, and quotes nothing in it.
			}
		}
		all = append(all, found)
	}
	return all
}

// describe includes why each alternative of an anyOf or a oneOf does not do.
func describe(failure, top *jsonschema.ValidationError) string {
	if len(failure.Causes) == 0 {
		below := strings.Join(failure.InstanceLocation[min(len(top.InstanceLocation), len(failure.InstanceLocation)):], ".")
		return strings.TrimPrefix(below+": "+failure.ErrorKind.LocalizedString(english), ": ")
	}
	causes := make([]string, len(failure.Causes))
	for i, cause := range failure.Causes {
		causes[i] = describe(cause, top)
	}
	slices.Sort(causes)
	return strings.Join(slices.Compact(causes), "; or ")
}

func locate(path string, root map[string]any, steps []string) (string, any) {
	var at any = root
	for _, step := range steps {
		switch node := at.(type) {
		case []any:
			index, _ := strconv.Atoi(step)
			path, at = fmt.Sprintf("%s[%d]", path, index), node[index]
		case map[string]any:
			path, at = join(path, step), node[step]
		}
	}
	return path, at
}

func join(path, key string) string {
	return strings.TrimPrefix(path+"."+key, ".")
}
