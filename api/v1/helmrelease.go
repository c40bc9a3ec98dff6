package v1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// HelmRelease keeps one Helm release in step with a chart and its values.
// It gets a new Helm revision only when its spec hash or its chart digest changes.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=hr;hwr,categories=helmward
// +kubebuilder:metadata:annotations="helmward.io/crd-revision=7"
// +kubebuilder:printcolumn:name="Release",type=string,JSONPath=`.status.releaseName`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.chartVersion`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Healthy",type=string,JSONPath=`.status.conditions[?(@.type=="Healthy")].status`
// +kubebuilder:printcolumn:name="Drifted",type=string,JSONPath=`.status.conditions[?(@.type=="Drifted")].status`
// +kubebuilder:printcolumn:name="Pending",type=string,JSONPath=`.status.conditions[?(@.type=="Pending")].reason`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Health message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Healthy")].message`
type HelmRelease struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// What to install, and how.
	Spec HelmReleaseSpec `json:"spec"`

	// What the reconciler last saw. It is a report: losing it upgrades nothing.
	// +kubebuilder:default={observedGeneration:-1}
	// +optional
	Status HelmReleaseStatus `json:"status,omitzero"`
}

// HelmReleaseList is a list of HelmReleases.
//
// +kubebuilder:object:root=true
type HelmReleaseList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []HelmRelease `json:"items"`
}

// HelmReleaseSpec says what to install, and how.
//
// +kubebuilder:validation:XValidation:rule="!has(self.argoCDApplication) || (has(self.takeOwnership) && self.takeOwnership)",fieldPath=".argoCDApplication",reason="FieldValueForbidden",message="needs takeOwnership: true; once the takeover is done, remove both"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.releaseName) || (has(self.releaseName) && self.releaseName == oldSelf.releaseName)",fieldPath=".releaseName",reason="FieldValueForbidden",messageExpression="'cannot change from ' + oldSelf.releaseName + '; create another HelmRelease and delete this one'"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.targetNamespace) || (has(self.targetNamespace) && self.targetNamespace == oldSelf.targetNamespace)",fieldPath=".targetNamespace",reason="FieldValueForbidden",messageExpression="'cannot change from ' + oldSelf.targetNamespace + '; create another HelmRelease and delete this one'"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.storageNamespace) || (has(self.storageNamespace) && self.storageNamespace == oldSelf.storageNamespace)",fieldPath=".storageNamespace",reason="FieldValueForbidden",messageExpression="'cannot change from ' + oldSelf.storageNamespace + '; create another HelmRelease and delete this one'"
type HelmReleaseSpec struct {
	// Where the chart comes from.
	Chart Chart `json:"chart"`

	// Name of the Helm release. Defaults to `<namespace>-<name>`, or to `<namespace>-<target>-<name>` when the target
	// namespace is another one; over 53 characters, that is cut and hashed. It cannot change.
	// +kubebuilder:validation:MaxLength=53
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	// +optional
	ReleaseName string `json:"releaseName,omitempty"`

	// Namespace that the chart is installed into. Defaults to the HelmRelease's own. It cannot change.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +optional
	TargetNamespace string `json:"targetNamespace,omitempty"`

	// Namespace of Helm's release Secrets. Defaults to the target namespace. It cannot change.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +optional
	StorageNamespace string `json:"storageNamespace,omitempty"`

	// Create the target and storage namespaces if they are missing. They are never deleted, unless the chart has them too.
	// +optional
	CreateNamespace bool `json:"createNamespace,omitempty"`

	// Values for the chart. They override those of `valuesFrom`, except entries with a `targetPath`.
	// +kubebuilder:validation:Type=object
	// +nullable
	// +optional
	Values *apiextensionsv1.JSON `json:"values,omitempty"`

	// Values kept elsewhere, merged in order. A change to a ConfigMap or a Secret is deployed once it has settled.
	// +kubebuilder:validation:MaxItems=1000
	// +listType=atomic
	// +optional
	ValuesFrom []ValuesSource `json:"valuesFrom,omitempty"`

	// Secrets whose key `values.yaml` is merged before all other values. Deprecated in favour of `valuesFrom`.
	// +kubebuilder:validation:MaxItems=1000
	// +listType=atomic
	// +optional
	ValueFileSecrets []LocalReference `json:"valueFileSecrets,omitempty"`

	// Admit the release with a warning if a ChartSource, a Secret, a ConfigMap or a key that it names is missing. The
	// release then waits for it. One with `dependsOn` always does.
	// +optional
	AwaitReferences bool `json:"awaitReferences,omitempty"`

	// Changes to the rendered manifest, applied in order.
	// +listType=atomic
	// +optional
	PostRenderers []PostRenderer `json:"postRenderers,omitempty"`

	// Labels and annotations for every object, set after the post-renderers.
	// +optional
	CommonMetadata *CommonMetadata `json:"commonMetadata,omitempty"`

	// Any new text here changes the spec hash, which is the way to ask for an upgrade with nothing else changed.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	RedeployToken string `json:"redeployToken,omitempty"`

	// How often the source is polled, 1s or more, and drift is looked for in objects that cannot be watched. Unset, the
	// ChartSource's interval decides, and then the reconciler's `--charts-sync-interval`, or for Git its `--git-poll-interval`.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('1s')",message="must be a duration of 1s or more, such as 30s, 3m or 1h"
	// +optional
	Interval *metav1.Duration `json:"interval,omitempty"`

	// How long to wait for each hook, and for the workloads: seconds, or a duration such as `5m`. Defaults to 300.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? (self >= 1 && self <= 2147483647) : (self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('1s'))",message="must be 1 or more seconds without quotes, or a duration such as 5m"
	// +optional
	Timeout *intstr.IntOrString `json:"timeout,omitempty"`

	// Takes the place of `timeout` until the release has been installed. Defaults to `timeout`.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? (self >= 1 && self <= 2147483647) : (self.matches('^([0-9]{1,6}([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('1s'))",message="must be 1 or more seconds without quotes, or a duration such as 5m"
	// +optional
	InstallTimeout *intstr.IntOrString `json:"installTimeout,omitempty"`

	// Wait until the release's objects are ready before calling a revision deployed. Defaults to true.
	// +optional
	Wait *bool `json:"wait,omitempty"`

	// With `wait`, also wait until the release's Jobs have completed.
	// +optional
	WaitForJobs bool `json:"waitForJobs,omitempty"`

	// Rules that say when objects are ready, for the wait and for the condition `Healthy`.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	HealthCheckExprs []HealthCheck `json:"healthCheckExprs,omitempty"`

	// How many revisions Helm's storage keeps; 0 keeps all. Defaults to 10.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MaxHistory *int32 `json:"maxHistory,omitempty"`

	// Start each upgrade from the chart's defaults. With false, values of the deployed revision are kept unless they
	// are overridden. Defaults to true.
	// +optional
	ResetValues *bool `json:"resetValues,omitempty"`

	// Replace objects on upgrade instead of patching them, as `helm upgrade --force` does.
	// +optional
	ForceUpgrade bool `json:"forceUpgrade,omitempty"`

	// How objects are written: `ClientSide` patches them as Helm 3 does, and `ServerSide` applies them as Helm 4 does.
	// Unset, the method of the last revision is kept, and a first install uses that of its `helmVersion`.
	// +optional
	ApplyMethod ApplyMethod `json:"applyMethod,omitempty"`

	// Take over objects of the manifest that exist and belong to no Helm release.
	// +optional
	TakeOwnership bool `json:"takeOwnership,omitempty"`

	// With `takeOwnership`, the Argo CD Application that has deployed the chart so far. Only its objects are then taken
	// over, and an install that finds any of them runs no hook.
	// +optional
	ArgoCDApplication *ObjectReference `json:"argoCDApplication,omitempty"`

	// Objects that are deleted and made anew when a change touches an immutable field. A StatefulSet keeps its pods and
	// its claims.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Recreate []Selector `json:"recreate,omitempty"`

	// Leave out the chart's `crds/` folder.
	// +optional
	SkipCRDs bool `json:"skipCRDs,omitempty"`

	// Also apply `crds/` on upgrade, and update CRDs that exist already. CRDs from that folder are never deleted.
	// +optional
	UpgradeCRDs bool `json:"upgradeCRDs,omitempty"`

	// Run no hooks on install, upgrade and uninstall.
	// +optional
	DisableHooks bool `json:"disableHooks,omitempty"`

	// The API server validates every object. Its warnings about unknown fields become events, unless this is true.
	// +optional
	DisableOpenAPIValidation bool `json:"disableOpenAPIValidation,omitempty"`

	// Do not try the writes first, at admission or before a revision. What the API server refuses then fails the revision.
	// +optional
	DisablePreflight bool `json:"disablePreflight,omitempty"`

	// Do not check the values against the chart's `values.schema.json`.
	// +optional
	DisableSchemaValidation bool `json:"disableSchemaValidation,omitempty"`

	// Which Helm loads and renders the chart: `v3`, the default, or `v4`.
	// +kubebuilder:validation:MaxLength=8
	// +kubebuilder:validation:XValidation:rule="self in ['v3', 'v4']",message="must be v3 or v4; convert a Helm 2 release with the helm-2to3 plugin first"
	// +optional
	HelmVersion string `json:"helmVersion,omitempty"`

	// Whether a failed install or upgrade is tried again where it is not rolled back.
	// +optional
	Retry *Retry `json:"retry,omitempty"`

	// What follows a failed upgrade. Without it or `retry`, the failed revision stays and the release is Stalled.
	// +optional
	Rollback *Rollback `json:"rollback,omitempty"`

	// Whether the chart's tests are run.
	// +optional
	Test *Test `json:"test,omitempty"`

	// HelmReleases that must be Ready before this one is installed or upgraded. If both are deleted, this one is
	// uninstalled first.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	DependsOn []ObjectReference `json:"dependsOn,omitempty"`

	// What a change must wait for: an approval, a window, the chart's age, or its promotion from another release.
	// +optional
	Gates *ReleaseGates `json:"gates,omitempty"`

	// Whether objects that were changed or deleted are reported, or restored.
	// +optional
	DriftDetection *DriftDetection `json:"driftDetection,omitempty"`

	// A service account in the HelmRelease's namespace, as which Helm does everything. Defaults to the reconciler's
	// `--default-service-account`, and without that to the reconciler's own rights.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^([a-z0-9]([-.a-z0-9]*[a-z0-9])?)?$`
	// +optional
	ServiceAccountName string `json:"serviceAccountName,omitempty"`

	// Start nothing new. An action that has begun runs to its end, and deletion still uninstalls.
	// +optional
	Suspend bool `json:"suspend,omitempty"`

	// What deleting the HelmRelease does to the Helm release: `Uninstall`, the default, or `Orphan`, which leaves it.
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
}

// The values of `helmVersion`.
const (
	HelmV3 = "v3"
	HelmV4 = "v4"
)

// ApplyMethod says how the objects of a release are written.
//
// +kubebuilder:validation:Enum=ClientSide;ServerSide
type ApplyMethod string

// The apply methods.
const (
	ApplyClientSide ApplyMethod = "ClientSide"
	ApplyServerSide ApplyMethod = "ServerSide"
)

// DeletionPolicy says what deleting a HelmRelease does to its Helm release.
//
// +kubebuilder:validation:Enum=Uninstall;Orphan
type DeletionPolicy string

// The deletion policies.
const (
	DeletionPolicyUninstall DeletionPolicy = "Uninstall"
	DeletionPolicyOrphan    DeletionPolicy = "Orphan"
)
