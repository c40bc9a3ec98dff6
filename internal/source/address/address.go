// Package address parses the URLs of sources. Policy checks and connections both go through it, so they cannot disagree
// about the host, the port or the path that a URL names.
package address

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"regexp"
	"strings"

	"oras.land/oras-go/v2/registry"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/source/failure"
)

var (
	// scpStyle matches user@host:path. Git makes the user optional, but then file:charts and alias:name would be read
	// as hosts. A * in the host and an empty path are valid only in a pattern.
	scpStyle = regexp.MustCompile(`^([^@:/\s]+)@([\w.*-]+|\[[0-9A-Fa-f:.]+\]):(.*)$`)
	// defaultPorts has every scheme that a source may use.
	defaultPorts = map[string]string{"https": "443", "oci": "443", "http": "80", "ssh": "22"}
	// errMalformed replaces the error of net/url, which quotes the URL and so any password in it.
	errMalformed = errors.New("not a URL with a host and the scheme https, http, oci or ssh")
)

// Parse reads the URL of any kind of source. The result has a host and one of the schemes https, http, oci and ssh.
//
// The scp style, user@host:path, becomes an ssh URL. As in Git, its path is taken literally: it may be relative, and
// ?, # and % have no special meaning in it.
func Parse(text string) (*url.URL, error) {
	if parsed, ok := parseSCP(text); ok && !isOnlyPattern(parsed) {
		return parsed, nil
	}
	parsed, err := url.Parse(text)
	if err != nil || parsed.Hostname() == "" || defaultPorts[parsed.Scheme] == "" {
		return nil, errMalformed
	}
	return parsed, nil
}

// ParsePattern is like Parse, but also allows an scp-style address to have a * in its host, or an empty path.
func ParsePattern(text string) (*url.URL, error) {
	if parsed, ok := parseSCP(text); ok {
		return parsed, nil
	}
	return Parse(text)
}

func parseSCP(text string) (*url.URL, bool) {
	parts := scpStyle.FindStringSubmatch(text)
	if parts == nil {
		return nil, false
	}
	return &url.URL{Scheme: "ssh", User: url.User(parts[1]), Host: parts[2], Path: parts[3]}, true
}

func isOnlyPattern(scp *url.URL) bool {
	return strings.Contains(scp.Host, "*") || scp.Path == ""
}

// ParseHTTP reads the URL of a Helm repository or a file. The result has no user name: see UserName.
func ParseHTTP(text string) (*url.URL, *failure.Error) {
	parsed, err := Parse(text)
	switch {
	case err != nil || !isHTTP(parsed.Scheme):
		return nil, invalid("must be a URL that begins with https:// or http://")
	case hasPassword(parsed):
		return nil, holdsCredentials()
	}
	parsed.User = nil
	return parsed, nil
}

// UserName returns the user that an HTTP URL names, as those of Azure DevOps do, or "". It is sent only together with the
// password of a Secret. Sent alone it could be a token, and so people would put tokens into URLs.
func UserName(text string) string {
	if parsed, err := Parse(text); err == nil && isHTTP(parsed.Scheme) {
		return parsed.User.Username()
	}
	return ""
}

func hasPassword(parsed *url.URL) bool {
	_, has := parsed.User.Password()
	return has
}

// ParseIndexEntry reads the URL of an archive in the index of the repository at base. As in Helm, a relative URL
// inherits the repository's query.
func ParseIndexEntry(base *url.URL, text string) (*url.URL, *failure.Error) {
	reference, err := url.Parse(strings.TrimSpace(text))
	if err != nil {
		return nil, invalid("is not a URL")
	}
	resolved := base.ResolveReference(reference)
	if reference.Host == "" && reference.RawQuery == "" {
		resolved.RawQuery = base.RawQuery
	}
	return ParseHTTP(resolved.String())
}

// ParseOCI reads oci://host, which may be followed by a path, and that by a tag or a digest.
func ParseOCI(text string) (registry.Reference, *failure.Error) {
	parsed, err := Parse(strings.TrimRight(text, "/"))
	switch {
	case err != nil || parsed.Scheme != "oci" || hasQueryOrFragment(parsed):
		return registry.Reference{}, invalid("must be a URL such as oci://registry.example.com/charts")
	case parsed.User != nil:
		return registry.Reference{}, holdsCredentials()
	case parsed.Path == "":
		return registry.Reference{Registry: parsed.Host}, nil
	}
	reference, err := registry.ParseReference(parsed.Host + strings.ReplaceAll(parsed.Path, "+", "_"))
	if err != nil {
		return reference, invalid("must have a path of lower-case letters and digits, with . _ - or / between them")
	}
	return reference, nil
}

// ParseRegistry is like ParseOCI, for a URL that ends before the chart's name and so has no tag or digest.
func ParseRegistry(text string) (registry.Reference, *failure.Error) {
	reference, err := ParseOCI(text)
	if err == nil && reference.Reference != "" {
		err = invalid("must have no tag or digest; end it before the chart's name, and set name and version")
	}
	return reference, err
}

// RegistryURL returns the scheme and the host at which a registry serves its API.
func RegistryURL(reference registry.Reference, plainHTTP bool) *url.URL {
	if plainHTTP {
		return &url.URL{Scheme: "http", Host: reference.Host()}
	}
	return &url.URL{Scheme: "https", Host: reference.Host()}
}

// ParseGit reads the URL of a Git repository. Only an SSH URL keeps its user name.
func ParseGit(text string) (*url.URL, *failure.Error) {
	parsed, err := Parse(text)
	if err != nil || parsed.Scheme == "oci" {
		return nil, invalid("must begin with https://, http:// or ssh://, or have the form git@host:path")
	}
	isSSH := parsed.Scheme == "ssh"
	// The server's git would read a leading dash as the start of an option.
	lacksPath := strings.Trim(parsed.Path, "/") == "" || strings.HasPrefix(parsed.Path, "-")
	switch {
	case hasPassword(parsed):
		return nil, holdsCredentials()
	case hasQueryOrFragment(parsed):
		return nil, invalid("must have no ? or # part; a branch, a tag or a commit goes in ref")
	case isSSH && lacksPath:
		return nil, invalid("must have the path of the repository after the host")
	case !isSSH:
		parsed.User = nil
	}
	return parsed, nil
}

// Scheme returns what precedes "://" as it is written, or the whole text if it has no "://". It is for sorting
// addresses that may not be valid.
func Scheme(text string) string {
	scheme, _, _ := strings.Cut(text, "://")
	return scheme
}

// InferType guesses the type of a source from its URL, which need not be valid.
func InferType(text string) v1.SourceType {
	text = strings.ToLower(strings.TrimSpace(text))
	scp, isSCP := parseSCP(text)
	isSSH := strings.HasPrefix(text, "ssh://") || (isSCP && !isOnlyPattern(scp))
	hasGitPath := strings.HasSuffix(strings.TrimRight(text, "/"), ".git") || strings.Contains(text, "/_git/")
	isGitOverHTTP := isHTTP(Scheme(text)) && hasGitPath
	switch {
	case strings.HasPrefix(text, "oci://"):
		return v1.SourceTypeOCI
	case isSSH || isGitOverHTTP:
		return v1.SourceTypeGit
	}
	return v1.SourceTypeHelm
}

// Port returns the port of a URL, or the default port of its scheme.
func Port(parsed *url.URL) string {
	return cmp.Or(parsed.Port(), defaultPorts[parsed.Scheme])
}

// HostPort returns the host:port to dial for a URL.
func HostPort(parsed *url.URL) string {
	return net.JoinHostPort(parsed.Hostname(), Port(parsed))
}

// SameOrigin reports whether two URLs have the same scheme, host and port. A default port need not be written out.
func SameOrigin(a, b *url.URL) bool {
	return origin(a) == origin(b)
}

func origin(parsed *url.URL) string {
	return parsed.Scheme + "://" + strings.ToLower(HostPort(parsed))
}

// Redact returns a URL without the parts that may hold a password or a token. The URL need not be valid.
func Redact(text string) string {
	text, _, _ = strings.Cut(withoutLogin(text), "?")
	return text
}

func withoutLogin(text string) string {
	scheme, rest, hasScheme := strings.Cut(text, "://")
	if !hasScheme {
		login, _, hasLogin := strings.Cut(text, "@")
		if hasLogin && strings.Contains(login, ":") {
			return text[strings.LastIndex(text, "@")+1:]
		}
		return text
	}
	// A / or a ? in a password makes the URL invalid. The password may then end at any @, so we cut at the last one.
	authority := rest
	if _, err := url.Parse(text); err == nil {
		authority = rest[:strings.IndexAny(rest+"/", "/?#")]
	}
	at := strings.LastIndex(authority, "@")
	if at < 0 {
		return text
	}
	// The user of an SSH URL is no secret, but that of an HTTP URL may be a token.
	if scheme == "ssh" && !strings.Contains(rest[:at], ":") {
		return text
	}
	return scheme + "://" + rest[at+1:]
}

func isHTTP(scheme string) bool {
	return scheme == "http" || scheme == "https"
}

func hasQueryOrFragment(parsed *url.URL) bool {
	return parsed.RawQuery != "" || parsed.Fragment != ""
}

func invalid(message string) *failure.Error {
	return failure.Newf(failure.Invalid, failure.PartURL, "%s", message)
}

func holdsCredentials() *failure.Error {
	return invalid("must not hold credentials; put username and password in a Secret and name it in secretRef")
}
