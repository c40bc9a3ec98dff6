package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// HelmReleaseApproval lets one change of a HelmRelease in its namespace go ahead. It cannot be edited, and Helmward
// deletes it once it is used or void.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=hwa,categories=helmward
// +kubebuilder:metadata:annotations="helmward.io/crd-revision=1"
// +kubebuilder:printcolumn:name="Release",type=string,JSONPath=`.spec.release`
// +kubebuilder:printcolumn:name="ID",type=string,JSONPath=`.spec.id`
// +kubebuilder:printcolumn:name="Skips gates",type=boolean,JSONPath=`.spec.skipGates`
// +kubebuilder:printcolumn:name="By",type=string,JSONPath=`.spec.approvedBy`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type HelmReleaseApproval struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The change that is approved.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable; delete this approval and create another"
	Spec HelmReleaseApprovalSpec `json:"spec"`
}

// HelmReleaseApprovalList is a list of HelmReleaseApprovals.
//
// +kubebuilder:object:root=true
type HelmReleaseApprovalList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []HelmReleaseApproval `json:"items"`
}

// HelmReleaseApprovalSpec names a change.
type HelmReleaseApprovalSpec struct {
	// Name of the HelmRelease.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	Release string `json:"release"`

	// The id of the change, from the release's `status.pending.id` or from `helmward diff`.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	ID string `json:"id"`

	// Also pass windows, the minimum age and promotion, those of policies too. It is for an emergency.
	// +kubebuilder:default=false
	// +optional
	SkipGates bool `json:"skipGates,omitempty"`

	// The user who created the approval. Admission sets it, whatever was sent.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	ApprovedBy string `json:"approvedBy,omitempty"`
}
