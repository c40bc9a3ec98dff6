package source

import (
	"bytes"
	"io"
	"os"
)

// spool holds a download in the cache folder. What the folder does not take stays in memory, so that a full disk
// fails no fetch.
type spool struct {
	file  *os.File
	filed int64
	rest  []byte
}

func (d *disk) spool() *spool {
	file, _ := d.create()
	return &spool{file: file}
}

func (s *spool) Write(content []byte) (int, error) {
	written := 0
	if s.file != nil && len(s.rest) == 0 {
		written, _ = s.file.Write(content)
		s.filed += int64(written)
	}
	s.rest = append(s.rest, content[written:]...)
	return len(content), nil
}

// open reads all that was written.
func (s *spool) open() io.Reader {
	return io.MultiReader(io.NewSectionReader(s.file, 0, s.filed), bytes.NewReader(s.rest))
}

func (s *spool) discard() {
	if s.file != nil {
		discard(s.file)
	}
}
