package source

import (
	"net/netip"
	"net/url"
	"strings"
	"testing"

	v1 "github.com/helmward/helmward/api/v1"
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
			err := guard{netip.MustParsePrefix("192.0.2.0/24"), netip.MustParsePrefix("fd00::/8"), netip.MustParsePrefix("::1/128")}.checkAddress(c.address)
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
		if err := guard(nil).checkHost(host); (err != nil) != refused {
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
		"an @ in a path is no login":          {"https://charts.invalid/@team/a", "https://charts.invalid/@team/a"},
		"nor is one in a query":               {"https://charts.invalid?user=a@b&token=hunter2", "https://charts.invalid"},
		"a login":                             {"https://ada:hunter2@charts.invalid/a", "https://charts.invalid/a"},
		"a token as the user":                 {"https://hunter2@charts.invalid", "https://charts.invalid"},
		"a password with an @":                {"https://ada:a@hunter2@charts.invalid", "https://charts.invalid"},
		"a password with a slash":             {"https://ada:hunter2/x@charts.invalid/a", "https://charts.invalid/a"},
		"a password with a ?":                 {"https://ada:hunter2?x@charts.invalid/a", "https://charts.invalid/a"},
		"a scheme in capitals":                {"HTTPS://ada:hunter2@charts.invalid", "HTTPS://charts.invalid"},
		"another scheme":                      {"oci://ada:hunter2@charts.invalid/a", "oci://charts.invalid/a"},
		"the user of SSH is no secret":        {"ssh://git@charts.invalid/a", "ssh://git@charts.invalid/a"},
		"but a password beside it is":         {"ssh://git:hunter2@charts.invalid/a", "ssh://charts.invalid/a"},
		"nor is that of an scp-style address": {"git@charts.invalid:a@b", "git@charts.invalid:a@b"},
		"unless it has a password":            {"git:hunter2@charts.invalid:a", "charts.invalid:a"},
		"a text that is not even a URL":       {"charts", "charts"},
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

func TestInferType(t *testing.T) {
	for want, addresses := range map[v1.SourceType][]string{
		v1.SourceTypeOCI:  {"oci://a.invalid/charts", "oci://a.invalid/charts.git"},
		v1.SourceTypeGit:  {"ssh://a.invalid/charts", "git@a.invalid:team/charts", "https://a.invalid/charts.git", "http://a.invalid/charts.git/"},
		v1.SourceTypeHelm: {"https://a.invalid/charts", "https://ada@a.invalid:443/charts", "alias:stable", "@stable", "./charts.git", ""},
	} {
		for _, address := range addresses {
			if got := InferType(address); got != want {
				t.Errorf("%s: got %s, want %s", address, got, want)
			}
		}
	}
}

func TestSSHAddresses(t *testing.T) {
	for text, want := range map[string]string{
		"git@a.invalid:team/charts.git":     "git a.invalid 'team/charts.git'",
		"ada@a.invalid:/srv/charts":         "ada a.invalid '/srv/charts'",
		"git@[2001:db8::1]:charts":          "git [2001:db8::1] 'charts'",
		"ssh://git@a.invalid:2222/a/charts": "git a.invalid:2222 '/a/charts'",
		"ssh://git@a.invalid/~ada/charts":   "git a.invalid '~ada/charts'",
		"git@a.invalid:it's; new!":          `git a.invalid 'it'\''s; new'\!''`,
	} {
		address, err := parseGit(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		if got := address.User.Username() + " " + address.Host + strings.TrimPrefix(uploadPackCommand(address.Path), "git-upload-pack"); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestParseGitRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"file:///srv/charts.git":              "must begin with",
		"file:charts":                         "must begin with",
		"/srv/charts.git":                     "must begin with",
		"git://a.invalid/charts":              "must begin with",
		"git:hunter2@a.invalid:charts":        "must begin with",
		"https://hunter2@a.invalid/charts":    "secretRef",
		"ssh://git:hunter2@a.invalid/charts":  "secretRef",
		"https://a.invalid/charts.git?ref=v1": "goes in ref",
		"git@a.invalid:--help":                "path of the repository",
		"ssh://a.invalid":                     "path of the repository",
	} {
		if _, err := parseGit(text); err == nil || err.Kind != Invalid || !strings.Contains(err.Message, want) || strings.Contains(err.Message, "hunter2") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestParseRegistryRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"https://a.invalid/charts":           "such as oci://",
		"oci://ada:hunter2@a.invalid/charts": "secretRef",
		"oci://a.invalid/Charts":             "lower-case",
		"oci://a.invalid/charts/web:1.0.0":   "no tag or digest",
	} {
		if _, err := parseRegistry(Location{URL: text}); err == nil || err.Kind != Invalid || !strings.Contains(err.Message, want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func FuzzAddresses(f *testing.F) {
	for _, seed := range []string{"git@a.invalid:b/c.git", "ssh://git@[::1]:22/~a", "https://a:b@c/d.git", "oci://a.invalid:5000/b/c:1.0.0+d"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		InferType(text)
		Shown(text)
		if address, err := parseGit(text); err == nil {
			_, password := address.User.Password()
			if password || address.Hostname() == "" || address.Scheme == "file" || strings.HasPrefix(address.Path, "-") {
				t.Errorf("got %#v", address)
			}
		}
		if reference, err := parseOCI(text); err == nil && (reference.Registry == "" || strings.ContainsAny(reference.Registry, "@/")) {
			t.Errorf("got %#v", reference)
		}
	})
}
