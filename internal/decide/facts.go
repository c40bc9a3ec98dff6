package decide

import (
	"slices"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/operation"
	"github.com/helmward/helmward/internal/plan"
	"github.com/helmward/helmward/internal/policy"
	"github.com/helmward/helmward/internal/record"
	"github.com/helmward/helmward/internal/vouch"
)

// Facts are all that a decision rests on.
type Facts struct {
	*v1.HelmRelease
	Now time.Time

	// History is the labels of Helm's records.
	History record.History
	// Last is what the last record holds beyond its labels. It is read only before acting, and is nil until then.
	Last *LastRevision
	// Unreadable is why the records could not be read.
	Unreadable error
	// Vouched is the list of the status, with what has been added since. It is nil until the records have been seen.
	Vouched *v1.Vouched
	// Unvouched is not nil if the deployed revision is none that Helmward has made or has vouched for.
	Unvouched *vouch.Error
	// DeniedRecords has, by revision, the violations for which a record was not vouched for when that was last tried.
	DeniedRecords map[int]policy.Violations
	// Rival is another HelmRelease that the records name as their owner.
	Rival string

	Source Source
	// Aliased are the names of the ChartSources that the chart has asked for by an alias.
	Aliased []string
	Values  inputs.Values
	// Problems are why the values cannot be had.
	Problems []inputs.Problem
	// Interval is how often the release is polled.
	Interval time.Duration
	// Policies is the version of the policies that select the release.
	Policies string
	// LastAttemptDenied is true if a policy now denies the source or the content of our last revision, or if that
	// content lacks a signature that is required now.
	LastAttemptDenied bool

	// Candidate is the last one that was prepared, and Preparing is true while one is being prepared.
	Candidate *Candidate
	Preparing bool
	// Running is the action that is under way.
	Running *Running
	// Failures has the last failure of each action that left no trace on the records.
	Failures map[FailureSlot]Failure
	// ReadyLate, unless zero, is a revision whose wait has timed out, and whose objects have been seen ready since.
	ReadyLate int
	// Drift is the last comparison of the objects with the manifest.
	Drift *DriftCheck
	// EditsDueAt, unless zero, is when some object is due to be compared again, as a rule because it was edited.
	EditsDueAt time.Time
	// Objects is nil while a revision is under way, and if the cluster holds none.
	Objects *Objects

	Control      gates.Control
	Settle       gates.Settle
	Dependencies gates.Dependencies
	// Cycle, unless nil, is why the dependencies will never be ready.
	Cycle      *inputs.Problem
	Dependants Dependants

	// MissingNamespaces and TerminatingNamespaces are among its own, the target and the storage namespace.
	MissingNamespaces, TerminatingNamespaces []string
	// NamespaceDeleted is when the deletion of its own namespace began, or zero.
	NamespaceDeleted time.Time
	// StorageCreated is when the storage namespace was created, if that is known.
	StorageCreated time.Time
	// ObjectsDeleted is true once this process knows that it has deleted all of the release's objects.
	ObjectsDeleted bool
}

// LastRevision describes the content of the last record.
type LastRevision struct {
	Namespace               string
	ChartName, ChartVersion string
	HookRunning             bool
	// SameChart is true if, for all that can be told, it has the chart that the source offers.
	SameChart bool
	// Changed are the paths at which the wanted values differ from its own.
	Changed []string
	// Unrendered, unless empty, says why it may lack the wanted post-rendering.
	Unrendered string
	// Uncompared, unless nil, is why those three are not known.
	Uncompared error
}

// Candidate is the result of rendering, judging and planning a change.
type Candidate struct {
	// Key is that of the decision that asked for it.
	Key string
	// Refusal is nil if it can be deployed.
	Refusal *Refusal
	// Plan is nil if it is refused.
	Plan *Plan
	// Fresh is true while the rendering and the plan are at hand. They are not kept for a change that has to wait.
	Fresh bool
	// PlannedOn is the history that the plan starts from.
	PlannedOn record.History
}

// Plan is what a change would do.
type Plan struct {
	plan.Summary
	// Why says how it differs from the last revision.
	Why string
}

// Refusal is why a candidate cannot be deployed.
type Refusal struct {
	// Denied are the violations of policies. If there are none, the Failure has the cause.
	Denied policy.Violations
	Failure
	// OverLimit is true of a chart that went past a cap on rendering.
	OverLimit bool
	// ByPreflight is true if the chart renders, and the cluster would not take the result.
	ByPreflight bool
}

// Failure is something that has failed Count times in a row, the last time At.
type Failure struct {
	// Key is that of the decision that failed. One with another key is tried at once.
	Key     string
	Message string
	Count   int
	At      time.Time
	// Unvouched, unless nil, is a record that the action needs and may not use.
	Unvouched *vouch.Error
}

// Running is an action that is under way.
type Running struct {
	// Decision is the one that started it.
	Decision Decision
	operation.WaitState
}

// DriftCheck is a comparison of a release's objects with its manifest. Each entry describes one object.
type DriftCheck struct {
	Found, Unchecked []string
	// Failure, unless empty, says why nothing could be compared.
	Failure string
	// Unvouched is not nil if that is because the record is not vouched for.
	Unvouched *vouch.Error
	// Revision and Generation are those that it was made for.
	Revision   int
	Generation int64
	// At is when all objects were last compared, or when a check last failed.
	At time.Time
}

// Dependants are the releases that have this one in their dependsOn.
type Dependants struct {
	Exist bool
	// Deleting are being deleted too, and must be uninstalled first.
	Deleting []string
}

// Deleting is also true in the moments between the deletion of a namespace and that of the HelmRelease in it. Those
// are the last in which Helm's records and the service account's rights are sure to exist.
func (f Facts) Deleting() bool {
	return f.DeletionTimestamp != nil || f.NamespaceTerminating()
}

// NamespaceTerminating is true if the HelmRelease's own namespace is being deleted.
func (f Facts) NamespaceTerminating() bool {
	return slices.Contains(f.TerminatingNamespaces, f.Namespace)
}

// isGone is true of a namespace that is missing or is being deleted.
func (f Facts) isGone(namespace string) bool {
	return slices.Contains(f.TerminatingNamespaces, namespace) || slices.Contains(f.MissingNamespaces, namespace)
}
