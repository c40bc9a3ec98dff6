// Package reconciler keeps Helm releases in step with their HelmReleases.
//
// A pass observes, which only reads; decides, which is a pure function; acts; and reports. decide.go answers
// "why did this upgrade?", and status.go is the one place that derives a status.
package reconciler

import (
	"cmp"
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/helm"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/policy"
	"github.com/helmward/helmward/internal/process"
	"github.com/helmward/helmward/internal/render"
)

// releases reconciles HelmReleases.
type releases struct {
	options Options
	// client reads from the caches, and writes to the API server.
	client     client.Client
	resolver   func(thorough bool) *inputs.Resolver
	helm       *helm.Engine
	pool       *render.Pool
	policies   *policy.Store
	queue      *queue
	memos      memos
	operations *operations
	scope      process.Scope
	refresh    *gitRefresh
	// previewing waits for every fetch, and impersonates nobody.
	previewing bool
}

// pass is one look at one HelmRelease.
type pass struct {
	*releases
	release *v1.HelmRelease
	memo    *memo
	seen    observation
	// gate has the policies that select the release.
	gate policy.Gate
	// session is set once what was seen is confirmed.
	session *helm.Session
}

func (r *releases) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	defer r.queue.moved()
	p := &pass{releases: r, memo: r.memos.of(request.NamespacedName)}
	if found, err := p.read(ctx, request.NamespacedName); !found {
		return reconcile.Result{}, err
	}
	if err := p.observe(ctx); err != nil {
		return reconcile.Result{}, err
	}
	next := decide(p.release, p.seen)
	if (next.action == install || next.action == upgrade) && len(p.release.Spec.DependsOn) > 0 {
		if err := p.observeLagging(ctx); err != nil {
			return reconcile.Result{}, err
		}
		next = decide(p.release, p.seen)
	}
	if next.action.restsOnHistory() {
		// A cache is enough to do nothing on, but not to act on.
		p.confirm(ctx)
		next = decide(p.release, p.seen)
	}
	if next.action != none {
		if err := p.act(ctx, next); err != nil || p.release == nil {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
		p.seen.stored = nil
		p.observeOwnWork()
		next = decide(p.release, p.seen)
	}
	if ctx.Err() != nil {
		return reconcile.Result{}, nil // The process is ending, and the next one reports.
	}
	if err := p.report(ctx, next); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	return p.schedule(ctx, next), nil
}

// read gets the HelmRelease, no older than our own last write to it.
func (p *pass) read(ctx context.Context, key types.NamespacedName) (found bool, err error) {
	var cached v1.HelmRelease
	switch err := p.client.Get(ctx, key, &cached); {
	case apierrors.IsNotFound(err):
		p.memos.forget(key)
		return false, nil
	case err != nil:
		return false, err
	}
	if !p.options.Shard.Matches(labels.Set(cached.Labels)) {
		p.memos.handOver(key)
		return false, nil
	}
	p.release = p.memo.newer(&cached)
	return true, nil
}

func (p *pass) act(ctx context.Context, next step) error {
	switch next.action {
	case addFinalizer:
		return p.setFinalizer(ctx, true)
	case removeFinalizer:
		return p.letGo(ctx)
	case relinquish:
		return p.relinquish(ctx)
	case interrupt:
		p.memo.operation.pace.Interrupt(next.message)
	case adjust:
		p.memo.operation.pace.Adjust(next.patience)
	case install, upgrade:
		p.deploy(ctx, next)
	case resume:
		rest := helm.Resumption{MaxHistory: p.release.GetMaxHistory(), DisableHooks: p.release.Spec.DisableHooks}
		p.start(ctx, next, func(pace *helm.Pace) error { return p.session.Resume(rest, pace) })
	case rollback:
		p.rollBack(ctx, next)
	case runTests:
		p.test(ctx, next)
	case inspect:
		p.inspect(ctx)
	case carry:
		ours := *p.seen.history.Current().Stamped()
		p.start(ctx, next, func(*helm.Pace) error { return p.session.Carry(ours) })
	case adopt:
		p.start(ctx, next, func(*helm.Pace) error { return p.session.Adopt(next.mark) })
	case abandon:
		p.start(ctx, next, func(*helm.Pace) error { return p.session.Abandon(next.message) })
	case tidy:
		maxHistory := p.release.GetMaxHistory()
		p.start(ctx, next, func(*helm.Pace) error { return p.session.Tidy(maxHistory) })
	case uninstall:
		p.uninstall(ctx, next)
	case none:
	}
	return nil
}

// schedule arranges the next pass that no watch would bring about.
func (p *pass) schedule(ctx context.Context, next step) reconcile.Result {
	key := client.ObjectKeyFromObject(p.release)
	if next.action != none {
		p.queue.wake(key)
	}
	p.memo.awaited = p.queue.wakeWhenFetched(ctx, key, p.seen.source.Fetched, p.memo.awaited)
	p.memo.awaitedFile = p.queue.wakeWhenFetched(ctx, key, p.seen.values.Fetched, p.memo.awaitedFile)
	var unwatched time.Time
	if len(p.scope) > 0 {
		// A namespace, or what is in another one, may change with no event.
		unwatched = time.Now().Add(cmp.Or(p.seen.interval, p.options.Interval))
	}
	return pollAt(unwatched, next.retryAt, p.seen.source.And(p.seen.values.Expiry).At, p.memo.expectedUntil)
}

func (p *pass) inputs() *inputs.Resolver {
	// What a new spec refers to may have been made a moment before it, and not be in the caches yet.
	return p.resolver(p.release.Status.ObservedGeneration != p.release.Generation).Permitting(p.gate.Permit)
}

func (p *pass) target() helm.Target {
	target := helm.Target{Name: p.release.GetReleaseName(), Namespace: p.release.GetTargetNamespace(), StorageNamespace: p.release.GetStorageNamespace()}
	if account := cmp.Or(p.release.Spec.ServiceAccountName, p.options.DefaultServiceAccount); account != "" && !p.previewing {
		target.User = "system:serviceaccount:" + p.release.Namespace + ":" + account
	}
	return target
}

// backoff is the pause after so many failures in a row.
func backoff(failures int) time.Duration {
	return min(time.Second<<min(max(failures-1, 0), 10), time.Minute)
}
