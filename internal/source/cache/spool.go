package cache

import (
	"bytes"
	"io"
	"os"
)

// Spool buffers a download in a temporary file in the cache folder. Whatever cannot be written there is kept in memory,
// so that a full disk does not fail the fetch.
type Spool struct {
	file     *os.File
	fileSize int64
	rest     []byte
}

// NewSpool returns an empty Spool. The caller must call Discard.
func (d *Disk) NewSpool() *Spool {
	file, _ := d.create()
	return &Spool{file: file}
}

func (s *Spool) Write(content []byte) (int, error) {
	written := 0
	if s.file != nil && len(s.rest) == 0 {
		written, _ = s.file.Write(content)
		s.fileSize += int64(written)
	}
	s.rest = append(s.rest, content[written:]...)
	return len(content), nil
}

// Open returns a new reader of all that was written.
func (s *Spool) Open() io.Reader {
	return io.MultiReader(io.NewSectionReader(s.file, 0, s.fileSize), bytes.NewReader(s.rest))
}

// Discard removes the temporary file.
func (s *Spool) Discard() {
	if s.file != nil {
		discard(s.file)
	}
}
