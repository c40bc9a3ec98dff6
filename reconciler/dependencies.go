package reconciler

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/inputs"
)

// dependencyFacts is what dependsOn, the release's own and that of others, means for it now.
type dependencyFacts struct {
	// awaited describes the dependencies that are not ready.
	awaited []string
	// lagging are Ready only because they have not noticed a change yet. They are looked for only before deploying.
	lagging []string
	// cycle, unless nil, is why they never will be.
	cycle *inputs.Problem

	hasDependants bool
	// leavingDependants are being deleted too, and must be uninstalled first.
	leavingDependants []string
}

func (p *pass) observeDependencies(ctx context.Context) error {
	for _, ref := range p.release.Spec.DependsOn {
		var dependency v1.HelmRelease
		key := ref.From(p.release.Namespace)
		switch err := p.client.Get(ctx, key, &dependency, client.UnsafeDisableDeepCopy); {
		case apierrors.IsNotFound(err):
			p.seen.awaited = append(p.seen.awaited, key.String()+" does not exist")
		case err != nil:
			return err
		case !isReady(&dependency):
			p.seen.awaited = append(p.seen.awaited, key.String()+" is not ready")
		}
	}
	if len(p.seen.awaited) > 0 {
		p.seen.cycle = inputs.Cycle(ctx, p.client, p.release)
	}
	return nil
}

// observeLagging decides for each dependency as its own pass would. One commit or one ConfigMap may change both it
// and its dependant, and changes no generation.
func (p *pass) observeLagging(ctx context.Context) error {
	for _, ref := range p.release.Spec.DependsOn {
		key, other := ref.From(p.release.Namespace), &pass{releases: p.releases, release: &v1.HelmRelease{}, memo: &memo{}}
		if err := p.client.Get(ctx, key, other.release); err != nil {
			return err
		}
		if err := other.observe(ctx); err != nil {
			return err
		}
		answer := other.seen.source
		fetching := answer.Fetched != nil && answer.Outage == nil && !answer.failedWith(v1.ReasonSourceUnreachable)
		if fetching || decide(other.release, other.seen).standing != ready {
			p.seen.lagging = append(p.seen.lagging, key.String())
			p.queue.wake(key)
			p.queue.wakeWhenFetched(ctx, client.ObjectKeyFromObject(p.release), answer.Fetched, nil)
		}
	}
	return nil
}

func isReady(release *v1.HelmRelease) bool {
	ready := meta.FindStatusCondition(release.Status.Conditions, v1.ConditionReady)
	return ready != nil && ready.Status == metav1.ConditionTrue && ready.ObservedGeneration == release.Generation && release.DeletionTimestamp == nil
}

func (p *pass) observeDependants(ctx context.Context) error {
	var dependants v1.HelmReleaseList
	if err := p.client.List(ctx, &dependants, client.MatchingFields{byNeed: need(kindRelease, p.release.Namespace, p.release.Name)}, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	p.seen.hasDependants = len(dependants.Items) > 0
	for i := range dependants.Items {
		dependant := &dependants.Items[i]
		leaving := dependant.DeletionTimestamp != nil || p.seen.evicted && dependant.Namespace == p.release.Namespace
		// The members of a cycle, which only a missing webhook lets in, would wait for each other.
		if leaving && slices.Contains(dependant.Finalizers, v1.Finalizer) && inputs.Cycle(ctx, p.client, dependant) == nil {
			p.seen.leavingDependants = append(p.seen.leavingDependants, client.ObjectKeyFromObject(dependant).String())
		}
	}
	slices.Sort(p.seen.leavingDependants)
	return nil
}
