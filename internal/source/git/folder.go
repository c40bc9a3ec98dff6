package git

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/internal/source/backend"
	"github.com/helmward/helmward/internal/source/cache"
	"github.com/helmward/helmward/internal/source/failure"
	"github.com/helmward/helmward/internal/source/git/pack"
)

// folder is a chart as it is read from one commit. Its remote dependencies are only listed, because they can change
// while the commit stays the same.
type folder struct {
	path  string
	chart *charts.Chart
	// local holds the file:// dependencies that have not been added to chart yet. They are added at once if there is no
	// remote dependency at any depth, and otherwise by assemble.
	local  []*folder
	remote []charts.Need
	// files holds the contents of the request's Files.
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
		needs = append(needs, local.needs()...)
	}
	seen := map[charts.Need]bool{}
	return slices.DeleteFunc(needs, func(need charts.Need) bool {
		isRepeated := seen[need]
		seen[need] = true
		return isRepeated
	})
}

// assemble returns the chart with all its dependencies. fetched must have a chart for everything that needs returns.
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

// sum adds up a measure over the charts that assemble would put together. A dependency counts once for each use.
func (f *folder) sum(fetched map[charts.Need]*charts.Chart, measure func(*charts.Chart) int64) int64 {
	total := measure(f.chart)
	for _, need := range f.remote {
		if chart := fetched[need]; chart != nil {
			total += measure(chart)
		}
	}
	for _, local := range f.local {
		total += local.sum(fetched, measure)
	}
	return total
}

// pathOf returns the request's path from the root of the repository. A leading slash is ignored.
func pathOf(request backend.Request) string {
	return path.Clean(strings.TrimLeft(request.Path, "/"))
}

// folderKey returns the cache key of a request's chart at a commit, built with dependencies that have these digests.
func folderKey(request backend.Request, commit string, digests ...string) string {
	skipDependencies := strconv.FormatBool(request.SkipDepUpdate)
	parts := []string{"folder", commit, pathOf(request), skipDependencies, fmt.Sprintf("%q", request.Files)}
	return request.CacheKey(append(parts, digests...)...)
}

func (r repository) folder(
	ctx context.Context, request backend.Request, listed *listedRefs, commit string, fresh cache.Freshness,
) cache.Result[*folder] {
	name, skip := pathOf(request), request.SkipDepUpdate
	return r.folders.Get(ctx, fresh, cache.Job[*folder]{
		Key:       folderKey(request, commit),
		What:      r.what,
		Immutable: true,
		Indirect:  true,
		Fetch: func(ctx context.Context, _ *folder) (found *folder, _ *failure.Error) {
			cause := r.withCheckout(ctx, listed, commit, inBackground(fresh), func(checkout *pack.Checkout) error {
				at, err := checkout.Folder(ctx, checkout.Root, name)
				if err != nil {
					return err
				}
				found, err = readFolder(ctx, checkout, &charts.YAMLBudget{}, at, skip, nil)
				if err != nil {
					return err
				}
				found.files, err = readFiles(ctx, checkout, at, request.Files)
				return err
			})
			return found, r.folderFailure(name, commit, cause)
		},
	})
}

func (r repository) folderFailure(name, commit string, cause error) *failure.Error {
	kind := failure.BadChart
	own := failure.As(cause)
	switch {
	case cause == nil:
		return nil
	case own != nil && own.Kind == failure.Unreachable:
		return own
	case own != nil:
		// RetryAfter is dropped. The pack's own cache entry delays the next fetch, and only until a ref moves.
		withoutDelay := *own
		withoutDelay.RetryAfter = 0
		return &withoutDelay
	case errors.Is(cause, pack.ErrNoCommit):
		return noCommit(commit)
	case errors.Is(cause, pack.ErrTooLarge) || errors.Is(cause, charts.ErrTooLarge):
		return r.tooLarge(name)
	case errors.Is(cause, pack.ErrNotFound):
		kind = failure.NotFound
	case errors.Is(cause, pack.ErrOutside):
		return failure.Newf(failure.BadChart, failure.PartPath,
			"at commit %.7s, %v; all that a chart uses must be committed to it", commit, cause)
	}
	return failure.Newf(kind, failure.PartPath, "at commit %.7s, %v", commit, cause)
}

func (r repository) tooLarge(name string) *failure.Error {
	return failure.Newf(failure.BadChart, failure.PartPath,
		"the chart in %s is larger than %s (--max-unpacked-size), dependencies included; "+
			"list what it does not need in .helmignore", name, failure.Size(r.shared.Options.MaxUnpackedSize))
}

// readFolder reads a chart and its file:// dependencies. parents are the folders of the charts that depend on it,
// which are needed to detect a cycle.
func readFolder(
	ctx context.Context, checkout *pack.Checkout, yaml *charts.YAMLBudget,
	at *pack.Folder, skipDependencies bool, parents []string,
) (*folder, error) {
	chain := append(slices.Clip(parents), at.Path)
	if slices.Contains(parents, at.Path) {
		return nil, fmt.Errorf("the charts depend on each other: %s; remove one of these dependencies",
			strings.Join(chain, " -> "))
	}
	if len(parents) > charts.MaxNesting {
		return nil, fmt.Errorf("the dependencies are nested more than %d deep; flatten them", charts.MaxNesting)
	}
	files, err := checkout.ChartFiles(ctx, at)
	if err != nil {
		return nil, err
	}
	f := &folder{path: at.Path}
	f.chart, err = charts.LoadFiles(files, &checkout.Budget, yaml)
	if err != nil {
		return nil, fmt.Errorf("%s is not a valid chart: %w", at.Path, err)
	}
	if skipDependencies {
		if missing := f.chart.Missing(); len(missing) > 0 {
			return nil, fmt.Errorf("%s lacks %s; commit them there, or turn skipDepUpdate off",
				path.Join(at.Path, "charts"), strings.Join(missing, ", "))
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
		local, err := readDependency(ctx, checkout, yaml, at, need, chain)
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

// readFiles reads files by their paths from a folder. It skips those that do not exist or are outside the repository.
func readFiles(
	ctx context.Context, checkout *pack.Checkout, from *pack.Folder, names []string,
) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, name := range names {
		content, err := checkout.File(ctx, from, path.Clean(name))
		switch {
		case err == nil:
			files[name] = content
		case !errors.Is(err, pack.ErrNotFound) && !errors.Is(err, pack.ErrOutside):
			return nil, err
		}
	}
	return files, nil
}

func readDependency(
	ctx context.Context, checkout *pack.Checkout, yaml *charts.YAMLBudget,
	from *pack.Folder, need charts.Need, parents []string,
) (*folder, error) {
	name, _ := need.Folder()
	at, err := checkout.Folder(ctx, from, name)
	if err != nil {
		return nil, err
	}
	local, err := readFolder(ctx, checkout, yaml, at, false, parents)
	switch {
	case err != nil || need.MetBy(local.chart):
		return local, err
	case need.Lock != "" && need.Name == local.chart.Name:
		return nil, fmt.Errorf(
			"%s is out of date: it has %s, but %s holds %s; run `helm dependency update` and commit the result",
			path.Join(from.Path, need.Lock), need.Version, local.path, local.chart.Version)
	}
	return nil, fmt.Errorf("%s holds %s %s, not %s; change the dependency's name or version",
		local.path, local.chart.Name, local.chart.Version, strings.TrimSpace(need.Name+" "+need.Version))
}
