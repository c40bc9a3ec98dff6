package policy

import "testing"

func TestARuleForSignaturesCoversEachSpellingOfItsSource(t *testing.T) {
	pattern, err := parsePattern("https://git.example.com/org/prod.git")
	if err != nil {
		t.Fatal(err)
	}
	rule := signatureRule{sources: []sourcePattern{pattern}}
	for url, want := range map[string]bool{
		"https://git.example.com/org/prod.git":       true,
		"https://git.example.com/./org/prod.git":     true,
		"https://GIT.example.com:443/Org/Prod/":      true,
		"http://git.example.com/org/prod":            true,
		"git@git.example.com:org/prod.git":           true,
		"https://git.example.com/x/../org/prod.git":  true,
		"https://git.example.com/org/production.git": false,
		"https://example.com/org/prod.git":           false,
	} {
		if got := rule.covers(url, ""); got != want {
			t.Errorf("covers(%s) is %t", url, got)
		}
	}
}
