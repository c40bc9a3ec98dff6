package reconciler

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/fair"
	"github.com/helmward/helmward/internal/inflight"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/metrics"
	"github.com/helmward/helmward/internal/notify"
	"github.com/helmward/helmward/internal/objectwatch"
	"github.com/helmward/helmward/internal/operation"
	"github.com/helmward/helmward/internal/process"
	"github.com/helmward/helmward/internal/record"
)

// These suffice if every release impersonates a service account. Otherwise Helm needs whatever the charts do.
//
// +kubebuilder:rbac:groups=helmward.io,resources=helmreleases;chartsources,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=helmward.io,resources=helmreleasepolicies,verbs=get;list;watch
// +kubebuilder:rbac:groups=helmward.io,resources=helmreleaseapprovals,verbs=list;watch;delete
// +kubebuilder:rbac:groups=helmward.io,resources=helmreleases/status;chartsources/status;helmreleasepolicies/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=configmaps;secrets;namespaces,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=events,verbs=create
// +kubebuilder:rbac:groups="",resources=serviceaccounts,verbs=get;impersonate
// +kubebuilder:rbac:groups="",resources=serviceaccounts/token,verbs=create
// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=list;watch
// +kubebuilder:rbac:groups=storage.k8s.io,resources=storageclasses,verbs=get
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get;list;watch

// Options are the settings of the reconciler.
type Options struct {
	// Workers is how many releases are worked on at a time. One that waits takes none. A namespace that has none at
	// work may start one more.
	Workers int
	// Interval is how often a source is polled if neither the release nor its ChartSource says.
	Interval time.Duration
	// GitInterval takes its place for Git.
	GitInterval time.Duration
	// SettleTime is how long the inputs must be quiet before a change of a referenced object alone is deployed.
	SettleTime time.Duration
	LogDiffs   bool
	// Listen, unless empty, is where Git sources can be asked to refresh.
	Listen string
	// ReceiverAddr, unless empty, is where pushes for ChartSources are taken.
	ReceiverAddr string
	// StallTimeout is how long queued work may stand still before /healthz fails.
	StallTimeout time.Duration
	// DefaultServiceAccount is impersonated, in the namespace of each release that names none.
	DefaultServiceAccount string
	// Shard selects the HelmReleases and ChartSources that are this reconciler's. It watches the others too, as they
	// may be dependencies.
	Shard labels.Selector
	// ShutdownTimeout is how long hooks that are running may hold up the end of the process.
	ShutdownTimeout time.Duration
	// WatchObjects has the objects of all releases watched. Without it, health is not known and drift is polled for.
	WatchObjects bool
	// HealthDelay is how long trouble with an object, or its recovery, must last before the status tells of it.
	HealthDelay time.Duration
	// Notifier, unless nil, also gets every event.
	Notifier *notify.Notifier
}

// Lease returns the name of the lease of all reconcilers with this shard and scope.
func (o Options) Lease(scope process.Scope) string {
	if o.Shard.Empty() && len(scope) == 0 {
		return "helmward"
	}
	return "helmward-" + record.Token(strings.Join(slices.Sorted(slices.Values(scope)), ","), o.Shard.String())[:10]
}

// Watched narrows the cache of Leases to those that tell of admissions, and that of Secrets to Helm's records.
func (Options) Watched() map[client.Object]cache.ByObject {
	return map[client.Object]cache.ByObject{
		&coordinationv1.Lease{}:       {Label: inflight.Selector()},
		metadataOf(inputs.KindSecret): {Label: record.Selector()},
	}
}

// mayList is false under roles that were written for a version that did not need a kind. The reconciler then still runs,
// and logs what it lacks.
func mayList(ctx context.Context, p *process.Process, list client.ObjectList, otherwise string) bool {
	for _, namespace := range p.Scope().Namespaces() {
		if err := p.Live().List(ctx, list, client.InNamespace(namespace), client.Limit(1)); apierrors.IsForbidden(err) {
			log.FromContext(ctx).Info(otherwise)
			return false
		}
	}
	return true
}

// Setup adds the reconciler to a process.
func Setup(ctx context.Context, p *process.Process, options Options) error {
	store, err := p.Policies(ctx, p.GetClient())
	if err != nil {
		return err
	}
	refs := newReferences(p)
	r := &releases{
		options: options, client: p.GetClient(), live: p.Live(), resolver: refs.resolver, cluster: p.Cluster, pool: p.Pool,
		policies: store, queue: &queue{}, scope: p.Scope(), runner: &operation.Runner{ShutdownTimeout: options.ShutdownTimeout},
		states: states{all: map[types.NamespacedName]*cachedState{}},
		seesAdmissions: mayList(ctx, p, &coordinationv1.LeaseList{},
			"Changes do not wait for slow admissions, as this service account may not list and watch Leases"),
		seesApprovals: mayList(ctx, p, &v1.HelmReleaseApprovalList{},
			"No approval counts, as this service account may not list and watch HelmReleaseApprovals"),
		watcher: &objectwatch.Watcher{Watch: p.Cluster.WatchKind, PerNamespace: !p.Scope().Watches(""), GracePeriod: watchGracePeriod},
	}
	sources := &chartSources{policies: store, client: p.GetClient(), references: refs, queue: &queue{}, options: options}
	if err := addIndexes(ctx, p.GetFieldIndexer()); err != nil {
		return err
	}
	w, specChanged := watches{p.GetCache()}, builder.WithPredicates(predicate.GenerationChangedPredicate{})
	editedOrPushed := builder.WithPredicates(predicate.Or(predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}))
	releasesController := builder.ControllerManagedBy(p).Named("helmrelease").
		WithOptions(r.queue.controllerOptions(options.Workers)).
		Watches(&v1.HelmRelease{}, handler.EnqueueRequestsFromMapFunc(w.relatives)).
		Watches(&v1.ChartSource{}, handler.EnqueueRequestsFromMapFunc(w.usersOf), editedOrPushed).
		Watches(metadataOf(inputs.KindSecret), handler.EnqueueRequestsFromMapFunc(w.claimants))
	refs.watch(ctx, p, func(ref inputs.Reference) { w.wakeReferrers(ctx, ref, r.queue, sources.queue) })
	if p.Scope().Watches("") {
		// A cache that is asked for now also fills on a standby, which can then take over at once.
		if _, err := p.GetCache().GetInformer(ctx, metadataOf(kindNamespace)); err != nil {
			return err
		}
		releasesController.Watches(metadataOf(kindNamespace), w.releasesOf(kindNamespace))
	}
	if r.seesAdmissions {
		if _, err := p.GetCache().GetInformer(ctx, &coordinationv1.Lease{}); err != nil {
			return err
		}
		releasesController.Watches(&coordinationv1.Lease{}, handler.EnqueueRequestsFromMapFunc(w.admitted))
	}
	if r.seesApprovals {
		err := p.GetFieldIndexer().IndexField(ctx, &v1.HelmReleaseApproval{}, byRelease, func(object client.Object) []string {
			return []string{object.(*v1.HelmReleaseApproval).Spec.Release}
		})
		if err != nil {
			return err
		}
		releasesController.Watches(&v1.HelmReleaseApproval{}, handler.EnqueueRequestsFromMapFunc(releaseOfApproval))
	}
	if options.Listen != "" {
		if err := r.listen(ctx, p, w); err != nil {
			return err
		}
	}
	if options.ReceiverAddr != "" {
		if err := serveReceiver(ctx, p, refs, options.ReceiverAddr); err != nil {
			return err
		}
	}
	if store != nil {
		releasesController.Watches(&v1.HelmReleasePolicy{}, handler.EnqueueRequestsFromMapFunc(w.everyRelease), specChanged)
	}
	// Only a process that sees every release can count those that violate a policy.
	if p.Scope().Watches("") {
		if err := builder.ControllerManagedBy(p).For(&v1.HelmReleasePolicy{}, specChanged).
			Watches(&v1.HelmRelease{}, handler.EnqueueRequestsFromMapFunc(violated)).
			Complete(&policies{client: p.GetClient(), store: store}); err != nil {
			return err
		}
	}
	return errors.Join(
		p.Add(r.runner),
		p.AddHealthzCheck("progress", func(*http.Request) error { return r.healthy(p) }),
		metrics.OnScrape(func(report func(*prometheus.Desc, float64, ...string)) {
			if p.Leads() {
				r.scrape(ctx, report)
			}
		}),
		releasesController.Complete(asTenant(r)),
		builder.ControllerManagedBy(p).For(&v1.ChartSource{}).
			WithOptions(sources.queue.controllerOptions(options.Workers)).
			Complete(asTenant(sources)),
	)
}

// asTenant counts the fetches and the renderings of each pass against its namespace.
func asTenant(inner reconcile.Reconciler) reconcile.Func {
	return func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		return inner.Reconcile(fair.WithTenant(ctx, request.Namespace), request)
	}
}

func (r *releases) healthy(p *process.Process) error {
	if !p.Leads() {
		return nil
	}
	return r.queue.check(r.options.StallTimeout)
}

func (o Options) intervalFor(kind v1.SourceType) time.Duration {
	if kind == v1.SourceTypeGit {
		return o.GitInterval
	}
	return o.Interval
}
