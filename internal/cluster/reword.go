package cluster

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ErrNotApplicable matches the error of an object that does not fit the schema by which a server-side apply merges.
// That error is an Invalid status too.
var ErrNotApplicable = errors.New("server-side apply cannot take the object")

type notApplicableError struct{ *apierrors.StatusError }

func (e notApplicableError) Unwrap() error      { return e.StatusError }
func (notApplicableError) Is(target error) bool { return target == ErrNotApplicable }

// The API server has no reason or cause for an object that an apply cannot read, only these texts and the code 500.
var (
	unfitObject = regexp.MustCompile(
		`(?s)(?:failed to create typed \w+ object \(.*?\)|unable to convert unstructured object to \S+ Kind=\w+): (?:errors:)?(.*)`)
	quotedValue = regexp.MustCompile(`(?s)(expected [^,]*), got .*`)
)

// reword mends those answers to a patch or an apply that have a misleading code, or that quote the object.
func reword(object Object, err error) error {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		return err
	}
	if match := unfitObject.FindStringSubmatch(status.ErrStatus.Message); match != nil {
		return notApplicableError{invalid(describeUnfit(match[1]))}
	}
	if !apierrors.IsInvalid(err) || status.ErrStatus.Details == nil {
		return err
	}
	for _, cause := range status.ErrStatus.Details.Causes {
		switch cause.Field {
		case "metadata.uid":
			// This is how the precondition of a write fails.
			return apierrors.NewConflict(object.Resource.GroupResource(), object.GetName(),
				errors.New("it has been replaced by another object of its name"))
		case "patch":
			// The value is the whole patched object, which may be a Secret.
			rest := strings.TrimPrefix(cause.Message, "Invalid value: ")
			if value, err := strconv.QuotedPrefix(rest); err == nil {
				return invalid("the object cannot be decoded" + strings.TrimPrefix(rest, value))
			}
			return invalid("the object cannot be decoded")
		}
	}
	return err
}

// describeUnfit takes the API server's problems, one on each line.
func describeUnfit(problems string) string {
	const most = 3
	// All that follows the first value is left out, since a value may have lines of its own.
	lines := strings.Split(strings.TrimSpace(quotedValue.ReplaceAllString(problems, "$1")), "\n")
	if len(lines) > most {
		lines = append(lines[:most], fmt.Sprintf("and %d more", len(lines)-most))
	}
	for i, line := range lines {
		lines[i] = strings.TrimPrefix(strings.TrimSpace(line), ".")
	}
	text := fmt.Sprintf("%v: %s", ErrNotApplicable, strings.Join(lines, "; "))
	if strings.Contains(problems, "duplicate entries") || strings.Contains(problems, "not declared in schema") {
		text += "; mend the chart, or set applyMethod: ClientSide"
	}
	return text
}

func invalid(message string) *apierrors.StatusError {
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusUnprocessableEntity, Reason: metav1.StatusReasonInvalid, Message: message,
	}}
}
