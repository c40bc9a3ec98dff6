package pack

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"

	"github.com/helmward/helmward/internal/lru"
)

const (
	// longestChain is the most deltas that Git stacks on one object.
	longestChain = 4095
	recentBudget = 16 << 20
)

// ErrNoObject says that an object is not in a pack.
var ErrNoObject = errors.New("the pack lacks an object")

// reader reads single objects from a pack file. go-git's own reader and indexer hold whole files in memory, whatever
// their size, and a chart may share its repository with files that are larger than this process's memory limit.
type reader struct {
	scanner *packfile.Scanner
	find    func(plumbing.Hash) (offset int64, ok bool)
	// largest limits the size of an object, and of each delta and base that it is built from.
	largest int64
	recent  *lru.Cache[int64, unpacked]
}

type unpacked struct {
	kind    plumbing.ObjectType
	content []byte
}

func newReader(file io.ReadSeeker, largest int64, find func(plumbing.Hash) (int64, bool)) *reader {
	return &reader{
		scanner: packfile.NewScanner(file),
		find:    find,
		largest: largest,
		recent:  lru.New[int64, unpacked](recentBudget, nil),
	}
}

func (p *reader) at(ctx context.Context, offset int64, depth int) (unpacked, error) {
	if err := ctx.Err(); err != nil {
		return unpacked{}, err
	}
	if object, ok := p.recent.Get(offset); ok {
		return object, nil
	}
	header, err := p.scanner.SeekObjectHeader(offset)
	switch {
	case err != nil:
		return unpacked{}, err
	case header.Length > p.largest:
		return unpacked{}, ErrTooLarge
	case depth > longestChain:
		return unpacked{}, errors.New("a chain of deltas has no end")
	}
	object := unpacked{kind: header.Type}
	if header.Type.IsDelta() {
		object, err = p.patched(ctx, header, depth)
	} else {
		object.content, err = p.inflate(header)
	}
	if err == nil {
		p.recent.Put(offset, object, objectWeight+int64(len(object.content)))
	}
	return object, err
}

func (p *reader) patched(ctx context.Context, header *packfile.ObjectHeader, depth int) (unpacked, error) {
	baseOffset := header.OffsetReference
	if header.Type == plumbing.REFDeltaObject {
		var ok bool
		baseOffset, ok = p.find(header.Reference)
		if !ok {
			return unpacked{}, ErrNoObject
		}
	}
	// The base comes first, so that a long chain never holds more than one delta in memory.
	base, err := p.at(ctx, baseOffset, depth+1)
	if err != nil {
		return unpacked{}, err
	}
	if _, err := p.scanner.SeekObjectHeader(header.Offset); err != nil {
		return unpacked{}, err
	}
	delta, err := p.inflate(header)
	if err != nil {
		return unpacked{}, err
	}
	if size, ok := patchedSize(delta); !ok || size > p.largest {
		return unpacked{}, ErrTooLarge
	}
	content, err := packfile.PatchDelta(base.content, delta)
	return unpacked{kind: base.kind, content: content}, err
}

func (p *reader) inflate(header *packfile.ObjectHeader) ([]byte, error) {
	content := bytes.NewBuffer(make([]byte, 0, max(header.Length, 0)))
	_, _, err := p.scanner.NextObject(content)
	return content.Bytes(), err
}

// patchedSize reads the second of the two numbers that begin a delta: the sizes of its base and of its result.
func patchedSize(delta []byte) (int64, bool) {
	_, first := binary.Uvarint(delta)
	size, second := binary.Uvarint(delta[max(first, 0):])
	return int64(size), first > 0 && second > 0 && size < 1<<62 //nolint:gosec // The range is checked.
}
