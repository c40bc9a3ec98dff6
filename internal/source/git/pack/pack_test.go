package pack

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// entry is an object as it lies in a pack. The content of a delta begins with the hash of its base.
type entry struct {
	kind    plumbing.ObjectType
	content string
}

func (e entry) hash() plumbing.Hash { return plumbing.ComputeHash(e.kind, []byte(e.content)) }

func (e entry) rawHash() string {
	hash := e.hash()
	return string(hash[:])
}

func delta(base entry, content string) entry {
	return entry{
		plumbing.REFDeltaObject,
		base.rawHash() + string(packfile.DiffDelta([]byte(base.content), []byte(content))),
	}
}

func packOf(entries ...entry) []byte {
	pack := bytes.NewBuffer(binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(entries))))
	for _, e := range entries {
		base, content := "", e.content
		if e.kind == plumbing.REFDeltaObject && len(content) >= sha1.Size {
			base, content = content[:sha1.Size], content[sha1.Size:]
		}
		pack.Write(
			binary.AppendUvarint([]byte{0x80 | byte(e.kind)<<4 | byte(len(content)&0xf)}, uint64(len(content)>>4)),
		)
		pack.WriteString(base)
		zipped, _ := zlib.NewWriterLevel(pack, zlib.HuffmanOnly)
		_, _ = zipped.Write([]byte(content))
		_ = zipped.Close()
	}
	sum := sha1.Sum(pack.Bytes())
	return append(pack.Bytes(), sum[:]...)
}

func treeOf(name, content string) string {
	return "100644 " + name + "\x00" + entry{plumbing.BlobObject, content}.rawHash()
}

// read packs a commit of this tree with the other entries, and reads it back as a chart.
func read(t *testing.T, limits Limits, tree string, others ...entry) (map[string][]byte, error) {
	root := entry{plumbing.TreeObject, tree}
	commit := entry{plumbing.CommitObject, "tree " + root.hash().String() + "\n\n"}
	pack := packOf(append([]entry{commit, root}, others...)...)
	file := bytes.NewBuffer(slices.Clone(pack))
	if err := Index(t.Context(), bytes.NewReader(pack), file, commit.hash().String(), limits); err != nil {
		return nil, err
	}
	checkout, err := Open(
		t.Context(),
		bytes.NewReader(file.Bytes()),
		int64(file.Len()),
		commit.hash().String(),
		limits.Object,
	)
	if err != nil {
		return nil, err
	}
	return checkout.ChartFiles(t.Context(), checkout.Root)
}

var (
	roomy = Limits{Total: 1 << 20, Object: 1 << 16}
	base  = entry{plumbing.BlobObject, strings.Repeat("0123456789", 100)}
)

func TestDeltasResolveInAnyOrder(t *testing.T) {
	middle := entry{plumbing.BlobObject, base.content + "a"}
	want := middle.content + "b"
	files, err := read(t, roomy, treeOf("Chart.yaml", want), delta(middle, want), delta(base, middle.content), base)
	if err != nil || string(files["Chart.yaml"]) != want {
		t.Errorf("got %q, %v", files, err)
	}
}

func TestLimits(t *testing.T) {
	large := strings.Repeat(base.content, 100)
	for name, c := range map[string]struct {
		limits Limits
		file   string
		others []entry
		want   error
	}{
		"a delta counts by its result": {
			Limits{Total: 1 << 16, Object: 1 << 20}, base.content, []entry{delta(base, large)}, ErrTooLarge,
		},
		"empty objects count": {
			Limits{Total: 1 << 16, Object: 1 << 20}, base.content,
			slices.Repeat([]entry{{kind: plumbing.BlobObject}}, 200), ErrTooLarge,
		},
		"a large object that is not read": {roomy, base.content, []entry{delta(base, large)}, nil},
		"one that is":                     {roomy, large, []entry{delta(base, large)}, ErrTooLarge},
		"a delta whose base is not at all": {
			roomy, base.content, []entry{delta(entry{plumbing.BlobObject, "gone"}, "a")}, nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := read(
				t,
				c.limits,
				treeOf("Chart.yaml", c.file),
				append(c.others, base)...); !errors.Is(
				err,
				c.want,
			) {
				t.Errorf("got %v, want %v", err, c.want)
			}
		})
	}
}

func TestFoldersThatRepeatEachOtherCountEachTime(t *testing.T) {
	// Each folder holds the next one twice, so 40 small objects stand for a trillion folders.
	others := []entry{base, {kind: plumbing.TreeObject}}
	for range 40 {
		next := others[len(others)-1].rawHash()
		others = append(others, entry{plumbing.TreeObject, "40000 a\x00" + next + "40000 b\x00" + next})
	}
	root := treeOf("Chart.yaml", base.content) + "40000 files\x00" + others[len(others)-1].rawHash()
	if _, err := read(t, roomy, root, others...); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestAFolderCountsAsItsDecodedListing(t *testing.T) {
	// The files are ignored, so only the listing of their folder is read.
	ignore := entry{plumbing.BlobObject, "files/\n"}
	for count, want := range map[int]error{100: nil, 1000: ErrTooLarge} {
		listing := entry{kind: plumbing.TreeObject}
		for i := range count {
			listing.content += treeOf(fmt.Sprintf("%04d", i), base.content)
		}
		root := treeOf(".helmignore", ignore.content) + treeOf("Chart.yaml", base.content) + "40000 files\x00" + listing.rawHash()
		if _, err := read(t, roomy, root, base, ignore, listing); !errors.Is(err, want) {
			t.Errorf("%d files: got %v, want %v", count, err, want)
		}
	}
}

func TestANameThatClimbsIsRefused(t *testing.T) {
	if _, err := read(t, roomy, treeOf("../a", base.content)+treeOf("Chart.yaml", base.content), base); err == nil {
		t.Error("it was read")
	}
}

// The pieces are fuzzed rather than the pack, whose checksum would stop nearly every input.
func FuzzPack(f *testing.F) {
	f.Add(treeOf("Chart.yaml", base.content+"a"), byte(plumbing.REFDeltaObject), delta(base, base.content+"a").content)
	f.Add(
		treeOf("Chart.yaml", base.content)+"120000 a\x00"+entry{plumbing.BlobObject, "a"}.rawHash(),
		byte(plumbing.BlobObject),
		"a",
	)
	f.Fuzz(func(t *testing.T, tree string, kind byte, content string) {
		files, err := read(t, roomy, tree, base, entry{plumbing.ObjectType(kind & 7), content})
		var size int64
		for _, file := range files {
			size += int64(len(file))
		}
		if err == nil && size > roomy.Object {
			t.Errorf("%d bytes were read", size)
		}
		_, _ = Open(t.Context(), strings.NewReader(content), int64(len(content)), base.hash().String(), roomy.Object)
	})
}
