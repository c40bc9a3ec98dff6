package helm

import (
	"cmp"
	"slices"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/release"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Uninstall removes the release's objects and then its records. It can be run again after any failure.
func (s *Session) Uninstall(disableHooks bool, pace *Pace) error {
	return s.redacted(s.uninstall(disableHooks, pace))
}

func (s *Session) uninstall(disableHooks bool, pace *Pace) error {
	d, c, err := s.prepare(pace)
	if err != nil {
		return err
	}
	d.current = d.visible[len(d.visible)-1]
	dropFinishedPreDelete(d.current.release)
	if d.current.release.Info.Status != Uninstalled {
		config, err := s.configuration(d, c)
		if err != nil {
			return err
		}
		uninstall := action.NewUninstall(config)
		uninstall.DisableHooks, uninstall.KeepHistory = disableHooks, true
		if _, err := uninstall.Run(s.target.Name); err != nil {
			// Helm says only that deleting failed.
			return cmp.Or(c.unswept, err)
		}
	}
	// Helm asks for no deletion if the last revision has no objects.
	if err := c.sweep(nil); err != nil {
		return err
	}
	// The newest goes last: it is the one that says whose the release is and that it is on its way out.
	for _, record := range s.History() {
		if err := s.remove(record.Revision); err != nil {
			return err
		}
	}
	return nil
}

// dropFinishedPreDelete keeps an uninstall that is taken up again from repeating pre-delete hooks that have all
// succeeded. What they need of the release, such as a service account, may be gone, and they would fail for ever.
func dropFinishedPreDelete(r *release.Release) {
	unfinished := func(h *release.Hook) bool {
		return slices.Contains(h.Events, release.HookPreDelete) && h.LastRun.Phase != release.HookPhaseSucceeded
	}
	if r.Info.Status != Uninstalling || slices.ContainsFunc(r.Hooks, unfinished) {
		return
	}
	for _, hook := range r.Hooks {
		hook.Events = slices.DeleteFunc(hook.Events, func(event release.HookEvent) bool { return event == release.HookPreDelete })
	}
}

// Remains lists the release's objects that exist outside a namespace, or that cannot be read.
func (s *Session) Remains(outside string) ([]string, error) {
	_, c, err := s.prepare(nil)
	if err != nil {
		return nil, s.redacted(err)
	}
	var remains []string
	for _, info := range c.earlier {
		name := s.secrets.From(nameOf(info))
		if info.Namespace == outside || slices.Contains(remains, name) {
			continue
		}
		if _, err := c.resource(info).Get(s.ctx, info.Name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			remains = append(remains, name)
		}
	}
	return remains, nil
}
