package kustomization

import (
	"strings"
	"testing"
)

// FuzzExpand checks that a text stays as it is written unless it has a known variable or an escape that is undone.
func FuzzExpand(f *testing.F) {
	for _, seed := range []string{"${KNOWN} ${OTHER:=x} $${HOME}", "${OTHER/a/b} ${OTHER:1:2}", "${OTHER:=${KNOWN}}", "$ ${ $$"} {
		f.Add(seed)
	}
	v := variables{known: map[string]string{"KNOWN": "value"}, unseen: []string{"Secret more"}}
	f.Fuzz(func(t *testing.T, text string) {
		expanded, left, err := v.expand(text)
		if err == nil && left.Len() > 0 && !strings.Contains(text, "KNOWN") && expanded != text {
			t.Errorf("%q has only open variables, and became %q", text, expanded)
		}
	})
}
