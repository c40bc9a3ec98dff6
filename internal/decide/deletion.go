package decide

import (
	"slices"
	"strings"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
)

const (
	// dependantsGrace is how long after a deletion its dependants may follow and still go first. The time of a
	// deletion is rounded down to a second.
	dependantsGrace = 3 * time.Second
	// lastTries is how often an uninstall may fail before it stops holding up the deletion of a namespace.
	lastTries = 3
)

func (f Facts) whenDeleting() Decision {
	uninstalling := progressing(v1.PhaseUninstalling, "uninstalling")
	orphan := f.Spec.DeletionPolicy == v1.DeletionPolicyOrphan
	d := do(Uninstalling, Uninstall, uninstalling)
	mustSweep := f.RecordsLost() && !f.ObjectsDeleted
	if mustSweep {
		d = do(RecordsLost, Sweep, uninstalling)
	}
	d.Wait, d.SkipHooks = f.waitOptions(), f.skipsDeleteHooks()
	switch {
	case f.Running != nil:
		return f.whenDeletingWhileRunning(orphan)
	case !slices.Contains(f.Finalizers, v1.Finalizer):
		return report(Removable, progressing(v1.PhaseUninstalling, "waiting for other finalizers"))
	case orphan || !f.OwnsRecords() && !mustSweep:
		return do(Removable, RemoveFinalizer, progressing(v1.PhaseUninstalling, "nothing is left to uninstall"))
	case len(f.Dependants.Deleting) > 0 && f.Now.Before(f.dependantsDue()):
		return report(AwaitingDependants, progressing(v1.PhaseUninstalling, "waiting, for %s at most, until its dependants are uninstalled: %s",
			f.GetTimeout(), strings.Join(f.Dependants.Deleting, ", "))).until(f.dependantsDue())
	case f.Dependants.Exist && f.DeletionTimestamp != nil && f.Now.Before(f.DeletionTimestamp.Add(dependantsGrace)):
		return report(AwaitingDependants, uninstalling).until(f.DeletionTimestamp.Add(dependantsGrace))
	case f.NamespaceTerminating() && f.Failures[d.FailureSlot()].Count >= lastTries:
		return do(Removable, GiveUp, f.failedVerdict(d, f.Failures[d.FailureSlot()]))
	default:
		return d
	}
}

// dependantsDue is when the wait for dependants ends: a timeout after the deletion of the HelmRelease, or of its namespace
// if that came first. A dependant may be another tenant's, and must not be able to keep this release for ever.
func (f Facts) dependantsDue() time.Time {
	began := f.NamespaceDeleted
	if f.DeletionTimestamp != nil && (began.IsZero() || f.DeletionTimestamp.Time.Before(began)) {
		began = f.DeletionTimestamp.Time
	}
	return began.Add(f.GetTimeout())
}

// RecordsLost is true if the records have gone with their namespace, which may have been made anew since. The status is
// the only proof left that the release was ours. Without it, objects with the release's marks are left alone.
func (f Facts) RecordsLost() bool {
	if len(f.History) > 0 || len(f.Status.History) == 0 {
		return false
	}
	return f.isGone(f.GetStorageNamespace()) || f.StorageCreated.After(f.Status.History[0].Time.Time)
}

func (f Facts) whenDeletingWhileRunning(orphan bool) Decision {
	begun := f.Running.Decision
	d, options := f.progress(), f.waitOptionsOf(begun)
	removing := begun.Action == Uninstall || begun.Action == Sweep
	// An uninstall that began with hooks starts anew if they are now to be skipped.
	stuckInHook := begun.Action == Uninstall && !begun.SkipHooks && f.skipsDeleteHooks()
	switch {
	case f.Running.Interruption != "":
		return d
	case removing && !orphan && !stuckInHook:
	case !removing && begun.Action != Test && orphan:
		// The release is left as `helm upgrade` without --wait would leave it.
		options.Workloads = false
		d.Message += "; it is orphaned once its hooks have ended"
	default:
		d.Action, d.Message = Interrupt, "the HelmRelease was deleted"
		return d
	}
	return f.withWaitOptions(d, options)
}

// skipsDeleteHooks is also true for a namespace that is going or gone, as no hook can be created there.
func (f Facts) skipsDeleteHooks() bool {
	return f.Spec.DisableHooks || f.isGone(f.GetTargetNamespace())
}
