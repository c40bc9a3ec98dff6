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
	"github.com/helmward/helmward/internal/helm"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/postrender"
	"github.com/helmward/helmward/internal/values"
)

// observation is the facts that a decision rests on.
type observation struct {
	now     time.Time
	history helm.History
	// rival is another HelmRelease that the history names as its owner.
	rival   string
	running *running
	setback *setback

	values   inputs.Values
	problems []inputs.Problem
	source   sourceAnswer
	// interval is how often the release is polled.
	interval time.Duration
	// policies is the version of those that select the release.
	policies string
	dependencyFacts
	inspection *inspection

	// missing and terminating are those of the target and storage namespaces that are so.
	missing, terminating []string
	// evicted is true if the HelmRelease's own namespace is being deleted.
	evicted bool

	// stored is what Helm's records hold beyond their labels. It is read only before acting.
	stored *stored
	// unreadable is why the records could not be read.
	unreadable error
}

// running is an operation that is under way.
type running struct {
	step        step
	waitingFor  string
	patience    helm.Patience
	interrupted bool
}

// stored describes the last revision.
type stored struct {
	namespace               string
	chartName, chartVersion string
	hookRunning             bool
	// sameChart is true if, for all that can be told, it has the chart that the source offers.
	sameChart bool
	// changed are the paths at which the wanted values differ from its own.
	changed []string
	// unrendered, unless empty, says why it may lack the wanted post-rendering.
	unrendered string
}

// observe reads caches, but for the content of a Secret or a ConfigMap that has changed, and a source that is due.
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
	if p.situation().doomed() {
		p.seen.values.Map = inputs.Inline(p.release)
		return p.observeDependants(ctx)
	}
	var err error
	if p.gate.Set, err = p.policies.For(ctx, p.release); err != nil {
		return err
	}
	if p.seen.policies = p.gate.Version(); p.release.Spec.Suspend {
		if len(p.gate.Set) > 0 {
			// This fetches nothing, and lets the gate see the source.
			_, _ = p.inputs().Locate(ctx, p.release)
		}
		return nil
	}
	p.observeSource(ctx)
	p.observeValues(ctx)
	p.seen.now, p.seen.setback, p.seen.inspection = time.Now(), p.memo.setback, p.memo.inspection
	return p.observeDependencies(ctx)
}

func (p *pass) observeHistory(ctx context.Context) error {
	if !p.scope.Watches(p.release.GetStorageNamespace()) {
		p.seen.history, p.seen.unreadable = p.helm.History(ctx, p.target())
		return nil
	}
	records := metadataList(inputs.KindSecret)
	err := p.client.List(ctx, records, client.InNamespace(p.release.GetStorageNamespace()),
		client.MatchingFields{byRelease: p.release.GetReleaseName()}, client.UnsafeDisableDeepCopy)
	p.seen.history = p.memo.history(helm.ReadHistory(records.Items))
	return err
}

func (p *pass) situation() situation {
	return situation{p.release, p.seen}
}

// observeOwnWork takes in what our operation is doing, or has done.
func (p *pass) observeOwnWork() {
	p.seen.running = nil
	if op := p.memo.operation; op != nil {
		// Read in this order, a history with a pending revision always comes with its operation.
		ended := op.ended()
		if op.records == recordsOf(p.release) {
			p.seen.history = op.session.History()
			p.memo.expect(p.seen.history)
		}
		if ended {
			p.memo.collect()
		} else {
			p.seen.running = op.observe()
		}
	}
	p.seen.now, p.seen.setback, p.seen.inspection = time.Now(), p.memo.setback, p.memo.inspection
}

func (p *pass) observeRival(ctx context.Context) error {
	p.seen.rival = ""
	stamped := p.seen.history.Current().Stamped()
	if stamped == nil || stamped.Owner == ownerToken(p.release) {
		return nil
	}
	var claimants v1.HelmReleaseList
	if err := p.client.List(ctx, &claimants, client.MatchingFields{byNeed: recordsOf(p.release)}, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	for i := range claimants.Items {
		if claimant := &claimants.Items[i]; ownerToken(claimant) == stamped.Owner {
			p.seen.rival = client.ObjectKeyFromObject(claimant).String()
		}
	}
	return nil
}

func (p *pass) observeNamespaces(ctx context.Context) error {
	for _, name := range namespacesOf(p.release) {
		if len(p.scope) > 0 && name == p.release.Namespace && p.release.DeletionTimestamp == nil {
			continue // It is not worth a request on every pass.
		}
		namespace := metadataOf(kindNamespace)
		switch err := p.client.Get(ctx, client.ObjectKey{Name: name}, namespace); {
		case apierrors.IsNotFound(err) && name == p.release.Namespace:
			// It holds the HelmRelease, so the cache is only behind.
		case apierrors.IsForbidden(err):
			// Namespaced roles may not tell. Helm will.
		case apierrors.IsNotFound(err):
			p.seen.missing = append(p.seen.missing, name)
		case err != nil:
			return err
		case namespace.DeletionTimestamp != nil:
			p.seen.terminating = append(p.seen.terminating, name)
			p.seen.evicted = p.seen.evicted || name == p.release.Namespace
		}
	}
	return nil
}

func namespacesOf(release *v1.HelmRelease) []string {
	return slices.Compact(slices.Sorted(slices.Values([]string{release.Namespace, release.GetTargetNamespace(), release.GetStorageNamespace()})))
}

// confirm reads the history from the API server, and the last revision whole.
func (p *pass) confirm(ctx context.Context) {
	p.seen.unreadable = p.readRecords(ctx)
	p.seen.now = time.Now()
}

func (p *pass) readRecords(ctx context.Context) error {
	target := p.target()
	history, err := p.helm.History(ctx, target)
	if err != nil {
		return err
	}
	p.seen.history = history
	p.memo.expect(history)
	if err := p.observeRival(ctx); err != nil {
		return err
	}
	if p.session, err = p.helm.Open(ctx, target, history, p.seen.values.Map, p.seen.values.Secrets); err != nil {
		return err
	}
	last := history.Current().Last()
	if last == nil || p.situation().doomed() {
		return nil
	}
	whole, err := p.session.Stored(last.Revision)
	if err != nil {
		return err
	}
	wanted := p.seen.values.Map
	if !p.release.GetResetValues() {
		wanted = values.Merged(whole.Values(), wanted)
	}
	facts := &stored{namespace: whole.Namespace(), hookRunning: whole.HookRunning(), changed: values.Changed(whole.Values(), wanted)}
	facts.chartName, facts.chartVersion = whole.Chart()
	// An adopted revision keeps the shape that its maker gave it.
	if offered := p.seen.source.Chart; offered != nil && (!owns(p.release, history) || last.Cause == v1.CauseAdoption) {
		like := whole.Compare(offered, wanted, postrender.Of(p.release))
		facts.sameChart, facts.changed, facts.unrendered = like.SameChart, like.Changed, like.Unrendered
	}
	p.seen.stored = facts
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
