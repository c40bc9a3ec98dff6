package pack

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
)

const (
	maxRefs     = 500_000
	maxRefsSize = 64 << 20
)

// ErrTooManyRefs says that a repository's branches and tags would take too much memory.
var ErrTooManyRefs = fmt.Errorf(
	"has more than %d branches and tags, counting annotated tags twice, or their list is larger than %dMi",
	maxRefs, maxRefsSize>>20)

// CopyRefs copies the advertisement from a connection that stays open, and reads nothing after it.
func CopyRefs(into io.Writer, from io.Reader) error {
	lines, encoder := pktline.NewScanner(from), pktline.NewEncoder(into)
	for lines.Scan() {
		if len(lines.Bytes()) == 0 {
			return encoder.Flush()
		}
		if err := encoder.Encode(lines.Bytes()); err != nil {
			return err
		}
	}
	return lines.Err()
}

// withoutOtherRefs returns an advertisement without the refs that are neither branches nor tags. A host keeps some for
// every pull request, so they can be millions. A line that is malformed ends the result, for the decoder to judge.
func withoutOtherRefs(from io.Reader) (*bytes.Buffer, error) {
	var kept bytes.Buffer
	lines, encoder := pktline.NewScanner(from), pktline.NewEncoder(&kept)
	for count := 0; lines.Scan(); {
		if isOtherRef(lines.Bytes()) {
			continue
		}
		count++
		if count > maxRefs || kept.Len() > maxRefsSize {
			return nil, ErrTooManyRefs
		}
		if err := encoder.Encode(lines.Bytes()); err != nil {
			return nil, err
		}
	}
	if refusal, refused := errors.AsType[*pktline.ErrorLine](lines.Err()); refused {
		return nil, refusal
	}
	return &kept, nil
}

func isOtherRef(line []byte) bool {
	_, name, _ := bytes.Cut(line, []byte(" "))
	// The first line has the server's capabilities after a zero byte, whichever ref it names.
	isFirst := bytes.IndexByte(name, 0) >= 0
	isWanted := bytes.HasPrefix(name, []byte(branches)) || bytes.HasPrefix(name, []byte(TagPrefix))
	return bytes.HasPrefix(name, []byte("refs/")) && !isWanted && !isFirst
}
