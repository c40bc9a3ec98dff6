package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Gates hold an upgrade until every one of them is open. They never hold a rollback, a drift correction or a deletion, and
// hold a retry only if its plan has turned destructive.
type Gates struct {
	// Which changes need a HelmReleaseApproval: `Always`; `Destructive`, those that delete or recreate a claim, a volume,
	// a namespace or a CRD, or delete a StatefulSet that takes its claims with it; or `Never`, the default.
	// +optional
	Approval ApprovalMode `json:"approval,omitempty"`

	// When an upgrade may start. `Deny` wins, and any `Allow` closes all other times.
	// +kubebuilder:validation:MaxItems=20
	// +listType=atomic
	// +optional
	Windows []Window `json:"windows,omitempty"`

	// How long ago Helmward must first have seen a chart's content, such as `72h`.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('0s')",message="must be a duration such as 30m or 72h"
	// +optional
	MinimumAge *metav1.Duration `json:"minimumAge,omitempty"`
}

// ReleaseGates are the gates that a policy has too, and promotion.
type ReleaseGates struct {
	Gates `json:",inline"`

	// A HelmRelease that must have run a chart before this one takes it.
	// +optional
	PromoteFrom *PromoteFrom `json:"promoteFrom,omitempty"`
}

// ApprovalMode says which changes need an approval.
//
// +kubebuilder:validation:Enum=Never;Destructive;Always
type ApprovalMode string

// The modes of approval.
const (
	ApprovalNever       ApprovalMode = "Never"
	ApprovalDestructive ApprovalMode = "Destructive"
	ApprovalAlways      ApprovalMode = "Always"
)

// Window is a time that recurs, in which upgrades are allowed or denied.
type Window struct {
	// `Allow` or `Deny`.
	Type WindowType `json:"type"`

	// When it begins, in the five fields of cron: minute, hour, day of the month, month and day of the week.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Schedule string `json:"schedule"`

	// How long it lasts, in time that passes, whatever the clocks do meanwhile.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('1s')",message="must be a duration of 1s or more, such as 30m or 48h"
	Duration metav1.Duration `json:"duration"`

	// The zone of the schedule, such as `Europe/Berlin`. Defaults to UTC.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	TimeZone string `json:"timeZone,omitempty"`
}

// WindowType says whether a window allows or denies upgrades.
//
// +kubebuilder:validation:Enum=Allow;Deny
type WindowType string

// The types of window.
const (
	WindowAllow WindowType = "Allow"
	WindowDeny  WindowType = "Deny"
)

// PromoteFrom names the HelmRelease that gets each chart first.
type PromoteFrom struct {
	ObjectReference `json:",inline"`

	// How long it must have been Healthy with that chart digest, without a break. Unset, a moment is enough.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('0s')",message="must be a duration such as 30m or 72h"
	// +optional
	Soak *metav1.Duration `json:"soak,omitempty"`
}

// GetPromoteFrom returns nil if the release is promoted from no other.
func (r *HelmRelease) GetPromoteFrom() *PromoteFrom {
	if r.Spec.Gates == nil {
		return nil
	}
	return r.Spec.Gates.PromoteFrom
}

// PendingChange is a change that a gate holds. It names objects and the paths of values, but never shows a value.
type PendingChange struct {
	// What a HelmReleaseApproval must name to approve this change, and no other.
	ID string `json:"id"`

	// Version of its chart.
	ChartVersion string `json:"chartVersion"`

	// Digest of its chart.
	ChartDigest string `json:"chartDigest"`

	// Its source revision: the chart version, the digest of an OCI manifest, or a Git commit.
	Revision string `json:"revision"`

	// How it differs from what is deployed. It is empty until the change has been planned, and so are the lists of objects.
	// +optional
	Summary string `json:"summary,omitempty"`

	// What it waits for, in full.
	Message string `json:"message"`

	// The gates that hold it: `Settling`, `TooNew`, `AwaitingPromotion`, `OutsideWindow` or `AwaitingApproval`.
	// +listType=atomic
	HeldBy []string `json:"heldBy"`

	// When it was first held.
	Since metav1.Time `json:"since"`

	// The earliest time at which it can start, if a gate opens with time.
	// +optional
	NotBefore *metav1.Time `json:"notBefore,omitempty"`

	// The objects that it would create. Each of these lists ends after 50 with a count of the rest.
	// +listType=atomic
	// +optional
	Create []string `json:"create,omitempty"`

	// The objects that it would change or make anew.
	// +listType=atomic
	// +optional
	Change []string `json:"change,omitempty"`

	// The objects that it would delete.
	// +listType=atomic
	// +optional
	Delete []string `json:"delete,omitempty"`

	// The objects that hold data, such as claims, which it would delete or make anew.
	// +listType=atomic
	// +optional
	Destructive []string `json:"destructive,omitempty"`
}

// Sighting says when Helmward first saw a chart's content at the release's source.
type Sighting struct {
	// Digest of the chart.
	ChartDigest string `json:"chartDigest"`

	// Its source revision: the chart version, the digest of an OCI manifest, or a Git commit.
	Revision string `json:"revision"`

	// A hash of the source's URL, and of the chart's name or its path and ref.
	SourceHash string `json:"sourceHash"`

	// When it was first seen.
	FirstSeen metav1.Time `json:"firstSeen"`
}

// Soak says how long the release has been Healthy with a chart.
type Soak struct {
	// Digest of the chart.
	ChartDigest string `json:"chartDigest"`

	// Version of the chart.
	ChartVersion string `json:"chartVersion"`

	// The hash of its source, as in a sighting.
	// +optional
	SourceHash string `json:"sourceHash,omitempty"`

	// Since when the release has been Healthy with it, if it is so now.
	// +optional
	HealthySince *metav1.Time `json:"healthySince,omitempty"`

	// The longest earlier time without a break, in seconds.
	// +optional
	LongestSeconds int64 `json:"longestSeconds,omitempty"`
}
