package inputs

import (
	"context"
	"fmt"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/source"
)

// IdentityPath is the field of a ChartSource that names its identity.
var IdentityPath = field.NewPath("spec", "identity")

// SourceAccount returns the service account of a ChartSource's identity, or nil.
func SourceAccount(shared *v1.ChartSource) *Reference {
	if identity := shared.Spec.Identity; identity != nil && identity.ServiceAccountName != "" {
		return &Reference{KindServiceAccount, types.NamespacedName{Namespace: shared.Namespace, Name: identity.ServiceAccountName}}
	}
	return nil
}

// CheckIdentity finds what keeps the identity of a ChartSource from ever working. It reads and fetches nothing.
func (r *Resolver) CheckIdentity(shared *v1.ChartSource) *Problem {
	identity := shared.Spec.Identity
	if identity == nil {
		return nil
	}
	if identity.ServiceAccountName == "" && !r.Options.AllowOwnIdentity {
		return &Problem{Reason: v1.ReasonAccessDenied, Field: field.Required(IdentityPath.Child("serviceAccountName"),
			"name a service account of this namespace; Helmward uses its own identity only with --allow-own-identity")}
	}
	if _, err := source.WithIdentity(locationOf(shared), &source.CloudIdentity{Provider: identity.Provider}); err != nil {
		return invalid(v1.ReasonInvalidSpec, IdentityPath.Child("provider"), string(identity.Provider), "%s", err.Message)
	}
	return nil
}

// withIdentity has the origin's login issued by the cloud. The service account is read only when a login is needed.
func (r *Resolver) withIdentity(origin Origin, shared *v1.ChartSource) (Origin, *Problem) {
	provider := shared.Spec.Identity.Provider
	origin.secret = blamed{path: IdentityPath, value: string(provider)}
	if problem := r.CheckIdentity(shared); problem != nil {
		return origin, problem
	}
	identity, account := &source.CloudIdentity{Provider: provider, Owner: string(shared.UID)}, SourceAccount(shared)
	switch {
	case r.withheld != nil:
		r.withheld(Reference{KindServiceAccount, types.NamespacedName{Namespace: shared.Namespace, Name: shared.Spec.Identity.ServiceAccountName}})
		return origin, origin.secret.problem(ReasonWithheld, "it was not used")
	case account != nil && r.Accounts != nil:
		identity.Account = serviceAccount{Reference: *account, cluster: r.Accounts}
	case !r.Options.AllowOwnIdentity:
		return origin, origin.secret.problem(v1.ReasonSourceUnreachable,
			"a service account gives no token without a cluster; to use your own login to the cloud, pass --allow-own-identity")
	}
	// CheckIdentity has found the registry to be the cloud's.
	origin.Location, _ = source.WithIdentity(origin.Location, identity)
	return origin, nil
}

// serviceAccount is a source.ServiceAccount in the cluster.
type serviceAccount struct {
	Reference
	cluster client.Client
}

func (s serviceAccount) Annotations(ctx context.Context) (map[string]string, *source.Error) {
	var account corev1.ServiceAccount
	err := s.cluster.Get(ctx, s.NamespacedName, &account)
	return account.Annotations, s.explain(err)
}

// tokenSeconds is the shortest life that the API server gives a token. It is used once, at once.
const tokenSeconds = 600

func (s serviceAccount) Token(ctx context.Context, audience string) (string, *source.Error) {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: s.Name}}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		Audiences: []string{audience}, ExpirationSeconds: new(int64(tokenSeconds)),
	}}
	err := s.cluster.SubResource("token").Create(ctx, account, request)
	return request.Status.Token, s.explain(err)
}

func (s serviceAccount) explain(err error) *source.Error {
	switch {
	case err == nil:
		return nil
	case apierrors.IsNotFound(err):
		return &source.Error{Kind: source.Denied, Part: source.PartAccount, Message: fmt.Sprintf("there is no %s; create it first", s)}
	case apierrors.IsForbidden(err):
		return &source.Error{Kind: source.Denied, Part: source.PartCredentials, Message: fmt.Sprintf("%s cannot be used: %v", s, err)}
	}
	return &source.Error{Kind: source.Unreachable, Part: source.PartCredentials, Message: fmt.Sprintf("%s gave no token: %v", s, err)}
}
