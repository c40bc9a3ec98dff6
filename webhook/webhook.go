// Package webhook defaults and validates Helmward's resources at admission.
//
// validate.go is where to start on "why was this refused?". The handlers here only decode and encode.
package webhook

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/metrics"
	"github.com/helmward/helmward/internal/policy"
	"github.com/helmward/helmward/internal/render"
)

// The API server calls no webhook for an object that is being deleted or whose spec is unchanged, so neither a
// deletion nor the removal of a finalizer depends on Helmward being up.
//
// +kubebuilder:webhookconfiguration:mutating=true,name=helmward
// +kubebuilder:webhookconfiguration:mutating=false,name=helmward
// +kubebuilder:webhook:name=default.helmreleases.helmward.io,path=/mutate-helmrelease,mutating=true,groups=helmward.io,versions=v1,resources=helmreleases,verbs=create;update,failurePolicy=fail,sideEffects=None,timeoutSeconds=10,reinvocationPolicy=IfNeeded,admissionReviewVersions=v1,serviceName=helmward-webhook,serviceNamespace=helmward-system,patch=`{"matchConditions":[{"name":"spec-changes","expression":"oldObject == null || (!has(oldObject.metadata.deletionTimestamp) && has(object.spec) && object.spec != oldObject.spec)"}]}`
// +kubebuilder:webhook:name=validate.helmreleases.helmward.io,path=/validate-helmrelease,mutating=false,groups=helmward.io,versions=v1,resources=helmreleases,verbs=create;update,failurePolicy=fail,sideEffects=NoneOnDryRun,timeoutSeconds=30,admissionReviewVersions=v1,serviceName=helmward-webhook,serviceNamespace=helmward-system,patch=`{"matchConditions":[{"name":"spec-changes","expression":"oldObject == null || (!has(oldObject.metadata.deletionTimestamp) && object.spec != oldObject.spec)"}]}`
// +kubebuilder:webhook:name=validate.chartsources.helmward.io,path=/validate-chartsource,mutating=false,groups=helmward.io,versions=v1,resources=chartsources,verbs=create;update,failurePolicy=fail,sideEffects=None,timeoutSeconds=10,admissionReviewVersions=v1,serviceName=helmward-webhook,serviceNamespace=helmward-system,patch=`{"matchConditions":[{"name":"spec-changes","expression":"oldObject == null || (!has(oldObject.metadata.deletionTimestamp) && object.spec != oldObject.spec)"}]}`
// +kubebuilder:webhook:name=validate.helmreleasepolicies.helmward.io,path=/validate-helmreleasepolicy,mutating=false,groups=helmward.io,versions=v1,resources=helmreleasepolicies,verbs=create;update,failurePolicy=fail,sideEffects=None,timeoutSeconds=10,admissionReviewVersions=v1,serviceName=helmward-webhook,serviceNamespace=helmward-system,patch=`{"matchConditions":[{"name":"spec-changes","expression":"oldObject == null || (!has(oldObject.metadata.deletionTimestamp) && object.spec != oldObject.spec)"}]}`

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

	announcer *announcer
}

// Handler serves the paths that the webhook configurations name.
func (a *Admission) Handler() http.Handler {
	routes := http.NewServeMux()
	for path, handle := range map[string]admission.HandlerFunc{
		"/announce-helmrelease":       a.announce,
		"/mutate-helmrelease":         a.mutate,
		"/validate-helmrelease":       validator(a.Validate),
		"/validate-chartsource":       validator(a.ValidateSource),
		"/validate-helmreleasepolicy": validator(a.ValidatePolicy),
	} {
		routes.Handle("POST "+path, withDeadline(&admission.Webhook{Handler: counted(path[1:], handle)}))
	}
	return routes
}

func counted(name string, handle admission.HandlerFunc) admission.HandlerFunc {
	return func(ctx context.Context, request admission.Request) admission.Response {
		began, result := time.Now(), "allowed"
		response := handle(ctx, request)
		if !response.Allowed {
			result = "refused"
		} else if len(response.Warnings) > 0 {
			result = "warned"
		}
		metrics.Admissions.WithLabelValues(name, result).Inc()
		metrics.AdmissionDuration.WithLabelValues(name).Observe(time.Since(began).Seconds())
		return response
	}
}

// withDeadline leaves time to answer before the API server gives up. It says in the query how long it waits.
func withDeadline(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		timeout, err := time.ParseDuration(request.URL.Query().Get("timeout"))
		if err != nil {
			timeout = 10 * time.Second
		}
		ctx, cancel := context.WithTimeout(request.Context(), timeout*8/10)
		defer cancel()
		next.ServeHTTP(w, request.WithContext(ctx))
	})
}

// announce is called before every other webhook: see announce.yaml. It admits everything.
func (a *Admission) announce(ctx context.Context, request admission.Request) admission.Response {
	release, old, err := decode[v1.HelmRelease](request)
	if err == nil && len(Malformed(request.Object.Raw)) == 0 {
		// An update that differs only by the defaults that it leaves out will change nothing.
		Defaults(release, old)
		a.announcer.begin(ctx, requestOf(request), release, old)
	}
	return admission.Allowed("")
}

func (a *Admission) mutate(ctx context.Context, request admission.Request) admission.Response {
	if errs := Malformed(request.Object.Raw); len(errs) > 0 {
		return respond(request, Findings{Errors: errs})
	}
	release, old, err := decode[v1.HelmRelease](request)
	if err != nil || release.Spec.Chart == (v1.Chart{}) || release.DeletionTimestamp != nil {
		// Mutation comes before the schema's checks, which say best what is wrong with a malformed object.
		return admission.Allowed("")
	}
	patch := Defaults(release, old)
	return admission.Patched("", append(patch, a.stamp(ctx, requestOf(request), release, old)...)...)
}

func validator[T any](validate func(ctx context.Context, request Request, object, old *T) Findings) admission.HandlerFunc {
	return func(ctx context.Context, request admission.Request) admission.Response {
		object, old, err := decode[T](request)
		if err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		return respond(request, validate(ctx, requestOf(request), object, old))
	}
}

func requestOf(request admission.Request) Request {
	// The options of create, update and patch all have this field.
	var options metav1.CreateOptions
	_ = json.Unmarshal(request.Options.Raw, &options)
	return Request{
		Arrived:      time.Now(),
		DryRun:       request.DryRun != nil && *request.DryRun,
		FieldManager: options.FieldManager,
		User:         request.UserInfo,
	}
}

func decode[T any](request admission.Request) (object, old *T, err error) {
	if err = json.Unmarshal(request.Object.Raw, &object); err == nil && request.Operation == admissionv1.Update {
		err = json.Unmarshal(request.OldObject.Raw, &old)
	}
	return object, old, err
}

// respond words a refusal as the API server words its own, which kubectl prints one field a line.
func respond(request admission.Request, findings Findings) admission.Response {
	response := admission.Allowed("").WithWarnings(findings.Warnings...)
	if len(findings.Errors) > 0 {
		kind := schema.GroupKind{Group: request.Kind.Group, Kind: request.Kind.Kind}
		status := apierrors.NewInvalid(kind, request.Name, findings.Errors).Status()
		response.Allowed, response.Result = false, &status
	}
	return response
}
