package reconciler

import (
	"context"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/helmward/helmward/internal/metrics"
)

// operations are those that are running, for the process to see to before it ends.
type operations struct {
	// patience is how long a hook that is running may hold up the end of the process.
	patience time.Duration

	mu      sync.Mutex
	running map[*operation]struct{}
	closed  bool
	done    sync.WaitGroup
}

// start runs a function for an operation, unless the process is ending.
func (o *operations) start(op *operation, run func()) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return false
	}
	o.running[op] = struct{}{}
	metrics.RunningActions.Inc()
	o.done.Go(func() {
		run()
		metrics.RunningActions.Dec()
		o.mu.Lock()
		defer o.mu.Unlock()
		delete(o.running, op)
	})
	return true
}

// Start waits for the end of the process, which keeps its lease until this returns. Writes and hooks are finished;
// a wait for workloads is left to the next leader.
func (o *operations) Start(ctx context.Context) error {
	<-ctx.Done()
	o.handOver(false)
	impatient := time.AfterFunc(o.patience, func() {
		log.FromContext(ctx).Info("Leaving hooks that are still running to the next reconciler, which runs them again")
		o.handOver(true)
	})
	defer impatient.Stop()
	o.done.Wait()
	return nil
}

func (o *operations) handOver(atOnce bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	for op := range o.running {
		op.pace.HandOver(atOnce)
	}
}
