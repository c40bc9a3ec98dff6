package lru_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/helmward/helmward/internal/lru"
)

func TestEviction(t *testing.T) {
	// A step without a weight is a Get.
	type step struct {
		key    string
		weight int64
	}
	for name, c := range map[string]struct {
		steps         []step
		kept, evicted string
	}{
		"a cache that is exactly full drops nothing": {[]step{{"a", 5}, {"b", 5}}, "ab", ""},
		"the oldest entry goes first":                {[]step{{"a", 5}, {"b", 5}, {"c", 1}}, "bc", "a"},
		"reading an entry saves it":                  {[]step{{"a", 5}, {"b", 5}, {"a", 0}, {"c", 1}}, "ac", "b"},
		"a heavy entry drops as many as it must":     {[]step{{"a", 3}, {"b", 3}, {"c", 3}, {"d", 7}}, "cd", "ab"},
		"the newest stays although it is too heavy":  {[]step{{"a", 1}, {"b", 11}}, "b", "a"},
		"one that is too heavy goes with the next":   {[]step{{"a", 11}, {"b", 1}}, "b", "a"},
		"replacing frees weight and is no eviction":  {[]step{{"a", 9}, {"a", 1}, {"b", 9}}, "ab", ""},
		"an entry that grows pushes out the others":  {[]step{{"a", 5}, {"b", 5}, {"a", 6}}, "a", "b"},
	} {
		t.Run(name, func(t *testing.T) {
			var kept, evicted string
			cache := lru.New(10, func(_, value string) { evicted += value })
			for _, s := range c.steps {
				if s.weight == 0 {
					cache.Get(s.key)
				} else {
					cache.Put(s.key, s.key, s.weight)
				}
			}
			for key := range strings.SplitSeq("abcd", "") {
				value, _ := cache.Get(key)
				kept += value
			}
			if kept != c.kept || evicted != c.evicted {
				t.Errorf("kept %q and evicted %q, want %q and %q", kept, evicted, c.kept, c.evicted)
			}
		})
	}
}

func TestPutReplacesTheValue(t *testing.T) {
	cache := lru.New[string, int](1, nil)
	cache.Put("evicted without a callback", 0, 1)
	cache.Put("a", 1, 1)
	cache.Put("a", 2, 1)
	if value, ok := cache.Get("a"); !ok || value != 2 {
		t.Errorf("got %d, %t; want 2", value, ok)
	}
}

func TestConcurrentUseLosesNoEntry(t *testing.T) {
	const writers, each, budget = 8, 500, 10
	var seen []int
	cache := lru.New(budget, func(key int, _ struct{}) { seen = append(seen, key) })
	var group sync.WaitGroup
	for writer := range writers {
		group.Go(func() {
			for i := range each {
				cache.Put(writer*each+i, struct{}{}, 1)
				cache.Get(i)
			}
		})
	}
	group.Wait()
	slices.Sort(seen)
	if got := len(slices.Compact(seen)); got != writers*each-budget {
		t.Errorf("%d entries were evicted, want all but %d of %d", got, budget, writers*each)
	}
}
