package source

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-logr/logr"

	"github.com/helmward/helmward/internal/lru"
)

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
		if info, err := entry.Info(); err == nil {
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

func (d *disk) write(key string, content []byte) {
	if err := d.replace(key, content); err != nil {
		d.log.Error(err, "Cannot write to the cache folder; what was fetched will be fetched again")
		return
	}
	d.files.Put(key, struct{}{}, int64(len(content)))
}

func (d *disk) replace(key string, content []byte) error {
	file, err := os.CreateTemp(d.dir, "partial-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.Write(content)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), filepath.Join(d.dir, key))
}
