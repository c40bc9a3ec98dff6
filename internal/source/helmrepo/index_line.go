package helmrepo

import (
	"bytes"
	"regexp"
	"strings"
)

// line is one line of YAML. Its methods look only at its text, and know nothing of the lines around it.
type line struct {
	text   []byte
	indent int
	// content is the text without its indentation and trailing white space.
	content []byte
}

func newLine(text []byte) line {
	content := bytes.TrimLeft(text, " ")
	return line{text: text, indent: len(text) - len(content), content: bytes.TrimRight(content, " \t\r\n")}
}

// hasUnusualBreak reports whether the YAML library might split this line differently than we do. That is so if it
// holds one of YAML's other line breaks, or a byte order mark, after which the library may skip a character.
func hasUnusualBreak(text []byte) bool {
	text = bytes.TrimSuffix(text, []byte("\r\n"))
	for _, mark := range []string{"\r", "\u0085", "\u2028", "\u2029", byteOrderMark} {
		if bytes.Contains(text, []byte(mark)) {
			return true
		}
	}
	return false
}

// isBlank reports whether the line is empty or only a comment.
func (l line) isBlank() bool {
	return len(l.content) == 0 || l.content[0] == '#'
}

// isItem reports whether the line begins an item of a block sequence.
func (l line) isItem() bool {
	return string(l.content) == "-" || bytes.HasPrefix(l.content, []byte("- "))
}

// mayBeName reports whether the line can be a plain chart name. It cannot if it begins with a merge key, an anchor,
// a tag or flow style.
func (l line) mayBeName() bool {
	return strings.IndexByte(`-?:<&*!{[|>`+"\t", l.content[0]) < 0
}

var bareKeyPattern = regexp.MustCompile(`^(?:(\w[\w./+-]*)|"([\w./+-]+)"|'([\w./+-]+)'):(?: +#.*)?$`)

// bareKey returns the key of a line such as "web:", whose value is on the following lines. For any other line it
// returns "".
func (l line) bareKey() string {
	if match := bareKeyPattern.FindSubmatch(l.content); match != nil {
		return string(bytes.Join(match[1:], nil))
	}
	return ""
}
