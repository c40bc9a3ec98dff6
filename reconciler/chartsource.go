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
	"github.com/helmward/helmward/internal/policy"
	"github.com/helmward/helmward/internal/source"
)

// chartSources reports whether each ChartSource answers, through the caches that releases use.
type chartSources struct {
	client     client.Client
	references *references
	queue      *queue
	policies   *policy.Store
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
	// A policy, or a Secret that could not be read, is looked at again after this long.
	expiry := source.Expiry{At: time.Now().Add(time.Minute)}
	policies, err := c.policies.For(ctx, shared)
	if err != nil {
		return verdict{standing: retrying, reason: v1.ReasonReferenceFailed, message: err.Error()}, expiry
	}
	resolver := c.references.resolver(isNew).Permitting((&policy.Gate{Set: policies}).Permit)
	summary, fetched, problem := resolver.Probe(ctx, shared, source.Freshness{MaxAge: c.options.intervalFor(cmp.Or(shared.Spec.Type, source.InferType(shared.Spec.URL))), Patience: fetchPatience})
	if expiry = expiry.And(fetched); problem == nil {
		return verdict{standing: ready, reason: v1.ReasonSucceeded, message: summary}, expiry
	}
	if problem.Reason == v1.ReasonProgressing {
		return verdict{standing: working, reason: problem.Reason, message: "asking the source"}, expiry
	}
	return verdict{standing: retrying, reason: problem.Reason, message: problem.Field.Error()}, expiry
}
