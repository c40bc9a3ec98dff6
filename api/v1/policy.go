package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// HelmReleasePolicy limits what the HelmReleases that it selects may deploy. Every policy that selects a release applies.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,shortName=hrp,categories=helmward
// +kubebuilder:metadata:annotations="helmward.io/crd-revision=3"
// +kubebuilder:printcolumn:name="Action",type=string,JSONPath=`.spec.action`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Violating",type=integer,JSONPath=`.status.violationCount`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type HelmReleasePolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The releases that the policy is for, and its rules.
	Spec HelmReleasePolicySpec `json:"spec"`

	// The releases that violate it now.
	// +kubebuilder:default={observedGeneration:-1}
	// +optional
	Status HelmReleasePolicyStatus `json:"status,omitzero"`
}

// HelmReleasePolicyList is a list of HelmReleasePolicies.
//
// +kubebuilder:object:root=true
type HelmReleasePolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []HelmReleasePolicy `json:"items"`
}

// HelmReleasePolicySpec selects releases and gives their rules. A rule that is not set allows everything.
type HelmReleasePolicySpec struct {
	// The namespaces whose HelmReleases are selected. Empty selects all.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	// The HelmReleases that are selected, by labels that their authors control. Empty selects all.
	// +optional
	ReleaseSelector *metav1.LabelSelector `json:"releaseSelector,omitempty"`

	// What a violation leads to: `Deny`, the default; `Warn`; or `Audit`, which shows only in statuses and metrics.
	// +kubebuilder:default=Deny
	// +optional
	Action PolicyAction `json:"action,omitempty"`

	// The URLs that charts, their dependencies and values may come from. A `*` stands for any part of one segment of
	// the host or the path, and a final `/*` for the path before it and all beneath.
	// +kubebuilder:validation:MinItems=1
	// +listType=atomic
	// +optional
	AllowedSources []string `json:"allowedSources,omitempty"`

	// The charts that may be deployed.
	// +kubebuilder:validation:MinItems=1
	// +listType=atomic
	// +optional
	AllowedCharts []AllowedChart `json:"allowedCharts,omitempty"`

	// Patterns such as `team-*` for the target and storage namespaces, for that of every rendered object, and for the
	// name of a rendered Namespace. `$namespace` in one stands for the HelmRelease's own. Other cluster-scoped objects
	// are not limited by this.
	// +kubebuilder:validation:MinItems=1
	// +listType=atomic
	// +optional
	AllowedTargetNamespaces []string `json:"allowedTargetNamespaces,omitempty"`

	// The signatures that charts must have, by this policy's own keys.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	RequireSignatures []SignatureRule `json:"requireSignatures,omitempty"`

	// Require an exact version, a Git commit, the digest of a manifest or a chart digest, and a commit for each values
	// file from Git.
	// +optional
	RequirePinnedVersion bool `json:"requirePinnedVersion,omitempty"`

	// Forbid a chart whose version is a prerelease.
	// +optional
	ForbidPrereleases bool `json:"forbidPrereleases,omitempty"`

	// Require `serviceAccountName`.
	// +optional
	RequireServiceAccount bool `json:"requireServiceAccount,omitempty"`

	// Rules in CEL, with Kubernetes' own libraries.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Validations []Validation `json:"validations,omitempty"`

	// Gates for the selected releases, and for those that deploy into a selected namespace, besides their own. With
	// `Warn` or `Audit` they hold nothing, and a revision that did not wait for them is a violation.
	// +optional
	Gates *Gates `json:"gates,omitempty"`
}

// PolicyAction is what a violation leads to.
//
// +kubebuilder:validation:Enum=Deny;Warn;Audit
type PolicyAction string

// The actions of a policy.
const (
	PolicyDeny  PolicyAction = "Deny"
	PolicyWarn  PolicyAction = "Warn"
	PolicyAudit PolicyAction = "Audit"
)

// AllowedChart allows versions of a chart.
type AllowedChart struct {
	// The name in its Chart.yaml, or a pattern such as `redis*`.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`

	// A semver range. Empty allows all.
	// +optional
	Versions string `json:"versions,omitempty"`
}

// Validation is a rule in CEL.
type Validation struct {
	// Must be true. It sees `release`, the HelmRelease; `chart`, its Chart.yaml; `values`, merged over the chart's
	// defaults; and with `kinds`, `object`. One that cannot be evaluated is a violation.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=16384
	Expression string `json:"expression"`

	// What to tell the release's author. Defaults to the expression.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	Message string `json:"message,omitempty"`

	// Evaluate the rule for each rendered object of these kinds, hooks and CRDs included. `*` is every kind.
	// +kubebuilder:validation:items:Pattern=`^(\*|[A-Z][-A-Za-z0-9]*)$`
	// +listType=atomic
	// +optional
	Kinds []string `json:"kinds,omitempty"`
}

// HelmReleasePolicyStatus lists the releases that violate a policy now.
type HelmReleasePolicyStatus struct {
	// The generation of the spec that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// How many HelmReleases violate the policy.
	// +optional
	ViolationCount int `json:"violationCount"`

	// The first 100 of them, each with its first violation. Their own statuses have the others.
	// +listType=atomic
	// +optional
	Violations []ViolatingRelease `json:"violations,omitempty"`

	// Ready, which is false if the policy does not compile.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// ViolatingRelease names a HelmRelease that violates a policy.
type ViolatingRelease struct {
	// Namespace of the HelmRelease.
	Namespace string `json:"namespace"`

	// Name of the HelmRelease.
	Name string `json:"name"`

	// The rule, the object if there is one, and what is wrong.
	Message string `json:"message"`
}

// Violation is a rule that a HelmRelease breaks.
type Violation struct {
	// Name of the HelmReleasePolicy.
	Policy string `json:"policy"`

	// The action of the policy.
	Action PolicyAction `json:"action"`

	// The rule, the object if there is one, and what is wrong.
	Message string `json:"message"`
}
