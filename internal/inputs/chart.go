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
	// required are the signatures that what comes from the source must have.
	required []requirement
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
	// byDigest is true if the spec names the content itself, so that it does not matter what the source lists that as.
	byDigest bool
	// ofDependencies has the requirements of the ChartSources that a fetch has found for dependencies, by repository.
	ofDependencies map[string][]requirement
}

// Locate reads the ChartSource, the credentials and the keys of a release. It fetches nothing.
func (r *Resolver) Locate(ctx context.Context, release *v1.HelmRelease) (Chart, *Problem) {
	origin, problem := r.origin(ctx, release)
	if release.Spec.Interval != nil {
		origin.Interval = release.Spec.Interval.Duration
	}
	spec := release.Spec.Chart
	if problem == nil {
		origin.Location.PushedAt = r.lastPush(ctx, release, origin.Location)
		problem = cmp.Or(misplaced(spec, origin.Location.Type), r.forbidsOrigin(origin, spec.Name))
	}
	if spec.Verify != nil {
		own, unread := r.requirementOf(ctx, release.Namespace, spec.Verify, chartPath.Child("verify"))
		origin.required, problem = append(origin.required, own), cmp.Or(problem, unread)
	}
	origin.required = append(origin.required, r.requiredByPolicies(chartPath, origin.Location, spec.Name)...)
	chart := Chart{
		Origin: origin, Request: r.requestOf(release, origin.Location), pin: spec.Digest,
		byDigest: spec.Digest != "" || source.DigestIn(spec.Ref) != "", ofDependencies: map[string][]requirement{},
	}
	chart.Request.Dependency = func(ctx context.Context, repository string) (source.Location, *source.Error) {
		found, err := r.dependency(ctx, release.Namespace, repository)
		if err != nil {
			return found.Location, err
		}
		found.url.path, found.secret.path = chartPath.Child("path"), chartPath.Child("path")
		if problem := r.forbidsOrigin(found, ""); problem != nil {
			return found.Location, &source.Error{Kind: source.Forbidden, Part: source.PartPath, Message: problem.Field.Detail}
		}
		chart.ofDependencies[repository] = found.required
		return found.Location, nil
	}
	return chart, problem
}

func (r *Resolver) requestOf(release *v1.HelmRelease, location source.Location) source.Request {
	spec := release.Spec.Chart
	request := source.Request{
		Location: location, Name: spec.Name, Version: spec.Version, Ref: spec.Ref, Path: spec.Path,
		SkipDepUpdate: spec.SkipDepUpdate || r.Options.SkipDepUpdate,
	}
	if location.Type == v1.SourceTypeGit && spec.Version == "" {
		request.Ref = cmp.Or(spec.Ref, r.Options.GitDefaultRef)
	}
	for _, from := range release.Spec.ValuesFrom {
		if from.ChartFileRef != nil {
			request.Files = append(request.Files, from.ChartFileRef.Path)
		}
	}
	// What is pinned, or runs already, is right whatever an index says of its archive.
	for _, digest := range []string{spec.Digest, release.Status.ChartDigest} {
		if digest != "" {
			request.KnownDigests = append(request.KnownDigests, digest)
		}
	}
	return request
}

// misplaced finds a field that this kind of source needs and lacks, or would ignore.
func misplaced(spec v1.Chart, kind v1.SourceType) *Problem {
	required := func(name, detail string) *Problem {
		return &Problem{Reason: v1.ReasonInvalidSpec, Field: field.Required(chartPath.Child(name), detail)}
	}
	switch git := kind == v1.SourceTypeGit; {
	case git && spec.Path == "":
		return required("path", "the source is a Git repository; name the chart's folder in it")
	case git && spec.Name != "":
		return invalid(v1.ReasonInvalidSpec, chartPath.Child("name"), spec.Name, "a chart from Git is named by its path; remove this")
	case !git && spec.Name == "":
		return required("name", "name the chart; if the source is a Git repository, give its ChartSource type: git")
	case !git && spec.Path != "":
		return invalid(v1.ReasonInvalidSpec, chartPath.Child("path"), spec.Path, "only a chart from Git has a path; remove this")
	case kind == v1.SourceTypeHelm && spec.Ref != "":
		return invalid(v1.ReasonInvalidSpec, chartPath.Child("ref"), spec.Ref, "only a chart from Git or a registry has a ref; use version")
	case spec.Ref != "" && spec.Version != "":
		return invalid(v1.ReasonInvalidSpec, chartPath.Child("version"), spec.Version, "ref names the chart already; remove one of the two")
	default:
		return nil
	}
}

func (r *Resolver) origin(ctx context.Context, release *v1.HelmRelease) (Origin, *Problem) {
	spec := release.Spec.Chart
	if spec.SourceRef != nil {
		return r.sharedOrigin(ctx, release.Namespace, *spec.SourceRef, chartPath.Child("sourceRef"))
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
	if origin.Location.Credentials, err = source.ReadCredentialsFor(origin.Location.URL, data); err != nil {
		return origin, origin.secret.problem(v1.ReasonAccessDenied, secret.String()+" cannot be used: "+err.Error())
	}
	return origin, nil
}

// Fetch resolves a chart, and verifies it. The Expiry of the result is set with a problem too.
func (r *Resolver) Fetch(ctx context.Context, chart Chart, fresh source.Freshness) (source.Resolved, *Problem) {
	resolved, err := r.Sources.Resolve(ctx, chart.Request, fresh)
	if err == nil {
		if found := resolved.Chart; chart.pin != "" && chart.pin != found.Digest {
			resolved.Chart = nil
			return resolved, invalid(v1.ReasonInvalidChart, chartPath.Child("digest"), chart.pin,
				"%s %s has the chart digest %s; if you trust that content, pin it instead", found.Name, found.Version, found.Digest)
		}
		return r.verifyChart(ctx, chart, resolved, fresh)
	}
	err = unlessOutdated(err, resolved.Outage)
	message := err.Message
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

// unlessOutdated turns a failure to find something into the outage, if there is one. The last good answer cannot prove
// that it is not there now.
func unlessOutdated(err, outage *source.Error) *source.Error {
	if outage == nil || err.Kind != source.NotFound {
		return err
	}
	return &source.Error{Kind: source.Unreachable, Part: err.Part, Message: err.Message + "; that is from an earlier answer, as " + outage.Message}
}

// blame turns a failure of a source into a problem of the field that describes it.
func (o Origin) blame(err *source.Error) *Problem {
	if err.Part == source.PartAccount {
		return o.secret.problem(v1.ReasonReferenceNotFound, err.Message)
	}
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
