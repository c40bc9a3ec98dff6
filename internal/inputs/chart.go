package inputs

import (
	"cmp"
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/source"
)

var chartPath = field.NewPath("spec", "chart")

// Origin is a source as a resource describes it.
type Origin struct {
	Location source.Location
	// Interval is zero if none is set.
	Interval time.Duration
	// url and secret are the fields to blame for the address and for the credentials.
	url, secret blamed
}

// blamed is a field with its value, and words to put before a message about it.
type blamed struct {
	path          *field.Path
	value, prefix string
}

func (b blamed) problem(reason, message string) *Problem {
	return invalid(reason, b.path, b.value, "%s%s", b.prefix, message)
}

// Chart is the chart that a release asks for.
type Chart struct {
	Origin
	Request source.Request
}

// Locate reads the ChartSource and the credentials of a release. It fetches nothing.
func (r *Resolver) Locate(ctx context.Context, release *v1.HelmRelease) (Chart, *Problem) {
	origin, problem := r.origin(ctx, release)
	if release.Spec.Interval != nil {
		origin.Interval = release.Spec.Interval.Duration
	}
	spec := release.Spec.Chart
	return Chart{Origin: origin, Request: source.Request{Location: origin.Location, Name: spec.Name, Version: spec.Version}}, problem
}

func (r *Resolver) origin(ctx context.Context, release *v1.HelmRelease) (Origin, *Problem) {
	spec := release.Spec.Chart
	if spec.SourceRef != nil {
		return r.sharedOrigin(ctx, release.Namespace, *spec.SourceRef)
	}
	origin := Origin{
		Location: source.Location{Type: v1.SourceTypeHelm, URL: spec.Repository},
		url:      blamed{path: chartPath.Child("repository"), value: source.Shown(spec.Repository)},
	}
	secret, path := chartSecret(release)
	return r.withCredentials(ctx, origin, secret, path)
}

// chartSecret returns the Secret with the credentials that a release brings itself, if any, and the field that names it.
func chartSecret(release *v1.HelmRelease) (*Reference, *field.Path) {
	if ref := release.Spec.Chart.SecretRef; ref != nil {
		return &Reference{KindSecret, ref.From(release.Namespace)}, chartPath.Child("secretRef", "name")
	}
	return nil, nil
}

func (r *Resolver) sharedOrigin(ctx context.Context, namespace string, ref v1.ObjectReference) (Origin, *Problem) {
	path, target := chartPath.Child("sourceRef", "name"), Reference{KindChartSource, ref.From(namespace)}
	if target.Namespace != namespace {
		return Origin{}, invalid(v1.ReasonAccessDenied, chartPath.Child("sourceRef", "namespace"), target.Namespace,
			"a ChartSource serves only its own namespace; create one in %s", namespace)
	}
	var shared v1.ChartSource
	if problem := r.get(ctx, path, target, &shared, ""); problem != nil {
		return Origin{}, problem
	}
	origin, problem := r.SourceOrigin(ctx, &shared)
	origin.url = blamed{path: path, value: ref.Name}
	origin.secret = blamed{path: path, value: ref.Name, prefix: "mend this ChartSource: "}
	if problem != nil {
		problem = origin.secret.problem(problem.Reason, problem.Field.Error())
	}
	return origin, problem
}

// SourceOrigin reads the credentials of a ChartSource.
func (r *Resolver) SourceOrigin(ctx context.Context, shared *v1.ChartSource) (Origin, *Problem) {
	spec := shared.Spec
	origin := Origin{
		Location: source.Location{Type: cmp.Or(spec.Type, v1.SourceTypeHelm), URL: spec.URL, PassCredentials: spec.PassCredentials},
		url:      blamed{path: field.NewPath("spec", "url"), value: source.Shown(spec.URL)},
	}
	if spec.Interval != nil {
		origin.Interval = spec.Interval.Duration
	}
	return r.withCredentials(ctx, origin, SourceSecret(shared), field.NewPath("spec", "secretRef", "name"))
}

// SourceSecret returns the Secret that a ChartSource names, or nil.
func SourceSecret(shared *v1.ChartSource) *Reference {
	if shared.Spec.SecretRef == nil {
		return nil
	}
	return &Reference{KindSecret, types.NamespacedName{Namespace: shared.Namespace, Name: shared.Spec.SecretRef.Name}}
}

func (r *Resolver) withCredentials(ctx context.Context, origin Origin, secret *Reference, path *field.Path) (Origin, *Problem) {
	if secret == nil {
		origin.secret = origin.url
		return origin, nil
	}
	origin.secret = blamed{path: path, value: secret.Name}
	data, problem := r.data(ctx, path, *secret, "")
	if problem != nil {
		return origin, problem
	}
	var err error
	if origin.Location.Credentials, err = source.ReadCredentials(data); err != nil {
		return origin, origin.secret.problem(v1.ReasonAccessDenied, secret.String()+" cannot be used: "+err.Error())
	}
	return origin, nil
}

// Fetch resolves a chart. The Expiry of the result is set with a problem too.
func (r *Resolver) Fetch(ctx context.Context, chart Chart, fresh source.Freshness) (source.Resolved, *Problem) {
	resolved, err := r.Sources.Resolve(ctx, chart.Request, fresh)
	if err == nil {
		return resolved, nil
	}
	message := err.Message
	if resolved.Outage != nil && err.Kind == source.NotFound {
		// The last good answer cannot prove that the chart is not there now.
		err, message = &source.Error{Kind: source.Unreachable, Part: err.Part}, message+"; that is from an earlier answer, as "+resolved.Outage.Message
	}
	switch err.Part {
	case source.PartName:
		return resolved, invalid(reasons[err.Kind], chartPath.Child("name"), chart.Request.Name, "%s", message)
	case source.PartVersion:
		return resolved, invalid(reasons[err.Kind], chartPath.Child("version"), chart.Request.Version, "%s", message)
	default:
		return resolved, chart.Blame(err)
	}
}

// Blame turns a failure of a source into a problem of the field that describes it.
func (o Origin) Blame(err *source.Error) *Problem {
	if err.Part == source.PartCredentials {
		return o.secret.problem(reasons[err.Kind], err.Message)
	}
	if err.Kind == source.NotFound {
		return o.url.problem(v1.ReasonSourceNotFound, err.Message)
	}
	return o.url.problem(reasons[err.Kind], err.Message)
}

var reasons = map[source.Kind]string{
	source.Invalid:     v1.ReasonInvalidSpec,
	source.NotFound:    v1.ReasonChartNotFound,
	source.Denied:      v1.ReasonAccessDenied,
	source.BadChart:    v1.ReasonInvalidChart,
	source.Unreachable: v1.ReasonSourceUnreachable,
	source.Pending:     v1.ReasonProgressing,
}
