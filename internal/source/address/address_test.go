package address

import (
	"strings"
	"testing"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/source/failure"
)

// Every function here takes text and returns a verdict. Nothing in this file opens a connection.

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
			_, err := ParseHTTP(c.address)
			if err == nil || err.Kind != failure.Invalid || !strings.Contains(err.Message, c.want) ||
				strings.Contains(err.Message, "hunter2") {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestRedact(t *testing.T) {
	for name, c := range map[string]struct{ address, want string }{
		"an @ in a path is no login": {"https://charts.invalid/@team/a", "https://charts.invalid/@team/a"},
		"nor is one in a query": {
			"https://charts.invalid?user=a@b&token=hunter2", "https://charts.invalid",
		},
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
			if got := Redact(c.address); got != c.want {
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
			a, _ := ParseHTTP(c.a)
			b, _ := ParseHTTP(c.b)
			if SameOrigin(a, b) != c.same {
				t.Errorf("the origins are %s and %s", origin(a), origin(b))
			}
		})
	}
}

func TestInferType(t *testing.T) {
	for want, addresses := range map[v1.SourceType][]string{
		v1.SourceTypeOCI: {"oci://a.invalid/charts", "oci://a.invalid/charts.git"},
		v1.SourceTypeGit: {
			"ssh://a.invalid/charts", "git@a.invalid:team/charts", "https://a.invalid/charts.git",
			"http://a.invalid/charts.git/",
		},
		v1.SourceTypeHelm: {
			"https://a.invalid/charts", "https://ada@a.invalid:443/charts", "alias:stable", "@stable", "./charts.git",
			"",
		},
	} {
		for _, address := range addresses {
			if got := InferType(address); got != want {
				t.Errorf("%s: got %s, want %s", address, got, want)
			}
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
		"https://a:hunter2@a.invalid/charts":  "secretRef",
		"ssh://git:hunter2@a.invalid/charts":  "secretRef",
		"https://a.invalid/charts.git?ref=v1": "goes in ref",
		"git@a.invalid:--help":                "path of the repository",
		"ssh://a.invalid":                     "path of the repository",
	} {
		if _, err := ParseGit(
			text,
		); err == nil || err.Kind != failure.Invalid || !strings.Contains(err.Message, want) ||
			strings.Contains(err.Message, "hunter2") {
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
		if _, err := ParseRegistry(
			text,
		); err == nil || err.Kind != failure.Invalid ||
			!strings.Contains(err.Message, want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func FuzzAddresses(f *testing.F) {
	for _, seed := range []string{
		"git@a.invalid:b/c.git", "ssh://git@[::1]:22/~a", "https://a:b@c/d.git", "oci://a.invalid:5000/b/c:1.0.0+d",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		InferType(text)
		Redact(text)
		if address, err := ParseGit(text); err == nil {
			_, password := address.User.Password()
			if password || address.Hostname() == "" || address.Scheme == "file" ||
				strings.HasPrefix(address.Path, "-") {
				t.Errorf("got %#v", address)
			}
		}
		if reference, err := ParseOCI(
			text,
		); err == nil &&
			(reference.Registry == "" || strings.ContainsAny(reference.Registry, "@/")) {
			t.Errorf("got %#v", reference)
		}
	})
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"HTTPS://a.invalid/b%20c?d#e": "https a.invalid:443 /b c",
		"http://a.invalid:8080":       "http a.invalid:8080 ",
		"oci://a.invalid/b":           "oci a.invalid:443 /b",
		"ssh://git@a.invalid/b":       "ssh a.invalid:22 /b",
		"git@a.invalid:2222/b":        "ssh a.invalid:22 2222/b",
		"git@a.invalid:b%20c?d#e":     "ssh a.invalid:22 b%20c?d#e",
		"git@[2001:db8::1]:b":         "ssh [2001:db8::1]:22 b",
	} {
		parsed, err := Parse(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		if got := parsed.Scheme + " " + HostPort(parsed) + " " + parsed.Path; got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestWhatIsOnlyAPattern(t *testing.T) {
	for _, text := range []string{"git@*.a.invalid:team/*", "git@a.invalid:"} {
		if _, err := ParsePattern(text); err != nil {
			t.Errorf("%s: %v", text, err)
		}
		if _, err := Parse(text); err == nil || InferType(text) == v1.SourceTypeGit {
			t.Errorf("%s is taken for the URL of a source", text)
		}
	}
}
