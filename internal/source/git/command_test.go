package git

import (
	"strings"
	"testing"

	"github.com/helmward/helmward/internal/source/address"
)

func TestSSHAddresses(t *testing.T) {
	for text, want := range map[string]string{
		"git@a.invalid:team/charts.git":     "git a.invalid 'team/charts.git'",
		"ada@a.invalid:/srv/charts":         "ada a.invalid '/srv/charts'",
		"git@[2001:db8::1]:charts":          "git [2001:db8::1] 'charts'",
		"ssh://git@a.invalid:2222/a/charts": "git a.invalid:2222 '/a/charts'",
		"ssh://git@a.invalid/~ada/charts":   "git a.invalid '~ada/charts'",
		"git@a.invalid:it's; new!":          `git a.invalid 'it'\''s; new'\!''`,
	} {
		parsed, err := address.ParseGit(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		argument := strings.TrimPrefix(uploadPackCommand(parsed.Path), "git-upload-pack")
		if got := parsed.User.Username() + " " + parsed.Host + argument; got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
