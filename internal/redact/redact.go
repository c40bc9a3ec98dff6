// Package redact removes the content of Secrets from messages that Helm, a chart or the API server wrote.
package redact

import (
	"encoding/base64"
	"strconv"
	"strings"
	"unicode"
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
		quoted := strconv.Quote(secret)
		for _, form := range []string{strings.TrimSpace(secret), quoted[1 : len(quoted)-1], base64.StdEncoding.EncodeToString([]byte(secret))} {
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
	inWord := func(i int) bool {
		return i >= 0 && i < len(message) && (unicode.IsLetter(rune(message[i])) || unicode.IsDigit(rune(message[i])))
	}
	for at := range len(message) {
		if len(word) >= shortest && strings.HasPrefix(message[at:], word) && !inWord(at-1) && !inWord(at+len(word)) {
			hide(hidden, at, len(word))
		}
	}
}

func hide(hidden []bool, at, length int) {
	for i := range length {
		hidden[at+i] = true
	}
}
