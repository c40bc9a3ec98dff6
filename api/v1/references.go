package v1

// Chart names a chart and where to get it.
//
// +kubebuilder:validation:XValidation:rule="has(self.repository) != has(self.sourceRef)",message="set exactly one of repository and sourceRef"
// +kubebuilder:validation:XValidation:rule="!(has(self.sourceRef) && has(self.secretRef))",fieldPath=".secretRef",reason="FieldValueForbidden",message="a ChartSource brings its own credentials; set secretRef there"
type Chart struct {
	// URL of a Helm repository: the folder that holds `index.yaml`.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	Repository string `json:"repository,omitempty"`

	// A ChartSource to take the chart from.
	// +optional
	SourceRef *ObjectReference `json:"sourceRef,omitempty"`

	// Name of the chart in the repository.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=250
	Name string `json:"name"`

	// An exact version or a semver range, in quotes. Empty is the newest stable version.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Version string `json:"version,omitempty"`

	// A Secret with credentials for the source: `username` and `password`, `ca.crt`, `tls.crt` and `tls.key`.
	// +optional
	SecretRef *ObjectReference `json:"secretRef,omitempty"`
}

// ValuesSource is one place that values are read from.
//
// +kubebuilder:validation:XValidation:rule="has(self.configMapKeyRef) != has(self.secretKeyRef)",message="set exactly one of configMapKeyRef and secretKeyRef"
type ValuesSource struct {
	// A key of a ConfigMap.
	// +optional
	ConfigMapKeyRef *KeyReference `json:"configMapKeyRef,omitempty"`

	// A key of a Secret.
	// +optional
	SecretKeyRef *KeyReference `json:"secretKeyRef,omitempty"`

	// Set the content as one literal string at this path, such as `a.b[0].c`, instead of reading it as YAML.
	// A backslash keeps a dot or a bracket in a key. These entries are applied last.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	TargetPath string `json:"targetPath,omitempty"`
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
