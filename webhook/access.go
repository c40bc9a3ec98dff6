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

// reviewAccess asks the API server's own authorizers.
func reviewAccess(writer client.Writer) Access {
	return func(ctx context.Context, user authenticationv1.UserInfo, object inputs.Reference) (bool, error) {
		question := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string]authorizationv1.ExtraValue{},
			ResourceAttributes: &authorizationv1.ResourceAttributes{
				Verb:      "get",
				Version:   "v1",
				Resource:  strings.ToLower(object.Kind) + "s",
				Namespace: object.Namespace,
				Name:      object.Name,
			},
		}}
		for key, values := range user.Extra {
			question.Spec.Extra[key] = authorizationv1.ExtraValue(values)
		}
		err := writer.Create(ctx, question)
		return question.Status.Allowed, err
	}
}

// guardedBy lists what a release would let its author read: any Secret, and a ConfigMap of another namespace. Those
// that were named before count too, as a new chart or source could be made to reveal them.
func guardedBy(release *v1.HelmRelease) []inputs.Use {
	var guarded []inputs.Use
	for _, use := range inputs.References(release) {
		if use.Kind == inputs.KindSecret || use.Kind == inputs.KindConfigMap && use.Namespace != release.Namespace {
			guarded = append(guarded, use)
		}
	}
	return guarded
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
