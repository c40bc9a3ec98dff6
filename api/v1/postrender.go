package v1

// PostRenderer changes the rendered manifest. It never sees `crds/`.
type PostRenderer struct {
	// Changes in the terms of a kustomization.
	// +optional
	Kustomize *Kustomize `json:"kustomize,omitempty"`

	// Change the hooks too.
	// +optional
	IncludeHooks bool `json:"includeHooks,omitempty"`
}

// Kustomize is the part of a kustomization that a post-renderer may use.
type Kustomize struct {
	// Patches, applied in order.
	// +listType=atomic
	// +optional
	Patches []Patch `json:"patches,omitempty"`

	// Replacements of container images, applied after the patches.
	// +listType=atomic
	// +optional
	Images []Image `json:"images,omitempty"`
}

// Patch is a change to some of the objects.
type Patch struct {
	// A strategic merge patch or a JSON patch, as YAML or JSON text.
	// +kubebuilder:validation:MinLength=1
	Patch string `json:"patch"`

	// The objects to patch. A strategic merge patch without a target patches the object that it names.
	// +optional
	Target *Selector `json:"target,omitempty"`
}

// Image replaces a container image wherever it is used.
type Image struct {
	// The image to replace, without its tag.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`

	// The name to use instead.
	// +optional
	NewName string `json:"newName,omitempty"`

	// The tag to use instead.
	// +optional
	NewTag string `json:"newTag,omitempty"`

	// The digest to use instead of a tag.
	// +optional
	Digest string `json:"digest,omitempty"`
}

// Selector picks objects as Kustomize does. All that is set must match.
type Selector struct {
	// A regular expression for the API group.
	// +optional
	Group string `json:"group,omitempty"`

	// A regular expression for the API version.
	// +optional
	Version string `json:"version,omitempty"`

	// A regular expression for the kind.
	// +optional
	Kind string `json:"kind,omitempty"`

	// A regular expression for the namespace.
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// A regular expression for the name.
	// +optional
	Name string `json:"name,omitempty"`

	// A label selector, such as `app=web`.
	// +optional
	LabelSelector string `json:"labelSelector,omitempty"`

	// A selector of the same form for annotations.
	// +optional
	AnnotationSelector string `json:"annotationSelector,omitempty"`
}

// CommonMetadata is set on every object and hook of a release, over what the chart sets. Pod templates and
// selectors are left alone.
type CommonMetadata struct {
	// Labels to set.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// Annotations to set.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
}
