package reconciler

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/helmward/helmward/internal/lru"
)

// maxRecoveries bounds the entries that releases leave behind when they are deleted while unwell.
const maxRecoveries = 10_000

// recoveries has the releases that are owed an event when they are healthy again. The status cannot tell that of one
// that passes through Progressing on the way. The zero value is empty.
type recoveries struct {
	once sync.Once
	owed *lru.Cache[types.UID, bool]
}

func (r *recoveries) has(release types.UID) bool {
	r.once.Do(func() { r.owed = lru.New[types.UID, bool](maxRecoveries, nil) })
	owed, _ := r.owed.Get(release)
	return owed
}

func (r *recoveries) set(release types.UID, owed bool) {
	if r.has(release) != owed {
		r.owed.Put(release, owed, 1)
	}
}
