package decide

// State names how a release stands. docs/architecture.md has the same list.
type State string

// These states come before any look at what the spec asks for.
const (
	// Unprotected is a HelmRelease that lacks the finalizer, because it was stored while the webhook was off.
	Unprotected State = "Unprotected"
	// Suspended is one whose spec says to start nothing.
	Suspended State = "Suspended"
	// NotOwned is one whose Helm release was installed by someone else, and may not be adopted.
	NotOwned State = "NotOwned"
	// ExternalOperation is one on whose Helm release someone else has an operation pending.
	ExternalOperation State = "ExternalOperation"
	// StaleLabels is one whose last revision was made by hand, and has inherited older labels than our last.
	StaleLabels State = "StaleLabels"
	// Unreadable is one that needs an action, and whose records cannot be read.
	Unreadable State = "Unreadable"
)

// These are the states of a candidate: what the spec asks for, where that differs from the target.
const (
	// Fetching is a release whose chart or values are on their way.
	Fetching State = "Fetching"
	// Blocked is one whose chart, values or namespace cannot be had.
	Blocked State = "Blocked"
	// AwaitingDependencies is a change that waits for the releases in dependsOn.
	AwaitingDependencies State = "AwaitingDependencies"
	// Settling is a change that waits for the rest of an apply, or for a source to confirm a withdrawal.
	Settling State = "Settling"
	// Preparing is a change that is being rendered, judged and planned.
	Preparing State = "Preparing"
	// Refused is a change that does not render, that a policy denies, or whose plan has an obstacle.
	Refused State = "Refused"
	// HeldDestructive is a change that would delete data with no edit of the spec, and so waits longer.
	HeldDestructive State = "HeldDestructive"
	// Held is a change that waits for its chart's age or promotion, for a window, or for an approval.
	Held State = "Held"
	// Absent is a release that has never succeeded, with a candidate that has passed every gate.
	Absent State = "Absent"
	// OutOfSync is a deployed release with a candidate that has passed every gate.
	OutOfSync State = "OutOfSync"
	// Adoptable is someone else's release that already has the wanted chart and values.
	Adoptable State = "Adoptable"
	// Uncompared is someone else's release that could not be compared with the wanted chart and values.
	Uncompared State = "Uncompared"
	// Overtaken is an unfinished target that has to make way for a candidate that has passed every gate.
	Overtaken State = "Overtaken"
)

// These are the states of the target: the last candidate that passed, which is on Helm's record.
const (
	// InProgress is a target on which this process has an action running.
	InProgress State = "InProgress"
	// Unfinished is a target that a reconciler has left pending.
	Unfinished State = "Unfinished"
	// CutShort is a target that failed through no fault of its own, and is deployed again.
	CutShort State = "CutShort"
	// Failed is a target whose revision has failed.
	Failed State = "Failed"
	// ReadyLate is a target whose wait has timed out, and whose objects have become ready since.
	ReadyLate State = "ReadyLate"
	// Untested is a deployed target whose tests are due.
	Untested State = "Untested"
	// TestsFailed is a deployed target whose tests have failed.
	TestsFailed State = "TestsFailed"
	// Unhealthy is a deployed target that has turned unhealthy within rollback.observeFor.
	Unhealthy State = "Unhealthy"
	// RolledBack is a target that has failed and was rolled back.
	RolledBack State = "RolledBack"
	// RollbackFailed is a target whose rollback has failed too.
	RollbackFailed State = "RollbackFailed"
	// ChangedByHand is a target over which a person has made a revision.
	ChangedByHand State = "ChangedByHand"
	// InSync is a deployed target that is what the spec asks for.
	InSync State = "InSync"
)

// These are the states of a HelmRelease that is being deleted.
const (
	// AwaitingDependants is one whose dependants must be uninstalled first.
	AwaitingDependants State = "AwaitingDependants"
	// Uninstalling is one whose records are still there.
	Uninstalling State = "Uninstalling"
	// RecordsLost is one whose records have gone with their namespace, and whose other objects may be left.
	RecordsLost State = "RecordsLost"
	// Removable is one that has nothing left to uninstall, or that gives up so that its namespace can go.
	Removable State = "Removable"
)
