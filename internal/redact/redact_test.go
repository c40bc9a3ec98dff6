package redact_test

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/helmward/helmward/internal/redact"
)

const password = "Correct-Horse-Battery"

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestFrom(t *testing.T) {
	for name, c := range map[string]struct {
		secrets       redact.Secrets
		message, want string
	}{
		"no secrets":                            {nil, "got " + password, "got " + password},
		"a message that holds none":             {redact.Secrets{password}, "timed out", "timed out"},
		"every occurrence":                      {redact.Secrets{password}, password + " or " + password, "*** or ***"},
		"the seven characters that YAML quotes": {redact.Secrets{password}, "cannot unmarshal `Correct...`", "cannot unmarshal `***...`"},
		"six characters are a coincidence":      {redact.Secrets{password}, "not correc.", "not correc."},
		"after upper":                           {redact.Secrets{password}, "got " + strings.ToUpper(password), "got ***"},
		"after b64enc":                          {redact.Secrets{password}, "got " + encoded(password), "got ***"},
		"after quote":                           {redact.Secrets{"a\"b\\c\nd"}, "got " + strconv.Quote("a\"b\\c\nd"), `got "***"`},
		"after urlquery":                        {redact.Secrets{"p@ss w/rd"}, "db://a:p%40ss+w%2Frd@ or p%40ss%20w%2Frd", "db://a:***@ or ***"},
		"after toJson":                          {redact.Secrets{"a&b<c>d"}, `got "a\u0026b\u003cc\u003ed"`, `got "***"`},
		"one line of many":                      {redact.Secrets{"first line\nsecond line\n"}, "at [second line]", "at [***]"},
		"two that overlap are one mask":         {redact.Secrets{"abcdefgh", "efghijkl"}, "(abcdefghijkl)", "(***)"},
		"a short one as a word":                 {redact.Secrets{"s3cr"}, `value "s3cr" is bad`, `value "***" is bad`},
		"a short one as the whole message":      {redact.Secrets{"s3cr"}, "s3cr", "***"},
		"a short one without its line break":    {redact.Secrets{"s3cr\n"}, "got s3cr.", "got ***."},
		"a short one in typographic quotes":     {redact.Secrets{"s3cr"}, "got “s3cr”", "got “***”"},
		"a short one inside a word stays":       {redact.Secrets{"port"}, "imported porté", "imported porté"},
		"masking a tiny one would tell it":      {redact.Secrets{"1", "on", ""}, "1 pod on 1 node", "1 pod on 1 node"},
		"white space is no secret":              {redact.Secrets{"    "}, "a b", "a b"},
		"half a character is not left behind":   {redact.Secrets{"abcdefé"}, "abcdefè!", "***!"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := c.secrets.From(c.message); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAFilterLeavesReferencesToObjects(t *testing.T) {
	filter := redact.Filter{Secrets: redact.Secrets{"postgresql", "stateful", "shop", password}}
	filter.Names.Add([]string{"StatefulSet", "statefulsets"}, "apps", "shop", "postgresql", "db-postgresql", password)
	filter.Names.AddChart("postgresql")
	for message, want := range map[string]string{
		"https://host/" + password + "/templates/a.yaml":           "https://host/***/templates/a.yaml",
		"waiting for StatefulSet shop/db-postgresql: 0 of 1":       "",
		`statefulsets.apps "postgresql" is forbidden`:              "",
		`in the namespace "shop"`:                                  "",
		"error at (postgresql/templates/primary/statefulset.yaml)": "",
		`the password "postgresql" is too short`:                   `the password "***" is too short`,
		`StatefulSet shop/db-postgresql: bad value "postgresql"`:   `StatefulSet shop/db-postgresql: bad value "***"`,
		`StatefulSet shop/db-postgresql "postgresql-2"`:            `StatefulSet shop/db-postgresql "***-2"`,
		"StatefulSet shop/" + password:                             "StatefulSet shop/***",
	} {
		if got := filter.From(message); got != cmp.Or(want, message) {
			t.Errorf("%s became %s", message, got)
		}
	}
}

// Charts encode texts such as user:password, and base64 spells the password differently at each of three offsets.
func TestFromFindsASecretInsideLongerBase64(t *testing.T) {
	for _, user := range []string{"ab:", "abc:", "abcd:"} {
		message := encoded(user + password + "@db")
		middle := message[12:24]
		if got := (redact.Secrets{password}).From(message); strings.Contains(got, middle) {
			t.Errorf("after %q the password is still in %q", user, got)
		}
	}
}

// The texts are indexed if they are shorter than the secrets, and else the secrets are.
func FuzzTheShorterSideIsIndexed(f *testing.F) {
	f.Add("hunter2 & co", "url: db://me:hunter2+%26+co@host, pin: abc")
	f.Add("abc", "abc abcd YWJj")
	f.Fuzz(func(t *testing.T, secret, text string) {
		// Secrets of two characters are ignored, and so is a second text here.
		ofTexts := append(slices.Repeat(redact.Secrets{"--"}, len(text)+1), secret).Find([]string{text})[0]
		ofSecrets := redact.Secrets{secret}.Find([]string{text, strings.Repeat(" ", 3*len(secret))})[0]
		if !slices.Equal(ofTexts, ofSecrets) {
			t.Errorf("got %v and %v", ofTexts, ofSecrets)
		}
	})
}
