package source

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"syscall"

	"oras.land/oras-go/v2/registry"

	v1 "github.com/helmward/helmward/api/v1"
)

// scpStyle is user@host:path. Git does without the user, but then file:charts and alias:name would name hosts.
var scpStyle = regexp.MustCompile(`^([^@:/\s]+)@([\w.-]+|\[[0-9A-Fa-f:.]+\]):(.+)$`)

// InferType tells the type of a source from its address.
func InferType(address string) v1.SourceType {
	address = strings.ToLower(strings.TrimSpace(address))
	scheme, _, _ := strings.Cut(address, "://")
	web := scheme == "http" || scheme == "https"
	switch {
	case strings.HasPrefix(address, "oci://"):
		return v1.SourceTypeOCI
	case strings.HasPrefix(address, "ssh://"), scpStyle.MatchString(address), web && strings.HasSuffix(strings.TrimRight(address, "/"), ".git"):
		return v1.SourceTypeGit
	}
	return v1.SourceTypeHelm
}

// parseOCI reads oci://host, with or without a path, and a tag or a digest after that.
func parseOCI(text string) (registry.Reference, *Error) {
	address, err := url.Parse(strings.TrimRight(text, "/"))
	switch {
	case err != nil || address.Scheme != "oci" || address.Hostname() == "" || address.RawQuery != "" || address.Fragment != "":
		return registry.Reference{}, failure(Invalid, PartURL, "must be a URL such as oci://registry.example.com/charts")
	case address.User != nil:
		return registry.Reference{}, holdsCredentials()
	case address.Path == "":
		return registry.Reference{Registry: address.Host}, nil
	}
	reference, err := registry.ParseReference(address.Host + strings.ReplaceAll(address.Path, "+", "_"))
	if err != nil {
		return reference, failure(Invalid, PartURL, "must have a path of lower-case letters and digits, with . _ - or / between them")
	}
	return reference, nil
}

// parseGit reads the address of a Git repository. An scp-style one becomes ssh://, with a path that may be relative.
func parseGit(text string) (*url.URL, *Error) {
	address, err := url.Parse(text)
	if parts := scpStyle.FindStringSubmatch(text); parts != nil {
		address, err = &url.URL{Scheme: "ssh", User: url.User(parts[1]), Host: parts[2], Path: parts[3]}, nil
	}
	if err != nil || address.Hostname() == "" || (address.Scheme != "ssh" && address.Scheme != "http" && address.Scheme != "https") {
		return nil, failure(Invalid, PartURL, "must begin with https://, http:// or ssh://, or have the form git@host:path")
	}
	_, password := address.User.Password()
	switch {
	case password || (address.User != nil && address.Scheme != "ssh"):
		return nil, holdsCredentials()
	case address.RawQuery != "" || address.Fragment != "":
		return nil, failure(Invalid, PartURL, "must have no ? or # part; a branch, a tag or a commit goes in ref")
	// The server's git would take a dash for the start of an option.
	case address.Scheme == "ssh" && (strings.Trim(address.Path, "/") == "" || strings.HasPrefix(address.Path, "-")):
		return nil, failure(Invalid, PartURL, "must have the path of the repository after the host")
	}
	return address, nil
}

func holdsCredentials() *Error {
	return failure(Invalid, PartURL, "must not hold credentials; put username and password in a Secret and name it in secretRef")
}

// parseHTTP reads the address of something on the web.
func parseHTTP(text string) (*url.URL, *Error) {
	address, err := url.Parse(text)
	switch {
	case err != nil || address.Hostname() == "" || (address.Scheme != "http" && address.Scheme != "https"):
		return nil, failure(Invalid, PartURL, "must be a URL that begins with https:// or http://")
	case address.User != nil:
		return nil, holdsCredentials()
	}
	return address, nil
}

// Shown returns an address without the parts that may hold a password or a token.
func Shown(text string) string {
	if scheme, rest, ok := strings.Cut(text, "://"); ok {
		// A password with a / or a ? in it spoils the address, and then any @ may be where it ends.
		authority := rest
		if _, err := url.Parse(text); err == nil {
			authority = rest[:strings.IndexAny(rest+"/", "/?#")]
		}
		if at := strings.LastIndex(authority, "@"); at >= 0 && (scheme != "ssh" || strings.Contains(rest[:at], ":")) {
			text = scheme + "://" + rest[at+1:]
		}
	} else if login, _, ok := strings.Cut(text, "@"); ok && strings.Contains(login, ":") {
		text = text[strings.LastIndex(text, "@")+1:]
	}
	text, _, _ = strings.Cut(text, "?")
	return text
}

// origin is the scheme, host and port of an address, the same whether or not a default port is written out.
func origin(address *url.URL) string {
	port := cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[address.Scheme])
	return address.Scheme + "://" + net.JoinHostPort(strings.ToLower(address.Hostname()), port)
}

// guard is the ranges that are never dialled, besides the link-local ones on which clouds hand out credentials.
type guard []netip.Prefix

// dialer checks each address after DNS, and so after a redirect too.
func (g guard) dialer() *net.Dialer {
	return &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error { return g.checkAddress(address) }}
}

func (g guard) checkAddress(address string) error {
	target, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	return g.checkHost(target.Addr().String())
}

// checkHost lets a name pass, as only an address can be judged.
func (g guard) checkHost(host string) error {
	parsed, _ := netip.ParseAddr(host)
	ip := parsed.WithZone("").Unmap()
	if ip.IsLinkLocalUnicast() || ip.IsLinkLocalMulticast() {
		return failure(Invalid, PartURL, "%s is a link-local address, which is never a source", ip)
	}
	// To dial the unspecified address is to dial this machine.
	here := map[netip.Addr]netip.Addr{netip.IPv4Unspecified(): netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Unspecified(): netip.IPv6Loopback()}[ip]
	for _, denied := range g {
		if denied.Contains(ip) || denied.Contains(here) {
			return failure(Invalid, PartURL, "%s is in %s, which is never a source (--deny-cidrs)", ip, denied)
		}
	}
	return nil
}
