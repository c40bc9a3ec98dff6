package cluster

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"

	"github.com/helmward/helmward/internal/manifest"
)

// WriteOptions say how objects are written.
type WriteOptions struct {
	// IgnoreUnknownFields keeps the API server from warning of fields that it drops.
	IgnoreUnknownFields bool
	// DryRun has the API server check the write, and not store it.
	DryRun bool
	// Replace overwrites an object that exists, where it would otherwise be patched.
	Replace bool
	// ServerSide writes with a server-side apply, where it would otherwise be a create or a three-way patch.
	// Replace excludes it.
	ServerSide bool
}

func (o WriteOptions) dryRun() []string {
	if o.DryRun {
		return []string{metav1.DryRunAll}
	}
	return nil
}

func (o WriteOptions) validation() string {
	if o.IgnoreUnknownFields {
		return metav1.FieldValidationIgnore
	}
	return metav1.FieldValidationWarn
}

// Write brings an object to its wanted form by the method that the options name, and returns its live form. It changes
// neither the object nor the change. Unless it replaces, it sends nothing if it can tell that nothing would change.
func (c *Client) Write(
	ctx context.Context, object Object, change Change, options WriteOptions,
) (*unstructured.Unstructured, error) {
	// An apply needs a name, which an object with generateName has yet to get.
	serverSide := options.ServerSide && !options.Replace && object.GetName() != ""
	switch {
	case change.Live == nil && serverSide:
		return c.createByApply(ctx, object, options)
	case change.Live == nil:
		return c.Create(ctx, object, options)
	case change.endsHeadless(object):
		return nil, errStaysHeadless(object)
	case options.Replace:
		return c.Replace(ctx, change.Wanted(object), change.Live, options)
	case serverSide:
		return c.updateByApply(ctx, object, change, options)
	default:
		return c.Patch(ctx, object, change, options)
	}
}

// Create makes an object, and returns its live form.
func (c *Client) Create(ctx context.Context, object Object, options WriteOptions) (live *unstructured.Unstructured, err error) {
	create := metav1.CreateOptions{FieldManager: FieldManager, FieldValidation: options.validation(), DryRun: options.dryRun()}
	// A ResourceQuota answers concurrent creations with a conflict.
	err = retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
		live, err = c.Resource(object).Create(ctx, withResourceVersion(object, ""), create)
		return err
	})
	c.noteWrite(object, options, err)
	return live, err
}

// Replace overwrites the given live form of an object. It fails with a conflict if that has changed since.
func (c *Client) Replace(
	ctx context.Context, object Object, live *unstructured.Unstructured, options WriteOptions,
) (*unstructured.Unstructured, error) {
	update := metav1.UpdateOptions{FieldManager: FieldManager, FieldValidation: options.validation(), DryRun: options.dryRun()}
	replaced, err := c.Resource(object).Update(ctx, withResourceVersion(object, live.GetResourceVersion()), update)
	c.noteWrite(object, options, err)
	return replaced, err
}

// withResourceVersion returns a copy that shares all but its metadata with the object.
func withResourceVersion(object Object, version string) *unstructured.Unstructured {
	copied := manifest.WithOwnMetadata(object.Unstructured)
	copied.SetResourceVersion(version)
	return copied
}

// Patch sends a change, unless it changes nothing, and returns the live form.
func (c *Client) Patch(
	ctx context.Context, object Object, change Change, options WriteOptions,
) (*unstructured.Unstructured, error) {
	merged, _ := change.merge(object)
	patch := change.patchTo(merged)
	if len(patch) == 0 {
		return change.Live, nil
	}
	return c.sendPatch(ctx, object, change, patch, options)
}

func (c *Client) sendPatch(
	ctx context.Context, object Object, change Change, patch mergePatch, options WriteOptions,
) (*unstructured.Unstructured, error) {
	body, err := change.encode(patch)
	if err != nil {
		return nil, err
	}
	settings := metav1.PatchOptions{FieldManager: FieldManager, FieldValidation: options.validation(), DryRun: options.dryRun()}
	live, err := c.Resource(object).Patch(ctx, object.GetName(), types.MergePatchType, body, settings)
	c.noteWrite(object, options, err)
	return live, reword(object, err)
}

// ApplyServerSide creates or updates an object that no release owns, with
// a server-side apply that takes over conflicting fields.
func (c *Client) ApplyServerSide(ctx context.Context, object Object, options WriteOptions) (*unstructured.Unstructured, error) {
	apply := metav1.ApplyOptions{FieldManager: FieldManager, Force: true, DryRun: options.dryRun()}
	live, err := c.Resource(object).Apply(ctx, object.GetName(), object.Unstructured, apply)
	c.noteWrite(object, options, err)
	return live, err
}

func (c *Client) noteWrite(object Object, options WriteOptions, err error) {
	if err == nil && !options.DryRun && object.definesAPI() {
		c.cluster.APIsChanged()
	}
}
