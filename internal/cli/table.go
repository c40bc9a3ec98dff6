package cli

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"unicode"
)

// oneLine makes text from a cluster or a source safe for a terminal. White space becomes single spaces. What a terminal
// might act on, such as an escape or a change of the writing direction, becomes the replacement character.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.Join(strings.Fields(text), " "))
}

// table is rows whose cells are to be aligned. An empty row starts a new set of columns.
type table struct{ lines []string }

func (t *table) row(cells ...string) {
	t.branch("", cells...)
}

// branch adds a row that starts with the lines of a tree, whose spaces are kept.
func (t *table) branch(lines string, cells ...string) {
	for i := range cells {
		cells[i] = oneLine(cells[i])
	}
	t.lines = append(t.lines, lines+strings.Join(cells, "\t"))
}

func (t *table) String() string {
	var padded, text strings.Builder
	columns := tabwriter.NewWriter(&padded, 0, 0, 3, ' ', 0)
	// Writing to a Builder cannot fail.
	_, _ = fmt.Fprintln(columns, strings.Join(t.lines, "\n"))
	_ = columns.Flush()
	for line := range strings.Lines(padded.String()) {
		text.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return text.String()
}
