package cache

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"os"

	"github.com/helmward/helmward/internal/fair"
	"github.com/helmward/helmward/internal/source/failure"
)

// maxSpooledInMemory bounds what all spools together keep in memory when the cache folder takes no more.
const maxSpooledInMemory = 256 << 20

// Spool buffers a download in a temporary file in the cache folder. Whatever cannot be written there is kept in memory,
// so that a full disk does not fail the fetch.
type Spool struct {
	disk     *Disk
	tenant   string
	file     *os.File
	fileSize int64
	rest     []byte
	hash     hash.Hash
}

// NewSpool returns an empty Spool, which counts against the context's tenant. The caller must call Discard.
func (d *Disk) NewSpool(ctx context.Context) *Spool {
	file, _ := d.create()
	return &Spool{disk: d, tenant: fair.Tenant(ctx), file: file, hash: sha256.New()}
}

// Write fails with a *failure.Error if the downloads under way are too large together.
func (s *Spool) Write(content []byte) (int, error) {
	if !s.disk.spooled.Take(s.tenant, int64(len(content))) {
		return 0, failure.Newf(failure.Unreachable, failure.PartURL,
			"the downloads under way are together larger than %s; this one is tried again",
			failure.Size(s.disk.spooled.limit))
	}
	written := 0
	if s.file != nil && len(s.rest) == 0 {
		written, _ = s.file.Write(content)
		s.fileSize += int64(written)
	}
	unwritten := int64(len(content) - written)
	if unwritten > 0 && !s.disk.spooledInMemory.Take(s.tenant, unwritten) {
		s.disk.spooled.GiveBack(s.tenant, unwritten)
		return written, failure.Newf(failure.Unreachable, failure.PartURL,
			"the cache folder (--cache-dir) cannot be written, and the downloads under way are together larger than "+
				"the %s that is kept in memory; make room there", failure.Size(maxSpooledInMemory))
	}
	s.rest = append(s.rest, content[written:]...)
	return s.hash.Write(content)
}

// Size returns how many bytes were written.
func (s *Spool) Size() int64 {
	return s.fileSize + int64(len(s.rest))
}

// Checksum returns the SHA-256 of all that was written, in hexadecimal.
func (s *Spool) Checksum() string {
	return hex.EncodeToString(s.hash.Sum(nil))
}

// Open returns a new reader of all that was written.
func (s *Spool) Open() io.Reader {
	return io.MultiReader(io.NewSectionReader(s.file, 0, s.fileSize), bytes.NewReader(s.rest))
}

// Bytes reads all that was written into memory. The caller should hold a slot to parse.
func (s *Spool) Bytes() ([]byte, error) {
	content := make([]byte, s.Size())
	_, err := io.ReadFull(s.Open(), content)
	return content, err
}

// Discard removes the temporary file.
func (s *Spool) Discard() {
	s.disk.spooled.GiveBack(s.tenant, s.Size())
	s.disk.spooledInMemory.GiveBack(s.tenant, int64(len(s.rest)))
	if s.file != nil {
		discard(s.file)
	}
}
