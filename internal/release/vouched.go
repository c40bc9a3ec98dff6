package release

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"helm.sh/helm/v3/pkg/release"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/record"
	"github.com/helmward/helmward/internal/vouch"
)

// SetVouched replaces the list of the revisions that the session may run hooks and apply objects from.
func (s *Session) SetVouched(vouched *v1.Vouched) {
	s.options.Vouched = vouched
}

// Digest returns that of a stored revision.
func (s *Session) Digest(ctx context.Context, number int) (string, error) {
	revision, err := s.Revision(ctx, number)
	if err != nil {
		return "", err
	}
	if s.digests[number] == "" {
		s.digests[number] = vouch.Digest(revision.Release)
	}
	return s.digests[number], nil
}

// Vouched returns the entry that vouches for a stored revision, or an error if nothing may be run or applied from it.
func (s *Session) Vouched(ctx context.Context, number int) (*v1.VouchedRevision, error) {
	digest, err := s.Digest(ctx, number)
	if err != nil {
		return nil, err
	}
	stored := s.History().Find(number)
	if stored == nil {
		return nil, record.ErrChanged
	}
	if s.trustsAll {
		return &v1.VouchedRevision{Revision: number, Digest: digest}, nil
	}
	return vouch.Check(s.options.Vouched, *stored, digest)
}

// vouchedRevision is like Revision, for one whose content is to reach the cluster.
func (s *Session) vouchedRevision(ctx context.Context, number int) (*record.Revision, error) {
	if _, err := s.Vouched(ctx, number); err != nil {
		return nil, err
	}
	return s.Revision(ctx, number)
}

// isVouched is for a revision that has been read already.
func (s *Session) isVouched(ctx context.Context, number int) bool {
	_, err := s.Vouched(ctx, number)
	return err == nil
}

// useVouchedHooks is for an uninstall, which goes ahead even if the last record is not vouched for. That
// record then gets the hooks of the newest revision that is, or none.
func (e *execution) useVouchedHooks(ctx context.Context) error {
	for _, stored := range slices.Backward(vouch.StillUsable(e.History())) {
		digest, err := e.Digest(ctx, stored.Revision)
		if errors.Is(err, record.ErrCorrupt) {
			continue
		} else if err != nil {
			return err
		}
		stored.Status = record.Uninstalling // Only the content counts here.
		if _, err := vouch.Check(e.options.Vouched, stored, digest); err != nil {
			continue
		}
		if stored.Revision == e.revision.Version {
			return nil
		}
		source, err := e.Revision(ctx, stored.Revision)
		if err == nil {
			e.replaceHooks(source.Hooks, fmt.Sprintf("the hooks of revision %d are run in place of its own", stored.Revision))
		}
		return err
	}
	e.replaceHooks(nil, "its hooks are not run")
	return nil
}

// replaceHooks keeps what the record knows of the runs of those hooks that it has too, so that none runs twice.
func (e *execution) replaceHooks(vouched []*release.Hook, consequence string) {
	own := map[string]*release.Hook{}
	for _, hook := range e.revision.Hooks {
		own[vouch.HookDigest(hook)] = hook
	}
	e.revision.Hooks = nil
	for _, hook := range vouched {
		copied := *hook
		copied.LastRun = release.HookExecution{}
		if same := own[vouch.HookDigest(hook)]; same != nil {
			copied.LastRun = same.LastRun
		}
		e.revision.Hooks = append(e.revision.Hooks, &copied)
	}
	e.warn(fmt.Sprintf("the record of revision %d was made or changed by someone else, so %s", e.revision.Version, consequence))
}
