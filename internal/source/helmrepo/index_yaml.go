package helmrepo

import (
	"bufio"
	"bytes"
	"context"
	"io"

	goyaml "go.yaml.in/yaml/v2"

	"github.com/helmward/helmward/internal/yamlsize"
)

const (
	// defaultPieceSize is about how much text the YAML library gets at a time.
	defaultPieceSize = 32 << 10
	longestLine      = 1 << 20
	// noEntries takes the place of the entries when the text before or after them is decoded.
	noEntries = "entries: {}\n"
	// unknown is an indentation that has not been seen yet.
	unknown = -1
)

// cutYAML decodes an index in pieces: the text before the entries, runs of one chart's versions, and the text after
// the entries. It returns false if the index has to be decoded whole, or if held is exceeded.
//
// The cuts are chosen by indentation, which can mislead only inside a quoted scalar or a flow collection. A cut through
// one of those, or between an alias and its anchor, leaves a piece that the library rejects. So a wrong cut is always
// noticed.
func cutYAML(ctx context.Context, content io.Reader, pieceSize int, held *tally) (*index, bool) {
	c := newCutter(pieceSize, held)
	lines := bufio.NewScanner(content)
	lines.Buffer(make([]byte, defaultPieceSize), longestLine)
	lines.Split(linesWithEnds)
	for lines.Scan() {
		if ctx.Err() != nil || hasUnusualBreak(lines.Bytes()) {
			return nil, false
		}
		if !c.take(newLine(lines.Bytes())) || int64(len(c.piece)) > pieceLimit.Bytes || held.exceeded() {
			return nil, false
		}
	}
	if lines.Err() != nil || c.parsed.Entries == nil {
		return nil, false
	}
	ok := c.endEntries() && decodes(c.piece, &c.parsed)
	// The text after the entries may have added more.
	*held = tally{}
	held.addIndex(&c.parsed)
	return &c.parsed, ok
}

// linesWithEnds is like bufio.ScanLines, but keeps the line endings.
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

// cutter collects lines into a piece, and decodes the piece whenever a chart ends or the piece is large enough.
// Its methods return false if the index cannot be read this way.
type cutter struct {
	parsed index
	held   *tally
	// take handles the next line. It is beforeEntries, inEntries or afterEntries.
	take      func(line) bool
	piece     []byte
	pieceSize int
	// entriesEnded is set once the last line of the entries has been read.
	entriesEnded bool
	chartIndent  int
	chart        chartText
}

// chartText is what is known of the chart that is being read.
type chartText struct {
	// heading is the length of "entries:" and the line with the chart's name, which begin each of its pieces. It is 0
	// if the name is not followed by a block sequence of versions, and then the whole chart is one piece.
	heading    int
	listIndent int
	entries    []entry
}

func newCutter(pieceSize int, held *tally) *cutter {
	c := &cutter{held: held, pieceSize: pieceSize, chartIndent: unknown}
	c.take = c.beforeEntries
	return c
}

func decodes(text []byte, into *index) bool {
	_, err := yamlsize.Check(text, pieceLimit)
	return err == nil && !isMalformed(goyaml.Unmarshal(text, into))
}

func (c *cutter) beforeEntries(l line) bool {
	if l.indent > 0 || l.bareKey() != "entries" {
		c.piece = append(c.piece, l.text...)
		// A %TAG directive applies to the whole document, but the later pieces would lack it.
		return !bytes.HasPrefix(l.text, []byte("%TAG"))
	}
	// This line may only look like the top-level key: it could be inside quotes or in a second document. It is the real
	// key if the library finds no entries without it, and finds them with it.
	if !decodes(c.piece, &c.parsed) || c.parsed.Entries != nil {
		return false
	}
	if !decodes(append(c.piece, noEntries...), &c.parsed) || c.parsed.Entries == nil {
		return false
	}
	c.piece = c.piece[:0]
	c.take = c.inEntries
	return true
}

func (c *cutter) inEntries(l line) bool {
	beginsChart := c.chartIndent == unknown || (l.indent == c.chartIndent && !l.isItem())
	atListIndent := c.chart.listIndent == unknown || l.indent == c.chart.listIndent
	switch {
	case l.isBlank():
	case l.indent == 0:
		return c.endEntries() && c.take(l)
	case beginsChart:
		return c.beginChart(l)
	case c.chart.heading > 0 && l.isItem() && atListIndent:
		return c.beginVersion(l)
	case c.chart.listIndent == unknown:
		c.chart.heading = 0
	}
	c.piece = append(c.piece, l.text...)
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
	c.piece = append(c.piece[:0], "entries:\n"...)
	c.piece = append(c.piece, l.text...)
	c.chartIndent = l.indent
	c.chart = chartText{listIndent: unknown}
	if l.bareKey() != "" {
		c.chart.heading = len(c.piece)
	}
	return true
}

func (c *cutter) beginVersion(l line) bool {
	hasVersions := c.chart.listIndent != unknown
	if hasVersions && len(c.piece) >= c.pieceSize {
		if !c.cut() {
			return false
		}
		c.piece = c.piece[:c.chart.heading]
	}
	c.chart.listIndent = l.indent
	c.piece = append(c.piece, l.text...)
	return true
}

func (c *cutter) endEntries() bool {
	if c.entriesEnded {
		return true
	}
	ok := c.chartIndent != unknown && c.cut()
	c.piece = append(c.piece[:0], noEntries...)
	c.take = c.afterEntries
	c.entriesEnded = true
	return ok
}

// cut decodes the piece, and adds its versions to those of the chart.
func (c *cutter) cut() bool {
	if c.chartIndent == unknown {
		return true
	}
	var part index
	if !decodes(c.piece, &part) || len(part.Entries) != 1 {
		return false
	}
	for name, entries := range part.Entries {
		if len(c.chart.entries) == 0 {
			c.held.addChart(name)
		}
		c.held.addVersions(entries...)
		c.chart.entries = append(c.chart.entries, entries...)
		c.parsed.Entries[name] = c.chart.entries
	}
	return true
}
