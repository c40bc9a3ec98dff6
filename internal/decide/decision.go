package decide

import (
	"fmt"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/operation"
	"github.com/helmward/helmward/internal/policy"
	"github.com/helmward/helmward/internal/record"
)

// Action is what the reconciler is to do next. The names of those that run as operations are labels of metrics.
type Action string

// The actions.
const (
	None            Action = ""
	AddFinalizer    Action = "add-finalizer"
	RemoveFinalizer Action = "remove-finalizer"
	// GiveUp says what an uninstall leaves, and removes the finalizer.
	GiveUp Action = "give-up"
	// Interrupt ends the wait of the running action, and Adjust gives it other options.
	Interrupt Action = "interrupt"
	Adjust    Action = "adjust"
	// Prepare renders, judges and plans the candidate. It changes nothing.
	Prepare Action = "prepare"
	Install Action = "install"
	Upgrade Action = "upgrade"
	Resume  Action = "resume"
	// FinishLate runs the post hooks of a revision whose objects became ready after its timeout, and calls it deployed.
	FinishLate  Action = "finish-late"
	Rollback    Action = "rollback"
	Test        Action = "test"
	DetectDrift Action = "detect-drift"
	Uninstall   Action = "uninstall"
	// Sweep deletes the objects that carry the marks of a release whose records are lost.
	Sweep Action = "sweep"
	// These change only Helm's records.
	Adopt         Action = "adopt"
	CopyLabels    Action = "carry"
	RecordSource  Action = "record-source"
	MarkFailed    Action = "abandon"
	MarkUnhealthy Action = "mark-unhealthy"
	PruneHistory  Action = "tidy"
)

// NeedsRecords is true of an action that may be taken only on records that were just read from the API server.
func (a Action) NeedsRecords() bool {
	return a != None && a != AddFinalizer && a != Interrupt && a != Adjust
}

func (a Action) deploys() bool {
	return a == Install || a == Upgrade
}

// Decision is how a release stands, what to do about it, and what to report meanwhile.
type Decision struct {
	State  State
	Action Action
	Verdict
	// Key changes with all that the result of the action depends on. A Candidate or a Failure counts only for a
	// decision with its key.
	Key string

	// Chart is the one that the action, or the refused candidate, is about.
	Chart *Chart
	// Mark is what the action writes on the record.
	Mark record.Mark
	Wait operation.WaitOptions
	// Revision, unless zero, is the stored revision that Install or Upgrade deploy again instead of the candidate, or
	// that RecordSource labels.
	Revision int
	// KeepValuesOf, unless zero, is the revision whose values Prepare keeps where they are not overridden.
	KeepValuesOf int
	// SkipHooks has Uninstall run no hooks.
	SkipHooks bool
	// Outcome is what MarkFailed records.
	Outcome record.Outcome
	// Trouble is set for MarkUnhealthy.
	Trouble *Trouble
	// OnlyEdited has DetectDrift compare only the objects that are due, rather than all.
	OnlyEdited bool

	// IsNewChange is true if the action is for a candidate rather than for the target. The dependencies must then
	// be checked for changes of their own before it is taken.
	IsNewChange bool
	// Waiting, unless nil, is a change that is refused or held. The action, if there is one, is then the target's.
	Waiting *Waiting
	// Pending, unless nil, is what the status says of a change that a gate holds.
	Pending *v1.PendingChange
	// IgnoredGates are the closed gates that the action does not wait for, as their policies only warn or audit.
	IgnoredGates []v1.Violation

	// keepsTargetStatus is true of a held change if the spec still allows the target, whose verdict is then the one to report.
	keepsTargetStatus bool
}

// FailureSlot says whose last failure a Failure is. An install or an upgrade from a record has a slot of its own, so
// that recovering the target does not make the reconciler forget a failure of the candidate.
type FailureSlot struct {
	Action     Action
	FromRecord bool
}

// FailureSlot returns where a failure of the decision's action is remembered.
func (d Decision) FailureSlot() FailureSlot {
	return FailureSlot{Action: d.Action, FromRecord: d.Action.deploys() && d.Revision > 0}
}

// Waiting is a change that cannot start.
type Waiting struct {
	State   State
	Message string
	// Goal identifies the change.
	Goal string
	// Denied are the violations that refuse it.
	Denied policy.Violations
}

// Readiness gives the Ready, Reconciling and Stalled conditions.
type Readiness string

// The kinds of readiness.
const (
	Ready   Readiness = "Ready"
	Working Readiness = "Working"
	// Retrying is a failure that is tried again without a person.
	Retrying Readiness = "Retrying"
	// Stalled is a failure that lasts until something is changed.
	Stalled Readiness = "Stalled"
	// Paused is a suspended release that is not deployed.
	Paused Readiness = "Paused"
)

// Verdict is what the Ready condition says.
type Verdict struct {
	Readiness Readiness
	Phase     v1.Phase
	Reason    string
	Message   string
	// RetryAt, unless zero, is when time alone changes the decision.
	RetryAt time.Time
}

func verdict(readiness Readiness, phase v1.Phase, reason, format string, args ...any) Verdict {
	return Verdict{Readiness: readiness, Phase: phase, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func progressing(phase v1.Phase, format string, args ...any) Verdict {
	return verdict(Working, phase, v1.ReasonProgressing, format, args...)
}

// until returns the decision with the earlier of its own time to look again and the given one, which may be zero.
func (d Decision) until(retryAt time.Time) Decision {
	if d.RetryAt.IsZero() || !retryAt.IsZero() && retryAt.Before(d.RetryAt) {
		d.RetryAt = retryAt
	}
	return d
}

// report is a decision to do nothing.
func report(state State, v Verdict) Decision {
	return Decision{State: state, Verdict: v}
}

func do(state State, action Action, v Verdict) Decision {
	return Decision{State: state, Action: action, Verdict: v}
}

// backoff is the pause after so many failures in a row.
func backoff(failures int) time.Duration {
	return min(time.Second<<min(max(failures-1, 0), 10), time.Minute)
}

// rereadPause is how soon something that could not be read is tried again.
const rereadPause = 8 * time.Second
