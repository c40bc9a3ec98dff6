package webhook

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Findings are the reasons to refuse an object, and the warnings to give either way.
type Findings struct {
	Errors field.ErrorList
	// Warnings are the texts of Notes, as kubectl shows them.
	Warnings []string
	Notes    []Note
	// Unanswered is how many of the errors are of a source that did not answer.
	Unanswered int
	// LookupUnanswered is true if the chart has called lookup with no cluster to answer it.
	LookupUnanswered bool

	// denied is true if a policy is among the reasons to refuse.
	denied bool
}

// Note is a warning with its field kept apart.
type Note struct {
	// Field is empty for a warning about the whole object.
	Field, Message string
}

func (n Note) String() string {
	if n.Field == "" {
		return n.Message
	}
	return n.Field + ": " + n.Message
}

func refusal(errs ...*field.Error) Findings {
	return Findings{Errors: errs}
}

// warning is about the field at a path, which may be empty.
func warning(path, format string, args ...any) Findings {
	note := Note{Field: path, Message: fmt.Sprintf(format, args...)}
	return Findings{Warnings: []string{note.String()}, Notes: []Note{note}}
}

// excused turns what would be a refusal into a warning that says why it is none.
func excused(err *field.Error, why string) Findings {
	return warning(err.Field, "%s; %s", err.ErrorBody(), why)
}

func (f *Findings) add(others ...Findings) {
	for _, other := range others {
		f.Errors = append(f.Errors, other.Errors...)
		f.Warnings = append(f.Warnings, other.Warnings...)
		f.Notes = append(f.Notes, other.Notes...)
		f.Unanswered += other.Unanswered
		f.LookupUnanswered = f.LookupUnanswered || other.LookupUnanswered
		f.denied = f.denied || other.denied
	}
}
