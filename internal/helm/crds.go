package helm

import (
	"fmt"
	"time"

	"helm.sh/helm/v3/pkg/kube"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/helmward/helmward/internal/manifest"
)

// applyCRDs creates what is in crds/, updates it too if asked, and waits until the cluster serves the new kinds.
func (c *cluster) applyCRDs(crds []*unstructured.Unstructured, update bool) error {
	objects, err := c.infos(crds, true)
	if err != nil || len(objects) == 0 {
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
	for _, kind := range manifest.Defined([]*unstructured.Unstructured{objectOf(info)}) {
		if _, err := s.mapper.RESTMapping(kind.GroupKind(), kind.Version); err != nil {
			return false
		}
	}
	return true
}
