package helm

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/kube"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"
)

// The annotations by which Helm tells whose an object is.
const (
	releaseNameAnnotation      = "meta.helm.sh/release-name"
	releaseNamespaceAnnotation = "meta.helm.sh/release-namespace"
)

// Delete removes the objects of a hook.
func (c *cluster) Delete(objects kube.ResourceList) (*kube.Result, []error) {
	for _, info := range objects {
		if err := c.delete(info); err != nil {
			return nil, []error{c.failure(fmt.Errorf("deleting %s: %w", nameOf(info), err))}
		}
	}
	return &kube.Result{Deleted: objects}, nil
}

// DeleteWithPropagationPolicy is how an uninstall removes the release's objects. Helm passes those of the last
// revision; this removes those of every revision that may have left some.
func (c *cluster) DeleteWithPropagationPolicy(objects kube.ResourceList, _ metav1.DeletionPropagation) (*kube.Result, []error) {
	if c.unswept = c.sweep(nil); c.unswept != nil {
		return nil, []error{c.unswept}
	}
	return &kube.Result{Deleted: objects}, nil
}

func (c *cluster) delete(info *resource.Info) error {
	if info.Name == "" || c.handedOver {
		return nil // A hook with generateName has no name to be found by.
	}
	err := c.resource(info).Delete(c.ctx, info.Name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// sweep removes the objects of earlier revisions that are not among the wanted, in the reverse order of install, and
// then what their hooks have left.
func (c *cluster) sweep(wanted kube.ResourceList) error {
	settled := map[identity]bool{}
	for _, info := range wanted {
		settled[identify(info)] = true
	}
	var failures []error
	for _, info := range slices.Backward(c.earlier) {
		if settled[identify(info)] {
			continue
		}
		settled[identify(info)] = true
		if err := c.discard(info); err != nil {
			failures = append(failures, c.failure(fmt.Errorf("deleting %s: %w", nameOf(info), err)))
		}
	}
	c.earlier = nil
	return errors.Join(append(failures, c.sweepHooks(settled))...)
}

// discard deletes an object unless it is to be kept, or has passed to another release.
func (c *cluster) discard(info *resource.Info) error {
	if info.Name == "" || isKept(objectOf(info)) {
		return nil
	}
	live, err := c.resource(info).Get(c.ctx, info.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil
	case err != nil:
		return err
	case isKept(live) || c.belongsToAnother(live):
		return nil
	}
	return c.delete(info)
}

func isKept(object *unstructured.Unstructured) bool {
	return strings.EqualFold(strings.TrimSpace(object.GetAnnotations()[kube.ResourcePolicyAnno]), kube.KeepPolicy)
}

func (s *Session) belongsToAnother(live *unstructured.Unstructured) bool {
	notes := live.GetAnnotations()
	name := notes[releaseNameAnnotation]
	return name != "" && (name != s.target.Name || notes[releaseNamespaceAnnotation] != s.target.Namespace)
}

// WaitForDelete waits until the objects of a hook are gone.
func (c *cluster) WaitForDelete(objects kube.ResourceList, _ time.Duration) error {
	for _, info := range objects {
		if err := c.awaitGone(info); err != nil {
			return err
		}
	}
	return nil
}

func (c *cluster) awaitGone(info *resource.Info) error {
	if info.Name == "" || c.handedOver {
		return nil
	}
	return c.await(false, func() (string, error) {
		_, err := c.resource(info).Get(c.ctx, info.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return "", nil
		}
		return nameOf(info) + " to be deleted", err
	})
}
