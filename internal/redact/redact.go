// Package redact removes the content of Secrets from messages that Helm, a chart or the API server wrote.
package redact

import (
	"encoding/base64"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Mask stands where secret text was.
const Mask = "***"

const (
	// window is the shortest part of a secret that is recognised. YAML errors quote seven characters of a value.
	window = 7
	// shortest is the shortest whole secret that is recognised. Masking every "1" or "on" would only say what it is.
	shortest = 3
)

// Secrets are texts that must not be shown.
type Secrets []string

// From returns the message without the secrets or parts of them, whether plain, quoted, in base64 or in another case.
func (s Secrets) From(message string) string {
	if len(s) == 0 {
		return message
	}
	folded := fold(message)
	// Messages are short and secrets may be long, so the message is what gets indexed.
	places := map[string][]int{}
	for i := 0; i+window <= len(folded); i++ {
		places[folded[i:i+window]] = append(places[folded[i:i+window]], i)
	}
	hidden := make([]bool, len(message))
	for _, secret := range s {
		if len(secret) < shortest {
			continue
		}
		for _, form := range forms(secret) {
			if form = fold(form); len(form) < window {
				hideWord(hidden, folded, form)
			}
			for i := 0; i+window <= len(form); i++ {
				for _, at := range places[form[i:i+window]] {
					hide(hidden, at, window)
				}
				delete(places, form[i:i+window])
			}
		}
	}
	var shown strings.Builder
	for i := range len(message) {
		if !hidden[i] {
			shown.WriteByte(message[i])
		} else if i == 0 || !hidden[i-1] {
			shown.WriteString(Mask)
		}
	}
	return strings.ToValidUTF8(shown.String(), "")
}

// Error returns an error whose text is without the secrets. It wraps the original, so errors.Is and errors.As still
// work, but the text of what they find is not masked.
func (s Secrets) Error(err error) error {
	if err == nil {
		return nil
	}
	return maskedError{text: s.From(err.Error()), cause: err}
}

type maskedError struct {
	text  string
	cause error
}

func (e maskedError) Error() string { return e.text }
func (e maskedError) Unwrap() error { return e.cause }

// forms returns the ways in which a secret may be spelled.
func forms(secret string) []string {
	quoted := strconv.Quote(secret)
	spelled := []string{strings.TrimSpace(secret), quoted[1 : len(quoted)-1], base64.StdEncoding.EncodeToString([]byte(secret))}
	// Inside a longer text, such as user:password, base64 may start its groups of three at another byte.
	for skipped := 1; skipped < 3 && len(secret) >= window; skipped++ {
		spelled = append(spelled, base64.StdEncoding.EncodeToString([]byte(secret[skipped:])))
	}
	return spelled
}

// fold lowers ASCII letters only, so that positions stay the same.
func fold(text string) string {
	folded := []byte(text)
	for i, b := range folded {
		if 'A' <= b && b <= 'Z' {
			folded[i] += 'a' - 'A'
		}
	}
	return string(folded)
}

// hideWord hides a short secret wherever it is not a part of a longer word.
func hideWord(hidden []bool, message, word string) {
	inWord := func(r rune, _ int) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	for at := range len(message) {
		after, found := strings.CutPrefix(message[at:], word)
		if found && len(word) >= shortest && !inWord(utf8.DecodeLastRuneInString(message[:at])) && !inWord(utf8.DecodeRuneInString(after)) {
			hide(hidden, at, len(word))
		}
	}
}

func hide(hidden []bool, at, length int) {
	for i := range length {
		hidden[at+i] = true
	}
}
