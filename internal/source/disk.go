package source

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-logr/logr"

	"github.com/helmward/helmward/internal/lru"
)

// partial begins the name of a file that is being written, or was when a process was killed.
const partial = "partial-"

// disk keeps files across restarts, up to a budget. Losing any of them only costs a fetch.
type disk struct {
	dir   string
	files *lru.Cache[string, struct{}]
	log   logr.Logger
}

func openDisk(ctx context.Context, cacheDir string, budget int64) (*disk, error) {
	d := &disk{dir: filepath.Join(cacheDir, "files"), log: logr.FromContextOrDiscard(ctx)}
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
		if strings.HasPrefix(entry.Name(), partial) {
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

// touch marks a file as used, and tells whether it is still there.
func (d *disk) touch(key string) bool {
	_, ok := d.files.Get(key)
	return ok
}

// read returns nil if there is no such file.
func (d *disk) read(key string) []byte {
	if !d.touch(key) {
		return nil
	}
	content, err := os.ReadFile(filepath.Join(d.dir, key)) //nolint:gosec // Keys are hashes.
	if err != nil {
		return nil
	}
	return content
}

// has marks a file as used, and looks for it in the folder too.
func (d *disk) has(key string) bool {
	_, err := os.Stat(filepath.Join(d.dir, key))
	return err == nil && d.touch(key)
}

// open returns nil if there is no such file. An open file stays readable when it is dropped.
func (d *disk) open(key string) *os.File {
	if !d.touch(key) {
		return nil
	}
	file, _ := os.Open(filepath.Join(d.dir, key)) //nolint:gosec // Keys are hashes.
	return file
}

// remove leaves an entry of little weight, which goes as any other that is not used.
func (d *disk) remove(key string) {
	if os.Remove(filepath.Join(d.dir, key)) == nil {
		d.files.Put(key, struct{}{}, cellWeight)
	}
}

func (d *disk) write(key string, content []byte) {
	d.store(key, func(file *os.File) error {
		_, err := file.Write(content)
		return err
	})
}

// store is fill for a file that nothing depends on.
func (d *disk) store(key string, produce func(*os.File) error) {
	if err := d.fill(key, produce); err != nil {
		d.log.Error(err, "Cannot write to the cache folder; what was fetched will be fetched again")
	}
}

// fill replaces a file with what produce writes, unless that fails.
func (d *disk) fill(key string, produce func(*os.File) error) error {
	return d.scratch(func(file *os.File) error {
		if err := produce(file); err != nil {
			return err
		}
		info, err := file.Stat()
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		if err := os.Rename(file.Name(), filepath.Join(d.dir, key)); err != nil {
			return err
		}
		d.files.Put(key, struct{}{}, info.Size())
		return nil
	})
}

// scratch lends an empty file.
func (d *disk) scratch(use func(*os.File) error) error {
	file, err := d.create()
	if err != nil {
		return err
	}
	defer discard(file)
	return use(file)
}

func (d *disk) create() (*os.File, error) {
	if err := os.MkdirAll(d.dir, 0o700); err != nil {
		return nil, err
	}
	return os.CreateTemp(d.dir, partial)
}

func discard(file *os.File) {
	_, _ = file.Close(), os.Remove(file.Name())
}

// kept makes the values of a job outlast a restart, as JSON. Its fetch returns previous for a value that is unchanged.
func kept[T any](d *disk, j job[*T]) job[*T] {
	return keptBy(d, j, func(value *T, w io.Writer) error { return json.NewEncoder(w).Encode(value) })
}

// keptBy is kept for a value that has its own way to write its JSON.
func keptBy[T any](d *disk, j job[*T], encode func(*T, io.Writer) error) job[*T] {
	fetch := j.fetch
	j.restore = func() (*T, bool) {
		var stored *T
		if err := json.Unmarshal(d.read(j.key), &stored); err != nil {
			return nil, false
		}
		return stored, stored != nil
	}
	j.fetch = func(ctx context.Context, previous *T) (*T, *Error) {
		fetched, err := fetch(ctx, previous)
		// A value that never changes would otherwise be the first file to go, and be missed in the next outage.
		if err == nil && (fetched != previous || !d.touch(j.key)) {
			d.store(j.key, func(file *os.File) error { return encode(fetched, file) })
		}
		return fetched, err
	}
	return j
}
