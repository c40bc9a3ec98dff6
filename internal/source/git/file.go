package git

import (
	"context"
	"errors"
	"fmt"

	"github.com/helmward/helmward/internal/source/backend"
	"github.com/helmward/helmward/internal/source/cache"
	"github.com/helmward/helmward/internal/source/failure"
	"github.com/helmward/helmward/internal/source/git/pack"
)

// File is one file of a commit, or the fact that the commit has none at that path.
type File struct {
	// Content is shared, and must not be changed.
	Content []byte
	// Missing, unless empty, says that there is no such file.
	Missing string
}

func (f File) size() int64 { return int64(len(f.Content) + len(f.Missing)) }

// File returns the file at the request's Path. The Resolved tells of its commit, and has no chart.
func (b *Backend) File(
	ctx context.Context, request backend.Request, fresh cache.Freshness,
) (File, backend.Resolved, *failure.Error) {
	repo, err := b.openFor(request)
	if err != nil {
		return File{}, backend.Resolved{}, err
	}
	name := pathOf(request)
	return locate(ctx, repo, request, fresh, func(listed *listedRefs, commit string, fresh cache.Freshness) cache.Result[File] {
		return b.files.Get(ctx, fresh, cache.Job[File]{
			Key: request.CacheKey("file", commit, name), What: repo.what, Immutable: true, Indirect: true,
			Fetch: func(ctx context.Context, _ File) (found File, _ *failure.Error) {
				cause := repo.withCheckout(ctx, listed, commit, inBackground(fresh), func(checkout *pack.Checkout) (err error) {
					found.Content, err = checkout.File(ctx, checkout.Root, name)
					return err
				})
				switch {
				case errors.Is(cause, pack.ErrNotFound):
					return File{Missing: fmt.Sprintf("at commit %.7s, %v", commit, cause)}, nil
				case errors.Is(cause, pack.ErrTooLarge):
					return found, failure.Newf(failure.BadChart, failure.PartPath,
						"it is larger than %s (--max-unpacked-size)", failure.Size(b.shared.Options.MaxUnpackedSize))
				}
				return found, repo.folderFailure(name, commit, cause)
			},
		})
	})
}
