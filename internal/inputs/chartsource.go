package inputs

import (
	"cmp"
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/source"
)

func (r *Resolver) sharedOrigin(ctx context.Context, namespace string, ref v1.ObjectReference) (Origin, *Problem) {
	path, target := chartPath.Child("sourceRef", "name"), Reference{KindChartSource, ref.From(namespace)}
	var shared v1.ChartSource
	if problem := r.get(ctx, path, target, &shared, ""); problem != nil {
		return Origin{}, problem
	}
	if problem := r.MayUse(ctx, namespace, &shared); problem != nil {
		return Origin{}, problem
	}
	origin, problem := r.sourceOrigin(ctx, &shared)
	origin.url = blamed{path: path, value: ref.Name}
	origin.secret = blamed{path: path, value: ref.Name, prefix: "mend this ChartSource: "}
	if problem != nil {
		problem = origin.secret.problem(problem.Reason, problem.Field.Error())
	}
	return origin, problem
}

// MayUse says why the releases of a namespace may not use a ChartSource, or returns nil.
func (r *Resolver) MayUse(ctx context.Context, namespace string, shared *v1.ChartSource) *Problem {
	if shared.Namespace == namespace {
		return nil
	}
	path := chartPath.Child("sourceRef", "namespace")
	user := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}}
	if problem := r.get(ctx, path, Reference{user.Kind, types.NamespacedName{Name: namespace}}, user, ""); problem != nil {
		return problem
	}
	if allowed, err := metav1.LabelSelectorAsSelector(shared.Spec.AllowedNamespaces); err != nil || !allowed.Matches(labels.Set(user.Labels)) {
		return invalid(v1.ReasonAccessDenied, path, shared.Namespace,
			"ChartSource %s does not allow namespace %s; its owner must select that in spec.allowedNamespaces", shared.Name, namespace)
	}
	return nil
}

// dependency finds where a chart from Git gets a dependency: through a ChartSource of the release's namespace that has
// its URL or its alias, or else with no credentials.
func (r *Resolver) dependency(ctx context.Context, namespace, repository string) (source.Location, *source.Error) {
	alias, isAlias := strings.CutPrefix(repository, "@")
	if !isAlias {
		alias, isAlias = strings.CutPrefix(repository, "alias:")
	}
	if isAlias && r.aliased != nil && len(validation.IsDNS1123Subdomain(alias)) == 0 {
		r.aliased(alias)
	}
	var all v1.ChartSourceList
	if err := r.Objects.List(ctx, &all, client.InNamespace(namespace)); err != nil {
		return source.Location{}, &source.Error{Kind: source.Unreachable, Part: source.PartPath, Message: err.Error()}
	}
	slices.SortFunc(all.Items, func(a, b v1.ChartSource) int { return cmp.Compare(a.Name, b.Name) })
	for _, shared := range all.Items {
		if isAlias && shared.Name == alias || strings.TrimRight(shared.Spec.URL, "/") == strings.TrimRight(repository, "/") {
			origin, problem := r.sourceOrigin(ctx, &shared)
			if problem != nil {
				return source.Location{}, &source.Error{Kind: source.Denied, Part: source.PartPath, Message: "ChartSource " + shared.Name + ": " + problem.Field.Error()}
			}
			return origin.Location, nil
		}
	}
	if isAlias {
		return source.Location{}, &source.Error{
			Kind: source.NotFound, Part: source.PartPath, Message: repository + " names no ChartSource in namespace " + namespace + "; create one of that name",
		}
	}
	return repositoryAt(repository), nil
}

// Probe checks that a ChartSource answers, and describes it. Its own interval, if it has one, is the age to use.
func (r *Resolver) Probe(ctx context.Context, shared *v1.ChartSource, fresh source.Freshness) (string, source.Expiry, *Problem) {
	origin, problem := r.sourceOrigin(ctx, shared)
	if problem = cmp.Or(r.forbids(origin.url.path, origin.Location.URL, ""), problem); problem != nil {
		return "", source.Expiry{}, problem
	}
	fresh.MaxAge = cmp.Or(origin.Interval, fresh.MaxAge)
	summary, expiry, err := r.Sources.Probe(ctx, origin.Location, fresh)
	if err != nil {
		return "", expiry, origin.blame(err)
	}
	return summary, expiry, nil
}

// sourceOrigin reads the credentials of a ChartSource.
func (r *Resolver) sourceOrigin(ctx context.Context, shared *v1.ChartSource) (Origin, *Problem) {
	spec := shared.Spec
	origin := Origin{
		Location: source.Location{Type: cmp.Or(spec.Type, source.InferType(spec.URL)), URL: spec.URL, PassCredentials: spec.PassCredentials, PlainHTTP: spec.PlainHTTP},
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
