package release

import (
	"context"

	"github.com/helmward/helmward/internal/record"
)

// Adopt marks the last revision as ours, and leaves its content as it is.
func (s *Session) Adopt(ctx context.Context, mark record.Mark) error {
	return s.relabel(ctx, s.History().LastRevision(), func(last *record.Revision) {
		last.SetMark(mark, last.Version)
		last.SetOutcome("", "")
	})
}

// CopyLabels puts the labels of our last revision on a later one that was made by hand. A rollback by hand copies older
// labels, and those would be all that is left once Helm has pruned our revision.
func (s *Session) CopyLabels(ctx context.Context, ours record.Record) error {
	return s.relabel(ctx, s.History().LastRevision(), func(last *record.Revision) {
		ours.Sensitive = ours.Sensitive || last.Record().Sensitive
		last.SetMark(ours.Mark, ours.Revision)
	})
}

// RecordSource notes on a revision that its chart now comes from another address, or from another Git tag.
func (s *Session) RecordSource(ctx context.Context, number int, source, tag string) error {
	return s.relabel(ctx, number, func(revision *record.Revision) { revision.SetSource(source, tag) })
}

func (s *Session) relabel(ctx context.Context, number int, change func(*record.Revision)) error {
	revision, err := s.Revision(ctx, number)
	if err != nil {
		return err
	}
	change(revision)
	return s.mask(s.store.UpdateLabels(ctx, revision))
}

// MarkFailed closes the last revision, whose action nobody is running any more, so that another can follow.
func (s *Session) MarkFailed(ctx context.Context, outcome record.Outcome, why string) error {
	last, err := s.Revision(ctx, s.History().LastRevision())
	if err != nil {
		return err
	}
	if last.Info.Status == record.Uninstalling {
		// The install that follows takes over or removes what it has left.
		last.SetStatus(record.Uninstalled, why)
	} else {
		last.Fail(outcome, why)
	}
	return s.mask(s.store.Update(ctx, last))
}
