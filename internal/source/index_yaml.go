package source

import (
	"bufio"
	"bytes"
	"context"
	"io"

	goyaml "go.yaml.in/yaml/v2"
)

const (
	pieceSize   = 32 << 10
	longestLine = 1 << 20
	// noEntries stands for the entries when the text before or after them is decoded.
	noEntries = "entries: {}\n"
	unknown   = -1
)

// cutYAML hands the YAML library an index in pieces: what precedes the entries, runs of one chart's versions, and what
// follows. It cuts by indentation, which only a quoted scalar or a flow collection can defy. A cut through either
// leaves a piece that the library refuses, as it does one with an alias whose anchor is in another.
func cutYAML(ctx context.Context, content io.Reader) (*index, bool) {
	c := &cutter{chartIndent: unknown}
	c.take = c.beforeEntries
	lines := bufio.NewScanner(content)
	lines.Buffer(make([]byte, pieceSize), longestLine)
	lines.Split(linesWithEnds)
	for lines.Scan() {
		if ctx.Err() != nil || hidesLines(lines.Bytes()) || !c.take(newLine(lines.Bytes())) {
			return nil, false
		}
	}
	return &c.parsed, lines.Err() == nil && c.parsed.Entries != nil && c.endEntries() && decodes(c.piece, &c.parsed)
}

func linesWithEnds(data []byte, atEOF bool) (int, []byte, error) {
	end := bytes.IndexByte(data, '\n') + 1
	if end == 0 && atEOF {
		end = len(data)
	}
	if end == 0 {
		return 0, nil, nil
	}
	return end, data[:end], nil
}

type cutter struct {
	parsed index
	take   func(line) bool
	piece  []byte
	// ended is set once the entries are behind.
	ended       bool
	chartIndent int
	chart       chartText
	thinner
}

// chartText is what is known of the chart that is being read.
type chartText struct {
	// heading is the length of the lines that begin each piece, up to the chart's name. It is 0 if they do not tell
	// that a list of versions may follow, and then the chart is one piece.
	heading    int
	listIndent int
	entries    []entry
}

func decodes(text []byte, into *index) bool {
	return !broken(goyaml.Unmarshal(text, into))
}

func (c *cutter) beforeEntries(l line) bool {
	if l.indent > 0 || l.bareKey() != "entries" {
		c.piece = append(c.piece, l.text...)
		// The directive would not reach the other pieces.
		return !bytes.HasPrefix(l.text, []byte("%TAG"))
	}
	// The library tells whether a key in this place is one of the document's own.
	ok := decodes(c.piece, &c.parsed) && c.parsed.Entries == nil &&
		decodes(append(c.piece, noEntries...), &c.parsed) && c.parsed.Entries != nil
	c.piece, c.take = c.piece[:0], c.amidEntries
	return ok
}

func (c *cutter) amidEntries(l line) bool {
	switch {
	case l.isBlank():
	case l.indent == 0:
		return c.endEntries() && c.take(l)
	case c.chartIndent == unknown || l.indent == c.chartIndent && !l.isItem():
		return c.beginChart(l)
	case c.chart.heading > 0 && l.isItem() && (c.chart.listIndent == unknown || l.indent == c.chart.listIndent):
		return c.beginVersion(l)
	case c.chart.listIndent == unknown:
		c.chart.heading = 0
	}
	c.piece = c.add(c.piece, l)
	return true
}

func (c *cutter) afterEntries(l line) bool {
	c.piece = append(c.piece, l.text...)
	return true
}

func (c *cutter) beginChart(l line) bool {
	if !l.mayBeName() || !c.cut() {
		return false
	}
	c.piece = append(append(c.piece[:0], "entries:\n"...), l.text...)
	c.chartIndent, c.chart, c.thinner = l.indent, chartText{listIndent: unknown}, thinner{}
	if l.bareKey() != "" {
		c.chart.heading = len(c.piece)
	}
	return true
}

func (c *cutter) beginVersion(l line) bool {
	c.piece = c.endField(c.piece)
	// The thinner can go on only once the library has shown that what came before is complete.
	if c.chart.listIndent != unknown && (!c.sure || len(c.piece) >= pieceSize) {
		if !c.cut() {
			return false
		}
		c.piece = c.piece[:c.chart.heading]
	}
	c.chart.listIndent = l.indent
	c.piece = c.addFirst(c.piece, l)
	return true
}

func (c *cutter) endEntries() bool {
	if c.ended {
		return true
	}
	ok := c.chartIndent != unknown && c.cut()
	c.piece, c.take, c.ended = append(c.piece[:0], noEntries...), c.afterEntries, true
	return ok
}

// cut decodes the piece, and adds its versions to those of the chart.
func (c *cutter) cut() bool {
	if c.chartIndent == unknown {
		return true
	}
	var part index
	if c.piece = c.endField(c.piece); !decodes(c.piece, &part) || len(part.Entries) != 1 {
		return false
	}
	for name, entries := range part.Entries {
		c.chart.entries = append(c.chart.entries, entries...)
		c.parsed.Entries[name] = c.chart.entries
	}
	return true
}
