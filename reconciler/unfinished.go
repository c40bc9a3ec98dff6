package reconciler

import (
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/helm"
)

// uninstallGrace is how long someone else's `helm uninstall` is taken to be running, if it runs no hook.
const uninstallGrace = 5 * time.Second

// resumable is true of a revision that another process left waiting, with all of its objects applied.
func (s situation) resumable() bool {
	last := s.history.Last()
	return owns(s.HelmRelease, s.history) && last.Marked && last.Applied && last.Status.IsPending()
}

func (s situation) whenResumable() step {
	last := s.history.Last()
	next := do(resume, v1.PhaseUpgrading, "finishing revision %d", last.Revision)
	if last.Status == helm.PendingInstall {
		next.phase = v1.PhaseInstalling
	}
	next.chart = &wantedChart{name: last.ChartName, version: last.ChartVersion, digest: last.ChartDigest, revision: sourceRevision(last)}
	next.specHash, next.mark, next.patience = last.SpecHash, last.Mark, patienceOf(s.HelmRelease, resume)
	return next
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

// untidy is true if our last revision was deployed, and the process ended before it had superseded the one before.
// A history that was adopted stays as it was found.
func (s situation) untidy() bool {
	if s.running != nil || s.doomed() || s.Spec.Suspend || !owns(s.HelmRelease, s.history) {
		return false
	}
	last := s.history.Last()
	alsoDeployed := s.history.Newest(func(r helm.Record) bool { return r.Status == helm.Deployed && r.Revision < last.Revision })
	return last.Marked && last.Cause != v1.CauseAdoption && last.Status == helm.Deployed && alsoDeployed != nil
}

// whileRunning ends a wait for something that is no longer wanted.
func (s situation) whileRunning() step {
	next := s.progress()
	begun := s.running.step
	if s.running.interrupted || begun.chart == nil {
		return next
	}
	testsCalledOff := begun.action == runTests && !s.GetTest().Enable
	if testsCalledOff || s.overtakes(begun) {
		next.action, next.message = interrupt, "a newer change came"
		return next
	}
	return s.withPatience(next, patienceOf(s.HelmRelease, begun.action))
}

// overtakes is true if other fingerprints are known to be wanted than those that a step began with.
func (s situation) overtakes(begun step) bool {
	chart := chooseChart(s.HelmRelease, s.observation)
	if chart == nil || s.values.SpecHash == "" {
		return false
	}
	return begun.specHash != s.values.SpecHash || s.source.current() && begun.chart.digest != chart.digest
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
