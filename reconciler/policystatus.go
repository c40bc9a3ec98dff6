package reconciler

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/decide"
	"github.com/helmward/helmward/internal/policy"
)

const maxViolators = 100

// policies sums up, for each policy, what the statuses of the releases say. Every shard gets the same result.
type policies struct {
	client client.Client
	store  *policy.Store
}

func (p *policies) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var (
		object    v1.HelmReleasePolicy
		violators v1.HelmReleaseList
	)
	if err := p.client.Get(ctx, request.NamespacedName, &object); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	violatesThis := client.MatchingFields{byNeed: need(kindPolicy, "", object.Name)}
	if err := p.client.List(ctx, &violators, violatesThis, client.UnsafeDisableDeepCopy); err != nil {
		return reconcile.Result{}, err
	}
	status := v1.HelmReleasePolicyStatus{ObservedGeneration: object.Generation, ViolationCount: len(violators.Items)}
	for i := range violators.Items {
		release := &violators.Items[i]
		at := slices.IndexFunc(release.Status.Violations, func(v v1.Violation) bool { return v.Policy == object.Name })
		status.Violations = append(status.Violations, v1.ViolatingRelease{
			Namespace: release.Namespace, Name: release.Name, Message: release.Status.Violations[at].Message,
		})
	}
	slices.SortFunc(status.Violations, func(a, b v1.ViolatingRelease) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	status.Violations = status.Violations[:min(len(status.Violations), maxViolators)]

	found := decide.Verdict{Readiness: decide.Ready, Reason: v1.ReasonSucceeded, Message: "in force"}
	if errs := p.store.Get(&object).Errors; len(errs) > 0 {
		found = decide.Verdict{
			Readiness: decide.Stalled,
			Reason:    v1.ReasonInvalidSpec,
			Message:   "every release that it selects violates it: " + errs.ToAggregate().Error(),
		}
	}
	status.Conditions = decide.Summarise(object.Status.Conditions, object.Generation, found, time.Now())
	if equality.Semantic.DeepEqual(status, object.Status) {
		return reconcile.Result{}, nil
	}
	return reconcile.Result{}, client.IgnoreNotFound(replaceStatus(ctx, p.client, &object, status))
}

// violated maps a release to the policies that its status names.
func violated(_ context.Context, object client.Object) []reconcile.Request {
	var requests []reconcile.Request
	for _, violation := range object.(*v1.HelmRelease).Status.Violations {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Name: violation.Policy}})
	}
	return requests
}
