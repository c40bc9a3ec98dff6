package release

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/drift"
	"github.com/helmward/helmward/internal/operation"
	"github.com/helmward/helmward/internal/record"
)

// comparePause is how often objects that are ready, but differ from the manifest, are compared again. Not all are watched.
const comparePause = time.Minute

// lateError is the timeout of the wait for a revision's objects. The revision has failed, but succeeds after all if
// they become ready later.
type lateError struct{ error }

func (e *lateError) Unwrap() error { return e.error }

// LateOptions say what counts as ready for a revision that has timed out.
type LateOptions struct {
	// Jobs is true if the Jobs of the manifest must have completed.
	Jobs bool
	// Rules say when the objects of their kinds are ready.
	Rules []v1.HealthCheck
	// Ignore are the fields that others may change.
	Ignore []v1.DriftIgnore
}

// AwaitLate returns once the objects of the last revision, whose wait has timed out, are ready. It only reads.
func (s *Session) AwaitLate(ctx context.Context, options LateOptions) error {
	revision, objects, err := s.lateObjects(ctx, options)
	if err != nil {
		return s.mask(err)
	}
	if revision.Record().Progress.Event != "" {
		return nil // An earlier process has found them ready, and has begun the post hooks.
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	updates := make(chan objectUpdate)
	for _, f := range objects {
		if lack, _ := s.judgeWorkload(ctx, f, options.Rules); lack == "" && !hasPods(f.Object) {
			continue
		}
		go s.client.Follow(ctx, f.Object, f.live, func(update cluster.Update) {
			select {
			case updates <- objectUpdate{f, update}:
			case <-ctx.Done():
			}
		})
	}
	for {
		var compareAgain <-chan time.Time
		if s.areReady(ctx, objects, options) {
			if matches, err := s.matchManifest(ctx, objects, options); matches || err != nil {
				return s.mask(err)
			}
			compareAgain = time.After(comparePause)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-compareAgain:
		case n := <-updates:
			if n.Live != nil {
				n.of.live = n.Live
			}
			n.of.deleted = n.Deleted || n.of.deleted && n.Live == nil
		}
	}
}

// FinishLate runs the post hooks of the last revision, whose wait has timed out, and records it as deployed. It does
// nothing if the objects are no longer ready.
func (s *Session) FinishLate(ctx context.Context, options LateOptions, settings Settings, control *operation.WaitControl) error {
	revision, objects, err := s.lateObjects(ctx, options)
	if err != nil {
		return s.mask(err)
	}
	// The hooks that an earlier process has begun are finished, whatever has become of the objects since.
	if revision.Record().Progress.Event == "" {
		if !s.areReady(ctx, objects, options) {
			return nil
		}
		if matches, err := s.matchManifest(ctx, objects, options); !matches {
			return s.mask(err)
		}
	}
	e := &execution{Session: s, Settings: settings, control: control, revision: revision}
	failure := e.runHooks(ctx, s.deployKind().post)
	switch {
	case failure == nil && settings.Tested:
		revision.SetOutcome(record.Untested, "")
	case failure == nil:
		revision.SetOutcome("", "")
	}
	return s.mask(e.conclude(ctx, failure))
}

// lateObjects returns the last revision, and those of its objects that are waited for as they are now.
func (s *Session) lateObjects(ctx context.Context, options LateOptions) (*record.Revision, []*followed, error) {
	revision, err := s.vouchedRevision(ctx, s.History().LastRevision())
	if err != nil {
		return nil, nil, err
	}
	p, err := s.planStored(ctx, revision)
	if err != nil {
		return nil, nil, err
	}
	var objects []*followed
	for _, item := range p.Apply {
		if item.GetName() == "" || isJob(item.Object) && !options.Jobs {
			continue
		}
		f := &followed{Object: item.Object, live: item.Live}
		if item.Live == nil {
			f.live, f.deleted = &unstructured.Unstructured{}, true
		}
		objects = append(objects, f)
	}
	return revision, objects, p.Err()
}

func (s *Session) areReady(ctx context.Context, objects []*followed, options LateOptions) bool {
	return !slices.ContainsFunc(objects, func(f *followed) bool {
		lack, failed := s.judgeWorkload(ctx, f, options.Rules)
		return lack != "" || failed != nil
	})
}

// matchManifest is false if someone has changed an object. They may have made it ready by undoing its rollout, and that is
// no success of the revision.
func (s *Session) matchManifest(ctx context.Context, objects []*followed, options LateOptions) (bool, error) {
	wanted := make([]cluster.Object, len(objects))
	for i, f := range objects {
		wanted[i] = f.Object
	}
	detector := drift.Detector{Client: s.client, Owner: s.options.Owner, Ignore: options.Ignore, Mask: s.shown}
	findings, err := detector.Check(ctx, wanted)
	if _, unchecked := drift.Describe(findings); len(unchecked) > 0 {
		err = errors.New("cannot compare " + unchecked[0])
	}
	return err == nil && len(findings) == 0, err
}

func hasPods(object cluster.Object) bool {
	return object.Resource.Group == "apps" || object.Runs()
}
