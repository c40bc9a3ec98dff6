// Package failure defines the error that all source packages return. It says what kind of failure happened and which
// part of the request caused it, so that callers never need to read its message.
package failure

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Kind sorts failures by what can be done about them.
type Kind int

// The kinds of failure.
const (
	// Invalid means that the reference can never work as it is written.
	Invalid Kind = iota
	// NotFound means that the source answered, and does not have what was asked for.
	NotFound
	// Denied means that the source answered, and does not accept the credentials.
	Denied
	// Forbidden means that the caller does not allow fetching from this source.
	Forbidden
	// BadChart means that the content was fetched but cannot be used.
	BadChart
	// Unreachable means that the source gave no answer, or a temporary error.
	Unreachable
	// Pending means that the fetch is still running in the background.
	Pending
	// DigestMismatch means that an archive does not have the digest that the index lists. Package helmrepo then reads
	// the index again, and reports BadChart if the mismatch remains, so its callers never see this kind.
	DigestMismatch
	// Unverified means that the content was fetched, and lacks a signature that was asked for.
	Unverified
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
	// PartPath is the folder of a Git chart, including its files and its dependencies.
	PartPath
	// PartAccount is the service account of a cloud identity, if that does not exist.
	PartAccount
)

// Error is a failure to resolve a chart. Its message never holds credentials.
type Error struct {
	Kind    Kind
	Part    Part
	Message string
	// RetryAfter, unless zero, is the least time to wait before the next fetch.
	RetryAfter time.Duration
	// Status is the HTTP status code, if the failure is an HTTP response.
	Status int
	// Symptom is set if Message advises a change to the secretRef, and is the message without that advice. A caller
	// that has no secretRef can add its own advice to it.
	Symptom string
}

func (e *Error) Error() string { return e.Message }

// Newf returns an Error with a formatted message.
func Newf(kind Kind, part Part, format string, args ...any) *Error {
	return &Error{Kind: kind, Part: part, Message: shorten(fmt.Sprintf(format, args...))}
}

// longestMessage keeps a failure that quotes a source within what its cache entry is charged.
const longestMessage = 3000

// shorten cuts the middle out of a long message, as its end says what to do.
func shorten(message string) string {
	if len(message) <= longestMessage {
		return message
	}
	const half = longestMessage / 2
	return strings.ToValidUTF8(message[:half]+" ... "+message[len(message)-half:], "")
}

// FixInSecret returns an Error that the user can fix in the secretRef, as the advice explains.
func FixInSecret(kind Kind, part Part, symptom, advice string) *Error {
	return &Error{Kind: kind, Part: part, Message: symptom + "; " + advice, Symptom: symptom}
}

// As returns the Error in the chain of err, or nil. Libraries wrap the errors that our dialers and transports return.
func As(err error) *Error {
	found, _ := errors.AsType[*Error](err)
	return found
}

// Limit is a maximum size, and the command-line flag that sets it.
type Limit struct {
	Bytes int64
	Flag  string
}

// Exceeded returns the failure for something that is larger than the limit.
func (l Limit) Exceeded(what string) *Error {
	return Newf(BadChart, PartURL, "%s is larger than %s (%s)", what, Size(l.Bytes), l.Flag)
}

// Size formats a number of bytes as the flags take it, such as 128Mi.
func Size(bytes int64) string {
	return resource.NewQuantity(bytes, resource.BinarySI).String()
}
