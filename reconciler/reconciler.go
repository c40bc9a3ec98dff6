// Package reconciler keeps Helm releases in step with their HelmReleases.
//
// A pass observes, which only reads; asks package decide what to do; acts; and reports. This package has the watches,
// the queue and the I/O of those steps. It turns what it reads into facts, but takes no action that was not decided.
package reconciler

import (
	"cmp"
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/decide"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/objectwatch"
	"github.com/helmward/helmward/internal/operation"
	"github.com/helmward/helmward/internal/policy"
	"github.com/helmward/helmward/internal/process"
	"github.com/helmward/helmward/internal/release"
	"github.com/helmward/helmward/internal/render"
	"github.com/helmward/helmward/internal/schedule"
)

// releases reconciles HelmReleases.
type releases struct {
	options Options
	// client reads from the caches, and writes to the API server. live reads from the API server.
	client   client.Client
	live     client.Reader
	resolver func(thorough bool) *inputs.Resolver
	cluster  *cluster.Cluster
	pool     *render.Pool
	policies *policy.Store
	queue    *queue
	states   states
	runner   *operation.Runner
	scope    process.Scope
	refresh  *gitRefresh
	// watcher follows the objects of all releases. The first pass starts it, so that a standby has no such watches.
	watcher      *objectwatch.Watcher
	watcherStart sync.Once
	watchedSince time.Time
	// seesAdmissions is false if the process may not watch the Leases that tell of admissions.
	seesAdmissions bool
	// seesApprovals is false if it may not watch HelmReleaseApprovals.
	seesApprovals bool
	// previewing waits for every fetch, and impersonates nobody.
	previewing bool
}

// pass is one look at one HelmRelease.
type pass struct {
	*releases
	facts decide.Facts
	state *cachedState
	// policyCheck has the policies that select the release, and the violations of its sources.
	policyCheck policy.Gate
	// session is set once the records have been read from the API server.
	session *release.Session
	// observed is what the watches knew of the release's objects when the pass last asked.
	observed []objectwatch.Observation
	// These are set once the pass has read the records, and once it has looked at what the dependencies are doing.
	readRecords, sawDependencyChanges bool
	// finalizerRemoved ends the pass, as the HelmRelease may be gone.
	finalizerRemoved bool
}

func (r *releases) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	defer r.queue.moved()
	r.watcherStart.Do(func() {
		r.watchedSince = time.Now()
		r.startWatches(ctx)
	})
	p := &pass{releases: r, state: r.states.of(request.NamespacedName)}
	switch isOurs, err := p.read(ctx, request.NamespacedName); {
	case apierrors.IsNotFound(err):
		r.states.forget(request.NamespacedName)
		return r.expireApprovals(ctx, request.NamespacedName)
	case !isOurs:
		return reconcile.Result{}, err
	}
	var next decide.Decision
	defer func() { p.state.dropRendering(next.Pending != nil) }()
	if err := p.observe(ctx); err != nil {
		return reconcile.Result{}, err
	}
	approvalsDue := p.deleteSpentApprovals(ctx)
	p.observeObjects(ctx)
	next, err := p.decide(ctx)
	if err == nil && next.Action == decide.Prepare {
		p.prepare(ctx, next)
		p.observeOwnWork()
		p.observeObjects(ctx)
		next, err = p.decide(ctx)
	}
	if err == nil && next.Action != decide.None {
		err = p.act(ctx, next)
		p.facts.Last = nil
		p.observeOwnWork()
		p.observeObjects(ctx)
		next = decide.Decide(p.facts)
	}
	// If the process is ending, the next one reports.
	if err != nil || p.finalizerRemoved || ctx.Err() != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	p.watchLate(ctx)
	delay, reportAt := decide.DelayReport(p.facts, next)
	if !delay {
		if err := p.report(ctx, next); err != nil {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
	}
	return p.schedule(ctx, next, schedule.Earliest(reportAt, approvalsDue)), nil
}

// read gets the HelmRelease, no older than our own last write to it. It returns false for one of another shard.
func (p *pass) read(ctx context.Context, key types.NamespacedName) (isOurs bool, err error) {
	var cached v1.HelmRelease
	if err := p.client.Get(ctx, key, &cached); err != nil {
		return false, err
	}
	if !p.options.Shard.Matches(labels.Set(cached.Labels)) {
		p.states.handOver(key)
		return false, nil
	}
	p.facts.HelmRelease = p.state.newer(&cached)
	p.facts.Vouched = p.facts.Status.Vouched.DeepCopy()
	if annotation := p.facts.Annotations[v1.VouchAnnotation]; annotation != p.state.vouchAnnotation {
		// What has failed for want of it is tried again at once.
		p.state.vouchAnnotation, p.state.failures, p.state.drift = annotation, nil, nil
	}
	return true, nil
}

// decide returns a decision that is safe to act on. The caches are enough to decide on doing nothing. Before an action,
// the facts that cost requests or time are added, and the decision is made again.
func (p *pass) decide(ctx context.Context) (decide.Decision, error) {
	for {
		next := decide.Decide(p.facts)
		switch {
		case next.IsNewChange && next.Action != decide.None && !p.sawDependencyChanges:
			p.sawDependencyChanges = true
			if err := p.observeDependencyChanges(ctx); err != nil {
				return next, err
			}
		case (next.Action.NeedsRecords() || p.facts.HasRecordsToVouchFor()) && !p.readRecords:
			p.readRecords = true
			p.facts.Unreadable = p.observeRecords(ctx)
			p.observeObjects(ctx) // The records may be newer than the cached ones.
			p.facts.Now = time.Now()
		default:
			return next, nil
		}
	}
}

// schedule arranges the next pass that no watch would bring about.
func (p *pass) schedule(ctx context.Context, next decide.Decision, due time.Time) reconcile.Result {
	key, source, values := p.key(), p.facts.Source, p.facts.Values
	if next.Action != decide.None {
		p.queue.wake(key)
	}
	p.state.awaitedChart = p.queue.wakeWhenFetched(ctx, key, source.Fetched, p.state.awaitedChart)
	p.state.awaitedValues = p.queue.wakeWhenFetched(ctx, key, values.Fetched, p.state.awaitedValues)
	var unwatched time.Time
	if len(p.scope) > 0 {
		// A namespace, or what is in another one, may change with no event.
		unwatched = time.Now().Add(cmp.Or(p.facts.Interval, p.options.Interval))
	}
	var healthDue time.Time
	if p.state.objects != nil {
		healthDue = p.state.objects.dueAt
	}
	return pollAt(unwatched, healthDue, next.RetryAt, due, source.And(values.Expiry).At, p.state.expectedUntil)
}

func (p *pass) key() types.NamespacedName {
	return client.ObjectKeyFromObject(p.facts.HelmRelease)
}

func (p *pass) inputs() *inputs.Resolver {
	// What a new spec refers to may have been made a moment before it, and not be in the caches yet.
	resolver := p.resolver(p.facts.Status.ObservedGeneration != p.facts.Generation).Permitting(&p.policyCheck)
	return resolver.NotingAliases(func(name string) { p.facts.Aliased = append(p.facts.Aliased, name) })
}
