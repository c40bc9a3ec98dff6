package cache

import (
	"sync"

	"github.com/helmward/helmward/internal/fair"
)

const (
	// MaxFetches is how many fetches may talk to their sources at once.
	MaxFetches = 64
	// ReservedFetches of them are only for namespaces that have none running.
	ReservedFetches = 40
	// MaxUnfinished is how many fetches one namespace may have started, including those that wait for a slot.
	MaxUnfinished = 2000

	// Parsing takes several times the memory of its input, so only a few may do it at once.
	maxParsing      = 3
	reservedParsing = 1
)

// Slots bounds the work that all caches of a process do at once, and shares it fairly between namespaces.
//
// A fetch may wait for a slot to parse while it holds its slot to fetch. Whoever holds a slot to parse waits for nothing,
// and a fetch that waits for another fetch holds no slot, so there is no deadlock.
type Slots struct {
	// Parsing is held while something that came from a source is unpacked or decoded. See Holding.
	Parsing  *fair.Slots
	fetching *fair.Slots

	mu         sync.Mutex
	unfinished map[string]int
}

// NewSlots returns Slots that are all free.
func NewSlots() *Slots {
	return &Slots{
		Parsing:    fair.NewSlots(maxParsing, reservedParsing),
		fetching:   fair.NewSlots(MaxFetches, ReservedFetches),
		unfinished: map[string]int{},
	}
}

// begin counts a new fetch, unless the tenant has too many. A fetch outlives its caller, so without this bound a series
// of admissions could queue any number of them.
func (s *Slots) begin(tenant string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unfinished[tenant] >= MaxUnfinished {
		return false
	}
	s.unfinished[tenant]++
	return true
}

func (s *Slots) end(tenant string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unfinished[tenant]--
	if s.unfinished[tenant] == 0 {
		delete(s.unfinished, tenant)
	}
}
