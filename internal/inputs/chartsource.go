package inputs

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/receiver"
	"github.com/helmward/helmward/internal/source"
)

// sharedOrigin reads the ChartSource that a release of a namespace names in the field at.
func (r *Resolver) sharedOrigin(ctx context.Context, namespace string, ref v1.ObjectReference, at *field.Path) (Origin, *Problem) {
	path, target := at.Child("name"), Reference{KindChartSource, ref.From(namespace)}
	var shared v1.ChartSource
	if problem := r.get(ctx, path, target, &shared, ""); problem != nil {
		return Origin{}, problem
	}
	if problem := r.mayUse(ctx, namespace, &shared, at.Child("namespace")); problem != nil {
		return Origin{}, problem
	}
	origin, problem := r.sourceOrigin(ctx, &shared)
	origin.url = blamed{path: path, value: ref.Name}
	origin.secret = blamed{path: path, value: ref.Name, prefix: "mend this ChartSource: "}
	for i := range origin.required {
		origin.required[i].blamed = origin.url
	}
	if problem != nil {
		problem.Field = origin.secret.problem(problem.Reason, problem.Field.Error()).Field
	}
	return origin, problem
}

// MayUse says why the releases of a namespace may not use a ChartSource, or returns nil.
func (r *Resolver) MayUse(ctx context.Context, namespace string, shared *v1.ChartSource) *Problem {
	return r.mayUse(ctx, namespace, shared, chartPath.Child("sourceRef", "namespace"))
}

func (r *Resolver) mayUse(ctx context.Context, namespace string, shared *v1.ChartSource, path *field.Path) *Problem {
	if shared.Namespace == namespace {
		return nil
	}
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
func (r *Resolver) dependency(ctx context.Context, namespace, repository string) (Origin, *source.Error) {
	alias, isAlias := strings.CutPrefix(repository, "@")
	if !isAlias {
		alias, isAlias = strings.CutPrefix(repository, "alias:")
	}
	if isAlias && r.aliased != nil && len(validation.IsDNS1123Subdomain(alias)) == 0 {
		r.aliased(alias)
	}
	var all v1.ChartSourceList
	if err := r.Objects.List(ctx, &all, client.InNamespace(namespace)); err != nil {
		return Origin{}, &source.Error{Kind: source.Unreachable, Part: source.PartPath, Message: err.Error()}
	}
	slices.SortFunc(all.Items, func(a, b v1.ChartSource) int { return cmp.Compare(a.Name, b.Name) })
	// Of several with one URL, one that verifies counts.
	verifying := slices.DeleteFunc(slices.Clone(all.Items), func(shared v1.ChartSource) bool { return shared.Spec.Verify == nil })
	for _, shared := range slices.Concat(verifying, all.Items) {
		if isAlias && shared.Name == alias || strings.TrimRight(shared.Spec.URL, "/") == strings.TrimRight(repository, "/") {
			origin, problem := r.sourceOrigin(ctx, &shared)
			if problem != nil {
				return Origin{}, &source.Error{Kind: source.Denied, Part: source.PartPath, Message: "ChartSource " + shared.Name + ": " + problem.Field.Error()}
			}
			return origin, nil
		}
	}
	if isAlias {
		return Origin{}, &source.Error{
			Kind: source.NotFound, Part: source.PartPath, Message: repository + " names no ChartSource in namespace " + namespace + "; create one of that name",
		}
	}
	return Origin{Location: repositoryAt(repository)}, nil
}

// lastPush also counts a push for the release's values files, if those lie in the chart's repository. One commit could
// otherwise make two revisions, the first with the new values and the old chart.
func (r *Resolver) lastPush(ctx context.Context, release *v1.HelmRelease, chart source.Location) time.Time {
	last := chart.PushedAt
	for _, from := range release.Spec.ValuesFrom {
		var shared v1.ChartSource
		if from.SourceFileRef == nil || r.PushedAt == nil || r.Objects.Get(ctx, from.SourceFileRef.SourceRef.From(release.Namespace), &shared) != nil {
			continue
		}
		if at := r.PushedAt(&shared); shared.Spec.URL == chart.URL && at.After(last) {
			last = at
		}
	}
	return last
}

// Probe checks that a ChartSource answers, and describes it. Its own interval, if it has one, is the age to use.
func (r *Resolver) Probe(ctx context.Context, shared *v1.ChartSource, fresh source.Freshness) (string, source.Expiry, *Problem) {
	origin, problem := r.sourceOrigin(ctx, shared)
	if problem = cmp.Or(r.forbidsOrigin(origin, ""), problem); problem != nil {
		return "", source.Expiry{}, problem
	}
	fresh.MaxAge = cmp.Or(origin.Interval, fresh.MaxAge)
	summary, expiry, err := r.Sources.Probe(ctx, origin.Location, fresh)
	if err != nil {
		return "", expiry, origin.blame(err)
	}
	return summary, expiry, r.checkWebhookSecret(ctx, shared)
}

func locationOf(shared *v1.ChartSource) source.Location {
	spec := shared.Spec
	return source.Location{
		Type: cmp.Or(spec.Type, source.InferType(spec.URL)), URL: spec.URL, PassCredentials: spec.PassCredentials, PlainHTTP: spec.PlainHTTP,
	}
}

var sourceSecretPath = field.NewPath("spec", "secretRef", "name")

// sourceOrigin reads the credentials and the keys of a ChartSource.
func (r *Resolver) sourceOrigin(ctx context.Context, shared *v1.ChartSource) (Origin, *Problem) {
	spec := shared.Spec
	origin := Origin{Location: locationOf(shared), url: blamed{path: field.NewPath("spec", "url"), value: source.Shown(spec.URL)}}
	if spec.Interval != nil {
		origin.Interval = spec.Interval.Duration
	}
	if r.PushedAt != nil {
		origin.Location.PushedAt = r.PushedAt(shared)
	}
	origin, problem := r.withCredentials(ctx, origin, localSecret(shared, spec.SecretRef), sourceSecretPath)
	if problem == nil && spec.Identity != nil {
		origin, problem = r.withIdentity(origin, shared)
	}
	if spec.Verify != nil {
		required, unread := r.requirementOf(ctx, shared.Namespace, spec.Verify, field.NewPath("spec", "verify"))
		origin.required, problem = []requirement{required}, cmp.Or(problem, unread)
	}
	return origin, problem
}

// SourceSecrets lists the Secrets that a ChartSource names.
func SourceSecrets(shared *v1.ChartSource) (found []Use) {
	add := func(secret *Reference, path *field.Path) {
		if secret != nil {
			found = append(found, Use{*secret, path})
		}
	}
	add(localSecret(shared, shared.Spec.SecretRef), sourceSecretPath)
	add(keysSecret(shared.Namespace, shared.Spec.Verify), field.NewPath("spec", "verify", "secretRef", "name"))
	add(localSecret(shared, shared.Spec.WebhookSecretRef), webhookSecretPath)
	return found
}

// localSecret returns nil if ref is nil.
func localSecret(shared *v1.ChartSource, ref *v1.LocalReference) *Reference {
	if ref == nil {
		return nil
	}
	return &Reference{KindSecret, types.NamespacedName{Namespace: shared.Namespace, Name: ref.Name}}
}

var webhookSecretPath = field.NewPath("spec", "webhookSecretRef", "name")

// checkWebhookSecret says why no push can be taken. The receiver itself tells a sender nothing.
func (r *Resolver) checkWebhookSecret(ctx context.Context, shared *v1.ChartSource) *Problem {
	secret := localSecret(shared, shared.Spec.WebhookSecretRef)
	if secret == nil {
		return nil
	}
	data, problem := r.data(ctx, webhookSecretPath, *secret, "")
	if problem == nil && len(receiver.TokenIn(data)) == 0 {
		return invalid(v1.ReasonReferenceNotFound, webhookSecretPath, secret.Name,
			"%s has no %s, so every push is refused; add that key", secret, receiver.TokenKey)
	}
	return problem
}

// UnreadableSource returns the problem with a ChartSource of a release that the caller may not read in full, or nil.
func (r *Resolver) UnreadableSource(ctx context.Context, release *v1.HelmRelease) *Problem {
	for _, use := range References(release) {
		if use.Kind != KindChartSource {
			continue
		}
		ref := v1.ObjectReference{LocalReference: v1.LocalReference{Name: use.Name}, Namespace: use.Namespace}
		if _, problem := r.sharedOrigin(ctx, release.Namespace, ref, use.Path); problem != nil && problem.Unreadable {
			return problem
		}
	}
	return nil
}
