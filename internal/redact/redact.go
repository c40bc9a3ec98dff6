// Package redact removes the content of Secrets from messages that Helm, a chart or the API server wrote.
package redact

import (
	"encoding/base64"
	"encoding/json"
	"iter"
	"net/url"
	"slices"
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

// Span is the bytes of a text from Start up to End.
type Span struct{ Start, End int }

// Filter masks secrets, except in references to objects.
type Filter struct {
	Secrets Secrets
	Names   Names
}

// From returns the message without the secrets or parts of them, in any case and in any of their forms.
func (s Secrets) From(message string) string {
	return Filter{Secrets: s}.From(message)
}

// From is like that of Secrets.
func (f Filter) From(message string) string {
	return f.FromEach([]string{message})[0]
}

// FromEach is like From for each of some messages, but goes through the secrets only once.
func (f Filter) FromEach(messages []string) []string {
	if len(f.Secrets) == 0 {
		return messages
	}
	shown := make([]string, len(messages))
	marks := f.Secrets.mark(messages)
	for i, message := range messages {
		hidden := marks[i]
		if slices.Contains(hidden, true) {
			for _, public := range f.Names.references(message) {
				clear(hidden[public.Start:public.End])
			}
		}
		var text strings.Builder
		end := 0
		for _, span := range spansOf(hidden) {
			text.WriteString(message[end:span.Start] + Mask)
			end = span.End
		}
		shown[i] = strings.ToValidUTF8(text.String()+message[end:], "")
	}
	return shown
}

// Find returns where each of some texts has the secrets or parts of them.
func (s Secrets) Find(texts []string) [][]Span {
	if len(s) == 0 {
		return nil
	}
	found := make([][]Span, len(texts))
	for i, hidden := range s.mark(texts) {
		found[i] = spansOf(hidden)
	}
	return found
}

// mark says of each byte of each text whether it is a part of a secret. Its time is linear in the texts and the secrets.
func (s Secrets) mark(texts []string) [][]bool {
	folded := make([]string, len(texts))
	for i, text := range texts {
		folded[i] = fold(text)
	}
	isSecret := s.partsIn(folded)
	hidden := make([][]bool, len(texts))
	for i, text := range folded {
		hidden[i] = make([]bool, len(text))
		for at, part := range parts(text) {
			if isSecret[part] {
				hide(hidden[i], at, len(part))
			}
		}
	}
	return hidden
}

// partsIn returns a set that has every part of a secret that the folded texts have. Either side may be long, and the set
// grows with the shorter.
func (s Secrets) partsIn(texts []string) map[string]bool {
	// A secret has several forms, so each of its bytes adds about so many times the parts that a byte of a text does.
	const secretWeight = 3
	byTexts := totalLength(texts) < secretWeight*totalLength(s)
	isSecret := map[string]bool{}
	if byTexts {
		for _, text := range texts {
			for _, part := range parts(text) {
				isSecret[part] = false
			}
		}
	}
	note := func(part string) {
		if _, occurs := isSecret[part]; occurs || !byTexts {
			isSecret[part] = true
		}
	}
	for _, secret := range s {
		if len(secret) < shortest {
			continue
		}
		for _, form := range forms(secret) {
			form = fold(form)
			note(form)
			for i := 0; i+window <= len(form); i++ {
				note(form[i : i+window])
			}
		}
	}
	return isSecret
}

func totalLength(texts []string) (length int) {
	for _, text := range texts {
		length += len(text)
	}
	return length
}

// parts yields, with its position, each part of a text that could be recognised as secret: every window, and every
// shorter part that is not inside a longer word.
func parts(text string) iter.Seq2[int, string] {
	inWord := func(r rune, _ int) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	return func(yield func(int, string) bool) {
		for at := range len(text) {
			if at+window <= len(text) && !yield(at, text[at:at+window]) {
				return
			}
			if inWord(utf8.DecodeLastRuneInString(text[:at])) {
				continue
			}
			for end := at + shortest; end < at+window && end <= len(text); end++ {
				if !inWord(utf8.DecodeRuneInString(text[end:])) && !yield(at, text[at:end]) {
					return
				}
			}
		}
	}
}

func spansOf(hidden []bool) (spans []Span) {
	for i, is := range hidden {
		switch {
		case !is:
		case i > 0 && hidden[i-1]:
			spans[len(spans)-1].End++
		default:
			spans = append(spans, Span{i, i + 1})
		}
	}
	return spans
}

// Error returns an error whose text is without the secrets. It wraps the original, so errors.Is and errors.As still
// work, but the text of what they find is not masked.
func (f Filter) Error(err error) error {
	if err == nil {
		return nil
	}
	return maskedError{text: f.From(err.Error()), cause: err}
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
	if escaped := url.QueryEscape(secret); escaped != secret {
		// Charts put passwords into the URLs of databases.
		spelled = append(spelled, escaped, strings.ReplaceAll(escaped, "+", "%20"))
	}
	if strings.ContainsAny(secret, "<>&") {
		// toJson writes these three by their numbers.
		encoded, _ := json.Marshal(secret)
		spelled = append(spelled, string(encoded[1:len(encoded)-1]))
	}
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

func hide(hidden []bool, at, length int) {
	for i := range length {
		hidden[at+i] = true
	}
}
