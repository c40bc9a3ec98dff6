package policy

import (
	"slices"
	"strings"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/source/address"
)

// Gate checks each source of one release before it is fetched, and collects the violations.
type Gate struct {
	Set
	Found Violations
}

// Permit fails if a policy denies a source.
func (g *Gate) Permit(field, url, chartName string) error {
	return g.collect(g.judgeSource(field, url, chartName, address.Redact(url)))
}

// PermitSecret is like Permit for a URL from a Secret, which a message must call by another name.
func (g *Gate) PermitSecret(field, url, name string) error {
	return g.collect(g.judgeSource(field, url, "", name))
}

func (g *Gate) collect(found Violations) error {
	for _, violation := range found {
		if !slices.Contains(g.Found, violation) {
			g.Found = append(g.Found, violation)
		}
	}
	if denied := found.With(v1.PolicyDeny); len(denied) > 0 {
		return denied
	}
	return nil
}

// judgeSource applies allowedSources to a URL, and to the chart of that name beneath it, if one is given.
func (s Set) judgeSource(field, url, chartName, shown string) Violations {
	var found Violations
	for _, p := range s {
		if len(p.sources) == 0 || allowsSource(p.sources, url, chartName) {
			continue
		}
		t := trial{Policy: p}
		allowed := strings.Join(p.spec.AllowedSources, ", ")
		t.violate(field, "allowedSources", "%s is not among %s", shown, allowed)
		found = append(found, t.found...)
	}
	return found
}
