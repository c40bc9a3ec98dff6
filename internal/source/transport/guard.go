package transport

import (
	"net"
	"net/netip"
	"syscall"

	"github.com/helmward/helmward/internal/source/failure"
)

// guard lists the address ranges that must not be dialled. Link-local addresses are always refused too, because cloud
// providers serve credentials on them.
type guard []netip.Prefix

// dialer returns a dialer that checks each IP address just before it connects, so that neither a DNS answer nor a
// redirect can lead to a refused address.
func (g guard) dialer() *net.Dialer {
	return &net.Dialer{Control: func(_, hostPort string, _ syscall.RawConn) error { return g.checkAddress(hostPort) }}
}

func (g guard) checkAddress(hostPort string) error {
	target, err := netip.ParseAddrPort(hostPort)
	if err != nil {
		return err
	}
	return g.checkHost(target.Addr().String())
}

// checkHost refuses a host that is a forbidden IP address. A DNS name passes: the dialer checks what it resolves to.
func (g guard) checkHost(host string) error {
	parsed, _ := netip.ParseAddr(host)
	ip := parsed.WithZone("").Unmap()
	if ip.IsLinkLocalUnicast() || ip.IsLinkLocalMulticast() {
		return failure.Newf(failure.Invalid, failure.PartURL, "%s is a link-local address, which is never a source", ip)
	}
	for _, denied := range g {
		if denied.Contains(ip) || denied.Contains(destination(ip)) {
			return failure.Newf(failure.Invalid, failure.PartURL,
				"%s is in %s, which is never a source (--deny-cidrs)", ip, denied)
		}
	}
	return nil
}

// destination returns where a connection to an address ends up. Dialling 0.0.0.0 or :: connects to loopback.
func destination(ip netip.Addr) netip.Addr {
	switch ip {
	case netip.IPv4Unspecified():
		return netip.AddrFrom4([4]byte{127, 0, 0, 1})
	case netip.IPv6Unspecified():
		return netip.IPv6Loopback()
	}
	return ip
}
