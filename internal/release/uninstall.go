package release

import (
	"context"
	"errors"
	"slices"

	"helm.sh/helm/v3/pkg/release"
	helmtime "helm.sh/helm/v3/pkg/time"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/operation"
	"github.com/helmward/helmward/internal/plan"
	"github.com/helmward/helmward/internal/record"
)

// Uninstall removes the objects of every revision that may have left some, and then the records. It can be run again
// after any failure, and then repeats no event whose hooks have all succeeded.
func (s *Session) Uninstall(ctx context.Context, disableHooks bool, control *operation.WaitControl) error {
	e := &execution{Session: s, Settings: Settings{DisableHooks: disableHooks}, control: control}
	return s.mask(e.uninstall(ctx))
}

func (e *execution) uninstall(ctx context.Context) error {
	previous, err := e.previous(ctx)
	if err != nil {
		return err
	}
	if e.revision, err = e.Revision(ctx, e.History().LastRevision()); err != nil {
		return err
	}
	// A record that says "uninstalled" has had its hooks, but failed revisions before it may still have objects.
	e.DisableHooks = e.DisableHooks || e.revision.Info.Status == record.Uninstalled
	if !e.DisableHooks {
		if err := e.useVouchedHooks(ctx); err != nil {
			return err
		}
	}
	if err := e.beginUninstall(ctx); err != nil {
		return err
	}
	if e.revision.Record().Progress.Event != release.HookPostDelete {
		objects := slices.DeleteFunc(plan.Obsolete(previous, nil), plan.HasResourcePolicy)
		if err := errors.Join(slices.Concat(e.deleteObjects(ctx, objects), e.deleteLeftoverHooks(ctx, nil))...); err != nil {
			return err
		}
	}
	if err := e.runHooks(ctx, release.HookPostDelete); err != nil {
		return err
	}
	// The newest goes last, because it is the one that says whose the release is and that it is being uninstalled.
	for _, stored := range e.History() {
		if err := e.store.Delete(ctx, stored); err != nil {
			return err
		}
	}
	return nil
}

// beginUninstall marks the record as uninstalling, and runs the pre-delete hooks unless they have had their turn. What
// they need of the release, such as a service account, may be gone by then, and they would fail for ever.
func (e *execution) beginUninstall(ctx context.Context) error {
	hooks := plan.HooksOf(e.revision.Hooks, release.HookPreDelete)
	switch e.revision.Info.Status {
	case record.Uninstalled:
		return nil
	case record.Uninstalling:
		event := e.revision.Record().Progress.Event
		// Helm's command line and the first format record no progress, so there the hooks' own phases must tell.
		unfinished := slices.ContainsFunc(hooks,
			func(h *release.Hook) bool { return h.LastRun.Phase != release.HookPhaseSucceeded })
		if event == release.HookPostDelete || event != release.HookPreDelete && !unfinished {
			return nil
		}
	default:
		e.revision.SetStatus(record.Uninstalling, "Deletion in progress")
		e.revision.Info.Deleted = helmtime.Now()
	}
	if len(hooks) == 0 || e.DisableHooks {
		return e.recordProgress(ctx, record.Progress{Event: release.HookPreDelete, Index: len(hooks)})
	}
	return e.runHooks(ctx, release.HookPreDelete)
}

// Swept is the result of an uninstall that had no records to go by.
type Swept struct {
	// Deleted names the objects that were found, and Unsearched the resources that could not be listed.
	Deleted, Unsearched []string
	// RecordsIn, unless empty, are namespaces that have other records of the release. Nothing was deleted then.
	RecordsIn []string
}

// Sweep uninstalls a release whose records have gone with their namespace. It searches the whole cluster for objects
// that carry the release's marks. It runs no hook, as those were on the records too.
func (s *Session) Sweep(ctx context.Context, control *operation.WaitControl) (Swept, error) {
	objects, swept, err := s.findUnrecorded(ctx)
	if err != nil {
		return Swept{}, s.mask(err)
	}
	for _, object := range objects {
		swept.Deleted = append(swept.Deleted, object.String())
	}
	e := &execution{Session: s, control: control}
	return swept, s.mask(errors.Join(e.deleteObjects(ctx, objects)...))
}

// findUnrecorded returns the objects that carry the marks of a release with no records, in the order of deletion.
func (s *Session) findUnrecorded(ctx context.Context) ([]cluster.Object, Swept, error) {
	// Someone may have installed the release again, with its records elsewhere. The objects are then that one's.
	elsewhere, err := record.Locate(ctx, s.client.Cluster(), s.options.Name, s.options.Namespace)
	if err != nil || len(elsewhere) > 0 {
		return nil, Swept{RecordsIn: elsewhere}, err
	}
	found, unsearched, err := s.client.Search(ctx, plan.ManagedByHelm)
	objects := slices.DeleteFunc(found, func(object cluster.Object) bool {
		// Controllers and replicators copy labels and annotations to objects of their own.
		isCopy := metav1.GetControllerOf(object) != nil || !plan.WrittenByHelm(object)
		goesWithNamespace := object.GetNamespace() == s.options.StorageNamespace
		return !s.options.Owns(object) || isCopy || goesWithNamespace || plan.HasResourcePolicy(object)
	})
	plan.SortForDeletion(objects)
	return objects, Swept{Unsearched: unsearched}, err
}

// Remains lists the release's objects that exist outside a namespace, or that cannot be read.
func (s *Session) Remains(ctx context.Context, outside string) ([]string, error) {
	previous, err := s.previous(ctx)
	if err != nil {
		return nil, s.mask(err)
	}
	var remains []string
	for _, object := range plan.Obsolete(previous, nil) {
		if object.GetNamespace() == outside {
			continue
		}
		if live, err := s.client.Get(ctx, object); err != nil || live != nil && s.options.Owns(live) {
			remains = append(remains, s.shown(object.String()))
		}
	}
	return remains, nil
}
