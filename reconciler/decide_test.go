package reconciler

import (
	"errors"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/internal/helm"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/source"
)

var now = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// given returns a release that wants hash "H" and app 1.0.1 with digest "D", and has no history.
func given() *situation {
	return &situation{
		&v1.HelmRelease{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", Generation: 1, Finalizers: []string{v1.Finalizer}},
			Spec:       v1.HelmReleaseSpec{Chart: v1.Chart{Repository: "https://charts.example.com", Name: "app", Version: "1.x"}},
		},
		observation{now: now, values: inputs.Values{SpecHash: "H"}, source: offering("1.0.1", "D")},
	}
}

func offering(version, digest string) sourceAnswer {
	return sourceAnswer{Resolved: source.Resolved{Chart: &charts.Chart{Name: "app", Version: version, Digest: digest}, Revision: version}}
}

func problem(reason, path string) *inputs.Problem {
	return &inputs.Problem{Reason: reason, Field: &field.Error{Type: field.ErrorTypeInvalid, Field: path}}
}

// ours adds a revision that Helmward made a moment ago for what the release wants.
func (s *situation) ours(status helm.Status) *helm.Record {
	s.history = append(s.history, helm.Record{
		Revision: len(s.history) + 1, Status: status, Marked: true, Created: now, Modified: now,
		Mark: helm.Mark{
			Owner: ownerToken(s.HelmRelease), SpecHash: "H", ChartDigest: "D", ChartName: "app", ChartVersion: "1.0.1",
			Goal: goalToken(s.HelmRelease, "H", "D"), Attempt: 1,
		},
	})
	return s.history.Last()
}

// byHand adds a revision that has inherited our labels.
func (s *situation) byHand(status helm.Status) *helm.Record {
	record := s.ours(status)
	record.Marked = false
	return record
}

func (s *situation) foreign(status helm.Status) {
	s.byHand(status).Mark = helm.Mark{}
}

func (s *situation) adopting(sameChart bool, changed ...string) {
	s.Annotations = map[string]string{v1.AdoptAnnotation: "true"}
	s.stored = &stored{namespace: "shop", chartName: "app", chartVersion: "1.0.1", sameChart: sameChart, changed: changed}
}

func (s *situation) upgrading() {
	s.ours("pending-upgrade")
	s.running = &running{step: step{action: upgrade, chart: &wantedChart{digest: "D"}, specHash: "H", verdict: verdict{standing: working}}, patience: patienceOf(s.HelmRelease, upgrade)}
}

func (s *situation) deleted() {
	s.DeletionTimestamp = &metav1.Time{Time: now}
}

// decision is a row of a table: what is set up, and the action and cause, or else the standing and reason, to expect.
type decision struct {
	why      string
	set      func(*situation)
	action   action
	cause    v1.Cause
	standing standing
	reason   string
}

func check(t *testing.T, rows []decision) {
	t.Helper()
	for _, row := range rows {
		t.Run(row.why, func(t *testing.T) {
			s := given()
			row.set(s)
			got := decide(s.HelmRelease, s.observation)
			if got.action != row.action || got.mark.Cause != row.cause || got.action == none && (got.standing != row.standing || got.reason != row.reason) {
				t.Errorf("got action %q, cause %q, standing %d, reason %q: %s", got.action, got.mark.Cause, got.standing, got.reason, got.message)
			}
		})
	}
}

func TestFingerprintsDecide(t *testing.T) {
	check(t, []decision{
		{why: "no release", set: func(*situation) {}, action: install, cause: v1.CauseInstall},
		{why: "an uninstalled one, whoever had it", set: func(s *situation) { s.foreign(helm.Uninstalled) }, action: install, cause: v1.CauseInstall},
		{why: "both equal", set: func(s *situation) { s.ours(helm.Deployed) }, standing: ready, reason: v1.ReasonSucceeded},
		{why: "both equal after an edit", set: func(s *situation) { s.ours(helm.Deployed); s.Spec.WaitForJobs = true }, standing: ready, reason: v1.ReasonSucceeded},
		{why: "the hash differs", set: func(s *situation) { s.ours(helm.Deployed).SpecHash = "old" }, action: upgrade, cause: v1.CauseSpecChanged},
		{why: "the digest differs", set: func(s *situation) { s.ours(helm.Deployed).ChartDigest = "old" }, action: upgrade, cause: v1.CauseChartChanged},
		{why: "both differ", set: func(s *situation) {
			s.ours(helm.Deployed)
			s.values.SpecHash, s.source = "new", offering("1.0.2", "new")
		}, action: upgrade, cause: v1.CauseChartAndSpecChanged},
		{why: "a failed change is reverted", set: func(s *situation) { s.ours(helm.Deployed); s.ours(helm.Failed).SpecHash = "bad" }, action: upgrade, cause: v1.CauseSpecChanged},
		{why: "suspended", set: func(s *situation) { s.Spec.Suspend = true }, standing: paused, reason: v1.ReasonSuspended},
		{why: "stored while the webhook was off", set: func(s *situation) { s.Finalizers = nil }, action: addFinalizer},
	})
}

func TestFailuresDecide(t *testing.T) {
	check(t, []decision{
		{why: "failed with these fingerprints", set: func(s *situation) { s.ours(helm.Deployed); s.ours(helm.Failed) }, standing: stalled, reason: v1.ReasonUpgradeFailed},
		{why: "an edit renews the try, as an install", set: func(s *situation) { s.ours(helm.Failed); s.Spec.DisableHooks = true }, action: install, cause: v1.CauseRetry},
		{why: "pending with nothing running", set: func(s *situation) { s.ours(helm.PendingInstall) }, action: abandon},
		{why: "two deployed", set: func(s *situation) { s.ours(helm.Deployed); s.ours(helm.Deployed) }, action: tidy},
		{why: "two deployed, as adopted", set: func(s *situation) {
			s.byHand(helm.Deployed)
			s.ours(helm.Deployed).Cause = v1.CauseAdoption
		}, standing: ready, reason: v1.ReasonSucceeded},
		{why: "two deployed hold up no change", set: func(s *situation) {
			s.ours(helm.Deployed)
			s.ours(helm.Deployed).SpecHash = "old"
		}, action: upgrade, cause: v1.CauseSpecChanged},
		{why: "cut short", set: func(s *situation) { s.ours(helm.Failed).Outcome = helm.Interrupted }, action: install, cause: v1.CauseRecovery},
		{why: "the API server failed a moment ago", set: func(s *situation) { s.ours(helm.Failed).Outcome = helm.Faulted }, standing: retrying, reason: v1.ReasonInstallFailed},
		{why: "it failed a while ago", set: func(s *situation) {
			s.ours(helm.Failed).Outcome, s.now = helm.Faulted, now.Add(time.Hour)
		}, action: install, cause: v1.CauseRecovery},
		{why: "it has failed too often", set: func(s *situation) {
			last := s.ours(helm.Failed)
			last.Outcome, last.Faults, s.now = helm.Faulted, maxFaults-1, now.Add(time.Hour)
		}, standing: stalled, reason: v1.ReasonInstallFailed},
		{why: "unreadable records are never taken for none", set: func(s *situation) { s.unreadable = errors.New("refused") }, standing: retrying, reason: v1.ReasonStorageFailed},
		{why: "a missing namespace", set: func(s *situation) { s.missing = []string{"shop"} }, standing: stalled, reason: v1.ReasonNamespaceMissing},
	})
}

func TestOtherHandsDecide(t *testing.T) {
	check(t, []decision{
		{why: "not ours", set: func(s *situation) { s.foreign(helm.Deployed) }, standing: stalled, reason: v1.ReasonNotOwned},
		{why: "adopted alike", set: func(s *situation) { s.foreign(helm.Deployed); s.adopting(true) }, action: adopt, cause: v1.CauseAdoption},
		{why: "adopted with other values", set: func(s *situation) { s.foreign(helm.Deployed); s.adopting(true, "port") }, action: upgrade, cause: v1.CauseAdoption},
		{why: "adopted with another chart", set: func(s *situation) { s.foreign(helm.Deployed); s.adopting(false) }, action: upgrade, cause: v1.CauseAdoption},
		{why: "adopted when failed", set: func(s *situation) { s.foreign(helm.Failed); s.adopting(true) }, action: install, cause: v1.CauseAdoption},
		{why: "never adopted from a HelmRelease that exists", set: func(s *situation) {
			s.ours(helm.Deployed).Owner, s.rival = "other", "shop/other"
			s.adopting(true)
		}, standing: stalled, reason: v1.ReasonNotOwned},
		{why: "never adopted into another namespace", set: func(s *situation) {
			s.foreign(helm.Deployed)
			s.adopting(true)
			s.stored.namespace = "other"
		}, standing: stalled, reason: v1.ReasonNotOwned},
		{why: "a rollback by hand carries an old hash", set: func(s *situation) {
			s.ours(helm.Superseded)
			s.byHand(helm.Deployed).SpecHash = "old"
		}, standing: ready, reason: v1.ReasonSucceeded},
		{why: "its labels are mended before ours are pruned", set: func(s *situation) { s.ours(helm.Superseded); s.byHand(helm.Deployed).Goal = "old" }, action: carry},
		{why: "an edit does not undo a person's rescue", set: func(s *situation) {
			s.ours(helm.Failed)
			s.byHand(helm.Deployed)
			s.Spec.WaitForJobs = true
		}, standing: stalled, reason: v1.ReasonInstallFailed},
		{why: "a failed revision by hand", set: func(s *situation) { s.ours(helm.Deployed); s.byHand(helm.Failed) }, standing: stalled, reason: v1.ReasonExternalRevision},
		{why: "someone's operation", set: func(s *situation) { s.ours(helm.Deployed); s.byHand("pending-upgrade") }, standing: working, reason: v1.ReasonExternalOperation},
		{why: "someone's operation after the timeout", set: func(s *situation) {
			s.ours(helm.Deployed)
			s.byHand("pending-upgrade").Modified = now.Add(-5 * time.Minute)
		}, action: abandon},
	})
}

func TestSourcesDecide(t *testing.T) {
	check(t, []decision{
		{why: "a withdrawn version stays", set: func(s *situation) { s.ours(helm.Deployed); s.source = offering("1.0.0", "lower") }, standing: ready, reason: v1.ReasonSucceeded},
		{why: "an edit moves down", set: func(s *situation) {
			s.ours(helm.Deployed)
			s.source, s.Spec.Chart.Version = offering("1.0.0", "lower"), "1.0.0"
		}, action: upgrade, cause: v1.CauseChartChanged},
		{why: "an old answer in an outage changes no chart", set: func(s *situation) {
			s.ours(helm.Deployed)
			s.source = offering("1.0.1", "before it was republished")
			s.source.Outage, s.source.doubtful = &source.Error{}, true
		}, standing: ready, reason: v1.ReasonSucceeded},
		{why: "an outage with no answer at all", set: func(s *situation) {
			s.ours(helm.Deployed)
			s.source = sourceAnswer{problem: problem(v1.ReasonSourceUnreachable, "spec.chart.repository")}
		}, standing: ready, reason: v1.ReasonSucceeded},
		{why: "an outage while another version is wanted", set: func(s *situation) {
			s.ours(helm.Deployed)
			s.source, s.Spec.Chart.Version = sourceAnswer{problem: problem(v1.ReasonSourceUnreachable, "spec.chart.repository")}, "2.x"
		}, standing: retrying, reason: v1.ReasonSourceUnreachable},
		{why: "an outage does not undo a failed upgrade of the chart", set: func(s *situation) {
			s.ours(helm.Deployed).Mark = helm.Mark{Owner: ownerToken(s.HelmRelease), ChartName: "app", ChartVersion: "1.0.0", ChartDigest: "old"}
			s.ours(helm.Failed)
			s.source = sourceAnswer{problem: problem(v1.ReasonSourceUnreachable, "spec.chart.repository"), remembered: &charts.Chart{Digest: "old"}}
		}, standing: stalled, reason: v1.ReasonUpgradeFailed},
		{why: "nor one that was cut short before the status told of it", set: func(s *situation) {
			s.ours(helm.Deployed).ChartDigest = "old"
			s.ours(helm.Failed).Outcome = helm.Interrupted
			s.Status.ObservedGeneration, s.Status.ChartDigest = 1, "old"
			s.Status.Conditions = []metav1.Condition{{Type: v1.ConditionReady, Status: metav1.ConditionTrue, Reason: v1.ReasonSucceeded, ObservedGeneration: 1}}
			s.source = sourceAnswer{problem: problem(v1.ReasonSourceUnreachable, "spec.chart.repository"), remembered: &charts.Chart{Digest: "old"}}
		}, standing: retrying, reason: v1.ReasonSourceUnreachable},
		{why: "a new range waits for its answer", set: func(s *situation) {
			s.ours(helm.Deployed)
			s.source = sourceAnswer{problem: problem(v1.ReasonProgressing, "spec.chart.repository"), first: true}
		}, standing: working, reason: v1.ReasonProgressing},
		{why: "another source may offer a lower version", set: func(s *situation) {
			s.ours(helm.Deployed)
			s.source = offering("1.0.0", "lower")
			s.source.moved = true
		}, action: upgrade, cause: v1.CauseChartChanged},
		{why: "a first fetch is progress", set: func(s *situation) {
			s.source = sourceAnswer{problem: problem(v1.ReasonProgressing, "spec.chart.repository")}
		}, standing: working, reason: v1.ReasonProgressing},
	})
}

func TestWaitsAndDeletionDecide(t *testing.T) {
	check(t, []decision{
		{why: "a wait goes on", set: (*situation).upgrading, standing: working},
		{why: "new values end it", set: func(s *situation) { s.upgrading(); s.values.SpecHash = "new" }, action: interrupt},
		{why: "broken values do not", set: func(s *situation) {
			s.upgrading()
			s.values.SpecHash, s.problems = "", []inputs.Problem{*problem(v1.ReasonInvalidValues, "spec.values")}
		}, standing: working},
		{why: "a new patience applies to it", set: func(s *situation) { s.upgrading(); s.Spec.Wait = new(false) }, action: adjust},
		{why: "deletion ends it", set: func(s *situation) { s.upgrading(); s.deleted() }, action: interrupt},
		{why: "orphaning lets it succeed", set: func(s *situation) {
			s.upgrading()
			s.deleted()
			s.Spec.DeletionPolicy = v1.DeletionPolicyOrphan
		}, action: adjust},
		{why: "deleted while suspended", set: func(s *situation) { s.ours(helm.Deployed); s.deleted(); s.Spec.Suspend = true }, action: uninstall},
		{why: "records that an uninstall left", set: func(s *situation) { s.ours(helm.Uninstalled); s.deleted() }, action: uninstall},
		{why: "deleted, and not ours", set: func(s *situation) { s.foreign(helm.Deployed); s.deleted() }, action: removeFinalizer},
		{why: "deleted before its turn", set: (*situation).deleted, action: removeFinalizer},
	})
}

func TestRollbackDecides(t *testing.T) {
	// failed makes an upgrade that failed long ago, at this attempt.
	failed := func(s *situation, settings v1.Rollback, attempt int) {
		s.Spec.Rollback, s.now = &settings, now.Add(time.Hour)
		s.ours(helm.Deployed).SpecHash = "good"
		s.ours(helm.Failed).Attempt = attempt
	}
	rolledBack := func(settings v1.Rollback, attempt int, status helm.Status, outcome helm.Outcome) func(*situation) {
		return func(s *situation) {
			failed(s, settings, attempt)
			if status == helm.Deployed {
				s.history[0].Status = helm.Superseded
			}
			back := s.ours(status)
			back.SpecHash, back.RollbackTo, back.Attempt, back.Outcome = "good", 1, attempt, outcome
		}
	}
	on, again := v1.Rollback{Enable: true}, v1.Rollback{Enable: true, Retry: true}
	check(t, []decision{
		{why: "a failed upgrade", set: func(s *situation) { failed(s, on, 1) }, action: rollback, cause: v1.CauseRollback},
		{why: "retry alone does nothing", set: func(s *situation) { failed(s, v1.Rollback{Retry: true}, 1) }, standing: stalled, reason: v1.ReasonUpgradeFailed},
		{why: "rolled back", set: rolledBack(on, 1, helm.Deployed, ""), standing: stalled, reason: v1.ReasonRolledBack},
		{why: "the fifth retry", set: rolledBack(again, 5, helm.Deployed, ""), action: upgrade, cause: v1.CauseRetry},
		{why: "no sixth", set: rolledBack(again, 6, helm.Deployed, ""), standing: stalled, reason: v1.ReasonRolledBack},
		{why: "zero is no limit", set: rolledBack(v1.Rollback{Enable: true, Retry: true, MaxRetries: new(int32(0))}, 500, helm.Deployed, ""), action: upgrade, cause: v1.CauseRetry},
		{why: "a retry has its pause", set: func(s *situation) { rolledBack(again, 1, helm.Deployed, "")(s); s.now = now }, standing: retrying, reason: v1.ReasonRolledBack},
		{why: "a failed rollback is not retried", set: rolledBack(again, 1, helm.Failed, ""), standing: stalled, reason: v1.ReasonRollbackFailed},
		{why: "one that was cut short is", set: rolledBack(on, 1, helm.Failed, helm.Interrupted), action: rollback, cause: v1.CauseRollback},
		{why: "so is one that met a fault, however many retries came before", set: rolledBack(again, 500, helm.Failed, helm.Faulted), action: rollback, cause: v1.CauseRollback},
		{why: "a rollback needs no source", set: func(s *situation) {
			failed(s, on, 1)
			s.source = sourceAnswer{problem: problem(v1.ReasonSourceUnreachable, "spec.chart.repository")}
		}, action: rollback, cause: v1.CauseRollback},
	})
}

func TestASetbackDelaysOnlyItsOwnGoal(t *testing.T) {
	s, m := given(), &memo{}
	first := decide(s.HelmRelease, s.observation)
	m.setBack(first, errors.New("no such template"))
	s.setback = m.setback
	if got := decide(s.HelmRelease, s.observation); got.action != none || !strings.Contains(got.message, "no such template") {
		t.Errorf("before the pause is over: %+v", got)
	}
	s.values.SpecHash = "mended"
	if got := decide(s.HelmRelease, s.observation); got.action != install {
		t.Errorf("with a new goal: %+v", got)
	}
	s.values.SpecHash, s.now = "H", m.setback.verdict.retryAt
	if got := decide(s.HelmRelease, s.observation); got.action != install {
		t.Errorf("after the pause: %+v", got)
	}
}

// Both tokens are stored with revisions. If one changes, updating Helmward disowns or retries releases.
func TestTokensNeverChange(t *testing.T) {
	release := given().HelmRelease
	if got := ownerToken(release); got != "s43vmrvr32z5fvoea3grk5iagx2suof6wjbbd3jn2zxiqjf7cx4q" {
		t.Errorf("owner: %s", got)
	}
	if got := goalToken(release, "H", "D"); got != "tdxxejp3prcxoaibwcrtfl3ifpq64kwkmrwp2shwoxuhtx3hajwq" {
		t.Errorf("goal: %s", got)
	}
}
