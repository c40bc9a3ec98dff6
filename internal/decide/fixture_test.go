package decide

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/charts"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/operation"
	"github.com/helmward/helmward/internal/policy"
	"github.com/helmward/helmward/internal/record"
	"github.com/helmward/helmward/internal/source"
)

var now = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// scene is some facts, and what preparing a candidate would find.
type scene struct {
	Facts
	// outcome is nil while the preparation has not ended.
	outcome *Candidate
}

// given returns a release that wants hash "H" and app 1.0.1 with digest "D", has no history, and would render.
func given() *scene {
	return &scene{outcome: &Candidate{Plan: &Plan{Why: "a change"}}, Facts: Facts{
		HelmRelease: &v1.HelmRelease{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", Generation: 1, Finalizers: []string{v1.Finalizer}},
			Spec:       v1.HelmReleaseSpec{Chart: v1.Chart{Repository: "https://charts.example.com", Name: "app", Version: "1.x"}},
		},
		Now: now, Interval: time.Minute, Values: inputs.Values{SpecHash: "H"}, Source: offering("1.0.1", "D"),
		Settle: gates.Settle{Time: 10 * time.Second},
	}}
}

// decide decides as a pass does: if a candidate is to be prepared, it decides again with the outcome.
func (s *scene) decide() Decision {
	d := Decide(s.Facts)
	if d.Action != Prepare || s.outcome == nil {
		return d
	}
	s.Candidate = new(*s.outcome)
	s.Candidate.Key, s.Candidate.Fresh, s.Candidate.PlannedOn = d.Key, s.outcome.Refusal == nil, s.History
	if s.Candidate.Refusal != nil {
		s.Candidate.Refusal.At, s.Candidate.Plan = s.Now, nil
	}
	return Decide(s.Facts)
}

func offering(version, digest string) Source {
	chart := &charts.Chart{Name: "app", Version: version, Digest: digest}
	return Source{Address: "here", Resolved: source.Resolved{Chart: chart, Revision: version}}
}

func problem(reason, path string) *inputs.Problem {
	return &inputs.Problem{Reason: reason, Field: &field.Error{Type: field.ErrorTypeInvalid, Field: path}}
}

func (s *scene) outage() {
	s.Source = Source{Problem: problem(v1.ReasonSourceUnreachable, "spec.chart.repository")}
}

// ours adds a revision that Helmward made a moment ago for what the release wants.
func (s *scene) ours(status record.Status) *record.Record {
	s.History = append(s.History, record.Record{
		Revision: len(s.History) + 1, Status: status, Marked: true, Created: now, Modified: now,
		Mark: record.Mark{
			Owner: record.OwnerToken(s.HelmRelease), SpecHash: "H", ChartDigest: "D", ChartName: "app", ChartVersion: "1.0.1",
			Source: "here", Goal: GoalToken(s.HelmRelease, "H", "D"), Attempt: 1,
		},
	})
	return s.History.Last()
}

// byHand adds a revision that has inherited our labels.
func (s *scene) byHand(status record.Status) *record.Record {
	added := s.ours(status)
	added.Marked = false
	return added
}

func (s *scene) foreign(status record.Status) {
	s.byHand(status).Mark = record.Mark{}
}

func (s *scene) adopting(sameChart bool, changed ...string) {
	s.Annotations = map[string]string{v1.AdoptAnnotation: "true"}
	s.Last = &LastRevision{Namespace: "shop", ChartName: "app", ChartVersion: "1.0.1", SameChart: sameChart, Changed: changed}
}

// upgrading adds a deployed revision of an older chart, and a running upgrade to what the release wants.
func (s *scene) upgrading() {
	old := s.ours(record.Deployed)
	old.ChartVersion, old.ChartDigest = "1.0.0", "lower"
	begun := do(OutOfSync, Upgrade, progressing(v1.PhaseUpgrading, "upgrading"))
	begun.Mark = s.ours(record.PendingUpgrade).Mark
	s.Running = &Running{Decision: begun, WaitState: operation.WaitState{WaitOptions: s.waitOptions()}}
}

// failedUpgrade adds a deployed revision, and an upgrade that failed long ago at this attempt.
func (s *scene) failedUpgrade(settings v1.Rollback, attempt int) *record.Record {
	s.Spec.Rollback, s.Now = &settings, now.Add(time.Hour)
	s.ours(record.Deployed).SpecHash = "good"
	s.ours(record.Failed).Attempt = attempt
	return s.History.Last()
}

// rolledBack adds a rollback to that too.
func (s *scene) rolledBack(settings v1.Rollback, attempt int, status record.Status) *record.Record {
	s.failedUpgrade(settings, attempt)
	if status == record.Deployed {
		s.History[0].Status = record.Superseded
	}
	back := s.ours(status)
	back.SpecHash, back.RollbackTo, back.Attempt = "good", 1, attempt
	return back
}

func (s *scene) deleted() {
	s.DeletionTimestamp = &metav1.Time{Time: now}
}

// denied gives the release new values that a policy denies.
func (s *scene) denied() {
	s.Values.SpecHash = "denied"
	s.outcome.Refusal = &Refusal{Denied: policy.Violations{{Violation: v1.Violation{Policy: "strict", Action: v1.PolicyDeny}}}}
}

// referring gives the release values from a ConfigMap. Call it before any revision is added.
func (s *scene) referring() {
	s.Spec.ValuesFrom = []v1.ValuesSource{{ConfigMapKeyRef: &v1.KeyReference{}}}
}

// changed gives the release new values, so long ago.
func (s *scene) changed(ago time.Duration) {
	s.Values.SpecHash, s.Settle.ChangedAt = "new", s.Now.Add(-ago)
}
