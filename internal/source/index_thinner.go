package source

import "slices"

// thinner leaves out of a piece the fields of a version that an entry has no use for. They are most of an index, and
// the library would spend most of its time on them. From a line that may begin anything that defies indentation,
// it leaves out nothing.
type thinner struct {
	sure        bool
	fieldIndent int
	// unused, unless 0, is where in the piece the current field begins, which is to be left out.
	unused int
}

// addFirst takes the line that has the version's dash.
func (t *thinner) addFirst(piece []byte, l line) []byte {
	field := l.afterDash()
	*t = thinner{sure: field.key() != nil, fieldIndent: field.indent}
	if !t.sure {
		return append(piece, l.text...)
	}
	// On a line of its own, the dash outlasts the first field.
	piece = append(append(piece, l.text[:l.indent]...), "-\n"...)
	start := len(piece)
	piece = t.add(piece, field)
	piece[start+l.indent] = ' '
	return piece
}

func (t *thinner) add(piece []byte, l line) []byte {
	switch {
	case !t.sure || l.isBlank():
	case l.indent > t.fieldIndent || l.indent == t.fieldIndent && l.isItem():
		t.sure = l.isClosed()
	case l.indent == t.fieldIndent && l.key() != nil:
		piece = t.endField(piece)
		if !slices.Contains(entryFields, string(l.key())) {
			t.unused = len(piece)
		}
		t.sure = l.isClosed()
	default:
		t.sure = false
	}
	return append(piece, l.text...)
}

func (t *thinner) endField(piece []byte) []byte {
	if t.sure && t.unused > 0 {
		piece = piece[:t.unused]
	}
	t.unused = 0
	return piece
}
