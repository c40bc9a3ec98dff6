package preflight

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/plan"
)

// Failure is a write that the API server has not taken, and what that means.
type Failure struct {
	Cause Cause
	// Message is one line with the field and the way out. Its secrets are masked.
	Message string
	// answer is the Message without the way out.
	answer string
	err    error
}

func (f *Failure) Error() string { return f.Message }
func (f *Failure) Unwrap() error { return f.err }

// The API server's reasons and codes do not tell these answers apart, so its texts must.
var (
	// denial is the answer of a webhook or of a ValidatingAdmissionPolicy. It captures the name of the one or the other.
	denial = regexp.MustCompile(
		`admission webhook "([^"]+)" denied the request|ValidatingAdmissionPolicy '([^']+)'( with binding '[^']+')? denied request`)
	unanswered = regexp.MustCompile(
		`failed calling webhook|does not support dry run|status unknown for quota|cannot impersonate|is being terminated`)
	// absence is how the API server, and most webhooks, say that an object which this one refers to does not exist.
	absence    = regexp.MustCompile(`(?i)not found|(was|were|params) found|does ?n.?t exist|no such|not find|missing`)
	immutable  = regexp.MustCompile(`(?i)immutable`)
	allocation = regexp.MustCompile(`already allocated|range is full`)
)

// Diagnose says what the error of a write means. If the object exists, it may send a dry run to tell.
func (w Writer) Diagnose(ctx context.Context, item plan.Item, err error) *Failure {
	cause := causeOf(item.Object, err)
	mayBeImmutable := cause == Invalid || cause == Denied && (!isDenial(err) && apierrors.IsInvalid(err) || matches(immutable, err))
	// The API server answers a patch that it cannot decode as if the fault were its own.
	mayBeMalformed := cause == Unchecked && apierrors.IsInternalError(err) && !matches(unanswered, err)
	if item.Live != nil && (mayBeImmutable || mayBeMalformed) && !errors.Is(err, cluster.ErrNotApplicable) {
		switch asNew := w.tryAsNew(ctx, item.Object); {
		case asNew == nil && mayBeImmutable && (apierrors.IsInvalid(err) || isDenial(err)):
			cause = Immutable
		case asNew != nil && causeOf(item.Object, asNew) <= Denied:
			cause, err = causeOf(item.Object, asNew), asNew
		}
	}
	failure := &Failure{Cause: cause, err: err, answer: w.shown(item.Object, summarise(err))}
	if cause == Immutable && !isDenial(err) {
		failure.answer = w.shown(item.Object, describeImmutable(item, err))
	}
	failure.Message = failure.answer
	if !errors.Is(err, cluster.ErrNotApplicable) { // That one has its own way out.
		failure.Message += "; " + w.Mask(item.Object, wayOut(cause, item.Object, err))
	}
	return failure
}

// tryAsNew returns why an object could not be created if the live one were gone, or nil. The API server validates an
// object and asks its policies before it finds that the name is taken.
func (w Writer) tryAsNew(ctx context.Context, object cluster.Object) error {
	options := w.Options
	options.DryRun = true
	_, err := w.Client.Write(cluster.WithWarnings(ctx, func(string) {}), object, cluster.Change{}, options)
	heldByLiveObject := apierrors.IsAlreadyExists(err) || cluster.ExceedsQuota(err) || matches(allocation, err)
	if heldByLiveObject {
		return nil
	}
	return err
}

func causeOf(object cluster.Object, err error) Cause {
	_, answered := errors.AsType[*apierrors.StatusError](err)
	switch {
	case isDenial(err):
		return Denied
	case matches(unanswered, err), cluster.IsTransient(err), errors.Is(err, cluster.ErrFenced), errors.Is(err, context.Canceled):
		return Unchecked
	case cluster.LacksRights(err), apierrors.IsForbidden(err) && strings.Contains(err.Error(), "attempting to grant RBAC"):
		return NoRights
	case apierrors.IsNotFound(err), apierrors.IsForbidden(err) && matches(absence, err):
		return Missing
	case apierrors.IsForbidden(err), matches(allocation, err), answered && object.IsCustom():
		return Denied
	case apierrors.IsMethodNotSupported(err), apierrors.IsUnauthorized(err):
		return Unchecked
	default:
		return Invalid
	}
}

func matches(pattern *regexp.Regexp, err error) bool {
	return err != nil && pattern.MatchString(err.Error())
}

func isDenial(err error) bool {
	return matches(denial, err)
}

func wayOut(cause Cause, object cluster.Object, err error) string {
	switch {
	case cause == Immutable && plan.HoldsData(object.GetKind()):
		return "undo that change, as spec.recreate would delete the object with all that it holds"
	case cause == Immutable:
		return fmt.Sprintf("undo that change, or add {kind: %s} to spec.recreate to have it made anew", object.GetKind())
	case cause == Unchecked:
		return "try again"
	case cause == NoRights:
		return "grant that right, or check spec.serviceAccountName"
	case cause == Missing:
		return "create that first"
	case cluster.ExceedsQuota(err):
		return quotaWayOut
	case isDenial(err) || apierrors.IsForbidden(err):
		return "change the values to comply, or ask for an exception"
	default:
		return "correct that in the values, or with spec.postRenderers"
	}
}
