package reconciler

import (
	"context"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/inflight"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/record"
)

// The indexes of the caches.
const (
	// byRelease finds Helm's Secrets, and approvals, by the name of their release.
	byRelease = "release"
	// bySighting finds HelmReleases by the digest of a chart that they have seen.
	bySighting = "sighting"
	// byNeed finds HelmReleases and ChartSources by anything whose change concerns them.
	byNeed = "needs"
	// everything is a need of every HelmRelease.
	everything = "*"
	// maybeGit is a need of every HelmRelease whose chart has a path, or that has values from Git.
	maybeGit = "git"
)

func need(kind, namespace, name string) string {
	return inputs.Reference{Kind: kind, NamespacedName: types.NamespacedName{Namespace: namespace, Name: name}}.String()
}

func recordsNeed(namespace, release string) string {
	return need("records", namespace, release)
}

// upstreamNeed differs from the need of a dependant, which a deletion would wait for.
func upstreamNeed(key types.NamespacedName) string {
	return need("upstream", key.Namespace, key.Name)
}

// dependenciesNeed is that of the charts from Git in a namespace, whose dependencies may use any ChartSource of it.
func dependenciesNeed(namespace string) string {
	return need("dependencies", namespace, "")
}

func recordsOf(release *v1.HelmRelease) string {
	return recordsNeed(release.GetStorageNamespace(), release.GetReleaseName())
}

func addIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	return errors.Join(
		indexer.IndexField(ctx, metadataOf(inputs.KindSecret), byRelease, func(secret client.Object) []string {
			if name := record.ReleaseOf(secret); name != "" {
				return []string{name}
			}
			return nil
		}),
		indexer.IndexField(ctx, &v1.HelmRelease{}, byNeed, func(object client.Object) []string {
			release := object.(*v1.HelmRelease)
			needs := []string{everything, recordsOf(release)}
			for _, name := range namespacesOf(release) {
				needs = append(needs, need(kindNamespace, "", name))
			}
			for _, ref := range release.Spec.DependsOn {
				needs = append(needs, need(kindRelease, ref.From(release.Namespace).Namespace, ref.Name))
			}
			if from := release.GetPromoteFrom(); from != nil {
				needs = append(needs, upstreamNeed(from.From(release.Namespace)))
			}
			if release.Spec.Chart.Path != "" {
				needs = append(needs, maybeGit, dependenciesNeed(release.Namespace))
			} else if slices.ContainsFunc(release.Spec.ValuesFrom, func(from v1.ValuesSource) bool { return from.SourceFileRef != nil }) {
				needs = append(needs, maybeGit)
			}
			for _, violation := range release.Status.Violations {
				needs = append(needs, need(kindPolicy, "", violation.Policy))
			}
			for _, ref := range inputs.References(release) {
				needs = append(needs, ref.String())
			}
			return needs
		}),
		indexer.IndexField(ctx, &v1.HelmRelease{}, bySighting, func(object client.Object) (digests []string) {
			for _, seen := range object.(*v1.HelmRelease).Status.Sightings {
				digests = append(digests, seen.ChartDigest)
			}
			return digests
		}),
		indexer.IndexField(ctx, &v1.ChartSource{}, byNeed, func(object client.Object) (needs []string) {
			for _, secret := range inputs.SourceSecrets(object.(*v1.ChartSource)) {
				needs = append(needs, secret.String())
			}
			return needs
		}),
	)
}

// watches maps a changed object to what needs it.
type watches struct{ cache client.Reader }

// releasesOf wakes the releases that need an object of this kind.
func (w watches) releasesOf(kind string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []reconcile.Request {
		return w.releases(ctx, need(kind, object.GetNamespace(), object.GetName()))
	})
}

// usersOf wakes the releases that name a ChartSource, and those whose dependencies may use it.
func (w watches) usersOf(ctx context.Context, shared client.Object) []reconcile.Request {
	return slices.Concat(w.releases(ctx, need(inputs.KindChartSource, shared.GetNamespace(), shared.GetName())),
		w.releases(ctx, dependenciesNeed(shared.GetNamespace())))
}

// claimants wakes the releases that a Secret of Helm's is a record of.
func (w watches) claimants(ctx context.Context, secret client.Object) []reconcile.Request {
	return w.releases(ctx, recordsNeed(secret.GetNamespace(), record.ReleaseOf(secret)))
}

// wakeReferrers wakes what refers to a Secret or a ConfigMap, and the releases of each ChartSource that does.
func (w watches) wakeReferrers(ctx context.Context, ref inputs.Reference, releases, sources *queue) {
	requests := w.releases(ctx, ref.String())
	var list v1.ChartSourceList
	w.list(ctx, &list, ref.String())
	for i := range list.Items {
		sources.wake(client.ObjectKeyFromObject(&list.Items[i]))
		requests = append(requests, w.usersOf(ctx, &list.Items[i])...)
	}
	for _, request := range requests {
		releases.wake(request.NamespacedName)
	}
}

// relatives wakes a HelmRelease, any other that claims the same Helm release, its dependants, and those that are
// promoted from it. Once it is being deleted, its dependencies may be waiting for it too.
func (w watches) relatives(ctx context.Context, object client.Object) []reconcile.Request {
	release := object.(*v1.HelmRelease)
	requests := slices.Concat(
		[]reconcile.Request{{NamespacedName: client.ObjectKeyFromObject(release)}},
		w.releases(ctx, recordsOf(release)), w.releases(ctx, need(kindRelease, release.Namespace, release.Name)),
		w.releases(ctx, upstreamNeed(client.ObjectKeyFromObject(release))))
	if release.DeletionTimestamp != nil || !slices.Contains(release.Finalizers, v1.Finalizer) {
		for _, ref := range release.Spec.DependsOn {
			requests = append(requests, reconcile.Request{NamespacedName: ref.From(release.Namespace)})
		}
	}
	return requests
}

// admitted wakes the HelmRelease that a Lease tells of, and its dependants.
func (w watches) admitted(ctx context.Context, lease client.Object) []reconcile.Request {
	key := inflight.Release(lease)
	return append(w.releases(ctx, need(kindRelease, key.Namespace, key.Name)), reconcile.Request{NamespacedName: key})
}

// everyRelease is for a change of a policy, which may select any.
func (w watches) everyRelease(ctx context.Context, _ client.Object) []reconcile.Request {
	return w.releases(ctx, everything)
}

func (w watches) releases(ctx context.Context, needed string) []reconcile.Request {
	var list v1.HelmReleaseList
	w.list(ctx, &list, needed)
	requests := make([]reconcile.Request, len(list.Items))
	for i := range list.Items {
		requests[i].NamespacedName = client.ObjectKeyFromObject(&list.Items[i])
	}
	return requests
}

func (w watches) list(ctx context.Context, into client.ObjectList, needed string) {
	err := w.cache.List(ctx, into, client.MatchingFields{byNeed: needed}, client.UnsafeDisableDeepCopy)
	// Before the caches start there is nothing to wake, as a controller begins by looking at everything.
	if _, early := errors.AsType[*cache.ErrCacheNotStarted](err); err != nil && !early && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Cannot find what needs an object", "object", needed)
	}
}

// Trim drops from a watched object what the reconciler never reads. That includes the annotation in which
// kubectl keeps a copy of a Secret.
func Trim(object metav1.Object) {
	object.SetManagedFields(nil)
	metadata, isMetadata := object.(*metav1.PartialObjectMetadata)
	switch {
	case !isMetadata:
		delete(object.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	case record.ReleaseOf(object) != "":
		maps.DeleteFunc(metadata.Annotations, func(key, _ string) bool { return !record.IsOurKey(key) })
	default:
		metadata.Annotations, metadata.OwnerReferences = nil, nil
	}
}
