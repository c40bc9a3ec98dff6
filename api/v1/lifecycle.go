package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Rollback says what follows an upgrade that fails, or whose tests do.
type Rollback struct {
	// Go back to the revision that last succeeded.
	// +optional
	Enable bool `json:"enable,omitempty"`

	// With `enable`, also go back if the release turns unhealthy this soon after an upgrade. That is not retried.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('1s')",message="must be a duration of 1s or more, such as 30s, 10m or 1h"
	// +optional
	ObserveFor *metav1.Duration `json:"observeFor,omitempty"`

	// With `enable`, try again after a failure, with a pause that doubles from 2 seconds up to 10 minutes.
	// +optional
	Retry bool `json:"retry,omitempty"`

	// How often to try again; 0 is no limit. Defaults to 5. A new chart, new values or any edit of the spec outside `gates` start
	// the count anew.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MaxRetries *int32 `json:"maxRetries,omitempty"`

	// How long a rollback waits for each hook, and for the workloads: seconds, or a duration. Defaults to 300.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? (self >= 1 && self <= 2147483647) : (self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('1s'))",message="must be 1 or more seconds without quotes, or a duration such as 5m"
	// +optional
	Timeout *intstr.IntOrString `json:"timeout,omitempty"`

	// Wait until the objects are ready before calling a rollback deployed.
	// +optional
	Wait bool `json:"wait,omitempty"`

	// Replace objects instead of patching them.
	// +optional
	Force bool `json:"force,omitempty"`

	// Delete the pods of the release's workloads, so that they are made anew.
	// +optional
	Recreate bool `json:"recreate,omitempty"`

	// Run no rollback hooks.
	// +optional
	DisableHooks bool `json:"disableHooks,omitempty"`
}

// Retry says whether a failed revision is tried again, with no rollback in between.
type Retry struct {
	// Try again after a failure, with a pause that doubles from 2 seconds up to 10 minutes. If `rollback` is enabled
	// too, a failed upgrade is rolled back first.
	// +optional
	Enable bool `json:"enable,omitempty"`

	// How often to try again; 0 is no limit. Defaults to 5. A new chart, new values or any edit of the spec outside `gates` start
	// the count anew.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MaxRetries *int32 `json:"maxRetries,omitempty"`
}

// Test says whether the chart's tests are run.
type Test struct {
	// Run the tests once for each revision, as `helm test` does. The release is Ready only when they have passed.
	// +optional
	Enable bool `json:"enable,omitempty"`

	// Report a failed test, but stay Ready and do not roll back.
	// +optional
	IgnoreFailures bool `json:"ignoreFailures,omitempty"`

	// How long to wait for each test: seconds, or a duration. Defaults to 300.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? (self >= 1 && self <= 2147483647) : (self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('1s'))",message="must be 1 or more seconds without quotes, or a duration such as 5m"
	// +optional
	Timeout *intstr.IntOrString `json:"timeout,omitempty"`

	// Delete the Pods and Jobs of tests that have all passed. Defaults to true.
	// +optional
	Cleanup *bool `json:"cleanup,omitempty"`
}

// DriftDetection compares the release's objects with its stored manifest.
type DriftDetection struct {
	// `disabled`, the default; `warn`, which reports changed and deleted objects; or `correct`,
	// which restores them, and also replaces a Helm revision that was made by hand.
	// +optional
	Mode DriftMode `json:"mode,omitempty"`

	// Fields that others may change.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Ignore []DriftIgnore `json:"ignore,omitempty"`
}

// DriftMode says what is done about drift.
//
// +kubebuilder:validation:Enum=disabled;warn;correct
type DriftMode string

// The modes of drift detection.
const (
	DriftDisabled DriftMode = "disabled"
	DriftWarn     DriftMode = "warn"
	DriftCorrect  DriftMode = "correct"
)

// DriftIgnore names fields that are left out of drift detection.
type DriftIgnore struct {
	// The objects that this is about. Without it, all.
	// +optional
	Target *Selector `json:"target,omitempty"`

	// JSON pointers, such as `/spec/replicas`. An empty one is the whole object.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:Pattern=`^(/.*)?$`
	// +listType=atomic
	Paths []string `json:"paths"`
}
