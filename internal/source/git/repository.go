// Package git resolves charts from Git repositories: it polls refs, fetches single commits over HTTP or SSH, and builds
// the chart in a folder with its dependencies.
package git

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"strconv"
	"strings"
	"sync"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/fair"
	"github.com/helmward/helmward/internal/source/address"
	"github.com/helmward/helmward/internal/source/backend"
	"github.com/helmward/helmward/internal/source/cache"
	"github.com/helmward/helmward/internal/source/failure"
	"github.com/helmward/helmward/internal/source/git/pack"
)

// Backend resolves charts from all Git repositories. It is safe for concurrent use.
type Backend struct {
	shared *backend.Shared
	// packaged holds the backends that a chart's dependencies can come from.
	packaged map[v1.SourceType]backend.Backend
	refLists *cache.Cache[*listedRefs]
	// packs holds only the outcome of each fetch. The pack files themselves are on disk.
	packs   *cache.Cache[struct{}]
	folders *cache.Cache[*folder]
	files   *cache.Cache[File]
	// indexing is held to index a pack. That can take many seconds, so it does not take a slot to parse.
	indexing *fair.Slots
	// inFlight bounds the packs that are being fetched and are not in the disk cache yet.
	inFlight *cache.Quota
}

// New returns a Backend whose background fetches end when ctx is done. It resolves the remote dependencies of a chart
// with the packaged backends.
func New(ctx context.Context, shared *backend.Shared, packaged map[v1.SourceType]backend.Backend) *Backend {
	timeout := cmp.Or(shared.Options.GitTimeout, shared.Options.Timeout)
	return &Backend{
		shared:   shared,
		packaged: packaged,
		refLists: cache.New(ctx, "git-refs", timeout, shared.Lists, shared.Slots, (*listedRefs).size),
		packs:    cache.New[struct{}](ctx, "git-pack", timeout, shared.Lists, shared.Slots, nil),
		folders:  cache.New(ctx, "git-chart", timeout, shared.Contents, shared.Slots, (*folder).size),
		files:    cache.New(ctx, "git-file", timeout, shared.Contents, shared.Slots, File.size),
		indexing: fair.NewSlots(maxIndexing, 1),
		inFlight: cache.NewQuota(2 * min(shared.Options.MaxCheckoutSize, math.MaxInt64/2)),
	}
}

// repository is one Git repository, with one set of credentials.
type repository struct {
	*Backend
	location backend.Location
	url      *url.URL
	// what names the repository in messages.
	what string
}

// listedRefs is the result of polling a repository. The disk cache stores it as JSON.
type listedRefs struct {
	pack.Refs
	// Base is the address of an HTTP repository after redirects.
	Base string `json:"base"`

	// See versionTags.
	sortOnce   sync.Once
	sortedTags []string
}

func (l *listedRefs) size() int64 {
	const perRef = 220
	total := len(l.Base) + len(l.Capabilities)
	for name := range l.Tips {
		total += perRef + len(name)
	}
	return int64(total)
}

func (b *Backend) open(location backend.Location) (repository, *failure.Error) {
	parsed, err := address.ParseGit(location.URL)
	return repository{Backend: b, location: location, url: parsed, what: address.Redact(location.URL)}, err
}

// Probe lists the refs, and says how many branches and tags there are.
func (b *Backend) Probe(
	ctx context.Context, location backend.Location, fresh cache.Freshness,
) (string, cache.Expiry, *failure.Error) {
	repo, err := b.open(location)
	if err != nil {
		return "", cache.Expiry{}, err
	}
	listed := repo.refs(ctx, fresh)
	if listed.Err != nil {
		return "", listed.Expiry, listed.Err
	}
	var count int
	for range listed.Value.Names() {
		count++
	}
	return fmt.Sprintf("branches and tags: %d", count), listed.Expiry, nil
}

// Resolve returns the chart in the request's path at the commit that it selects, with its dependencies.
func (b *Backend) Resolve(
	ctx context.Context, request backend.Request, fresh cache.Freshness,
) (backend.Resolved, *failure.Error) {
	repo, err := b.openFor(request)
	if err != nil {
		return backend.Resolved{}, err
	}
	read := func(listed *listedRefs, commit string, fresh cache.Freshness) cache.Result[*folder] {
		return repo.folder(ctx, request, listed, commit, fresh)
	}
	found, resolved, err := locate(ctx, repo, request, fresh, read)
	if err != nil {
		return resolved, err
	}
	return repo.addDependencies(ctx, request, found, resolved, fresh)
}

// openFor is like open, and also checks the request's path.
func (b *Backend) openFor(request backend.Request) (repository, *failure.Error) {
	repo, err := b.open(request.Location)
	if err == nil && strings.HasPrefix(pathOf(request)+"/", "../") {
		err = failure.Newf(failure.Invalid, failure.PartPath,
			"leaves the repository; write the path from its root, such as charts/app")
	}
	return repo, err
}

// locate finds the commit that a request selects, and returns what read makes of it. The Resolved has no chart and no files.
func locate[T any](
	ctx context.Context, r repository, request backend.Request, fresh cache.Freshness,
	read func(listed *listedRefs, commit string, fresh cache.Freshness) cache.Result[T],
) (content T, _ backend.Resolved, _ *failure.Error) {
	for retried := false; ; retried = true {
		listed := r.refs(ctx, fresh)
		if !listed.Usable() {
			return content, backend.Resolved{Expiry: listed.Expiry}, listed.Err
		}
		resolved := backend.Resolved{Expiry: listed.Expiry, Outage: listed.Err, MayBeStale: listed.Restored}
		selected, err := listed.Value.selects(request)
		if err != nil {
			return content, resolved, err
		}
		got := read(listed.Value, selected.commit, fresh)
		// No ref has a space, so a range cannot be taken for one.
		followed, byRange := request.Ref, request.Ref == "" && request.Version != ""
		if byRange {
			followed = "range " + request.Version
		}
		last := r.advance(listed.Value, followed, selected.commit)
		if got.HasValue {
			resolved.Revision, resolved.Evidence = selected.commit, r.evidence(listed.Value, selected)
			if request.Version != "" {
				resolved.Tag = selected.tag
			}
			return got.Value, resolved, nil
		}
		commitIsGone := got.Err.Kind == failure.NotFound && got.Err.Part == failure.PartRef
		if commitIsGone && !retried {
			// A force push may have dropped the commit since the refs were listed.
			fresh.Since, fresh.LastGood = got.Ended, false
			continue
		}
		resolved.Expiry = got.Expiry
		if got.Fetched == nil {
			resolved.Expiry = got.And(listed.Expiry)
		}
		// Most commits do not change the chart. So until the new commit has been fetched, the previous one is used.
		mayFallBack := got.Err.Kind == failure.Unreachable || (got.Err.Kind == failure.Pending && fresh.LastGood)
		if last != "" && mayFallBack && !byRange {
			if before := read(listed.Value, last, fresh); before.HasValue {
				return before.Value, withPreviousCommit(resolved, last, got.Err), nil
			}
		}
		return content, resolved, got.Err
	}
}

// withPreviousCommit returns resolved for the previous commit of a ref. Its signatures are not known, so its Evidence
// returns the error of the fetch.
func withPreviousCommit(resolved backend.Resolved, commit string, why *failure.Error) backend.Resolved {
	resolved.Revision, resolved.MayBeStale = commit, true
	if why.Kind == failure.Unreachable {
		resolved.Outage = why
	}
	resolved.Evidence = func(context.Context, v1.SignatureProvider, cache.Freshness) cache.Result[*backend.Evidence] {
		return cache.Result[*backend.Evidence]{Err: why}
	}
	return resolved
}

// inBackground returns the Freshness with which a job waits for a pack, however soon the job's own caller gives up.
func inBackground(fresh cache.Freshness) cache.Freshness {
	return cache.Freshness{MaxAge: fresh.MaxAge, Since: fresh.Since}
}

func (r repository) refs(ctx context.Context, fresh cache.Freshness) cache.Result[*listedRefs] {
	return r.refLists.Get(ctx, fresh, cache.Persist(r.shared.Disk, cache.Job[*listedRefs]{
		Key:  r.location.CacheKey("refs"),
		What: r.what,
		Fetch: func(ctx context.Context, previous *listedRefs) (*listedRefs, *failure.Error) {
			list := r.listOverHTTP
			if r.url.Scheme == "ssh" {
				list = r.listOverSSH
			}
			listed, err := list(ctx)
			if err != nil || (previous != nil && listed.equal(previous)) {
				return previous, err
			}
			return listed, nil
		},
	}))
}

// readRefs decodes an advertisement that has been downloaded.
func (r repository) readRefs(ctx context.Context, advertisement *cache.Spool) (refs pack.Refs, err error) {
	err = cache.Holding(ctx, r.shared.Slots.Parsing, func() (err error) {
		refs, err = pack.ReadRefs(bufio.NewReader(advertisement.Open()))
		return err
	})
	if errors.Is(err, pack.ErrTooManyRefs) {
		err = failure.Newf(failure.BadChart, failure.PartURL,
			"%s %v; remove old ones, or keep the chart in another repository", r.what, err)
	}
	return refs, err
}

func (l *listedRefs) equal(other *listedRefs) bool {
	return l.Base == other.Base && l.Capabilities == other.Capabilities && maps.Equal(l.Tips, other.Tips)
}

// advance records on disk that a ref now points to a commit, and removes the pack of its previous commit, so that a
// busy repository does not evict everything else from the cache.
//
// If the new commit's pack is not stored yet, advance changes nothing. It then returns the previous commit if that is
// still stored. In all other cases it returns "".
func (r repository) advance(listed *listedRefs, ref, commit string) (last string) {
	refKey := func(ref string) string { return r.location.CacheKey("commit of", ref) }
	if fullCommit.MatchString(ref) {
		ref = commit
	}
	last = string(r.shared.Disk.Read(refKey(ref)))
	if !r.shared.Disk.Has(r.packKey(commit)) {
		hasPrevious := fullCommit.MatchString(last) && last != commit
		if hasPrevious && r.shared.Disk.Has(r.packKey(last)) {
			return last
		}
		return ""
	}
	if last != commit {
		r.shared.Disk.Write(refKey(ref), []byte(commit))
		// The previous pack stays if another ref points to its commit, or a request has pinned that commit.
		_, isTip := listed.TipAt(last)
		if !isTip && !r.shared.Disk.Touch(refKey(last)) {
			r.shared.Disk.Remove(r.packKey(last))
		}
	}
	return ""
}

// packKey returns the disk key of a commit's pack. It includes --max-unpacked-size, because the pack's index leaves out
// deltas that are over that limit.
func (r repository) packKey(commit string) string {
	return r.location.CacheKey("pack", commit, strconv.FormatInt(r.shared.Options.MaxUnpackedSize, 10))
}
