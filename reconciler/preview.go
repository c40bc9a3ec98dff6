package reconciler

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/helm"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/policy"
	"github.com/helmward/helmward/internal/render"
)

// Previewer makes a pass that only reads, with its client's own rights.
type Previewer struct {
	Client   client.Client
	Inputs   *inputs.Resolver
	Helm     *helm.Engine
	Pool     *render.Pool
	Policies *policy.Store
}

// Outlook is what the reconciler would do with a release once its dependencies are ready.
type Outlook struct {
	// Action is "install", "upgrade" or "adopt", or empty if there would be no such thing.
	Action string
	// Message says why.
	Message string
	// Blocked is true if the release would not become ready, for the reason in Message.
	Blocked bool
	// HashChanged and DigestChanged compare the fingerprints with those of the last revision that Helmward made.
	HashChanged, DigestChanged bool
	// Diff is that of the objects, with secrets masked.
	Diff string
}

// Preview takes a release as it would be stored, and as it is stored now, if it is.
func (v Previewer) Preview(ctx context.Context, release, old *v1.HelmRelease) (Outlook, error) {
	p := &pass{release: release, memo: &memo{}, releases: &releases{
		client: v.Client, helm: v.Helm, pool: v.Pool, policies: v.Policies,
		resolver: func(bool) *inputs.Resolver { return v.Inputs }, previewing: true,
	}}
	if old != nil {
		p.memo.ask(old)
	}
	next, err := p.foresee(ctx)
	if err != nil {
		return Outlook{}, err
	}
	// What stays through an outage here may be upgraded by a reconciler that does get an answer.
	if answer := p.seen.source; !release.Spec.Suspend && (answer.Outage != nil || !answer.current()) {
		if answer.problem != nil {
			return Outlook{}, answer.problem.Field
		}
		return Outlook{}, answer.Outage
	}
	outlook := Outlook{Message: next.message, Blocked: next.action == none && next.standing != ready && next.standing != paused}
	if next.action != install && next.action != upgrade && next.action != adopt {
		return outlook, nil
	}
	outlook.Action, outlook.Message = string(next.action), next.mark.Message
	if owns(release, p.seen.history) {
		ours := p.seen.history.Current().Stamped()
		outlook.HashChanged, outlook.DigestChanged = ours.SpecHash != next.mark.SpecHash, ours.ChartDigest != next.mark.ChartDigest
	}
	if next.action == adopt {
		return outlook, nil
	}
	rendered, err := p.renderer(next)(ctx, nil)
	if err == nil {
		outlook.Diff, err = p.session.Diff(rendered)
	}
	if err != nil {
		outlook.Message, outlook.Blocked = next.failure(err).message, true
	}
	return outlook, nil
}

func (p *pass) foresee(ctx context.Context) (step, error) {
	var err error
	if p.gate.Set, err = p.policies.For(ctx, p.release); err != nil {
		return step{}, err
	}
	if p.seen.history, err = p.helm.History(ctx, p.target()); err != nil {
		return step{}, err
	}
	if err := p.observeNamespaces(ctx); err != nil {
		return step{}, err
	}
	p.observeSource(ctx)
	p.observeValues(ctx)
	if p.confirm(ctx); p.seen.unreadable != nil {
		return step{}, p.seen.unreadable
	}
	// A revision that is under way is taken to succeed.
	p.seen.history = slices.Clone(p.seen.history)
	if last := p.seen.history.Last(); last != nil && last.Marked && last.Status.IsPending() {
		last.Status = helm.Deployed
	}
	return p.situation().next(), nil
}
