package source

import (
	"bytes"
	"regexp"
	"strings"
)

// line is a line of YAML. Its methods go by looks alone, and know nothing of the lines around it.
type line struct {
	text   []byte
	indent int
	// content lacks the indentation, and any space at the end.
	content []byte
}

func newLine(text []byte) line {
	content := bytes.TrimLeft(text, " ")
	return line{text: text, indent: len(text) - len(content), content: bytes.TrimRight(content, " \t\r\n")}
}

// hidesLines finds the other line breaks of YAML, and a byte order mark, after which the library may skip a character.
func hidesLines(text []byte) bool {
	text = bytes.TrimSuffix(text, []byte("\r\n"))
	for _, mark := range []string{"\r", "\u0085", "\u2028", "\u2029", byteOrderMark} {
		if bytes.Contains(text, []byte(mark)) {
			return true
		}
	}
	return false
}

// isBlank is true of a comment too.
func (l line) isBlank() bool {
	return len(l.content) == 0 || l.content[0] == '#'
}

func (l line) isItem() bool {
	return string(l.content) == "-" || bytes.HasPrefix(l.content, []byte("- "))
}

func (l line) afterDash() line {
	content := bytes.TrimLeft(l.content[1:], " ")
	return line{text: l.text, indent: l.indent + len(l.content) - len(content), content: content}
}

// mayBeName is false of what could make the line more than a key: a merge, an anchor, a tag, flow style.
func (l line) mayBeName() bool {
	return strings.IndexByte(`-?:<&*!{[|>`+"\t", l.content[0]) < 0
}

var bareKeyPattern = regexp.MustCompile(`^(?:(\w[\w./+-]*)|"([\w./+-]+)"|'([\w./+-]+)'):(?: +#.*)?$`)

// bareKey returns the key of a line that leaves its value to the next ones, or nothing.
func (l line) bareKey() string {
	if match := bareKeyPattern.FindSubmatch(l.content); match != nil {
		return string(bytes.Join(match[1:], nil))
	}
	return ""
}

// key returns a key that is made of letters, or nil.
func (l line) key() []byte {
	key, value, found := bytes.Cut(l.content, []byte(":"))
	other := func(r rune) bool { return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') }
	if !found || len(key) == 0 || bytes.ContainsFunc(key, other) || len(value) > 0 && value[0] != ' ' {
		return nil
	}
	return key
}

// isClosed is true only of a line that sets no anchor and leaves no quote or bracket open.
func (l line) isClosed() bool {
	for l.isItem() {
		l = l.afterDash()
	}
	value := l.content
	if bytes.IndexByte(value, '\t') >= 0 {
		return false
	}
	if isPlain(value) {
		_, value, _ = bytes.Cut(value, []byte(": "))
		value = bytes.TrimLeft(value, " ")
	}
	return isPlain(value) || isSimplyQuoted(value) || string(value) == "[]" || string(value) == "{}"
}

func isPlain(value []byte) bool {
	return len(value) == 0 || strings.IndexByte(`"'[{&!?:`, value[0]) < 0
}

func isSimplyQuoted(value []byte) bool {
	quote, rest := value[0], value[1:]
	return (quote == '"' || quote == '\'') && len(rest) > 0 &&
		bytes.IndexByte(rest, quote) == len(rest)-1 && bytes.IndexByte(rest, '\\') < 0
}
