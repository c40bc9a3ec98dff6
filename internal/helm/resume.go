package helm

import (
	"errors"
	"slices"
	"strconv"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/release"
)

// ErrHandedOver is the result of an action that was left for another process to finish.
var ErrHandedOver = errors.New("left for the next reconciler")

// Resumption is the rest of an install or an upgrade whose objects were all applied.
type Resumption struct {
	MaxHistory   int
	DisableHooks bool
}

// Resume waits for the objects of the last revision, runs its post hooks, and concludes it.
func (s *Session) Resume(rest Resumption, pace *Pace) error {
	d, c, err := s.prepare(pace)
	if err != nil {
		return s.redacted(err)
	}
	d.current, d.mark, c.resumable = d.visible[len(d.visible)-1], s.History().Last().Mark, true
	return s.redacted(s.conclude(d, c, rest.MaxHistory, s.resume(d.current, c, rest)))
}

func (s *Session) resume(pending *Stored, c *cluster, rest Resumption) error {
	objects, err := c.build(pending.release.Manifest, false)
	if err != nil {
		return err
	}
	// What the manifest says of an object's readiness is nothing.
	c.unread = true
	if err := c.Wait(objects, 0); err != nil || rest.DisableHooks {
		return err
	}
	c.unread = false
	event := release.HookPostUpgrade
	if pending.release.Info.Status == PendingInstall {
		event = release.HookPostInstall
	}
	// The one action of Helm's that runs hooks and nothing else is the test, so it is shown these as tests.
	staged := *pending.release
	staged.Hooks = slices.DeleteFunc(slices.Clone(staged.Hooks), func(h *release.Hook) bool { return !slices.Contains(h.Events, event) })
	for _, hook := range staged.Hooks {
		defer func(events []release.HookEvent) { hook.Events = events }(hook.Events)
		hook.Events = []release.HookEvent{release.HookTest}
	}
	config, err := s.configuration(&driver{session: s, visible: []*Stored{{release: &staged, meta: pending.meta}}}, c)
	if err != nil {
		return err
	}
	_, err = action.NewReleaseTesting(config).Run(s.target.Name)
	return err
}

// noteApplied is called before a wait. If the objects are all applied, it says so on the record, once: from then on
// any process can finish the revision. An action that never has to wait spares the write.
func (c *cluster) noteApplied() error {
	if c.applied == nil || c.resumable {
		return nil
	}
	c.applied.meta.Labels = overlay(c.applied.meta.Labels, map[string]string{labelApplied: strconv.Itoa(c.applied.release.Version)})
	if err := c.Session.update(c.applied); err != nil {
		return c.failure(err)
	}
	c.resumable = true
	return nil
}
