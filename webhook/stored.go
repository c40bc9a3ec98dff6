package webhook

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/record"
	"github.com/helmward/helmward/internal/vouch"
)

// bySource is the index that finds HelmReleases by the ChartSources that their charts come from.
const bySource = "sources"

// stored finds the guarded objects whose values a request would get at although it does not name them.
type stored struct {
	cached  client.Reader
	cluster *cluster.Cluster
	inputs  *inputs.Resolver
}

// keptInputs returns where the values came from that `resetValues: false` keeps. old is nil on create.
func (s *stored) keptInputs(ctx context.Context, release, old *v1.HelmRelease) ([]inputs.Reference, error) {
	var kept []inputs.Reference
	if old != nil {
		// A revision with the old references may be under way.
		kept = referencesIn(inputs.GuardedValues(old))
		if vouch.HasRevisions(old.Status.Vouched) {
			return append(kept, vouch.ValuesFrom(old.Status.Vouched)...), nil
		}
	}
	// The HelmRelease has made no revision, but it may take over records that exist.
	history, err := record.List(ctx, s.cluster, release.GetStorageNamespace(), release.GetReleaseName())
	if apierrors.IsForbidden(err) {
		return append(kept, vouch.RecordReference(release, 1)), nil
	}
	if deployed := history.Current().Deployed(); deployed != nil && (deployed.Sensitive || !deployed.Marked) {
		kept = append(kept, vouch.RecordReference(release, deployed.Revision))
	}
	return kept, err
}

// exposedBy returns what the charts of a ChartSource would be given that they are not given today. If the source is new
// or has moved, that is the values of every release that uses it. Otherwise it is those of namespaces that it now allows.
func (s *stored) exposedBy(ctx context.Context, shared, old *v1.ChartSource) ([]inputs.Reference, error) {
	moved := old == nil || shared.Spec.URL != old.Spec.URL || shared.Spec.Type != old.Spec.Type || shared.Spec.PlainHTTP != old.Spec.PlainHTTP
	if !moved && equality.Semantic.DeepEqual(shared.Spec.AllowedNamespaces, old.Spec.AllowedNamespaces) {
		return nil, nil
	}
	var users v1.HelmReleaseList
	key := inputs.Reference{Kind: inputs.KindChartSource, NamespacedName: client.ObjectKeyFromObject(shared)}
	if err := s.cached.List(ctx, &users, client.MatchingFields{bySource: key.String()}, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	var exposed []inputs.Reference
	affected := map[string]bool{}
	for i := range users.Items {
		release := &users.Items[i]
		given := referencesIn(inputs.GuardedValues(release))
		if !release.GetResetValues() {
			given = append(given, vouch.ValuesFrom(release.Status.Vouched)...)
		}
		if len(given) == 0 {
			continue
		}
		if _, known := affected[release.Namespace]; !known {
			wasAllowed := !moved && s.inputs.MayUse(ctx, release.Namespace, old) == nil
			affected[release.Namespace] = !wasAllowed && !s.keepsOut(ctx, shared, release.Namespace)
		}
		if affected[release.Namespace] {
			exposed = append(exposed, given...)
		}
	}
	return exposed, nil
}

// keepsOut is true only if a ChartSource is known not to allow a namespace.
func (s *stored) keepsOut(ctx context.Context, shared *v1.ChartSource, namespace string) bool {
	problem := s.inputs.MayUse(ctx, namespace, shared)
	return problem != nil && problem.Reason == v1.ReasonAccessDenied
}

func sourcesOf(object client.Object) (keys []string) {
	release := object.(*v1.HelmRelease)
	for _, used := range slices.Concat(referencesIn(inputs.References(release)), vouch.Inputs(release.Status.Vouched)) {
		if used.Kind == inputs.KindChartSource {
			keys = append(keys, used.String())
		}
	}
	return keys
}
