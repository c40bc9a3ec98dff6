// Package source turns a chart reference into a loaded chart, through caches that all releases share. It is the entry
// point for the rest of Helmward, and hands each request to the backend for its type: helmrepo, oci or git.
package source

import (
	"context"
	"maps"
	"slices"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/source/backend"
	"github.com/helmward/helmward/internal/source/cache"
	"github.com/helmward/helmward/internal/source/failure"
	"github.com/helmward/helmward/internal/source/git"
	"github.com/helmward/helmward/internal/source/helmrepo"
	"github.com/helmward/helmward/internal/source/oci"
	"github.com/helmward/helmward/internal/source/transport"
)

// Sources resolves charts. It is safe for concurrent use.
type Sources struct {
	shared   *backend.Shared
	backends map[v1.SourceType]backend.Backend
	git      *git.Backend
	files    *cache.Cache[transport.Downloaded]
	*verifier
}

// New returns Sources whose fetches run in the background until they end, time out, or ctx is done.
func New(ctx context.Context, options Options) (*Sources, error) {
	shared, err := backend.NewShared(ctx, options)
	if err != nil {
		return nil, err
	}
	registries := oci.New(ctx, shared)
	repositories := helmrepo.New(ctx, shared, registries)
	// A chart in Git may depend on charts from these two types of source.
	packaged := map[v1.SourceType]backend.Backend{v1.SourceTypeHelm: repositories, v1.SourceTypeOCI: registries}
	backends := maps.Clone(packaged)
	fromGit := git.New(ctx, shared, packaged)
	backends[v1.SourceTypeGit] = fromGit
	fileSize := func(file transport.Downloaded) int64 { return int64(len(file.Content)) }
	return &Sources{
		shared:   shared,
		backends: backends,
		git:      fromGit,
		verifier: newVerifier(ctx, shared),
		files:    cache.New(ctx, "values", options.Timeout, shared.Contents, shared.Slots, fileSize),
	}, nil
}

// Resolve returns the chart that a request names. The Expiry is set with an error too.
func (s *Sources) Resolve(ctx context.Context, request Request, fresh Freshness) (Resolved, *Error) {
	resolved, err := s.backends[request.Type].Resolve(ctx, request, fresh.NotBefore(request.PushedAt))
	if err != nil {
		return resolved, err
	}
	chart := resolved.Chart
	if resolved.Mismatch != nil && !slices.Contains(request.KnownDigests, chart.Digest) {
		return Resolved{Expiry: resolved.Expiry}, resolved.Mismatch
	}
	if err := chart.Installable(); err != nil {
		part := PartName
		if request.Type == v1.SourceTypeGit {
			part = PartPath
		}
		return Resolved{Expiry: resolved.Expiry}, failure.Newf(BadChart, part,
			"%s %s: %v", chart.Name, chart.Version, err)
	}
	return resolved, nil
}

// GitFile returns the file at a request's Path in Git. The Resolved tells of its commit, and is set with an error too.
func (s *Sources) GitFile(ctx context.Context, request Request, fresh Freshness) (GitFile, Resolved, *Error) {
	return s.git.File(ctx, request, fresh.NotBefore(request.PushedAt))
}

// Probe checks that a source answers, and describes it.
func (s *Sources) Probe(ctx context.Context, location Location, fresh Freshness) (string, Expiry, *Error) {
	return s.backends[location.Type].Probe(ctx, location, fresh.NotBefore(location.PushedAt))
}
