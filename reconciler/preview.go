package reconciler

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/decide"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/policy"
	"github.com/helmward/helmward/internal/preflight"
	"github.com/helmward/helmward/internal/record"
	"github.com/helmward/helmward/internal/release"
	"github.com/helmward/helmward/internal/render"
)

// Previewer makes a pass that only reads, with its client's own rights.
type Previewer struct {
	Client client.Client
	Inputs *inputs.Resolver
	// Helm is the cluster that the Helm releases are in.
	Helm     *cluster.Cluster
	Pool     *render.Pool
	Policies *policy.Store
	// Live compares with the objects in the cluster instead of the deployed manifest, also if nothing would be deployed.
	Live bool
}

// Outlook is what the reconciler would do with a release once no gate holds it.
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
	// Restarts, for a live diff, says which workloads would get new pods. Unread names what it had to leave out.
	Restarts, Unread string
	// Takeover, for the install of a release that names an Application of Argo CD, says whether it finds that one's objects.
	Takeover string
	// ID is what an approval of the change must name.
	ID string
	// Held, unless empty, says which gates would hold it.
	Held string
}

// Preview decides about a release as it would be stored. The second argument, its stored form, is no longer needed.
func (v Previewer) Preview(ctx context.Context, hr, _ *v1.HelmRelease) (Outlook, error) {
	return v.preview(ctx, hr, false)
}

// PreviewPending decides about a stored release, with the chart of its pending change if it has one.
func (v Previewer) PreviewPending(ctx context.Context, hr *v1.HelmRelease) (Outlook, error) {
	return v.preview(ctx, hr, true)
}

func (v Previewer) preview(ctx context.Context, hr *v1.HelmRelease, ofPending bool) (Outlook, error) {
	p := &pass{facts: decide.Facts{HelmRelease: hr, Vouched: hr.Status.Vouched}, state: &cachedState{}, releases: &releases{
		client: v.Client, cluster: v.Helm, pool: v.Pool, policies: v.Policies,
		resolver: func(bool) *inputs.Resolver { return v.Inputs }, previewing: true,
	}}
	if err := p.observeForPreview(ctx, ofPending); err != nil {
		return Outlook{}, err
	}
	// The outlook is that with all gates open.
	control, history := p.facts.Control, p.facts.History
	p.facts.Control, p.facts.History, p.facts.Now = gates.Control{}, takenToSucceed(history), time.Now()
	next := decide.WithoutUpkeep(p.facts)
	var outlook Outlook
	if next.Action == decide.Prepare {
		prepared, err := p.session.Prepare(ctx, p.pipeline(), p.candidateRequest(next), p.prepareOptions(next))
		if err == nil {
			// The dry runs do not see what the files bring, such as a namespace.
			prepared.Findings = slices.DeleteFunc(prepared.Findings, func(f preflight.Finding) bool { return f.Cause == preflight.Missing })
		}
		p.facts.Candidate = candidateOf(next.Key, next.Mark.Message, p.session, prepared, err)
		p.facts.Candidate.PlannedOn = p.facts.History
		// What the preflight holds back is still worth comparing with the cluster.
		if refusal := p.facts.Candidate.Refusal; refusal == nil || v.Live && refusal.ByPreflight && prepared.Plan != nil {
			if outlook, err = v.compare(ctx, p.session, prepared); err != nil {
				return Outlook{}, err
			}
			outlook.Takeover = describeTakeover(prepared)
		}
		next = decide.WithoutUpkeep(p.facts)
	} else if v.Live {
		live, err := p.session.DiffDeployed(ctx)
		if err != nil {
			return Outlook{}, err
		}
		outlook = outlookOf(live)
	}
	if next.Waiting != nil {
		return Outlook{Message: next.Waiting.Message, Blocked: true}, nil
	}
	if !slices.Contains([]decide.Action{decide.Install, decide.Upgrade, decide.Adopt}, next.Action) {
		healthy := next.Readiness == decide.Ready || next.Readiness == decide.Paused
		outlook.Message, outlook.Blocked = next.Message, next.Action == decide.None && !healthy
		return outlook, nil
	}
	outlook.Action, outlook.Message = string(next.Action), next.Mark.Message
	if ours := p.facts.History.Current().LastMarked(); p.facts.Owned() {
		outlook.HashChanged, outlook.DigestChanged = ours.SpecHash != next.Mark.SpecHash, ours.ChartDigest != next.Mark.ChartDigest
	}
	if p.facts.Candidate != nil {
		p.facts.Control = control
		if ofPending {
			p.facts.History = history
		}
		outlook.ID, outlook.Held = p.facts.Forecast(next)
	}
	return outlook, nil
}

func (v Previewer) compare(ctx context.Context, session *release.Session, prepared *release.Prepared) (Outlook, error) {
	// A takeover has no deployed manifest to compare with.
	if !v.Live && !prepared.Plan.FromArgoCD {
		diff, err := session.Diff(ctx, prepared.Candidate)
		return Outlook{Diff: diff}, err
	}
	live, err := session.DiffLive(ctx, prepared)
	outlook := outlookOf(live)
	none := "nothing"
	if len(live.Unread) > 0 {
		none = "none of the objects that were compared"
	}
	outlook.Restarts = cmp.Or(strings.Join(live.Restarts, ", "), none)
	return outlook, err
}

func describeTakeover(prepared *release.Prepared) string {
	switch application := prepared.Release.Spec.ArgoCDApplication; {
	case prepared.Plan.FromArgoCD:
		return "from Argo CD, with no hook"
	case application != nil && prepared.Install:
		return "none, as no object of the Application " + application.Name + " is found; this is an ordinary install, with hooks"
	default:
		return ""
	}
}

func outlookOf(live release.LiveDiff) Outlook {
	return Outlook{Diff: live.Text, Unread: strings.Join(live.Unread, ", ")}
}

// observeForPreview leaves out the facts of dependencies and of settling, so that those gates are open.
func (p *pass) observeForPreview(ctx context.Context, ofPending bool) (err error) {
	f := &p.facts
	if p.policyCheck.Set, err = p.policies.For(ctx, f.HelmRelease); err != nil {
		return err
	}
	if f.History, err = record.List(ctx, p.cluster, f.GetStorageNamespace(), f.GetReleaseName()); err != nil {
		return err
	}
	if err := p.observeNamespaces(ctx); err != nil {
		return err
	}
	f.Control.Sightings = f.Status.Sightings
	p.observeControl(ctx)
	located := p.observeSource(ctx)
	// What stays through an outage here may be upgraded by a reconciler that does get an answer.
	switch answer := f.Source; {
	case f.Spec.Suspend || answer.Outage == nil && answer.Current():
	case answer.Problem != nil:
		return answer.Problem.Field
	default:
		return answer.Outage
	}
	if pending := f.Status.Pending; ofPending && pending != nil && f.Source.Chart != nil {
		// The reconciler may know more than this user does of what is old enough and promoted.
		f.Source.Offer = f.WithCurrentChart(located.Offer(f.Source.Resolved))
		if !p.choose(ctx, located, []gates.Option{{Digest: pending.ChartDigest, Revision: pending.Revision}}) {
			return fmt.Errorf("the source no longer has the content of %s that is pending; `helmward sync` finds what it has now", pending.ChartVersion)
		}
		p.observeValues(ctx)
	} else {
		p.observeChoice(ctx, located)
	}
	return p.observeRecords(ctx)
}

// takenToSucceed returns a history in which a revision that is under way is deployed.
func takenToSucceed(history record.History) record.History {
	history = slices.Clone(history)
	if last := history.Last(); last != nil && last.Marked && last.Status.IsPending() {
		last.Status = record.Deployed
	}
	return history
}
