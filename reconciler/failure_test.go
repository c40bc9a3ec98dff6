package reconciler

import (
	"testing"
	"time"

	"github.com/helmward/helmward/internal/helm"
)

func TestAFaultSpendsNoRetry(t *testing.T) {
	for _, rollbackTo := range []int{0, 1} {
		for outcome, faults := range map[helm.Outcome]int{helm.Interrupted: 3, helm.Faulted: 4} {
			s := given()
			s.ours(helm.Deployed).SpecHash, s.now = "good", now.Add(time.Hour)
			last := s.ours(helm.Failed)
			last.Outcome, last.Attempt, last.Faults, last.RollbackTo = outcome, 2, 3, rollbackTo
			if got := decide(s.HelmRelease, s.observation); got.action == none || got.mark.Attempt != 2 || got.mark.Faults != faults {
				t.Errorf("%s, back to %d: got action %q, attempt %d, %d faults", outcome, rollbackTo, got.action, got.mark.Attempt, got.mark.Faults)
			}
		}
	}
}
