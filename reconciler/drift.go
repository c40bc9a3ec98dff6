package reconciler

import (
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/decide"
	"github.com/helmward/helmward/internal/drift"
	"github.com/helmward/helmward/internal/objectwatch"
	"github.com/helmward/helmward/internal/release"
	"github.com/helmward/helmward/internal/vouch"
)

// driftState is what the checks for drift have found since the revision or the spec last changed.
type driftState struct {
	check  decide.DriftCheck
	ledger drift.Ledger
}

// driftNow returns the state, unless it is of another revision or spec, or there is none.
func (p *pass) driftNow() *driftState {
	if state := p.state.drift; state != nil && p.facts.IsCurrent(&state.check) {
		return state
	}
	return nil
}

// addDrift notes which objects have been edited, and adds to their entries what the checks have found. The entries are
// in the order of the observations.
func (p *pass) addDrift(observations []objectwatch.Observation) {
	p.observed = observations
	state := p.driftNow()
	if state == nil || !p.facts.WatchesDrift() {
		return
	}
	found := map[cluster.ID]string{}
	for _, finding := range state.ledger.Findings() {
		found[finding.ID] = finding.Drift
	}
	for i, seen := range observations {
		state.ledger.NoteEdits(seen.ID, seen.Edits, time.Now())
		p.facts.Objects.Entries[i].Drift = found[seen.ID]
	}
	p.facts.EditsDueAt = state.ledger.NextDue()
}

// detectDrift never waits for anything, so it runs on the worker.
func (p *pass) detectDrift(ctx context.Context, next decide.Decision) {
	f, state := p.facts, p.driftNow()
	if state == nil {
		state = &driftState{check: decide.DriftCheck{Revision: f.History.LastRevision(), Generation: f.Generation}}
		p.state.drift = state
		for _, seen := range p.observed {
			state.ledger.NoteEdits(seen.ID, seen.Edits, time.Now())
		}
	}
	options := release.DriftOptions{
		Ignore: f.Spec.DriftDetection.Ignore, Correct: f.GetDriftMode() == v1.DriftCorrect,
		Only: state.ledger.TakeDue(!next.OnlyEdited, time.Now()), Fights: &state.ledger.Fights,
	}
	var findings []drift.Finding
	check, err := &state.check, f.Unreadable
	check.Failure, check.Unvouched = "", nil
	if err != nil {
		check.Failure = err.Error()
	} else if findings, err = p.session.DetectDrift(ctx, options); err != nil {
		check.Failure, check.Unvouched = p.session.Describe(err), vouch.ErrorIn(err)
	}
	if !next.OnlyEdited || err != nil {
		check.At = time.Now()
	}
	state.ledger.Record(options.Only, findings, time.Now().Add(f.Interval))
	check.Found, check.Unchecked = drift.Describe(state.ledger.Findings())
	if restored := drift.DescribeRestored(findings); len(restored) > 0 {
		p.events().repeat(ctx, corev1.EventTypeNormal, reasonDriftCorrected, "restored: "+strings.Join(restored, "; "))
	}
}
