package webhook

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/record"
	"github.com/helmward/helmward/internal/source"
	"github.com/helmward/helmward/internal/vouch"
)

// bySource is the index that finds HelmReleases by the ChartSources that their charts and values come from.
const bySource = "sources"

// exposure finds the guarded objects whose values a request would get at although it does not name them.
type exposure struct {
	cached  client.Reader
	cluster *cluster.Cluster
	inputs  *inputs.Resolver
}

// keptInputs returns where the values came from that `resetValues: false` keeps. old is nil on create. They are not all
// known for a HelmRelease that has no revision yet, as it may take over records that exist.
func keptInputs(old *v1.HelmRelease) (kept []inputs.Reference, known bool) {
	if old == nil {
		return nil, false
	}
	// A revision with the references of the old spec may be under way.
	return append(referencesIn(inputs.GuardedValues(old)), vouch.Inputs(old.Status.Vouched)...), vouch.HasRevisions(old.Status.Vouched)
}

// foundRecords returns the deployed record under a release's name, if there is one. Nothing says where its values came from.
func (e *exposure) foundRecords(ctx context.Context, release *v1.HelmRelease) ([]inputs.Reference, error) {
	if release.GetStorageNamespace() == "" {
		return nil, errors.New("the release has no namespace")
	}
	history, err := record.List(ctx, e.cluster, release.GetStorageNamespace(), release.GetReleaseName())
	if apierrors.IsForbidden(err) {
		return []inputs.Reference{vouch.RecordReference(release, 1)}, nil
	}
	if deployed := history.Current().Deployed(); deployed != nil {
		return []inputs.Reference{vouch.RecordReference(release, deployed.Revision)}, nil
	}
	return nil, err
}

// exposedBy returns what the charts of a ChartSource would be given that they are not given today. If the source is new
// or has moved, that is the values of every release that uses it. Otherwise it is those of namespaces that it now allows.
func (e *exposure) exposedBy(ctx context.Context, shared, old *v1.ChartSource) ([]inputs.Reference, error) {
	moved := hasMoved(shared, old)
	if !moved && equality.Semantic.DeepEqual(shared.Spec.AllowedNamespaces, old.Spec.AllowedNamespaces) {
		return nil, nil
	}
	var users v1.HelmReleaseList
	key := client.ObjectKeyFromObject(shared)
	if err := e.cached.List(ctx, &users, client.MatchingFields{bySource: key.String()}, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	var exposed []inputs.Reference
	affected := map[string]bool{}
	for i := range users.Items {
		release := &users.Items[i]
		given := referencesIn(inputs.GuardedValues(release))
		if !release.GetResetValues() {
			given = append(given, vouch.Inputs(release.Status.Vouched)...)
		}
		if len(given) == 0 {
			continue
		}
		if _, known := affected[release.Namespace]; !known {
			wasAllowed := !moved && e.inputs.MayUse(ctx, release.Namespace, old) == nil
			affected[release.Namespace] = !wasAllowed && !e.keepsOut(ctx, shared, release.Namespace)
		}
		if affected[release.Namespace] {
			exposed = append(exposed, given...)
		}
	}
	return exposed, nil
}

// hasMoved is true if a ChartSource is new, or if its charts would come from another place.
func hasMoved(shared, old *v1.ChartSource) bool {
	place := func(spec v1.ChartSourceSpec) v1.ChartSourceSpec {
		return v1.ChartSourceSpec{
			URL: strings.TrimRight(spec.URL, "/"), Type: cmp.Or(spec.Type, source.InferType(spec.URL)), PlainHTTP: spec.PlainHTTP,
		}
	}
	return old == nil || place(shared.Spec) != place(old.Spec)
}

// keepsOut is true only if a ChartSource is known not to allow a namespace.
func (e *exposure) keepsOut(ctx context.Context, shared *v1.ChartSource, namespace string) bool {
	problem := e.inputs.MayUse(ctx, namespace, shared)
	return problem != nil && problem.Reason == v1.ReasonAccessDenied
}

func sourcesOf(object client.Object) (keys []string) {
	release := object.(*v1.HelmRelease)
	for _, use := range inputs.References(release) {
		if use.Kind == inputs.KindChartSource {
			keys = append(keys, use.NamespacedName.String())
		}
	}
	for _, name := range release.Status.AliasedSources {
		keys = append(keys, client.ObjectKey{Namespace: release.Namespace, Name: name}.String())
	}
	return keys
}
