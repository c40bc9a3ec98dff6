// Package gates says whether a change may start now. Each gate is a pure function of facts and a given time. It returns
// a Hold, or nil if it is open.
package gates

import (
	"slices"
	"strings"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
)

// Gate names what holds a change.
type Gate string

// The gates.
const (
	// DependencyNotReady holds a change until each dependency exists and is Ready.
	DependencyNotReady Gate = "DependencyNotReady"
	// DependencyChanging holds it while a dependency has a change of its own to deploy.
	DependencyChanging Gate = "DependencyChanging"
	// Settling holds it until the rest of an apply can have arrived.
	Settling Gate = "Settling"
	// Destructive holds for longer a change that nobody asked for in the spec, and that would delete data.
	Destructive Gate = "Destructive"
	// Withdrawal holds a step down to a lower version until the source has lacked the higher one for a while.
	Withdrawal Gate = "Withdrawal"
)

// The gates that people set. Their names are the reasons of the condition Pending.
const (
	// TooNew holds a chart until it has the minimum age.
	TooNew Gate = v1.ReasonTooNew
	// AwaitingPromotion holds it until the upstream release has been Healthy with it for the soak.
	AwaitingPromotion Gate = v1.ReasonAwaitingPromotion
	// OutsideWindow holds an upgrade until the windows are open.
	OutsideWindow Gate = v1.ReasonOutsideWindow
	// AwaitingApproval holds a change until a HelmReleaseApproval names it.
	AwaitingApproval Gate = v1.ReasonAwaitingApproval
)

// IsSetByPeople is true of those four among the gates that a pending change lists.
func IsSetByPeople(heldBy string) bool {
	return heldBy != v1.ReasonSettling
}

// IsHeld is true if a gate that people set holds a change of the present spec. That may last for days.
func IsHeld(release *v1.HelmRelease) bool {
	pending := release.Status.Pending
	if pending == nil || release.Status.ObservedGeneration != release.Generation {
		return false
	}
	return slices.ContainsFunc(pending.HeldBy, IsSetByPeople)
}

// Hold is a closed gate.
type Hold struct {
	Gate    Gate
	Message string
	// Until, unless zero, is when time alone may open the gate.
	Until time.Time
}

// Dependencies is how the releases in dependsOn stand.
type Dependencies struct {
	// NotReady describes each that is missing or not Ready.
	NotReady []string
	// Changing are Ready only because they, or what they depend on, have not reported a change yet.
	Changing []string
}

// Unready holds a change while a dependency is not Ready.
func (d Dependencies) Unready() *Hold {
	if len(d.NotReady) == 0 {
		return nil
	}
	return &Hold{Gate: DependencyNotReady, Message: "waiting for dependencies: " + strings.Join(d.NotReady, ", ")}
}

// Unsettled holds a change while a dependency has one of its own. No event may tell when that turns out to be none, so
// the gate asks to be looked at again.
func (d Dependencies) Unsettled(now time.Time) *Hold {
	if len(d.Changing) == 0 {
		return nil
	}
	message := "waiting for dependencies that have a change to deploy: " + strings.Join(d.Changing, ", ")
	return &Hold{Gate: DependencyChanging, Message: message, Until: now.Add(time.Second)}
}
