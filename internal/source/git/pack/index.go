package pack

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"math"
	"slices"
	"sort"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// objectWeight is added to the size of each object, so that the limits also bound a pack of empty objects.
const objectWeight = 512

// record is an entry of the index that follows a pack in its file. Records are sorted, and followed by their count.
type record struct {
	Hash   plumbing.Hash
	Offset int64
}

const (
	recordSize = 28
	countSize  = 8
)

// Limits bound the work on a pack. Sizes are in bytes.
type Limits struct {
	// Total limits the unpacked size of all objects together.
	Total int64
	// Object limits the size of one object. A larger object is an error only when it is read.
	Object int64
}

// Index checks that a pack is complete, is within the limits and contains the commit. It then writes an index of the
// objects to after, which must append to the same file. Open needs that index.
func Index(ctx context.Context, file io.ReaderAt, after io.Writer, commit string, limits Limits) error {
	whole := func() io.ReadSeeker { return io.NewSectionReader(file, 0, math.MaxInt64) }
	offsets, deltas, err := scan(ctx, packfile.NewScanner(whole()), limits.Total)
	if err != nil {
		return err
	}
	objects := newReader(whole(), limits.Object, func(hash plumbing.Hash) (int64, bool) {
		offset, ok := offsets[hash]
		return offset, ok
	})
	// A delta that names its base by hash may come before it.
	for len(deltas) > 0 {
		var waiting []int64
		for _, offset := range deltas {
			object, err := objects.at(ctx, offset, 0)
			switch {
			case errors.Is(err, ErrNoObject):
				waiting = append(waiting, offset)
			case err == nil:
				offsets[plumbing.ComputeHash(object.kind, object.content)] = offset
			case !errors.Is(err, ErrTooLarge):
				return err
			}
		}
		if len(waiting) == len(deltas) {
			break
		}
		deltas = waiting
	}
	if _, ok := offsets[plumbing.NewHash(commit)]; !ok {
		return ErrNoCommit
	}

	out := bufio.NewWriter(after)
	byHash := func(a, b plumbing.Hash) int { return bytes.Compare(a[:], b[:]) }
	for _, hash := range slices.SortedFunc(maps.Keys(offsets), byHash) {
		_ = binary.Write(out, binary.BigEndian, record{hash, offsets[hash]}) // Flush returns any error.
	}
	_ = binary.Write(out, binary.BigEndian, int64(len(offsets)))
	return out.Flush()
}

// scan streams every object to check its size. It returns the offsets of the objects that are stored whole, by hash,
// and the offsets of the deltas.
func scan(
	ctx context.Context, scanner *packfile.Scanner, budget int64,
) (offsets map[plumbing.Hash]int64, deltas []int64, err error) {
	_, count, err := scanner.Header()
	if err != nil {
		return nil, nil, err
	}
	take := func(size int64) bool {
		if size < 0 || size > budget {
			return false
		}
		budget -= size
		return true
	}
	offsets = map[plumbing.Hash]int64{}
	for range count {
		header, err := scanner.NextObjectHeader()
		if err := errors.Join(err, ctx.Err()); err != nil {
			return nil, nil, err
		}
		if !take(objectWeight) || !take(header.Length) {
			return nil, nil, ErrTooLarge
		}
		hasher, start := plumbing.NewHasher(header.Type, header.Length), &deltaStart{}
		if _, _, err := scanner.NextObject(io.MultiWriter(hasher, start)); err != nil {
			return nil, nil, err
		}
		if !header.Type.IsDelta() {
			offsets[hasher.Sum()] = header.Offset
			continue
		}
		if size, ok := patchedSize(*start); !ok || !take(size) {
			return nil, nil, ErrTooLarge
		}
		deltas = append(deltas, header.Offset)
	}
	_, err = scanner.Checksum()
	return offsets, deltas, err
}

// deltaStart is a writer that keeps only the first bytes of a delta, which are all that patchedSize needs.
type deltaStart []byte

func (s *deltaStart) Write(content []byte) (int, error) {
	*s = append(*s, content[:min(len(content), 2*binary.MaxVarintLen64-len(*s))]...)
	return len(content), nil
}

// openIndex returns a function that searches the index in the file without loading it, so that reading one chart costs
// the same in a repository of any size.
func openIndex(file io.ReaderAt, size int64) (find func(plumbing.Hash) (int64, bool), err error) {
	var count int64
	err = binary.Read(io.NewSectionReader(file, max(size-countSize, 0), countSize), binary.BigEndian, &count)
	if err != nil || count <= 0 || count > (size-countSize)/recordSize {
		return nil, ErrDamaged
	}
	first := size - countSize - count*recordSize
	return func(hash plumbing.Hash) (int64, bool) {
		read := func(i int) (r record) {
			section := io.NewSectionReader(file, first+int64(i)*recordSize, recordSize)
			_ = binary.Read(section, binary.BigEndian, &r) // After an error the record is empty, and matches nothing.
			return r
		}
		at, ok := sort.Find(int(count), func(i int) int {
			listed := read(i).Hash
			return bytes.Compare(hash[:], listed[:])
		})
		return read(at).Offset, ok
	}, nil
}
