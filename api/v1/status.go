package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// HelmReleaseStatus is what the reconciler last saw.
type HelmReleaseStatus struct {
	// The generation of the spec that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// One word for where the release stands. The conditions say more.
	// +optional
	Phase Phase `json:"phase,omitempty"`

	// Name of the Helm release.
	// +optional
	ReleaseName string `json:"releaseName,omitempty"`

	// Helm's status of the newest revision, such as `deployed` or `failed`.
	// +optional
	ReleaseStatus string `json:"releaseStatus,omitempty"`

	// The source revision that is deployed: a chart version, a Git commit, or for a `ref` in a registry the digest of
	// the manifest.
	// +optional
	Revision string `json:"revision,omitempty"`

	// The source revision that was last tried.
	// +optional
	LastAttemptedRevision string `json:"lastAttemptedRevision,omitempty"`

	// How often the change that is wanted now has been rolled back.
	// +optional
	RollbackCount int `json:"rollbackCount,omitempty"`

	// Version of the chart that is deployed.
	// +optional
	ChartVersion string `json:"chartVersion,omitempty"`

	// The highest stable version that a Helm repository or a registry lists for the chart, whatever the spec allows.
	// +optional
	NewestVersion string `json:"newestVersion,omitempty"`

	// Spec hash of what is deployed.
	// +optional
	SpecHash string `json:"specHash,omitempty"`

	// Digest of the chart that is deployed.
	// +optional
	ChartDigest string `json:"chartDigest,omitempty"`

	// Who signed the chart that is deployed, if it has been verified.
	// +optional
	SignedBy string `json:"signedBy,omitempty"`

	// The value of the annotation `helmward.io/sync` for which the sources were last asked.
	// +optional
	LastHandledSync string `json:"lastHandledSync,omitempty"`

	// The change that a gate holds, if there is one.
	// +optional
	Pending *PendingChange `json:"pending,omitempty"`

	// The id of a change that is or was pending, for as long as an approval of it exists. If the spec comes to ask for
	// another change, Helmward deletes that approval.
	// +optional
	PendingApprovalID string `json:"pendingApprovalID,omitempty"`

	// When the deployed chart and up to 20 later ones were first seen, oldest first. `minimumAge` counts from there.
	// +listType=atomic
	// +optional
	Sightings []Sighting `json:"sightings,omitempty"`

	// How long the release has been Healthy with each of up to 20 charts, oldest first. Others are promoted by this.
	// +listType=atomic
	// +optional
	Soaks []Soak `json:"soaks,omitempty"`

	// The last ten Helm revisions, newest first, each with why it was made.
	// +listType=atomic
	// +optional
	History []Revision `json:"history,omitempty"`

	// The objects of the revision that the cluster holds, each with its health and drift. Of more than 250, the
	// healthy ones are left out first.
	// +listType=atomic
	// +optional
	Inventory []InventoryEntry `json:"inventory,omitempty"`

	// The Helm revision that the inventory is of.
	// +optional
	InventoryRevision int `json:"inventoryRevision,omitempty"`

	// How many objects are left out of the inventory.
	// +optional
	InventoryOmitted int `json:"inventoryOmitted,omitempty"`

	// The revisions whose records Helmward vouches for. It runs no hook and applies no object from any other.
	// +optional
	Vouched *Vouched `json:"vouched,omitempty"`

	// The ChartSources that the dependencies of a chart from Git name by an alias. Admission checks edits of them as it does
	// those of `sourceRef`.
	// +listType=atomic
	// +optional
	AliasedSources []string `json:"aliasedSources,omitempty"`

	// The first 20 rules of policies that what is deployed, or a change that is held back, violates.
	// +listType=atomic
	// +optional
	Violations []Violation `json:"violations,omitempty"`

	// Ready, Reconciling and Stalled, as kstatus reads them; ChartFetched, Released, Tested, RolledBack, Drifted, Healthy
	// and Pending.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Revision describes one Helm revision.
type Revision struct {
	// Helm's revision number.
	Revision int `json:"revision"`

	// Helm's status of the revision.
	Status string `json:"status"`

	// When the revision was made.
	Time metav1.Time `json:"time"`

	// Name of its chart.
	// +optional
	ChartName string `json:"chartName,omitempty"`

	// Version of its chart.
	// +optional
	ChartVersion string `json:"chartVersion,omitempty"`

	// Who signed its chart, if that was verified before it was deployed.
	// +optional
	SignedBy string `json:"signedBy,omitempty"`

	// Why it was made, in one word.
	// +optional
	Reason Cause `json:"reason,omitempty"`

	// Why it was made, in full: the chart versions, or the paths of the values that changed. Never the values.
	// +optional
	Message string `json:"message,omitempty"`

	// Why it failed, if it did.
	// +optional
	Failure string `json:"failure,omitempty"`

	// The id of its change, if that was approved.
	// +optional
	ApprovalID string `json:"approvalID,omitempty"`

	// Who approved it.
	// +optional
	ApprovedBy string `json:"approvedBy,omitempty"`
}

// Vouched is what Helmward knows of its records apart from the records themselves, which others may be able to write.
// It is present, if only empty, once Helmward has seen the HelmRelease.
type Vouched struct {
	// The recent revisions, and older ones that a rollback may still go to.
	// +listType=atomic
	// +optional
	Revisions []VouchedRevision `json:"revisions,omitempty"`

	// True while these are someone else's revisions that are yet to be adopted. Newer ones are then vouched for too.
	// +optional
	Adopting bool `json:"adopting,omitempty"`
}

// VouchedRevision says what the record of a revision must hold.
type VouchedRevision struct {
	// Helm's revision number.
	Revision int `json:"revision"`

	// A digest of its manifest, its hooks and its values.
	Digest string `json:"digest"`

	// True once it has been seen to end. It is then never resumed.
	// +optional
	Ended bool `json:"ended,omitempty"`

	// The Secrets and the ConfigMaps of other namespaces that its values came from. Only someone who may read them
	// may keep those values with `resetValues: false`.
	// +listType=atomic
	// +optional
	Inputs []string `json:"inputs,omitempty"`
}

// Cause says why a Helm revision was made.
type Cause string

// The causes of a revision.
const (
	CauseInstall             Cause = "Install"
	CauseChartChanged        Cause = "ChartChanged"
	CauseSpecChanged         Cause = "SpecChanged"
	CauseChartAndSpecChanged Cause = "ChartAndSpecChanged"
	CauseRecovery            Cause = "Recovery"
	CauseRetry               Cause = "Retry"
	CauseRollback            Cause = "Rollback"
	CauseDriftCorrection     Cause = "DriftCorrection"
	CauseAdoption            Cause = "Adoption"
	CauseExternal            Cause = "External"
)

// Phase is one word for where a release stands.
type Phase string

// The phases of a release.
const (
	PhasePending          Phase = "Pending"
	PhaseChartFetchFailed Phase = "ChartFetchFailed"
	PhaseInstalling       Phase = "Installing"
	PhaseUpgrading        Phase = "Upgrading"
	PhaseDeployFailed     Phase = "DeployFailed"
	PhaseTesting          Phase = "Testing"
	PhaseTestFailed       Phase = "TestFailed"
	PhaseRollingBack      Phase = "RollingBack"
	PhaseRolledBack       Phase = "RolledBack"
	PhaseRollbackFailed   Phase = "RollbackFailed"
	PhaseSucceeded        Phase = "Succeeded"
	PhaseFailed           Phase = "Failed"
	PhaseSuspended        Phase = "Suspended"
	PhaseUninstalling     Phase = "Uninstalling"
)

// The condition types.
const (
	// ConditionReady is true when what the spec asks for is deployed.
	ConditionReady = "Ready"
	// ConditionReconciling is present while the reconciler is working, or will try again by itself.
	ConditionReconciling = "Reconciling"
	// ConditionStalled is present when nothing more happens until something is changed.
	ConditionStalled = "Stalled"
	// ConditionChartFetched is true when the source answered and has the chart.
	ConditionChartFetched = "ChartFetched"
	// ConditionReleased tells how the last install or upgrade ended.
	ConditionReleased = "Released"
	// ConditionTested tells how the tests of the last revision ended, if tests are enabled.
	ConditionTested = "Tested"
	// ConditionRolledBack is present while the last revision is a rollback.
	ConditionRolledBack = "RolledBack"
	// ConditionDrifted is true when the release was changed by someone else.
	ConditionDrifted = "Drifted"
	// ConditionHealthy tells how the release's objects are doing now. It names the worst of them.
	ConditionHealthy = "Healthy"
	// ConditionPending is present while a gate holds a change. Its reason is the first such gate.
	ConditionPending = "Pending"
)

// The reasons of conditions and events.
const (
	ReasonSucceeded          = "Succeeded"
	ReasonProgressing        = "Progressing"
	ReasonSuspended          = "Suspended"
	ReasonInvalidSpec        = "InvalidSpec"
	ReasonReferenceNotFound  = "ReferenceNotFound"
	ReasonReferenceFailed    = "ReferenceFailed"
	ReasonInvalidValues      = "InvalidValues"
	ReasonSourceUnreachable  = "SourceUnreachable"
	ReasonSourceNotFound     = "SourceNotFound"
	ReasonAccessDenied       = "AccessDenied"
	ReasonChartNotFound      = "ChartNotFound"
	ReasonInvalidChart       = "InvalidChart"
	ReasonVerificationFailed = "VerificationFailed"
	ReasonVersionWithdrawn   = "VersionWithdrawn"
	ReasonNamespaceMissing   = "NamespaceMissing"
	ReasonNotOwned           = "NotOwned"
	ReasonExternalOperation  = "ExternalOperation"
	ReasonExternalRevision   = "ExternalRevision"
	ReasonObjectsChanged     = "ObjectsChanged"
	ReasonInspectionFailed   = "InspectionFailed"
	ReasonDependencyNotReady = "DependencyNotReady"
	ReasonSettling           = "Settling"
	ReasonTooNew             = "TooNew"
	ReasonAwaitingPromotion  = "AwaitingPromotion"
	ReasonOutsideWindow      = "OutsideWindow"
	ReasonAwaitingApproval   = "AwaitingApproval"
	ReasonTestFailed         = "TestFailed"
	ReasonRolledBack         = "RolledBack"
	ReasonRollbackFailed     = "RollbackFailed"
	ReasonPolicyViolated     = "PolicyViolated"
	ReasonPreflightFailed    = "PreflightFailed"
	ReasonInstallFailed      = "InstallFailed"
	ReasonUpgradeFailed      = "UpgradeFailed"
	ReasonUninstallFailed    = "UninstallFailed"
	ReasonRecordChanged      = "RecordChanged"
	ReasonStorageFailed      = "StorageFailed"
	ReasonHealthy            = "Healthy"
	ReasonDegraded           = "Degraded"
	ReasonObjectMissing      = "ObjectMissing"
	ReasonHealthUnknown      = "HealthUnknown"
	ReasonNotWatched         = "NotWatched"
)
