package source

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/internal/source/git/pack"
)

// folder is a chart at one commit, with all that the commit decides. What other sources decide is left open.
type folder struct {
	path  string
	chart *charts.Chart
	// local are the file:// dependencies that the chart lacks yet, because there is a remote one in or beside them.
	local  []*folder
	remote []charts.Need
	// files are those that the request names besides.
	files map[string][]byte
}

func (f *folder) size() int64 {
	total := f.chart.Size
	for _, content := range f.files {
		total += int64(len(content))
	}
	for _, local := range f.local {
		total += local.size()
	}
	return total
}

// needs returns the remote dependencies at every depth, each once.
func (f *folder) needs() []charts.Need {
	needs := slices.Clone(f.remote)
	for _, local := range f.local {
		for _, need := range local.needs() {
			if !slices.Contains(needs, need) {
				needs = append(needs, need)
			}
		}
	}
	return needs
}

// assemble returns the whole chart, given those that needs has named.
func (f *folder) assemble(fetched map[charts.Need]*charts.Chart) (*charts.Chart, error) {
	var added []*charts.Chart
	for _, need := range f.remote {
		added = append(added, fetched[need])
	}
	for _, local := range f.local {
		whole, err := local.assemble(fetched)
		if err != nil {
			return nil, err
		}
		added = append(added, whole)
	}
	return f.chart.With(added)
}

// unpackedSize is that of what assemble would return, in which each dependency counts wherever it is used.
func (f *folder) unpackedSize(fetched map[charts.Need]*charts.Chart) int64 {
	total := f.chart.UnpackedSize()
	for _, need := range f.remote {
		if chart := fetched[need]; chart != nil {
			total += chart.UnpackedSize()
		}
	}
	for _, local := range f.local {
		total += local.unpackedSize(fetched)
	}
	return total
}

// chartPath takes a leading slash for the root of the repository.
func (r Request) chartPath() string {
	return path.Clean(strings.TrimLeft(r.Path, "/"))
}

func (r Request) folderKey(commit string, more ...string) string {
	return r.key(append([]string{"folder", commit, r.chartPath(), strconv.FormatBool(r.SkipDepUpdate), fmt.Sprintf("%q", r.Files)}, more...)...)
}

func (r gitRemote) folder(ctx context.Context, request Request, listed *listedRefs, commit string, fresh Freshness) answer[*folder] {
	name, skip := request.chartPath(), request.SkipDepUpdate
	return r.folders.get(ctx, fresh, job[*folder]{
		key: request.folderKey(commit), what: r.what, immutable: true,
		fetch: func(ctx context.Context, _ *folder) (found *folder, _ *Error) {
			cause := r.withCheckout(ctx, listed, commit, Freshness{MaxAge: fresh.MaxAge, Since: fresh.Since}, func(checkout *pack.Checkout) error {
				at, err := checkout.Folder(ctx, checkout.Root, name)
				if err == nil {
					found, err = readFolder(ctx, checkout, at, skip, nil)
				}
				if err == nil {
					found.files, err = readFiles(ctx, checkout, at, request.Files)
				}
				return err
			})
			return found, r.folderFailure(name, commit, cause)
		},
	})
}

func (r gitRemote) folderFailure(name, commit string, cause error) *Error {
	kind := BadChart
	switch own := asError(cause); {
	case cause == nil:
		return nil
	case own != nil && own.Kind == Unreachable:
		return own
	case own != nil:
		// The pack's entry holds back the next try, and only while the refs stay as they are.
		return failure(own.Kind, own.Part, "%s", own.Message)
	case errors.Is(cause, pack.ErrNoCommit):
		return noCommit(commit)
	case errors.Is(cause, pack.ErrTooLarge) || errors.Is(cause, charts.ErrTooLarge):
		return r.tooLarge(name)
	case errors.Is(cause, pack.ErrNotFound):
		kind = NotFound
	case errors.Is(cause, pack.ErrOutside):
		return failure(BadChart, PartPath, "at commit %.7s, %v; all that a chart uses must be committed to it", commit, cause)
	}
	return failure(kind, PartPath, "at commit %.7s, %v", commit, cause)
}

func (r gitRemote) tooLarge(name string) *Error {
	return failure(BadChart, PartPath, "the chart in %s is larger than %s (--max-unpacked-size), dependencies included; "+
		"list what it does not need in .helmignore", name, bytesText(r.options.MaxUnpackedSize))
}

// readFolder reads a chart and its file:// dependencies. above are the folders whose dependencies have led to it.
func readFolder(ctx context.Context, checkout *pack.Checkout, at *pack.Folder, skipDependencies bool, above []string) (*folder, error) {
	chain := append(slices.Clip(above), at.Path)
	if slices.Contains(above, at.Path) {
		return nil, fmt.Errorf("the charts depend on each other: %s; remove one of these dependencies", strings.Join(chain, " -> "))
	}
	files, err := checkout.ChartFiles(ctx, at)
	if err != nil {
		return nil, err
	}
	f := &folder{path: at.Path}
	if f.chart, err = charts.LoadFiles(files, &checkout.Budget); err != nil {
		return nil, fmt.Errorf("%s is not a valid chart: %w", at.Path, err)
	}
	if skipDependencies {
		if missing := f.chart.Missing(); len(missing) > 0 {
			return nil, fmt.Errorf("%s lacks %s; commit them there, or turn skipDepUpdate off", path.Join(at.Path, "charts"), strings.Join(missing, ", "))
		}
		return f, nil
	}
	needs, err := f.chart.Needs()
	if err != nil {
		return nil, fmt.Errorf("in %s, %w", at.Path, err)
	}
	for _, need := range needs {
		if _, isLocal := need.Folder(); !isLocal {
			f.remote = append(f.remote, need)
			continue
		}
		local, err := readDependency(ctx, checkout, at, need, chain)
		if err != nil {
			return nil, fmt.Errorf("dependency %s (%s): %w", need.Name, need.Repository, err)
		}
		f.local = append(f.local, local)
	}
	if len(f.needs()) == 0 {
		f.chart, err = f.assemble(nil)
		f.local = nil
	}
	return f, err
}

func readFiles(ctx context.Context, checkout *pack.Checkout, from *pack.Folder, names []string) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, name := range names {
		if content, err := checkout.File(ctx, from, path.Clean(name)); err == nil {
			files[name] = content
		} else if !errors.Is(err, pack.ErrNotFound) && !errors.Is(err, pack.ErrOutside) {
			return nil, err
		}
	}
	return files, nil
}

func readDependency(ctx context.Context, checkout *pack.Checkout, from *pack.Folder, need charts.Need, above []string) (*folder, error) {
	name, _ := need.Folder()
	at, err := checkout.Folder(ctx, from, name)
	if err != nil {
		return nil, err
	}
	local, err := readFolder(ctx, checkout, at, false, above)
	switch {
	case err != nil || need.MetBy(local.chart):
		return local, err
	case need.Lock != "" && need.Name == local.chart.Name:
		return nil, fmt.Errorf("%s is out of date: it has %s, but %s holds %s; run `helm dependency update` and commit the result",
			path.Join(from.Path, need.Lock), need.Version, local.path, local.chart.Version)
	}
	return nil, fmt.Errorf("%s holds %s %s, not %s; change the dependency's name or version",
		local.path, local.chart.Name, local.chart.Version, strings.TrimSpace(need.Name+" "+need.Version))
}
