package decide

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/record"
	"github.com/helmward/helmward/internal/source"
)

// want is the state of a decision, and either its action with the cause, or its readiness with the reason.
type want struct {
	state  State
	action Action
	cause  v1.Cause
	ready  Readiness
	reason string
}

func does(state State, action Action, cause ...v1.Cause) want {
	return want{state: state, action: action, cause: append(cause, "")[0]}
}

func says(state State, readiness Readiness, reason string) want {
	return want{state: state, ready: readiness, reason: reason}
}

type row struct {
	why  string
	want want
	set  func(*scene)
}

const deployed, superseded, failed = record.Deployed, record.Superseded, record.Failed

var (
	inSync      = says(InSync, Ready, v1.ReasonSucceeded)
	settling    = says(Settling, Working, v1.ReasonSettling)
	inProgress  = says(InProgress, Working, v1.ReasonProgressing)
	notOwned    = says(NotOwned, Stalled, v1.ReasonNotOwned)
	refused     = says(Refused, Stalled, v1.ReasonPolicyViolated)
	newValues   = does(OutOfSync, Upgrade, v1.CauseSpecChanged)
	newChart    = does(OutOfSync, Upgrade, v1.CauseChartChanged)
	rollsBack   = does(Failed, Rollback, v1.CauseRollback)
	rollbackOn  = v1.Rollback{Enable: true}
	withRetries = v1.Rollback{Enable: true, Retry: true}
)

var fingerprintRows = []row{
	{"no release", does(Absent, Install, v1.CauseInstall), func(*scene) {}},
	{"an uninstalled one, whoever had it", does(Absent, Install, v1.CauseInstall), func(s *scene) { s.foreign(record.Uninstalled) }},
	{"both equal", inSync, func(s *scene) { s.ours(deployed) }},
	{"both equal after an edit", inSync, func(s *scene) { s.ours(deployed); s.Spec.WaitForJobs = true }},
	{"the hash differs", newValues, func(s *scene) { s.ours(deployed).SpecHash = "old" }},
	{"the digest differs", newChart, func(s *scene) { s.ours(deployed).ChartDigest = "old" }},
	{"both differ", does(OutOfSync, Upgrade, v1.CauseChartAndSpecChanged), func(s *scene) {
		s.ours(deployed)
		s.Values.SpecHash, s.Source = "new", offering("1.0.2", "new")
	}},
	{"a failed change is reverted", newValues, func(s *scene) { s.ours(deployed); s.ours(failed).SpecHash = "bad" }},
	{"suspended", says(Suspended, Paused, v1.ReasonSuspended), func(s *scene) { s.Spec.Suspend = true }},
	{"stored while the webhook was off", does(Unprotected, AddFinalizer), func(s *scene) { s.Finalizers = nil }},
}

var candidateRows = []row{
	{"nothing starts before it is prepared", does(Preparing, Prepare, v1.CauseInstall), func(s *scene) { s.outcome = nil }},
	{"nor is it prepared twice at once", says(Preparing, Working, v1.ReasonProgressing), func(s *scene) { s.Preparing = true }},
	{"a policy denies it", refused, (*scene).denied},
	{"it does not render", says(Refused, Retrying, v1.ReasonInstallFailed), func(s *scene) { s.outcome.Refusal = &Refusal{} }},
	{"it is over a limit", says(Refused, Stalled, v1.ReasonInstallFailed), func(s *scene) { s.outcome.Refusal = &Refusal{OverLimit: true} }},
	{"a missing namespace", says(Blocked, Stalled, v1.ReasonNamespaceMissing), func(s *scene) { s.MissingNamespaces = []string{"shop"} }},
	{"unreadable records are never taken for none", says(Unreadable, Retrying, v1.ReasonStorageFailed), func(s *scene) {
		s.Unreadable = errors.New("refused")
	}},
	{"a dependency is not ready", says(AwaitingDependencies, Retrying, v1.ReasonDependencyNotReady), func(s *scene) {
		s.Dependencies.NotReady = []string{"db"}
	}},
	{"a dependency has a change", says(AwaitingDependencies, Working, v1.ReasonDependencyNotReady), func(s *scene) {
		s.Dependencies.Changing = []string{"db"}
	}},
	{"a first install does not settle", does(Absent, Install, v1.CauseInstall), func(s *scene) { s.referring(); s.changed(0) }},
	{"nor do inline values", newValues, func(s *scene) { s.ours(deployed); s.changed(0) }},
	{"a ConfigMap does", settling, func(s *scene) { s.referring(); s.ours(deployed); s.changed(9 * time.Second) }},
	{"for the settle time", newValues, func(s *scene) { s.referring(); s.ours(deployed); s.changed(10 * time.Second) }},
	{"an admission holds any change", settling, func(s *scene) {
		s.ours(deployed)
		s.changed(time.Hour)
		s.Settle.Admissions = []gates.Admission{{Until: now.Add(time.Second)}}
	}},
	{"a destructive plan waits longer", says(HeldDestructive, Working, v1.ReasonSettling), func(s *scene) {
		s.referring()
		s.ours(deployed)
		s.changed(59 * time.Second)
		s.outcome.Plan.Destructive = []string{"PersistentVolumeClaim shop/data"}
	}},
}

// In these rows a candidate cannot start, and the target goes on as if there were none.
var undisturbedRows = []row{
	{"a denial leaves a wait alone", inProgress, func(s *scene) { s.upgrading(); s.denied() }},
	{"so does a hold", inProgress, func(s *scene) { s.referring(); s.upgrading(); s.changed(0) }},
	{"so do broken values", inProgress, func(s *scene) {
		s.upgrading()
		s.Values.SpecHash, s.Problems = "", []inputs.Problem{*problem(v1.ReasonInvalidValues, "spec.values")}
	}},
	{"so does a stale index", inProgress, func(s *scene) { s.upgrading(); s.Source = offering("1.0.0", "lower") }},
	{"so does a change that once could not even begin", inProgress, func(s *scene) {
		s.upgrading()
		s.changed(0)
		s.Failures = map[FailureSlot]Failure{{Action: Upgrade}: {Key: Decide(s.Facts).Key, Count: 1}}
	}},
	{"a pending revision is resumed", does(Unfinished, Resume), func(s *scene) { s.ours(record.PendingInstall); s.denied() }},
	{"a failure is rolled back", rollsBack, func(s *scene) { s.failedUpgrade(rollbackOn, 1); s.denied() }},
	{"also while a ConfigMap settles", rollsBack, func(s *scene) { s.referring(); s.failedUpgrade(rollbackOn, 1); s.changed(0) }},
	{"but not while the edit settles that switches rollback on", settling, func(s *scene) {
		s.referring()
		s.failedUpgrade(v1.Rollback{}, 1)
		s.Spec.Rollback = &rollbackOn
		s.changed(0)
	}},
	{"tests run", does(Untested, Test), func(s *scene) {
		s.Spec.Test = &v1.Test{Enable: true}
		s.ours(deployed).Outcome = record.Untested
		s.denied()
	}},
	{"drift is looked for", does(Refused, DetectDrift, v1.CauseSpecChanged), func(s *scene) {
		s.Spec.DriftDetection = &v1.DriftDetection{Mode: v1.DriftCorrect}
		s.ours(deployed)
		s.denied()
	}},
	{"a revision made by hand is corrected", does(ChangedByHand, Upgrade, v1.CauseDriftCorrection), func(s *scene) {
		s.Spec.DriftDetection = &v1.DriftDetection{Mode: v1.DriftCorrect}
		s.ours(superseded)
		s.byHand(deployed)
		s.denied()
	}},
	{"a fault is recovered from", does(CutShort, Upgrade, v1.CauseRecovery), func(s *scene) {
		s.failedUpgrade(v1.Rollback{}, 1).Outcome = record.Faulted
		s.denied()
	}},
	{"unless a policy now denies the target too", refused, func(s *scene) {
		s.failedUpgrade(v1.Rollback{}, 1).Outcome, s.LastAttemptDenied = record.Faulted, true
		s.denied()
	}},
	{"a change that was rolled back is no longer retried", refused, func(s *scene) { s.rolledBack(withRetries, 1, deployed); s.denied() }},
}

var runningRows = []row{
	{"a wait goes on", inProgress, (*scene).upgrading},
	{"new values that pass end it", does(Overtaken, Interrupt), func(s *scene) { s.upgrading(); s.changed(0) }},
	{"or close a revision that nobody runs", does(Overtaken, MarkFailed), func(s *scene) { s.ours(record.PendingInstall); s.changed(0) }},
	{"new options apply to it", does(InProgress, Adjust), func(s *scene) { s.upgrading(); s.Spec.Wait = new(false) }},
	{"pending with nothing running", does(Unfinished, Resume), func(s *scene) { s.ours(record.PendingInstall) }},
	{"also while suspended", does(Unfinished, Resume), func(s *scene) { s.ours(record.PendingInstall); s.Spec.Suspend = true }},
	{"a pending rollback outlasts an edit", does(Unfinished, Resume), func(s *scene) {
		s.rolledBack(rollbackOn, 1, record.PendingRollback)
		s.Spec.WaitForJobs = true
	}},
	{"repeated resumption has a pause", says(Unfinished, Working, v1.ReasonProgressing), func(s *scene) {
		s.ours(record.PendingInstall).Resumed = freeResumptions
	}},
	{"and a bound", does(Unfinished, MarkFailed), func(s *scene) { s.ours(record.PendingInstall).Resumed = maxResumptions }},
}

var failureRows = []row{
	{"failed with these fingerprints", says(Failed, Stalled, v1.ReasonUpgradeFailed), func(s *scene) { s.ours(deployed); s.ours(failed) }},
	{"an edit renews the try, as an install", does(Absent, Install, v1.CauseRetry), func(s *scene) { s.ours(failed); s.Spec.DisableHooks = true }},
	{"two deployed", does(InSync, PruneHistory), func(s *scene) { s.ours(deployed); s.ours(deployed) }},
	{"two deployed, as adopted", inSync, func(s *scene) { s.byHand(deployed); s.ours(deployed).Cause = v1.CauseAdoption }},
	{"two deployed hold up no change", newValues, func(s *scene) { s.ours(deployed); s.ours(deployed).SpecHash = "old" }},
	{"interrupted", does(CutShort, Install, v1.CauseRecovery), func(s *scene) { s.ours(failed).Outcome = record.Interrupted }},
	{"interrupted again a moment ago", says(CutShort, Retrying, v1.ReasonInstallFailed), func(s *scene) {
		last := s.ours(failed)
		last.Outcome, last.Faults = record.Interrupted, 1
	}},
	{"the API server failed a moment ago", says(CutShort, Retrying, v1.ReasonInstallFailed), func(s *scene) { s.ours(failed).Outcome = record.Faulted }},
	{"it failed a while ago", does(CutShort, Install, v1.CauseRecovery), func(s *scene) {
		s.ours(failed).Outcome, s.Now = record.Faulted, now.Add(time.Hour)
	}},
	{"it has failed too often", says(Failed, Stalled, v1.ReasonUpgradeFailed), func(s *scene) {
		last := s.failedUpgrade(v1.Rollback{}, 1)
		last.Outcome, last.Faults = record.Faulted, maxFaults-1
	}},
	{"the tests have failed", says(TestsFailed, Stalled, v1.ReasonTestFailed), func(s *scene) {
		s.Spec.Test = &v1.Test{Enable: true}
		s.ours(deployed).Outcome = record.TestsFailed
	}},
	{"a failed upgrade is rolled back", rollsBack, func(s *scene) { s.failedUpgrade(rollbackOn, 1) }},
	{"with no source too", rollsBack, func(s *scene) { s.failedUpgrade(rollbackOn, 1); s.outage() }},
	{"retry needs no rollback", does(OutOfSync, Upgrade, v1.CauseRetry), func(s *scene) {
		s.Spec.Retry = &v1.Retry{Enable: true}
		s.failedUpgrade(v1.Rollback{}, 5)
	}},
	{"and has the same budget", says(Failed, Stalled, v1.ReasonUpgradeFailed), func(s *scene) {
		s.Spec.Retry = &v1.Retry{Enable: true}
		s.failedUpgrade(v1.Rollback{}, 6)
	}},
	{"with both, the rollback comes first", rollsBack, func(s *scene) {
		s.Spec.Retry = &v1.Retry{Enable: true}
		s.failedUpgrade(rollbackOn, 1)
	}},
	{"a wait has timed out", says(Failed, Stalled, v1.ReasonUpgradeFailed), func(s *scene) {
		s.failedUpgrade(v1.Rollback{}, 1).Outcome = record.TimedOut
	}},
	{"its objects come late", does(ReadyLate, FinishLate), func(s *scene) {
		s.failedUpgrade(v1.Rollback{}, 1).Outcome, s.ReadyLate = record.TimedOut, 2
	}},
	{"also while a newer change is denied", does(ReadyLate, FinishLate), func(s *scene) {
		s.failedUpgrade(v1.Rollback{}, 1).Outcome, s.ReadyLate = record.TimedOut, 2
		s.denied()
	}},
	{"ready objects mend no other failure", says(Failed, Stalled, v1.ReasonUpgradeFailed), func(s *scene) {
		s.failedUpgrade(v1.Rollback{}, 1)
		s.ReadyLate = 2
	}},
	{"a failed preflight is tried again", says(Refused, Retrying, v1.ReasonPreflightFailed), func(s *scene) {
		s.outcome.Refusal = &Refusal{ByPreflight: true}
	}},
	{"rollback.retry alone does nothing", says(Failed, Stalled, v1.ReasonUpgradeFailed), func(s *scene) { s.failedUpgrade(v1.Rollback{Retry: true}, 1) }},
	{"rolled back", says(RolledBack, Stalled, v1.ReasonRolledBack), func(s *scene) { s.rolledBack(rollbackOn, 1, deployed) }},
	{"the fifth retry", does(OutOfSync, Upgrade, v1.CauseRetry), func(s *scene) { s.rolledBack(withRetries, 5, deployed) }},
	{"a retry waits for no dependency", does(OutOfSync, Upgrade, v1.CauseRetry), func(s *scene) {
		s.rolledBack(withRetries, 1, deployed)
		s.Dependencies.NotReady = []string{"db"}
	}},
	{"no sixth", says(RolledBack, Stalled, v1.ReasonRolledBack), func(s *scene) { s.rolledBack(withRetries, 6, deployed) }},
	{"zero is no limit", does(OutOfSync, Upgrade, v1.CauseRetry), func(s *scene) {
		s.rolledBack(v1.Rollback{Enable: true, Retry: true, MaxRetries: new(int32(0))}, 500, deployed)
	}},
	{"a retry has its pause", says(RolledBack, Retrying, v1.ReasonRolledBack), func(s *scene) { s.rolledBack(withRetries, 1, deployed); s.Now = now }},
	{"a failed rollback is not retried", says(RollbackFailed, Stalled, v1.ReasonRollbackFailed), func(s *scene) { s.rolledBack(withRetries, 1, failed) }},
	{"one that met a fault is, however many retries came before", does(CutShort, Rollback, v1.CauseRollback), func(s *scene) {
		s.rolledBack(withRetries, 500, failed).Outcome = record.Faulted
	}},
}

var otherHandsRows = []row{
	{"not ours", notOwned, func(s *scene) { s.foreign(deployed) }},
	{"adopted alike", does(Adoptable, Adopt, v1.CauseAdoption), func(s *scene) { s.foreign(deployed); s.adopting(true) }},
	{"adopted with other values", does(OutOfSync, Upgrade, v1.CauseAdoption), func(s *scene) { s.foreign(deployed); s.adopting(true, "port") }},
	{"adopted with another chart", does(OutOfSync, Upgrade, v1.CauseAdoption), func(s *scene) { s.foreign(deployed); s.adopting(false) }},
	{"not adopted, nor upgraded, without a comparison", says(Uncompared, Retrying, v1.ReasonNotOwned), func(s *scene) {
		s.foreign(deployed)
		s.adopting(false)
		s.Last.Uncompared = errors.New("every renderer is busy")
	}},
	{"adopted when failed", does(Absent, Install, v1.CauseAdoption), func(s *scene) { s.foreign(failed); s.adopting(true) }},
	{"never adopted from a HelmRelease that exists", notOwned, func(s *scene) {
		s.ours(deployed).Owner, s.Rival = "other", "shop/other"
		s.adopting(true)
	}},
	{"never adopted into another namespace", says(Blocked, Stalled, v1.ReasonNotOwned), func(s *scene) {
		s.foreign(deployed)
		s.adopting(true)
		s.Last.Namespace = "other"
	}},
	{"a rollback by hand carries an old hash", says(ChangedByHand, Ready, v1.ReasonSucceeded), func(s *scene) {
		s.ours(superseded)
		s.byHand(deployed).SpecHash = "old"
	}},
	{"its labels are mended before ours are pruned", does(StaleLabels, CopyLabels), func(s *scene) { s.ours(superseded); s.byHand(deployed).Goal = "old" }},
	{"an edit does not undo a person's rescue", says(Failed, Stalled, v1.ReasonInstallFailed), func(s *scene) {
		s.ours(failed)
		s.byHand(deployed)
		s.Spec.WaitForJobs = true
	}},
	{"a failed revision by hand", says(ChangedByHand, Stalled, v1.ReasonExternalRevision), func(s *scene) { s.ours(deployed); s.byHand(failed) }},
	{"someone's operation", says(ExternalOperation, Working, v1.ReasonExternalOperation), func(s *scene) {
		s.ours(deployed)
		s.byHand(record.PendingUpgrade)
	}},
	{"someone's operation after the timeout", does(ExternalOperation, MarkFailed), func(s *scene) {
		s.ours(deployed)
		s.byHand(record.PendingUpgrade).Modified = now.Add(-5 * time.Minute)
	}},
}

var sourceRows = []row{
	{"a withdrawn version stays", inSync, func(s *scene) { s.ours(deployed); s.Source = offering("1.0.0", "lower") }},
	{"an edit moves down", newChart, func(s *scene) {
		s.ours(deployed)
		s.Source, s.Spec.Chart.Version = offering("1.0.0", "lower"), "1.0.0"
	}},
	{"another source may offer a lower version", newChart, func(s *scene) {
		s.ours(deployed).Source = "elsewhere"
		s.Source = offering("1.0.0", "lower")
	}},
	{"a record that names no source stays", inSync, func(s *scene) { s.ours(deployed).Source = ""; s.Source = offering("1.0.0", "lower") }},
	{"it gets its source once that offers its chart", does(InSync, RecordSource), func(s *scene) { s.ours(deployed).Source = "" }},
	{"and stays Ready if that cannot be written", inSync, func(s *scene) { s.ours(deployed).Source, s.Unreadable = "", errors.New("refused") }},
	{"a mirror is noted", does(InSync, RecordSource), func(s *scene) { s.ours(deployed).Source = "elsewhere" }},
	{"a failed version is not left at the first answer that lacks it", settling, func(s *scene) {
		s.ours(failed)
		s.Source, s.Settle.ChartChangedAt = offering("1.0.0", "lower"), now.Add(-2*time.Minute)
	}},
	{"but after two more", does(Absent, Install, v1.CauseChartChanged), func(s *scene) {
		s.ours(failed)
		s.Source, s.Settle.ChartChangedAt = offering("1.0.0", "lower"), now.Add(-3*time.Minute)
	}},
	{"an old answer in an outage changes no chart", inSync, func(s *scene) {
		s.ours(deployed)
		s.Source = offering("1.0.1", "before it was republished")
		s.Source.Outage, s.Source.StaleFromDisk = &source.Error{}, true
	}},
	{"an outage with no answer at all", inSync, func(s *scene) { s.ours(deployed); s.outage() }},
	{"an outage while another version is wanted", says(Blocked, Retrying, v1.ReasonSourceUnreachable), func(s *scene) {
		s.ours(deployed)
		s.outage()
		s.Spec.Chart.Version = "2.x"
	}},
	{"an outage does not undo a failed upgrade of the chart", says(Failed, Stalled, v1.ReasonUpgradeFailed), func(s *scene) {
		s.ours(deployed).Mark = record.Mark{Owner: record.OwnerToken(s.HelmRelease), ChartName: "app", ChartVersion: "1.0.0", ChartDigest: "old"}
		s.ours(failed)
		s.outage()
		s.Source.Kept.Chart = &charts.Chart{Digest: "old"}
	}},
	{"nor one that was interrupted before the status told of it", does(CutShort, Upgrade, v1.CauseRecovery), func(s *scene) {
		s.ours(deployed).ChartDigest = "old"
		s.ours(failed).Outcome = record.Interrupted
		s.Status.ObservedGeneration, s.Status.ChartDigest = 1, "old"
		s.Status.Conditions = Summarise(nil, 1, Verdict{Readiness: Ready, Reason: v1.ReasonSucceeded}, now)
		s.outage()
		s.Source.Kept.Chart = &charts.Chart{Digest: "old"}
	}},
	{"a new range waits for its answer", says(Fetching, Working, v1.ReasonProgressing), func(s *scene) {
		s.ours(deployed)
		s.Source = Source{Problem: problem(v1.ReasonProgressing, "spec.chart.repository"), AwaitingFirst: true}
	}},
}

var deletionRows = []row{
	{"deletion ends a wait", does(InProgress, Interrupt), func(s *scene) { s.upgrading(); s.deleted() }},
	{"orphaning lets it succeed", does(InProgress, Adjust), func(s *scene) {
		s.upgrading()
		s.deleted()
		s.Spec.DeletionPolicy = v1.DeletionPolicyOrphan
	}},
	{"deleted while suspended", does(Uninstalling, Uninstall), func(s *scene) { s.ours(deployed); s.deleted(); s.Spec.Suspend = true }},
	{"records that an uninstall left", does(Uninstalling, Uninstall), func(s *scene) { s.ours(record.Uninstalled); s.deleted() }},
	{"deleted, and not ours", does(Removable, RemoveFinalizer), func(s *scene) { s.foreign(deployed); s.deleted() }},
	{"deleted before its turn", does(Removable, RemoveFinalizer), (*scene).deleted},
	{"its dependants go first", says(AwaitingDependants, Working, v1.ReasonProgressing), func(s *scene) {
		s.ours(deployed)
		s.deleted()
		s.Dependants = Dependants{Exist: true, Deleting: []string{"shop/front"}}
	}},
	{"but for no longer than the timeout", does(Uninstalling, Uninstall), func(s *scene) {
		s.ours(deployed)
		s.deleted()
		s.Now, s.Dependants = now.Add(s.GetTimeout()), Dependants{Exist: true, Deleting: []string{"other/front"}}
	}},
	{"they go first in a terminating namespace too", says(AwaitingDependants, Working, v1.ReasonProgressing), func(s *scene) {
		s.ours(deployed)
		s.TerminatingNamespaces, s.Dependants = []string{"shop"}, Dependants{Exist: true, Deleting: []string{"shop/front"}}
		s.NamespaceDeleted = now
	}},
	{"its records went with their namespace", does(RecordsLost, Sweep), func(s *scene) {
		s.Status.History, s.TerminatingNamespaces = make([]v1.Revision, 1), []string{"shop"}
	}},
	{"nothing is swept for one that was never installed", does(Removable, RemoveFinalizer), func(s *scene) {
		s.TerminatingNamespaces = []string{"shop"}
	}},
	{"nor after someone has deleted only the records", does(Removable, RemoveFinalizer), func(s *scene) {
		s.Status.History = make([]v1.Revision, 1)
		s.deleted()
	}},
	{"an uninstall that keeps failing lets the namespace go", does(Removable, GiveUp), func(s *scene) {
		s.ours(deployed)
		s.TerminatingNamespaces, s.Failures = []string{"shop"}, map[FailureSlot]Failure{{Action: Uninstall}: {Count: lastTries}}
	}},
}

var allRows = slices.Concat(fingerprintRows, controlRows, candidateRows, undisturbedRows, runningRows, failureRows, otherHandsRows, sourceRows, deletionRows, healthRows)

func TestDecide(t *testing.T) {
	for _, r := range allRows {
		t.Run(r.why, func(t *testing.T) {
			s := given()
			r.set(s)
			d := s.decide()
			got := does(d.State, d.Action, d.Mark.Cause)
			if d.Action == None {
				got = says(d.State, d.Readiness, d.Reason)
			}
			if got != r.want {
				t.Errorf("got %+v, want %+v: %s", got, r.want, d.Message)
			}
		})
	}
}

func TestEveryStateHasARowAndIsInTheManual(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "state.go", nil, 0)
	manual, manualErr := os.ReadFile("../../docs/architecture.md")
	if err := errors.Join(err, manualErr); err != nil {
		t.Fatal(err)
	}
	var states int
	for node := range ast.Preorder(file) {
		if constant, ok := node.(*ast.ValueSpec); ok {
			states++
			state := constant.Names[0].Name
			if !slices.ContainsFunc(allRows, func(r row) bool { return string(r.want.state) == state }) {
				t.Errorf("no row has the state %s", state)
			}
			if !strings.Contains(string(manual), "`"+state+"`") {
				t.Errorf("docs/architecture.md lacks the state %s", state)
			}
		}
	}
	if states == 0 {
		t.Error("state.go has no states")
	}
}
