package release

import (
	"context"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmward/helmward/internal/candidate"
	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/manifest"
	"github.com/helmward/helmward/internal/plan"
)

// Diff compares a candidate with the deployed revision, if there is one. It shows crds/ only if that is applied.
func (s *Session) Diff(ctx context.Context, c *candidate.Candidate) (string, error) {
	deployed := s.History().Current().Deployed()
	if deployed == nil {
		return manifest.Diff("deployed", nil, c.Objects, s.Secrets()), nil
	}
	revision, err := s.Revision(ctx, deployed.Revision)
	if err != nil {
		return "", err
	}
	// Helm's record lacks the crds/ of subcharts, so a CRD that it does not have is compared with the live one.
	before := s.everyObject(revision, len(c.Rendered.CRDs) > 0)
	unrecorded := withoutNamesOf(c.Rendered.CRDs, before)
	crds := &liveDiff{}
	if err := s.compareCRDs(ctx, crds, unrecorded, deployed.ChartDigest != c.Chart.Digest); err != nil {
		return "", err
	}
	after := slices.Concat(withoutNamesOf(c.Objects, unrecorded), crds.after)
	return manifest.Diff("deployed", slices.Concat(before, crds.before), after, s.Secrets()), nil
}

func withoutNamesOf(objects, others []*unstructured.Unstructured) []*unstructured.Unstructured {
	names := sets.New[string]()
	for _, other := range others {
		names.Insert(manifest.Name(other))
	}
	return slices.DeleteFunc(slices.Clone(objects), func(object *unstructured.Unstructured) bool { return names.Has(manifest.Name(object)) })
}

// LiveDiff is how the objects in the cluster differ from what a release would make of them.
type LiveDiff struct {
	// Text is a unified diff, with secrets masked.
	Text string
	// Restarts names the workloads whose pod template changes.
	Restarts []string
	// Unread names the objects that the session may not read.
	Unread []string
}

// DiffLive compares the live objects with what a prepared candidate would make of them. It leaves out the hooks.
func (s *Session) DiffLive(ctx context.Context, prepared *Prepared) (LiveDiff, error) {
	settings, diff := SettingsOf(prepared.Release), &liveDiff{}
	if err := s.chooseApplyMethod(ctx, &settings, prepared.Plan); err != nil {
		return LiveDiff{}, err
	}
	if err := s.compareCRDs(ctx, diff, prepared.Rendered.CRDs, settings.UpgradeCRDs); err != nil {
		return LiveDiff{}, s.mask(err)
	}
	for _, item := range prepared.Plan.Apply {
		diff.add(item.Live, s.afterWrite(ctx, item, item.Change(false), settings.WriteOptions))
	}
	// The objects of kinds that the release has yet to define are in no plan.
	for _, object := range prepared.Unserved {
		if !slices.ContainsFunc(prepared.Plan.Apply, func(item plan.Item) bool { return item.String() == manifest.Name(object) }) {
			diff.add(nil, object)
		}
	}
	for _, object := range prepared.Plan.Delete {
		live, err := s.client.Get(ctx, object)
		switch {
		case cluster.LacksRights(err):
			prepared.Plan.Unread = append(prepared.Plan.Unread, object)
		case err != nil:
			return LiveDiff{}, s.mask(err)
		case live != nil && s.options.MayDelete(object, live):
			diff.add(live, nil)
		}
	}
	return s.describeDiff(diff, prepared.Plan), nil
}

// DiffDeployed compares the live objects with the manifest of the deployed revision, if there is one.
func (s *Session) DiffDeployed(ctx context.Context) (LiveDiff, error) {
	deployed := s.History().Current().Deployed()
	if deployed == nil {
		return LiveDiff{}, nil
	}
	objects, err := s.objectsOf(ctx, deployed.Revision)
	if err != nil {
		return LiveDiff{}, s.mask(err)
	}
	p, err := s.plan(ctx, plan.Request{Wanted: objects, SkipForbidden: true})
	if err != nil {
		return LiveDiff{}, s.mask(err)
	}
	diff := &liveDiff{}
	for _, item := range p.Apply {
		change := item.Change(false)
		change.Applied = false // That would hide what others have changed in a custom resource.
		diff.add(item.Live, s.afterWrite(ctx, item, change, cluster.WriteOptions{}))
	}
	diff.restarts = nil // Nothing is written.
	return s.describeDiff(diff, p), nil
}

// afterWrite returns what an item would become. A dry run also shows what the API server adds, but someone who may only
// read still gets an answer.
func (s *Session) afterWrite(ctx context.Context, item plan.Item, change cluster.Change, options cluster.WriteOptions) *unstructured.Unstructured {
	if item.Live == nil {
		return item.Unstructured
	}
	options.DryRun = true
	after, err := s.client.Write(ctx, item.Object, change, options)
	if err != nil {
		after = change.Merged(item.Object)
	}
	if s.options.TakesOver(item, s.options.Takeover) {
		after = s.options.Takeover.Note(item, s.History().LastRevision()+1).Applied(after)
	}
	return after
}

// compareCRDs adds the objects of crds/ that would be created, and with update also those that would be changed.
func (s *Session) compareCRDs(ctx context.Context, diff *liveDiff, crds []*unstructured.Unstructured, update bool) error {
	objects, err := s.client.Resolve(crds, s.options.Namespace, nil)
	if err != nil {
		return err
	}
	for _, object := range objects {
		live, err := s.client.Get(ctx, object)
		switch {
		case cluster.LacksRights(err) && !update:
			// It exists as a rule, and would then be left alone.
		case cluster.LacksRights(err) || err == nil && live == nil:
			diff.add(nil, object.Unstructured)
		case err != nil:
			return err
		case update:
			after, err := s.client.ApplyServerSide(ctx, object, cluster.WriteOptions{DryRun: true})
			if err != nil {
				after = cluster.Change{Live: live}.Merged(object)
			}
			diff.add(live, after)
		}
	}
	return nil
}

// liveDiff gathers the two sides of a comparison with the cluster.
type liveDiff struct {
	before, after []*unstructured.Unstructured
	restarts      []string
}

// add takes nil for an object that is created or deleted.
func (d *liveDiff) add(before, after *unstructured.Unstructured) {
	if before != nil {
		d.before = append(d.before, withoutBookkeeping(before))
	}
	if after != nil {
		d.after = append(d.after, withoutBookkeeping(after))
	}
	if before == nil || after == nil || !hasPodTemplate(after) {
		return
	}
	was, _, _ := unstructured.NestedFieldNoCopy(before.Object, "spec", "template")
	becomes, _, _ := unstructured.NestedFieldNoCopy(after.Object, "spec", "template")
	if !reflect.DeepEqual(was, becomes) {
		d.restarts = append(d.restarts, manifest.Name(after))
	}
}

// hasPodTemplate is also true of a custom workload, such as a Rollout.
func hasPodTemplate(object *unstructured.Unstructured) bool {
	_, has, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "template", "spec", "containers")
	return has
}

func withoutBookkeeping(object *unstructured.Unstructured) *unstructured.Unstructured {
	object = object.DeepCopy()
	delete(object.Object, "status")
	for _, field := range []string{"managedFields", "resourceVersion", "generation", "uid", "creationTimestamp"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	unstructured.RemoveNestedField(object.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	return object
}

func (s *Session) describeDiff(diff *liveDiff, p *plan.Plan) LiveDiff {
	described := LiveDiff{Text: manifest.Diff("live", diff.before, diff.after, s.Secrets())}
	for _, name := range diff.restarts {
		described.Restarts = append(described.Restarts, s.shown(name))
	}
	for _, object := range p.Unread {
		described.Unread = append(described.Unread, s.shown(object.String()))
	}
	return described
}
