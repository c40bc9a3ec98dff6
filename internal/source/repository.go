package source

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"net/url"
	"strings"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/suggest"
)

// repositories reads Helm repositories over HTTP.
type repositories struct {
	options  Options
	web      *web
	disk     *disk
	archives *archives
	indexes  *table[*index]
	// registries serve the entries that have an oci:// address.
	registries *registries
}

// repository is one of them.
type repository struct {
	*repositories
	location Location
	// base ends in a slash, so that relative URLs resolve beneath it.
	base *url.URL
}

func (r *repositories) open(location Location) (repository, *Error) {
	address, err := parseHTTP(location.URL)
	if err != nil {
		return repository{}, err
	}
	return repository{repositories: r, location: location, base: address.JoinPath("/")}, nil
}

func (r *repositories) probe(ctx context.Context, location Location, fresh Freshness) (string, Expiry, *Error) {
	repo, err := r.open(location)
	if err != nil {
		return "", Expiry{}, err
	}
	listed := repo.index(ctx, fresh)
	if listed.err != nil {
		return "", listed.Expiry, listed.err
	}
	return fmt.Sprintf("charts in the index: %d", len(listed.value.Entries)), listed.Expiry, nil
}

func (r *repositories) resolve(ctx context.Context, request Request, fresh Freshness) (Resolved, *Error) {
	repo, err := r.open(request.Location)
	if err != nil {
		return Resolved{}, err
	}
	if _, err := parseRange(request.Version); err != nil {
		return Resolved{}, err
	}
	for again := false; ; again = true {
		listed := repo.index(ctx, fresh)
		resolved := Resolved{Expiry: listed.Expiry, Outage: listed.err}
		if !listed.usable() {
			return Resolved{Expiry: listed.Expiry}, listed.err
		}
		chosen, err := listed.value.find(request.Name, request.Version)
		if err != nil {
			return resolved, err
		}
		got := repo.archive(ctx, request.Name, chosen, fresh)
		switch {
		case got.usable():
			resolved.Chart, resolved.Revision = got.value.chart, chosen.Version
			return resolved, nil
		case got.err.Kind != mismatch:
			resolved.Expiry = got.Expiry
			return resolved, got.err
		case again:
			resolved.Expiry = got.Expiry
			return resolved, failure(BadChart, PartVersion, "%s", got.err.Message)
		}
		// The version may have been published anew since the index was read.
		fresh.Since, fresh.LastGood = got.ended, false
	}
}

func (i *index) find(name, wanted string) (entry, *Error) {
	entries, ok := i.Entries[name]
	switch {
	case len(i.Entries) == 0:
		return entry{}, failure(NotFound, PartName, "the repository has no charts at all; publish one, or check its URL")
	case !ok:
		return entry{}, failure(NotFound, PartName, "the repository has no such chart; nearest are %s", suggest.Nearest(name, maps.Keys(i.Entries)))
	}
	versions := make([]string, len(entries))
	for at, e := range entries {
		versions[at] = e.Version
	}
	at, err := pick(name, wanted, versions)
	return entries[at], err
}

func (r repository) key(parts ...string) string {
	return r.location.key(parts...)
}

func (r repository) index(ctx context.Context, fresh Freshness) answer[*index] {
	address := r.base.JoinPath("index.yaml")
	return r.indexes.get(ctx, fresh, keptBy(r.disk, job[*index]{
		key: r.key("index"), what: Shown(address.String()),
		fetch: func(ctx context.Context, previous *index) (*index, *Error) {
			return r.fetchIndex(ctx, address, previous)
		},
	}, (*index).writeJSON))
}

func (r repository) fetchIndex(ctx context.Context, address *url.URL, previous *index) (*index, *Error) {
	body, hash := r.disk.spool(), sha256.New()
	defer body.discard()
	wanted := download{address: address, limit: limit{r.options.MaxIndexSize, "--max-index-size"}, into: io.MultiWriter(body, hash)}
	if previous != nil {
		wanted.etag = previous.ETag
	}
	const wayOut = "use the URL that `helm repo add` takes"
	got, err := wanted.with(ctx, r.web.client(r.location, r.base))
	switch {
	case err != nil && err.Kind == NotFound:
		return nil, failure(NotFound, PartURL, "not a chart repository: %s; %s", err.Message, wayOut)
	case err != nil:
		return nil, err
	case got.unchanged:
		return previous, nil
	}
	sum := hex.EncodeToString(hash.Sum(nil))
	if previous != nil && previous.Checksum == sum {
		if previous.ETag == got.etag {
			return previous, nil
		}
		retagged := *previous
		retagged.ETag = got.etag
		return &retagged, nil
	}
	parsed, parseErr := parseIndex(ctx, body.open)
	if parseErr != nil {
		return nil, failure(NotFound, PartURL, "not a chart repository: %s is no index: %v; %s", Shown(address.String()), parseErr, wayOut)
	}
	parsed.ETag, parsed.Checksum = got.etag, sum
	return parsed, nil
}

func (r repository) archive(ctx context.Context, name string, listed entry, fresh Freshness) answer[archive] {
	what, stored := name+" "+listed.Version, r.key(name, listed.Version)
	j := job[archive]{
		key: r.key(name, listed.Version, listed.Digest), what: what,
		// Without a digest in the index, only the archive itself can tell that it has changed.
		immutable: listed.Digest != "",
		restore:   func() (archive, bool) { return r.archives.fromDisk(stored, listed.Digest) },
		fetch: func(ctx context.Context, previous archive) (archive, *Error) {
			got, err := r.download(ctx, what, listed, previous)
			if err != nil || got.unchanged {
				return previous, err
			}
			chart, err := r.archives.load(what, got.content)
			if err == nil {
				r.disk.write(stored, got.content)
			}
			return archive{chart: chart, etag: got.etag, checksum: checksum(got.content)}, err
		},
	}
	return r.archives.loaded.get(ctx, fresh, j)
}

func (r repository) download(ctx context.Context, what string, listed entry, previous archive) (downloaded, *Error) {
	if InferType(listed.URLs[0]) == v1.SourceTypeOCI {
		return r.pull(ctx, what, listed, previous)
	}
	address, err := archiveAddress(r.base, listed.URLs[0])
	if err != nil {
		return downloaded{}, failure(BadChart, PartVersion, "the index gives %s the address %q, which %s", what, Shown(listed.URLs[0]), err.Message)
	}
	got, err := download{address: address, etag: previous.etag, verbatim: true, limit: limit{r.options.MaxArchiveSize, "--max-archive-size"}}.
		with(ctx, r.web.client(r.location, r.base))
	switch {
	case err != nil:
		return got, r.entryFailure(what, address, err)
	case listed.Digest != "" && checksum(got.content) != listed.Digest:
		return got, listed.mismatch(what, checksum(got.content))
	}
	return got, nil
}

// pull gets an entry from a registry.
func (r repository) pull(ctx context.Context, what string, listed entry, previous archive) (downloaded, *Error) {
	reference, err := parseOCI(strings.TrimSpace(listed.URLs[0]))
	if err != nil || reference.Repository == "" {
		return downloaded{}, failure(BadChart, PartVersion, "the index gives %s the address %q, which names no chart in a registry", what, Shown(listed.URLs[0]))
	}
	location := r.location
	address := registryAddress(reference, location.PlainHTTP)
	if !location.PassCredentials && origin(address) != origin(r.base) {
		// A Docker configuration names the hosts that it is for.
		location.Credentials = Credentials{tls: tlsFiles{ca: location.Credentials.tls.ca}, docker: location.Credentials.docker}
	}
	chart := r.registries.connect(location, reference)
	found, err := chart.fetchManifest(ctx, cmp.Or(reference.Reference, listed.Version), nil)
	switch {
	case err != nil:
		return downloaded{}, r.entryFailure(what, address, err)
	// Publishers list the digest of either.
	case listed.Digest != "" && listed.Digest != found.Layer.Digest.Encoded() && listed.Digest != found.Digest.Encoded():
		return downloaded{}, listed.mismatch(what, found.Layer.Digest.Encoded())
	case previous.checksum == found.Layer.Digest.Encoded():
		return downloaded{unchanged: true}, nil
	}
	content, err := chart.fetchLayer(ctx, found)
	if err != nil {
		return downloaded{}, r.entryFailure(what, address, err)
	}
	return downloaded{content: content}, nil
}

func (r repository) entryFailure(what string, address *url.URL, err *Error) *Error {
	switch {
	case err.Kind == Denied && !r.location.PassCredentials && origin(address) != origin(r.base):
		return failure(Denied, PartCredentials, "the index points to %s, which wants credentials; they go to another host only "+
			"from a ChartSource with passCredentials", Shown(address.String()))
	case err.Kind == NotFound || err.Kind == BadChart:
		return failure(BadChart, PartVersion, "the index lists %s, but %s", what, err.Message)
	}
	return err
}

func (e entry) mismatch(what, found string) *Error {
	return failure(mismatch, PartVersion, "the archive of %s has the digest %s, but the index says %s; "+
		"its publisher must upload it again or rebuild the index", what, found, e.Digest)
}

// archiveAddress resolves an index entry as Helm does: a relative one keeps the repository's query.
func archiveAddress(base *url.URL, listed string) (*url.URL, *Error) {
	reference, err := url.Parse(strings.TrimSpace(listed))
	if err != nil {
		return nil, failure(Invalid, PartURL, "is not a URL")
	}
	address := base.ResolveReference(reference)
	if reference.Host == "" && reference.RawQuery == "" {
		address.RawQuery = base.RawQuery
	}
	return parseHTTP(address.String())
}
