package webhook

import (
	"context"
	"fmt"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/inputs"
)

// +kubebuilder:rbac:groups=authorization.k8s.io,resources=subjectaccessreviews,verbs=create

// Access tells whether a user may get a Secret or a ConfigMap.
type Access func(ctx context.Context, user authenticationv1.UserInfo, object inputs.Reference) (bool, error)

// authorizer asks the API server's own authorizers.
type authorizer struct{ client.Writer }

func (a authorizer) allows(ctx context.Context, user authenticationv1.UserInfo, action authorizationv1.ResourceAttributes) (bool, error) {
	question := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string]authorizationv1.ExtraValue{},
		ResourceAttributes: &action,
	}}
	for key, values := range user.Extra {
		question.Spec.Extra[key] = authorizationv1.ExtraValue(values)
	}
	err := a.Create(ctx, question)
	return question.Status.Allowed, err
}

// mayGet is an Access. An empty name or namespace stands for all.
func (a authorizer) mayGet(ctx context.Context, user authenticationv1.UserInfo, object inputs.Reference) (bool, error) {
	return a.allows(ctx, user, authorizationv1.ResourceAttributes{
		Verb: "get", Version: "v1", Resource: strings.ToLower(object.Kind) + "s", Namespace: object.Namespace, Name: object.Name,
	})
}

func referencesIn(uses []inputs.Use) []inputs.Reference {
	references := make([]inputs.Reference, len(uses))
	for i, use := range uses {
		references[i] = use.Reference
	}
	return references
}

// checkReleaseAccess refuses content that would be given values which the requester may not read. References that were
// there before count too, as a new chart could be made to reveal them. So do those whose values are kept.
func (r review) checkReleaseAccess(ctx context.Context, release, old *v1.HelmRelease) Findings {
	findings := r.checkAccess(ctx, inputs.Guarded(release))
	if len(findings.Errors) > 0 || release.GetResetValues() || r.settings.exposure == nil {
		return findings
	}
	path := specPath.Child("resetValues")
	kept, known := keptInputs(old)
	// Only the call with the token looks at Helm's records, as anyone could otherwise learn which releases exist.
	if !known && r.request.caller != accessOnly {
		found, err := r.settings.exposure.foundRecords(ctx, release)
		if err != nil {
			return refusal(field.InternalError(path, err))
		}
		kept = append(kept, found...)
	}
	return r.checkAll(ctx, kept, path,
		"%s may not get a Secret or a ConfigMap that the deployed values came from, and so may not keep them; "+
			"ask for that right, or set this to true")
}

// checkAccess refuses each reference that the requester may not read.
func (r review) checkAccess(ctx context.Context, uses []inputs.Use) (findings Findings) {
	mayRead, limits, user := r.settings.Access, r.settings.Inputs.Options, r.request.User
	if mayRead == nil {
		return Findings{}
	}
	// Past the limit, the release is refused for that with nothing read.
	if len(uses) > limits.MaxValuesReferences+1 {
		return refusal(limits.TooMany(len(uses)).Field)
	}
	asked := map[inputs.Reference]bool{}
	for _, use := range uses {
		if asked[use.Reference] {
			continue
		}
		asked[use.Reference] = true
		if may, err := mayRead(ctx, user, use.Reference); err != nil {
			findings.add(refusal(field.InternalError(use.Path, err)))
		} else if !may {
			detail := fmt.Sprintf("%s may not get %s, and so may not use it; ask for that right, or name another",
				user.Username, use.Reference)
			findings.add(refusal(field.Forbidden(use.Path, detail)))
		}
	}
	return findings
}

// checkAll refuses a field unless the requester may read all of some objects. These are not in the request, so the
// refusal names only the user. There may be thousands, so it first asks for the whole cluster, then for a namespace.
func (r review) checkAll(ctx context.Context, objects []inputs.Reference, path *field.Path, format string) Findings {
	answers := map[inputs.Reference]bool{}
	for _, object := range objects {
		inCluster := inputs.Reference{Kind: object.Kind}
		inNamespace := inCluster
		inNamespace.Namespace = object.Namespace
		may := false
		for _, scope := range []inputs.Reference{inCluster, inNamespace, object} {
			if _, asked := answers[scope]; !asked {
				answer, err := r.settings.Access(ctx, r.request.User, scope)
				if err != nil {
					return refusal(field.InternalError(path, err))
				}
				answers[scope] = answer
			}
			if may = answers[scope]; may {
				break
			}
		}
		if !may {
			return refusal(field.Forbidden(path, fmt.Sprintf(format, r.request.User.Username)))
		}
	}
	return Findings{}
}
