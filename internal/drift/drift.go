// Package drift compares the objects of a deployed manifest with the cluster, and restores them.
package drift

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gomodules.xyz/jsonpatch/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/plan"
	"github.com/helmward/helmward/internal/postrender"
	"github.com/helmward/helmward/internal/schedule"
)

// Detector checks the objects of one release.
type Detector struct {
	Client *cluster.Client
	Owner  plan.Owner
	Ignore []v1.DriftIgnore
	// Correct restores what has drifted, except for the fields that Fights spares. It needs Fights.
	Correct bool
	Fights  *Fights
	// ServerSide says that the revision was applied server-side. What is restored then goes back to that manager.
	ServerSide bool
	// Mask takes the secrets out of a message.
	Mask func(string) string
}

// Check compares objects of a manifest with their live forms. It returns nothing of those that match. An object with no
// resource is of a kind that is no longer served.
func (d Detector) Check(ctx context.Context, objects []cluster.Object) ([]Finding, error) {
	ignoredOf, err := ignoring(d.Ignore)
	if err != nil {
		return nil, err
	}
	var findings []Finding
	for _, object := range objects {
		ignored := ignoredOf(object.Unstructured)
		if slices.Contains(ignored, "") || object.GetName() == "" {
			continue
		}
		var f Finding
		err = retry.OnError(retry.DefaultRetry, changedMeanwhile, func() (err error) {
			f, err = d.checkObject(ctx, d.asDeployed(object), ignored)
			return err
		})
		if err != nil {
			f.Failure = err.Error()
		}
		if f != (Finding{}) {
			f.ID, f.Name = object.ID(), d.Mask(object.String())
			f.Drift, f.Restored, f.Failure = d.Mask(f.Drift), d.Mask(f.Restored), d.Mask(f.Failure)
			findings = append(findings, f)
		}
	}
	return findings, nil
}

var errBusy = errors.New("it keeps changing")

func changedMeanwhile(err error) bool {
	return errors.Is(err, errBusy) || apierrors.IsConflict(err)
}

// ignoring returns a function that gives the paths to ignore in an object.
func ignoring(rules []v1.DriftIgnore) (_ func(*unstructured.Unstructured) []string, err error) {
	matchers := make([]func(*unstructured.Unstructured) bool, len(rules))
	for i, rule := range rules {
		if matchers[i], err = postrender.Matcher(rule.Target); err != nil {
			return nil, fmt.Errorf("spec.driftDetection.ignore[%d].target: %w", i, err)
		}
	}
	return func(object *unstructured.Unstructured) (paths []string) {
		for i, matches := range matchers {
			if matches(object) {
				paths = append(paths, rules[i].Paths...)
			}
		}
		return paths
	}, nil
}

// checkObject compares the live object with the API server's answer to a dry run, so that defaults and the server's ways
// of writing a value do not look like drift.
func (d Detector) checkObject(ctx context.Context, wanted cluster.Object, ignored []string) (Finding, error) {
	if wanted.Resource.Empty() {
		return Finding{Drift: "was deleted with its whole kind"}, nil
	}
	live, err := d.Client.Get(ctx, wanted)
	if err != nil {
		return Finding{}, err
	}
	if live == nil {
		return d.whenDeleted(ctx, wanted)
	}
	if err := d.Owner.CheckWrite(live, true); err != nil {
		return Finding{}, err
	}
	applied, err := d.dryRun(ctx, wanted, live)
	if err != nil {
		return Finding{}, err
	}
	if applied.GetResourceVersion() != live.GetResourceVersion() {
		return Finding{}, errBusy
	}
	patch, err := difference(live, applied, ignored)
	if err != nil || len(patch) == 0 {
		return Finding{}, err
	}
	if !d.Correct {
		return Finding{Drift: describeChange(live, patch)}, nil
	}
	return d.correct(ctx, wanted, live, patch)
}

// correct restores the fields of a patch, all but those that someone keeps changing.
func (d Detector) correct(
	ctx context.Context, wanted cluster.Object, live *unstructured.Unstructured, patch []jsonpatch.Operation,
) (f Finding, err error) {
	var spared, restored []jsonpatch.Operation
	now := time.Now()
	for _, operation := range patch {
		until := d.Fights.sparedUntil(field{wanted.ID(), operation.Path}, now)
		if until.IsZero() {
			restored = append(restored, operation)
			continue
		}
		spared = append(spared, operation)
		f.SparedUntil = schedule.Earliest(f.SparedUntil, until)
	}
	if len(spared) > 0 {
		f.Drift = describeChange(live, spared) + describeFight(f.SparedUntil) + "; if that is meant, add it to spec.driftDetection.ignore"
	}
	if len(restored) == 0 {
		return f, nil
	}
	if err := d.restore(ctx, wanted, live, restored); err != nil {
		return Finding{Drift: describeChange(live, patch)}, err
	}
	f.Restored = describeChange(live, restored)
	for _, path := range pathsOf(restored) {
		d.Fights.restored(field{wanted.ID(), path}, now)
	}
	return f, nil
}

// restore sends a patch, because an apply would also reset the fields that are ignored.
func (d Detector) restore(
	ctx context.Context, wanted cluster.Object, live *unstructured.Unstructured, patch []jsonpatch.Operation,
) error {
	patch = append(patch, jsonpatch.NewOperation("add", "/metadata/resourceVersion", live.GetResourceVersion()))
	encoded, _ := json.Marshal(patch) // It was made from JSON.
	options := metav1.PatchOptions{FieldManager: cluster.FieldManager}
	restored, err := d.Client.Resource(wanted).Patch(ctx, wanted.GetName(), types.JSONPatchType, encoded, options)
	if err != nil || !d.ServerSide {
		return err
	}
	// The next revision of ours would fold the patch's manager too, but Helm's command line would conflict with it.
	_, err = d.Client.FoldManagers(ctx, wanted, cluster.Change{Live: restored})
	return err
}

func (d Detector) whenDeleted(ctx context.Context, wanted cluster.Object) (Finding, error) {
	const deleted = "was deleted"
	_, expires, _ := unstructured.NestedFieldNoCopy(wanted.Object, "spec", "ttlSecondsAfterFinished")
	if expires && wanted.Runs() {
		return Finding{}, nil
	}
	if !d.Correct {
		return Finding{Drift: deleted}, nil
	}
	existence, now := field{ID: wanted.ID()}, time.Now()
	if until := d.Fights.sparedUntil(existence, now); !until.IsZero() {
		return Finding{Drift: deleted + describeFight(until), SparedUntil: until}, nil
	}
	options := cluster.WriteOptions{IgnoreUnknownFields: true, ServerSide: d.ServerSide}
	if _, err := d.Client.Write(ctx, wanted, cluster.Change{}, options); err != nil {
		return Finding{Drift: deleted}, err
	}
	d.Fights.restored(existence, now)
	return Finding{Restored: deleted}, nil
}

// checkManager is the manager of the dry runs. It never has a field, so its apply removes none.
const checkManager = cluster.FieldManager + "-drift-check"

// dryRun applies server-side, which leaves what others have added even to the lists of a custom resource. The server
// refuses that for a manifest with a duplicate or an unknown field, and for an edit that clashes with it. Then the
// patch of a client-side write is tried.
func (d Detector) dryRun(
	ctx context.Context, wanted cluster.Object, live *unstructured.Unstructured,
) (*unstructured.Unstructured, error) {
	change := cluster.Change{Live: live, Stale: true}
	apply := metav1.ApplyOptions{FieldManager: checkManager, Force: true, DryRun: []string{metav1.DryRunAll}}
	applied, err := d.Client.Resource(wanted).Apply(ctx, wanted.GetName(), change.Wanted(wanted).Unstructured, apply)
	// The API server has no reason or cause for an object that does not fit its schema, only this text.
	unfit := err != nil && strings.Contains(err.Error(), "failed to create typed")
	if !unfit && !apierrors.IsInvalid(err) {
		return applied, err
	}
	return d.Client.Patch(ctx, wanted, change, cluster.WriteOptions{DryRun: true, IgnoreUnknownFields: true})
}

// asDeployed returns a copy of an object of the manifest, with the release's marks and without what asks for nothing.
func (d Detector) asDeployed(object cluster.Object) cluster.Object {
	object.Unstructured = object.DeepCopy()
	cluster.DropNulls(object.Object)
	delete(object.Object, "status")
	d.Owner.Mark(object)
	return object
}

// difference is the patch from the live object to the applied one, without the paths that are ignored or that the
// server sets.
func difference(live, applied *unstructured.Unstructured, ignored []string) ([]jsonpatch.Operation, error) {
	before, beforeErr := live.MarshalJSON()
	after, afterErr := applied.MarshalJSON()
	patch, err := jsonpatch.CreatePatch(before, after)
	ignored = append([]string{"/status", "/metadata/managedFields", "/metadata/generation"}, ignored...)
	return slices.DeleteFunc(patch, func(operation jsonpatch.Operation) bool {
		return slices.ContainsFunc(ignored, func(path string) bool { return strings.HasPrefix(operation.Path+"/", path+"/") })
	}), errors.Join(beforeErr, afterErr, err)
}
