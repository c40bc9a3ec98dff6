package cluster

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/helmward/helmward/internal/manifest"
)

// ErrNotServed is wrapped by the error of an object whose kind the cluster does not serve.
var ErrNotServed = errors.New("the cluster does not serve this kind")

// Object is an object of a manifest, with the namespace that it has in the cluster and the resource that serves it.
// It shares all but its metadata with the object that it was made from.
type Object struct {
	*unstructured.Unstructured
	Resource schema.GroupVersionResource
}

// ID is what makes an object the same one in two manifests.
type ID struct {
	Kind            schema.GroupKind
	Namespace, Name string
}

// ID returns the object's identity.
func (o Object) ID() ID {
	return ID{o.GroupVersionKind().GroupKind(), o.GetNamespace(), o.GetName()}
}

// String names the object as messages do.
func (o Object) String() string {
	return manifest.Name(o.Unstructured)
}

// Runs is true of a Job and of a Pod, which have an end to wait for.
func (o Object) Runs() bool {
	kind := o.ID().Kind.String()
	return kind == "Pod" || kind == "Job.batch"
}

// IsCustom is true of an object whose kind is not one of Kubernetes' own.
func (o Object) IsCustom() bool {
	return !scheme.Scheme.IsGroupRegistered(o.Resource.Group) && !o.definesAPI()
}

func (o Object) definesAPI() bool {
	return o.Resource.Group == "apiextensions.k8s.io" || o.Resource.Group == "apiregistration.k8s.io"
}

// Resource returns the client of an object's resource and namespace.
func (c *Client) Resource(object Object) dynamic.ResourceInterface {
	return c.dynamic.Resource(object.Resource).Namespace(object.GetNamespace())
}

// inResource points a request at an object's resource and namespace, for what the dynamic client cannot send.
func inResource(request *rest.Request, object Object) *rest.Request {
	api := path.Join("/apis", object.Resource.Group, object.Resource.Version)
	if object.Resource.Group == "" {
		api = path.Join("/api", object.Resource.Version)
	}
	return request.AbsPath(api).NamespaceIfScoped(object.GetNamespace(), object.GetNamespace() != "").Resource(object.Resource.Resource)
}

// Resolve places the objects of a new manifest. Their kinds must be served, or be defined by the given CRDs.
func (c *Client) Resolve(
	objects []*unstructured.Unstructured, namespace string, crds []*unstructured.Unstructured,
) ([]Object, error) {
	resolved, unserved, err := c.ResolveKnown(objects, namespace, crds)
	if err == nil && len(unserved) > 0 {
		return nil, NotServed(unserved[0])
	}
	return resolved, err
}

// NotServed returns the error of an object whose kind is unknown.
func NotServed(object *unstructured.Unstructured) error {
	return fmt.Errorf("%s: %w in %s; install its CRD first, or use a chart made for this cluster",
		manifest.Name(object), ErrNotServed, object.GetAPIVersion())
}

// ResolveKnown is like Resolve, but returns the objects of unknown kinds separately.
func (c *Client) ResolveKnown(
	objects []*unstructured.Unstructured, namespace string, crds []*unstructured.Unstructured,
) (resolved []Object, unserved []*unstructured.Unstructured, err error) {
	// Reading large CRDs takes time, and most manifests have no object that needs them.
	coming := sync.OnceValue(func() []*meta.RESTMapping { return manifest.Mappings(crds) })
	for _, object := range objects {
		kind := object.GroupVersionKind()
		mapping, err := c.cluster.apis.mapping(kind, c.created)
		if meta.IsNoMatchError(err) {
			at := slices.IndexFunc(coming(), func(m *meta.RESTMapping) bool { return m.GroupVersionKind == kind })
			if at < 0 {
				unserved = append(unserved, object)
				continue
			}
			mapping = coming()[at]
		} else if err != nil {
			return nil, nil, err
		}
		resolved = append(resolved, place(object, namespace, mapping))
	}
	return resolved, unserved, nil
}

// ResolveStored places the objects of a stored manifest. If the cluster has dropped an object's API version, the
// object gets the version that is served now. If its whole kind is gone, so is the object, and it is left out.
func (c *Client) ResolveStored(objects []*unstructured.Unstructured, namespace string) ([]Object, error) {
	var resolved []Object
	for _, object := range objects {
		mapping, err := c.cluster.apis.storedMapping(object.GroupVersionKind(), c.created)
		if meta.IsNoMatchError(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		resolved = append(resolved, place(object, namespace, mapping))
	}
	return resolved, nil
}

// ResolveReapplied is like ResolveStored, for a manifest that is about to be applied again. An object keeps its kind
// and its version if one of the given CRDs will bring them.
func (c *Client) ResolveReapplied(
	objects []*unstructured.Unstructured, namespace string, crds []*unstructured.Unstructured,
) ([]Object, error) {
	var resolved []Object
	for object := range slices.Chunk(objects, 1) {
		placed, unserved, err := c.ResolveKnown(object, namespace, crds)
		if len(unserved) > 0 {
			placed, err = c.ResolveStored(unserved, namespace)
		}
		if err != nil {
			return nil, err
		}
		resolved = append(resolved, placed...)
	}
	return resolved, nil
}

func place(object *unstructured.Unstructured, namespace string, mapping *meta.RESTMapping) Object {
	placed := manifest.Placed(object, namespace, mapping.Scope.Name() == meta.RESTScopeNameNamespace)
	placed.SetGroupVersionKind(mapping.GroupVersionKind)
	return Object{Unstructured: placed, Resource: mapping.Resource}
}

// Place returns the objects with the namespaces that they will have, and separately those of kinds that the cluster
// does not serve. Discovery from before since is not trusted to say that a kind is not served.
func (c *Cluster) Place(
	objects []*unstructured.Unstructured, namespace string, since time.Time,
) (placed, unserved []*unstructured.Unstructured) {
	for _, object := range objects {
		mapping, err := c.apis.mapping(object.GroupVersionKind(), since)
		if meta.IsNoMatchError(err) {
			unserved = append(unserved, object)
		}
		namespaced := err != nil || mapping.Scope.Name() == meta.RESTScopeNameNamespace
		placed = append(placed, manifest.Placed(object, namespace, namespaced))
	}
	return placed, unserved
}
