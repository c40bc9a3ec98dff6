package reconciler

import (
	"slices"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/helm"
	"github.com/helmward/helmward/internal/inputs"
)

const (
	// maxFaults bounds the revisions that one goal may lose to a failing API server or admission webhook.
	maxFaults = 10
	// uninstallGrace is how long someone else's `helm uninstall` is taken to be running, if it runs no hook.
	uninstallGrace = 5 * time.Second
)

// decide says what to do about a release. It does no I/O.
func decide(release *v1.HelmRelease, seen observation) step {
	next := situation{release, seen}.next()
	if !next.action.restsOnHistory() {
		return next
	}
	if seen.unreadable != nil {
		return stay(say(retrying, v1.PhaseFailed, v1.ReasonStorageFailed, "%v", seen.unreadable).until(seen.now.Add(backoff(4))))
	}
	if next.mark.Goal == "" {
		next.mark.Goal = goalToken(release, string(next.action), "")
	}
	if s := seen.setback; s != nil && s.goal == next.mark.Goal {
		if next.verdict = s.verdict; seen.now.Before(s.verdict.retryAt) {
			next.action = none
		}
	}
	return next
}

// situation is a release with what was observed about it.
type situation struct {
	*v1.HelmRelease
	observation
}

func (s situation) next() step {
	switch {
	case s.DeletionTimestamp != nil:
		return s.whenDeleted()
	case !slices.Contains(s.Finalizers, v1.Finalizer):
		return do(addFinalizer, v1.PhasePending, "starting")
	case s.running != nil:
		return s.whileRunning()
	case s.Spec.Suspend:
		return s.whenSuspended()
	}
	last := s.history.Current().Last()
	if last != nil && !owns(s.HelmRelease, s.history) && (s.rival != "" || s.Annotations[v1.AdoptAnnotation] != "true") {
		return s.whenNotOurs()
	}
	if last != nil && (last.Status.IsPending() || last.Status == helm.Uninstalling) {
		return s.whenUnfinished(last)
	}
	if len(s.problems) > 0 {
		return s.blockedBy(v1.PhaseFailed, s.problems...)
	}
	chart := chooseChart(s.HelmRelease, s.observation)
	switch {
	case chart == nil:
		return s.blockedBy(v1.PhaseChartFetchFailed, *s.source.problem)
	case last == nil:
		return s.deploy(chart, v1.CauseInstall, 1)
	case !owns(s.HelmRelease, s.history):
		return s.whenAdopting(chart, last)
	default:
		return s.whenOurs(chart, last)
	}
}

// whenOurs compares the two fingerprints with those of the last revision that Helmward made.
func (s situation) whenOurs(chart *wantedChart, last *helm.Record) step {
	ours := s.history.Current().Stamped()
	chartChanged, specChanged := ours.ChartDigest != chart.digest, ours.SpecHash != s.values.SpecHash
	switch {
	case chartChanged && specChanged:
		return s.deploy(chart, v1.CauseChartAndSpecChanged, 1)
	case chartChanged:
		return s.deploy(chart, v1.CauseChartChanged, 1)
	case specChanged:
		return s.deploy(chart, v1.CauseSpecChanged, 1)
	case !ours.Succeeded():
		return s.whenFailed(chart, ours, last)
	case !last.Succeeded():
		return stay(say(stalled, v1.PhaseFailed, v1.ReasonExternalRevision,
			"revision %d was made by hand and has failed; change spec.redeployToken to deploy this spec again", last.Revision))
	default:
		return stay(s.steady(chart, last))
	}
}

func (s situation) steady(chart *wantedChart, last *helm.Record) verdict {
	v := say(ready, v1.PhaseSucceeded, v1.ReasonSucceeded, "%s %s is deployed as revision %d", chart.name, chart.version, last.Revision)
	switch {
	case !last.Marked:
		v.message = drift(s.HelmRelease, s.history)
	case chart.withdrawn != "":
		v.message += "; " + chart.withdrawn
	case s.source.Outage != nil || s.source.failedWith(v1.ReasonSourceUnreachable):
		v.message += "; its source is unreachable"
	}
	return v
}

// whenFailed is about a revision that failed with the fingerprints that are wanted now.
func (s situation) whenFailed(chart *wantedChart, ours, last *helm.Record) step {
	failed := say(stalled, v1.PhaseDeployFailed, failureReason(s.history, ours), "revision %d failed: %s", ours.Revision, failureOf(ours))
	switch {
	case ours.Goal != goalToken(s.HelmRelease, s.values.SpecHash, chart.digest):
		return s.deploy(chart, v1.CauseRetry, 1)
	case ours.Revision != last.Revision:
		// A person has taken over.
	case ours.Outcome == helm.Interrupted:
		return s.deploy(chart, v1.CauseRecovery, ours.Attempt)
	case ours.Outcome == helm.Faulted && ours.Attempt < maxFaults:
		if due := ours.Modified.Add(2 * backoff(ours.Attempt)); s.now.Before(due) {
			failed.standing = retrying
			return stay(failed.until(due))
		}
		return s.deploy(chart, v1.CauseRecovery, ours.Attempt+1)
	}
	failed.message += "; mend the cause, or change spec.redeployToken to try again"
	return stay(failed)
}

func (s situation) whenAdopting(chart *wantedChart, last *helm.Record) step {
	next := s.deploy(chart, v1.CauseAdoption, 1)
	if s.stored != nil && next.action != none && last.Status == helm.Deployed && s.stored.sameChart && len(s.stored.changed) == 0 {
		next.action, next.mark.Message = adopt, "adopted as it was"
	}
	return next
}

func (s situation) whenNotOurs() step {
	if s.rival != "" {
		return stay(say(stalled, v1.PhaseFailed, v1.ReasonNotOwned,
			"release %s belongs to HelmRelease %s; delete one of the two", s.GetReleaseName(), s.rival))
	}
	return stay(say(stalled, v1.PhaseFailed, v1.ReasonNotOwned,
		"release %s exists in namespace %s, and this HelmRelease did not install it; to take it over, annotate this with %s=true",
		s.GetReleaseName(), s.GetStorageNamespace(), v1.AdoptAnnotation))
}

// whenUnfinished is about a last revision that is pending or uninstalling, with no operation of ours running.
func (s situation) whenUnfinished(last *helm.Record) step {
	if last.Status.IsPending() && last.Marked && owns(s.HelmRelease, s.history) {
		return do(abandon, v1.PhasePending, "the reconciler stopped before this revision was finished")
	}
	grace := s.GetTimeout()
	if last.Status == helm.Uninstalling && (s.stored == nil || !s.stored.hookRunning) {
		grace = min(grace, uninstallGrace)
	}
	if due := last.Modified.Add(grace); s.now.Before(due) {
		return stay(say(working, v1.PhasePending, v1.ReasonExternalOperation,
			"revision %d is %s by someone else, and is left alone for %s", last.Revision, last.Status, grace).until(due))
	}
	return do(abandon, v1.PhasePending, "it was still %s after %s", last.Status, grace)
}

// whileRunning ends a wait for something that is no longer wanted.
func (s situation) whileRunning() step {
	next := s.progress()
	if kind := s.running.step.action; s.running.interrupted || kind == uninstall {
		return next
	}
	if !s.Spec.Suspend && len(s.problems) == 0 && s.source.Chart != nil {
		mark, chart := s.running.step.mark, chooseChart(s.HelmRelease, s.observation)
		if mark.SpecHash != s.values.SpecHash || s.source.current() && mark.ChartDigest != chart.digest {
			next.action, next.message = interrupt, "a newer change came"
			return next
		}
	}
	return s.withPatience(next, patienceOf(s.HelmRelease))
}

func (s situation) progress() step {
	v := s.running.step.verdict
	if v.standing != working {
		// A retry of a setback has got further.
		v = say(working, v.phase, v1.ReasonProgressing, "trying again")
	}
	if s.running.waitingFor != "" {
		v.message += "; waiting for " + s.running.waitingFor
	}
	return stay(v.until(time.Time{}))
}

func (s situation) withPatience(next step, wanted helm.Patience) step {
	if s.running.patience != wanted {
		next.action, next.patience = adjust, wanted
	}
	return next
}

func (s situation) whenSuspended() step {
	if last := s.history.Last(); last != nil && last.Status == helm.Deployed && owns(s.HelmRelease, s.history) {
		return stay(say(ready, v1.PhaseSuspended, v1.ReasonSuspended, "suspended; revision %d stays deployed", last.Revision))
	}
	return stay(say(paused, v1.PhaseSuspended, v1.ReasonSuspended, "suspended; set spec.suspend to false to deploy"))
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
	}
	next := do(uninstall, v1.PhaseUninstalling, "uninstalling")
	next.patience = patienceOf(s.HelmRelease)
	return next
}

func (s situation) whenDeletedWhileRunning(orphan bool) step {
	next, patience := s.progress(), patienceOf(s.HelmRelease)
	uninstalling := s.running.step.action == uninstall
	switch {
	case s.running.interrupted:
		return next
	case uninstalling && !orphan && !s.Spec.DisableHooks && len(s.terminating) == 0:
	case !uninstalling && orphan:
		// The release is left as `helm upgrade` without --wait would leave it.
		patience.Workloads = false
	default:
		next.action, next.message = interrupt, "the HelmRelease was deleted"
		return next
	}
	return s.withPatience(next, patience)
}

// deploy makes a revision, if nothing stands in its way.
func (s situation) deploy(chart *wantedChart, cause v1.Cause, attempt int) step {
	switch {
	case chart.content == nil && chart.withdrawn != "":
		return stay(say(stalled, v1.PhaseChartFetchFailed, v1.ReasonVersionWithdrawn, "the change cannot be deployed: %s", chart.withdrawn))
	case chart.content == nil && s.source.problem != nil:
		return s.blockedBy(v1.PhaseChartFetchFailed, *s.source.problem)
	case chart.content == nil:
		return stay(say(retrying, v1.PhaseChartFetchFailed, v1.ReasonSourceUnreachable, "the change waits for the source: %v", s.source.Outage))
	case len(s.terminating) > 0:
		return stay(say(stalled, v1.PhaseFailed, v1.ReasonNamespaceMissing, "namespace %s is being deleted", s.terminating[0]))
	case len(s.missing) > 0 && !s.Spec.CreateNamespace:
		return stay(say(stalled, v1.PhaseFailed, v1.ReasonNamespaceMissing,
			"namespace %s does not exist; create it, or set spec.createNamespace: true", s.missing[0]))
	case s.stored != nil && s.stored.namespace != s.GetTargetNamespace():
		return stay(say(stalled, v1.PhaseFailed, v1.ReasonNotOwned,
			"release %s is installed in namespace %s; create this HelmRelease anew with that as spec.targetNamespace",
			s.GetReleaseName(), s.stored.namespace))
	}
	why := s.explain(chart, cause)
	next := do(upgrade, v1.PhaseUpgrading, "upgrading: %s", why)
	if s.history.Current().Deployed() == nil {
		next = do(install, v1.PhaseInstalling, "installing %s %s", chart.name, chart.version)
	}
	next.chart, next.patience = chart, patienceOf(s.HelmRelease)
	next.mark = helm.Mark{
		Owner: ownerToken(s.HelmRelease), SpecHash: s.values.SpecHash, ChartDigest: chart.digest, ChartName: chart.name,
		ChartVersion: chart.version, SourceRevision: chart.revision, Cause: cause, Message: why,
		Goal: goalToken(s.HelmRelease, s.values.SpecHash, chart.digest), Attempt: attempt,
	}
	return next
}

// blockedBy reports inputs that cannot be had. A watch or a poll brings the next try.
func (s situation) blockedBy(phase v1.Phase, problems ...inputs.Problem) step {
	v := say(retrying, phase, problems[0].Reason, "%s", inputs.Describe(problems))
	switch v.reason {
	case v1.ReasonProgressing:
		v = say(working, v1.PhasePending, v.reason, "fetching the chart")
	case v1.ReasonInvalidSpec, v1.ReasonInvalidValues, v1.ReasonReferenceNotFound:
		v.standing = stalled
	}
	if slices.ContainsFunc(problems, func(p inputs.Problem) bool { return p.Reason == v1.ReasonReferenceFailed }) {
		v.standing, v.retryAt = retrying, s.now.Add(backoff(4))
	}
	return stay(v)
}

func patienceOf(release *v1.HelmRelease) helm.Patience {
	return helm.Patience{Timeout: release.GetTimeout(), Workloads: release.GetWait(), Jobs: release.Spec.WaitForJobs}
}
