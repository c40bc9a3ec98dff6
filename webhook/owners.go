package webhook

import (
	"context"
	"slices"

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

// claims are what no two HelmReleases may share: Helm's records, and the name that Helm marks objects with.
func claims(release *v1.HelmRelease) []string {
	name := release.GetReleaseName()
	return []string{
		"records " + release.GetStorageNamespace() + "/" + name,
		"objects " + release.GetTargetNamespace() + "/" + name,
	}
}

// Claims are the Owners of the releases that it has been told of.
type Claims map[string]client.ObjectKey

// Claim notes a release.
func (c Claims) Claim(release *v1.HelmRelease) {
	for _, claim := range claims(release) {
		c[claim] = client.ObjectKeyFromObject(release)
	}
}

// Rival returns another that was noted with the same Helm release, or "".
func (c Claims) Rival(_ context.Context, release *v1.HelmRelease) (string, error) {
	for _, claim := range claims(release) {
		if owner, ok := c[claim]; ok && owner != client.ObjectKeyFromObject(release) {
			return owner.String(), nil
		}
	}
	return "", nil
}

// clusterOwners takes suspects from a cache and from recent requests, and asks the API server about each.
type clusterOwners struct {
	cached, live client.Reader
	recent       *lru.Cache[string, client.ObjectKey]
}

func (o clusterOwners) Claim(release *v1.HelmRelease) {
	for _, claim := range claims(release) {
		o.recent.Put(claim, client.ObjectKeyFromObject(release), 1)
	}
}

func (o clusterOwners) Rival(ctx context.Context, release *v1.HelmRelease) (string, error) {
	for _, claim := range claims(release) {
		var cached v1.HelmReleaseList
		if err := o.cached.List(ctx, &cached, client.MatchingFields{byClaim: claim}); err != nil {
			return "", err
		}
		var suspects []client.ObjectKey
		for i := range cached.Items {
			suspects = append(suspects, client.ObjectKeyFromObject(&cached.Items[i]))
		}
		if recent, ok := o.recent.Get(claim); ok {
			suspects = append(suspects, recent)
		}
		for _, suspect := range suspects {
			if suspect == client.ObjectKeyFromObject(release) {
				continue
			}
			var other v1.HelmRelease
			if err := o.live.Get(ctx, suspect, &other); client.IgnoreNotFound(err) != nil {
				return "", err
			} else if err == nil && other.DeletionTimestamp == nil && slices.Contains(claims(&other), claim) {
				return suspect.String(), nil
			}
		}
	}
	return "", nil
}
