package reconciler

import (
	"context"
	"errors"
	"net/http"
	"time"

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
	"github.com/helmward/helmward/internal/process"
)

// Options are the settings of the reconciler.
type Options struct {
	// Workers is how many releases are worked on at a time. One that waits takes none.
	Workers int
	// Interval is how often a source is polled if neither the release nor its ChartSource says.
	Interval time.Duration
	// StallTimeout is how long queued work may stand still before /healthz fails.
	StallTimeout time.Duration
	// DefaultServiceAccount is impersonated, in the namespace of each release that names none.
	DefaultServiceAccount string
}

// Setup adds the reconciler to a process.
func Setup(ctx context.Context, p *process.Process, options Options) error {
	engine, err := helm.NewEngine(p.GetConfig())
	if err != nil {
		return err
	}
	refs := &references{
		cached: p.GetCache(), live: p.GetAPIReader(), inputs: p.Inputs,
		contents: lru.New[inputs.Reference, client.Object](referencesBudget, nil),
	}
	r := &releases{
		options: options, client: p.GetClient(), references: refs, helm: engine, queue: &queue{},
		memos: memos{all: map[types.NamespacedName]*memo{}},
	}
	sources := &chartSources{client: p.GetClient(), references: refs, queue: &queue{}, interval: options.Interval}
	if err := addIndexes(ctx, p.GetFieldIndexer()); err != nil {
		return err
	}
	w, specChanged := watches{p.GetCache()}, builder.WithPredicates(predicate.GenerationChangedPredicate{})
	return errors.Join(
		p.Watch(ctx, metadataOf(inputs.KindConfigMap), metadataOf(kindNamespace)),
		p.OnAPIChange(ctx, engine.APIsChanged),
		p.AddHealthzCheck("progress", func(*http.Request) error {
			select {
			case <-p.Elected():
				return r.queue.check(options.StallTimeout)
			default:
				return nil
			}
		}),
		builder.ControllerManagedBy(p).Named("helmrelease").
			WithOptions(controller.Options{MaxConcurrentReconciles: options.Workers, NewQueue: r.queue.build}).
			Watches(&v1.HelmRelease{}, handler.EnqueueRequestsFromMapFunc(w.relatives)).
			Watches(&v1.ChartSource{}, w.releasesOf(inputs.KindChartSource), specChanged).
			Watches(metadataOf(inputs.KindSecret), w.releasesOf(inputs.KindSecret)).
			Watches(metadataOf(inputs.KindConfigMap), w.releasesOf(inputs.KindConfigMap)).
			Watches(metadataOf(kindNamespace), w.releasesOf(kindNamespace)).
			Complete(r),
		builder.ControllerManagedBy(p).For(&v1.ChartSource{}).
			WithOptions(controller.Options{MaxConcurrentReconciles: options.Workers, NewQueue: sources.queue.build}).
			Watches(metadataOf(inputs.KindSecret), handler.EnqueueRequestsFromMapFunc(w.sourcesOf)).
			Complete(sources),
	)
}
