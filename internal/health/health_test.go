package health_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/health"
	"github.com/helmward/helmward/internal/objectwatch"
	"github.com/helmward/helmward/internal/readiness"
)

const delay, timeout = 10, 300

var (
	start = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	web   = cluster.Ref{ID: cluster.ID{Kind: schema.GroupKind{Group: "apps", Kind: "Deployment"}, Name: "web"}, Version: "v1"}

	starting, failing, none = &readiness.PodsState{Starting: true}, &readiness.PodsState{Failing: true}, &readiness.PodsState{}
)

// story plays the reconciler for one object: it updates when the object changes, and when it was asked to.
type story struct {
	release  health.Release
	now, due time.Time
	seen     objectwatch.Observation
	pods     *readiness.PodsState
	entry    v1.InventoryEntry
	// told has each change of health, with its second.
	told        []string
	inspections int
}

func newStory() *story {
	return &story{now: start, seen: objectwatch.Observation{Ref: web}}
}

func (s *story) update() {
	inspect := func(seen objectwatch.Observation) health.Details {
		s.inspections++
		return health.Details{Message: "masked", Pods: s.pods, BindsOnFirstUse: seen.UnusedClaim == "lazy"}
	}
	options := health.Options{Now: s.now, Delay: delay * time.Second, Timeout: timeout * time.Second, Inspect: inspect}
	entries, due := s.release.Update(options, []objectwatch.Observation{s.seen})
	if entries[0].Health != s.entry.Health {
		s.told = append(s.told, fmt.Sprintf("%s@%.0f", entries[0].Health, s.now.Sub(start).Seconds()))
	}
	if !due.IsZero() && !due.After(s.now) {
		panic("an update asks for another at once")
	}
	if strings.Contains(entries[0].Message, "secret") {
		panic("the message of a verdict is told without an inspection")
	}
	s.entry, s.due = entries[0], due
}

func (s *story) pass(seconds int) {
	end := s.now.Add(time.Duration(seconds) * time.Second)
	for s.update(); !s.due.IsZero() && !s.due.After(end); s.update() {
		s.now = s.due
	}
	s.now = end
}

// is has the object in a state for some seconds. With nil for its pods, it is of a kind that has none.
func (s *story) is(state readiness.State, pods *readiness.PodsState, seconds int) {
	s.seen.Visibility, s.seen.Verdict = objectwatch.Seen, readiness.Verdict{State: state, Message: "a secret"}
	s.seen.Pods, s.pods = metav1.ListOptions{}, pods
	if pods != nil {
		s.seen.Pods.LabelSelector = "app=web"
	}
	s.pass(seconds)
}

func (s *story) ready(seconds int) {
	s.is(readiness.Ready, nil, seconds)
}

func (s *story) sight(sight objectwatch.Visibility, seconds int) {
	s.seen.Visibility = sight
	s.pass(seconds)
}

func (s *story) restart() {
	s.release = health.Release{}
	s.release.Restore(s.entry)
	s.seen.Spec += 1000 // Each process hashes in its own way.
}

func TestDamping(t *testing.T) {
	const down, progressing = readiness.Down, readiness.Progressing
	for _, c := range []struct {
		why, want string
		play      func(*story)
	}{
		{"a short outage is not told", "", func(s *story) { s.is(down, none, 9); s.ready(1); s.is(down, none, 9); s.ready(60) }},
		{"a longer one is, and so is a recovery that lasts", "Degraded@10 Healthy@70", func(s *story) { s.is(down, none, 60); s.ready(60) }},
		{"a deletion that hangs is", "Progressing@10 Degraded@300", func(s *story) { s.seen.Verdict = readiness.BeingDeleted; s.pass(400) }},
		{"trouble gets no new timeout for having been out of sight", "Degraded@10 Unknown@400 Degraded@410", func(s *story) {
			s.is(down, nil, 400)
			s.restart()
			s.sight(objectwatch.Unwatched, 10)
			s.is(down, nil, 1)
		}},
		{"a slow rolling restart is not", "", func(s *story) {
			for range 10 {
				s.seen.UpdatedPods++
				s.is(progressing, starting, 200)
			}
			s.ready(1)
		}},
		{"nor is an autoscaler that never rests", "", func(s *story) {
			for range 100 {
				s.seen.Spec++
				s.is(progressing, starting, 15)
			}
		}},
		{"a rollout that stands still is, after the timeout", "Degraded@300", func(s *story) { s.is(progressing, starting, 1000) }},
		{"and sooner if its pods crash", "Degraded@10", func(s *story) { s.is(progressing, failing, 100) }},
		{"also if only they change", "Degraded@40", func(s *story) { s.is(progressing, starting, 30); s.pods = failing; s.pass(100) }},
		{"the only pod being replaced is no failure, nor healthy", "Progressing@10 Healthy@40", func(s *story) { s.is(down, starting, 40); s.ready(1) }},
		{"a resource that was ready and is not", "Degraded@10", func(s *story) { s.is(down, nil, 100) }},
		{"one with a new spec has the timeout", "Progressing@10 Degraded@300", func(s *story) { s.seen.Spec++; s.is(down, nil, 400) }},
		{"one that says that it has failed", "Degraded@10", func(s *story) { s.seen.Spec++; s.is(readiness.Failed, nil, 20) }},
		{"a crash after each start does not flap for long", "Degraded@10 Healthy@40 Degraded@55", func(s *story) {
			for range 10 {
				s.is(down, failing, 30)
				s.ready(15)
			}
		}},
		{"what is restored at once was never missing", "", func(s *story) { s.sight(objectwatch.Gone, 3); s.ready(60) }},
		{"what is not, is", "Missing@10", func(s *story) { s.sight(objectwatch.Gone, 60) }},
		{"a watch that starts changes nothing", "", func(s *story) { s.sight(objectwatch.Awaited, 20) }},
		{"one that fails does at once", "Unknown@0 Healthy@5", func(s *story) { s.sight(objectwatch.Unwatched, 5); s.ready(1) }},
		{"so does a rule that fails", "Unknown@0", func(s *story) { s.is(readiness.Unknown, nil, 60) }},
		{"a new revision is not healthy until it is seen to be", "Progressing@0 Healthy@5", func(s *story) {
			s.release.Reset(web.ID)
			s.sight(objectwatch.Awaited, 5)
			s.ready(1)
		}},
		{"nothing is known of what no controller has seen", "Progressing@0", func(s *story) {
			s.release.Reset(web.ID)
			s.is(readiness.Unobserved, none, 1000)
		}},
		{"a revision that mends it counts at once", "Degraded@10 Healthy@20", func(s *story) {
			s.is(down, none, 20)
			s.release.Reset(web.ID)
			s.ready(1)
		}},
		{"one that changes it starts anew", "Degraded@10 Progressing@20", func(s *story) {
			s.is(down, none, 20)
			s.release.Reset(web.ID)
			s.seen.Spec++
			s.is(down, starting, 60)
		}},
		{"a claim that waits for its first pod", "", func(s *story) { s.seen.UnusedClaim = "lazy"; s.is(down, nil, 1000) }},
		{"one that should be bound", "Degraded@10", func(s *story) { s.seen.UnusedClaim = "eager"; s.is(down, nil, 1000) }},
		{"a restart keeps what was told", "Degraded@10", func(s *story) {
			s.is(down, none, 20)
			s.restart()
			s.sight(objectwatch.Awaited, 2)
			s.is(down, starting, 20)
		}},
	} {
		t.Run(c.why, func(t *testing.T) {
			s := newStory()
			s.ready(0)
			s.told = nil
			c.play(s)
			if got := strings.Join(s.told, " "); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

// A rollback rests on when the trouble began.
func TestSince(t *testing.T) {
	for _, c := range []struct {
		why  string
		want int
		play func(*story)
	}{
		{"a revision has left it alone", 0, func(s *story) { s.is(readiness.Failed, nil, 60); s.release.Reset(web.ID) }},
		{"also after a restart", 0, func(s *story) { s.is(readiness.Failed, nil, 60); s.restart(); s.release.Reset(web.ID) }},
		{"also before it counted", 0, func(s *story) { s.is(readiness.Down, starting, 60); s.release.Reset(web.ID) }},
		{"a revision has changed it", 60, func(s *story) { s.is(readiness.Down, starting, 60); s.release.Reset(web.ID); s.seen.Spec++ }},
		{"its watch has failed meanwhile", 0, func(s *story) {
			s.is(readiness.Failed, nil, 60)
			s.sight(objectwatch.Unwatched, 60)
			s.is(readiness.Failed, nil, 0)
		}},
		{"it had no status until it was deleted", 900, func(s *story) {
			s.is(readiness.Unobserved, nil, 900)
			s.restart()
			s.sight(objectwatch.Gone, 0)
		}},
	} {
		s := newStory()
		c.play(s)
		s.pass(2 * timeout)
		if !s.entry.Health.IsFailing() || s.entry.Since.Sub(start) != time.Duration(c.want)*time.Second {
			t.Errorf("%s: got %+v, want it failing since second %d", c.why, s.entry, c.want)
		}
	}
}

// Whatever has happened before, a state that lasts is told truly in the end, and then costs no further request.
func TestWhatLastsIsToldAndThenCostsNothing(t *testing.T) {
	ends := map[v1.Health]func(*story, *rand.Rand){
		v1.HealthHealthy: func(s *story, _ *rand.Rand) { s.ready(0) },
		v1.HealthMissing: func(s *story, _ *rand.Rand) { s.sight(objectwatch.Gone, 0) },
		v1.HealthUnknown: func(s *story, _ *rand.Rand) { s.is(readiness.Unknown, nil, 0) },
		v1.HealthDegraded: func(s *story, random *rand.Rand) {
			states := []readiness.State{readiness.Progressing, readiness.Down, readiness.Failed}
			s.is(states[random.IntN(3)], []*readiness.PodsState{nil, none, starting, failing}[random.IntN(4)], 0)
		},
	}
	all := []v1.Health{v1.HealthHealthy, v1.HealthMissing, v1.HealthUnknown, v1.HealthDegraded}
	for seed := range uint64(2000) {
		random, s := rand.New(rand.NewPCG(seed, 0)), newStory()
		s.update()
		for range 20 {
			switch random.IntN(10) {
			case 0:
				s.restart()
			case 1:
				s.release.Reset(web.ID)
			case 2:
				s.seen.Spec++
			case 3:
				s.sight([]objectwatch.Visibility{objectwatch.Awaited, objectwatch.Unwatched}[random.IntN(2)], 0)
			case 4:
				s.is(readiness.Unobserved, nil, 0)
			default:
				ends[all[random.IntN(len(all))]](s, random)
			}
			s.pass(random.IntN(40))
		}
		want := all[random.IntN(len(all))]
		ends[want](s, random)
		s.pass(timeout + 4*delay)
		before := s.inspections
		s.pass(3600)
		if s.entry.Health != want || !s.due.IsZero() || s.inspections > before {
			t.Fatalf("seed %d: want %s, got %v, due at %v, with %d more inspections", seed, want, s.told, s.due, s.inspections-before)
		}
	}
}
