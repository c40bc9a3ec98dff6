package reconciler

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// shop is a fair queue with its workers. Each pass runs until the test ends it.
type shop struct {
	*fairQueue
	t *testing.T

	passes  sync.Mutex
	ends    map[string]chan struct{}
	started []string
}

func inShop(t *testing.T, limit int, test func(*shop)) {
	synctest.Test(t, func(t *testing.T) {
		s := &shop{fairQueue: newFairQueue(priorityqueue.New[reconcile.Request](""), limit), t: t, ends: map[string]chan struct{}{}}
		for range limit + 1 {
			go s.work()
		}
		defer func() {
			s.ShutDown()
			for _, name := range s.atWork() {
				s.end(name)
			}
		}()
		test(s)
	})
}

func (s *shop) work() {
	for request, shutdown := s.Get(); !shutdown; request, shutdown = s.Get() {
		end := make(chan struct{})
		s.passes.Lock()
		if s.ends[request.String()] != nil {
			s.t.Errorf("%s has two passes at a time", request)
		}
		s.ends[request.String()], s.started = end, append(s.started, request.String())
		s.passes.Unlock()
		<-end
		s.Done(request)
	}
}

func (s *shop) add(priority int, names ...string) {
	for _, name := range names {
		namespace, name, _ := strings.Cut(name, "/")
		request := reconcile.Request{NamespacedName: types.NamespacedName{Namespace: namespace, Name: name}}
		s.AddWithOpts(priorityqueue.AddOpts{Priority: &priority}, request)
		synctest.Wait()
	}
}

func (s *shop) end(name string) {
	s.passes.Lock()
	close(s.ends[name])
	delete(s.ends, name)
	s.passes.Unlock()
	synctest.Wait()
}

func (s *shop) atWork() (names []string) {
	s.passes.Lock()
	defer s.passes.Unlock()
	for name := range s.ends {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

func (s *shop) expect(atWork string, queued int) {
	s.t.Helper()
	if got := strings.Join(s.atWork(), " "); got != atWork || s.Len() != queued {
		s.t.Fatalf("%q are at work and %d queued, want %q and %d", got, s.Len(), atWork, queued)
	}
}

func TestTheLastWorkerIsForANamespaceWithNone(t *testing.T) {
	inShop(t, 2, func(s *shop) {
		s.add(0, "a/1", "a/2", "a/3", "a/4")
		s.expect("a/1 a/2", 2)
		s.add(handler.LowPriority, "b/1")
		s.expect("a/1 a/2 b/1", 2)
		s.end("a/1")
		s.expect("a/2 b/1", 2)
		s.end("b/1")
		s.expect("a/2 a/3", 1)
	})
}

func TestParkedChangesGoBeforePolls(t *testing.T) {
	inShop(t, 1, func(s *shop) {
		s.add(0, "a/first")
		s.add(handler.LowPriority, "a/poll", "a/edited", "a/poll")
		s.add(0, "a/change", "a/edited", "a/first")
		for _, name := range []string{"a/first", "a/change", "a/edited", "a/first"} {
			if at := s.atWork(); !slices.Equal(at, []string{name}) {
				t.Fatalf("%v are at work, want %s", at, name)
			}
			s.end(name)
		}
		s.expect("a/poll", 0)
	})
}

func TestNoRequestIsLostAndNoWorkerIdles(t *testing.T) {
	const limit = 3
	inShop(t, limit, func(s *shop) {
		random, owed := rand.New(rand.NewPCG(1, 1)), map[string]bool{}
		for step := 0; step < 3000 || len(s.atWork()) > 0; step++ {
			if at := s.atWork(); len(at) > 0 && (step >= 3000 || random.IntN(2) == 0) {
				s.end(at[random.IntN(len(at))])
			} else {
				name := fmt.Sprint(random.IntN(3), "/", random.IntN(10))
				owed[name] = true
				s.add(handler.LowPriority*random.IntN(2), name)
			}
			s.passes.Lock()
			for _, name := range s.started {
				delete(owed, name)
			}
			s.started = nil
			s.passes.Unlock()
			for name := range owed {
				if at := s.atWork(); len(at) < limit && !slices.Contains(at, name) {
					t.Fatalf("at step %d, %s waits while only %v are at work", step, name, at)
				}
			}
		}
		if len(owed)+s.Len()+len(s.lines) > 0 {
			t.Errorf("%v never started; %d are queued, in %d lines", owed, s.Len(), len(s.lines))
		}
	})
}
