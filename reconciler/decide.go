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

// decide says what to do about a release. It does no I/O.
func decide(release *v1.HelmRelease, seen observation) step {
	s := situation{release, seen}
	next := s.next()
	if next.action == none && s.untidy() {
		next.action = tidy
	}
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
	if next.policies = s.policies; s.hasJustFailed(next) {
		if next.verdict = s.setback.verdict; s.now.Before(next.retryAt) {
			next.action = none
		}
	}
	return next
}

func (s situation) hasJustFailed(next step) bool {
	return s.setback != nil && s.setback.goal == next.mark.Goal && s.setback.policies == next.policies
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
	if last != nil && !owns(s.HelmRelease, s.history) && !s.mayAdopt() {
		return s.whenNotOurs()
	}
	if last != nil && (last.Status.IsPending() || last.Status == helm.Uninstalling) {
		return s.whenUnfinished(last)
	}
	if s.inheritedOldLabels(last) {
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

func (s situation) mayAdopt() bool {
	return s.rival == "" && s.Annotations[v1.AdoptAnnotation] == "true"
}

// inheritedOldLabels is true of a revision made by hand, such as a rollback, whose labels are not those of our last.
func (s situation) inheritedOldLabels(last *helm.Record) bool {
	ours := s.history.Current().Stamped()
	return owns(s.HelmRelease, s.history) && ours.Marked && !last.Marked && last.Goal != ours.Goal
}

// whenOurs compares the two fingerprints with those of the last revision that Helmward made.
func (s situation) whenOurs(chart *wantedChart, last *helm.Record) step {
	ours := s.history.Current().Stamped()
	chartChanged, specChanged := ours.ChartDigest != chart.digest, ours.SpecHash != s.values.SpecHash
	rolledBackFromThis := ours.Marked && ours.RollbackTo > 0 && ours.Goal == s.goal(chart)
	switch {
	case rolledBackFromThis:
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
	testable := last.Marked && last.RollbackTo == 0
	passed := last.Outcome == helm.TestsPassed || last.Outcome == helm.TestsIgnored && settings.IgnoreFailures
	return settings.Enable && testable && !passed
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
	if s.stored == nil || last.Status == helm.Deployed && s.storedAsWanted() {
		next := s.working(adopt, chart, v1.PhasePending, "adopting")
		next.mark.Cause, next.mark.Message = v1.CauseAdoption, "adopted as it was"
		return next
	}
	return s.deploy(chart, v1.CauseAdoption, 1)
}

func (s situation) storedAsWanted() bool {
	sameContent := s.stored.sameChart && len(s.stored.changed) == 0 && s.stored.unrendered == ""
	return sameContent && s.stored.namespace == s.GetTargetNamespace()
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

func (s situation) whenSuspended() step {
	if last := s.history.Last(); owns(s.HelmRelease, s.history) && s.staysReady(last) {
		return stay(say(ready, v1.PhaseSuspended, v1.ReasonSuspended, "suspended; revision %d stays deployed", last.Revision))
	}
	return stay(say(paused, v1.PhaseSuspended, v1.ReasonSuspended, "suspended; set spec.suspend to false to deploy"))
}

// staysReady does without the source and the values, so only the status tells if a change that was rolled back is reverted.
func (s situation) staysReady(last *helm.Record) bool {
	wanted := last.RollbackTo == 0 || meta.IsStatusConditionTrue(s.Status.Conditions, v1.ConditionReady)
	return last.Status == helm.Deployed && !s.testsDue(last) && wanted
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
