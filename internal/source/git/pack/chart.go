package pack

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"helm.sh/helm/v3/pkg/ignore"
)

const (
	maxIgnoreSize = 256 << 10
	// maxIgnoreEffort bounds the length of the rules times that of the paths, which is what matching them can cost.
	maxIgnoreEffort = 4_000_000_000
)

// ChartFiles returns the files that `helm package` would take from a folder, by their paths in it.
func (c *Checkout) ChartFiles(ctx context.Context, chart *Folder) (map[string][]byte, error) {
	if _, ok := chart.entries["Chart.yaml"]; !ok {
		return nil, fmt.Errorf("%w Chart.yaml in the folder %s%s", ErrNotFound, chart.Path, chart.nearest("chart"))
	}
	rules, size, err := c.ignoreRules(ctx, chart)
	if err != nil {
		return nil, err
	}
	w := walk{checkout: c, rules: rules, rulesSize: size, files: map[string][]byte{}, inside: map[string]bool{}}
	return w.files, w.folder(ctx, chart, "")
}

// File returns a file by its path from a folder, whatever .helmignore says.
func (c *Checkout) File(ctx context.Context, from *Folder, name string) ([]byte, error) {
	parent, err := c.Folder(ctx, from, path.Dir(name))
	if err != nil {
		return nil, err
	}
	found, err := c.step(ctx, parent, path.Base(name), new(int))
	if err != nil {
		return nil, err
	}
	if found.folder != nil {
		return nil, fmt.Errorf("%w file %s, only a folder", ErrNotFound, name)
	}
	file, err := c.read(ctx, found.file)
	return file.content, err
}

func (c *Checkout) ignoreRules(ctx context.Context, chart *Folder) (rules *ignore.Rules, size int, err error) {
	var text unpacked
	if _, ok := chart.entries[ignore.HelmIgnore]; ok {
		found, err := c.step(ctx, chart, ignore.HelmIgnore, new(int))
		if err == nil && found.folder == nil {
			text, err = c.read(ctx, found.file)
		}
		if err != nil {
			return nil, 0, err
		}
	}
	name := path.Join(chart.Path, ignore.HelmIgnore)
	if len(text.content) > maxIgnoreSize {
		return nil, 0, fmt.Errorf("%s is larger than %dKi; use fewer and wider rules", name, maxIgnoreSize>>10)
	}
	rules, err = ignore.Parse(bytes.NewReader(text.content))
	if err != nil {
		return nil, 0, fmt.Errorf("%s is not valid: %w", name, err)
	}
	rules.AddDefaults()
	return rules, len(text.content), nil
}

type walk struct {
	checkout  *Checkout
	rules     *ignore.Rules
	rulesSize int
	files     map[string][]byte
	// inside holds the real paths of the folders that are being read.
	inside map[string]bool
}

func (w walk) folder(ctx context.Context, folder *Folder, prefix string) error {
	w.inside[folder.Path] = true
	defer delete(w.inside, folder.Path)
	for _, name := range slices.Sorted(maps.Keys(folder.entries)) {
		if err := w.entry(ctx, folder, name, prefix+name); err != nil {
			return err
		}
	}
	return nil
}

func (w walk) entry(ctx context.Context, folder *Folder, name, inChart string) error {
	// Each entry is charged what its header would take in an archive, because a few trees that refer to each other
	// can expand to billions of entries.
	if err := errors.Join(ctx.Err(), w.checkout.spend(objectWeight+len(inChart))); err != nil {
		return err
	}
	w.checkout.ignoreEffort += int64(w.rulesSize) * int64(len(inChart))
	if w.checkout.ignoreEffort > maxIgnoreEffort {
		return fmt.Errorf("the size of %s times the length of all paths in the chart is more than %d; "+
			"use fewer rules, or ignore whole folders", ignore.HelmIgnore, int64(maxIgnoreEffort))
	}
	found, err := w.checkout.step(ctx, folder, name, new(int))
	isFolder := (err == nil && found.folder != nil) || folder.entries[name].Mode == filemode.Submodule
	switch {
	// An ignored entry may be a broken link or a submodule, so its error does not count.
	case w.rules.Ignore(inChart, kind{folder: isFolder}) && !errors.Is(err, ErrDamaged):
		return nil
	case err != nil:
		return err
	case isFolder && w.inside[found.folder.Path]:
		return loop(path.Join(folder.Path, name))
	case isFolder:
		return w.folder(ctx, found.folder, inChart+"/")
	}
	file, err := w.checkout.read(ctx, found.file)
	w.files[inChart] = file.content
	return err
}

// kind is an fs.FileInfo with only IsDir, which is the one method that Helm's ignore rules call.
type kind struct {
	fs.FileInfo
	folder bool
}

func (k kind) IsDir() bool { return k.folder }
