package registration

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// Recheck is the longest pause of a Loop. It catches what no watch tells of, such as a Certificate that fails to renew.
const Recheck = 5 * time.Minute

// Loop runs a keeper's work again whenever something has changed.
type Loop struct {
	changed chan struct{}
}

// NewLoop returns a Loop that is yet to be run.
func NewLoop() Loop {
	return Loop{changed: make(chan struct{}, 1)}
}

// Changed says that the keeper's Secret or a webhook configuration has changed.
func (l Loop) Changed() {
	select {
	case l.changed <- struct{}{}:
	default:
	}
}

// Run calls sync until ctx is done. sync returns how long it may rest, with an error too. An error that stays the same
// is logged once, with the complaint.
func (l Loop) Run(ctx context.Context, complaint string, sync func(context.Context) (time.Duration, error)) {
	for logged := ""; ctx.Err() == nil; {
		pause, err := sync(ctx)
		switch {
		case err == nil:
			logged = ""
		case apierrors.IsConflict(err):
			pause = 0 // Another replica was first.
		case err.Error() != logged && ctx.Err() == nil:
			logged = err.Error()
			log.FromContext(ctx).Error(err, complaint)
		}
		select {
		case <-ctx.Done():
		case <-l.changed:
		case <-time.After(min(pause, Recheck)):
		}
	}
}
