package helm

import (
	"errors"
	"slices"
	"strconv"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/release"
)

// Tests is a run of the last revision's tests.
type Tests struct {
	// Mark has the goal and the attempt that the result is recorded for.
	Mark           Mark
	IgnoreFailures bool
	Cleanup        bool
}

// Test runs the tests, and labels the revision with the result. It fails only if there is no result.
func (s *Session) Test(tests Tests, pace *Pace) error {
	return s.redacted(s.test(tests, pace))
}

func (s *Session) test(tests Tests, pace *Pace) error {
	d, c, err := s.prepare(pace)
	if err != nil {
		return err
	}
	config, err := s.configuration(d, c)
	if err != nil {
		return err
	}
	tested, failure := action.NewReleaseTesting(config).Run(s.target.Name)
	outcome, note := TestsPassed, ""
	switch {
	case failure != nil && c.outcome() != "":
		return failure
	case failure != nil && tests.IgnoreFailures:
		outcome, note = TestsIgnored, clipFailure(s.redacted(failure).Error())
	case failure != nil:
		outcome, note = TestsFailed, clipFailure(s.redacted(failure).Error())
	case tests.Cleanup:
		if err := c.clearTests(tested); err != nil {
			s.warn(err.Error())
		}
	}
	last := s.History().Last()
	return s.relabel(*last, map[string]string{
		labelOutcome: outcome.label(last.Revision), labelGoal: tests.Mark.Goal, labelAttempt: strconv.Itoa(tests.Mark.Attempt),
	}, map[string]string{noteFailure: note})
}

func (c *cluster) clearTests(tested *release.Release) error {
	for _, hook := range tested.Hooks {
		if !slices.Contains(hook.Events, release.HookTest) {
			continue
		}
		objects, err := c.build(hook.Manifest, false)
		if err != nil {
			return err
		}
		if _, errs := c.Delete(objects.Filter(runs)); errs != nil {
			return errors.Join(errs...)
		}
	}
	return nil
}
