package policy

import (
	"net/url"
	"strings"
	"testing"

	v1 "github.com/helmward/helmward/api/v1"
)

func permits(t testing.TB, pattern, url, chart string) bool {
	t.Helper()
	compiled := Compile(&v1.HelmReleasePolicy{Spec: v1.HelmReleasePolicySpec{AllowedSources: []string{pattern}}})
	if len(compiled.Errors) > 0 {
		t.Fatal(compiled.Errors)
	}
	return (&Gate{Set: Set{compiled}}).Permit("spec", url, chart) == nil
}

func TestAllowedSourcesComparesParsedURLs(t *testing.T) {
	const charts, platform = "https://charts.example.com/*", "oci://registry.example.com/platform/*"
	for why, c := range map[string]struct {
		pattern, url, chart string
		allowed             bool
	}{
		"the root":                    {charts, "https://charts.example.com", "app", true},
		"another spelling":            {charts, "HTTPS://Charts.Example.com.:443//stable/?token=a", "app", true},
		"a longer host":               {charts, "https://charts.example.com.evil.invalid", "app", false},
		"the host as a user":          {charts, "https://charts.example.com@evil.invalid/", "app", false},
		"the host in the path":        {charts, "https://evil.invalid/charts.example.com/", "app", false},
		"another scheme":              {charts, "http://charts.example.com", "app", false},
		"another port":                {charts, "https://charts.example.com:8443", "app", false},
		"beneath a path":              {platform, "oci://registry.example.com/platform/team", "app", true},
		"the path in the name":        {platform, "oci://registry.example.com", "platform/app", true},
		"a longer segment":            {platform, "oci://registry.example.com/platform-evil", "app", false},
		"climbing out":                {platform, "oci://registry.example.com/platform/../evil", "app", false},
		"climbing out, encoded":       {platform, "oci://registry.example.com/platform/%2e%2e/evil", "app", false},
		"climbing out by the name":    {platform, "oci://registry.example.com/platform", "../evil", false},
		"one chart":                   {"oci://registry.example.com/app", "oci://registry.example.com", "app", true},
		"not a path beneath one":      {"https://example.com/stable", "https://example.com/stable/more", "app", false},
		"one label of a host":         {"https://*.example.com/*", "https://a.example.com/b", "", true},
		"not two":                     {"https://*.example.com/*", "https://a.b.example.com", "", false},
		"Git over SSH, either way":    {"git@example.com:team/*", "ssh://git@example.com:22/team/app.git", "", true},
		"another team's Git over SSH": {"ssh://example.com/team/*", "git@example.com:other/app.git", "", false},
	} {
		if got := permits(t, c.pattern, c.url, c.chart); got != c.allowed {
			t.Errorf("%s: allowed is %t", why, got)
		}
	}
}

// In the scp style the whole path goes to the server, so policy must judge all of it.
func TestAllowedSourcesReadsSCPStyleAsGitDoes(t *testing.T) {
	for why, c := range map[string]struct {
		pattern, url string
		allowed      bool
	}{
		"a # does not end the path": {"git@example.com:team/*", "git@example.com:team/a#/../../other", false},
		"nor does a ?":              {"git@example.com:team/app", "git@example.com:team/app?x", false},
		"a % is not decoded":        {"git@example.com:team/*", "git@example.com:%74eam/app", false},
		"a second @":                {"git@example.com:team/*", "git@other.invalid@example.com:team/app", false},
		"an IPv6 host":              {"ssh://[2001:db8::1]/team/*", "git@[2001:db8::1]:team/app", true},
		"a * in the host":           {"git@*.example.com:team/*", "git@a.example.com:team/app", true},
	} {
		if got := permits(t, c.pattern, c.url, ""); got != c.allowed {
			t.Errorf("%s: allowed is %t", why, got)
		}
	}
}

func FuzzAllowedSources(f *testing.F) {
	f.Add("https://charts.example.com/stable/a", "app")
	f.Add("git@charts.example.com:stable", "")
	f.Fuzz(func(t *testing.T, text, chart string) {
		if !permits(t, "https://charts.example.com/stable/*", text, chart) {
			return
		}
		// Whatever is allowed, the HTTP client must take to that host.
		if parsed, err := url.Parse(
			text,
		); err != nil ||
			!strings.EqualFold(strings.TrimSuffix(parsed.Hostname(), "."), "charts.example.com") {
			t.Errorf("%q is allowed", text)
		}
	})
}
