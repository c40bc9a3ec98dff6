// Package policy compiles HelmReleasePolicies, and finds what a release violates. The webhook, the reconciler and
// the command line all judge with it.
package policy

import (
	"cmp"
	"path"

	"github.com/Masterminds/semver/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/gates"
)

// Policy is a compiled HelmReleasePolicy.
type Policy struct {
	Name string
	// Errors are why it does not compile. Every release that it selects then violates it.
	Errors field.ErrorList

	spec                 v1.HelmReleasePolicySpec
	version              string
	namespaces, releases labels.Selector
	sources              []sourcePattern
	versions             []*semver.Constraints
	rules                []rule
	signatures           []signatureRule
	// gates is nil if the policy has none.
	gates *gates.Rules
}

// Compile returns a policy, which may have errors.
func Compile(object *v1.HelmReleasePolicy) *Policy {
	p := &Policy{Name: object.Name, spec: *object.Spec.DeepCopy(), version: versionOf(object)}
	p.spec.Action = cmp.Or(p.spec.Action, v1.PolicyDeny)
	spec := field.NewPath("spec")
	p.namespaces = p.selector(p.spec.NamespaceSelector, spec.Child("namespaceSelector"))
	p.releases = p.selector(p.spec.ReleaseSelector, spec.Child("releaseSelector"))
	for i, text := range p.spec.AllowedSources {
		parsed, err := parsePattern(text)
		p.sources = append(p.sources, parsed)
		p.check(spec.Child("allowedSources").Index(i), text, err)
	}
	for i, allowed := range p.spec.AllowedCharts {
		versions, err := semver.NewConstraint(cmp.Or(allowed.Versions, "*"))
		if p.check(spec.Child("allowedCharts").Index(i).Child("versions"), allowed.Versions, err); err == nil {
			// Prereleases have a rule of their own.
			versions.IncludePrerelease = true
		}
		p.versions = append(p.versions, versions)
		p.checkGlob(spec.Child("allowedCharts").Index(i).Child("name"), allowed.Name)
	}
	for i, pattern := range p.spec.AllowedTargetNamespaces {
		p.checkGlob(spec.Child("allowedTargetNamespaces").Index(i), pattern)
	}
	for i, rule := range p.spec.RequireSignatures {
		p.compileSignatureRule(spec.Child("requireSignatures").Index(i), rule)
	}
	for i, validation := range p.spec.Validations {
		compiled, err := compileRule(validation)
		p.rules = append(p.rules, compiled)
		p.check(spec.Child("validations").Index(i).Child("expression"), validation.Expression, err)
	}
	if p.spec.Gates != nil {
		p.gates = new(gates.Compile(*p.spec.Gates))
		p.gates.Policy, p.gates.Action = p.Name, p.spec.Action
		p.Errors = append(p.Errors, p.gates.Errors...)
	}
	return p
}

func (p *Policy) check(at *field.Path, value string, err error) {
	if err != nil {
		p.Errors = append(p.Errors, field.Invalid(at, value, err.Error()))
	}
}

func (p *Policy) checkGlob(at *field.Path, pattern string) {
	_, err := path.Match(pattern, "")
	p.check(at, pattern, err)
}

// selector selects all if it is missing, or malformed.
func (p *Policy) selector(written *metav1.LabelSelector, at *field.Path) labels.Selector {
	parsed, err := metav1.LabelSelectorAsSelector(written)
	if err != nil {
		p.Errors = append(p.Errors, field.Invalid(at, written, err.Error()))
	}
	if written == nil || err != nil {
		return labels.Everything()
	}
	return parsed
}

func matches(pattern, name string) bool {
	matched, _ := path.Match(pattern, name) // A malformed pattern is an error of its policy.
	return matched
}
