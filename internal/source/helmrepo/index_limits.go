package helmrepo

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/helmward/helmward/internal/source/failure"
	"github.com/helmward/helmward/internal/yamlsize"
)

const (
	// maxEntries bounds the charts and the versions of one index together.
	maxEntries = 500_000
	// maxKeptText bounds their names, versions, digests and URLs.
	maxKeptText = 100 << 20
)

var (
	// pieceLimit bounds what is decoded at a time: a piece, one value in JSON, or all of a small index.
	pieceLimit = yamlsize.Size{Bytes: 4 << 20, Nodes: 200_000}
	// wholeLimit bounds an index that cannot be read in pieces. One of 41 MB that Helm wrote has two million nodes.
	wholeLimit = yamlsize.Size{Bytes: 64 << 20, Nodes: 3_000_000}
)

// limitError says which limit an index is past. Its text follows the index's address in a message.
type limitError string

func (e limitError) Error() string { return string(e) }

var (
	errTooManyEntries = limitError(fmt.Sprintf(
		"lists more than %d charts and versions, or more than %s of names, digests and URLs; "+
			"its publisher must remove old versions or split it", maxEntries, failure.Size(maxKeptText)))
	errTooLargeWhole = limitError(fmt.Sprintf(
		"cannot be read in pieces, and with its aliases written out it is larger than %s or has more than %d keys and "+
			"values; its publisher must check its syntax, and write it as `helm repo index` does",
		failure.Size(wholeLimit.Bytes), wholeLimit.Nodes))
)

// tally counts what an index holds, so that reading can stop as soon as that is too much.
type tally struct {
	entries, text int64
}

func (t *tally) addChart(name string) {
	t.entries++
	t.text += int64(len(name))
}

func (t *tally) addVersions(entries ...entry) {
	// Every further URL costs at least the header of a string, even if it is empty.
	const perURL = 16
	for _, e := range entries {
		t.entries++
		t.text += int64(len(e.Version) + len(e.Digest))
		for _, url := range e.URLs {
			t.text += int64(perURL + len(url))
		}
	}
}

func (t *tally) addIndex(i *index) {
	t.text += int64(len(i.APIVersion))
	for name, entries := range i.Entries {
		t.addChart(name)
		t.addVersions(entries...)
	}
}

func (t *tally) exceeded() bool {
	return t.entries > maxEntries || t.text > maxKeptText
}

// readWithin returns all of an index, or errTooLargeWhole if that is past a limit.
func readWithin(from io.Reader, limit yamlsize.Size) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(from, limit.Bytes+1))
	if err != nil {
		return nil, err
	}
	_, err = yamlsize.Check(content, limit)
	switch {
	case errors.Is(err, yamlsize.ErrTooManyBytes) || errors.Is(err, yamlsize.ErrTooManyNodes):
		return nil, errTooLargeWhole
	case err != nil && !isJSON(content):
		return nil, explainMalformed(content, err)
	}
	return content, nil
}

// valueReader fails once a JSON decoder has read more for one value than a piece may have. The decoder buffers a whole
// value before it returns, so this is the only place where it can be stopped.
type valueReader struct {
	from io.Reader
	read yamlsize.Size
}

func (r *valueReader) Read(into []byte) (int, error) {
	if r.read.Bytes > pieceLimit.Bytes || r.read.Nodes > pieceLimit.Nodes {
		return 0, errTooLargeWhole
	}
	// Short reads keep the decoder from buffering the values that follow, which would then not be counted.
	count, err := r.from.Read(into[:min(len(into), defaultPieceSize)])
	r.read.Bytes += int64(count)
	r.read.Nodes += int64(bytes.Count(into[:count], []byte(",")))
	return count, err
}
