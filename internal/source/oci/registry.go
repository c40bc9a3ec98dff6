// Package oci resolves charts from OCI registries: it lists tags, reads manifests and pulls chart layers.
package oci

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/helmward/helmward/internal/lru"
	"github.com/helmward/helmward/internal/source/address"
	"github.com/helmward/helmward/internal/source/backend"
	"github.com/helmward/helmward/internal/source/cache"
	"github.com/helmward/helmward/internal/source/failure"
	"github.com/helmward/helmward/internal/source/versions"
)

// Backend resolves charts from all OCI registries. It is safe for concurrent use.
type Backend struct {
	shared    *backend.Shared
	sessions  *lru.Cache[string, *session]
	tagLists  *cache.Cache[*tagList]
	manifests *cache.Cache[*Manifest]
	pings     *cache.Cache[string]
}

// New returns a Backend whose background fetches end when ctx is done.
func New(ctx context.Context, shared *backend.Shared) *Backend {
	timeout := shared.Options.Timeout
	return &Backend{
		shared:    shared,
		sessions:  lru.New[string, *session](maxSessions, nil),
		tagLists:  cache.New(ctx, "oci-tags", timeout, shared.Lists, shared.Slots, (*tagList).size),
		manifests: cache.New[*Manifest](ctx, "oci-manifest", timeout, shared.Lists, shared.Slots, nil),
		pings:     cache.New[string](ctx, "oci-ping", timeout, shared.Lists, shared.Slots, nil),
	}
}

// tagList holds the tags that are versions, newest first. The disk cache stores it as JSON.
type tagList struct {
	Versions []string `json:"versions"`
}

func (l *tagList) size() (total int64) {
	const perVersion = 40
	for _, version := range l.Versions {
		total += int64(perVersion + len(version))
	}
	return total
}

// ArchiveKey returns the key under which a version's archive is stored on disk. It ignores a leading v, which a tag may
// have although the chart's own version does not.
func ArchiveKey(location backend.Location, name, version string) string {
	return location.CacheKey(name, strings.TrimPrefix(version, "v"))
}

// Probe pings the registry.
func (b *Backend) Probe(
	ctx context.Context, location backend.Location, fresh cache.Freshness,
) (string, cache.Expiry, *failure.Error) {
	reference, err := address.ParseRegistry(location.URL)
	if err != nil {
		return "", cache.Expiry{}, err
	}
	pinged := b.pings.Get(ctx, fresh, cache.Job[string]{
		Key:  location.CacheKey("ping"),
		What: address.Redact(location.URL),
		Fetch: func(ctx context.Context, _ string) (string, *failure.Error) {
			return b.Client(location, reference).ping(ctx)
		},
	})
	if pinged.Err != nil {
		return "", pinged.Expiry, pinged.Err
	}
	return pinged.Value, pinged.Expiry, nil
}

// chartRequest is a request, with a client for the repository that holds its chart.
type chartRequest struct {
	*Backend
	request backend.Request
	client  Client
}

// Resolve returns the chart at the request's Ref, or else that with the newest tag that its Version allows.
func (b *Backend) Resolve(
	ctx context.Context, request backend.Request, fresh cache.Freshness,
) (backend.Resolved, *failure.Error) {
	reference, err := address.ParseRegistry(request.URL)
	if err != nil {
		return backend.Resolved{}, err
	}
	reference.Repository = strings.TrimPrefix(reference.Repository+"/"+request.Name, "/")
	if reference.ValidateRepository() != nil {
		return backend.Resolved{}, failure.Newf(failure.Invalid, failure.PartName,
			"a registry takes only names of lower-case letters and digits, with . _ - or / between them")
	}
	if _, err := versions.ParseRange(request.Version); err != nil {
		return backend.Resolved{}, err
	}
	chart := chartRequest{Backend: b, request: request, client: b.Client(request.Location, reference)}
	if request.Ref != "" {
		return chart.resolveRef(ctx, fresh)
	}
	chosen := chart.choose(ctx, fresh)
	if !chosen.Usable() {
		return backend.Resolved{Expiry: chosen.Expiry, Outage: chosen.listOutage}, chosen.Err
	}
	got := chart.archive(ctx, chosen.Value, fresh)
	if !got.Usable() {
		return backend.Resolved{Expiry: got.Expiry}, got.Err
	}
	return backend.Resolved{
		Chart:    got.Value.Chart,
		Revision: chosen.Value.version(),
		Newest:   chosen.newest,
		Outage:   cmp.Or(chosen.Err, chosen.listOutage),
		Expiry:   chosen.Expiry,
		Evidence: b.Evidence(request.Location, chart.client, chosen.Value),
	}, nil
}

// choice is the manifest that a request selects.
type choice struct {
	cache.Result[*Manifest]
	// listOutage is set if the tags could not be listed, so that an earlier list was used.
	listOutage *failure.Error
	// newest is the highest stable version, if the tags were listed.
	newest string
}

func (c chartRequest) choose(ctx context.Context, fresh cache.Freshness) choice {
	if !versions.IsExact(c.request.Version) {
		return c.chooseInRange(ctx, fresh)
	}
	// Some logins may pull but not list tags, so an exact version is tried directly first. If that fails, the list can
	// still find a tag with build metadata, or suggest other versions.
	direct := c.manifest(ctx, c.request.Version, fresh)
	listMayHelp := !direct.Usable() && (direct.Err.Kind == failure.NotFound || direct.Err.Kind == failure.Unreachable)
	if !listMayHelp {
		return choice{Result: direct}
	}
	listed := c.chooseListed(ctx, fresh)
	directFailureSaysMore := !listed.Usable() &&
		(direct.Err.Kind == failure.Unreachable || listed.Err.Kind == failure.Denied)
	if directFailureSaysMore {
		return choice{Result: direct}
	}
	return listed
}

var leadingZero = regexp.MustCompile(`^v?\d+\.0\d+$`)

// chooseInRange picks from the list of tags. A range such as 2024.01 can also be a tag itself, which Helm would pull.
func (c chartRequest) chooseInRange(ctx context.Context, fresh cache.Freshness) choice {
	// Nobody writes a range with a leading zero, so such a tag comes before those that it would match.
	if leadingZero.MatchString(c.request.Version) {
		if direct := c.manifest(ctx, c.request.Version, fresh); direct.Usable() || !isNotFound(direct.Err) {
			return choice{Result: direct}
		}
	}
	listed := c.chooseListed(ctx, fresh)
	mayBeTag := versions.Parse(c.request.Version) != nil
	if listed.Usable() || !mayBeTag || listed.Err.Kind != failure.NotFound && listed.Err.Kind != failure.Denied {
		return listed
	}
	direct := c.manifest(ctx, c.request.Version, fresh)
	if !direct.Usable() && direct.Err.Kind != failure.Pending {
		return listed
	}
	direct.Expiry = direct.And(listed.Expiry)
	return choice{Result: direct, listOutage: listed.listOutage}
}

// chooseListed picks a version from the list of tags. If that tag is gone, it lists the tags once more.
func (c chartRequest) chooseListed(ctx context.Context, fresh cache.Freshness) choice {
	for retried := false; ; retried = true {
		listed := c.tags(ctx, fresh)
		if !listed.Usable() {
			return choice{Result: cache.Result[*Manifest]{Err: listed.Err, Expiry: listed.Expiry}}
		}
		version, err := listed.Value.find(c.request)
		if err != nil {
			return choice{Result: cache.Result[*Manifest]{Err: err, Expiry: listed.Expiry}, listOutage: listed.Err}
		}
		if listed.Err != nil {
			// The registry is unreachable, so asking it for the manifest too would only double the wait.
			fresh.LastGood = true
		}
		found := c.manifest(ctx, version, fresh)
		switch {
		case listed.Err != nil && found.Usable():
			found.Expiry = listed.Expiry
		case found.Fetched == nil:
			found.Expiry = found.And(listed.Expiry)
		}
		if retried || !isNotFound(found.Err) {
			return choice{Result: found, listOutage: listed.Err, newest: versions.NewestStable(slices.Values(listed.Value.Versions))}
		}
		// The tag may have been deleted since the list was read.
		fresh.Since, fresh.LastGood = found.Ended, false
	}
}

func (l *tagList) find(request backend.Request) (string, *failure.Error) {
	if len(l.Versions) == 0 {
		return "", failure.Newf(failure.NotFound, failure.PartVersion,
			"no tag of %s is a version such as 1.2.3; publish one with `helm push`", request.Name)
	}
	at, err := versions.Pick(request.Name, request.Version, l.Versions)
	return l.Versions[at], err
}

func (c chartRequest) tags(ctx context.Context, fresh cache.Freshness) cache.Result[*tagList] {
	return c.tagLists.Get(ctx, fresh, cache.Persist(c.shared.Disk, cache.Job[*tagList]{
		Key:  c.request.CacheKey("tags of " + c.request.Name),
		What: "the tag list of " + c.client.what,
		Fetch: func(ctx context.Context, previous *tagList) (*tagList, *failure.Error) {
			listed, err := c.client.fetchVersions(ctx)
			if err != nil || (previous != nil && slices.Equal(listed, previous.Versions)) {
				return previous, err
			}
			return &tagList{Versions: listed}, nil
		},
	}))
}

func (c chartRequest) manifest(ctx context.Context, version string, fresh cache.Freshness) cache.Result[*Manifest] {
	return c.manifests.Get(ctx, fresh, cache.Persist(c.shared.Disk, cache.Job[*Manifest]{
		Key:  c.request.CacheKey("manifest of " + c.request.Name + ":" + version),
		What: c.client.what + " " + version,
		Fetch: func(ctx context.Context, previous *Manifest) (*Manifest, *failure.Error) {
			found, err := c.client.FetchManifest(ctx, version, previous)
			if !isNotFound(err) {
				return found, err
			}
			found, otherErr := c.client.FetchManifest(ctx, toggleVPrefix(version), previous)
			if isNotFound(otherErr) {
				return nil, err
			}
			return found, otherErr
		},
	}))
}

// toggleVPrefix returns the other way to tag a version: v1.2.3 for 1.2.3, and 1.2.3 for v1.2.3.
func toggleVPrefix(version string) string {
	if bare, hadPrefix := strings.CutPrefix(version, "v"); hadPrefix {
		return bare
	}
	return "v" + version
}

func isNotFound(err *failure.Error) bool {
	return err != nil && err.Kind == failure.NotFound
}

func (c chartRequest) archive(ctx context.Context, found *Manifest, fresh cache.Freshness) cache.Result[cache.Archive] {
	what := c.request.Name + " " + found.version()
	diskKey := ArchiveKey(c.request.Location, c.request.Name, found.version())
	if c.request.Ref != "" {
		// A tag that moves must not replace what an earlier manifest had, which a gate may still choose.
		what, diskKey = c.client.named(found.Tag), c.request.CacheKey(c.request.Name, found.Layer.Digest.String())
	}
	return c.shared.Archives.Get(ctx, fresh, cache.Job[cache.Archive]{
		Key:       c.request.CacheKey(c.request.Name, found.Tag, found.Layer.Digest.String()),
		What:      what,
		Immutable: true,
		Stored:    func() bool { return c.shared.Disk.Touch(diskKey) },
		Restore: func() (cache.Archive, bool) {
			if found.Layer.Digest.Validate() != nil {
				return cache.Archive{}, false
			}
			return c.shared.Archives.FromDisk(diskKey, found.Layer.Digest.Encoded())
		},
		Fetch: func(ctx context.Context, _ cache.Archive) (cache.Archive, *failure.Error) {
			file := c.shared.Disk.NewSpool(ctx)
			defer file.Discard()
			if err := c.client.FetchLayer(ctx, found, file); err != nil {
				return cache.Archive{}, err
			}
			chart, err := c.shared.Archives.LoadAndStore(ctx, diskKey, what, file)
			return cache.Archive{Chart: chart}, err
		},
	})
}
