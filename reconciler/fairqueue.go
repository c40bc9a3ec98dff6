package reconciler

import (
	"cmp"
	"container/list"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// fairQueue keeps one namespace from holding every worker. A namespace that has a pass running starts another only while
// fewer than limit run in all. The controller has one goroutine more than that, which is left for a namespace with none.
//
// The inner queue still merges requests, delays them, and never hands out one twice at a time. What it hands out joins
// the line of its namespace. If that cannot start, it is parked there, and is offered to the inner queue again once it can.
type fairQueue struct {
	priorityqueue.PriorityQueue[reconcile.Request]
	limit int

	mu sync.Mutex
	// lines has the namespaces that have a pass running or parked.
	lines   map[string]*line
	parked  map[reconcile.Request]*parkedRequest
	running int
	// offered counts the parked requests that are in the inner queue too.
	offered int
}

// line is the work of one namespace. Its lists hold *parkedRequest, oldest first.
type line struct {
	running        int
	changes, polls list.List
}

type parkedRequest struct {
	reconcile.Request
	priority int
	offered  bool
	place    *list.Element
}

func newFairQueue(inner priorityqueue.PriorityQueue[reconcile.Request], limit int) *fairQueue {
	return &fairQueue{
		PriorityQueue: inner, limit: limit, lines: map[string]*line{}, parked: map[reconcile.Request]*parkedRequest{},
	}
}

func (q *fairQueue) Get() (request reconcile.Request, shutdown bool) {
	request, _, shutdown = q.GetWithPriority()
	return request, shutdown
}

func (q *fairQueue) GetWithPriority() (request reconcile.Request, priority int, shutdown bool) {
	for {
		if request, priority, shutdown = q.PriorityQueue.GetWithPriority(); shutdown {
			return request, priority, true
		}
		if priority, started := q.start(request, priority); started {
			return request, priority, false
		}
		q.PriorityQueue.Done(request)
	}
}

func (q *fairQueue) Done(request reconcile.Request) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.running--
	own := q.lines[request.Namespace]
	if own.running--; own.running == 0 && own.first() == nil {
		delete(q.lines, request.Namespace)
	}
	q.offer()
	q.PriorityQueue.Done(request)
}

// Len counts what is parked too.
func (q *fairQueue) Len() int {
	q.mu.Lock()
	parked := len(q.parked) - q.offered
	q.mu.Unlock()
	return parked + q.PriorityQueue.Len()
}

// start begins a pass if it is the request's turn, and returns the highest priority that it was queued with.
func (q *fairQueue) start(request reconcile.Request, priority int) (highest int, started bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	defer q.offer()
	own, parked := q.park(request, priority)
	if own.first() != parked || !q.mayStart(own) {
		return 0, false
	}
	own.listFor(parked.priority).Remove(parked.place)
	delete(q.parked, request)
	own.running++
	q.running++
	return parked.priority, true
}

// park puts a request in its line. One that is there already keeps its place, unless its priority has risen.
func (q *fairQueue) park(request reconcile.Request, priority int) (*line, *parkedRequest) {
	own, parked := q.lines[request.Namespace], q.parked[request]
	if own == nil {
		own = &line{}
		q.lines[request.Namespace] = own
	}
	switch {
	case parked == nil:
		parked = &parkedRequest{Request: request, priority: priority}
		parked.place, q.parked[request] = own.listFor(priority).PushBack(parked), parked
	case priority > parked.priority:
		own.listFor(parked.priority).Remove(parked.place)
		parked.priority, parked.place = priority, own.listFor(priority).PushBack(parked)
	}
	if parked.offered {
		parked.offered = false
		q.offered--
	}
	return own, parked
}

func (q *fairQueue) mayStart(own *line) bool {
	return own.running == 0 || q.running < q.limit
}

// offer gives the inner queue the first request of each line that may start. The caller holds the lock.
func (q *fairQueue) offer() {
	for _, own := range q.lines {
		if next := own.first(); next != nil && !next.offered && q.mayStart(own) {
			next.offered = true
			q.offered++
			q.AddWithOpts(priorityqueue.AddOpts{Priority: new(next.priority)}, next.Request)
		}
	}
}

func (l *line) listFor(priority int) *list.List {
	if priority < 0 {
		return &l.polls
	}
	return &l.changes
}

// first returns the request whose turn is next, or nil.
func (l *line) first() *parkedRequest {
	if place := cmp.Or(l.changes.Front(), l.polls.Front()); place != nil {
		return place.Value.(*parkedRequest)
	}
	return nil
}
