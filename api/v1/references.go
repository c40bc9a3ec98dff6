package v1

// Chart names a chart and where to get it.
//
// +kubebuilder:validation:XValidation:rule="[has(self.repository), has(self.git), has(self.sourceRef)].exists_one(x, x)",message="set exactly one of repository, git and sourceRef"
// +kubebuilder:validation:XValidation:rule="!has(self.repository) || has(self.name)",fieldPath=".name",reason="FieldValueRequired",message="name the chart to take from the repository"
// +kubebuilder:validation:XValidation:rule="!has(self.git) || has(self.path)",fieldPath=".path",reason="FieldValueRequired",message="name the chart's folder in the Git repository; . is its root"
// +kubebuilder:validation:XValidation:rule="!(has(self.sourceRef) && (has(self.secretRef) || has(self.chartPullSecret)))",fieldPath=".secretRef",reason="FieldValueForbidden",message="a ChartSource brings its own credentials; set secretRef there"
// +kubebuilder:validation:XValidation:rule="!(has(self.secretRef) && has(self.chartPullSecret))",fieldPath=".chartPullSecret",reason="FieldValueForbidden",message="this is the old name of secretRef; set only that"
type Chart struct {
	// URL of a Helm repository, which is the folder that holds `index.yaml`, or `oci://` and a path in a registry.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	Repository string `json:"repository,omitempty"`

	// URL of a Git repository: `https://`, `ssh://` or `git@host:path`.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	Git string `json:"git,omitempty"`

	// A ChartSource to take the chart from.
	// +optional
	SourceRef *ObjectReference `json:"sourceRef,omitempty"`

	// Name of the chart in a Helm repository or a registry.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=250
	// +optional
	Name string `json:"name,omitempty"`

	// An exact version or a semver range, in quotes. Empty is the newest stable version. For Git, it selects among the tags.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Version string `json:"version,omitempty"`

	// Instead of `version`: a Git branch, tag or commit, or in a registry any tag or the digest of a manifest. Without
	// either, a chart from Git is at the remote's HEAD.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Ref string `json:"ref,omitempty"`

	// The chart's folder in a Git repository; `.` is its root.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Path string `json:"path,omitempty"`

	// Fetch no dependencies for a chart from Git, and use what its `charts/` folder holds.
	// +optional
	SkipDepUpdate bool `json:"skipDepUpdate,omitempty"`

	// A Secret with credentials for the source: `username` and `password`, `ca.crt`, `tls.crt` and `tls.key`,
	// `identity` and `known_hosts`, `.dockerconfigjson`, `bearerToken`, or the keys of a GitHub App.
	// +optional
	SecretRef *ObjectReference `json:"secretRef,omitempty"`

	// The old name of `secretRef`.
	// +optional
	ChartPullSecret *LocalReference `json:"chartPullSecret,omitempty"`

	// Deploy only a chart with this chart digest, as `status.chartDigest` shows it. It is not the digest of an archive
	// or of an OCI manifest.
	// +kubebuilder:validation:MaxLength=71
	// +kubebuilder:validation:Pattern=`^sha256:[0-9a-f]{64}$`
	// +optional
	Digest string `json:"digest,omitempty"`

	// Deploy only a chart with this signature. One that the ChartSource asks for is needed too.
	// +optional
	Verify *Verify `json:"verify,omitempty"`
}

// ValuesSource is one place that values are read from.
//
// +kubebuilder:validation:XValidation:rule="[has(self.configMapKeyRef), has(self.secretKeyRef), has(self.externalSourceRef), has(self.chartFileRef), has(self.sourceFileRef)].exists_one(x, x)",message="set exactly one of configMapKeyRef, secretKeyRef, externalSourceRef, chartFileRef and sourceFileRef"
type ValuesSource struct {
	// A key of a ConfigMap.
	// +optional
	ConfigMapKeyRef *KeyReference `json:"configMapKeyRef,omitempty"`

	// A key of a Secret.
	// +optional
	SecretKeyRef *KeyReference `json:"secretKeyRef,omitempty"`

	// A file on the web, polled as the chart's source is.
	// +optional
	ExternalSourceRef *ExternalReference `json:"externalSourceRef,omitempty"`

	// A file of the chart.
	// +optional
	ChartFileRef *ChartFileReference `json:"chartFileRef,omitempty"`

	// A file in a Git repository, polled as the chart's source is.
	// +optional
	SourceFileRef *SourceFileReference `json:"sourceFileRef,omitempty"`

	// Set the content as one literal string at this path, such as `a.b[0].c`, instead of reading it as YAML.
	// A backslash keeps a dot or a bracket in a key. These entries are applied last.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	TargetPath string `json:"targetPath,omitempty"`
}

// ExternalReference names a file on the web.
type ExternalReference struct {
	// Its `https://` or `http://` address.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=2048
	URL string `json:"url"`

	// Go on without it if the server says that it has no such file. An outage is an error all the same.
	// +optional
	Optional bool `json:"optional,omitempty"`
}

// ChartFileReference names a file of the chart.
type ChartFileReference struct {
	// Its path from the chart's root, such as `values-production.yaml`. In Git it may be any file of the commit.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Path string `json:"path"`

	// Go on without it if the chart has no such file.
	// +optional
	Optional bool `json:"optional,omitempty"`
}

// SourceFileReference names a file in a Git repository.
type SourceFileReference struct {
	// A ChartSource of the type `git`.
	SourceRef ObjectReference `json:"sourceRef"`

	// A branch, a tag or a commit. Empty is the remote's HEAD.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Ref string `json:"ref,omitempty"`

	// The file's path from the root of the repository.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Path string `json:"path"`

	// Go on without it if the commit has no such file. A missing ChartSource or ref is an error all the same.
	// +optional
	Optional bool `json:"optional,omitempty"`
}

// KeyReference names one key of a ConfigMap or a Secret.
type KeyReference struct {
	ObjectReference `json:",inline"`

	// The key to read. Defaults to `values.yaml`.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Key string `json:"key,omitempty"`

	// Go on without it if the object or the key is missing. Content that cannot be read is an error all the same.
	// +optional
	Optional bool `json:"optional,omitempty"`
}

// ObjectReference names an object in any namespace.
type ObjectReference struct {
	LocalReference `json:",inline"`

	// Namespace of the object. Defaults to the HelmRelease's own.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$`
	// +optional
	Namespace string `json:"namespace,omitempty"`
}

// LocalReference names an object in the same namespace.
type LocalReference struct {
	// Name of the object.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`
}
