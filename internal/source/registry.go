package source

import (
	"context"
	"slices"
	"strings"

	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/helmward/helmward/internal/lru"
)

// registries reads charts from OCI registries.
type registries struct {
	options   Options
	web       *web
	disk      *disk
	archives  *archives
	sessions  *lru.Cache[string, *auth.Client]
	tagLists  *table[*tagList]
	manifests *table[*manifest]
	pings     *table[string]
}

// tagList is the tags that are versions, newest first. Its JSON is what the cache folder keeps.
type tagList struct {
	Versions []string `json:"versions"`
}

func (l *tagList) size() int64 {
	const perVersion = 50
	return int64(len(l.Versions)) * perVersion
}

// layerKey names the stored archive of a version. A tag may have a v that the chart's version lacks.
func (r Request) layerKey(version string) string {
	return r.key(r.Name, strings.TrimPrefix(version, "v"))
}

func parseRegistry(location Location) (registry.Reference, *Error) {
	reference, err := parseOCI(location.URL)
	if err == nil && reference.Reference != "" {
		err = failure(Invalid, PartURL, "must have no tag or digest; end it before the chart's name, and set name and version")
	}
	return reference, err
}

func (r *registries) probe(ctx context.Context, location Location, fresh Freshness) (string, Expiry, *Error) {
	reference, err := parseRegistry(location)
	if err != nil {
		return "", Expiry{}, err
	}
	pinged := r.pings.get(ctx, fresh, job[string]{
		key: location.key("ping"), what: Shown(location.URL),
		fetch: func(ctx context.Context, _ string) (string, *Error) { return r.connect(location, reference).ping(ctx) },
	})
	if pinged.err != nil {
		return "", pinged.Expiry, pinged.err
	}
	return pinged.value, pinged.Expiry, nil
}

// registryChart is a request, and the way to its chart.
type registryChart struct {
	*registries
	request Request
	client  registryClient
}

func (r *registries) resolve(ctx context.Context, request Request, fresh Freshness) (Resolved, *Error) {
	reference, err := parseRegistry(request.Location)
	if err != nil {
		return Resolved{}, err
	}
	reference.Repository = strings.TrimPrefix(reference.Repository+"/"+request.Name, "/")
	if reference.ValidateRepository() != nil {
		return Resolved{}, failure(Invalid, PartName, "a registry takes only names of lower-case letters and digits, with . _ - or / between them")
	}
	if _, err := parseRange(request.Version); err != nil {
		return Resolved{}, err
	}
	chart := registryChart{registries: r, request: request, client: r.connect(request.Location, reference)}
	chosen := chart.choose(ctx, fresh)
	if !chosen.usable() {
		return Resolved{Expiry: chosen.Expiry, Outage: chosen.listOutage}, chosen.err
	}
	got := chart.archive(ctx, chosen.value, fresh)
	if !got.usable() {
		return Resolved{Expiry: got.Expiry}, got.err
	}
	resolved := Resolved{Chart: got.value.chart, Revision: chosen.value.version(), Outage: chosen.err, Expiry: chosen.Expiry}
	if resolved.Outage == nil {
		resolved.Outage = chosen.listOutage
	}
	return resolved, nil
}

// choice is the manifest that a request selects.
type choice struct {
	answer[*manifest]
	// listOutage is set if it was selected from the last good list of tags.
	listOutage *Error
}

func (c registryChart) choose(ctx context.Context, fresh Freshness) choice {
	if !IsExact(c.request.Version) {
		return c.chooseListed(ctx, fresh)
	}
	// Some logins may pull but not list. The list is still needed for a tag with build metadata, and to name others.
	direct := c.manifest(ctx, c.request.Version, fresh)
	if direct.usable() || (direct.err.Kind != NotFound && direct.err.Kind != Unreachable) {
		return choice{answer: direct}
	}
	listed := c.chooseListed(ctx, fresh)
	if !listed.usable() && (direct.err.Kind == Unreachable || listed.err.Kind == Denied) {
		return choice{answer: direct}
	}
	return listed
}

func (c registryChart) chooseListed(ctx context.Context, fresh Freshness) choice {
	for again := false; ; again = true {
		listed := c.tags(ctx, fresh)
		if !listed.usable() {
			return choice{answer: answer[*manifest]{err: listed.err, Expiry: listed.Expiry}}
		}
		version, err := listed.value.find(c.request)
		if err != nil {
			return choice{answer[*manifest]{err: err, Expiry: listed.Expiry}, listed.err}
		}
		if listed.err != nil {
			// Asking for the manifest too would only double the wait.
			fresh.LastGood = true
		}
		found := c.manifest(ctx, version, fresh)
		switch {
		case listed.err != nil && found.usable():
			found.Expiry = listed.Expiry
		case found.Fetched == nil:
			found.Expiry = found.And(listed.Expiry)
		}
		if again || found.err == nil || found.err.Kind != NotFound {
			return choice{found, listed.err}
		}
		// The tag may have been deleted since the list was read.
		fresh.Since, fresh.LastGood = found.ended, false
	}
}

func (l *tagList) find(request Request) (string, *Error) {
	if len(l.Versions) == 0 {
		return "", failure(NotFound, PartVersion, "no tag of %s is a version such as 1.2.3; publish one with `helm push`", request.Name)
	}
	at, err := pick(request.Name, request.Version, l.Versions)
	return l.Versions[at], err
}

func (c registryChart) tags(ctx context.Context, fresh Freshness) answer[*tagList] {
	return c.tagLists.get(ctx, fresh, kept(c.disk, job[*tagList]{
		key: c.request.key("tags of " + c.request.Name), what: "the tag list of " + c.client.what,
		fetch: func(ctx context.Context, previous *tagList) (*tagList, *Error) {
			versions, err := c.client.fetchVersions(ctx)
			if err != nil || (previous != nil && slices.Equal(versions, previous.Versions)) {
				return previous, err
			}
			return &tagList{Versions: versions}, nil
		},
	}))
}

func (c registryChart) manifest(ctx context.Context, version string, fresh Freshness) answer[*manifest] {
	return c.manifests.get(ctx, fresh, kept(c.disk, job[*manifest]{
		key: c.request.key("manifest of " + c.request.Name + ":" + version), what: c.client.what + " " + version,
		fetch: func(ctx context.Context, previous *manifest) (*manifest, *Error) {
			respelled, hadPrefix := strings.CutPrefix(version, "v")
			if !hadPrefix {
				respelled = "v" + version
			}
			found, err := c.client.fetchManifest(ctx, version, previous)
			if err != nil && err.Kind == NotFound {
				if other, otherErr := c.client.fetchManifest(ctx, respelled, previous); otherErr == nil || otherErr.Kind != NotFound {
					return other, otherErr
				}
			}
			return found, err
		},
	}))
}

func (c registryChart) archive(ctx context.Context, found *manifest, fresh Freshness) answer[archive] {
	what, stored := c.request.Name+" "+found.version(), c.request.layerKey(found.version())
	return c.archives.loaded.get(ctx, fresh, job[archive]{
		key: c.request.key(c.request.Name, found.Tag, found.Layer.Digest.String()), what: what, immutable: true,
		restore: func() (archive, bool) {
			if found.Layer.Digest.Validate() != nil {
				return archive{}, false
			}
			return c.archives.fromDisk(stored, found.Layer.Digest.Encoded())
		},
		fetch: func(ctx context.Context, _ archive) (archive, *Error) {
			content, err := c.client.fetchLayer(ctx, found)
			if err != nil {
				return archive{}, err
			}
			chart, err := c.archives.load(what, content)
			if err == nil {
				c.disk.write(stored, content)
			}
			return archive{chart: chart}, err
		},
	})
}
