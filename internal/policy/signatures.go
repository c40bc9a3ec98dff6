package policy

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/signature"
	"github.com/helmward/helmward/internal/source/address"
)

// signatureRule is a compiled entry of requireSignatures.
type signatureRule struct {
	// sources is empty for all.
	sources []sourcePattern
	trust   *signature.Trust
}

func (p *Policy) compileSignatureRule(at *field.Path, written v1.SignatureRule) {
	var rule signatureRule
	for i, text := range written.Sources {
		parsed, err := parsePattern(text)
		rule.sources = append(rule.sources, parsed)
		p.check(at.Child("sources").Index(i), text, err)
	}
	var files []signature.KeyFile
	for i, key := range written.Keys {
		files = append(files, signature.KeyFile{Name: fmt.Sprintf("keys[%d]", i), Content: []byte(key)})
	}
	var err error
	if rule.trust, err = signature.NewTrust(written.Provider, files, written.Identities); err != nil {
		// The value is left out, as it may be a private key.
		p.Errors = append(p.Errors, field.Invalid(at, field.OmitValueType{}, err.Error()))
		return
	}
	p.signatures = append(p.signatures, rule)
}

// covers errs on the side of asking for a signature: it is true of each spelling that may lead to the same place, and of
// a URL whose path no pattern can judge.
func (r signatureRule) covers(url, chartName string) bool {
	parsed, err := address.Parse(url)
	if len(r.sources) == 0 || err != nil || strings.Contains(chartName, "..") {
		return true
	}
	repository, chart := splitURL(parsed), splitURL(parsed).withChart(chartName)
	return chart.hasAmbiguousPath() || slices.ContainsFunc(r.sources, func(p sourcePattern) bool {
		p.urlParts = p.loosely()
		return p.allows(repository.loosely()) || p.allows(chart.loosely())
	})
}

// loosely drops what servers may ignore: the scheme, the port, the case, segments that are a dot, and the ending .git.
func (u urlParts) loosely() urlParts {
	loose := urlParts{host: u.host}
	for _, segment := range u.path {
		if segment != "." {
			loose.path = append(loose.path, strings.TrimSuffix(strings.ToLower(segment), ".git"))
		}
	}
	return loose
}

// providersOf has the kinds of signature that each type of source holds.
var providersOf = map[v1.SourceType][]v1.SignatureProvider{
	v1.SourceTypeHelm: {v1.SignatureHelm},
	v1.SourceTypeOCI:  {v1.SignatureCosign, v1.SignatureHelm},
	v1.SourceTypeGit:  {v1.SignatureGit},
}

// RequiredSignatures returns what the policies ask of a chart from a source. Of the rules of a policy that cover it, those
// for its type of source count. If there are none of those, the others do, so that the chart cannot pass unsigned.
func (s Set) RequiredSignatures(kind v1.SourceType, url, chartName string) (required []signature.Requirement) {
	for _, p := range s {
		var fitting, others []signature.Requirement
		for _, rule := range p.signatures {
			requirement := signature.Requirement{Trust: rule.trust, Policy: p.Name, Action: p.spec.Action}
			switch {
			case !rule.covers(url, chartName):
			case slices.Contains(providersOf[kind], rule.trust.Provider):
				fitting = append(fitting, requirement)
			default:
				others = append(others, requirement)
			}
		}
		if len(fitting) == 0 {
			fitting = others
		}
		required = append(required, fitting...)
	}
	return required
}

// Unsigned returns breaches of requireSignatures as violations.
func Unsigned(breaches ...[]signature.Breach) (found Violations) {
	for _, breach := range slices.Concat(breaches...) {
		found = append(found, Violation{Violation: breach.Violation, Field: breach.Field})
	}
	return found
}
