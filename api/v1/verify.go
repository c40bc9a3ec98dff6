package v1

// Verify says whose signature a chart must have. One signature by any of the keys or identities is enough.
//
// +kubebuilder:validation:XValidation:rule="has(self.secretRef) || has(self.identities)",fieldPath=".secretRef",reason="FieldValueRequired",message="name a Secret with public keys, or for cosign without keys set identities"
// +kubebuilder:validation:XValidation:rule="!has(self.identities) || self.provider == 'cosign'",fieldPath=".identities",reason="FieldValueForbidden",message="only the provider cosign has identities"
type Verify struct {
	// The kind of signature: `cosign`; `helm`, for a provenance file; or `git`, for a commit or a tag that is signed
	// by PGP or SSH.
	Provider SignatureProvider `json:"provider"`

	// A Secret in this namespace with public keys, under names that end in `.pub`, `.asc`, `.gpg` or `.sshpub`. With
	// `trusted_root.json` in it, identities are checked against that Sigstore instead of the public one.
	// +optional
	SecretRef *LocalReference `json:"secretRef,omitempty"`

	// Who may sign with cosign without a key.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=50
	// +listType=atomic
	// +optional
	Identities []SignerIdentity `json:"identities,omitempty"`
}

// SignatureProvider is a kind of signature.
//
// +kubebuilder:validation:Enum=cosign;helm;git
type SignatureProvider string

// The kinds of signature.
const (
	SignatureCosign SignatureProvider = "cosign"
	SignatureHelm   SignatureProvider = "helm"
	SignatureGit    SignatureProvider = "git"
)

// SignerIdentity is a signer as a certificate of Sigstore names them. Each field is plain text, or a regular expression
// that must match the whole value.
type SignerIdentity struct {
	// The OIDC issuer that the signer has logged in with.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Issuer string `json:"issuer"`

	// The signer's email address, or the URL of their workflow.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Subject string `json:"subject"`
}

// SignatureRule requires a signature of the charts from some sources.
//
// +kubebuilder:validation:XValidation:rule="has(self.keys) || has(self.identities)",fieldPath=".keys",reason="FieldValueRequired",message="list public keys, or for cosign without keys set identities"
// +kubebuilder:validation:XValidation:rule="!has(self.identities) || self.provider == 'cosign'",fieldPath=".identities",reason="FieldValueForbidden",message="only the provider cosign has identities"
type SignatureRule struct {
	// Patterns as in `allowedSources`. Without any, the rule is for all sources.
	// +kubebuilder:validation:MinItems=1
	// +listType=atomic
	// +optional
	Sources []string `json:"sources,omitempty"`

	// The kind of signature: `cosign`, `helm` or `git`.
	Provider SignatureProvider `json:"provider"`

	// Public keys as text: PEM, armoured PGP, or lines of `authorized_keys`. One entry may be a `trusted_root.json`.
	// +kubebuilder:validation:MinItems=1
	// +listType=atomic
	// +optional
	Keys []string `json:"keys,omitempty"`

	// Who may sign with cosign without a key.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=50
	// +listType=atomic
	// +optional
	Identities []SignerIdentity `json:"identities,omitempty"`
}
