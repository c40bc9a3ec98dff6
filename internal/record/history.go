package record

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// History is the records of one release, oldest first.
type History []Record

// ReadHistory reads the metadata of the Secrets of one release.
func ReadHistory(secrets []metav1.PartialObjectMetadata) History {
	var history History
	for i := range secrets {
		if ReleaseOf(&secrets[i]) != "" {
			history = append(history, readRecord(&secrets[i]))
		}
	}
	slices.SortFunc(history, func(a, b Record) int { return a.Revision - b.Revision })
	return history
}

// Newest returns the newest record that passes the test, or nil.
func (h History) Newest(test func(Record) bool) *Record {
	for i := len(h) - 1; i >= 0; i-- {
		if test(h[i]) {
			return &h[i]
		}
	}
	return nil
}

// Last returns the newest record, or nil.
func (h History) Last() *Record {
	return h.Newest(func(Record) bool { return true })
}

// LastRevision returns the number of the newest record, or 0.
func (h History) LastRevision() int {
	if last := h.Last(); last != nil {
		return last.Revision
	}
	return 0
}

// Find returns the record of a revision, or nil.
func (h History) Find(revision int) *Record {
	return h.Newest(func(r Record) bool { return r.Revision == revision })
}

// LastAttempt returns the last record that Helmward wrote for an install or an upgrade, or nil.
func (h History) LastAttempt() *Record {
	return h.Newest(func(r Record) bool { return r.Marked && r.RollbackTo == 0 })
}

// Current returns the records since the release was last uninstalled.
func (h History) Current() History {
	for i := len(h) - 1; i >= 0; i-- {
		if h[i].Status == Uninstalled {
			return h[i+1:]
		}
	}
	return h
}

// Deployed returns the revision that last succeeded, or nil.
func (h History) Deployed() *Record {
	if deployed := h.Newest(func(r Record) bool { return r.Status == Deployed }); deployed != nil {
		return deployed
	}
	// Helm's command line supersedes the old revision before it calls the new one deployed.
	return h.Newest(func(r Record) bool { return r.Status == Superseded })
}

// Before returns the newest revision before the given one that succeeded and did not turn unhealthy, or nil.
func (h History) Before(revision int) *Record {
	return h.Newest(func(r Record) bool { return r.Revision < revision && r.Succeeded() && r.Outcome != Unhealthy })
}

// LastTested is like Before, but skips revisions whose tests failed or did not finish.
func (h History) LastTested(before int) *Record {
	return h.Newest(func(r Record) bool {
		return r.Revision < before && r.Succeeded() && !slices.Contains([]Outcome{Unhealthy, Untested, TestsFailed}, r.Outcome)
	})
}

// LastMarked returns the last record that Helmward wrote. If Helm has pruned all of those, it returns the last that
// inherited their labels. It returns nil if there is neither.
func (h History) LastMarked() *Record {
	if marked := h.Newest(func(r Record) bool { return r.Marked }); marked != nil {
		return marked
	}
	return h.Newest(func(r Record) bool { return r.Owner != "" })
}

// Needed returns the revisions that decisions rest on: the last, the deployed one, and one that a rollback may go to or
// has just undone.
func (h History) Needed() map[int]bool {
	last := h.Last()
	if last == nil {
		return map[int]bool{}
	}
	needed := map[int]bool{last.Revision: true, last.RollbackTo: !last.Succeeded()}
	// A rollback has the old chart. While the source is down, only the revision that it undid tells which is wanted.
	if attempt := h.LastAttempt(); attempt != nil && last.RollbackTo > 0 {
		needed[attempt.Revision] = true
	}
	for _, kept := range []*Record{h.LastTested(last.Revision + 1), h.Deployed()} {
		if kept != nil {
			needed[kept.Revision] = true
		}
	}
	return needed
}

// Same tells whether two readings saw the very same Secrets.
func (h History) Same(other History) bool {
	return slices.EqualFunc(h, other, func(a, b Record) bool { return a.ResourceVersion == b.ResourceVersion })
}

// Live returns the records whose objects may be in the cluster: the one that last succeeded and all after it.
func (h History) Live() History {
	if deployed := h.Deployed(); deployed != nil {
		return h[slices.IndexFunc(h, func(r Record) bool { return r.Revision == deployed.Revision }):]
	}
	return h
}

// with returns a copy that has the record in place of the one with its revision, or at the end.
func (h History) with(record Record) History {
	changed := slices.Clone(h)
	if at := slices.IndexFunc(h, func(r Record) bool { return r.Revision == record.Revision }); at >= 0 {
		changed[at] = record
		return changed
	}
	return append(changed, record)
}

func (h History) without(revision int) History {
	return slices.DeleteFunc(slices.Clone(h), func(r Record) bool { return r.Revision == revision })
}
