package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/fair"
	"github.com/helmward/helmward/internal/metrics"
	"github.com/helmward/helmward/internal/token"
)

// handler answers one review.
type handler func(context.Context, caller, admission.Request) admission.Response

// Handler serves the paths that the webhook configurations name.
func (a *Admission) Handler() http.Handler {
	routes := http.NewServeMux()
	tokenless := serve("without-token", trusted, func(ctx context.Context, _ caller, request admission.Request) admission.Response {
		return respond(request, a.withoutToken(ctx))
	})
	routes.Handle("POST /{$}", tokenless)
	for _, route := range []struct {
		name, withToken string
		handle          handler
	}{
		{routeAnnounce, routeAnnounce, a.announce},
		{routeMutate, routeStamp, a.mutate},
		{routeRelease, routeRelease, validator(a.Validate)},
		{routeSource, routeSource, validator(a.ValidateSource)},
		{routePolicy, "", validator(a.ValidatePolicy)},
		{routeApprover, "", stampApprover},
		{routeApproval, routeApproval, validator(a.ValidateApproval)},
	} {
		byCaller := map[caller]http.Handler{}
		for _, who := range []caller{trusted, untrusted, accessOnly} {
			// In the metrics, the call that does a route's work has the route's name.
			name := route.name
			if who == accessOnly && route.name == route.withToken {
				name += "-access"
			}
			byCaller[who] = serve(name, who, route.handle)
		}
		routes.HandleFunc("POST /"+route.name, func(w http.ResponseWriter, request *http.Request) {
			byCaller[a.callerOf(request, route.withToken)].ServeHTTP(w, request)
		})
		if route.withToken == "" {
			continue
		}
		withToken := serve(route.withToken, trusted, route.handle)
		routes.HandleFunc("POST "+token.Prefix+"{token}/"+route.withToken, func(w http.ResponseWriter, request *http.Request) {
			if a.hasToken(request) {
				withToken.ServeHTTP(w, request)
			} else {
				tokenless.ServeHTTP(w, request)
			}
		})
	}
	return withDeadline(routes)
}

// serve decodes a review, has it answered in the turn of its namespace, and counts the answer under a name.
func serve(name string, who caller, handle handler) http.Handler {
	return &admission.Webhook{Handler: admission.HandlerFunc(func(ctx context.Context, request admission.Request) admission.Response {
		began, result := time.Now(), "allowed"
		// Calls that anyone can make share one turn, so that a forger cannot spend that of a namespace.
		if who != accessOnly {
			ctx = fair.WithTenant(ctx, request.Namespace)
		}
		response := handle(ctx, who, request)
		if !response.Allowed {
			result = "refused"
		} else if len(response.Warnings) > 0 {
			result = "warned"
		}
		metrics.Admissions.WithLabelValues(name, result).Inc()
		metrics.AdmissionDuration.WithLabelValues(name).Observe(time.Since(began).Seconds())
		return response
	})}
}

// longestTimeout is the most that a webhook configuration may give.
const longestTimeout = 30 * time.Second

// withDeadline leaves time to answer before the API server gives up. It says in the query how long it waits.
func withDeadline(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		timeout, err := time.ParseDuration(request.URL.Query().Get("timeout"))
		if err != nil {
			timeout = 10 * time.Second
		}
		ctx, cancel := context.WithTimeout(request.Context(), min(timeout, longestTimeout)*8/10)
		defer cancel()
		next.ServeHTTP(w, request.WithContext(ctx))
	})
}

// announce is called before every other webhook: see announce.yaml. It admits everything.
func (a *Admission) announce(ctx context.Context, who caller, request admission.Request) admission.Response {
	release, old, err := decode[v1.HelmRelease](request)
	if err == nil && len(Malformed(request.Object.Raw)) == 0 {
		// An update that differs only by the defaults that it leaves out will change nothing.
		Defaults(release, old)
		a.announcer.begin(ctx, requestOf(who, request), release, old)
	}
	return admission.Allowed("")
}

func (a *Admission) mutate(ctx context.Context, who caller, request admission.Request) admission.Response {
	if errs := Malformed(request.Object.Raw); len(errs) > 0 {
		return respond(request, Findings{Errors: errs})
	}
	release, old, err := decode[v1.HelmRelease](request)
	if err != nil || release.Spec.Chart == (v1.Chart{}) || release.DeletionTimestamp != nil {
		// Mutation comes before the schema's checks, which say best what is wrong with a malformed object.
		return admission.Allowed("")
	}
	patch := Defaults(release, old)
	return admission.Patched("", append(patch, a.stamp(ctx, requestOf(who, request), release, old)...)...)
}

func validator[T any](validate func(ctx context.Context, request Request, object, old *T) Findings) handler {
	return func(ctx context.Context, who caller, request admission.Request) admission.Response {
		object, old, err := decode[T](request)
		if err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		return respond(request, validate(ctx, requestOf(who, request), object, old))
	}
}

func requestOf(who caller, request admission.Request) Request {
	// The options of create, update and patch all have this field.
	var options metav1.CreateOptions
	_ = json.Unmarshal(request.Options.Raw, &options)
	return Request{
		Arrived:      time.Now(),
		DryRun:       request.DryRun != nil && *request.DryRun,
		FieldManager: options.FieldManager,
		User:         request.UserInfo,
		caller:       who,
	}
}

func decode[T any](request admission.Request) (object, old *T, err error) {
	if err = json.Unmarshal(request.Object.Raw, &object); err == nil && request.Operation == admissionv1.Update {
		err = json.Unmarshal(request.OldObject.Raw, &old)
	}
	if err == nil && object == nil {
		err = errors.New("the review has no object")
	}
	return object, old, err
}

// respond words a refusal as the API server words its own, which kubectl prints one field a line.
func respond(request admission.Request, findings Findings) admission.Response {
	response := admission.Allowed("").WithWarnings(deliverable(findings.Warnings)...)
	if len(findings.Errors) > 0 {
		kind := schema.GroupKind{Group: request.Kind.Group, Kind: request.Kind.Kind}
		status := apierrors.NewInvalid(kind, request.Name, findings.Errors).Status()
		response.Allowed, response.Result = false, &status
	}
	return response
}
