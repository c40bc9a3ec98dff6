package values

import "bytes"

// Shape tells what a JSON text would take once it is decoded, which its length does not.
type Shape struct {
	// Nodes is about the number of its maps, lists and their members.
	Nodes int64
	// Depth is how deep its maps and lists nest.
	Depth int
}

// ShapeOf measures a JSON text without allocating. It does not check that the text is valid.
func ShapeOf(text []byte) (shape Shape) {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = endOfString(text, i)
		case ',':
			shape.Nodes++
		case '{', '[':
			shape.Nodes++
			depth++
			shape.Depth = max(shape.Depth, depth)
		case '}', ']':
			depth--
		}
	}
	return shape
}

// endOfString returns the position of the quote that closes the one at start, or the length of the text.
func endOfString(text []byte, start int) int {
	for at := start; ; {
		next := bytes.IndexByte(text[at+1:], '"')
		if next < 0 {
			return len(text)
		}
		at += 1 + next
		if backslashes := at - len(bytes.TrimRight(text[:at], `\`)); backslashes%2 == 0 {
			return at
		}
	}
}
