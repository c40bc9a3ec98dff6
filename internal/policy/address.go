package policy

import (
	"errors"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
)

// address is a URL, or a pattern for some, in parts that can be compared one by one.
type address struct {
	scheme, port string
	host, path   []string
	// beneath is true of a pattern that ends in /*.
	beneath bool
}

var (
	scpStyle     = regexp.MustCompile(`^[^/:@]+@([^/:]+):/?(.*)$`)
	defaultPorts = map[string]string{"https": "443", "oci": "443", "http": "80", "ssh": "22"}
)

func parseAddress(text string) (address, error) {
	if parts := scpStyle.FindStringSubmatch(text); parts != nil {
		text = "ssh://" + parts[1] + "/" + parts[2]
	}
	parsed, err := url.Parse(text)
	if err != nil || parsed.Hostname() == "" || defaultPorts[parsed.Scheme] == "" {
		return address{}, errors.New("must be a URL such as https://charts.example.com/*, oci://registry.example.com/team/* or git@example.com:team/*")
	}
	a := address{
		scheme: parsed.Scheme, port: parsed.Port(), host: strings.Split(strings.TrimSuffix(strings.ToLower(parsed.Hostname()), "."), "."),
		path: strings.FieldsFunc(parsed.Path, func(r rune) bool { return r == '/' }),
	}
	if a.port == defaultPorts[a.scheme] {
		a.port = ""
	}
	// Servers differ in how they read these, so no pattern can vouch for where they lead.
	if slices.ContainsFunc(a.path, func(segment string) bool {
		return strings.HasPrefix(segment, "..") || strings.ContainsAny(segment, `\%`)
	}) {
		return address{}, errors.New(`its path must have no .., \ or double encoding`)
	}
	return a, nil
}

func parsePattern(text string) (address, error) {
	a, err := parseAddress(text)
	if last := len(a.path) - 1; last >= 0 && a.path[last] == "*" {
		a.path, a.beneath = a.path[:last], true
	}
	for _, part := range slices.Concat(a.host, a.path) {
		if _, globErr := path.Match(part, ""); globErr != nil {
			return a, globErr
		}
	}
	if err == nil && len(a.host) > 1 && strings.Contains(a.host[len(a.host)-1], "*") {
		return a, errors.New("a * at the end of the host would allow other domains; write /* for any path")
	}
	return a, err
}

func (a address) allows(other address) bool {
	if a.beneath && len(other.path) > len(a.path) {
		other.path = other.path[:len(a.path)]
	}
	return a.scheme == other.scheme && a.port == other.port && slices.EqualFunc(a.host, other.host, matches) && slices.EqualFunc(a.path, other.path, matches)
}
