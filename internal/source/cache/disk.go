package cache

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-logr/logr"

	"github.com/helmward/helmward/internal/lru"
	"github.com/helmward/helmward/internal/source/failure"
)

// TempPrefix begins the name of a file that is still being written, or that a killed process left behind.
const TempPrefix = "partial-"

// Disk keeps files across restarts, and removes the least recently used ones when it is over budget. Losing a file only
// costs a fetch. It is safe for concurrent use.
type Disk struct {
	dir   string
	files *lru.Cache[string, struct{}]
	log   logr.Logger
	// spooled bounds all spools together, and spooledInMemory that part of them which the folder did not take.
	spooled, spooledInMemory *Quota
	// unsealed has the keys of the files that were read although they have no seal, until they are written again.
	unsealed sync.Map
}

// OpenDisk opens or creates the cache folder, and removes any temporary files in it. budget is for the files that
// are kept, and spoolBudget for the downloads under way.
func OpenDisk(ctx context.Context, cacheDir string, budget, spoolBudget int64) (*Disk, error) {
	d := &Disk{
		dir:             filepath.Join(cacheDir, "files"),
		log:             logr.FromContextOrDiscard(ctx),
		spooled:         NewQuota(spoolBudget),
		spooledInMemory: NewQuota(maxSpooledInMemory),
	}
	d.files = lru.New(budget, func(key string, _ struct{}) { _ = os.Remove(filepath.Join(d.dir, key)) })
	if err := os.MkdirAll(d.dir, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(d.dir)
	if err != nil {
		return nil, err
	}
	var found []fs.FileInfo
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), TempPrefix) {
			_ = os.Remove(filepath.Join(d.dir, entry.Name()))
		} else if info, err := entry.Info(); err == nil {
			found = append(found, info)
		}
	}
	slices.SortFunc(found, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, info := range found {
		d.files.Put(info.Name(), struct{}{}, info.Size())
	}
	return d, nil
}

// Touch marks a file as recently used, and reports whether the cache knows it. It does not look at the folder.
func (d *Disk) Touch(key string) bool {
	_, ok := d.files.Get(key)
	return ok
}

// Read returns the content of a file, or nil if there is no such file. A file that is damaged counts as none.
func (d *Disk) Read(key string) []byte {
	file := d.Open(key)
	if file == nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	content := make([]byte, file.Size)
	if _, err := io.ReadFull(file, content); err != nil {
		return nil
	}
	if file.sum == nil {
		d.unsealed.Store(key, true)
	} else if sum := sha256.Sum256(content); !bytes.Equal(sum[:], file.sum) {
		d.Remove(key)
		return nil
	}
	return content
}

// Has is like Touch, but also checks that the file is still in the folder.
func (d *Disk) Has(key string) bool {
	_, err := os.Stat(filepath.Join(d.dir, key))
	return err == nil && d.Touch(key)
}

// Open returns a file, or nil if there is none. An open file stays readable after it is evicted.
func (d *Disk) Open(key string) *File {
	if !d.Touch(key) {
		return nil
	}
	file, _ := openFile(filepath.Join(d.dir, key))
	return file
}

// Remove deletes a file. Its key stays in the LRU list with a small size, until it is evicted like any unused key.
func (d *Disk) Remove(key string) {
	if os.Remove(filepath.Join(d.dir, key)) == nil {
		d.files.Put(key, struct{}{}, EntryOverhead)
	}
}

// Write stores a file. An error is only logged, because the content can be fetched again.
func (d *Disk) Write(key string, content []byte) {
	d.fillOrLog(key, func(file *os.File) error {
		_, err := file.Write(content)
		return err
	})
}

// fillOrLog is like Fill, but only logs an error.
func (d *Disk) fillOrLog(key string, produce func(*os.File) error) {
	if err := d.Fill(key, produce); err != nil {
		d.log.Error(err, "Cannot write to the cache folder; what was fetched will be fetched again")
	}
}

// Fill atomically replaces a file with what produce writes. If produce fails, the old file stays.
func (d *Disk) Fill(key string, produce func(*os.File) error) error {
	return d.WithTempFile(func(file *os.File) error {
		if err := produce(file); err != nil {
			return err
		}
		size, err := seal(file)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		if err := os.Rename(file.Name(), filepath.Join(d.dir, key)); err != nil {
			return err
		}
		d.files.Put(key, struct{}{}, size)
		d.unsealed.Delete(key)
		return nil
	})
}

// WithTempFile calls use with an empty file in the cache folder, and removes the file afterwards.
func (d *Disk) WithTempFile(use func(*os.File) error) error {
	file, err := d.create()
	if err != nil {
		return err
	}
	defer discard(file)
	return use(file)
}

func (d *Disk) create() (*os.File, error) {
	if err := os.MkdirAll(d.dir, 0o700); err != nil {
		return nil, err
	}
	return os.CreateTemp(d.dir, TempPrefix)
}

func discard(file *os.File) {
	_ = file.Close()
	_ = os.Remove(file.Name())
}

// maxPersistedSize bounds a stored value, which is read whole. JSON's escapes can make it six times as large as it is
// in memory.
const maxPersistedSize = 256 << 20

type limitedWriter struct {
	to      io.Writer
	written int
}

func (w *limitedWriter) Write(content []byte) (int, error) {
	w.written += len(content)
	if w.written > maxPersistedSize {
		return 0, fmt.Errorf("a list is larger than %s as JSON", failure.Size(maxPersistedSize))
	}
	return w.to.Write(content)
}

// Persist returns a job that also stores its value on disk as JSON, and restores it after a restart. The job's Fetch
// should return previous itself when the value is unchanged, so that the file is not written again.
func Persist[T any](d *Disk, job Job[*T]) Job[*T] {
	return PersistWith(d, job, func(value *T, w io.Writer) error { return json.NewEncoder(w).Encode(value) })
}

// PersistWith is like Persist, for a value that has its own JSON encoder.
func PersistWith[T any](d *Disk, job Job[*T], encode func(*T, io.Writer) error) Job[*T] {
	fetch := job.Fetch
	job.Stored = func() bool { return d.Touch(job.Key) }
	job.Restore = func() (*T, bool) {
		var stored *T
		if err := json.Unmarshal(d.Read(job.Key), &stored); err != nil {
			return nil, false
		}
		return stored, stored != nil
	}
	job.Fetch = func(ctx context.Context, previous *T) (*T, *failure.Error) {
		if _, mayBeDamaged := d.unsealed.Load(job.Key); mayBeDamaged {
			// The source would only confirm its ETag or its digest, and the damage would stay.
			previous = nil
		}
		fetched, err := fetch(ctx, previous)
		// An unchanged file is touched. Otherwise it would be evicted first, and be missing in the next outage.
		if err == nil && (fetched != previous || !d.Touch(job.Key)) {
			d.fillOrLog(job.Key, func(file *os.File) error { return encode(fetched, &limitedWriter{to: file}) })
		}
		return fetched, err
	}
	return job
}
