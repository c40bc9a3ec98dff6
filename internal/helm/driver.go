package helm

import (
	"errors"
	"maps"
	"slices"

	"helm.sh/helm/v3/pkg/release"
	helmdriver "helm.sh/helm/v3/pkg/storage/driver"
)

// driver is Helm's storage for one action. It shows Helm only the revisions that matter, which are read already, and
// writes only the progress of the revision that the action works on. How that ends is written by conclude: Helm
// ignores the failure of some last writes, and leaves them out after others.
type driver struct {
	session *Session
	visible []*Stored
	// mark and outcome go on the revision that the action creates.
	mark    Mark
	outcome Outcome
	// fill, unless nil, completes that revision.
	fill func(*release.Release)
	// current is the revision that the action works on.
	current *Stored
}

var _ helmdriver.Driver = (*driver)(nil)

func (*driver) Name() string { return helmdriver.SecretsDriverName }

// shown returns a copy, so that the statuses Helm sets on other revisions go nowhere.
func (d *driver) shown(stored *Stored) *release.Release {
	if stored == d.current {
		return stored.release
	}
	copied := *stored.release
	copied.Info = new(*copied.Info)
	return &copied
}

func (d *driver) Get(key string) (*release.Release, error) {
	for _, stored := range d.visible {
		if stored.meta.Name == key {
			return d.shown(stored), nil
		}
	}
	return nil, helmdriver.ErrReleaseNotFound
}

func (d *driver) Query(labels map[string]string) ([]*release.Release, error) {
	var found []*release.Release
	for _, stored := range d.visible {
		if status, ok := labels["status"]; !ok || status == stored.release.Info.Status.String() {
			found = append(found, d.shown(stored))
		}
	}
	if len(found) == 0 {
		return nil, helmdriver.ErrReleaseNotFound
	}
	return found, nil
}

func (d *driver) Create(_ string, created *release.Release) error {
	if d.fill != nil {
		d.fill(created)
	}
	stored := &Stored{release: created}
	if last := len(d.visible) - 1; last >= 0 {
		// Labels that a person gave the release carry over, as with `helm upgrade`.
		stored.meta.Labels = maps.Clone(d.visible[last].meta.Labels)
		maps.DeleteFunc(stored.meta.Labels, func(key, _ string) bool {
			return IsNote(key) || slices.Contains(helmdriver.GetSystemLabels(), key)
		})
	}
	stored.meta.Labels = overlay(stored.meta.Labels, d.mark.labels(created.Version))
	stored.meta.Labels = overlay(stored.meta.Labels, map[string]string{labelOutcome: d.outcome.label(created.Version)})
	stored.meta.Annotations = overlay(nil, d.mark.annotations())
	created.Info.Description = d.mark.Message
	if err := d.session.create(stored); err != nil {
		return err
	}
	d.current = stored
	return nil
}

func (d *driver) Update(_ string, updated *release.Release) error {
	status := updated.Info.Status
	if d.current == nil || updated != d.current.release || (!status.IsPending() && status != Uninstalling) {
		return nil
	}
	return d.session.update(d.current)
}

// List is used only by `helm list`.
func (*driver) List(func(*release.Release) bool) ([]*release.Release, error) {
	return nil, errors.ErrUnsupported
}

// Delete is never called: history is pruned after an action, not by it.
func (*driver) Delete(string) (*release.Release, error) { return nil, errors.ErrUnsupported }
