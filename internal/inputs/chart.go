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
	// pin, unless empty, is the only chart digest that will do.
	pin string
}

// Locate reads the ChartSource and the credentials of a release. It fetches nothing.
func (r *Resolver) Locate(ctx context.Context, release *v1.HelmRelease) (Chart, *Problem) {
	origin, problem := r.origin(ctx, release)
	if release.Spec.Interval != nil {
		origin.Interval = release.Spec.Interval.Duration
	}
	spec := release.Spec.Chart
	if problem == nil {
		problem = cmp.Or(misplaced(spec, origin.Location.Type), r.forbids(origin.url.path, origin.Location.URL, spec.Name))
	}
	var files []string
	for _, from := range release.Spec.ValuesFrom {
		if from.ChartFileRef != nil {
			files = append(files, from.ChartFileRef.Path)
		}
	}
	return Chart{Origin: origin, pin: spec.Digest, Request: source.Request{
		Location: origin.Location, Name: spec.Name, Version: spec.Version, Ref: cmp.Or(spec.Ref, r.Options.GitDefaultRef), Path: spec.Path, Files: files, SkipDepUpdate: spec.SkipDepUpdate || r.Options.SkipDepUpdate,
		Dependency: func(ctx context.Context, repository string) (source.Location, *source.Error) {
			location, err := r.dependency(ctx, release.Namespace, repository)
			if err != nil {
				return location, err
			}
			if problem := r.forbids(chartPath.Child("path"), location.URL, ""); problem != nil {
				return location, &source.Error{Kind: source.Forbidden, Part: source.PartPath, Message: problem.Field.Detail}
			}
			return location, nil
		},
	}}, problem
}

// misplaced finds a field that this kind of source needs and lacks, or would ignore.
func misplaced(spec v1.Chart, kind v1.SourceType) *Problem {
	required := func(name, detail string) *Problem {
		return &Problem{Reason: v1.ReasonInvalidSpec, Field: field.Required(chartPath.Child(name), detail)}
	}
	switch git := kind == v1.SourceTypeGit; {
	case git && spec.Path == "":
		return required("path", "the source is a Git repository; name the chart's folder in it")
	case git && spec.Version != "":
		return invalid(v1.ReasonInvalidSpec, chartPath.Child("version"), spec.Version, "a chart from Git has no range; name a branch, tag or commit in ref")
	case git && spec.Name != "":
		return invalid(v1.ReasonInvalidSpec, chartPath.Child("name"), spec.Name, "a chart from Git is named by its path; remove this")
	case !git && spec.Name == "":
		return required("name", "name the chart; if the source is a Git repository, give its ChartSource type: git")
	case !git && spec.Path != "":
		return invalid(v1.ReasonInvalidSpec, chartPath.Child("path"), spec.Path, "only a chart from Git has a path; remove this")
	case !git && spec.Ref != "":
		return invalid(v1.ReasonInvalidSpec, chartPath.Child("ref"), spec.Ref, "only a chart from Git has a ref; use version")
	default:
		return nil
	}
}

func (r *Resolver) origin(ctx context.Context, release *v1.HelmRelease) (Origin, *Problem) {
	spec := release.Spec.Chart
	if spec.SourceRef != nil {
		return r.sharedOrigin(ctx, release.Namespace, *spec.SourceRef)
	}
	origin := Origin{Location: repositoryAt(spec.Repository), url: blamed{path: chartPath.Child("repository"), value: source.Shown(spec.Repository)}}
	if spec.Git != "" {
		origin = Origin{Location: source.Location{Type: v1.SourceTypeGit, URL: spec.Git}, url: blamed{path: chartPath.Child("git"), value: source.Shown(spec.Git)}}
	}
	secret, path := chartSecret(release)
	return r.withCredentials(ctx, origin, secret, path)
}

// repositoryAt is a source that is known not to be Git.
func repositoryAt(url string) source.Location {
	if source.InferType(url) == v1.SourceTypeOCI {
		return source.Location{Type: v1.SourceTypeOCI, URL: url}
	}
	return source.Location{Type: v1.SourceTypeHelm, URL: url}
}

// chartSecret returns the Secret with the credentials that a release brings itself, if any, and the field that names it.
func chartSecret(release *v1.HelmRelease) (*Reference, *field.Path) {
	if ref := release.Spec.Chart.SecretRef; ref != nil {
		return &Reference{KindSecret, ref.From(release.Namespace)}, chartPath.Child("secretRef", "name")
	}
	if ref := release.Spec.Chart.ChartPullSecret; ref != nil {
		return &Reference{KindSecret, types.NamespacedName{Namespace: release.Namespace, Name: ref.Name}}, chartPath.Child("chartPullSecret", "name")
	}
	return nil, nil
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
		if found := resolved.Chart; chart.pin != "" && chart.pin != found.Digest {
			resolved.Chart = nil
			return resolved, invalid(v1.ReasonInvalidChart, chartPath.Child("digest"), chart.pin,
				"%s %s has the chart digest %s; if you trust that content, pin it instead", found.Name, found.Version, found.Digest)
		}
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
	case source.PartRef:
		return resolved, invalid(reasons[err.Kind], chartPath.Child("ref"), chart.Request.Ref, "%s", message)
	case source.PartPath:
		return resolved, invalid(reasons[err.Kind], chartPath.Child("path"), chart.Request.Path, "%s", message)
	default:
		return resolved, chart.blame(err)
	}
}

// blame turns a failure of a source into a problem of the field that describes it.
func (o Origin) blame(err *source.Error) *Problem {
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
	source.Forbidden:   v1.ReasonPolicyViolated,
	source.BadChart:    v1.ReasonInvalidChart,
	source.Unreachable: v1.ReasonSourceUnreachable,
	source.Pending:     v1.ReasonProgressing,
}

// AppliesCRDs tells whether an install, or else an upgrade, applies the chart's crds/.
func AppliesCRDs(release *v1.HelmRelease, install bool) bool {
	return !release.Spec.SkipCRDs && (install || release.Spec.UpgradeCRDs)
}
