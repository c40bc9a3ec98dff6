package inputs

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/phrase"
	"github.com/helmward/helmward/internal/record"
)

// PromoteFromPath is the field that names a release's upstream.
var PromoteFromPath = field.NewPath("spec", "gates", "promoteFrom")

// Upstream reads the release that another is promoted from. It returns nil if there is none.
func Upstream(ctx context.Context, objects client.Reader, release *v1.HelmRelease) *gates.Upstream {
	from := release.GetPromoteFrom()
	if from == nil {
		return nil
	}
	key := from.From(release.Namespace)
	upstream := &gates.Upstream{Name: key.String()}
	if from.Soak != nil {
		upstream.Soak = from.Soak.Duration
	}
	var found v1.HelmRelease
	switch err := objects.Get(ctx, key, &found, client.UnsafeDisableDeepCopy); {
	case apierrors.IsNotFound(err):
		upstream.Problem = "does not exist"
	case err != nil:
		upstream.Problem = "cannot be read: " + err.Error()
	case found.GetPromoteFrom() != nil && PromotionCycle(ctx, objects, release) != nil:
		upstream.Problem = "is promoted from this release in turn"
	default:
		upstream.Soaks, upstream.Unhealthy = found.Status.Soaks, unhealthyChart(found.Status)
	}
	return upstream
}

// unhealthyChart returns the digest of the deployed chart if its objects are not healthy. After an upgrade that has failed,
// the objects are not that chart's, and say nothing of it.
func unhealthyChart(status v1.HelmReleaseStatus) string {
	if status.ReleaseStatus == record.Deployed.String() && meta.IsStatusConditionFalse(status.Conditions, v1.ConditionHealthy) {
		return status.ChartDigest
	}
	return ""
}

// PromotionCycle reports that a release is promoted from itself, directly or through others. Otherwise it returns nil.
func PromotionCycle(ctx context.Context, objects client.Reader, release *v1.HelmRelease) *Problem {
	way := []string{client.ObjectKeyFromObject(release).String()}
	for next := release; next.GetPromoteFrom() != nil && len(way) <= MaxDependencies; {
		key := next.GetPromoteFrom().From(next.Namespace)
		if key.String() == way[0] {
			return invalid(v1.ReasonInvalidSpec, PromoteFromPath, release.GetPromoteFrom().Name,
				"this makes a cycle: %s is promoted from %s; remove promoteFrom from the first stage",
				way[0], phrase.FirstFew(append(way[1:], way[0]), maxShown, ", which is promoted from "))
		}
		next = &v1.HelmRelease{}
		if slices.Contains(way, key.String()) || objects.Get(ctx, key, next, client.UnsafeDisableDeepCopy) != nil {
			return nil
		}
		way = append(way, key.String())
	}
	return nil
}
