package process

import (
	"context"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/helmward/helmward/internal/cluster"
)

// A standby takes the lease leaseDuration after it has seen the last renewal. The leader stops writing renewDeadline
// after it has sent that renewal, so the two never write at the same time.
const leaseDuration, renewDeadline = 15 * time.Second, 10 * time.Second

// lease is the lock of leader election, and remembers when it was last renewed.
//
// Leader election alone ends a process only once its renewals have failed for a while. A process that was frozen would
// go on writing for that long after it thaws, although another has taken over.
type lease struct {
	resourcelock.Interface
	renewed atomic.Pointer[time.Time]
}

func newLease(config *rest.Config, namespace, name string) (*lease, error) {
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	identity := resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())}
	lock, err := resourcelock.NewFromKubeconfig(resourcelock.LeasesResourceLock, namespace, name, identity, config, renewDeadline)
	return &lease{Interface: lock}, err
}

func (l *lease) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	holder, raw, err := l.Interface.Get(ctx)
	if err == nil && holder.HolderIdentity != l.Identity() {
		l.renewed.Store(nil)
	}
	return holder, raw, err
}

func (l *lease) Create(ctx context.Context, holder resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, holder, l.Interface.Create)
}

func (l *lease) Update(ctx context.Context, holder resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, holder, l.Interface.Update)
}

func (l *lease) write(ctx context.Context, holder resourcelock.LeaderElectionRecord, send func(context.Context, resourcelock.LeaderElectionRecord) error) error {
	if holder.HolderIdentity != l.Identity() {
		l.renewed.Store(nil) // The lease is being given up.
		return send(ctx, holder)
	}
	sent := time.Now()
	err := send(ctx, holder)
	if err == nil {
		l.renewed.Store(&sent)
	}
	return err
}

// check is the cluster.Fence of a process that needs the lease.
func (l *lease) check(context.Context) error {
	renewed := l.renewed.Load()
	// The monotonic clock stands still while a machine is suspended, so the wall clock is asked too.
	if renewed == nil || max(time.Since(*renewed), time.Since(renewed.Round(0))) >= renewDeadline {
		return fmt.Errorf("%w: it has not renewed its lease", cluster.ErrFenced)
	}
	return nil
}
