package pack

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/helmward/helmward/internal/suggest"
)

// maxLinks is how many symbolic links one path may lead through, as on Linux.
const maxLinks = 40

// treeGrowth is about how many times its own size the listing of a folder takes once it is decoded.
const treeGrowth = 5

var (
	// ErrDamaged says that a pack file has changed since Index completed it.
	ErrDamaged = errors.New("the stored commit is damaged")
	// ErrOutside says that a path leaves the repository.
	ErrOutside = errors.New("leaves the repository")
	// ErrNotFound says that a path names no folder.
	ErrNotFound = errors.New("there is no")
)

// Checkout is the files of one commit. It is not safe for concurrent use.
type Checkout struct {
	Root *Folder
	// Budget is how many more bytes may be read. Reading more fails with ErrTooLarge.
	Budget  int64
	objects *reader
	trees   map[plumbing.Hash]map[string]object.TreeEntry
	// ignoreEffort is what has been spent of maxIgnoreEffort.
	ignoreEffort int64
}

// Folder is a folder of a Checkout.
type Folder struct {
	// Path is the path from the root, with all symbolic links resolved.
	Path    string
	parent  *Folder
	entries map[string]object.TreeEntry
}

// Open reads a commit from a file that Index has completed.
func Open(ctx context.Context, file io.ReaderAt, size int64, commit string, budget int64) (*Checkout, error) {
	c, err := newCheckout(file, size, budget)
	if err != nil {
		return nil, err
	}
	if _, ok := c.objects.find(plumbing.NewHash(commit)); !ok {
		return nil, ErrDamaged
	}
	found, err := c.read(ctx, plumbing.NewHash(commit))
	if err != nil {
		return nil, err
	}
	var parsed object.Commit
	if parsed.Decode(found.encoded()) != nil {
		return nil, ErrNoCommit
	}
	c.Root, err = c.enter(ctx, nil, object.TreeEntry{Name: ".", Hash: parsed.TreeHash})
	return c, err
}

// ReadObject returns one object of at most limit bytes from a file that Index has completed.
func ReadObject(ctx context.Context, file io.ReaderAt, size int64, name string, limit int64) ([]byte, error) {
	c, err := newCheckout(file, size, limit)
	if err != nil {
		return nil, err
	}
	if _, ok := c.objects.find(plumbing.NewHash(name)); !ok {
		return nil, ErrNoObject
	}
	found, err := c.read(ctx, plumbing.NewHash(name))
	return found.content, err
}

// newCheckout returns one that has no Root yet.
func newCheckout(file io.ReaderAt, size, budget int64) (*Checkout, error) {
	find, err := openIndex(file, size)
	return &Checkout{
		Budget: budget, objects: newReader(io.NewSectionReader(file, 0, size), budget, find),
		trees: map[plumbing.Hash]map[string]object.TreeEntry{},
	}, err
}

func (u unpacked) encoded() plumbing.EncodedObject {
	encoded := &plumbing.MemoryObject{}
	encoded.SetType(u.kind)
	_, _ = encoded.Write(u.content) // Writing to memory cannot fail.
	return encoded
}

func (c *Checkout) spend(size int) error {
	c.Budget -= int64(size)
	if c.Budget < 0 {
		return ErrTooLarge
	}
	return nil
}

func (c *Checkout) read(ctx context.Context, hash plumbing.Hash) (unpacked, error) {
	offset, ok := c.objects.find(hash)
	if !ok {
		// Index leaves out a delta that is too large to apply.
		return unpacked{}, ErrTooLarge
	}
	found, err := c.objects.at(ctx, offset, 0)
	switch {
	case errors.Is(err, ErrTooLarge) || (err != nil && ctx.Err() != nil):
		return found, err
	case err != nil || plumbing.ComputeHash(found.kind, found.content) != hash:
		return found, ErrDamaged
	}
	return found, c.spend(len(found.content))
}

func (c *Checkout) enter(ctx context.Context, parent *Folder, entry object.TreeEntry) (*Folder, error) {
	folder := &Folder{Path: entry.Name, parent: parent, entries: c.trees[entry.Hash]}
	if parent != nil {
		folder.Path = path.Join(parent.Path, entry.Name)
	}
	if folder.entries == nil {
		found, err := c.read(ctx, entry.Hash)
		if err != nil {
			return nil, err
		}
		if err := c.spend(treeGrowth * len(found.content)); err != nil {
			return nil, err
		}
		var tree object.Tree
		if err := tree.Decode(found.encoded()); err != nil {
			return nil, fmt.Errorf("reading the folder %s: %w", folder.Path, err)
		}
		folder.entries = map[string]object.TreeEntry{}
		for _, inside := range tree.Entries {
			if inside.Name == "." || inside.Name == ".." || strings.Contains(inside.Name, "/") {
				return nil, fmt.Errorf("the folder %s has an entry named %q, which Git does not allow",
					folder.Path, inside.Name)
			}
			folder.entries[inside.Name] = inside
		}
		c.trees[entry.Hash] = folder.entries
	}
	return folder, c.spend(len(folder.Path))
}

// target is where a path ends: at a folder, or else at a file.
type target struct {
	folder *Folder
	file   plumbing.Hash
}

// Folder follows a relative path as a file system would.
func (c *Checkout) Folder(ctx context.Context, from *Folder, name string) (*Folder, error) {
	found, err := c.follow(ctx, from, name, new(int))
	if err == nil && found.folder == nil {
		err = fmt.Errorf("%w folder %s, as that is a file", ErrNotFound, path.Join(from.Path, name))
	}
	return found.folder, err
}

func (c *Checkout) follow(ctx context.Context, from *Folder, name string, links *int) (at target, err error) {
	if path.IsAbs(name) {
		return at, fmt.Errorf("%s %w", name, ErrOutside)
	}
	at.folder = from
	for step := range strings.SplitSeq(name, "/") {
		switch {
		case at.folder == nil:
			return at, fmt.Errorf("%w %s, as a file is in its way", ErrNotFound, path.Join(from.Path, name))
		case step == "" || step == ".":
		case step == ".." && at.folder.parent == nil:
			return at, fmt.Errorf("%s %w", name, ErrOutside)
		case step == "..":
			at.folder = at.folder.parent
		default:
			at, err = c.step(ctx, at.folder, step, links)
			if err != nil {
				return at, err
			}
		}
	}
	return at, nil
}

func (c *Checkout) step(ctx context.Context, from *Folder, name string, links *int) (target, error) {
	entry, ok := from.entries[name]
	where := path.Join(from.Path, name)
	switch {
	case !ok:
		return target{}, fmt.Errorf("%w %s%s", ErrNotFound, where, from.nearest(name))
	case entry.Mode == filemode.Dir:
		folder, err := c.enter(ctx, from, entry)
		return target{folder: folder}, err
	case entry.Mode == filemode.Submodule:
		return target{}, fmt.Errorf("%s is a submodule, and those are not fetched; "+
			"name its own repository, commit its files, or list it in .helmignore", where)
	case entry.Mode != filemode.Symlink:
		return target{file: entry.Hash}, nil
	}
	*links++
	if *links > maxLinks {
		return target{}, loop(where)
	}
	first := *links == 1
	link, err := c.read(ctx, entry.Hash)
	if err != nil {
		return target{}, err
	}
	found, err := c.follow(ctx, from, string(link.content), links)
	if first && (errors.Is(err, ErrOutside) || errors.Is(err, ErrNotFound)) {
		err = fmt.Errorf("the symbolic link %s cannot be followed: %w", where, err)
	}
	return found, err
}

func loop(where string) error {
	return fmt.Errorf("the symbolic link %s leads in a loop; remove it", where)
}

// nearest returns a suffix for an error message, which suggests the subfolders whose names are most like this name.
func (f *Folder) nearest(name string) string {
	var paths []string
	for _, entry := range f.entries {
		if entry.Mode == filemode.Dir || entry.Mode == filemode.Symlink {
			paths = append(paths, path.Join(f.Path, entry.Name))
		}
	}
	// The time that a comparison takes grows with the length of the name.
	if len(paths) == 0 || len(name) > 255 {
		return ""
	}
	return "; nearest are " + suggest.Nearest(path.Join(f.Path, name), slices.Values(paths))
}
