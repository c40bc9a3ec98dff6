package reconciler

import (
	"errors"
	"fmt"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/helm"
	"github.com/helmward/helmward/internal/policy"
)

// action is what a pass does.
type action string

const (
	none            action = ""
	addFinalizer    action = "add-finalizer"
	removeFinalizer action = "remove-finalizer"
	interrupt       action = "interrupt"
	adjust          action = "adjust"
	install         action = "install"
	upgrade         action = "upgrade"
	rollback        action = "rollback"
	runTests        action = "test"
	inspect         action = "inspect"
	carry           action = "carry"
	relinquish      action = "relinquish"
	resume          action = "resume"
	adopt           action = "adopt"
	abandon         action = "abandon"
	tidy            action = "tidy"
	uninstall       action = "uninstall"
)

func (a action) restsOnHistory() bool {
	return a != none && a != addFinalizer && a != interrupt && a != adjust
}

// step is a decision: what to do, and what to say meanwhile.
type step struct {
	action action
	verdict
	// chart and specHash are what is wanted, for an action that works towards that. mark is what it records.
	chart    *wantedChart
	specHash string
	mark     helm.Mark
	patience helm.Patience
	// policies is the version of those that it is taken under.
	policies string
}

// standing is how a release stands, which gives the Ready, Reconciling and Stalled conditions.
type standing int

const (
	ready standing = iota
	working
	// retrying is a failure that is tried again without a person.
	retrying
	// stalled is a failure that lasts until something is changed.
	stalled
	// paused is a suspended release that is not deployed.
	paused
)

// verdict is what the Ready condition says.
type verdict struct {
	standing standing
	phase    v1.Phase
	reason   string
	message  string
	// retryAt, unless zero, is when time alone changes the decision.
	retryAt time.Time
	// provisional is true while an answer is awaited. That is no news, unless the spec is new.
	provisional bool
}

func say(s standing, phase v1.Phase, reason, format string, args ...any) verdict {
	return verdict{standing: s, phase: phase, reason: reason, message: fmt.Sprintf(format, args...)}
}

func (v verdict) until(retryAt time.Time) verdict {
	v.retryAt = retryAt
	return v
}

// stay does nothing.
func stay(v verdict) step {
	return step{verdict: v}
}

func do(a action, phase v1.Phase, format string, args ...any) step {
	return step{action: a, verdict: say(working, phase, v1.ReasonProgressing, format, args...)}
}

// failure is the verdict on a step that has failed.
func (s step) failure(err error) verdict {
	if denied, ok := errors.AsType[policy.Violations](err); ok {
		return say(stalled, v1.PhaseDeployFailed, v1.ReasonPolicyViolated, "%s %s is held back by %v", s.chart.name, s.chart.version, denied.With(v1.PolicyDeny))
	}
	failed := s.plainFailure(err)
	if errors.Is(err, helm.ErrOverLimit) {
		failed.standing = stalled
	}
	return failed
}

func (s step) plainFailure(err error) verdict {
	switch s.action {
	case install:
		return say(retrying, v1.PhaseDeployFailed, v1.ReasonInstallFailed, "cannot install %s %s: %v", s.chart.name, s.chart.version, err)
	case upgrade:
		return say(retrying, v1.PhaseDeployFailed, v1.ReasonUpgradeFailed, "cannot upgrade to %s %s: %v", s.chart.name, s.chart.version, err)
	case rollback:
		return say(retrying, v1.PhaseRollbackFailed, v1.ReasonRollbackFailed, "cannot roll back: %v; it is to go %s", err, s.mark.Message)
	case runTests:
		return say(retrying, v1.PhaseTesting, v1.ReasonTestFailed, "cannot run the tests: %v", err)
	case uninstall:
		return say(retrying, v1.PhaseUninstalling, v1.ReasonUninstallFailed,
			"cannot uninstall: %v; deletionPolicy: Orphan gives up, and disableHooks: true gets past a hook", err)
	default:
		return say(retrying, v1.PhaseFailed, v1.ReasonStorageFailed, "%v", err)
	}
}
