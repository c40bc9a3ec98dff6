package transport

import (
	"net/netip"
	"net/url"
	"testing"

	"github.com/helmward/helmward/internal/source/failure"
)

// These tests call the guard as a pure function. Nothing in this file opens a connection.

func TestGuard(t *testing.T) {
	for name, c := range map[string]struct {
		address string
		refused bool
	}{
		"link-local":                     {"169.254.0.1:80", true},
		"link-local written as IPv6":     {"[::ffff:169.254.0.1]:80", true},
		"IPv6 link-local with a zone":    {"[fe80::1%eth0]:443", true},
		"link-local multicast":           {"224.0.0.1:80", true},
		"in a denied range":              {"192.0.2.7:80", true},
		"in one, written as IPv6":        {"[::ffff:192.0.2.7]:80", true},
		"in one, with a zone":            {"[fd00::7%eth0]:80", true},
		"another name for one":           {"[::]:80", true},
		"just outside the range":         {"169.255.0.1:80", false},
		"a repository in the cluster":    {"10.0.0.1:8080", false},
		"a repository in the same pod":   {"127.0.0.1:8080", false},
		"a public repository, over IPv6": {"[2001:db8::1]:443", false},
	} {
		t.Run(name, func(t *testing.T) {
			err := guard{
				netip.MustParsePrefix("192.0.2.0/24"),
				netip.MustParsePrefix("fd00::/8"),
				netip.MustParsePrefix("::1/128"),
			}.checkAddress(
				c.address,
			)
			if (err != nil) != c.refused {
				t.Fatalf("got %v", err)
			}
			// As an outage, it would be tried again and could be admitted with a warning.
			if c.refused && NetworkFailure("it", &url.Error{Err: err}).Kind != failure.Invalid {
				t.Errorf("%v does not count as invalid", err)
			}
		})
	}
}

// Behind a proxy the dialer sees only the proxy's address, so the host of each request is judged too.
func TestRefuseLinkLocal(t *testing.T) {
	for host, refused := range map[string]bool{
		"169.254.0.1": true, "fe80::1": true, "10.0.0.1": false, "charts.invalid": false,
	} {
		if err := guard(nil).checkHost(host); (err != nil) != refused {
			t.Errorf("%s: got %v", host, err)
		}
	}
}
