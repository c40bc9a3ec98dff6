package reconciler

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/helm"
	"github.com/helmward/helmward/internal/inputs"
)

// uninstallGrace is how long someone else's `helm uninstall` is taken to be running, if it runs no hook.
const uninstallGrace = 5 * time.Second

// decide says what to do about a release. It does no I/O.
func decide(release *v1.HelmRelease, seen observation) step {
	s := situation{release, seen}
	next := s.next()
	if next.action.restsOnHistory() {
		next = s.unlessSetBack(next)
	}
	if next.action == none {
		return s.guard(next)
	}
	return next
}

// unlessSetBack holds back a step that has just failed, or whose records cannot be read.
func (s situation) unlessSetBack(next step) step {
	orphaning := next.action == removeFinalizer && s.Spec.DeletionPolicy == v1.DeletionPolicyOrphan
	if s.unreadable != nil && next.action != relinquish && !orphaning {
		failed := say(retrying, v1.PhaseFailed, v1.ReasonStorageFailed, "%v", s.unreadable)
		if s.doomed() {
			failed.message += "; deletionPolicy: Orphan gives up"
		}
		return stay(failed.until(s.now.Add(backoff(4))))
	}
	if next.mark.Goal == "" {
		next.mark.Goal = goalToken(s.HelmRelease, string(next.action), "")
	}
	if next.policies = s.policies; s.setback != nil && s.setback.goal == next.mark.Goal && s.setback.policies == next.policies {
		if next.verdict = s.setback.verdict; s.now.Before(next.retryAt) {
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
	case s.doomed():
		return s.whenDeleted()
	case !slices.Contains(s.Finalizers, v1.Finalizer):
		return do(addFinalizer, v1.PhasePending, "starting")
	case s.running != nil:
		return s.whileRunning()
	case s.resumable():
		return s.whenResumable()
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
	if ours := s.history.Current().Stamped(); ours != nil && ours.Marked && !last.Marked && last.Goal != ours.Goal && owns(s.HelmRelease, s.history) {
		return do(carry, v1.PhasePending, "noting a revision that was made by hand")
	}
	if len(s.problems) > 0 {
		return s.blockedBy(v1.PhaseFailed, s.problems...)
	}
	chart := chooseChart(s.HelmRelease, s.observation)
	switch {
	case chart == nil || s.values.SpecHash == "":
		// Values that are in the chart need it too.
		return s.withoutChart(chart)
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
	case ours.Marked && ours.RollbackTo > 0 && ours.Goal == s.goal(chart):
		return s.whenRolledBack(chart, ours)
	case chartChanged && specChanged:
		return s.deploy(chart, v1.CauseChartAndSpecChanged, 1)
	case chartChanged:
		return s.deploy(chart, v1.CauseChartChanged, 1)
	case specChanged:
		return s.deploy(chart, v1.CauseSpecChanged, 1)
	case !ours.Succeeded():
		return s.whenFailed(chart, ours)
	case !last.Marked && s.GetDriftMode() == v1.DriftCorrect:
		return s.deploy(chart, v1.CauseDriftCorrection, 1)
	case !last.Succeeded():
		return stay(say(stalled, v1.PhaseFailed, v1.ReasonExternalRevision,
			"revision %d was made by hand and has failed; change spec.redeployToken to deploy this spec again", last.Revision))
	case s.testsDue(last):
		return s.whenTesting(chart, last)
	default:
		return stay(s.steady(chart, last))
	}
}

func (s situation) testsDue(last *helm.Record) bool {
	settings := s.GetTest()
	return settings.Enable && last.Marked && last.RollbackTo == 0 &&
		last.Outcome != helm.TestsPassed && (last.Outcome != helm.TestsIgnored || !settings.IgnoreFailures)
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

func (s situation) whenAdopting(chart *wantedChart, last *helm.Record) step {
	// Only Helm's record can tell, so until that is read the step is to adopt.
	if s.stored == nil || last.Status == helm.Deployed && s.stored.namespace == s.GetTargetNamespace() && s.stored.sameChart && len(s.stored.changed) == 0 &&
		s.stored.unrendered == "" {
		next := s.working(adopt, chart, v1.PhasePending, "adopting")
		next.mark.Cause, next.mark.Message = v1.CauseAdoption, "adopted as it was"
		return next
	}
	return s.deploy(chart, v1.CauseAdoption, 1)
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

// whileRunning ends a wait for something that is no longer wanted.
func (s situation) whileRunning() step {
	next := s.progress()
	begun := s.running.step
	if s.running.interrupted || begun.chart == nil {
		return next
	}
	if chart := chooseChart(s.HelmRelease, s.observation); chart != nil && s.values.SpecHash != "" &&
		(begun.specHash != s.values.SpecHash || s.source.current() && begun.chart.digest != chart.digest) ||
		begun.action == runTests && !s.GetTest().Enable {
		next.action, next.message = interrupt, "a newer change came"
		return next
	}
	return s.withPatience(next, patienceOf(s.HelmRelease, begun.action))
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
	if last := s.history.Last(); last != nil && last.Status == helm.Deployed && owns(s.HelmRelease, s.history) && !s.testsDue(last) &&
		(last.RollbackTo == 0 || meta.IsStatusConditionTrue(s.Status.Conditions, v1.ConditionReady)) {
		return stay(say(ready, v1.PhaseSuspended, v1.ReasonSuspended, "suspended; revision %d stays deployed", last.Revision))
	}
	return stay(say(paused, v1.PhaseSuspended, v1.ReasonSuspended, "suspended; set spec.suspend to false to deploy"))
}

// deploy makes a revision, if nothing stands in its way.
func (s situation) deploy(chart *wantedChart, cause v1.Cause, attempt int) step {
	switch {
	case chart.content == nil:
		return s.withoutChart(chart)
	case s.cycle != nil:
		return s.blockedBy(v1.PhasePending, *s.cycle)
	case len(s.awaited) > 0:
		return stay(say(retrying, v1.PhasePending, v1.ReasonDependencyNotReady, "waiting for dependencies: %s", strings.Join(s.awaited, ", ")))
	case len(s.lagging) > 0:
		return stay(say(working, v1.PhasePending, v1.ReasonDependencyNotReady,
			"waiting for dependencies that have a change to deploy: %s", strings.Join(s.lagging, ", ")).until(s.now.Add(time.Second)))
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
	why := s.explain(chart, cause, attempt)
	next := s.working(upgrade, chart, v1.PhaseUpgrading, "upgrading: %s", why)
	if s.history.Current().Deployed() == nil {
		next = s.working(install, chart, v1.PhaseInstalling, "installing %s %s", chart.name, chart.version)
	}
	next.mark.Cause, next.mark.Message, next.mark.Attempt = cause, why, attempt
	return next
}

// working is an action towards what is wanted.
func (s situation) working(a action, chart *wantedChart, phase v1.Phase, format string, args ...any) step {
	next := do(a, phase, format, args...)
	next.chart, next.specHash, next.patience = chart, s.values.SpecHash, patienceOf(s.HelmRelease, a)
	next.mark = helm.Mark{
		Owner: ownerToken(s.HelmRelease), SpecHash: s.values.SpecHash, ChartDigest: chart.digest, ChartName: chart.name,
		ChartVersion: chart.version, SourceRevision: chart.revision, Goal: s.goal(chart), Attempt: 1, Sensitive: len(s.values.Secrets) > 0,
	}
	return next
}

func (s situation) goal(chart *wantedChart) string {
	return goalToken(s.HelmRelease, s.values.SpecHash, chart.digest)
}

func (s situation) withoutChart(chart *wantedChart) step {
	switch {
	case chart != nil && chart.withdrawn != "":
		return stay(say(stalled, v1.PhaseChartFetchFailed, v1.ReasonVersionWithdrawn, "the cache has lost the chart, and %s", chart.withdrawn))
	case s.source.problem != nil:
		return s.blockedBy(v1.PhaseChartFetchFailed, *s.source.problem)
	default:
		return stay(say(retrying, v1.PhaseChartFetchFailed, v1.ReasonSourceUnreachable, "waiting for the source: %v", s.source.Outage))
	}
}

// blockedBy reports inputs that cannot be had. A watch or a poll brings the next try.
func (s situation) blockedBy(phase v1.Phase, problems ...inputs.Problem) step {
	v := say(retrying, phase, problems[0].Reason, "%s", inputs.Describe(problems))
	switch v.reason {
	case v1.ReasonProgressing:
		v = say(working, v1.PhasePending, v.reason, "fetching the %s", map[v1.Phase]string{v1.PhaseChartFetchFailed: "chart", v1.PhaseFailed: "values"}[phase])
		v.provisional = true
	case v1.ReasonInvalidSpec, v1.ReasonInvalidValues, v1.ReasonReferenceNotFound, v1.ReasonPolicyViolated:
		v.standing = stalled
	}
	if slices.ContainsFunc(problems, func(p inputs.Problem) bool { return p.Reason == v1.ReasonReferenceFailed }) {
		v.standing, v.retryAt = retrying, s.now.Add(backoff(4))
	}
	return stay(v)
}

func patienceOf(release *v1.HelmRelease, a action) helm.Patience {
	patience := helm.Patience{Timeout: release.GetTimeout(), Workloads: release.GetWait(), Jobs: release.Spec.WaitForJobs}
	if a == rollback {
		patience.Timeout, patience.Workloads = release.GetRollback().GetTimeout(), release.GetRollback().Wait
	}
	if a == runTests {
		patience.Timeout = release.GetTest().GetTimeout()
	}
	return patience
}
