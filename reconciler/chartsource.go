package reconciler

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/source"
)

// chartSources reports whether each ChartSource answers, through the caches that releases use.
type chartSources struct {
	client     client.Client
	references *references
	queue      *queue
	options    Options
}

func (c *chartSources) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var shared v1.ChartSource
	if err := c.client.Get(ctx, request.NamespacedName, &shared); err != nil || !c.options.Shard.Matches(labels.Set(shared.Labels)) {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	isNew := shared.Status.ObservedGeneration != shared.Generation
	found, expiry := c.probe(ctx, &shared, isNew)
	c.queue.wakeWhenFetched(ctx, request.NamespacedName, expiry.Fetched, nil)
	if found.standing == working && !isNew {
		return reconcile.Result{}, nil
	}
	reported := conditions{list: slices.Clone(shared.Status.Conditions), generation: shared.Generation}
	reported.summarise(found)
	if status := (v1.ChartSourceStatus{ObservedGeneration: shared.Generation, Conditions: reported.list}); !equality.Semantic.DeepEqual(status, shared.Status) {
		if err := replaceStatus(ctx, c.client, &shared, status); err != nil {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
	}
	return pollAt(expiry.At), nil
}

func (c *chartSources) probe(ctx context.Context, shared *v1.ChartSource, isNew bool) (verdict, source.Expiry) {
	resolver := c.references.resolver(isNew)
	origin, problem := resolver.SourceOrigin(ctx, shared)
	expiry := source.Expiry{At: time.Now().Add(time.Minute)}
	if problem == nil {
		var (
			summary string
			err     *source.Error
		)
		summary, expiry, err = resolver.Sources.Probe(ctx, origin.Location, source.Freshness{MaxAge: cmp.Or(origin.Interval, c.options.Interval), Patience: fetchPatience})
		if err == nil {
			return verdict{standing: ready, reason: v1.ReasonSucceeded, message: summary}, expiry
		}
		problem = origin.Blame(err)
	}
	if problem.Reason == v1.ReasonProgressing {
		return verdict{standing: working, reason: problem.Reason, message: "asking the source"}, expiry
	}
	return verdict{standing: retrying, reason: problem.Reason, message: problem.Field.Error()}, expiry
}
