package helm

import (
	"errors"
	"strings"
)

// maxFailure bounds the text kept with a revision.
const maxFailure = 2000

// conclude records how the revision that an action made has ended, and then tidies the history.
func (s *Session) conclude(d *driver, c *cluster, maxHistory int, failure error) error {
	current := d.current
	if c.handedOver {
		return ErrHandedOver
	}
	if current == nil {
		return failure
	}
	if failure == nil {
		current.release.SetStatus(Deployed, d.mark.Message)
	} else {
		current.fail(c.outcome(), s.redacted(failure).Error())
	}
	if err := s.update(current); err != nil {
		return errors.Join(failure, err)
	}
	// The revision stands whatever becomes of these; the next one tries again.
	if err := s.tidy(c, maxHistory); err != nil {
		s.warn(err.Error())
	}
	return failure
}

func (c *cluster) outcome() Outcome {
	switch {
	case c.interrupted:
		return Interrupted
	case c.faulted:
		return Faulted
	default:
		return ""
	}
}

func (s *Stored) fail(outcome Outcome, failure string) {
	failure = clipFailure(failure)
	s.release.SetStatus(Failed, failure)
	s.meta.Labels = overlay(s.meta.Labels, map[string]string{labelOutcome: outcome.label(s.release.Version)})
	s.meta.Annotations = overlay(s.meta.Annotations, map[string]string{noteFailure: failure})
}

func clipFailure(failure string) string {
	return strings.ToValidUTF8(failure[:min(len(failure), maxFailure)], "")
}

// Tidy does what follows the end of a revision, for an action that was cut short just there.
func (s *Session) Tidy(maxHistory int) error {
	return s.redacted(s.tidy(s.newCluster(nil), maxHistory))
}

func (s *Session) tidy(c *cluster, maxHistory int) error {
	return errors.Join(s.supersede(), s.prune(c, maxHistory))
}

// supersede leaves only the newest deployed revision deployed.
func (s *Session) supersede() error {
	history := s.History()
	for _, record := range history {
		if record.Status != Deployed || record.Revision == history.Deployed().Revision {
			continue
		}
		stored, err := s.Stored(record.Revision)
		switch {
		case errors.Is(err, errCorrupt):
			err = s.relabel(record, map[string]string{"status": Superseded.String()}, nil)
		case err == nil:
			stored.release.Info.Status = Superseded
			err = s.update(stored)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Abandon closes the last revision, whose action nobody is running any more, so that another can follow.
func (s *Session) Abandon(why string) error {
	stored, err := s.Stored(s.History().Last().Revision)
	if err != nil {
		return err
	}
	if stored.release.Info.Status == Uninstalling {
		// What it left is taken over or removed by the install that follows.
		stored.release.SetStatus(Uninstalled, why)
	} else {
		stored.fail(Interrupted, why)
	}
	return s.update(stored)
}
