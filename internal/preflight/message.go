package preflight

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/phrase"
	"github.com/helmward/helmward/internal/plan"
)

const (
	// maxAnswer bounds what is quoted of an answer, and maxValue a value in it.
	maxAnswer, maxValue = 700, 80
	// maxFields is how many fields of one object a message names.
	maxFields = 3
)

// shown makes one short line of a text. It masks first, as a secret that was cut might not be recognised.
func (w Writer) shown(object cluster.Object, text string) string {
	text = strings.Join(strings.Fields(w.Mask(object, text)), " ")
	if len(text) > maxAnswer {
		text = strings.ToValidUTF8(text[:maxAnswer], "") + "…"
	}
	return text
}

// summarise returns an answer without the object's name, and without the structures that the API server prints whole.
func summarise(err error) string {
	text := err.Error()
	if at := denial.FindStringIndex(text); at != nil {
		return text[at[0]:]
	}
	var fields []string
	for _, cause := range fieldErrors(err) {
		fields = append(fields, cause.Field+": "+withoutDump(cause))
	}
	if len(fields) > 0 {
		return phrase.FirstFew(fields, maxFields, "; ")
	}
	if _, reason, found := strings.Cut(text, " is forbidden: "); found {
		return reason
	}
	return text
}

func fieldErrors(err error) []metav1.StatusCause {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsInvalid(err) || status.ErrStatus.Details == nil {
		return nil
	}
	// The API server's order is that of Go's maps in places.
	return slices.SortedFunc(slices.Values(status.ErrStatus.Details.Causes), func(a, b metav1.StatusCause) int {
		return strings.Compare(a.Field+a.Message, b.Field+b.Message)
	})
}

// patternHint ends the message about a malformed name, which has said the same in words.
var patternHint = regexp.MustCompile(` \(e\.g\. .*regex used for validation is .*\)$`)

// withoutDump shortens the message about one field. It has the form "Invalid value: VALUE: DETAIL", and some details
// go on with a diff.
func withoutDump(cause metav1.StatusCause) string {
	message, _, _ := strings.Cut(cause.Message, "\n")
	message = patternHint.ReplaceAllString(message, "")
	kind, rest, _ := strings.Cut(message, ": ")
	if !slices.Contains([]string{"Invalid value", "Duplicate value", "Unsupported value"}, kind) {
		return message
	}
	// The value of the field "patch" is the whole object.
	if end := valueLength(rest); end > maxValue || cause.Field == "patch" {
		return kind + rest[end:]
	}
	return message
}

// valueLength returns how long the value at the start of a text is. It may be JSON or Go, and ends before the first
// ": " that is outside all quotes and brackets.
func valueLength(text string) int {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case strings.IndexByte("{[(", c) >= 0:
			depth++
		case strings.IndexByte("}])", c) >= 0:
			depth--
		case depth <= 0 && strings.HasPrefix(text[i:], ": "):
			return i
		}
	}
	return len(text)
}

// describeImmutable names the fields that would change. The API server often names only a part of the object, such as
// the whole spec of a StatefulSet.
func describeImmutable(item plan.Item, err error) string {
	before := item.Live.Object
	if len(item.Earlier) > 0 {
		// The live form has defaults, and writes some values in another way.
		before = item.Earlier[0].Object
	}
	var fields []string
	for _, cause := range fieldErrors(err) {
		changed := slices.DeleteFunc(changedPaths("", item.Object.Object, before, len(item.Earlier) > 0), func(path string) bool {
			rest, isUnder := strings.CutPrefix(path, cause.Field+".")
			// A StatefulSet lists the fields that may change, and a claim says which is excepted.
			child, _, _ := strings.Cut(strings.Split(rest, ".")[0], "[")
			return !isUnder || strings.Contains(cause.Message, "'"+child+"'")
		})
		switch detail := withoutDump(cause); {
		case len(changed) > 0:
			fields = append(fields, fmt.Sprintf("%s would change, but that part of %s is immutable",
				phrase.FirstFew(changed, maxFields, ", "), cause.Field))
		case immutable.MatchString(detail) && len(detail) < maxValue+len(cause.Field):
			fields = append(fields, cause.Field+" is immutable")
		case !cannotChange.MatchString(detail) && slices.ContainsFunc(fieldErrors(err), saysImmutable):
			// It only follows from another field that cannot change.
		default:
			fields = append(fields, fmt.Sprintf("%s is immutable (%s)", cause.Field, detail))
		}
	}
	if len(fields) == 0 {
		return summarise(err)
	}
	return phrase.FirstFew(slices.Compact(fields), maxFields, "; ")
}

var cannotChange = regexp.MustCompile(`immutable|(cannot|may not|not be) (change|update)`)

func saysImmutable(cause metav1.StatusCause) bool {
	return cannotChange.MatchString(cause.Message)
}

// changedPaths returns the paths at which two values differ. What only the earlier one has counts if removals is set.
func changedPaths(path string, wanted, before any, removals bool) (paths []string) {
	wantedMap, isMap := wanted.(map[string]any)
	beforeMap, wasMap := before.(map[string]any)
	wantedList, isList := wanted.([]any)
	beforeList, wasList := before.([]any)
	switch {
	case isMap && wasMap:
		keys := slices.Collect(maps.Keys(wantedMap))
		if removals {
			keys = slices.AppendSeq(keys, maps.Keys(beforeMap))
		}
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			paths = append(paths, changedPaths(strings.TrimPrefix(path+"."+key, "."), wantedMap[key], beforeMap[key], removals)...)
		}
	case isList && wasList && len(wantedList) == len(beforeList):
		for i := range wantedList {
			paths = append(paths, changedPaths(fmt.Sprintf("%s[%d]", path, i), wantedList[i], beforeList[i], removals)...)
		}
	case !reflect.DeepEqual(wanted, before):
		paths = []string{path}
	}
	return paths
}
