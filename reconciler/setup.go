package reconciler

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/helm"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/lru"
	"github.com/helmward/helmward/internal/metrics"
	"github.com/helmward/helmward/internal/process"
)

// These suffice if every release impersonates a service account. Otherwise Helm needs whatever the charts do.
//
// +kubebuilder:rbac:groups=helmward.io,resources=helmreleases,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=helmward.io,resources=chartsources;helmreleasepolicies,verbs=get;list;watch
// +kubebuilder:rbac:groups=helmward.io,resources=helmreleases/status;chartsources/status;helmreleasepolicies/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=configmaps;secrets;namespaces,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=events,verbs=create
// +kubebuilder:rbac:groups="",resources=serviceaccounts,verbs=impersonate
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get;list;watch

// Options are the settings of the reconciler.
type Options struct {
	// Workers is how many releases are worked on at a time. One that waits takes none.
	Workers int
	// Interval is how often a source is polled if neither the release nor its ChartSource says.
	Interval time.Duration
	// GitInterval takes its place for Git.
	GitInterval time.Duration
	LogDiffs    bool
	// Listen, unless empty, is where Git sources can be asked to refresh.
	Listen string
	// StallTimeout is how long queued work may stand still before /healthz fails.
	StallTimeout time.Duration
	// DefaultServiceAccount is impersonated, in the namespace of each release that names none.
	DefaultServiceAccount string
	// Shard selects the HelmReleases and ChartSources that are this reconciler's. It watches the others too, as they
	// may be dependencies.
	Shard labels.Selector
	// ShutdownTimeout is how long hooks that are running may hold up the end of the process.
	ShutdownTimeout time.Duration
}

// Lease returns the name of the lease of all reconcilers with this shard and scope.
func (o Options) Lease(scope process.Scope) string {
	if o.Shard.Empty() && len(scope) == 0 {
		return "helmward"
	}
	return "helmward-" + helm.Token(strings.Join(slices.Sorted(slices.Values(scope)), ","), o.Shard.String())[:10]
}

// Setup adds the reconciler to a process.
func Setup(ctx context.Context, p *process.Process, options Options) error {
	store, err := p.Policies(ctx, p.GetClient())
	if err != nil {
		return err
	}
	refs := &references{
		cached: p.GetClient(), live: p.Live(), inputs: p.Inputs,
		contents: lru.New[inputs.Reference, client.Object](referencesBudget, nil),
	}
	r := &releases{
		options: options, client: p.GetClient(), resolver: refs.resolver, helm: p.Helm, pool: p.Pool, policies: store, queue: &queue{},
		scope: p.Scope(), operations: &operations{patience: options.ShutdownTimeout, running: map[*operation]struct{}{}},
		memos: memos{all: map[types.NamespacedName]*memo{}},
	}
	sources := &chartSources{policies: store, client: p.GetClient(), references: refs, queue: &queue{}, options: options}
	if err := addIndexes(ctx, p.GetFieldIndexer()); err != nil {
		return err
	}
	w, specChanged := watches{p.GetCache()}, builder.WithPredicates(predicate.GenerationChangedPredicate{})
	releasesController := builder.ControllerManagedBy(p).Named("helmrelease").
		WithOptions(controller.Options{MaxConcurrentReconciles: options.Workers, NewQueue: r.queue.build}).
		Watches(&v1.HelmRelease{}, handler.EnqueueRequestsFromMapFunc(w.relatives)).
		Watches(&v1.ChartSource{}, w.releasesOf(inputs.KindChartSource), specChanged)
	kinds := []string{inputs.KindSecret, inputs.KindConfigMap}
	if p.Scope().Watches("") {
		kinds = append(kinds, kindNamespace)
	}
	for _, kind := range kinds {
		// A cache that is asked for now also fills on a standby, which can then take over at once.
		if _, err := p.GetCache().GetInformer(ctx, metadataOf(kind)); err != nil {
			return err
		}
		releasesController.Watches(metadataOf(kind), w.releasesOf(kind))
	}
	if options.Listen != "" {
		if err := r.listen(ctx, p, w); err != nil {
			return err
		}
	}
	if store != nil {
		releasesController.Watches(&v1.HelmReleasePolicy{}, handler.EnqueueRequestsFromMapFunc(w.everyRelease), specChanged)
	}
	// Only a process that sees every release can count those that violate a policy.
	if p.Scope().Watches("") {
		if err := builder.ControllerManagedBy(p).For(&v1.HelmReleasePolicy{}, specChanged).
			Watches(&v1.HelmRelease{}, handler.EnqueueRequestsFromMapFunc(violated)).Complete(&policies{client: p.GetClient(), store: store}); err != nil {
			return err
		}
	}
	return errors.Join(
		p.Add(r.operations),
		p.AddHealthzCheck("progress", func(*http.Request) error { return r.healthy(p) }),
		metrics.OnScrape(func(report func(*prometheus.Desc, float64, ...string)) {
			if p.Leads() {
				r.scrape(ctx, report)
			}
		}),
		releasesController.Complete(r),
		builder.ControllerManagedBy(p).For(&v1.ChartSource{}).
			WithOptions(controller.Options{MaxConcurrentReconciles: options.Workers, NewQueue: sources.queue.build}).
			Watches(metadataOf(inputs.KindSecret), handler.EnqueueRequestsFromMapFunc(w.sourcesOf)).
			Complete(sources),
	)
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
