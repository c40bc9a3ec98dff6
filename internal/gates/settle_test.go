package gates

import (
	"math/rand/v2"
	"testing"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
)

var (
	start     = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	referring = &v1.HelmRelease{Spec: v1.HelmReleaseSpec{ValuesFrom: []v1.ValuesSource{{SecretKeyRef: &v1.KeyReference{}}}}}
)

// timeline plays events on a release that was deployed long ago.
type timeline struct {
	Settle
	inputs Inputs
}

func newTimeline() *timeline {
	l := &timeline{Settle: Settle{Time: 10 * time.Second}, inputs: Inputs{Generation: 1, Content: Content{SpecHash: "H"}}}
	l.Activity = NewActivity(reported(l.inputs, 1), start.Add(-time.Hour)).Observe(l.inputs, start.Add(-time.Hour))
	return l
}

// reported returns a release whose status is that of a generation.
func reported(inputs Inputs, generation int64) *v1.HelmRelease {
	release := &v1.HelmRelease{Status: v1.HelmReleaseStatus{ObservedGeneration: generation, LastHandledSync: inputs.Sync}}
	release.Generation = inputs.Generation
	return release
}

type event func(*timeline)

func edit(l *timeline)      { l.inputs.Generation++ }
func configMap(l *timeline) { l.inputs.SpecHash += "'" }
func sync(l *timeline)      { l.inputs.Sync += "'" }
func started(l *timeline)   { l.Activity = l.Started() }
func fetching(l *timeline)  { l.inputs.Generation++; l.inputs.Fetching = true }
func fetched(l *timeline)   { l.inputs.ChartDigest += "'"; l.inputs.Fetching = false }

func (l *timeline) at(second int, e event) {
	e(l)
	l.Activity = l.Observe(l.inputs, start.Add(time.Duration(second)*time.Second))
}

// opens returns the second at which the change starts.
func (l *timeline) opens(change Change, destructive ...string) int {
	for second := int(l.busyAt.Sub(start).Seconds()); ; second++ {
		now := start.Add(time.Duration(second) * time.Second)
		if l.Quiet(change, now) == nil && l.Destructive(change, destructive, now) == nil {
			return second
		}
	}
}

func TestWhenAChangeStarts(t *testing.T) {
	type step struct {
		second int
		event  event
	}
	for _, c := range []struct {
		why                string
		steps              []step
		plain, destructive int
	}{
		{"an edit of the spec", []step{{0, edit}}, 2, 2},
		{"a ConfigMap", []step{{0, configMap}}, 10, 60},
		{"each change starts the quiet anew", []step{{0, configMap}, {7, configMap}}, 17, 67},
		{"a ConfigMap, then an edit", []step{{0, configMap}, {5, edit}}, 7, 7},
		{"an edit, then a ConfigMap", []step{{0, edit}, {1, configMap}}, 3, 3},
		{"an edit of long ago hastens nothing", []step{{0, edit}, {3, configMap}}, 13, 63},
		{"nor does one that is deployed", []step{{0, edit}, {0, started}, {1, configMap}}, 11, 61},
		{"an edit whose chart takes long to fetch", []step{{0, fetching}, {30, fetched}}, 32, 32},
		{"a sync cuts short all but the wait of a destructive plan", []step{{0, configMap}, {4, sync}}, 4, 60},
	} {
		l := newTimeline()
		for _, s := range c.steps {
			l.at(s.second, s.event)
		}
		change := Change{Release: referring, OfReferences: true}
		if plain, destructive := l.opens(change), l.opens(change, "Namespace shop"); plain != c.plain || destructive != c.destructive {
			t.Errorf("%s: starts at %d s, and if destructive at %d s", c.why, plain, destructive)
		}
	}
}

func TestWhatSettles(t *testing.T) {
	for _, c := range []struct {
		why    string
		change Change
		want   int
	}{
		{"inline values", Change{Release: &v1.HelmRelease{}, OfReferences: true}, 0},
		{"values from the web", Change{OfReferences: true, Release: &v1.HelmRelease{
			Spec: v1.HelmReleaseSpec{ValuesFrom: []v1.ValuesSource{{ExternalSourceRef: &v1.ExternalReference{}}}},
		}}, 0},
		{"a first install", Change{Release: referring, OfReferences: true, FirstInstall: true}, 0},
		{"a dependency", Change{Release: &v1.HelmRelease{Spec: v1.HelmReleaseSpec{DependsOn: make([]v1.ObjectReference, 1)}}, OfReferences: true}, 10},
		{"a new version in the range", Change{Release: referring}, 2},
	} {
		l := newTimeline()
		l.at(0, configMap)
		if got := l.opens(c.change); got != c.want {
			t.Errorf("%s: starts at %d s", c.why, got)
		}
	}
}

func TestARestartNeverHastensAChange(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	change := Change{Release: referring, OfReferences: true}
	for range 2000 {
		l, second := newTimeline(), 0
		for range 1 + random.IntN(5) {
			second += random.IntN(5)
			l.at(second, []event{edit, configMap, sync, started}[random.IntN(4)])
		}
		// The status has reported the sync, and perhaps not the last edits.
		restarted := &timeline{Settle: Settle{Time: l.Time}, inputs: l.inputs}
		second += random.IntN(5)
		restarted.Activity = NewActivity(reported(l.inputs, 1+random.Int64N(l.inputs.Generation)), start.Add(time.Duration(second)*time.Second))
		restarted.at(second, func(*timeline) {})
		if restarted.opens(change) < l.opens(change) || restarted.opens(change, "x") < l.opens(change, "x") {
			t.Fatalf("%+v starts earlier after a restart at %d s", l.Activity, second)
		}
	}
}
