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
	"github.com/helmward/helmward/internal/vouch"
)

// +kubebuilder:rbac:groups=authorization.k8s.io,resources=subjectaccessreviews,verbs=create

// Access tells whether a user may get a Secret or a ConfigMap, or may act as a service account.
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
	if object.Kind == inputs.KindServiceAccount {
		return a.mayActAs(ctx, user, object)
	}
	return a.allows(ctx, user, authorizationv1.ResourceAttributes{
		Verb: "get", Version: "v1", Resource: strings.ToLower(object.Kind) + "s", Namespace: object.Namespace, Name: object.Name,
	})
}

// mayActAs is true of a user who may have a token of a service account, or may impersonate it.
func (a authorizer) mayActAs(ctx context.Context, user authenticationv1.UserInfo, account inputs.Reference) (bool, error) {
	action := authorizationv1.ResourceAttributes{
		Verb: "create", Version: "v1", Resource: "serviceaccounts", Subresource: "token", Namespace: account.Namespace, Name: account.Name,
	}
	if may, err := a.allows(ctx, user, action); may || err != nil {
		return may, err
	}
	action.Verb, action.Subresource = "impersonate", ""
	return a.allows(ctx, user, action)
}

// checkIdentityAccess refuses a cloud identity whose service account the requester may not act as.
func (r review) checkIdentityAccess(ctx context.Context, shared *v1.ChartSource) Findings {
	account, path := inputs.SourceAccount(shared), inputs.IdentityPath.Child("serviceAccountName")
	if account == nil || r.settings.Access == nil {
		return Findings{}
	}
	switch may, err := r.settings.Access(ctx, r.request.User, *account); {
	case err != nil:
		return refusal(field.InternalError(path, err))
	case !may:
		return refusal(field.Forbidden(path, fmt.Sprintf("%s may neither create a token of %s nor impersonate it, and so may "+
			"not use it; ask for one of those rights, or name another", r.request.User.Username, account)))
	default:
		return Findings{}
	}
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
	denied, err := r.firstDenied(ctx, kept)
	switch user := r.request.User.Username; {
	case err != nil:
		return refusal(field.InternalError(path, err))
	case denied == nil:
		return Findings{}
	case vouch.IsRecordReference(*denied):
		return refusal(field.Forbidden(path, user+" may not get Helm's records of this release, which are Secrets, and so may "+
			"not keep their values, whose origin is not known; ask for that right, or set this to true"))
	default:
		return refusal(field.Forbidden(path, user+" may not get a Secret or a ConfigMap that the deployed values came from, "+
			"and so may not keep them; ask for that right, or set this to true"))
	}
}

// checkVouch refuses a new value of the annotation that vouches for a record, unless the requester may read that record.
// Its values could otherwise be kept for a chart of theirs.
func (r review) checkVouch(ctx context.Context, release, old *v1.HelmRelease) Findings {
	value := release.Annotations[v1.VouchAnnotation]
	// The records of a new HelmRelease are vouched for anyway, and checkReleaseAccess asks who may keep their values.
	if value == "" || old == nil || value == old.Annotations[v1.VouchAnnotation] {
		return Findings{}
	}
	path := field.NewPath("metadata", "annotations").Key(v1.VouchAnnotation)
	revision, _ := vouch.Annotated(release)
	if revision == 0 {
		return refusal(field.Invalid(path, value, "must be a revision and its digest; copy the value from the status"))
	}
	if r.settings.Access == nil {
		return Findings{}
	}
	stored := vouch.RecordReference(release, revision)
	switch may, err := r.settings.Access(ctx, r.request.User, stored); {
	case err != nil:
		return refusal(field.InternalError(path, err))
	case !may:
		return refusal(field.Forbidden(path, fmt.Sprintf("%s may not get %s, and so may not vouch for it", r.request.User.Username, stored)))
	default:
		return Findings{}
	}
}

// checkAccess refuses each reference that the requester may not read.
func (r review) checkAccess(ctx context.Context, uses []inputs.Use) (findings Findings) {
	mayRead, limits, user := r.settings.Access, r.settings.Inputs.Options, r.request.User
	if mayRead == nil {
		return Findings{}
	}
	// Past the limit, the release is refused for that with nothing read.
	const besidesValues = 2 // The credentials and the keys.
	if len(uses) > limits.MaxValuesReferences+besidesValues {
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

// firstDenied returns one of some objects that the requester may not read, or nil. These are not in the request, so a
// refusal must not name it. There may be thousands, so it first asks for the whole cluster, then for a namespace.
func (r review) firstDenied(ctx context.Context, objects []inputs.Reference) (*inputs.Reference, error) {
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
					return nil, err
				}
				answers[scope] = answer
			}
			if may = answers[scope]; may {
				break
			}
		}
		if !may {
			return &object, nil
		}
	}
	return nil, nil
}
