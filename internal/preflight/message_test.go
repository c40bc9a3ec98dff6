package preflight

import (
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/helmward/helmward/internal/cluster"
)

func invalid(errs ...*field.Error) error {
	return apierrors.NewInvalid(schema.GroupKind{Kind: "Job"}, "migrate", errs)
}

func TestAnAnswerLosesItsDumps(t *testing.T) {
	path := field.NewPath("spec", "template")
	template := corev1.PodTemplateSpec{Spec: corev1.PodSpec{Hostname: strings.Repeat(`": {"`, 50)}}
	asGo := &field.Error{Type: field.ErrorTypeInvalid, Field: "spec", BadValue: field.OmitValueType{},
		Detail: `core.PodSpec{Name:"` + strings.Repeat("}: ", 50) + `", Ports:[]int(nil)}: field is immutable`}
	for wanted, err := range map[string]error{
		"spec.template: Invalid value: field is immutable":  invalid(field.Invalid(path, template, "field is immutable")),
		"spec: Invalid value: field is immutable":           invalid(asGo),
		"spec.template: Invalid value: -1: must be: larger": invalid(field.Invalid(path, -1, "must be: larger")),
		"spec.template: Forbidden: may not change":          invalid(field.Forbidden(path, "may not change\n- a\n+ b")),
		"patch: Invalid value: cannot decode":               invalid(field.Invalid(field.NewPath("patch"), `{"a":1}`, "cannot decode")),
		"exceeded quota: q":                                 apierrors.NewForbidden(schema.GroupResource{Resource: "pods"}, "p", errors.New("exceeded quota: q")),
	} {
		if got := summarise(err); got != wanted {
			t.Errorf("got %q, wanted %q", got, wanted)
		}
	}
}

func TestCauses(t *testing.T) {
	pods := schema.GroupResource{Resource: "pods"}
	forbidden := func(text string) error { return apierrors.NewForbidden(pods, "p", errors.New(text)) }
	for _, c := range []struct {
		err    error
		wanted Cause
	}{
		{invalid(field.Required(field.NewPath("spec"), "")), Invalid},
		{apierrors.NewBadRequest("cannot be handled as a Pod"), Invalid},
		{apierrors.NewInternalError(errors.New(`admission webhook "a.b" denied the request: no`)), Denied},
		{forbidden("violates PodSecurity"), Denied},
		{forbidden("exceeded quota: q"), Denied},
		{forbidden(`User "u" cannot create resource "pods"`), NoRights},
		{forbidden(`error looking up service account a/b: serviceaccount "b" not found`), Missing},
		{forbidden("no PriorityClass with name high was found"), Missing},
		{apierrors.NewNotFound(schema.GroupResource{Resource: "namespaces"}, "n"), Missing},
		{forbidden("status unknown for quota: q"), Unchecked},
		{forbidden(`User "u" cannot impersonate resource "serviceaccounts"`), Unchecked},
		{apierrors.NewBadRequest(`admission webhook "a.b" does not support dry run`), Unchecked},
		{apierrors.NewInternalError(errors.New(`failed calling webhook "a.b"`)), Unchecked},
		{apierrors.NewTooManyRequests("later", 1), Unchecked},
	} {
		if got := causeOf(cluster.Object{}, c.err); got != c.wanted {
			t.Errorf("%v: got %s, wanted %s", c.err, got, c.wanted)
		}
	}
}

func FuzzValueLength(f *testing.F) {
	f.Add(`{"a":"\": }"}: field is immutable`)
	f.Add("\"\\")
	f.Fuzz(func(t *testing.T, text string) {
		end := valueLength(text)
		if end < len(text) && !strings.HasPrefix(text[end:], ": ") {
			t.Errorf("the value of %q ends at %d", text, end)
		}
	})
}
