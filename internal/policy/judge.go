package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"helm.sh/helm/v3/pkg/chart"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/manifest"
	"github.com/helmward/helmward/internal/redact"
	"github.com/helmward/helmward/internal/source"
)

// maxPerRule is how many objects are named for breaking one rule.
const maxPerRule = 5

// OwnNamespace stands for the namespace of the HelmRelease in allowedTargetNamespaces.
const OwnNamespace = "$namespace"

// Subject is what is judged. Rules about a part that is nil are not applied.
type Subject struct {
	Release *v1.HelmRelease
	Chart   *chart.Metadata
	// Values are merged over the chart's defaults.
	Values map[string]any
	// Objects have their namespaces filled in.
	Objects []*unstructured.Unstructured
	Secrets redact.Secrets
}

// Violation is a broken rule, with the field of the HelmRelease that comes nearest to it.
type Violation struct {
	v1.Violation
	Field string
	// OfContent is true of a rule in CEL, whose result depends on the values.
	OfContent bool
}

func (v Violation) String() string {
	return "policy " + v.Policy + ", " + v.Message
}

// Violations are in the order of their policies and rules.
type Violations []Violation

// With returns those of policies with this action.
func (v Violations) With(action v1.PolicyAction) Violations {
	return slices.DeleteFunc(slices.Clone(v), func(one Violation) bool { return one.Action != action })
}

func (v Violations) Error() string {
	texts := make([]string, len(v))
	for i, one := range v {
		texts[i] = one.String()
	}
	return strings.Join(texts, "; ")
}

// trial is one policy at work.
type trial struct {
	*Policy
	Subject
	found Violations
}

func (t *trial) violate(field, rule, format string, args ...any) {
	message := rule + ": " + fmt.Sprintf(format, args...)
	t.found = append(t.found, Violation{Violation: v1.Violation{Policy: t.Name, Action: t.spec.Action, Message: message}, Field: field, OfContent: strings.HasPrefix(rule, "validations")})
}

// Judge applies every rule but allowedSources and requireSignatures, which are applied as a source is fetched.
func (s Set) Judge(ctx context.Context, subject Subject) Violations {
	var (
		found     Violations
		variables map[string]any
	)
	for _, p := range s {
		t := &trial{Policy: p, Subject: subject}
		if len(p.Errors) > 0 {
			t.violate("spec", "itself", "it does not compile: %v", p.Errors[0])
		} else {
			t.judgeSpec()
			t.judgeChart()
			if len(p.rules) > 0 && subject.Values != nil {
				if variables == nil {
					variables = subject.variables()
				}
				t.judgeRules(ctx, variables)
			}
		}
		found = append(found, t.found...)
	}
	return subject.masked(found)
}

// masked takes the secrets out of the messages.
func (s Subject) masked(found Violations) Violations {
	if len(found) == 0 {
		return nil
	}
	messages := make([]string, len(found))
	for i, violation := range found {
		messages[i] = violation.Message
	}
	for i, message := range manifest.Filter(s.Secrets, s.Objects).FromEach(messages) {
		found[i].Message = message
	}
	return found
}

var commit = regexp.MustCompile(`^[0-9a-fA-F]{40}$`)

func (t *trial) judgeSpec() {
	spec := t.Release.Spec
	if t.spec.RequireServiceAccount && spec.ServiceAccountName == "" {
		t.violate("spec.serviceAccountName", "requireServiceAccount", "name a service account")
	}
	if t.spec.RequirePinnedVersion {
		t.judgePins()
	}
	var patterns []string
	for _, pattern := range t.spec.AllowedTargetNamespaces {
		// The name of a namespace has no character that is special in a pattern.
		patterns = append(patterns, strings.ReplaceAll(pattern, OwnNamespace, t.Release.Namespace))
	}
	allowed := func(name string) bool {
		return len(patterns) == 0 || name == "" || slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, name) })
	}
	const rule, format = "allowedTargetNamespaces", "%s is not in the allowed namespaces: %s"
	switch target, storage := t.Release.GetTargetNamespace(), t.Release.GetStorageNamespace(); {
	case !allowed(target):
		t.violate("spec.targetNamespace", rule, format, target, strings.Join(patterns, ", "))
	case !allowed(storage):
		t.violate("spec.storageNamespace", rule, format, storage, strings.Join(patterns, ", "))
	default:
		if at := slices.IndexFunc(t.Objects, func(o *unstructured.Unstructured) bool {
			return !allowed(o.GetNamespace()) || o.GetKind() == "Namespace" && !allowed(o.GetName())
		}); at >= 0 {
			t.violate("spec.chart", rule, format, manifest.Name(t.Objects[at]), strings.Join(patterns, ", "))
		}
	}
}

func (t *trial) judgePins() {
	const rule = "requirePinnedVersion"
	chart := t.Release.Spec.Chart
	// A tag can be moved, whether it is a version in Git or looks like a commit in a registry.
	isPinned := source.IsExact(chart.Version) && chart.Ref == "" || source.DigestIn(chart.Ref) != ""
	if fromGit := chart.Path != ""; fromGit {
		isPinned = commit.MatchString(chart.Ref)
	}
	if !isPinned && chart.Digest == "" {
		t.violate("spec.chart", rule, "name an exact version, a Git commit or a digest")
	}
	for i, from := range t.Release.Spec.ValuesFrom {
		if from.SourceFileRef != nil && !commit.MatchString(from.SourceFileRef.Ref) {
			t.violate(fmt.Sprintf("spec.valuesFrom[%d].sourceFileRef.ref", i), rule, "name a Git commit for the values")
		}
	}
}

func (t *trial) judgeChart() {
	if t.Chart == nil {
		return
	}
	version, err := semver.NewVersion(t.Chart.Version)
	if t.spec.ForbidPrereleases && err == nil && version.Prerelease() != "" {
		t.violate("spec.chart", "forbidPrereleases", "%s %s is a prerelease", t.Chart.Name, t.Chart.Version)
	}
	var others []string
	for i, allowed := range t.spec.AllowedCharts {
		if matches(allowed.Name, t.Chart.Name) && (allowed.Versions == "" || err == nil && t.versions[i].Check(version)) {
			return
		}
		others = append(others, strings.TrimSpace(allowed.Name+" "+allowed.Versions))
	}
	if len(others) > 0 {
		t.violate("spec.chart", "allowedCharts", "%s %s is not among %s", t.Chart.Name, t.Chart.Version, strings.Join(others, ", "))
	}
}

func (t *trial) judgeRules(ctx context.Context, variables map[string]any) {
	left := newBudget()
	for i, r := range t.rules {
		objects, field, before := []*unstructured.Unstructured{nil}, "spec", len(t.found)
		if len(r.Kinds) > 0 {
			objects, field = t.Objects, "spec.chart"
		}
		for _, object := range objects {
			name := fmt.Sprintf("validations[%d]", i)
			if object != nil {
				if !slices.Contains(r.Kinds, "*") && !slices.Contains(r.Kinds, object.GetKind()) {
					continue
				}
				variables["object"], name = object.Object, name+", "+manifest.Name(object)
			}
			holds, err := r.holds(ctx, variables, left)
			if message := cmp.Or(r.Message, strings.TrimSpace(r.Expression)+" must be true"); err != nil {
				t.violate(field, name, "%s (the rule could not be evaluated: %v)", message, err)
			} else if !holds {
				t.violate(field, name, "%s", message)
			}
			if errors.Is(err, errSpent) {
				return
			}
			if len(t.found)-before == maxPerRule {
				break
			}
		}
	}
}

func (s Subject) variables() map[string]any {
	// Both came from JSON, so they convert.
	release, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(s.Release.WithDefaults())
	metadata, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(s.Chart)
	delete(release, "status")
	return map[string]any{"release": release, "chart": metadata, "values": withIntegers(s.Values)}
}
