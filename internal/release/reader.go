package release

import (
	"context"

	"github.com/helmward/helmward/internal/candidate"
	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/record"
	"github.com/helmward/helmward/internal/vouch"
)

// Reader is a session for admission. It has no actions, and its client can send nothing but reads and dry runs.
type Reader struct {
	session *Session
}

// OpenReader is like Open. If nothing is vouched for yet, it takes the records as they are, as the reconciler will.
func OpenReader(c *cluster.Cluster, options Options, history record.History) (*Reader, error) {
	options.Fence = cluster.ReadOnly
	session, err := Open(c, options, history)
	if err != nil {
		return nil, err
	}
	session.trustsAll = !vouch.HasRevisions(options.Vouched)
	return &Reader{session}, nil
}

// Prepare is that of a Session.
func (r *Reader) Prepare(
	ctx context.Context, pipeline candidate.Pipeline, request candidate.Request, options PrepareOptions,
) (*Prepared, error) {
	return r.session.Prepare(ctx, pipeline, request, options)
}

// Revision is that of a Session.
func (r *Reader) Revision(ctx context.Context, number int) (*record.Revision, error) {
	return r.session.Revision(ctx, number)
}

// Describe is that of a Session.
func (r *Reader) Describe(err error) string {
	return r.session.Describe(err)
}
