package release

import (
	"context"

	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/operation"
	"github.com/helmward/helmward/internal/plan"
	"github.com/helmward/helmward/internal/record"
)

// TestSettings say what follows a run of the tests.
type TestSettings struct {
	IgnoreFailures bool
	// Cleanup deletes the Jobs and Pods of tests that have all passed.
	Cleanup bool
}

// Test runs the tests of the last revision, and records the result for the Mark's goal and attempt. A failed test is a
// result. An error means that there is none, and that the tests are still to be run.
func (s *Session) Test(ctx context.Context, mark record.Mark, settings TestSettings, control *operation.WaitControl) error {
	revision, err := s.vouchedRevision(ctx, s.History().LastRevision())
	if err != nil {
		return err
	}
	e := &execution{Session: s, control: control, revision: revision}
	failure := e.runHooks(ctx, release.HookTest)
	if mustStop(failure) || outcomeOf(failure) != "" {
		return s.mask(failure)
	}
	switch {
	case failure == nil:
		revision.SetOutcome(record.TestsPassed, "")
	case settings.IgnoreFailures:
		revision.SetOutcome(record.TestsIgnored, s.Describe(failure))
	default:
		revision.SetOutcome(record.TestsFailed, s.Describe(failure))
	}
	if failure == nil && settings.Cleanup {
		e.deleteTests(ctx)
	}
	revision.SetAttempt(mark.Goal, mark.Attempt)
	return s.mask(s.store.UpdateLabels(ctx, revision))
}

func (e *execution) deleteTests(ctx context.Context) {
	for _, hook := range plan.HooksOf(e.revision.Hooks, release.HookTest) {
		err := e.eachLiveObject(ctx, hook, func(object cluster.Object, live *unstructured.Unstructured) error {
			if !object.Runs() {
				return nil
			}
			return e.client.Delete(ctx, object, live)
		})
		if err != nil {
			e.warn("cleaning up after the tests: " + err.Error())
		}
	}
}
