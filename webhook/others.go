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

// ValidateSource refuses a ChartSource whose Secret its author may not read. It only warns of one that does not work,
// because its status says so too, and because each release that uses it is checked.
func (a *Admission) ValidateSource(ctx context.Context, request Request, shared, old *v1.ChartSource) Findings {
	if shared.DeletionTimestamp != nil || old != nil && equality.Semantic.DeepEqual(shared.Spec, old.Spec) {
		return Findings{}
	}
	r := review{settings: a, request: request}
	options := metavalidation.LabelSelectorValidationOptions{}
	findings := refusal(
		metavalidation.ValidateLabelSelector(shared.Spec.AllowedNamespaces, options, specPath.Child("allowedNamespaces"))...)
	if secret := inputs.SourceSecret(shared); secret != nil {
		use := inputs.Use{Reference: *secret, Path: specPath.Child("secretRef", "name")}
		if access := r.checkAccess(ctx, []inputs.Use{use}); len(access.Errors) > 0 {
			findings.add(access)
			return findings
		}
	}
	policies, err := a.Policies.For(ctx, shared)
	if err != nil {
		findings.add(refusal(field.InternalError(specPath, err)))
		return findings
	}
	ctx, cancel := r.withTimeShare(ctx, refreshWait)
	defer cancel()
	gate := &policy.Gate{Set: policies}
	_, _, problem := a.Inputs.Permitting(gate.Permit).Probe(ctx, shared, source.Freshness{MaxAge: maxAge, Since: request.Arrived})
	if problem != nil && problem.Reason != v1.ReasonProgressing {
		findings.add(warning(problem.Field.Field, "%s", problem.Field.ErrorBody()))
	}
	return findings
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
				at := specPath.Child("validations").Index(i).Child("kinds").String()
				findings.add(
					warning(at, "the cluster serves no kind %s; nearest are %s", kind, suggest.Nearest(kind, maps.Keys(served))))
			}
		}
	}
	return findings
}
