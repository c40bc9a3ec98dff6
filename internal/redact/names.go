package redact

import (
	"regexp"
	"slices"
	"strings"
)

// Names are the kinds and the names of objects. They are public, so a secret that happens to spell a part of one does not
// hide it where a message refers to the object. The zero value is ready for use.
type Names struct {
	kinds, names map[string]bool
	charts       []string
}

var (
	word = regexp.MustCompile(`[\w-]+`)
	// validName leaves out what the API server would refuse, and what is therefore never public.
	validName    = regexp.MustCompile(`^[a-z0-9][a-z0-9.:-]*$`)
	templatePath = regexp.MustCompile(`([\w.-]+)(/charts/[\w.-]+)*/templates/[\w./-]+\.(ya?ml|tpl|txt)\b`)
)

// Add notes the ways in which a kind is spelled, and names that may follow it: of objects, namespaces and API groups.
func (n *Names) Add(kinds []string, names ...string) {
	if n.kinds == nil {
		n.kinds, n.names = map[string]bool{"namespace": true, "release": true}, map[string]bool{}
	}
	for _, kind := range kinds {
		n.kinds[kind] = true
	}
	for _, name := range names {
		if validName.MatchString(name) {
			for _, part := range word.FindAllString(name, -1) {
				n.names[part] = true
			}
		}
	}
}

// AddChart notes the name of a chart, which begins the paths of its templates.
func (n *Names) AddChart(name string) {
	n.charts = append(n.charts, name)
}

// references returns where a text refers to a template, or to an object by a kind and the names after it, as in
// `StatefulSet shop/db` and `statefulsets.apps "db"`.
func (n Names) references(text string) []Span {
	var found []Span
	for _, path := range templatePath.FindAllStringSubmatchIndex(text, -1) {
		if slices.Contains(n.charts, text[path[2]:path[3]]) {
			found = append(found, Span{path[0], path[1]})
		}
	}
	// chain is the kind that was seen last, and the names that have followed it so far.
	var chain Span
	for _, at := range word.FindAllStringIndex(text, -1) {
		current := text[at[0]:at[1]]
		follows := chain.End > 0 && strings.Trim(text[chain.End:at[0]], ` /.:"\`) == ""
		switch {
		case follows && n.names[current]:
			chain.End = at[1]
			found = append(found, chain)
			chain.Start = chain.End // What comes before is among the spans already.
		case n.kinds[current]:
			chain = Span{at[0], at[1]}
		default:
			chain = Span{}
		}
	}
	return found
}
