package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// HealthCheck says in CEL when the objects of a kind are ready. The variables are the object's top-level fields, such as
// `status`. An object whose `status.observedGeneration` is out of date is in progress. Otherwise the first true expression
// of `inProgress`, `failed` and `current` decides.
type HealthCheck struct {
	// The API version of the objects. Only its group counts.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=317
	APIVersion string `json:"apiVersion"`

	// Their kind. Without it, the rule is for each kind of the group that has no rule of its own in this list.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Kind string `json:"kind,omitempty"`

	// True of an object that is ready.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	Current string `json:"current"`

	// True of an object that is still being worked on.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	InProgress string `json:"inProgress,omitempty"`

	// True of an object that has failed. That ends a wait at once.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Failed string `json:"failed,omitempty"`
}

// InventoryEntry is one object of a release, and how it is doing.
type InventoryEntry struct {
	// The object's API version.
	APIVersion string `json:"apiVersion"`

	// Its kind.
	Kind string `json:"kind"`

	// Its namespace, if it has one.
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// Its name.
	Name string `json:"name"`

	// `Healthy`, `Progressing`, `Unknown`, `Missing` or `Degraded`.
	Health Health `json:"health"`

	// Why it is not healthy.
	// +optional
	Message string `json:"message,omitempty"`

	// When it stopped being healthy.
	// +optional
	Since *metav1.Time `json:"since,omitempty"`

	// How it differs from the manifest, if drift detection has found that it does: the paths, never the content.
	// +optional
	Drift string `json:"drift,omitempty"`
}

// String names the object as messages do.
func (e InventoryEntry) String() string {
	if e.Namespace == "" {
		return e.Kind + " " + e.Name
	}
	return e.Kind + " " + e.Namespace + "/" + e.Name
}

// Health is one word for how an object is doing.
type Health string

// IsFailing is true of the kinds of health that make the condition Healthy false.
func (h Health) IsFailing() bool {
	return h == HealthDegraded || h == HealthMissing
}

// The kinds of health, from the best to the worst.
const (
	// HealthHealthy is an object that is ready, or that was and is only being restarted or scaled.
	HealthHealthy Health = "Healthy"
	// HealthProgressing is one that is not ready, and is expected to become so, such as while its only pod starts.
	HealthProgressing Health = "Progressing"
	// HealthUnknown is one that cannot be watched, or whose rule cannot be evaluated.
	HealthUnknown Health = "Unknown"
	// HealthMissing is one that has been deleted.
	HealthMissing Health = "Missing"
	// HealthDegraded is one that has failed, has stopped working, or has not become ready in time.
	HealthDegraded Health = "Degraded"
)
