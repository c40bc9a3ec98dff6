package webhook

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/lru"
)

const (
	// byClaim is the index that finds HelmReleases by the Helm release that they name.
	byClaim = "claims"
	// recentClaims is how many admitted claims are kept for the moment until the cache has them.
	recentClaims = 1024
)

// Owners knows which HelmRelease has which Helm release.
type Owners interface {
	// Rival returns another HelmRelease that names the same Helm release, as namespace/name, or "".
	Rival(ctx context.Context, release *v1.HelmRelease) (string, error)
	// Claim notes a release that is about to be stored.
	Claim(release *v1.HelmRelease)
}

// claim is what no two HelmReleases may share: Helm's records, or the name that Helm marks objects with.
type claim struct {
	onRecords       bool
	namespace, name string
}

func (c claim) String() string {
	return fmt.Sprint(c.onRecords, " ", c.namespace, "/", c.name)
}

func claims(release *v1.HelmRelease) []claim {
	name := release.GetReleaseName()
	return []claim{{true, release.GetStorageNamespace(), name}, {false, release.GetTargetNamespace(), name}}
}

func claimKeys(object client.Object) (keys []string) {
	for _, claim := range claims(object.(*v1.HelmRelease)) {
		keys = append(keys, claim.String())
	}
	return keys
}

// Claims are the Owners of the releases that it has been told of.
type Claims map[string]client.ObjectKey

// Claim notes a release.
func (c Claims) Claim(release *v1.HelmRelease) {
	for _, claim := range claims(release) {
		c[claim.String()] = client.ObjectKeyFromObject(release)
	}
}

// Rival returns another that was noted with the same Helm release, or "".
func (c Claims) Rival(_ context.Context, release *v1.HelmRelease) (string, error) {
	for _, claim := range claims(release) {
		if owner, ok := c[claim.String()]; ok && owner != client.ObjectKeyFromObject(release) {
			return owner.String(), nil
		}
	}
	return "", nil
}

// clusterOwners takes suspects from a cache and from recent requests, and asks the API server about each.
type clusterOwners struct {
	cached, live client.Reader
	recent       *lru.Cache[claim, client.ObjectKey]
	authorizer   authorizer
	// defaultAccount is the service account of a release that names none, or "".
	defaultAccount string
}

func (o clusterOwners) Claim(release *v1.HelmRelease) {
	for _, claim := range claims(release) {
		o.recent.Put(claim, client.ObjectKeyFromObject(release), 1)
	}
}

func (o clusterOwners) Rival(ctx context.Context, release *v1.HelmRelease) (string, error) {
	for _, claim := range claims(release) {
		if rival, err := o.rivalFor(ctx, release, claim); rival != "" || err != nil {
			return rival, err
		}
	}
	return "", nil
}

// rivalFor is like Rival, for one of the release's claims.
func (o clusterOwners) rivalFor(ctx context.Context, release *v1.HelmRelease, claim claim) (string, error) {
	var cached v1.HelmReleaseList
	if err := o.cached.List(ctx, &cached, client.MatchingFields{byClaim: claim.String()}); err != nil {
		return "", err
	}
	var suspects []client.ObjectKey
	for i := range cached.Items {
		suspects = append(suspects, client.ObjectKeyFromObject(&cached.Items[i]))
	}
	if recent, ok := o.recent.Get(claim); ok && !slices.Contains(suspects, recent) {
		suspects = append(suspects, recent)
	}
	for _, suspect := range suspects {
		if suspect == client.ObjectKeyFromObject(release) {
			continue
		}
		switch holds, err := o.holds(ctx, suspect, claim); {
		case client.IgnoreNotFound(err) != nil:
			return "", err
		case holds:
			return suspect.String(), nil
		}
	}
	return "", nil
}

// holds tells whether a stored HelmRelease has a claim. The error is NotFound if there is no such HelmRelease.
func (o clusterOwners) holds(ctx context.Context, key client.ObjectKey, claim claim) (bool, error) {
	var release v1.HelmRelease
	if err := o.live.Get(ctx, key, &release); err != nil {
		return false, err
	}
	if release.DeletionTimestamp != nil || !slices.Contains(claims(&release), claim) {
		return false, nil
	}
	return o.mayClaim(ctx, &release, claim)
}

// usualResources stand for the right to deploy in a namespace, as nearly every chart has one of them.
var usualResources = []authorizationv1.ResourceAttributes{
	{Resource: "secrets"}, {Resource: "configmaps"}, {Resource: "services"}, {Resource: "serviceaccounts"},
	{Group: "apps", Resource: "deployments"},
}

// mayClaim is false of a claim in another namespace in which the release's service account cannot deploy. Otherwise a
// tenant could take any name from any other.
func (o clusterOwners) mayClaim(ctx context.Context, release *v1.HelmRelease, claim claim) (bool, error) {
	account := cmp.Or(release.Spec.ServiceAccountName, o.defaultAccount)
	hasRecordsThere := claim.namespace == release.GetStorageNamespace() && len(release.Status.History) > 0
	if account == "" || claim.namespace == release.Namespace || hasRecordsThere {
		return true, nil
	}
	identity := authenticationv1.UserInfo{
		Username: serviceaccount.MakeUsername(release.Namespace, account),
		Groups:   append(serviceaccount.MakeGroupNames(release.Namespace), user.AllAuthenticated),
	}
	needed := usualResources
	if claim.onRecords {
		needed = needed[:1]
	}
	for _, action := range needed {
		action.Verb, action.Namespace = "create", claim.namespace
		if may, err := o.authorizer.allows(ctx, identity, action); may || err != nil {
			return may, err
		}
	}
	return false, nil
}
