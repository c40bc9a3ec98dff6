package webhook

import (
	"context"
	"maps"
	"path"

	"k8s.io/apimachinery/pkg/api/equality"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/policy"
	"github.com/helmward/helmward/internal/source"
	"github.com/helmward/helmward/internal/suggest"
)

// ValidateSource refuses a ChartSource whose Secret its author may not read. Of one that does not work it only
// warns, as that reports on itself, and as each release that uses it is checked.
func (a *Admission) ValidateSource(ctx context.Context, request Request, shared, old *v1.ChartSource) Findings {
	if shared.DeletionTimestamp != nil || old != nil && equality.Semantic.DeepEqual(shared.Spec, old.Spec) {
		return Findings{}
	}
	r := &review{Admission: a, Request: request}
	r.Errors = metavalidation.ValidateLabelSelector(shared.Spec.AllowedNamespaces, metavalidation.LabelSelectorValidationOptions{}, specPath.Child("allowedNamespaces"))
	if secret := inputs.SourceSecret(shared); secret != nil && !r.checkAccess(ctx, []inputs.Use{{Reference: *secret, Path: specPath.Child("secretRef", "name")}}) {
		return r.Findings
	}
	policies, err := a.Policies.For(ctx, shared)
	if err != nil {
		r.refuse(field.InternalError(specPath, err))
		return r.Findings
	}
	ctx, cancel := r.withShare(ctx, refreshPatience)
	defer cancel()
	gate := &policy.Gate{Set: policies}
	if _, _, problem := a.Inputs.Permitting(gate.Permit).Probe(ctx, shared, source.Freshness{MaxAge: maxAge, Since: request.Arrived}); problem != nil && problem.Reason != v1.ReasonProgressing {
		r.warn("%v", problem.Field)
	}
	return r.Findings
}

// ValidatePolicy refuses a policy that does not compile, and warns of a kind that may be mistyped, as its rule would never apply.
func (a *Admission) ValidatePolicy(_ context.Context, _ Request, object, old *v1.HelmReleasePolicy) Findings {
	if old != nil && equality.Semantic.DeepEqual(object.Spec, old.Spec) {
		return Findings{}
	}
	findings, served := Findings{Errors: policy.Compile(object).Errors}, sets.New("*")
	capabilities, err := a.APIs.Capabilities()
	if err != nil {
		return findings
	}
	for _, api := range capabilities.APIVersions {
		served.Insert(path.Base(api))
	}
	for i, validation := range object.Spec.Validations {
		for _, kind := range validation.Kinds {
			if !served.Has(kind) {
				findings.warn("spec.validations[%d].kinds: the cluster serves no kind %s; nearest are %s", i, kind, suggest.Nearest(kind, maps.Keys(served)))
			}
		}
	}
	return findings
}
