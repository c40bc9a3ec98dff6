package cli

import (
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	builtin "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/helmward/helmward/internal/manifest"
)

// Imagined is a cluster of some version, with the stable APIs of Kubernetes and any others that it is told of.
type Imagined struct {
	capabilities *chartutil.Capabilities
}

// Imagine returns a cluster to validate against.
func Imagine(kubeVersion string, more []string) (*Imagined, error) {
	version, err := chartutil.ParseKubeVersion(kubeVersion)
	if err != nil {
		return nil, err
	}
	versions := append([]string{
		"apiextensions.k8s.io/v1", "apiextensions.k8s.io/v1/CustomResourceDefinition", "apiregistration.k8s.io/v1", "apiregistration.k8s.io/v1/APIService",
	}, more...)
	for kind := range builtin.Scheme.AllKnownTypes() {
		if !strings.ContainsAny(kind.Version, "ab_") {
			versions = append(versions, kind.GroupVersion().String(), kind.GroupVersion().String()+"/"+kind.Kind)
		}
	}
	slices.Sort(versions)
	return &Imagined{&chartutil.Capabilities{KubeVersion: *version, APIVersions: slices.Compact(versions), HelmVersion: chartutil.DefaultCapabilities.HelmVersion}}, nil
}

// Capabilities is what templates are told.
func (i *Imagined) Capabilities() (*chartutil.Capabilities, error) {
	return i.capabilities, nil
}

// Place calls unserved only what is of Kubernetes' own groups, as any other may well be installed.
func (i *Imagined) Place(objects []*unstructured.Unstructured, namespace string, _ time.Time) (placed, unserved []*unstructured.Unstructured) {
	for _, object := range objects {
		if builtin.Scheme.IsGroupRegistered(object.GroupVersionKind().Group) && !i.capabilities.APIVersions.Has(object.GetAPIVersion()) {
			unserved = append(unserved, object)
		}
		placed = append(placed, manifest.Placed(object, namespace, !openapi.IsCertainlyClusterScoped(kyaml.TypeMeta{APIVersion: object.GetAPIVersion(), Kind: object.GetKind()})))
	}
	return placed, unserved
}
