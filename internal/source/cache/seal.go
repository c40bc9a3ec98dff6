package cache

import (
	"bytes"
	"crypto/sha256"
	"io"
	"os"
)

// A file in the cache folder ends in a seal: this mark, and the SHA-256 of all that precedes it. Earlier versions of
// Helmward wrote files without one, which are still read.
const (
	sealMark = "\nhelmward-sha256:"
	sealSize = int64(len(sealMark) + sha256.Size)
)

// File is an open file of the cache folder.
type File struct {
	*os.File
	// Size is that of the content, without the seal.
	Size int64
	// sum is nil if the file has no seal.
	sum []byte
}

func openFile(path string) (*File, error) {
	opened, err := os.Open(path) //nolint:gosec // Keys are hashes.
	if err != nil {
		return nil, err
	}
	info, err := opened.Stat()
	if err != nil {
		_ = opened.Close()
		return nil, err
	}
	file, end := &File{File: opened, Size: info.Size()}, make([]byte, sealSize)
	// If the end cannot be read, it has no mark.
	_, _ = opened.ReadAt(end, file.Size-sealSize)
	if sum, isSealed := bytes.CutPrefix(end, []byte(sealMark)); isSealed {
		file.Size, file.sum = file.Size-sealSize, sum
	}
	return file, nil
}

// IsIntact reads the whole file, and reports whether it has a seal that matches its content.
func (f *File) IsIntact() bool {
	sum, err := sumOf(f.File, f.Size)
	return err == nil && bytes.Equal(sum, f.sum)
}

func sumOf(file io.ReaderAt, size int64) ([]byte, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, io.NewSectionReader(file, 0, size))
	return hash.Sum(nil), err
}

// seal appends the seal to a file that has just been written, and returns the new size.
func seal(file *os.File) (int64, error) {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return 0, err
	}
	sum, err := sumOf(file, size)
	if err != nil {
		return 0, err
	}
	_, err = file.Write(append([]byte(sealMark), sum...))
	return size + sealSize, err
}
