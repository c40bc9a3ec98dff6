// Package fair shares something scarce, such as renderers or connections, between tenants. A tenant is a namespace.
package fair

import (
	"context"
	"slices"
	"sync"
)

type tenantKey struct{}

// WithTenant returns a context whose work counts against a namespace.
func WithTenant(ctx context.Context, namespace string) context.Context {
	return context.WithValue(ctx, tenantKey{}, namespace)
}

// Tenant returns the namespace that WithTenant has set, or "".
func Tenant(ctx context.Context) string {
	namespace, _ := ctx.Value(tenantKey{}).(string)
	return namespace
}

// Slots is a semaphore that no tenant can fill. The last few slots are reserved for tenants that hold none, and a slot
// that becomes free goes to the waiting tenant that holds the fewest. It is safe for concurrent use.
type Slots struct {
	reserved int

	mu   sync.Mutex
	free int
	held map[string]int
	// waiting has the callers of each tenant, oldest first. turns has those tenants, the one served last at the end.
	waiting map[string][]chan struct{}
	turns   []string
}

// NewSlots returns so many slots, of which some are reserved.
func NewSlots(size, reserved int) *Slots {
	return &Slots{reserved: reserved, free: size, held: map[string]int{}, waiting: map[string][]chan struct{}{}}
}

// Acquire waits for a slot for the context's tenant. Unless it fails, the caller must call release once.
func (s *Slots) Acquire(ctx context.Context) (release func(), err error) {
	tenant, granted := Tenant(ctx), make(chan struct{})
	s.mu.Lock()
	if len(s.waiting[tenant]) == 0 {
		s.turns = append(s.turns, tenant)
	}
	s.waiting[tenant] = append(s.waiting[tenant], granted)
	s.grant()
	s.mu.Unlock()
	select {
	case <-granted:
	case <-ctx.Done():
		if s.withdraw(tenant, granted) {
			return nil, context.Cause(ctx)
		}
	}
	return func() { s.release(tenant) }, nil
}

func (s *Slots) release(tenant string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.free++
	s.held[tenant]--
	if s.held[tenant] == 0 {
		delete(s.held, tenant)
	}
	s.grant()
}

// withdraw takes a caller out of the line. It returns false if the caller has just been given a slot.
func (s *Slots) withdraw(tenant string, caller chan struct{}) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	at := slices.Index(s.waiting[tenant], caller)
	if at >= 0 {
		s.setWaiting(tenant, slices.Delete(s.waiting[tenant], at, at+1))
	}
	return at >= 0
}

// grant hands out the free slots. The caller holds the lock.
func (s *Slots) grant() {
	for s.free > 0 && len(s.turns) > 0 {
		tenant := slices.MinFunc(s.turns, func(a, b string) int { return s.held[a] - s.held[b] })
		if s.held[tenant] > 0 && s.free <= s.reserved {
			return
		}
		s.free--
		s.held[tenant]++
		close(s.waiting[tenant][0])
		s.setWaiting(tenant, s.waiting[tenant][1:])
	}
}

// setWaiting replaces a tenant's line, and sends the tenant to the end of the turns.
func (s *Slots) setWaiting(tenant string, callers []chan struct{}) {
	s.turns = slices.DeleteFunc(s.turns, func(other string) bool { return other == tenant })
	if len(callers) == 0 {
		delete(s.waiting, tenant)
		return
	}
	s.waiting[tenant], s.turns = callers, append(s.turns, tenant)
}
