package reconciler

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/decide"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/inputs"
)

// dependencyWalkTime is how long a pass looks at its dependencies before it leaves out those that it can do without.
const dependencyWalkTime = 5 * time.Second

// observeDependencies reads what the dependencies report, and the admissions of them and of the release itself.
func (p *pass) observeDependencies(ctx context.Context) error {
	f := &p.facts
	p.observeAdmission(ctx, f.HelmRelease)
	for _, ref := range f.Spec.DependsOn {
		var dependency v1.HelmRelease
		key := ref.From(f.Namespace)
		switch err := p.client.Get(ctx, key, &dependency, client.UnsafeDisableDeepCopy); {
		case apierrors.IsNotFound(err):
			f.Dependencies.NotReady = append(f.Dependencies.NotReady, key.String()+" does not exist")
		case err != nil:
			return err
		case !decide.IsReady(&dependency) && gates.IsHeld(&dependency):
			f.Dependencies.NotReady = append(f.Dependencies.NotReady, key.String()+" is not ready, as a gate holds a change of its own")
		case !decide.IsReady(&dependency):
			f.Dependencies.NotReady = append(f.Dependencies.NotReady, key.String()+" is not ready")
		default:
			p.observeAdmission(ctx, &dependency)
		}
	}
	if len(f.Dependencies.NotReady) > 0 {
		f.Cycle = inputs.Cycle(ctx, p.client, f.HelmRelease)
	}
	return nil
}

// observeDependencyChanges finds the dependencies that are Ready only because they have not reported a change yet. One
// commit or one ConfigMap may change both a release and its dependency, and that changes no generation. So it decides
// for each as its own pass would, and for what those depend on in turn.
func (p *pass) observeDependencyChanges(ctx context.Context) error {
	visited := map[client.ObjectKey]bool{p.key(): true}
	began := time.Now()
	level := []*v1.HelmRelease{p.facts.HelmRelease}
	for direct := true; len(level) > 0; direct = false {
		var below []*v1.HelmRelease
		for _, dependant := range level {
			for _, ref := range dependant.Spec.DependsOn {
				key, dependency := ref.From(dependant.Namespace), &v1.HelmRelease{}
				if visited[key] {
					continue
				}
				// Each look may wait for a source. The direct ones are few, and are all seen before a change starts.
				tooLong := time.Since(began) > dependencyWalkTime || len(visited) > inputs.MaxDependencies
				if tooLong && (!direct || len(p.facts.Dependencies.Changing) > 0) {
					return nil
				}
				visited[key] = true
				if err := p.client.Get(ctx, key, dependency); err != nil {
					if !direct && apierrors.IsNotFound(err) {
						continue
					}
					return err
				}
				if err := p.observeDependencyChange(ctx, dependency, direct); err != nil {
					return err
				}
				below = append(below, dependency)
			}
		}
		level = below
	}
	return nil
}

// observeDependencyChange counts an indirect dependency only while it is at work. If it has failed, the direct one
// between the two is still deployed and Ready, and that is all that dependsOn asks for.
func (p *pass) observeDependencyChange(ctx context.Context, dependency *v1.HelmRelease, direct bool) error {
	other := &pass{releases: p.releases, state: &cachedState{}}
	other.facts.HelmRelease = dependency
	if err := other.observe(ctx); err != nil {
		return err
	}
	answer, next := other.facts.Source, decide.Decide(other.facts)
	// A change that a gate holds may wait for days. This pass has no state of the dependency's, so to it that change may
	// seem to settle, or to need rendering.
	isReportedHeld := gates.IsHeld(dependency) && next.Pending != nil && len(other.facts.Settle.Admissions) == 0 &&
		gates.ID(next.Pending.ID).SameChange(gates.ID(dependency.Status.Pending.ID))
	if isReportedHeld && slices.ContainsFunc(next.Pending.HeldBy, gates.IsSetByPeople) && answer.Fetched == nil {
		return nil
	}
	working := next.Readiness == decide.Working && next.State != decide.Held
	fetching := answer.Fetched != nil && answer.Outage == nil && !answer.FailedWith(v1.ReasonSourceUnreachable)
	// A refusal is known only to the dependency's own passes, and so only from its status.
	failed := hasFailed(dependency)
	atWork := !failed && (fetching || working || len(other.facts.Settle.Admissions) > 0)
	if atWork || direct && next.Readiness != decide.Ready {
		p.facts.Dependencies.Changing = append(p.facts.Dependencies.Changing, other.key().String())
		p.queue.wake(other.key())
		p.queue.wakeWhenFetched(ctx, p.key(), answer.Fetched, nil)
	}
	return nil
}

// hasFailed is true if a release reports a failure of its present generation.
func hasFailed(hr *v1.HelmRelease) bool {
	return hr.Status.ObservedGeneration == hr.Generation && meta.IsStatusConditionFalse(hr.Status.Conditions, v1.ConditionReady)
}

func (p *pass) observeDependants(ctx context.Context) error {
	f := &p.facts
	var dependants v1.HelmReleaseList
	needsThis := client.MatchingFields{byNeed: need(kindRelease, f.Namespace, f.Name)}
	if err := p.client.List(ctx, &dependants, needsThis, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	f.Dependants.Exist = len(dependants.Items) > 0
	for i := range dependants.Items {
		dependant := &dependants.Items[i]
		deleting := dependant.DeletionTimestamp != nil || f.NamespaceTerminating() && dependant.Namespace == f.Namespace
		// The members of a cycle, which only a missing webhook lets in, would wait for each other.
		if deleting && slices.Contains(dependant.Finalizers, v1.Finalizer) && inputs.Cycle(ctx, p.client, dependant) == nil {
			f.Dependants.Deleting = append(f.Dependants.Deleting, client.ObjectKeyFromObject(dependant).String())
		}
	}
	slices.Sort(f.Dependants.Deleting)
	return nil
}
