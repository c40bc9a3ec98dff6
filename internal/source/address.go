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
	text, _, _ = strings.Cut(text, "?")
	if scheme, rest, ok := strings.Cut(text, "://"); ok && strings.HasPrefix(scheme, "http") {
		if host, _, _ := strings.Cut(rest, "/"); strings.Contains(host, "@") {
			return scheme + "://" + rest[strings.LastIndex(host, "@")+1:]
		}
	}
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
	if ip := target.Addr().Unmap(); ip.IsLinkLocalUnicast() || ip.IsLinkLocalMulticast() {
		return failure(Invalid, PartURL, "%s is a link-local address, which is never a source", ip)
	}
	return nil
}
