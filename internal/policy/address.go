package policy

import (
	"errors"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/helmward/helmward/internal/source/address"
)

// urlParts is a parsed URL, split into parts that can be matched one by one.
type urlParts struct {
	scheme, port string
	// host holds the labels of the host name, and path the segments of the path.
	host, path []string
}

// sourcePattern is an entry of allowedSources. Each label and segment in it is a glob.
type sourcePattern struct {
	urlParts
	// allowsSubpaths is set if the pattern ends in /*. That last segment is then not in path.
	allowsSubpaths bool
}

func splitURL(parsed *url.URL) urlParts {
	host := strings.TrimSuffix(strings.ToLower(parsed.Hostname()), ".")
	return urlParts{
		scheme: parsed.Scheme,
		port:   address.Port(parsed),
		host:   strings.Split(host, "."),
		path:   splitPath(parsed.Path),
	}
}

func splitPath(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '/' })
}

// withChart returns the URL with a chart's name appended to its path.
func (u urlParts) withChart(name string) urlParts {
	u.path = slices.Concat(u.path, splitPath(name))
	return u
}

// hasAmbiguousPath reports whether the path has a segment that servers interpret differently. No pattern can tell where
// such a path leads.
func (u urlParts) hasAmbiguousPath() bool {
	return slices.ContainsFunc(u.path, func(segment string) bool {
		return strings.HasPrefix(segment, "..") || strings.ContainsAny(segment, `\%`)
	})
}

func parsePattern(text string) (sourcePattern, error) {
	parsed, err := address.ParsePattern(text)
	if err != nil {
		return sourcePattern{}, errors.New("must be a URL such as https://charts.example.com/*, " +
			"oci://registry.example.com/team/* or git@example.com:team/*")
	}
	p := sourcePattern{urlParts: splitURL(parsed)}
	if p.hasAmbiguousPath() {
		return sourcePattern{}, errors.New(`its path must have no .., \ or double encoding`)
	}
	if last := len(p.path) - 1; last >= 0 && p.path[last] == "*" {
		p.path = p.path[:last]
		p.allowsSubpaths = true
	}
	for _, glob := range slices.Concat(p.host, p.path) {
		if _, err := path.Match(glob, ""); err != nil {
			return p, err
		}
	}
	if len(p.host) > 1 && strings.Contains(p.host[len(p.host)-1], "*") {
		return p, errors.New("a * at the end of the host would allow other domains; write /* for any path")
	}
	return p, nil
}

func (p sourcePattern) allows(u urlParts) bool {
	if u.hasAmbiguousPath() {
		return false
	}
	if p.allowsSubpaths && len(u.path) > len(p.path) {
		u.path = u.path[:len(p.path)]
	}
	sameServer := p.scheme == u.scheme && p.port == u.port && slices.EqualFunc(p.host, u.host, matches)
	return sameServer && slices.EqualFunc(p.path, u.path, matches)
}

// allowsSource reports whether any pattern allows a URL, or the chart of that name beneath it. It parses the URL with
// the same function as the code that fetches from it.
func allowsSource(patterns []sourcePattern, sourceURL, chartName string) bool {
	parsed, err := address.Parse(sourceURL)
	if err != nil || strings.Contains(chartName, "..") {
		return false
	}
	repository := splitURL(parsed)
	chart := repository.withChart(chartName)
	return slices.ContainsFunc(patterns, func(p sourcePattern) bool { return p.allows(repository) || p.allows(chart) })
}
