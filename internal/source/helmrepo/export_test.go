package helmrepo

import (
	"context"
	"time"

	"github.com/helmward/helmward/internal/source/backend"
	"github.com/helmward/helmward/internal/source/cache"
)

// This file gives the tests in package helmrepo_test access to the parsed index.

type (
	Index = index
	Entry = entry
)

var (
	HelmIndex = helmIndex
	AsJSON    = asJSON
)

// CachedIndex returns the parsed index of a repository that has been read before.
func (b *Backend) CachedIndex(ctx context.Context, location backend.Location) *Index {
	repo, _ := b.open(location)
	return repo.index(ctx, cache.Freshness{MaxAge: time.Hour}).Value
}
