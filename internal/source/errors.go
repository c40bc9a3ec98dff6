package source

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// Kind sorts failures by what can be done about them.
type Kind int

// The kinds of failure.
const (
	// Invalid is a reference that can never work as it is written.
	Invalid Kind = iota
	// NotFound is an answer of the source: it does not have this.
	NotFound
	// Denied is an answer of the source: the credentials do not do.
	Denied
	// Forbidden is a source that the caller will not have fetched.
	Forbidden
	// BadChart is content that cannot be used.
	BadChart
	// Unreachable is the lack of an answer.
	Unreachable
	// Pending is a fetch that goes on in the background.
	Pending

	// mismatch is an archive that is not what the index promised. Callers see it as BadChart.
	mismatch
)

// Part is the part of a request that a failure is about.
type Part int

// The parts of a request.
const (
	PartURL Part = iota
	PartCredentials
	PartName
	PartVersion
	PartRef
	// PartPath is the folder of a Git chart, and all that is in it or that it depends on.
	PartPath
)

// Error is a failure to resolve a chart. Its message never holds credentials.
type Error struct {
	Kind    Kind
	Part    Part
	Message string
	// retryAfter is how long the server asked to be left alone.
	retryAfter time.Duration
	// status is that of the HTTP answer, if the failure is one.
	status int
}

func (e *Error) Error() string { return e.Message }

// result is how a fetch ended, in a word. The Error may be nil.
func (e *Error) result() string {
	if e == nil {
		return "succeeded"
	}
	return cmp.Or(map[Kind]string{NotFound: "not-found", Denied: "denied", Unreachable: "unreachable"}[e.Kind], "invalid")
}

func failure(kind Kind, part Part, format string, args ...any) *Error {
	return &Error{Kind: kind, Part: part, Message: fmt.Sprintf(format, args...)}
}

// asError finds an Error that a library has wrapped.
func asError(err error) *Error {
	found, _ := errors.AsType[*Error](err)
	return found
}
