package reconciler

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

// doomed is also true in the moments between the deletion of a namespace and that of the HelmRelease in it. They are
// the last in which Helm's records and the service account's rights are sure to exist.
func (s situation) doomed() bool {
	return s.DeletionTimestamp != nil || s.evicted
}

func (s situation) whenDeleted() step {
	orphan := s.Spec.DeletionPolicy == v1.DeletionPolicyOrphan
	switch {
	case s.running != nil:
		return s.whenDeletedWhileRunning(orphan)
	case !slices.Contains(s.Finalizers, v1.Finalizer):
		return stay(say(working, v1.PhaseUninstalling, v1.ReasonProgressing, "waiting for other finalizers"))
	case orphan || !ownsRecords(s.HelmRelease, s.history):
		return do(removeFinalizer, v1.PhaseUninstalling, "nothing is left to uninstall")
	case len(s.leavingDependants) > 0:
		return stay(say(working, v1.PhaseUninstalling, v1.ReasonProgressing,
			"waiting until its dependants are uninstalled: %s", strings.Join(s.leavingDependants, ", ")))
	case s.hasDependants && s.DeletionTimestamp != nil && s.now.Before(s.DeletionTimestamp.Add(dependantsGrace)):
		return stay(say(working, v1.PhaseUninstalling, v1.ReasonProgressing, "uninstalling").until(s.DeletionTimestamp.Add(dependantsGrace)))
	case s.evicted && s.setback != nil && s.setback.verdict.reason == v1.ReasonUninstallFailed && s.setback.failures >= lastTries:
		return do(relinquish, v1.PhaseUninstalling, "giving up, so that the namespace can go")
	}
	next := do(uninstall, v1.PhaseUninstalling, "uninstalling")
	next.patience = patienceOf(s.HelmRelease, uninstall)
	return next
}

func (s situation) whenDeletedWhileRunning(orphan bool) step {
	kind := s.running.step.action
	next, patience := s.progress(), patienceOf(s.HelmRelease, kind)
	switch {
	case s.running.interrupted:
		return next
	case kind == uninstall && !orphan && !s.skipsDeleteHooks():
	case kind != uninstall && kind != runTests && orphan:
		// The release is left as `helm upgrade` without --wait would leave it.
		patience.Workloads = false
		next.message += "; it is orphaned once its hooks have ended"
	default:
		next.action, next.message = interrupt, "the HelmRelease was deleted"
		return next
	}
	return s.withPatience(next, patience)
}

// skipsDeleteHooks is also true for a namespace that is going or gone, as no hook can be created there.
func (s situation) skipsDeleteHooks() bool {
	return s.Spec.DisableHooks || slices.Contains(slices.Concat(s.terminating, s.missing), s.GetTargetNamespace())
}
