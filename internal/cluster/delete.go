package cluster

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Delete removes the given live form of an object, and never a later object of the same name.
func (c *Client) Delete(ctx context.Context, object Object, live *unstructured.Unstructured) error {
	return c.delete(ctx, object, live, metav1.DeletePropagationBackground)
}

// DeleteOrphaning is like Delete, but leaves the objects that the deleted one owns.
func (c *Client) DeleteOrphaning(ctx context.Context, object Object, live *unstructured.Unstructured) error {
	return c.delete(ctx, object, live, metav1.DeletePropagationOrphan)
}

func (c *Client) delete(ctx context.Context, object Object, live *unstructured.Unstructured, policy metav1.DeletionPropagation) error {
	options := metav1.NewPreconditionDeleteOptions(string(live.GetUID()))
	options.PropagationPolicy = &policy
	return client.IgnoreNotFound(c.Resource(object).Delete(ctx, live.GetName(), *options))
}

// TryDelete sends the deletion of an object as a dry run. The dynamic client would say so in the body of the request,
// where a Fence does not look.
func (c *Client) TryDelete(ctx context.Context, object Object) error {
	request := inResource(c.core.RESTClient().Delete(), object).Name(object.GetName()).Param("dryRun", metav1.DryRunAll)
	request = request.Param("propagationPolicy", string(metav1.DeletePropagationBackground))
	return client.IgnoreNotFound(request.Do(ctx).Error())
}
