// Package notify posts events to Flux's notification-controller, in the order in which they happened. Whoever has an
// event never waits for the receiver: what cannot be queued or delivered is counted and given up.
package notify

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/helmward/helmward/internal/lru"
	"github.com/helmward/helmward/internal/metrics"
)

// limits bound the memory and the time that a receiver can cost.
type limits struct {
	// queue is how many events may wait.
	queue int
	// request bounds one try, and drain the wait at the end of the process.
	request, drain time.Duration
	backoff        wait.Backoff
}

// The queue has room for the two events of each of a thousand upgrades, and the tries outlast a restart of the receiver.
// Flux takes up to 15 seconds over an event. If it were cut off sooner, it would refuse the next try as a repeat.
var standard = limits{
	queue: 2000, request: 20 * time.Second, drain: 3 * time.Second,
	backoff: wait.Backoff{Steps: 5, Duration: time.Second, Factor: 2, Jitter: 0.1},
}

var (
	errFull    = errors.New("the queue is full")
	errStopped = errors.New("the process is ending")
)

// Notifier has the queue. A nil Notifier posts nothing.
type Notifier struct {
	receiver *receiver
	logger   logr.Logger
	drain    time.Duration
	giveUp   context.CancelCauseFunc
	done     chan struct{}

	mu     sync.Mutex
	queue  chan fluxEvent
	closed bool
	// queued has the IDs of recent events. While the API server takes no writes, it cannot say that one is a repeat.
	queued *lru.Cache[string, struct{}]

	logging  rate.Sometimes
	unlogged atomic.Int64
}

// Start returns a Notifier that posts to a URL until it is closed, or nil if the address is empty.
func Start(address string, logger logr.Logger) (*Notifier, error) {
	if address == "" {
		return nil, nil
	}
	return start(address, logger, standard)
}

func start(address string, logger logr.Logger, l limits) (*Notifier, error) {
	to, err := newReceiver(address, l.request, l.backoff)
	if err != nil {
		return nil, err
	}
	// A series that began at 1 would show no increase for the first loss.
	for _, each := range []result{delivered, duplicate, failed, dropped} {
		metrics.Notifications.WithLabelValues(string(each))
	}
	ctx, giveUp := context.WithCancelCause(context.Background())
	n := &Notifier{
		receiver: to, logger: logger, drain: l.drain, giveUp: giveUp, done: make(chan struct{}),
		queue: make(chan fluxEvent, l.queue), queued: lru.New[string, struct{}](int64(l.queue), nil),
		logging: rate.Sometimes{Interval: time.Minute},
	}
	go n.work(ctx)
	return n, nil
}

// Post queues an event, unless one with its ID was queued lately. It returns at once.
func (n *Notifier) Post(event Event) {
	if n == nil {
		return
	}
	if err := n.enqueue(event.ID, event.forFlux()); err != nil {
		n.count(dropped, err)
	}
}

func (n *Notifier) enqueue(id string, event fluxEvent) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if _, repeat := n.queued.Get(id); repeat && id != "" {
		return nil
	}
	if n.closed {
		return errStopped
	}
	select {
	case n.queue <- event:
		n.queued.Put(id, struct{}{}, 1)
		return nil
	default:
		return errFull
	}
}

// Close gives what is queued a few seconds to be delivered, and drops the rest.
func (n *Notifier) Close() {
	if n == nil {
		return
	}
	n.mu.Lock()
	if !n.closed {
		n.closed = true
		close(n.queue)
	}
	n.mu.Unlock()
	deadline := time.AfterFunc(n.drain, func() { n.giveUp(errStopped) })
	defer deadline.Stop()
	<-n.done
	if lost := n.unlogged.Swap(0); lost > 0 {
		n.logger.Info("Notifications were lost", "count", lost)
	}
}

func (n *Notifier) work(ctx context.Context) {
	defer close(n.done)
	for event := range n.queue {
		if body, err := json.Marshal(event); err != nil {
			n.count(failed, err)
		} else {
			n.count(n.receiver.deliver(ctx, body))
		}
	}
}

// count notes what became of an event. Losses are logged once a minute at most, with their number since the last line.
func (n *Notifier) count(outcome result, cause error) {
	if cause != nil {
		n.unlogged.Add(1)
		n.logging.Do(func() {
			n.logger.Info("Notifications were lost", "count", n.unlogged.Swap(0), "error", cause.Error())
		})
	}
	metrics.Notifications.WithLabelValues(string(outcome)).Inc()
}
