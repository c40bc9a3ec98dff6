package cluster

import (
	"cmp"
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// noObjectsVersion is a resource version that no object has, because it is that of an empty etcd. An apply that names
// it creates an object that is missing, and fails with a conflict on one that exists.
const noObjectsVersion = "1"

// createByApply is like Create, but leaves the object's fields with ApplyManager.
func (c *Client) createByApply(ctx context.Context, object Object, options WriteOptions) (*unstructured.Unstructured, error) {
	wanted := applyConfiguration(object, Change{})
	wanted.SetResourceVersion(noObjectsVersion)
	body, err := wanted.MarshalJSON()
	if err != nil {
		return nil, err
	}
	live, err := c.sendApply(ctx, object, body, options)
	if !apierrors.IsConflict(err) {
		return live, err
	}
	// The conflict comes before validation. A create says what is wrong with the object, or else that it exists.
	options.DryRun = true
	_, createErr := c.Create(ctx, object, options)
	return nil, cmp.Or(createErr, err)
}

// updateByApply applies over a live object, unless that changes nothing. As a rule that is one request. But an apply
// removes only what its own manager has, so other managers of Helm's are folded first, and whatever else is in the way
// is removed by the patch that a client-side write would send.
func (c *Client) updateByApply(
	ctx context.Context, object Object, change Change, options WriteOptions,
) (*unstructured.Unstructured, error) {
	change.Applied = false // An apply takes back each field that others have changed.
	merged, displaces := change.merge(object)
	patch, mustFold := change.patchTo(merged), change.foldedManagers(object) != nil
	if len(patch) == 0 && !mustFold && slices.ContainsFunc(change.Live.GetManagedFields(), isOurApply) {
		return change.Live, nil
	}
	// The merge replaces each list of a custom resource, and so cannot tell what the manifest drops from one.
	displaces = displaces || !object.IsCustom() && dropsEditedField(change.Live, merged)
	// A dry run cannot fold, so its apply would be judged with the fields that the real one removes.
	mustPatch := displaces || !managesAllItWrote(change.Live) || mustFold && options.DryRun
	if len(patch) > 0 && mustPatch {
		return c.patchAndApply(ctx, object, change, options)
	}
	live, err := c.foldAndApply(ctx, object, &change, options)
	// What others have set in a part that the manifest drops is left behind by an apply, and may be invalid alone.
	if len(patch) > 0 && apierrors.IsInvalid(err) && !errors.Is(err, ErrNotApplicable) {
		return c.patchAndApply(ctx, object, change, options)
	}
	return live, err
}

// patchAndApply brings the object to its wanted form with a patch, and then applies to become the manager of its fields.
func (c *Client) patchAndApply(
	ctx context.Context, object Object, change Change, options WriteOptions,
) (*unstructured.Unstructured, error) {
	// The patch would store what no apply takes. Any other answer is about an object that the patch has yet to mend.
	trial := options
	trial.DryRun = true
	if _, err := c.foldAndApply(ctx, object, &change, trial); errors.Is(err, ErrNotApplicable) {
		return nil, err
	}
	patched, err := c.Patch(ctx, object, change, options)
	if err != nil || options.DryRun {
		return patched, err
	}
	change.Live, change.Stale = patched, false
	return c.foldAndApply(ctx, object, &change, options)
}

// foldAndApply leaves the folded object in the change, so that a further write does not conflict with this one's.
func (c *Client) foldAndApply(
	ctx context.Context, object Object, change *Change, options WriteOptions,
) (*unstructured.Unstructured, error) {
	if !options.DryRun {
		folded, err := c.FoldManagers(ctx, object, *change)
		if err != nil {
			return nil, err
		}
		change.Live = folded
	}
	body, err := change.encode(applyConfiguration(object, *change).Object)
	if err != nil {
		return nil, err
	}
	return c.sendApply(ctx, object, body, options)
}

// applyConfiguration returns the fields that ApplyManager is to have.
func applyConfiguration(object Object, change Change) Object {
	wanted := change.Wanted(object)
	if !object.IsCustom() {
		DropNulls(wanted.Object) // In a custom resource, null may be a value.
	}
	if change.Live != nil && replicasOf(object.Unstructured) == nil && scaledByOthers(change.Live) {
		unstructured.RemoveNestedField(wanted.Object, "spec", "replicas")
	}
	return wanted
}

func (c *Client) sendApply(
	ctx context.Context, object Object, body []byte, options WriteOptions,
) (*unstructured.Unstructured, error) {
	settings := metav1.PatchOptions{
		FieldManager: ApplyManager, Force: new(true), FieldValidation: options.validation(), DryRun: options.dryRun(),
	}
	live, err := c.Resource(object).Patch(ctx, object.GetName(), types.ApplyPatchType, body, settings)
	c.noteWrite(object, options, err)
	return live, reword(object, err)
}
