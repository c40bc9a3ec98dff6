// Package webhook defaults and validates Helmward's resources at admission.
//
// validate.go is where to start on "why was this refused?". callers.go says whose word is taken for the user
// in a request, and the handlers in routes.go only decode and encode.
package webhook

import (
	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/fair"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/policy"
	"github.com/helmward/helmward/internal/render"
	"github.com/helmward/helmward/internal/token"
)

// The API server calls no webhook for an object that is being deleted or whose spec is unchanged, so neither a
// deletion nor the removal of a finalizer depends on Helmward being up. Only a change of the annotation that vouches for a
// record is judged too.
//
// +kubebuilder:webhookconfiguration:mutating=true,name=helmward
// +kubebuilder:webhookconfiguration:mutating=false,name=helmward
// +kubebuilder:webhook:name=default.helmreleases.helmward.io,path=/mutate-helmrelease,mutating=true,groups=helmward.io,versions=v1,resources=helmreleases,verbs=create;update,failurePolicy=fail,sideEffects=None,timeoutSeconds=10,reinvocationPolicy=IfNeeded,admissionReviewVersions=v1,serviceName=helmward-webhook,serviceNamespace=helmward-system,patch=`{"matchConditions":[{"name":"spec-changes","expression":"oldObject == null || (!has(oldObject.metadata.deletionTimestamp) && has(object.spec) && object.spec != oldObject.spec)"}]}`
// +kubebuilder:webhook:name=validate.helmreleases.helmward.io,path=/validate-helmrelease,mutating=false,groups=helmward.io,versions=v1,resources=helmreleases,verbs=create;update,failurePolicy=fail,sideEffects=NoneOnDryRun,timeoutSeconds=30,admissionReviewVersions=v1,serviceName=helmward-webhook,serviceNamespace=helmward-system,patch=`{"matchConditions":[{"name":"spec-changes","expression":"oldObject == null || (!has(oldObject.metadata.deletionTimestamp) && (object.spec != oldObject.spec || object.metadata.?annotations[?'helmward.io/vouch'].orValue('') != oldObject.metadata.?annotations[?'helmward.io/vouch'].orValue('')))"}]}`
// +kubebuilder:webhook:name=validate.chartsources.helmward.io,path=/validate-chartsource,mutating=false,groups=helmward.io,versions=v1,resources=chartsources,verbs=create;update,failurePolicy=fail,sideEffects=None,timeoutSeconds=10,admissionReviewVersions=v1,serviceName=helmward-webhook,serviceNamespace=helmward-system,patch=`{"matchConditions":[{"name":"spec-changes","expression":"oldObject == null || (!has(oldObject.metadata.deletionTimestamp) && object.spec != oldObject.spec)"}]}`
// +kubebuilder:webhook:name=validate.helmreleasepolicies.helmward.io,path=/validate-helmreleasepolicy,mutating=false,groups=helmward.io,versions=v1,resources=helmreleasepolicies,verbs=create;update,failurePolicy=fail,sideEffects=None,timeoutSeconds=10,admissionReviewVersions=v1,serviceName=helmward-webhook,serviceNamespace=helmward-system,patch=`{"matchConditions":[{"name":"spec-changes","expression":"oldObject == null || (!has(oldObject.metadata.deletionTimestamp) && object.spec != oldObject.spec)"}]}`
// +kubebuilder:webhook:name=approver.helmreleaseapprovals.helmward.io,path=/mutate-helmreleaseapproval,mutating=true,failurePolicy=fail,reinvocationPolicy=IfNeeded,groups=helmward.io,versions=v1,resources=helmreleaseapprovals,verbs=create,sideEffects=None,timeoutSeconds=10,admissionReviewVersions=v1,serviceName=helmward-webhook,serviceNamespace=helmward-system
// +kubebuilder:webhook:name=validate.helmreleaseapprovals.helmward.io,path=/validate-helmreleaseapproval,mutating=false,failurePolicy=fail,groups=helmward.io,versions=v1,resources=helmreleaseapprovals,verbs=create,sideEffects=None,timeoutSeconds=10,admissionReviewVersions=v1,serviceName=helmward-webhook,serviceNamespace=helmward-system

// These entries ship with no path. The webhook writes one with its token into them, so a GitOps tool leaves it alone.
// They ignore a failure, as the API server would otherwise show the URL to the user. Their port of the Service leads only
// to pods that know the token, which matters while pods of an earlier version still run.
//
// +kubebuilder:webhook:name=trusted.stamp.helmreleases.helmward.io,mutating=true,resources=helmreleases,sideEffects=None,timeoutSeconds=10,reinvocationPolicy=IfNeeded,groups=helmward.io,versions=v1,verbs=create;update,failurePolicy=ignore,admissionReviewVersions=v1,serviceName=helmward-webhook,serviceNamespace=helmward-system,servicePort=8443,path=/,patch=`{"clientConfig":{"service":{"path":null}},"matchConditions":[{"name":"spec-changes","expression":"has(object.spec) && (oldObject == null || (!has(oldObject.metadata.deletionTimestamp) && object.spec != oldObject.spec))"},{"name":"has-references","expression":"has(object.spec) && (has(object.spec.valuesFrom) || has(object.spec.valueFileSecrets))"}]}`
// +kubebuilder:webhook:name=trusted.validate.helmreleases.helmward.io,mutating=false,resources=helmreleases,sideEffects=NoneOnDryRun,timeoutSeconds=30,groups=helmward.io,versions=v1,verbs=create;update,failurePolicy=ignore,admissionReviewVersions=v1,serviceName=helmward-webhook,serviceNamespace=helmward-system,servicePort=8443,path=/,patch=`{"clientConfig":{"service":{"path":null}},"matchConditions":[{"name":"spec-changes","expression":"oldObject == null || (!has(oldObject.metadata.deletionTimestamp) && object.spec != oldObject.spec)"}]}`
// +kubebuilder:webhook:name=trusted.validate.chartsources.helmward.io,mutating=false,resources=chartsources,sideEffects=None,timeoutSeconds=10,groups=helmward.io,versions=v1,verbs=create;update,failurePolicy=ignore,admissionReviewVersions=v1,serviceName=helmward-webhook,serviceNamespace=helmward-system,servicePort=8443,path=/,patch=`{"clientConfig":{"service":{"path":null}},"matchConditions":[{"name":"spec-changes","expression":"oldObject == null || (!has(oldObject.metadata.deletionTimestamp) && object.spec != oldObject.spec)"}]}`
// +kubebuilder:webhook:name=trusted.validate.helmreleaseapprovals.helmward.io,mutating=false,failurePolicy=ignore,groups=helmward.io,versions=v1,resources=helmreleaseapprovals,verbs=create,sideEffects=None,timeoutSeconds=10,admissionReviewVersions=v1,serviceName=helmward-webhook,serviceNamespace=helmward-system,servicePort=8443,path=/,patch=`{"clientConfig":{"service":{"path":null}}}`

// Admission holds the rules' settings, and what they look things up in.
type Admission struct {
	Inputs   *inputs.Resolver
	Owners   Owners
	APIs     APIs
	Pool     *render.Pool
	Policies *policy.Store
	// Access is nil where there are no users.
	Access Access
	// AdmitUnreachable admits, with a warning, a release whose source does not answer.
	AdmitUnreachable bool
	// Patient waits for a source for as long as a fetch may take, where no API server waits for the answer.
	Patient bool
	// GitOpsFieldManagers dry-run a whole batch before they apply any of it.
	GitOpsFieldManagers []string
	// Cluster is where Helm's records are read, lookup is answered and dry runs are sent. Without it, none of that is done.
	Cluster *cluster.Cluster
	// DefaultServiceAccount is the reconciler's. ReconcilerUser is impersonated for a release with no service account.
	DefaultServiceAccount, ReconcilerUser string
	// OwnRights is for the command line. It impersonates nobody, whatever service account a release names.
	OwnRights bool

	// These are nil where the rules are called with no server.
	announcer    *announcer
	reservations *reservations
	exposure     *exposure
	readers      *fair.Slots
	// tokens is also nil where callers must show a client certificate.
	tokens *token.Keeper
}
