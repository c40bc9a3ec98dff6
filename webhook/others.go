package webhook

import (
	"context"
	"fmt"
	"maps"
	"path"
	"strings"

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

// ValidateSource refuses a ChartSource through which its author would get at a Secret or an identity that they may not use,
// and an identity that can never work. It only warns of a source that does not work, because its status says so too, and
// because each release that uses it is checked.
func (a *Admission) ValidateSource(ctx context.Context, request Request, shared, old *v1.ChartSource) Findings {
	if shared.DeletionTimestamp != nil || old != nil && equality.Semantic.DeepEqual(shared.Spec, old.Spec) {
		return Findings{}
	}
	r := a.review(request, nil)
	options := metavalidation.LabelSelectorValidationOptions{}
	findings := refusal(
		metavalidation.ValidateLabelSelector(shared.Spec.AllowedNamespaces, options, specPath.Child("allowedNamespaces"))...)
	access := r.checkSourceAccess(ctx, shared, old)
	findings.add(access)
	if len(access.Errors) > 0 || request.caller == accessOnly {
		return findings
	}
	if problem := a.Inputs.CheckIdentity(shared); problem != nil {
		findings.add(refusal(problem.Field))
		return findings
	}
	policies, err := a.Policies.For(ctx, shared)
	if err != nil {
		findings.add(refusal(field.InternalError(specPath, err)))
		return findings
	}
	ctx, cancel := r.withTimeShare(ctx, refreshWait)
	defer cancel()
	probed := &content{}
	resolver := r.resolver(&policy.Gate{Set: policies}, probed)
	_, _, problem := resolver.Probe(ctx, shared, source.Freshness{MaxAge: maxAge, Since: request.Arrived})
	if problem != nil && problem.Reason != v1.ReasonProgressing && problem.Reason != inputs.ReasonWithheld {
		findings.add(warning(problem.Field.Field, "%s", problem.Field.ErrorBody()))
	}
	findings.add(unchecked(probed.withheld))
	return findings
}

// checkSourceAccess covers the source's own Secrets and identity, and the values of the releases that would get charts from it.
func (r review) checkSourceAccess(ctx context.Context, shared, old *v1.ChartSource) Findings {
	own := r.checkIdentityAccess(ctx, shared)
	for _, secret := range inputs.SourceSecrets(shared) {
		own.add(r.checkAccess(ctx, []inputs.Use{secret}))
	}
	if len(own.Errors) > 0 {
		return own
	}
	if r.settings.exposure == nil {
		return Findings{}
	}
	path, change := specPath.Child("url"), "choose where those charts come from"
	if !hasMoved(shared, old) {
		path, change = specPath.Child("allowedNamespaces"), "let that HelmRelease use it"
	}
	exposed, err := r.settings.exposure.exposedBy(ctx, shared, old)
	if err != nil {
		return refusal(field.InternalError(path, err))
	}
	switch denied, err := r.firstDenied(ctx, exposed); {
	case err != nil:
		return refusal(field.InternalError(path, err))
	case denied == nil:
		return Findings{}
	}
	return refusal(field.Forbidden(path, fmt.Sprintf("%s may not get a Secret or a ConfigMap whose values a HelmRelease gives to "+
		"charts from this source, and so may not %s; have someone with that right make the change, leave that HelmRelease's "+
		"namespace out of spec.allowedNamespaces, or use another ChartSource", r.request.User.Username, change)))
}

// ValidatePolicy refuses a policy that does not compile, and warns of a kind or a variable that may be mistyped.
func (a *Admission) ValidatePolicy(_ context.Context, request Request, object, old *v1.HelmReleasePolicy) Findings {
	if old != nil && equality.Semantic.DeepEqual(object.Spec, old.Spec) {
		return Findings{}
	}
	findings, served := Findings{Errors: policy.Compile(object).Errors}, sets.New("*")
	findings.add(policyGateWarnings(object.Spec, request.Arrived))
	for i, pattern := range object.Spec.AllowedTargetNamespaces {
		if strings.Contains(strings.ReplaceAll(pattern, policy.OwnNamespace, ""), "$") {
			at := specPath.Child("allowedTargetNamespaces").Index(i).String()
			findings.add(warning(at, "%s matches no namespace; the only variable is %s", pattern, policy.OwnNamespace))
		}
	}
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
