package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ChartSource is a place that charts come from, with its credentials, for many HelmReleases to share.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=helmward
// +kubebuilder:metadata:annotations="helmward.io/crd-revision=2"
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
//
// +kubebuilder:validation:XValidation:rule="!has(self.identity) || self.url.startsWith('oci://')",fieldPath=".identity",reason="FieldValueForbidden",message="only a registry, whose URL begins with oci://, takes an identity"
// +kubebuilder:validation:XValidation:rule="!has(self.identity) || !(has(self.plainHTTP) && self.plainHTTP)",fieldPath=".plainHTTP",reason="FieldValueForbidden",message="the token of an identity is never sent without TLS"
type ChartSourceSpec struct {
	// Address of the source: a Helm repository, `oci://` and a path in a registry, or a Git repository.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^((https?|oci|ssh)://[^/]|[^/:@]+@[^/:]+:.)')",message="must begin with https://, http://, oci:// or ssh://, or be like git@host:path"
	// +kubebuilder:validation:XValidation:rule="!self.matches('^(oci://[^/]*|(https?|ssh)://[^/]*:[^/]*)@')",message="must not hold credentials; put them in a Secret and name it in secretRef"
	URL string `json:"url"`

	// The kind of source: `helm`, `oci` or `git`. Unset, `oci://` is `oci`, an SSH address or one that ends in `.git`
	// or holds `/_git/` is `git`, and any other is `helm`.
	// +optional
	Type SourceType `json:"type,omitempty"`

	// A Secret in this namespace with credentials, with the same keys as for a HelmRelease.
	// +optional
	SecretRef *LocalReference `json:"secretRef,omitempty"`

	// Log in to the registry of a cloud with a token that the cloud issues, instead of a password.
	// +optional
	Identity *CloudIdentity `json:"identity,omitempty"`

	// The signature that every chart and values file from this source must have.
	// +optional
	Verify *Verify `json:"verify,omitempty"`

	// A Secret in this namespace with the key `token`. A sender who has this token can trigger a poll of the source,
	// by a POST to `/hooks/<namespace>/<name>` on the reconciler's `--receiver-addr`.
	// +optional
	WebhookSecretRef *LocalReference `json:"webhookSecretRef,omitempty"`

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

// CloudIdentity says as whom to log in to the registry of a cloud.
type CloudIdentity struct {
	// The cloud: `aws` for ECR, `gcp` for Artifact Registry, or `azure` for ACR.
	Provider CloudProvider `json:"provider"`

	// A service account in this namespace that the cloud trusts. Without one, Helmward's own identity is used, if it
	// runs with `--allow-own-identity`.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	// +optional
	ServiceAccountName string `json:"serviceAccountName,omitempty"`
}

// CloudProvider is a cloud.
//
// +kubebuilder:validation:Enum=aws;gcp;azure
type CloudProvider string

// The clouds.
const (
	CloudAWS   CloudProvider = "aws"
	CloudGCP   CloudProvider = "gcp"
	CloudAzure CloudProvider = "azure"
)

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
