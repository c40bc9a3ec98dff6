package source

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"strings"
	"syscall"
)

// parseHTTP reads the address of something on the web.
func parseHTTP(text string) (*url.URL, *Error) {
	address, err := url.Parse(text)
	switch {
	case err != nil || address.Hostname() == "" || (address.Scheme != "http" && address.Scheme != "https"):
		return nil, failure(Invalid, PartURL, "must be a URL that begins with https:// or http://")
	case address.User != nil:
		return nil, failure(Invalid, PartURL, "must not hold credentials; put username and password in a Secret and name it in secretRef")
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
	}
	text, _, _ = strings.Cut(text, "?")
	return text
}

// origin is the scheme, host and port of an address, the same whether or not a default port is written out.
func origin(address *url.URL) string {
	port := cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[address.Scheme])
	return address.Scheme + "://" + net.JoinHostPort(strings.ToLower(address.Hostname()), port)
}

// guard runs after DNS and before each connection. Clouds hand out their credentials on link-local addresses.
func guard(_, address string, _ syscall.RawConn) error {
	target, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	return refuseLinkLocal(target.Addr().String())
}

// refuseLinkLocal lets a host name pass, as only an address can be judged.
func refuseLinkLocal(host string) error {
	parsed, _ := netip.ParseAddr(host)
	if ip := parsed.Unmap(); ip.IsLinkLocalUnicast() || ip.IsLinkLocalMulticast() {
		return failure(Invalid, PartURL, "%s is a link-local address, which is never a source", ip)
	}
	return nil
}
