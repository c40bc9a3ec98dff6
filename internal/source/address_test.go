package source

import (
	"net/url"
	"strings"
	"testing"
)

// Every function here takes text and returns a verdict. Nothing in this file opens a connection.

func TestGuard(t *testing.T) {
	for name, c := range map[string]struct {
		address string
		refused bool
	}{
		"link-local":                     {"169.254.0.1:80", true},
		"link-local written as IPv6":     {"[::ffff:169.254.0.1]:80", true},
		"IPv6 link-local with a zone":    {"[fe80::1%eth0]:443", true},
		"link-local multicast":           {"224.0.0.1:80", true},
		"just outside the range":         {"169.255.0.1:80", false},
		"a repository in the cluster":    {"10.0.0.1:8080", false},
		"a repository in the same pod":   {"127.0.0.1:8080", false},
		"a public repository, over IPv6": {"[2001:db8::1]:443", false},
	} {
		t.Run(name, func(t *testing.T) {
			err := guard("tcp", c.address, nil)
			if (err != nil) != c.refused {
				t.Fatalf("got %v", err)
			}
			// As an outage, it would be tried again and could be admitted with a warning.
			if c.refused && networkFailure("it", &url.Error{Err: err}).Kind != Invalid {
				t.Errorf("%v does not count as invalid", err)
			}
		})
	}
}

// Behind a proxy the dialer sees only the proxy's address, so the host of each request is judged too.
func TestRefuseLinkLocal(t *testing.T) {
	for host, refused := range map[string]bool{"169.254.0.1": true, "fe80::1": true, "10.0.0.1": false, "charts.invalid": false} {
		if err := refuseLinkLocal(host); (err != nil) != refused {
			t.Errorf("%s: got %v", host, err)
		}
	}
}

func TestParseHTTPRefuses(t *testing.T) {
	for name, c := range map[string]struct{ address, want string }{
		"a file: URL":    {"file:///charts", "must be a URL"},
		"a local path":   {"./charts", "must be a URL"},
		"no scheme":      {"charts.invalid/stable", "must be a URL"},
		"no host":        {"https://:443/stable", "must be a URL"},
		"not a URL":      {"https://ada:hunter2/x@charts.invalid", "must be a URL"},
		"a login inside": {"https://ada:hunter2@charts.invalid", "secretRef"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := parseHTTP(c.address)
			if err == nil || err.Kind != Invalid || !strings.Contains(err.Message, c.want) || strings.Contains(err.Message, "hunter2") {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestShown(t *testing.T) {
	for name, c := range map[string]struct{ address, want string }{
		"an @ in a path is no login":    {"https://charts.invalid/@team/a", "https://charts.invalid/@team/a"},
		"nor is one in a query":         {"https://charts.invalid?user=a@b&token=hunter2", "https://charts.invalid"},
		"a login":                       {"https://ada:hunter2@charts.invalid/a", "https://charts.invalid/a"},
		"a token as the user":           {"https://hunter2@charts.invalid", "https://charts.invalid"},
		"a password with an @":          {"https://ada:a@hunter2@charts.invalid", "https://charts.invalid"},
		"a password with a slash":       {"https://ada:hunter2/x@charts.invalid/a", "https://charts.invalid/a"},
		"a password with a ?":           {"https://ada:hunter2?x@charts.invalid/a", "https://charts.invalid/a"},
		"a scheme in capitals":          {"HTTPS://ada:hunter2@charts.invalid", "HTTPS://charts.invalid"},
		"another scheme":                {"oci://ada:hunter2@charts.invalid/a", "oci://charts.invalid/a"},
		"the user of SSH is no secret":  {"ssh://git@charts.invalid/a", "ssh://git@charts.invalid/a"},
		"but a password beside it is":   {"ssh://git:hunter2@charts.invalid/a", "ssh://charts.invalid/a"},
		"a text that is not even a URL": {"charts", "charts"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := Shown(c.address); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestOrigin(t *testing.T) {
	for name, c := range map[string]struct {
		a, b string
		same bool
	}{
		"the default port written out": {"https://a.invalid/x", "https://a.invalid:443/y", true},
		"case":                         {"HTTP://A.invalid", "http://a.invalid:80", true},
		"another port":                 {"https://a.invalid", "https://a.invalid:8443", false},
		"the same port without TLS":    {"https://a.invalid", "http://a.invalid:443", false},
		"a subdomain":                  {"https://a.invalid", "https://cdn.a.invalid", false},
	} {
		t.Run(name, func(t *testing.T) {
			a, _ := parseHTTP(c.a)
			b, _ := parseHTTP(c.b)
			if (origin(a) == origin(b)) != c.same {
				t.Errorf("the origins are %s and %s", origin(a), origin(b))
			}
		})
	}
}
