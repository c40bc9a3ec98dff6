package helm

import (
	"fmt"
	"time"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/kube"
	"helm.sh/helm/v3/pkg/release"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/resource"
)

// applyCRDs creates what is in crds/, updates it too if asked, and waits until the cluster serves the new kinds.
// Helm would do the first, but would then render with the capabilities from before.
func (c *cluster) applyCRDs(resolved *chart.Chart, update bool) error {
	var objects kube.ResourceList
	for _, file := range resolved.CRDObjects() {
		found, err := c.build(string(file.File.Data), true)
		if err != nil {
			return fmt.Errorf("%s: %w", file.Filename, err)
		}
		objects = append(objects, found...)
	}
	if len(objects) == 0 {
		return nil
	}
	if _, err := encode(&release.Release{Chart: resolved}); err != nil {
		return err
	}
	var written kube.ResourceList
	for _, info := range objects {
		switch err := c.applyCRD(info, update); {
		case err == nil:
			written = append(written, info)
		case !apierrors.IsAlreadyExists(err):
			return fmt.Errorf("applying %s: %w", nameOf(info), err)
		}
	}
	return c.await(false, func() (string, error) {
		apis, err := c.engine.apis.since(time.Now())
		if err != nil {
			return "the cluster's APIs", err
		}
		for _, info := range written {
			if !apis.serves(info) {
				return nameOf(info) + " to be served", nil
			}
		}
		return "", nil
	})
}

func (c *cluster) applyCRD(info *resource.Info, update bool) error {
	if !update {
		return c.create(info)
	}
	live, err := c.resource(info).Apply(c.ctx, info.Name, objectOf(info), metav1.ApplyOptions{FieldManager: fieldManager, Force: true})
	return c.refresh(info, live, err)
}

// serves tells whether every version that a CRD defines is served. It is true of any other object.
func (s *served) serves(info *resource.Info) bool {
	var crd apiextensionsv1.CustomResourceDefinition
	if objectOf(info).GetKind() != "CustomResourceDefinition" ||
		runtime.DefaultUnstructuredConverter.FromUnstructured(objectOf(info).Object, &crd) != nil {
		return true
	}
	for _, version := range crd.Spec.Versions {
		_, err := s.mapper.RESTMapping(schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}, version.Name)
		if version.Served && err != nil {
			return false
		}
	}
	return true
}
