package reconciler

import (
	"cmp"
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/decide"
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
	err := c.client.Get(ctx, request.NamespacedName, &shared)
	if apierrors.IsNotFound(err) {
		c.references.pushes.forget(request.NamespacedName)
	}
	if err != nil || !c.options.Shard.Matches(labels.Set(shared.Labels)) {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	isNew := shared.Status.ObservedGeneration != shared.Generation
	found, expiry := c.probe(ctx, &shared, isNew)
	c.queue.wakeWhenFetched(ctx, request.NamespacedName, expiry.Fetched, nil)
	if found.Readiness == decide.Working && !isNew {
		return reconcile.Result{}, nil
	}
	conditions := decide.Summarise(shared.Status.Conditions, shared.Generation, found, time.Now())
	status := v1.ChartSourceStatus{ObservedGeneration: shared.Generation, Conditions: conditions}
	if !equality.Semantic.DeepEqual(status, shared.Status) {
		if err := replaceStatus(ctx, c.client, &shared, status); err != nil {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
	}
	return pollAt(expiry.At), nil
}

func (c *chartSources) probe(ctx context.Context, shared *v1.ChartSource, isNew bool) (decide.Verdict, source.Expiry) {
	// A policy, or a Secret that could not be read, is looked at again after this long.
	expiry := source.Expiry{At: time.Now().Add(time.Minute)}
	policies, err := c.policies.For(ctx, shared)
	if err != nil {
		return decide.Verdict{Readiness: decide.Retrying, Reason: v1.ReasonReferenceFailed, Message: err.Error()}, expiry
	}
	resolver := c.references.resolver(isNew).Permitting(&policy.Gate{Set: policies})
	interval := c.options.intervalFor(cmp.Or(shared.Spec.Type, source.InferType(shared.Spec.URL)))
	summary, fetched, problem := resolver.Probe(ctx, shared, source.Freshness{MaxAge: interval, Patience: fetchWait})
	expiry = expiry.And(fetched)
	if problem == nil {
		return decide.Verdict{Readiness: decide.Ready, Reason: v1.ReasonSucceeded, Message: summary}, expiry
	}
	if problem.IsFetching() {
		return decide.Verdict{Readiness: decide.Working, Reason: problem.Reason, Message: "asking the source"}, expiry
	}
	return decide.Verdict{Readiness: decide.Retrying, Reason: problem.Reason, Message: problem.Field.Error()}, expiry
}
