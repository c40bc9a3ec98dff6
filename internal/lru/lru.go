// Package lru is a cache that is bounded by the total weight of its entries.
package lru

import (
	"container/list"
	"sync"
)

// Cache drops its least recently used entries when it is over budget. It is safe for concurrent use.
type Cache[K comparable, V any] struct {
	mu      sync.Mutex
	budget  int64
	weight  int64
	order   *list.List
	entries map[K]*list.Element
	evicted func(K, V)
}

type entry[K comparable, V any] struct {
	key    K
	value  V
	weight int64
}

// New returns a cache. evicted, unless nil, is called for each entry that is dropped to make room.
func New[K comparable, V any](budget int64, evicted func(K, V)) *Cache[K, V] {
	return &Cache[K, V]{budget: budget, order: list.New(), entries: map[K]*list.Element{}, evicted: evicted}
}

// Get returns an entry and marks it as used.
func (c *Cache[K, V]) Get(key K) (value V, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	element, ok := c.entries[key]
	if !ok {
		return value, false
	}
	c.order.MoveToFront(element)
	return element.Value.(*entry[K, V]).value, true
}

// Put adds or replaces an entry. The newest entry stays even if it alone is over budget.
func (c *Cache[K, V]) Put(key K, value V, weight int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if element, ok := c.entries[key]; ok {
		c.remove(element)
	}
	c.entries[key] = c.order.PushFront(&entry[K, V]{key, value, weight})
	c.weight += weight
	for c.weight > c.budget && c.order.Len() > 1 {
		if oldest := c.remove(c.order.Back()); c.evicted != nil {
			c.evicted(oldest.key, oldest.value)
		}
	}
}

// Delete drops an entry, if there is one.
func (c *Cache[K, V]) Delete(key K) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if element, ok := c.entries[key]; ok {
		c.remove(element)
	}
}

// Snapshot returns all entries, and marks none as used.
func (c *Cache[K, V]) Snapshot() map[K]V {
	c.mu.Lock()
	defer c.mu.Unlock()
	all := make(map[K]V, len(c.entries))
	for key, element := range c.entries {
		all[key] = element.Value.(*entry[K, V]).value
	}
	return all
}

func (c *Cache[K, V]) remove(element *list.Element) *entry[K, V] {
	removed := c.order.Remove(element).(*entry[K, V])
	delete(c.entries, removed.key)
	c.weight -= removed.weight
	return removed
}
