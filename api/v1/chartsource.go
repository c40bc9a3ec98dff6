package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ChartSource is a place that charts come from, with its credentials, for many HelmReleases to share.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=helmward
// +kubebuilder:metadata:annotations="helmward.io/crd-revision=1"
// +kubebuilder:printcolumn:name="URL",type=string,JSONPath=`.spec.url`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ChartSource struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Where the source is, and how to reach it.
	Spec ChartSourceSpec `json:"spec"`

	// Whether the source answers. Releases never wait on this.
	// +kubebuilder:default={observedGeneration:-1}
	// +optional
	Status ChartSourceStatus `json:"status,omitzero"`
}

// ChartSourceList is a list of ChartSources.
//
// +kubebuilder:object:root=true
type ChartSourceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ChartSource `json:"items"`
}

// ChartSourceSpec says where a source is, and how to reach it.
type ChartSourceSpec struct {
	// Address of the source: a Helm repository, `oci://` and a path in a registry, or a Git repository.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^((https?|oci|ssh)://[^/]|[^/:@]+@[^/:]+:.)')",message="must begin with https://, http://, oci:// or ssh://, or be like git@host:path"
	// +kubebuilder:validation:XValidation:rule="!self.matches('^((https?|oci)://[^/]*|ssh://[^/]*:[^/]*)@')",message="must not hold credentials; put them in a Secret and name it in secretRef"
	URL string `json:"url"`

	// The kind of source: `helm`, `oci` or `git`. Unset, `oci://` is `oci`, an SSH address or one that ends in `.git`
	// is `git`, and any other is `helm`.
	// +optional
	Type SourceType `json:"type,omitempty"`

	// A Secret in this namespace with credentials, with the same keys as for a HelmRelease.
	// +optional
	SecretRef *LocalReference `json:"secretRef,omitempty"`

	// How often the source is polled, 1s or more, for releases that set no interval of their own.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('1s')",message="must be a duration of 1s or more, such as 30s, 3m or 1h"
	// +optional
	Interval *metav1.Duration `json:"interval,omitempty"`

	// Also send the credentials to other hosts that the index or a redirect points to.
	// +optional
	PassCredentials bool `json:"passCredentials,omitempty"`

	// Talk to an OCI registry without TLS.
	// +optional
	PlainHTTP bool `json:"plainHTTP,omitempty"`

	// Other namespaces whose releases may use this source, and so its credentials, by their labels. An empty selector
	// allows all; without one, none.
	// +optional
	AllowedNamespaces *metav1.LabelSelector `json:"allowedNamespaces,omitempty"`
}

// SourceType is a kind of chart source.
//
// +kubebuilder:validation:Enum=helm;oci;git
type SourceType string

// The kinds of chart source.
const (
	SourceTypeHelm SourceType = "helm"
	SourceTypeOCI  SourceType = "oci"
	SourceTypeGit  SourceType = "git"
)

// ChartSourceStatus says whether a source answers.
type ChartSourceStatus struct {
	// The generation of the spec that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Ready, and Reconciling while it is not.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
