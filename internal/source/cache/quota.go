package cache

import "sync"

// assuredShare is the part of a Quota that a tenant may hold even when it is used up: one eighth.
const assuredShare = 8

// Quota bounds the bytes that the fetches under way hold together. Once it is used up, it refuses only tenants that hold
// more than an eighth of it, so that one tenant's large downloads do not fail another's ordinary ones. It is safe for
// concurrent use.
type Quota struct {
	limit int64

	mu    sync.Mutex
	total int64
	held  map[string]int64
}

// NewQuota returns a Quota of so many bytes.
func NewQuota(limit int64) *Quota {
	return &Quota{limit: limit, held: map[string]int64{}}
}

// Take reports whether the tenant may hold so many more bytes. If so, it must give them back later.
func (q *Quota) Take(tenant string, bytes int64) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.total+bytes > q.limit && q.held[tenant]+bytes > q.limit/assuredShare {
		return false
	}
	q.total += bytes
	q.held[tenant] += bytes
	return true
}

// GiveBack undoes Take.
func (q *Quota) GiveBack(tenant string, bytes int64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.total -= bytes
	q.held[tenant] -= bytes
	if q.held[tenant] == 0 {
		delete(q.held, tenant)
	}
}
