package reconciler

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/decide"
	"github.com/helmward/helmward/internal/health"
	"github.com/helmward/helmward/internal/objectwatch"
	"github.com/helmward/helmward/internal/plan"
	"github.com/helmward/helmward/internal/record"
	"github.com/helmward/helmward/internal/release"
	"github.com/helmward/helmward/internal/schedule"
)

const (
	// watchGracePeriod outlasts a restart of the API server, which would otherwise turn the health of every release Unknown.
	watchGracePeriod = 30 * time.Second
	// inventoryRetry is the pause before a record that could not be read is tried again.
	inventoryRetry = 30 * time.Second
)

// watchedObjects is what the passes of a release know of its objects.
type watchedObjects struct {
	set    *objectwatch.Set
	health health.Release
	// revision and created identify the record that the set has the objects of. The revision is 0 before there is one.
	revision int
	created  time.Time
	// omitted is true if the set came from a status that had no room for some of that record's objects. misplaced is true
	// if it has an object under the wrong scope. Either way the record is read again.
	omitted, misplaced bool
	// applied is what our last action has applied, until the set has it.
	applied *release.Inventory
	// failure is why that record could not be read at its resource version failedOn.
	failure, failedOn string
	retryAt           time.Time
	// dueAt, unless zero, is when time alone may change the health.
	dueAt time.Time
}

func (r *releases) objectsOf(key types.NamespacedName, state *cachedState) *watchedObjects {
	if state.objects == nil {
		state.objects = &watchedObjects{set: r.watcher.NewSet(func() { r.queue.wake(key) })}
	}
	return state.objects
}

func (s *cachedState) forgetObjects() {
	if s.objects != nil {
		s.objects.set.Close()
		s.objects = nil
	}
}

// startWatches runs before the first pass. It takes the objects of all releases from their statuses, so that a restart
// costs one list for each kind, and no request for any release.
func (r *releases) startWatches(ctx context.Context) {
	var all v1.HelmReleaseList
	// If this fails, each release reads its record instead.
	_ = r.client.List(ctx, &all, client.MatchingLabelsSelector{Selector: r.options.Shard}, client.UnsafeDisableDeepCopy)
	for i := range all.Items {
		key := client.ObjectKeyFromObject(&all.Items[i])
		r.objectsOf(key, r.states.of(key)).restore(&all.Items[i])
	}
	if r.options.WatchObjects {
		r.watcher.Start(context.WithoutCancel(ctx))
	}
}

// restore takes up the inventory of a status. If that is not complete, the record is still read.
func (w *watchedObjects) restore(hr *v1.HelmRelease) {
	status := hr.Status
	var objects []objectwatch.Object
	for _, entry := range status.Inventory {
		// An entry that is Unknown, or Progressing with no time, may be of an object that the release's identity has never
		// been allowed to read. The watch must not tell of it until that identity has read it.
		readable := entry.Health != v1.HealthUnknown && (entry.Health != v1.HealthProgressing || entry.Since != nil)
		objects = append(objects, objectwatch.Object{Ref: health.RefOf(entry), Readable: readable})
		w.health.Restore(entry)
	}
	w.set.SetCriteria(criteriaOf(hr))
	w.set.Replace(objects)
	at := slices.IndexFunc(status.History, func(r v1.Revision) bool { return r.Revision == status.InventoryRevision })
	// An empty inventory may be one that was lost, and would have the release healthy for ever.
	if at >= 0 && len(status.Inventory) > 0 {
		w.revision, w.created = status.InventoryRevision, status.History[at].Time.Time
	}
	w.omitted = status.InventoryOmitted > 0
}

func criteriaOf(hr *v1.HelmRelease) objectwatch.Criteria {
	owner := plan.Owner{Name: hr.GetReleaseName(), Namespace: hr.GetTargetNamespace()}
	return objectwatch.Criteria{Owner: owner, Rules: hr.Spec.HealthCheckExprs, WaitForJobs: hr.Spec.WaitForJobs}
}

// expectObjects has the watches look out for the objects of a revision that is about to be deployed.
func (p *pass) expectObjects(prepared *release.Prepared) {
	p.syncCriteria().set.Expect(prepared.Written())
}

// syncCriteria brings the rules up to date.
func (p *pass) syncCriteria() *watchedObjects {
	w := p.objectsOf(p.key(), p.state)
	for _, id := range w.set.SetCriteria(criteriaOf(p.facts.HelmRelease)) {
		w.health.Reset(id)
	}
	return w
}

// observeObjects finds out how the release's objects are doing, and which have been edited. It makes a request only for
// what no watch can tell: the objects of someone else's revision, a deletion, and the cause of some trouble.
func (p *pass) observeObjects(ctx context.Context) {
	f, inCluster := &p.facts, p.facts.InCluster()
	f.Objects, f.EditsDueAt = nil, time.Time{}
	if w := p.state.objects; w != nil {
		w.dueAt = time.Time{}
		if f.Deploying() {
			// Even if the revision fails before it applies anything, the objects must be seen ready to be Healthy again.
			w.health.ResetAll()
		}
	}
	switch {
	case f.Deploying():
		return
	case inCluster == nil && f.Unreadable != nil && len(f.Status.History) > 0 && !f.Deleting():
		f.Objects = &decide.Objects{Watch: decide.WatchFailing, Failure: f.Unreadable.Error()}
		return
	case inCluster == nil:
		p.state.forgetObjects()
		return
	}
	w, session := p.syncCriteria(), sync.OnceValues(p.openSession)
	f.Objects = &decide.Objects{Revision: inCluster.Revision, Watch: decide.WatchFailing}
	if !p.options.WatchObjects {
		f.Objects.Watch = decide.WatchOff
	}
	if f.Objects.Failure = p.loadInventory(ctx, w, inCluster); f.Objects.Failure != "" {
		return
	}
	observations, readAgainAt := w.set.Observe(ctx, func(ctx context.Context, ref cluster.Ref, metadataOnly bool) (metav1.Object, error) {
		s, err := session()
		if err != nil {
			return nil, err
		}
		object, err := s.Read(ctx, ref, metadataOnly)
		w.misplaced = w.misplaced || errors.Is(err, release.ErrMisplaced)
		return object, err
	})
	if p.options.WatchObjects {
		f.Objects.Entries, w.dueAt = w.health.Update(p.healthOptions(ctx, inCluster, session), observations)
		f.Objects.Watch, w.dueAt = watchOf(observations), schedule.Earliest(w.dueAt, readAgainAt)
	} else {
		for _, seen := range observations {
			f.Objects.Entries = append(f.Objects.Entries, health.EntryOf(seen.Ref, v1.HealthUnknown))
		}
	}
	p.addDrift(observations)
}

func (p *pass) healthOptions(ctx context.Context, inCluster *record.Record, session func() (*release.Session, error)) health.Options {
	f := &p.facts
	options := health.Options{Now: time.Now(), Delay: p.options.HealthDelay, Timeout: f.GetTimeout()}
	if f.History.Current().Before(inCluster.Revision) == nil {
		options.Timeout = max(options.Timeout, f.GetInstallTimeout())
	}
	options.Inspect = func(seen objectwatch.Observation) health.Details {
		s, err := session()
		if err != nil {
			return health.Details{Message: "it is not ready, and cannot be inspected: " + err.Error()}
		}
		return s.Inspect(ctx, inCluster.Revision, seen)
	}
	return options
}

func watchOf(observations []objectwatch.Observation) decide.Watch {
	watch := decide.WatchLive
	for _, seen := range observations {
		switch seen.Visibility {
		case objectwatch.Unwatched:
			return decide.WatchFailing
		case objectwatch.Awaited:
			watch = decide.WatchStarting
		case objectwatch.Seen, objectwatch.Gone:
		}
	}
	return watch
}

// loadInventory gives the set the objects of a revision, unless it has them. It returns why it cannot, or "".
func (p *pass) loadInventory(ctx context.Context, w *watchedObjects, of *record.Record) (failure string) {
	inventory, sameRevision := w.applied, w.revision == of.Revision && w.created.Equal(of.Created)
	w.applied = nil
	if sameRevision && !w.omitted && !w.misplaced {
		return ""
	}
	if inventory == nil || inventory.Revision != of.Revision {
		if w.failedOn == of.ResourceVersion && time.Now().Before(w.retryAt) {
			w.dueAt = w.retryAt
			return w.failure
		}
		// Only names are taken from the record, and each object is then read as the release's identity.
		session, err := p.openOwnSession()
		if err == nil {
			inventory, err = session.Inventory(ctx, of.Revision)
		}
		if err != nil {
			w.failure, w.failedOn, w.retryAt = err.Error(), of.ResourceVersion, time.Now().Add(inventoryRetry)
			w.dueAt = w.retryAt
			return w.failure
		}
	}
	w.set.Replace(inventory.Objects)
	// A status has the worst objects first. If it had room for a healthy one, all that it left out were healthy.
	restIsHealthy := slices.ContainsFunc(p.facts.Status.Inventory, func(e v1.InventoryEntry) bool {
		return e.Health == v1.HealthHealthy
	})
	if !sameRevision {
		w.health.ResetAll()
	} else if w.omitted && restIsHealthy {
		for _, object := range inventory.Objects {
			w.health.AssumeHealthy(object.ID)
		}
	}
	w.revision, w.created, w.omitted, w.misplaced = of.Revision, of.Created, false, false
	return ""
}
