package helm

import (
	"errors"
	"fmt"
	"io"
	"time"

	"helm.sh/helm/v3/pkg/kube"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/helmward/helmward/internal/manifest"
)

// cluster is Helm's Kubernetes client for one action.
type cluster struct {
	*Session
	pace *Pace
	// earlier are the objects of the revisions that may have left some in the cluster, oldest first.
	earlier kube.ResourceList
	// earlierHooks are the hooks of those revisions, by kind and name.
	earlierHooks map[[2]string]bool
	// validation is the API server's field validation for what is written.
	validation string
	// faulted is set when the action failed because the API server did.
	faulted bool
	// interrupted is set when it failed because its Pace ended a wait.
	interrupted bool
	// revision, unless nil, returns the revision that an install or an upgrade has made. It becomes applied when all
	// of its objects are, and resumable once its record says so.
	revision  func() *Stored
	applied   *Stored
	resumable bool
	// handedOver is set when the action is another process's to finish, and must change nothing more.
	handedOver bool
	// unread is set while the objects that are waited for were not written by this action.
	unread bool
	// unswept is why an uninstall could not delete objects.
	unswept error

	parsed  map[string][]*unstructured.Unstructured
	clients map[schema.GroupVersion]*rest.RESTClient
}

var (
	_ kube.Interface                    = (*cluster)(nil)
	_ kube.InterfaceExt                 = (*cluster)(nil)
	_ kube.InterfaceDeletionPropagation = (*cluster)(nil)
)

func (s *Session) newCluster(pace *Pace) *cluster {
	return &cluster{
		Session: s, pace: pace, earlierHooks: map[[2]string]bool{}, validation: metav1.FieldValidationWarn,
		parsed: map[string][]*unstructured.Unstructured{}, clients: map[schema.GroupVersion]*rest.RESTClient{},
	}
}

// prepare reads the revisions that an action starts from.
func (s *Session) prepare(pace *Pace) (*driver, *cluster, error) {
	d, c := &driver{session: s}, s.newCluster(pace)
	for _, record := range s.History().live() {
		stored, err := s.Stored(record.Revision)
		if err != nil {
			return nil, nil, err
		}
		objects, err := c.build(stored.release.Manifest, false)
		if err != nil {
			return nil, nil, fmt.Errorf("revision %d: %w", record.Revision, err)
		}
		d.visible, c.earlier = append(d.visible, stored), append(c.earlier, objects...)
		for _, hook := range stored.release.Hooks {
			c.earlierHooks[[2]string{hook.Kind, hook.Name}] = true
		}
	}
	return d, c, nil
}

// IsReachable makes no request: the session has just read the history.
func (*cluster) IsReachable() error { return nil }

// WaitAndGetCompletedPodPhase is called by no action.
func (*cluster) WaitAndGetCompletedPodPhase(string, time.Duration) (corev1.PodPhase, error) {
	return corev1.PodUnknown, errors.ErrUnsupported
}

// Build reads a manifest. Helm asks for validation of what it has just rendered, and not of what was stored.
func (c *cluster) Build(reader io.Reader, validate bool) (kube.ResourceList, error) {
	text, err := io.ReadAll(reader)
	if err != nil {
		return nil, err
	}
	return c.build(string(text), validate)
}

// build refuses a kind that the cluster does not serve in a new manifest. In a stored one, an object is read under
// the version that replaced its own, and left out if its kind is gone, as it then is too.
func (c *cluster) build(text string, isNew bool) (kube.ResourceList, error) {
	objects, ok := c.parsed[text]
	if !ok {
		var err error
		if objects, err = manifest.Parse(text); err != nil {
			return nil, err
		}
		c.parsed[text] = objects
	}
	return c.infos(objects, isNew)
}

func (c *cluster) infos(objects []*unstructured.Unstructured, isNew bool) (kube.ResourceList, error) {
	var list kube.ResourceList
	for _, object := range objects {
		mapping, err := c.mapping(object.GroupVersionKind(), isNew)
		switch {
		case meta.IsNoMatchError(err) && !isNew:
			continue
		case meta.IsNoMatchError(err):
			return nil, fmt.Errorf("%s: the cluster does not serve this kind in %s; install its CRD first, or use a chart made for this cluster",
				manifest.Name(object), object.GetAPIVersion())
		case err != nil:
			return nil, c.failure(err)
		}
		info, err := c.info(object.DeepCopy(), mapping)
		if err != nil {
			return nil, err
		}
		list = append(list, info)
	}
	return list, nil
}

func (c *cluster) mapping(gvk schema.GroupVersionKind, isNew bool) (*meta.RESTMapping, error) {
	mapping, err := c.engine.apis.mapping(gvk, c.opened)
	if isNew || !meta.IsNoMatchError(err) {
		return mapping, err
	}
	apis, err := c.engine.apis.since(c.opened)
	if err != nil {
		return nil, err
	}
	return apis.successor(gvk)
}

func (c *cluster) info(object *unstructured.Unstructured, mapping *meta.RESTMapping) (*resource.Info, error) {
	object.SetGroupVersionKind(mapping.GroupVersionKind)
	if mapping.Scope.Name() != meta.RESTScopeNameNamespace {
		object.SetNamespace("")
	} else if object.GetNamespace() == "" {
		object.SetNamespace(c.target.Namespace)
	}
	// Helm reads through this client to check who owns an object that exists already.
	version := mapping.GroupVersionKind.GroupVersion()
	if c.clients[version] == nil {
		config := rest.CopyConfig(c.config)
		config.ContentConfig = resource.UnstructuredPlusDefaultContentConfig()
		config.GroupVersion, config.APIPath = &version, dynamic.LegacyAPIPathResolverFunc(mapping.GroupVersionKind)
		client, err := rest.RESTClientForConfigAndClient(config, c.http)
		if err != nil {
			return nil, err
		}
		c.clients[version] = client
	}
	return &resource.Info{
		Client: c.clients[version], Mapping: mapping, Namespace: object.GetNamespace(), Name: object.GetName(), Object: object,
	}, nil
}

func (c *cluster) resource(info *resource.Info) dynamic.ResourceInterface {
	return c.dynamic.Resource(info.Mapping.Resource).Namespace(info.Namespace)
}

// failure notes what kind of error ends the action, before Helm turns it into text.
func (c *cluster) failure(err error) error {
	c.faulted = c.faulted || transient(err)
	return err
}

func objectOf(info *resource.Info) *unstructured.Unstructured {
	return info.Object.(*unstructured.Unstructured)
}

func nameOf(info *resource.Info) string {
	return manifest.Name(objectOf(info))
}

// identity is what makes an object the same one in two manifests.
type identity struct {
	schema.GroupKind
	namespace, name string
}

func identify(info *resource.Info) identity {
	return identity{info.Mapping.GroupVersionKind.GroupKind(), info.Namespace, info.Name}
}
