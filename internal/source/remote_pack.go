package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/helmward/helmward/internal/source/git/pack"
)

// maxIndexing is how many packs are indexed at once, as each may hold a few large files in memory.
const maxIndexing = 2

// withCheckout lends the files of a commit, which is fetched unless the cache folder has it.
func (r gitRemote) withCheckout(ctx context.Context, listed *listedRefs, commit string, fresh Freshness, use func(*pack.Checkout) error) error {
	key := r.packKey(commit)
	// The table may remember a fetch whose file is gone, and the file of the next may be pushed out at once.
	for range 4 {
		if file := r.disk.open(key); file != nil {
			if err := r.lend(ctx, file, commit, use); !errors.Is(err, pack.ErrDamaged) {
				return err
			}
			r.disk.remove(key)
		}
		if err := r.pack(ctx, listed, commit, fresh); err != nil {
			return err
		}
		fresh.Since = time.Now()
	}
	return failure(Unreachable, PartURL, "%s does not stay in the cache folder long enough to be read; raise --cache-disk-size", r.what)
}

func (r gitRemote) lend(ctx context.Context, file *os.File, commit string, use func(*pack.Checkout) error) error {
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return pack.ErrDamaged
	}
	checkout, err := pack.Open(ctx, file, info.Size(), commit, r.options.MaxUnpackedSize)
	if err != nil {
		return err
	}
	return use(checkout)
}

func (r gitRemote) pack(ctx context.Context, listed *listedRefs, commit string, fresh Freshness) *Error {
	stored := r.packKey(commit)
	key := stored
	if _, isTip := listed.TipAt(commit); !isTip {
		// A commit that no ref leads to may be there once any has moved.
		key = r.location.key("pack", commit, fmt.Sprint(listed.Tips))
	}
	return r.packs.get(ctx, fresh, job[struct{}]{
		key: key, what: r.what,
		fetch: func(ctx context.Context, _ struct{}) (struct{}, *Error) {
			if r.disk.has(stored) {
				return struct{}{}, nil
			}
			return struct{}{}, r.fetchPack(ctx, listed, commit)
		},
	}).err
}

func (r gitRemote) fetchPack(ctx context.Context, listed *listedRefs, commit string) *Error {
	var plan pack.Fetch
	cause := r.disk.fill(r.packKey(commit), func(file *os.File) (err error) {
		into := &arrival{remotes: r.remotes, file: file}
		defer func() { r.arriving.Add(-into.size) }()
		if r.address.Scheme == "ssh" {
			plan, err = r.fetchOverSSH(ctx, commit, into)
		} else {
			plan, err = r.fetchOverHTTP(ctx, listed, commit, into)
		}
		if err != nil {
			return err
		}
		select {
		case r.indexing <- struct{}{}:
			defer func() { <-r.indexing }()
		case <-ctx.Done():
			return ctx.Err()
		}
		return pack.Index(ctx, file, file, commit, pack.Limits{Total: r.options.MaxCheckoutSize, Object: r.options.MaxUnpackedSize})
	})

	// What is costly to learn, and cannot change under this key, is not asked again at the pace of an outage.
	var err *Error
	tooLarge := limit{r.options.MaxCheckoutSize, "--max-checkout-size"}.exceeded
	switch {
	case cause == nil:
	case errors.Is(cause, pack.ErrTooLarge):
		if err = tooLarge(r.what + " at " + commit); plan.History {
			err = tooLarge("the history of " + r.what)
			err.Message += "; the server gives out single commits only where a ref points, so tag this one"
		}
		err.retryAfter = longestRetryAfter
	case errors.Is(cause, pack.ErrNoCommit):
		if err = noCommit(commit); plan.History {
			err.retryAfter = longestRetryAfter
		}
	default:
		err = r.explain(cause)
	}
	return err
}

func noCommit(commit string) *Error {
	return failure(NotFound, PartRef, "the repository has no commit %s on any branch or tag; push it, or name another", commit)
}

func (r gitRemote) explain(cause error) *Error {
	// The name of a scratch file differs each time, and the status would change with it.
	if local, ok := errors.AsType[*fs.PathError](cause); ok {
		return failure(Unreachable, PartURL, "%s cannot be fetched into the cache folder (--cache-dir): %v", r.what, local.Err)
	}
	return networkFailure(r.what, cause)
}

// arrival writes a pack. All that arrive at once share the room of two, as the cache's budget does not cover them yet.
type arrival struct {
	*remotes
	file io.Writer
	size int64
}

func (a *arrival) Write(content []byte) (int, error) {
	a.size += int64(len(content))
	if a.arriving.Add(int64(len(content)))/2 > a.options.MaxCheckoutSize {
		return 0, failure(Unreachable, PartURL, "the Git fetches under way are together larger than twice --max-checkout-size; this one is tried again")
	}
	return a.file.Write(content)
}
