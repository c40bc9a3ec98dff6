package cluster

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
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

// Write brings an object to its wanted form by the method that the options name, and returns its live form. It sends no
// dry run for a change that changes nothing.
func (c *Client) Write(
	ctx context.Context, object Object, change Change, options WriteOptions,
) (*unstructured.Unstructured, error) {
	switch {
	case change.Live == nil:
		return c.Create(ctx, object, options)
	case options.Replace:
		return c.Replace(ctx, object, change.Live, options)
	default:
		return c.Patch(ctx, object, change, options)
	}
}

// Create makes an object, and returns its live form.
func (c *Client) Create(ctx context.Context, object Object, options WriteOptions) (live *unstructured.Unstructured, err error) {
	object.SetResourceVersion("")
	create := metav1.CreateOptions{FieldManager: FieldManager, FieldValidation: options.validation(), DryRun: options.dryRun()}
	// A ResourceQuota answers concurrent creations with a conflict.
	err = retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
		live, err = c.Resource(object).Create(ctx, object.Unstructured, create)
		return err
	})
	c.noteWrite(object, options, err)
	return live, err
}

// Replace overwrites the given live form of an object. It fails with a conflict if that has changed since.
func (c *Client) Replace(
	ctx context.Context, object Object, live *unstructured.Unstructured, options WriteOptions,
) (*unstructured.Unstructured, error) {
	object.SetResourceVersion(live.GetResourceVersion())
	update := metav1.UpdateOptions{FieldManager: FieldManager, FieldValidation: options.validation(), DryRun: options.dryRun()}
	replaced, err := c.Resource(object).Update(ctx, object.Unstructured, update)
	c.noteWrite(object, options, err)
	return replaced, err
}

// Patch sends a change, unless it changes nothing, and returns the live form.
func (c *Client) Patch(
	ctx context.Context, object Object, change Change, options WriteOptions,
) (*unstructured.Unstructured, error) {
	live, err := c.patch(ctx, object, change, options)
	// Merging lists by key fails on an entry whose key was edited by hand, such as a port that keeps its name.
	if hasDuplicate(err) {
		change.replaceLists = true
		if replaced, again := c.patch(ctx, object, change, options); again == nil {
			return replaced, nil
		}
	}
	return live, err
}

func (c *Client) patch(
	ctx context.Context, object Object, change Change, options WriteOptions,
) (*unstructured.Unstructured, error) {
	patchType, patch, err := change.patchTo(object.Unstructured)
	if err != nil || patch == nil {
		return change.Live, err
	}
	settings := metav1.PatchOptions{FieldManager: FieldManager, FieldValidation: options.validation(), DryRun: options.dryRun()}
	live, err := c.Resource(object).Patch(ctx, object.GetName(), patchType, patch, settings)
	c.noteWrite(object, options, err)
	return live, err
}

func hasDuplicate(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || status.ErrStatus.Details == nil {
		return false
	}
	return slices.ContainsFunc(status.ErrStatus.Details.Causes, func(cause metav1.StatusCause) bool {
		return cause.Type == metav1.CauseTypeFieldValueDuplicate
	})
}

// ApplyServerSide creates or updates an object with a server-side apply that takes over conflicting fields.
func (c *Client) ApplyServerSide(ctx context.Context, object Object, options WriteOptions) error {
	apply := metav1.ApplyOptions{FieldManager: FieldManager, Force: true, DryRun: options.dryRun()}
	_, err := c.Resource(object).Apply(ctx, object.GetName(), object.Unstructured, apply)
	c.noteWrite(object, options, err)
	return err
}

// Delete removes the given live form of an object, and never a later object of the same name.
func (c *Client) Delete(ctx context.Context, object Object, live *unstructured.Unstructured) error {
	options := metav1.NewPreconditionDeleteOptions(string(live.GetUID()))
	options.PropagationPolicy = new(metav1.DeletePropagationBackground)
	return client.IgnoreNotFound(c.Resource(object).Delete(ctx, live.GetName(), *options))
}

func (c *Client) noteWrite(object Object, options WriteOptions, err error) {
	if err == nil && !options.DryRun && object.definesAPI() {
		c.cluster.APIsChanged()
	}
}
