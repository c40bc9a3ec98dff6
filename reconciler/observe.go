package reconciler

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/decide"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/record"
	"github.com/helmward/helmward/internal/values"
)

// observe gathers the facts. It reads only caches, except for the content of a Secret or a ConfigMap that has changed,
// and for a source that is due.
func (p *pass) observe(ctx context.Context) error {
	if err := p.observeHistory(ctx); err != nil {
		return err
	}
	p.observeOwnWork()
	if err := p.observeRival(ctx); err != nil {
		return err
	}
	if err := p.observeNamespaces(ctx); err != nil {
		return err
	}
	approvals, err := p.approvalsOf(ctx, p.key())
	if err != nil {
		return err
	}
	p.facts.Control = gates.Control{Sightings: p.facts.Status.Sightings, Approvals: approvals, WatchedSince: p.watchedSince}
	if p.facts.Deleting() {
		p.facts.Values.Map = inputs.Inline(p.facts.HelmRelease)
		return p.observeDependants(ctx)
	}
	p.state.objectsDeleted = false // It may have been set for an earlier HelmRelease of this name.
	if p.policyCheck.Set, err = p.policies.For(ctx, p.facts.HelmRelease); err != nil {
		return err
	}
	p.facts.Policies = p.policyCheck.Version()
	if p.facts.Spec.Suspend {
		if len(p.policyCheck.Set) > 0 {
			// This fetches nothing, and lets the policies see the source.
			_, _ = p.inputs().Locate(ctx, p.facts.HelmRelease)
		}
		return nil
	}
	p.observeControl(ctx)
	located := p.observeSource(ctx)
	p.observeChoice(ctx, located)
	p.observeDeployedSignatures(ctx, located)
	p.recallUnadopted()
	p.observeActivity()
	p.observeTargetPolicy(ctx, located)
	// Fetching has taken time, and a sync has cleared what was remembered.
	p.observeState()
	return p.observeDependencies(ctx)
}

func (p *pass) observeHistory(ctx context.Context) error {
	namespace, name := p.facts.GetStorageNamespace(), p.facts.GetReleaseName()
	if !p.scope.Watches(namespace) {
		p.facts.History, p.facts.Unreadable = record.List(ctx, p.cluster, namespace, name)
		return nil
	}
	records := metadataList(inputs.KindSecret)
	err := p.client.List(ctx, records, client.InNamespace(namespace), client.MatchingFields{byRelease: name},
		client.UnsafeDisableDeepCopy)
	p.facts.History = p.state.history(record.ReadHistory(records.Items))
	return err
}

// observeOwnWork takes in what our background work is doing, or has done.
func (p *pass) observeOwnWork() {
	p.facts.Running = nil
	if a := p.state.action; a != nil {
		// Read in this order, a history with a pending revision always comes with its running action.
		ended := a.Ended()
		if a.records == recordsOf(p.facts.HelmRelease) {
			p.facts.History = a.session.History()
			p.state.expect(p.facts.History)
		}
		if ended {
			p.state.collectAction()
			// What this pass has read of the records may be from before the action ended.
			p.readRecords = false
		} else {
			p.facts.Running = &decide.Running{Decision: a.decision, WaitState: a.State()}
		}
	}
	if p.state.preparation != nil && p.state.preparation.Ended() {
		p.state.collectPreparation()
	}
	p.observeState()
}

// observeState copies what earlier passes have left.
func (p *pass) observeState() {
	f, state := &p.facts, p.state
	f.Now, f.Failures, f.Drift, f.ObjectsDeleted = time.Now(), state.failures, nil, state.objectsDeleted
	if state.drift != nil {
		f.Drift = &state.drift.check
	}
	f.Candidate, f.Preparing = state.candidate, state.preparation != nil
	f.DeniedRecords, f.ReadyLate = state.deniedRecords, state.readyLate()
	f.Settle.Time = p.options.SettleTime
	if state.activity != nil {
		f.Settle.Activity = *state.activity
	}
}

func (p *pass) observeRival(ctx context.Context) error {
	p.facts.Rival = ""
	marked := p.facts.History.Current().LastMarked()
	if marked == nil || p.facts.Owned() {
		return nil
	}
	var claimants v1.HelmReleaseList
	sameRecords := client.MatchingFields{byNeed: recordsOf(p.facts.HelmRelease)}
	if err := p.client.List(ctx, &claimants, sameRecords, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	for i := range claimants.Items {
		if claimant := &claimants.Items[i]; record.OwnerToken(claimant) == marked.Owner {
			p.facts.Rival = client.ObjectKeyFromObject(claimant).String()
		}
	}
	return nil
}

func (p *pass) observeNamespaces(ctx context.Context) error {
	f := &p.facts
	for _, name := range namespacesOf(f.HelmRelease) {
		// With a scope, namespaces are not cached. The release's own is worth a request only on a sign of its deletion.
		recordsVanished := len(f.History) == 0 && len(f.Status.History) > 0
		if len(p.scope) > 0 && name == f.Namespace && f.DeletionTimestamp == nil && !recordsVanished {
			continue
		}
		namespace := metadataOf(kindNamespace)
		switch err := p.client.Get(ctx, client.ObjectKey{Name: name}, namespace); {
		case apierrors.IsNotFound(err) && name == f.Namespace:
			// It holds the HelmRelease, so the cache is only behind.
		case apierrors.IsForbidden(err):
			// Namespaced roles may not allow this. If the namespace is missing, the first write says so.
		case apierrors.IsNotFound(err):
			f.MissingNamespaces = append(f.MissingNamespaces, name)
		case err != nil:
			return err
		case namespace.DeletionTimestamp != nil:
			f.TerminatingNamespaces = append(f.TerminatingNamespaces, name)
			if name == f.Namespace {
				f.NamespaceDeleted = namespace.DeletionTimestamp.Time
			}
		case name == f.GetStorageNamespace():
			f.StorageCreated = namespace.CreationTimestamp.Time
		}
	}
	return nil
}

func namespacesOf(hr *v1.HelmRelease) []string {
	return slices.Compact(slices.Sorted(slices.Values([]string{hr.Namespace, hr.GetTargetNamespace(), hr.GetStorageNamespace()})))
}

// observeRecords reads the history from the API server, opens a session on it, and reads the last revision whole.
func (p *pass) observeRecords(ctx context.Context) error {
	f := &p.facts
	history, err := record.List(ctx, p.cluster, f.GetStorageNamespace(), f.GetReleaseName())
	if err != nil {
		return err
	}
	f.History = history
	p.state.expect(history)
	if err := p.observeRival(ctx); err != nil {
		return err
	}
	if p.session, err = p.openSession(); err != nil {
		return err
	}
	if err := p.observeVouched(ctx); err != nil {
		return err
	}
	last := history.Current().Last()
	if last == nil || f.Deleting() {
		return nil
	}
	revision, err := p.session.Revision(ctx, last.Revision)
	if err != nil {
		return err
	}
	wanted := f.Values.Map
	if !f.GetResetValues() {
		wanted = values.Merged(revision.Config, wanted)
	}
	f.Last = &decide.LastRevision{
		Namespace: revision.Namespace, ChartName: revision.Chart.Metadata.Name, ChartVersion: revision.Chart.Metadata.Version,
		HookRunning: revision.HookRunning(), Changed: values.Changed(revision.Config, wanted),
	}
	// An adopted revision keeps the shape that its maker gave it.
	if f.Source.Chart != nil && (!f.Owned() && f.MayAdopt() || last.Cause == v1.CauseAdoption) {
		p.observeComparison(ctx, revision, wanted)
		p.rememberUnadopted()
	}
	return nil
}

const (
	kindNamespace = "Namespace"
	kindPolicy    = "HelmReleasePolicy"
	kindRelease   = "HelmRelease"
)

func metadataOf(kind string) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: corev1.SchemeGroupVersion.String(), Kind: kind}}
}

func metadataList(kind string) *metav1.PartialObjectMetadataList {
	return &metav1.PartialObjectMetadataList{TypeMeta: metadataOf(kind + "List").TypeMeta}
}
