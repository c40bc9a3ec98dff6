package policy

import (
	"slices"
	"strings"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/source"
)

// Gate stands before every fetch for one release, and keeps the violations that it has seen.
type Gate struct {
	Set
	Found Violations
}

// Permit fails if a policy denies a source.
func (g *Gate) Permit(field, url, chartName string) error {
	found := g.judgeSource(field, url, chartName)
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
func (s Set) judgeSource(field, url, chartName string) Violations {
	var found Violations
	for _, p := range s {
		allowed := func(text string) bool {
			parsed, err := parseAddress(text)
			return err == nil && slices.ContainsFunc(p.sources, func(pattern address) bool { return pattern.allows(parsed) })
		}
		_, malformed := parseAddress(url)
		base, _, _ := strings.Cut(url, "?")
		inside := malformed == nil && !strings.Contains(chartName, "..") && (allowed(url) || allowed(base+"/"+chartName))
		if t := (trial{Policy: p}); len(p.sources) > 0 && !inside {
			t.violate(field, "allowedSources", "%s is not among %s", source.Shown(url), strings.Join(p.spec.AllowedSources, ", "))
			found = append(found, t.found...)
		}
	}
	return found
}
