package process

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/helmward/helmward/internal/cluster"
)

// storedLock is a lease on an API server that takes a while to answer a write.
type storedLock struct {
	resourcelock.Interface
	holder  resourcelock.LeaderElectionRecord
	latency time.Duration
}

func (*storedLock) Identity() string { return "me" }

func (s *storedLock) Get(context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	return &s.holder, nil, nil
}

func (s *storedLock) Update(_ context.Context, holder resourcelock.LeaderElectionRecord) error {
	s.holder = holder
	time.Sleep(s.latency)
	return nil
}

func TestWritesStopBeforeAStandbyCanTakeOver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stored := &storedLock{}
		held := &lease{Interface: stored}
		expect := func(mayWrite bool, when string) {
			t.Helper()
			if err := held.check(t.Context()); errors.Is(err, cluster.ErrFenced) == mayWrite {
				t.Errorf("%s: %v", when, err)
			}
		}
		renew := func() { _ = held.Update(t.Context(), resourcelock.LeaderElectionRecord{HolderIdentity: "me"}) }
		expect(false, "as a standby")
		renew()
		time.Sleep(renewDeadline - time.Second)
		expect(true, "within the deadline")
		time.Sleep(time.Second)
		expect(false, "after a freeze")
		renew()
		expect(true, "after it has renewed the lease after all")
		stored.holder.HolderIdentity = "usurper"
		_, _, _ = held.Get(t.Context())
		expect(false, "once it has seen another holder")
		stored.latency = renewDeadline
		renew()
		expect(false, "after a renewal whose answer came late")
	})
}
