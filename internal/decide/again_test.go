package decide

// These tests are about when a release is prepared, tried or looked at again.

import (
	"slices"
	"strings"
	"testing"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/record"
)

func TestAPlanIsCarriedOutOnlyWhileItIsFresh(t *testing.T) {
	for why, age := range map[string]func(*scene){
		"its rendering was dropped": func(s *scene) { s.Candidate.Fresh = false },
		"the records have changed":  func(s *scene) { s.History = slices.Clone(s.History); s.History.Last().ResourceVersion = "2" },
		"a policy has changed":      func(s *scene) { s.Policies = "stricter" },
		"an annotation has changed": func(s *scene) { s.Annotations = map[string]string{"approved": "yes"} },
		"the spec has changed":      func(s *scene) { s.Spec.SkipCRDs = true },
	} {
		s := given()
		s.ours(deployed).SpecHash = "old"
		if d := s.decide(); d.Action != Upgrade {
			t.Fatalf("at first: %+v", d)
		}
		age(s)
		if d := Decide(s.Facts); d.Action != Prepare {
			t.Errorf("%s: got %s", why, d.Action)
		}
	}
}

func TestTheWaitForDependantsEndsWithNoEvent(t *testing.T) {
	s := given()
	s.ours(deployed)
	s.deleted()
	s.Dependants = Dependants{Exist: true, Deleting: []string{"other/front"}}
	if d := s.decide(); !d.RetryAt.Equal(now.Add(s.GetTimeout())) {
		t.Errorf("after its own deletion: %+v", d)
	}
	s.TerminatingNamespaces, s.NamespaceDeleted = []string{"shop"}, now.Add(-time.Minute)
	if d := s.decide(); !d.RetryAt.Equal(now.Add(s.GetTimeout() - time.Minute)) {
		t.Errorf("after that of its namespace: %+v", d)
	}
}

func TestARefusalIsLookedAtAgainAfterItsPause(t *testing.T) {
	s := given()
	s.outcome.Refusal = &Refusal{Failure: Failure{Message: "no such template", Count: 3}}
	first := s.decide()
	if !first.RetryAt.Equal(now.Add(4*time.Second)) || !strings.Contains(first.Message, "no such template") {
		t.Errorf("before the pause is over: %+v", first)
	}
	s.Now = first.RetryAt
	if d := Decide(s.Facts); d.Action != Prepare || d.Message != first.Message {
		t.Errorf("after it: %+v", d)
	}
}

func TestAFailureWithNoRecordDelaysOnlyItsOwnGoal(t *testing.T) {
	s := given()
	s.Failures = map[FailureSlot]Failure{{Action: Install}: {Key: s.decide().Key, Message: "forbidden", Count: 1, At: now}}
	if d := s.decide(); d.Action != None || !strings.Contains(d.Message, "forbidden") {
		t.Errorf("before the pause is over: %+v", d)
	}
	s.Values.SpecHash = "mended"
	if d := s.decide(); d.Action != Install {
		t.Errorf("with a new goal: %+v", d)
	}
	s.Values.SpecHash, s.Now = "H", now.Add(time.Second)
	if d := s.decide(); d.Action != Install {
		t.Errorf("after the pause: %+v", d)
	}
}

func TestARecoveryCountsAFaultAndSpendsNoRetry(t *testing.T) {
	for _, rollbackTo := range []int{0, 1} {
		for _, outcome := range []record.Outcome{record.Interrupted, record.Faulted} {
			s := given()
			last := s.failedUpgrade(v1.Rollback{}, 2)
			last.Outcome, last.Faults, last.RollbackTo = outcome, 3, rollbackTo
			if d := s.decide(); d.Action == None || d.Mark.Attempt != 2 || d.Mark.Faults != 4 {
				t.Errorf("%s, back to %d: got action %q, attempt %d, %d faults", outcome, rollbackTo, d.Action, d.Mark.Attempt, d.Mark.Faults)
			}
		}
	}
}
