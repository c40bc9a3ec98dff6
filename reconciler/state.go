package reconciler

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/decide"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/policy"
	"github.com/helmward/helmward/internal/record"
)

// cacheLag is how long a cache is taken to be behind, rather than ahead, when it differs from what we just saw.
const cacheLag = 2 * time.Second

// cachedState is what one pass leaves for the next. Losing it costs requests and time, but changes no outcome. Passes of
// one release never overlap, so it needs no lock.
type cachedState struct {
	// written is the HelmRelease after our last write, until the cache has caught up.
	written *v1.HelmRelease
	// expected is the history that we last read or wrote, until the cache has caught up.
	expected      record.History
	expectedUntil time.Time

	// action, preparation and lateWatch are the work in the background. There may be one of each.
	action      *action
	preparation *preparation
	lateWatch   *lateWatch
	failures    map[decide.FailureSlot]decide.Failure
	// candidate is the result of the last preparation, and rendering is that preparation while the candidate is fresh.
	candidate *decide.Candidate
	rendering *preparation

	query *chartQuery
	// awaitedChart and awaitedValues are the fetches whose end wakes the release.
	awaitedChart, awaitedValues <-chan struct{}
	activity                    *gates.Activity
	// These are what the policies say of the deployed revision, and of the last one that was attempted.
	deployedAudit, attemptAudit audit
	// ignoredGates are the violations of the last revision that this process has started, until the status has them.
	ignoredGates []v1.Violation
	// objects and drift are nil until the release has objects, and until those have been compared with the manifest.
	objects *watchedObjects
	drift   *driftState
	// owesRecovery is true from an event of bad health until the event that it is good again. The status cannot tell that
	// of a release that passes through Progressing on the way.
	owesRecovery bool
	// vouchAnnotation is the value that the last pass saw.
	vouchAnnotation string
	// deniedRecords are those that a policy kept from being vouched for when the records were last read.
	deniedRecords map[int]policy.Violations
	// foreignDigest is that of a deployed record that the status has no entry for, as it was at a resource version.
	foreignDigest struct{ resourceVersion, digest string }
	// objectsDeleted is set once an uninstall is known to have deleted all of the release's objects.
	objectsDeleted bool
}

// newer returns the cached HelmRelease, or our own last write to it if the cache is behind.
func (s *cachedState) newer(cached *v1.HelmRelease) *v1.HelmRelease {
	if s.written != nil && s.written.UID == cached.UID && cluster.IsOlder(cached.ResourceVersion, s.written.ResourceVersion) {
		return s.written.DeepCopy()
	}
	s.written = nil
	return cached
}

func (s *cachedState) expect(history record.History) {
	s.expected, s.expectedUntil = history, time.Now().Add(cacheLag)
}

// history returns the cached history, or the one that we have just seen if the cache is behind.
func (s *cachedState) history(cached record.History) record.History {
	if time.Now().Before(s.expectedUntil) && !cached.Same(s.expected) {
		return s.expected
	}
	s.expected, s.expectedUntil = nil, time.Time{}
	return cached
}

// states holds the cachedState of each HelmRelease.
type states struct {
	mu  sync.Mutex
	all map[types.NamespacedName]*cachedState
}

func (s *states) of(key types.NamespacedName) *cachedState {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.all[key] == nil {
		s.all[key] = &cachedState{}
	}
	return s.all[key]
}

// forget drops the state of a HelmRelease that is gone.
func (s *states) forget(key types.NamespacedName) {
	s.drop(key, func(a *action) { a.Interrupt("the HelmRelease was removed") })
}

// handOver drops the state of a HelmRelease of another shard, whose reconciler takes up what is unfinished.
func (s *states) handOver(key types.NamespacedName) {
	s.drop(key, func(a *action) { a.HandOver(true) })
}

// drop first ends an action that is running. Its end wakes the key again, and the state is dropped then.
func (s *states) drop(key types.NamespacedName, end func(*action)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.all[key].endLateWatch()
	s.all[key].forgetObjects()
	if preparation := s.all[key].preparation; preparation != nil {
		preparation.cancel()
	}
	if running := s.all[key].action; running != nil && !running.Ended() {
		end(running)
		return
	}
	delete(s.all, key)
}
