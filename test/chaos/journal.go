package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// everywhere is the namespace of a failure that meets every release.
const everywhere = ""

// journal has a book for each namespace, and knows when failures were injected.
type journal struct {
	mu           sync.Mutex
	books        map[string]*book
	disturbances map[string][]*disturbance
	// explained counts revisions by their reason, and held the changes that were held by their gate.
	explained, held map[string]int
}

// disturbance is an injected failure. It has no end while it lasts.
type disturbance struct{ end time.Time }

func newJournal() *journal {
	return &journal{
		books: map[string]*book{}, disturbances: map[string][]*disturbance{},
		explained: map[string]int{}, held: map[string]int{},
	}
}

func (j *journal) open(namespace string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.books[namespace] = newBook(j, namespace)
}

func (j *journal) note(c change) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if b := j.books[c.namespace]; b != nil {
		return b.note(c)
	}
	return nil
}

// read lends a book.
func (j *journal) read(namespace string, use func(*book)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	use(j.books[namespace])
}

// remark puts a line into the story of a namespace.
func (j *journal) remark(namespace, line string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for name, b := range j.books {
		if namespace == everywhere || namespace == name {
			b.tell("-- %s", line)
		}
	}
}

// disturb notes that a failure begins, and returns what notes its end.
func (j *journal) disturb(namespace, what string) (end func()) {
	j.remark(namespace, what)
	j.mu.Lock()
	defer j.mu.Unlock()
	d := &disturbance{}
	j.disturbances[namespace] = append(j.disturbances[namespace], d)
	return func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		d.end = time.Now()
	}
}

// disturbedSince is for a caller that holds the lock.
func (j *journal) disturbedSince(namespace string, since time.Time) bool {
	// The last write of a process may land a moment after its kill.
	const lag = time.Second
	return slices.ContainsFunc(slices.Concat(j.disturbances[everywhere], j.disturbances[namespace]), func(d *disturbance) bool {
		return d.end.IsZero() || d.end.Add(lag).After(since)
	})
}

func (j *journal) reasons() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return counts(j.explained) + "; changes held: " + counts(j.held)
}

func counts(of map[string]int) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(of)) {
		parts = append(parts, fmt.Sprint(of[name], " ", name))
	}
	return strings.Join(parts, ", ")
}
