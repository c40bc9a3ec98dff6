package helm

import (
	"slices"

	"helm.sh/helm/v3/pkg/action"
)

// Rollback is a return to the revision that its Mark names.
type Rollback struct {
	Mark         Mark
	MaxHistory   int
	Force        bool
	Recreate     bool
	DisableHooks bool
}

// Rollback makes a revision with the content of an earlier one.
func (s *Session) Rollback(rollback Rollback, pace *Pace) error {
	return s.redacted(s.rollback(rollback, pace))
}

func (s *Session) rollback(rollback Rollback, pace *Pace) error {
	d, c, err := s.prepare(pace)
	if err != nil {
		return err
	}
	target, err := s.Stored(rollback.Mark.RollbackTo)
	if err != nil {
		return err
	}
	if !slices.Contains(d.visible, target) {
		d.visible = slices.Insert(d.visible, 0, target)
	}
	d.mark = rollback.Mark
	config, err := s.configuration(d, c)
	if err != nil {
		return err
	}
	run := action.NewRollback(config)
	run.Version, run.Wait = rollback.Mark.RollbackTo, true
	run.Force, run.Recreate, run.DisableHooks = rollback.Force, rollback.Recreate, rollback.DisableHooks
	return s.conclude(d, c, rollback.MaxHistory, run.Run(s.target.Name))
}
