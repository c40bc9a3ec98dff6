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

// errTerminating stands for the answer about an object of crds/ that is being deleted, which the API server would accept.
var errTerminating = errors.New("it is being deleted")

// The API server's reasons and codes do not tell these answers apart, so its texts must.
var (
	// denial is the answer of a webhook or of a ValidatingAdmissionPolicy. It captures the names of the webhook, the
	// policy and the policy's binding.
	denial = regexp.MustCompile(
		`admission webhook "([^"]+)" denied the request|ValidatingAdmissionPolicy '([^']+)'(?: with binding '([^']+)')? denied request`)
	unanswered = regexp.MustCompile(
		`failed calling webhook|does not support dry run|status unknown for quota|is being terminated`)
	// absence is how the API server, and most webhooks, say that an object which this one refers to does not exist.
	absence     = regexp.MustCompile(`(?i)not found|(was|were|params) found|does ?n.?t exist|no such|not find|missing`)
	immutable   = regexp.MustCompile(`(?i)immutable`)
	allocation  = regexp.MustCompile(`already allocated|range is full`)
	kindIsGoing = regexp.MustCompile(`custom resource definition is terminating`)
)

// Diagnose says what the error of a write means. If the object exists, it may send a dry run to tell.
func (w Writer) Diagnose(ctx context.Context, item plan.Item, err error) *Failure {
	cause, err := classify(item, err, func() error { return w.tryAsNew(ctx, item.Object) })
	answer := summarise(err)
	if cause == Immutable && !isDenial(err) {
		answer = describeImmutable(item, err)
	}
	failure := &Failure{Cause: cause, err: err, answer: w.shown(item.Object, answer)}
	failure.Message = failure.answer
	if !errors.Is(err, cluster.ErrNotApplicable) { // That one has its own way out.
		failure.Message += "; " + w.Mask(item.Object, w.wayOut(cause, item, err))
	}
	return failure
}

// classify tells an immutable field from an object that is wrong in itself. The API server answers both alike, so it is
// asked whether it would create the object. If it would not, that error is the one to report.
func classify(item plan.Item, err error, tryAsNew func() error) (Cause, error) {
	cause := causeOf(item.Object, err)
	// The API server answers a patch that it cannot decode as if the fault were its own.
	mayBeMalformed := cause == Invalid || cause == Unchecked && apierrors.IsInternalError(err) && !matches(unanswered, err)
	if item.Live == nil || errors.Is(err, cluster.ErrNotApplicable) || !mayBeImmutable(err) && !mayBeMalformed {
		return cause, err
	}
	asNew := tryAsNew()
	switch {
	case asNew == nil || isHeldByLiveObject(item, asNew):
		if mayBeImmutable(err) {
			return Immutable, err
		}
	case effects[causeOf(item.Object, asNew)].refuses:
		return causeOf(item.Object, asNew), asNew
	case mayBeImmutable(err):
		// Nothing is known of the new object, so the live one must not be deleted for it.
		return Denied, err
	}
	return cause, err
}

// mayBeImmutable is false of a port or an address that another Service holds, which a new object would not get either.
func mayBeImmutable(err error) bool {
	if isDenial(err) {
		return matches(immutable, err)
	}
	return apierrors.IsInvalid(err) && !matches(allocation, err)
}

// tryAsNew sends an object as a create. The API server validates it and asks its policies before it finds that the name
// is taken.
func (w Writer) tryAsNew(ctx context.Context, object cluster.Object) error {
	options := w.Options
	options.DryRun = true
	_, err := w.Client.Write(cluster.WithWarnings(ctx, func(string) {}), object, cluster.Change{}, options)
	return err
}

func causeOf(object cluster.Object, err error) Cause {
	_, answered := errors.AsType[*apierrors.StatusError](err)
	switch {
	case isDenial(err):
		return Denied
	case errors.Is(err, errTerminating), matches(kindIsGoing, err):
		return Terminating
	case matches(unanswered, err), cluster.IsTransient(err), cluster.CannotImpersonate(err),
		errors.Is(err, cluster.ErrFenced), errors.Is(err, context.Canceled):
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

func (w Writer) wayOut(cause Cause, item plan.Item, err error) string {
	switch {
	case cause == Immutable && w.Options.Replace:
		return "spec.forceUpgrade replaces even what the API server has filled in, so switch that off, or use spec.recreate"
	case cause == Immutable && neverRecreated(item):
		return "undo that change, or delete the object yourself; spec.recreate spares one that is kept or holds others' data"
	case cause == Immutable && plan.HoldsData(item.GetKind()):
		return "undo that change, as spec.recreate would delete the object with all that it holds"
	case cause == Immutable && StrandedPods(item) != "":
		return "undo that change, or delete the StatefulSet yourself, as spec.recreate would leave its pods without an owner"
	case cause == Immutable:
		return fmt.Sprintf("undo that change, or add {kind: %s} to spec.recreate to have it made anew", item.GetKind())
	case cause == Unchecked:
		return "try again"
	case cause == NoRights:
		return "grant that right, or check spec.serviceAccountName"
	case cause == Missing:
		return "create that first"
	case cause == Terminating:
		return "let that deletion finish"
	case cluster.ExceedsQuota(err):
		return quotaWayOut
	case isDenial(err) || apierrors.IsForbidden(err):
		return "change the values to comply, or ask for an exception"
	default:
		return "correct that in the values, or with spec.postRenderers"
	}
}
