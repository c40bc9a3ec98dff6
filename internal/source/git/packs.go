package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/helmward/helmward/internal/fair"
	"github.com/helmward/helmward/internal/source/cache"
	"github.com/helmward/helmward/internal/source/failure"
	"github.com/helmward/helmward/internal/source/git/pack"
	"github.com/helmward/helmward/internal/source/transport"
)

// maxIndexing is how many packs are indexed at once, as each may hold a few large files in memory.
const maxIndexing = 2

// withCheckout calls use with the files of a commit. It fetches the commit first, unless its pack is on disk.
func (r repository) withCheckout(
	ctx context.Context, listed *listedRefs, commit string, fresh cache.Freshness, use func(*pack.Checkout) error,
) error {
	return r.withPack(ctx, listed, commit, fresh, func(file *cache.File) error {
		checkout, err := pack.Open(ctx, file, file.Size, commit, r.shared.Options.MaxUnpackedSize)
		if err != nil {
			return err
		}
		return use(checkout)
	})
}

// withPack calls use with the pack of a commit or an annotated tag. It fetches that first, unless it is on disk and intact.
func (r repository) withPack(
	ctx context.Context, listed *listedRefs, object string, fresh cache.Freshness, use func(*cache.File) error,
) error {
	key := r.packKey(object)
	// Several attempts may be needed: the memory cache may remember a fetch whose file is gone, and a newly fetched
	// file may be evicted before it is opened.
	for range 4 {
		if file := r.shared.Disk.Open(key); file != nil {
			err := r.readPack(ctx, file, use)
			if !errors.Is(err, pack.ErrDamaged) {
				return err
			}
			r.shared.Disk.Remove(key)
		}
		if err := r.ensurePack(ctx, listed, object, fresh); err != nil {
			return err
		}
		fresh.Since = time.Now()
	}
	return failure.Newf(failure.Unreachable, failure.PartURL,
		"%s does not stay in the cache folder long enough to be read; raise --cache-disk-size", r.what)
}

// readPack calls use with a pack file, and closes the file.
func (r repository) readPack(ctx context.Context, file *cache.File, use func(*cache.File) error) error {
	defer func() { _ = file.Close() }()
	return cache.Holding(ctx, r.shared.Slots.Parsing, func() error {
		err := use(file)
		// Each object is checked against its name, but damage to its size or to the index looks like one of these.
		if (errors.Is(err, pack.ErrTooLarge) || errors.Is(err, pack.ErrNoObject)) && !file.IsIntact() {
			return pack.ErrDamaged
		}
		return err
	})
}

// ensurePack puts a commit's pack on disk. Concurrent callers share one fetch, and failures back off.
func (r repository) ensurePack(
	ctx context.Context, listed *listedRefs, commit string, fresh cache.Freshness,
) *failure.Error {
	stored := r.packKey(commit)
	key := stored
	if _, isTip := listed.TipAt(commit); !isTip {
		// A missing commit may appear whenever a ref moves. With the refs in the key, it is then tried again at once.
		key = r.location.CacheKey("pack", commit, fmt.Sprint(listed.Tips))
	}
	return r.packs.Get(ctx, fresh, cache.Job[struct{}]{
		Key:  key,
		What: r.what,
		Fetch: func(ctx context.Context, _ struct{}) (struct{}, *failure.Error) {
			if r.shared.Disk.Has(stored) {
				return struct{}{}, nil
			}
			return struct{}{}, r.fetchPack(ctx, listed, commit)
		},
	}).Err
}

// fetchPack asks for the commit alone. If no ref points to it and the server refuses that, it asks for all history.
func (r repository) fetchPack(ctx context.Context, listed *listedRefs, commit string) *failure.Error {
	plan, cause := r.storePack(ctx, listed, commit, pack.Refs.Fetch)
	// Servers refuse in many ways: with an error line, with a status code, or by hanging up.
	if plan.MayBeRefused && cause != nil && !errors.Is(cause, pack.ErrTooLarge) && ctx.Err() == nil {
		plan, cause = r.storePack(ctx, listed, commit, pack.Refs.FetchHistory)
	}

	// Some failures take a large download to discover, and would come out the same for the same cache key. Those are
	// retried after the longest delay, instead of with the usual backoff.
	var err *failure.Error
	tooLarge := r.shared.Options.CheckoutLimit().Exceeded
	switch {
	case cause == nil:
	case errors.Is(cause, pack.ErrTooLarge):
		err = tooLarge(r.what + " at " + commit)
		if plan.History {
			err = tooLarge("the history of " + r.what)
			err.Message += "; the server gives out single commits only where a ref points, so tag this one"
		}
		err.RetryAfter = transport.LongestRetryAfter
	case errors.Is(cause, pack.ErrNoCommit):
		err = noCommit(commit)
		if plan.History {
			err.RetryAfter = transport.LongestRetryAfter
		}
	default:
		err = r.explain(cause)
	}
	return err
}

// planner is one of the ways to ask for a commit.
type planner func(refs pack.Refs, commit string) (pack.Fetch, error)

func (r repository) storePack(ctx context.Context, listed *listedRefs, commit string, ask planner) (plan pack.Fetch, err error) {
	err = r.shared.Disk.Fill(r.packKey(commit), func(file *os.File) (err error) {
		into := &packWriter{quota: r.inFlight, tenant: fair.Tenant(ctx), file: file}
		defer func() { r.inFlight.GiveBack(into.tenant, into.size) }()
		if r.url.Scheme == "ssh" {
			plan, err = r.fetchOverSSH(ctx, commit, ask, into)
		} else {
			plan, err = r.fetchOverHTTP(ctx, listed, commit, ask, into)
		}
		if err != nil {
			return err
		}
		limits := pack.Limits{Total: r.shared.Options.MaxCheckoutSize, Object: r.shared.Options.MaxUnpackedSize}
		return cache.Holding(ctx, r.indexing, func() error { return pack.Index(ctx, file, file, commit, limits) })
	})
	return plan, err
}

func noCommit(commit string) *failure.Error {
	return failure.Newf(failure.NotFound, failure.PartRef,
		"the repository has no commit %s on any branch or tag; push it, or name another", commit)
}

func (r repository) explain(cause error) *failure.Error {
	// The name of the temporary file is left out, because it would change the release's status on every attempt.
	if local, ok := errors.AsType[*fs.PathError](cause); ok {
		return failure.Newf(failure.Unreachable, failure.PartURL,
			"%s cannot be fetched into the cache folder (--cache-dir): %v", r.what, local.Err)
	}
	return transport.NetworkFailure(r.what, cause)
}

// packWriter writes a pack that is being fetched. The disk budget does not cover such files yet, so all of them
// together are limited to twice --max-checkout-size.
type packWriter struct {
	quota  *cache.Quota
	tenant string
	file   io.Writer
	size   int64
}

func (w *packWriter) Write(content []byte) (int, error) {
	if !w.quota.Take(w.tenant, int64(len(content))) {
		return 0, failure.Newf(failure.Unreachable, failure.PartURL,
			"the Git fetches under way are together larger than twice --max-checkout-size; this one is tried again")
	}
	w.size += int64(len(content))
	return w.file.Write(content)
}
