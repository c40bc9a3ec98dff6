package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Get returns the live form of an object, or nil if it does not exist. An object with only generateName never does.
func (c *Client) Get(ctx context.Context, object Object) (*unstructured.Unstructured, error) {
	if object.GetName() == "" {
		return nil, nil
	}
	live, err := c.Resource(object).Get(ctx, object.GetName(), metav1.GetOptions{})
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return live, nil
}

// GetMetadata is like Get, but spares the transfer of all but the metadata.
func (c *Client) GetMetadata(ctx context.Context, object Object) (metav1.Object, error) {
	reader, err := c.metadata()
	if err != nil {
		return nil, err
	}
	live, err := reader.Resource(object.Resource).Namespace(object.GetNamespace()).Get(ctx, object.GetName(), metav1.GetOptions{})
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return live, nil
}

// maxLookupList bounds a list before it is decoded. All the Secrets of a cluster can take gigabytes.
const maxLookupList = 64 << 20

// Lookup answers Helm's template function of that name: with an object, with a list if the name is empty, or with nil.
func (c *Client) Lookup(ctx context.Context, apiVersion, kind, namespace, name string) (map[string]any, error) {
	mapping, err := c.cluster.apis.mapping(schema.FromAPIVersionAndKind(apiVersion, kind), c.created)
	if meta.IsNoMatchError(err) {
		// As in Helm, an unknown kind of a known API version is no error.
		if known, _ := c.cluster.Capabilities(); known != nil && known.APIVersions.Has(apiVersion) {
			return nil, nil
		}
	}
	if err != nil {
		return nil, err
	}
	if mapping.Scope.Name() != meta.RESTScopeNameNamespace {
		namespace = ""
	}
	objects := c.dynamic.Resource(mapping.Resource).Namespace(namespace)
	if name == "" {
		list, err := objects.List(withAnswerLimit(ctx, maxLookupList), metav1.ListOptions{})
		if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
			return nil, fmt.Errorf("the list is larger than %d MiB; look up single objects, or those of one namespace", maxLookupList>>20)
		} else if err != nil {
			return nil, client.IgnoreNotFound(err)
		}
		return list.UnstructuredContent(), nil
	}
	object, err := objects.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return object.Object, nil
}

// BindsOnFirstUse tells whether claims of a StorageClass stay pending until a pod mounts them. It asks with Helmward's
// own rights, because a tenant's service account can rarely read StorageClasses. If it cannot tell, it returns false.
func (c *Cluster) BindsOnFirstUse(ctx context.Context, storageClass string) bool {
	if storageClass == "" {
		return false
	}
	own, err := c.Client(ClientOptions{})
	if err != nil {
		return false
	}
	class, _ := own.Lookup(ctx, storagev1.SchemeGroupVersion.String(), "StorageClass", "", storageClass)
	mode, _, _ := unstructured.NestedString(class, "volumeBindingMode")
	return mode == string(storagev1.VolumeBindingWaitForFirstConsumer)
}

// ListPods asks with Helmward's own rights.
func (c *Cluster) ListPods(ctx context.Context, namespace string, options metav1.ListOptions) (*corev1.PodList, error) {
	own, err := c.Client(ClientOptions{})
	if err != nil {
		return nil, err
	}
	return own.Core().Pods(namespace).List(ctx, options)
}

// Search returns the metadata of every object in the cluster that matches a label selector, and the resources that
// could not be searched. It lists with Helmward's own rights, and where those fall short with the Client's.
func (c *Client) Search(ctx context.Context, selector string) (found []Object, unsearched []string, err error) {
	served, err := c.cluster.apis.since(c.created)
	if err != nil {
		return nil, nil, err
	}
	asUser, err := c.metadata()
	if err != nil {
		return nil, nil, err
	}
	options := metav1.ListOptions{LabelSelector: selector}
	for _, mapping := range served.deletable {
		list, err := c.cluster.metadata.Resource(mapping.Resource).List(ctx, options)
		if apierrors.IsForbidden(err) {
			list, err = asUser.Resource(mapping.Resource).List(ctx, options)
		}
		// A custom resource whose conversion webhook is down must not hold up the rest for ever.
		if IsTransient(err) && !(Object{Resource: mapping.Resource}).IsCustom() {
			return nil, nil, err
		}
		if err != nil {
			unsearched = append(unsearched, mapping.Resource.GroupResource().String())
			continue
		}
		for _, item := range list.Items {
			object := Object{Unstructured: &unstructured.Unstructured{}, Resource: mapping.Resource}
			object.SetGroupVersionKind(mapping.GroupVersionKind)
			object.SetNamespace(item.Namespace)
			object.SetName(item.Name)
			object.SetAnnotations(item.Annotations)
			object.SetOwnerReferences(item.OwnerReferences)
			object.SetManagedFields(item.ManagedFields)
			found = append(found, object)
		}
	}
	return found, unsearched, nil
}
