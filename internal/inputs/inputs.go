// Package inputs gathers what a HelmRelease refers to: its values and its chart. The webhook and the reconciler
// both use it, so a refusal and a condition describe a fault in the same words.
package inputs

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/policy"
	"github.com/helmward/helmward/internal/source"
)

// Options are the limits on the values of one release, and the settings for its sources.
type Options struct {
	MaxValuesSize       int64
	MaxValuesReferences int
	GitDefaultRef       string
	SkipDepUpdate       bool
	// AllowOwnIdentity lets a ChartSource log in to a cloud as this process.
	AllowOwnIdentity bool
}

// TooMany is the problem of a release with so many references.
func (o Options) TooMany(count int) Problem {
	tooMany := field.TooMany(field.NewPath("spec", "valuesFrom"), count, o.MaxValuesReferences)
	tooMany.Detail += " (--max-values-references); merge some of them"
	return Problem{Reason: v1.ReasonInvalidSpec, Field: tooMany}
}

// Resolver gathers the inputs of releases.
type Resolver struct {
	Objects client.Reader
	Sources *source.Sources
	Options Options
	// Accounts reads service accounts and requests their tokens. It is nil where there is no cluster.
	Accounts client.Client
	// PushedAt, unless nil, returns when a ChartSource was last said to have changed.
	PushedAt func(*v1.ChartSource) time.Time

	// These may be nil. See Permitting, Withholding and NotingAliases.
	gate     *policy.Gate
	withheld func(Reference)
	aliased  func(string)
}

// Permitting returns a resolver that fetches only what the gate's policies allow, and checks the signatures that they require.
func (r *Resolver) Permitting(gate *policy.Gate) *Resolver {
	guarded := *r
	guarded.gate = gate
	return &guarded
}

// ReasonWithheld is that of the problem with an object that was not read.
const ReasonWithheld = "Withheld"

// Withholding returns a resolver that reads no Secret or ConfigMap, and uses no identity. It calls a function with each
// object that it would have read.
func (r *Resolver) Withholding(withheld func(Reference)) *Resolver {
	changed := *r
	changed.withheld = withheld
	return &changed
}

// NotingAliases returns a resolver that calls a function with each alias by which a chart from Git names a ChartSource.
func (r *Resolver) NotingAliases(aliased func(string)) *Resolver {
	changed := *r
	changed.aliased = aliased
	return &changed
}

func (r *Resolver) forbids(path *field.Path, url, chartName string) *Problem {
	if r.gate == nil {
		return nil
	}
	return forbidden(path, r.gate.Permit(path.String(), url, chartName))
}

func forbidden(path *field.Path, err error) *Problem {
	if err != nil {
		return &Problem{Reason: v1.ReasonPolicyViolated, Field: field.Forbidden(path, err.Error())}
	}
	return nil
}

// forbidsOrigin asks about a source, and about any other server that its credentials would have called.
func (r *Resolver) forbidsOrigin(origin Origin, chartName string) *Problem {
	problem := r.forbids(origin.url.path, origin.Location.URL, chartName)
	if service := source.ThirdParty(origin.Location); problem == nil && service != "" && r.gate != nil {
		problem = forbidden(origin.secret.path, r.gate.PermitSecret(origin.secret.path.String(), service, "the githubAppBaseURL of the Secret"))
	}
	return problem
}

// Problem is why an input cannot be had.
type Problem struct {
	// Field has the path, the value and the way out.
	Field *field.Error
	// Reason is the reason of the condition that reports it. It is Progressing while a fetch goes on.
	Reason string
	// Unreadable is true if the caller lacks the right to read an object.
	Unreadable bool
	// missing is true of what an optional reference may do without.
	missing bool
}

// IsFetching is true if the only problem is that a fetch has not ended. The Problem may be nil.
func (p *Problem) IsFetching() bool {
	return p != nil && p.Reason == v1.ReasonProgressing
}

func (p *Problem) isMissing(missing bool) *Problem {
	p.missing = missing
	return p
}

func invalid(reason string, path *field.Path, value, format string, args ...any) *Problem {
	return &Problem{Reason: reason, Field: field.Invalid(path, value, fmt.Sprintf(format, args...))}
}

// Describe joins the messages of problems.
func Describe(problems []Problem) string {
	messages := make([]string, len(problems))
	for i, problem := range problems {
		messages[i] = problem.Field.Error()
	}
	return strings.Join(messages, "; ")
}

// The kinds of object that a release refers to.
const (
	KindConfigMap      = "ConfigMap"
	KindSecret         = "Secret"
	KindChartSource    = "ChartSource"
	KindServiceAccount = "ServiceAccount"
)

// Reference is an object that a release refers to.
type Reference struct {
	Kind string
	types.NamespacedName
}

func (r Reference) String() string { return r.Kind + " " + r.NamespacedName.String() }

// ParseReference undoes String.
func ParseReference(text string) Reference {
	kind, key, _ := strings.Cut(text, " ")
	namespace, name, _ := strings.Cut(key, "/")
	return Reference{kind, types.NamespacedName{Namespace: namespace, Name: name}}
}

// Use is a reference, and the field that makes it.
type Use struct {
	Reference
	Path *field.Path
}

// References lists the objects that a release names itself.
func References(release *v1.HelmRelease) []Use {
	var found []Use
	if ref := release.Spec.Chart.SourceRef; ref != nil {
		found = append(found, Use{Reference{KindChartSource, ref.From(release.Namespace)}, chartPath.Child("sourceRef", "name")})
	}
	if ref, path := chartSecret(release); ref != nil {
		found = append(found, Use{*ref, path})
	}
	if ref := keysSecret(release.Namespace, release.Spec.Chart.Verify); ref != nil {
		found = append(found, Use{*ref, chartPath.Child("verify", "secretRef", "name")})
	}
	for _, entry := range valuesEntries(release) {
		if entry.key != nil {
			found = append(found, Use{entry.object, entry.refPath.Child("name")})
		} else if entry.inGit != nil {
			shared := Reference{KindChartSource, entry.inGit.SourceRef.From(release.Namespace)}
			found = append(found, Use{shared, entry.refPath.Child("sourceRef", "name")})
		}
	}
	return found
}

// Guarded lists what a release would let its author read, and so needs their own right: any Secret, and a ConfigMap of
// another namespace.
func Guarded(release *v1.HelmRelease) []Use {
	return slices.DeleteFunc(References(release), func(use Use) bool {
		return use.Kind == KindChartSource || use.Kind == KindConfigMap && use.Namespace == release.Namespace
	})
}

// GuardedValues is like Guarded, but has only what the chart gets to see.
func GuardedValues(release *v1.HelmRelease) []Use {
	withoutChart := *release
	withoutChart.Spec.Chart = v1.Chart{}
	return Guarded(&withoutChart)
}

// get reads a referenced object. wayOut is what can be done if it is missing, besides creating it.
func (r *Resolver) get(ctx context.Context, path *field.Path, ref Reference, into client.Object, wayOut string) *Problem {
	switch err := r.Objects.Get(ctx, ref.NamespacedName, into); {
	case apierrors.IsNotFound(err):
		return invalid(v1.ReasonReferenceNotFound, path, ref.Name, "there is no such %s in namespace %s; create it first%s", ref.Kind, ref.Namespace, wayOut)
	case err != nil:
		problem := invalid(v1.ReasonReferenceFailed, path, ref.Name, "%s could not be read: %v", ref, err)
		problem.Unreadable = apierrors.IsForbidden(err)
		return problem
	}
	return nil
}

// data returns the keys of a ConfigMap or a Secret.
func (r *Resolver) data(ctx context.Context, path *field.Path, ref Reference, wayOut string) (map[string][]byte, *Problem) {
	if r.withheld != nil {
		r.withheld(ref)
		return nil, invalid(ReasonWithheld, path, ref.Name, "%s was not read", ref)
	}
	if ref.Kind == KindSecret {
		var secret corev1.Secret
		problem := r.get(ctx, path, ref, &secret, wayOut)
		return secret.Data, problem
	}
	var configMap corev1.ConfigMap
	problem := r.get(ctx, path, ref, &configMap, wayOut)
	data := map[string][]byte{}
	for key, content := range configMap.BinaryData {
		data[key] = content
	}
	for key, content := range configMap.Data {
		data[key] = []byte(content)
	}
	return data, problem
}
