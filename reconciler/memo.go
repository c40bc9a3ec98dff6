package reconciler

import (
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/helm"
	"github.com/helmward/helmward/internal/policy"
)

// cacheLag is how long a cache is taken to be behind, rather than ahead, when it differs from what we just saw.
const cacheLag = 2 * time.Second

// memo is what one pass leaves for the next. Losing it costs requests, never a revision. Passes of one release
// never overlap, so it needs no lock.
type memo struct {
	// written is the HelmRelease after our last write, until the cache has caught up.
	written *v1.HelmRelease
	// expected is the history that we last read or wrote, until the cache has caught up.
	expected      helm.History
	expectedUntil time.Time

	operation *operation
	setback   *setback

	question *question
	// awaited and awaitedFile are the fetches, of the chart and of values, whose end wakes the release.
	awaited, awaitedFile <-chan struct{}
	audit                *audit
	inspection           *inspection
	// uninstalled is set once this process has begun to uninstall the release.
	uninstalled bool
}

// setback is a failure that left no record of itself, such as a template that does not render.
type setback struct {
	// goal is that of the step that failed. Another goal is tried at once.
	goal     string
	verdict  verdict
	failures int
	// policies is the version of those that it was tried under, and violations are what they denied.
	policies   string
	violations policy.Violations
}

func (m *memo) newer(cached *v1.HelmRelease) *v1.HelmRelease {
	if m.written != nil && m.written.UID == cached.UID && isOlder(cached.ResourceVersion, m.written.ResourceVersion) {
		return m.written.DeepCopy()
	}
	m.written = nil
	return cached
}

func isOlder(version, other string) bool {
	order, err := resourceversion.CompareResourceVersion(version, other)
	return err == nil && order < 0
}

func (m *memo) expect(history helm.History) {
	m.expected, m.expectedUntil = history, time.Now().Add(cacheLag)
}

func (m *memo) history(cached helm.History) helm.History {
	if time.Now().Before(m.expectedUntil) && !cached.Same(m.expected) {
		return m.expected
	}
	m.expected, m.expectedUntil = nil, time.Time{}
	return cached
}

func (m *memo) setBack(failed step, err error) {
	next := &setback{goal: failed.mark.Goal, verdict: failed.failure(err), failures: 1, policies: failed.policies}
	if m.setback != nil && m.setback.goal == next.goal {
		next.failures += m.setback.failures
	}
	next.violations, _ = errors.AsType[policy.Violations](err)
	pause := backoff(next.failures)
	if next.verdict.standing == stalled {
		// Only what lookup finds can make the next try differ.
		pause = longestRetry
	}
	next.verdict.retryAt, m.setback = time.Now().Add(pause), next
}

// memos holds the memo of each HelmRelease.
type memos struct {
	mu  sync.Mutex
	all map[types.NamespacedName]*memo
}

func (m *memos) of(key types.NamespacedName) *memo {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.all[key] == nil {
		m.all[key] = &memo{}
	}
	return m.all[key]
}

// forget drops the memo of a HelmRelease that is gone.
func (m *memos) forget(key types.NamespacedName) {
	m.drop(key, func(pace *helm.Pace) { pace.Interrupt("the HelmRelease was removed") })
}

// handOver drops the memo of a HelmRelease of another shard, whose reconciler takes up what is unfinished.
func (m *memos) handOver(key types.NamespacedName) {
	m.drop(key, func(pace *helm.Pace) { pace.HandOver(true) })
}

// drop first ends an operation that is running, which then wakes the key again.
func (m *memos) drop(key types.NamespacedName, end func(*helm.Pace)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if running := m.all[key].operation; running != nil && !running.ended() {
		end(running.pace)
		return
	}
	delete(m.all, key)
}
