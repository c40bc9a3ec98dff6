package reconciler

import (
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmward/helmward/internal/inflight"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/gates"
)

// observeActivity notes what has changed since the last pass, for the gates that wait for quiet.
func (p *pass) observeActivity() {
	f, now := p.facts, time.Now()
	seen := gates.Inputs{
		Generation: f.Generation, Sync: f.Annotations[v1.SyncAnnotation],
		Content:  gates.Content{SpecHash: f.Values.SpecHash, Source: f.Source.Address},
		Fetching: f.Source.FailedWith(v1.ReasonProgressing),
	}
	if chart := f.Chart(); chart != nil {
		seen.ChartDigest, seen.Fetching = chart.Digest, false
	}
	for _, problem := range f.Problems {
		seen.Fetching = seen.Fetching || problem.IsFetching()
	}
	if p.state.activity == nil {
		p.state.activity = new(gates.NewActivity(f.HelmRelease, now))
	}
	*p.state.activity = p.state.activity.Observe(seen, now)
}

// observeAdmission notes an update of a release that is being admitted, if there is one.
func (p *pass) observeAdmission(ctx context.Context, hr *v1.HelmRelease) {
	var lease coordinationv1.Lease
	if !p.seesAdmissions || !p.scope.Watches(hr.Namespace) || p.client.Get(ctx, inflight.Key(hr), &lease) != nil {
		return
	}
	if until := inflight.Until(&lease, hr); p.facts.Now.Before(until) {
		admission := gates.Admission{Release: client.ObjectKeyFromObject(hr).String(), Until: until}
		p.facts.Settle.Admissions = append(p.facts.Settle.Admissions, admission)
	}
}
