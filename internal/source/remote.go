package source

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/source/git/pack"
	"github.com/helmward/helmward/internal/suggest"
)

// remotes reads charts from Git repositories.
type remotes struct {
	options  Options
	web      *web
	disk     *disk
	archives *archives
	// packaged are the sources that a dependency can come from.
	packaged map[v1.SourceType]backend
	listings *table[*listedRefs]
	packs    *table[struct{}]
	folders  *table[*folder]
	indexing chan struct{}
	// arriving is the size of all packs that are not in the cache yet.
	arriving atomic.Int64
}

// gitRemote is one of them.
type gitRemote struct {
	*remotes
	location Location
	address  *url.URL
	what     string
}

// listedRefs is the answer to a poll. Its JSON is what the cache folder keeps.
type listedRefs struct {
	pack.Refs
	// Base is the address of an HTTP repository after redirects.
	Base string `json:"base"`
}

func (l *listedRefs) size() int64 {
	const perRef = 250
	return int64(len(l.Tips)) * perRef
}

func (r *remotes) open(location Location) (gitRemote, *Error) {
	address, err := parseGit(location.URL)
	return gitRemote{remotes: r, location: location, address: address, what: Shown(location.URL)}, err
}

func (r *remotes) probe(ctx context.Context, location Location, fresh Freshness) (string, Expiry, *Error) {
	remote, err := r.open(location)
	if err != nil {
		return "", Expiry{}, err
	}
	listed := remote.refs(ctx, fresh)
	if listed.err != nil {
		return "", listed.Expiry, listed.err
	}
	var count int
	for range listed.value.Names() {
		count++
	}
	return fmt.Sprintf("branches and tags: %d", count), listed.Expiry, nil
}

func (r *remotes) resolve(ctx context.Context, request Request, fresh Freshness) (Resolved, *Error) {
	remote, err := r.open(request.Location)
	if err != nil {
		return Resolved{}, err
	}
	if strings.HasPrefix(request.chartPath()+"/", "../") {
		return Resolved{}, failure(Invalid, PartPath, "leaves the repository; write the path from its root, such as charts/app")
	}
	found, resolved, err := remote.locate(ctx, request, fresh)
	if err != nil {
		return resolved, err
	}
	return remote.complete(ctx, request, found, resolved, fresh)
}

// locate returns the folder that a request names, and all of the answer but its chart.
func (r gitRemote) locate(ctx context.Context, request Request, fresh Freshness) (*folder, Resolved, *Error) {
	for again := false; ; again = true {
		listed := r.refs(ctx, fresh)
		if !listed.usable() {
			return nil, Resolved{Expiry: listed.Expiry}, listed.err
		}
		resolved := Resolved{Expiry: listed.Expiry, Outage: listed.err}
		commit, err := listed.value.commit(request.Ref)
		if err != nil {
			return nil, resolved, err
		}
		got := r.folder(ctx, request, listed.value, commit, fresh)
		last := r.advance(listed.value, request.Ref, commit)
		if got.has {
			resolved.Revision = commit
			return got.value, resolved, nil
		}
		if got.err.Kind == NotFound && got.err.Part == PartRef && !again {
			// A force push may have dropped the commit since the refs were listed.
			fresh.Since, fresh.LastGood = got.ended, false
			continue
		}
		if resolved.Expiry = got.Expiry; got.Fetched == nil {
			resolved.Expiry = got.And(listed.Expiry)
		}
		// Most commits leave a chart alone, so one that has not arrived must not take the last good answer away.
		if last != "" && (got.err.Kind == Unreachable || (got.err.Kind == Pending && fresh.LastGood)) {
			if before := r.folder(ctx, request, listed.value, last, fresh); before.has {
				if resolved.Revision = last; got.err.Kind == Unreachable {
					resolved.Outage = got.err
				}
				return before.value, resolved, nil
			}
		}
		return nil, resolved, got.err
	}
}

func (r gitRemote) refs(ctx context.Context, fresh Freshness) answer[*listedRefs] {
	return r.listings.get(ctx, fresh, kept(r.disk, job[*listedRefs]{
		key: r.location.key("refs"), what: r.what,
		fetch: func(ctx context.Context, previous *listedRefs) (*listedRefs, *Error) {
			list := r.listOverHTTP
			if r.address.Scheme == "ssh" {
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

func (l *listedRefs) equal(other *listedRefs) bool {
	return l.Base == other.Base && l.Capabilities == other.Capabilities && maps.Equal(l.Tips, other.Tips)
}

var (
	fullCommit  = regexp.MustCompile(`^[0-9a-fA-F]{40}$`)
	shortCommit = regexp.MustCompile(`^[0-9a-fA-F]{7,39}$`)
)

func (l *listedRefs) commit(ref string) (string, *Error) {
	commit, named := l.Find(cmp.Or(ref, "HEAD"))
	switch {
	case len(l.Tips) == 0:
		return "", failure(NotFound, PartRef, "the repository has no commits; push one, or check its URL")
	// A branch with the name of a commit must not take the place of what was pinned.
	case fullCommit.MatchString(ref):
		return strings.ToLower(ref), nil
	case named:
		return commit, nil
	case ref == "":
		return "", failure(NotFound, PartRef, "the repository has no default branch; set ref to one such as %s", suggest.Nearest("main", l.Names()))
	case shortCommit.MatchString(ref):
		return "", failure(NotFound, PartRef, "the repository has no such branch or tag; a commit needs all 40 digits, which `git rev-parse %s` prints", ref)
	}
	return "", failure(NotFound, PartRef, "the repository has no such branch or tag; nearest are %s", suggest.Nearest(ref, l.Names()))
}

// advance notes that a ref has reached a commit, and drops the pack of the one before, so that a busy repository does
// not push all else out of the cache. While the commit is not stored, it returns the last that was, if any.
func (r gitRemote) advance(listed *listedRefs, ref, commit string) (last string) {
	note := func(ref string) string { return r.location.key("commit of", ref) }
	if fullCommit.MatchString(ref) {
		ref = commit
	}
	last = string(r.disk.read(note(ref)))
	switch {
	case r.disk.has(r.packKey(commit)):
	case fullCommit.MatchString(last) && last != commit && r.disk.has(r.packKey(last)):
		return last
	default:
		return ""
	}
	if last != commit {
		r.disk.write(note(ref), []byte(commit))
		if _, isTip := listed.TipAt(last); !isTip && !r.disk.touch(note(last)) {
			r.disk.remove(r.packKey(last))
		}
	}
	return ""
}

// packKey holds the limit, as that decides which objects a pack's index has.
func (r gitRemote) packKey(commit string) string {
	return r.location.key("pack", commit, strconv.FormatInt(r.options.MaxUnpackedSize, 10))
}
