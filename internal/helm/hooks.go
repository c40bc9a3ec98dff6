package helm

import (
	"errors"
	"fmt"
	"slices"

	"helm.sh/helm/v3/pkg/kube"
	"helm.sh/helm/v3/pkg/release"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/helmward/helmward/internal/readiness"
)

// passingHooks are the hooks that an unfinished revision has started, and that were to be deleted on success.
func (c *cluster) passingHooks(stored *Stored) (kube.ResourceList, error) {
	if status := stored.release.Info.Status; status != Failed && status != Uninstalling {
		return nil, nil
	}
	var passing kube.ResourceList
	for _, hook := range stored.release.Hooks {
		// Helm never deletes a CRD.
		if hook.LastRun.StartedAt.IsZero() || !slices.Contains(hook.DeletePolicies, release.HookSucceeded) || hook.Kind == "CustomResourceDefinition" {
			continue
		}
		objects, err := c.build(hook.Manifest, false)
		if transient(err) {
			return nil, err
		}
		// One that cannot be built was never created.
		passing = append(passing, objects...)
	}
	return passing, nil
}

// sweepHooks deletes what an action that was cut short did not come to. Nothing else would, and the next install of
// the same name would fail on it.
func (c *cluster) sweepHooks(settled map[identity]bool) error {
	var failures []error
	for _, record := range c.History().live() {
		stored, err := c.Stored(record.Revision)
		if err != nil {
			return c.failure(err)
		}
		hooks, err := c.passingHooks(stored)
		if err != nil {
			return err
		}
		for _, info := range hooks {
			if info.Name == "" || settled[identify(info)] {
				continue
			}
			settled[identify(info)] = true
			if err := c.discardHook(info); err != nil {
				failures = append(failures, c.failure(fmt.Errorf("deleting %s: %w", nameOf(info), err)))
			}
		}
	}
	return errors.Join(failures...)
}

// discardHook spares a hook that still runs, and one that has failed, whose log someone may want.
func (c *cluster) discardHook(info *resource.Info) error {
	live, err := c.resource(info).Get(c.ctx, info.Name, metav1.GetOptions{})
	switch {
	// A hook may be the very thing that was forbidden, and must not then stand in the way of a rollback.
	case apierrors.IsNotFound(err) || apierrors.IsForbidden(err):
		return nil
	case err != nil:
		return err
	case live.GetAnnotations()[release.HookAnnotation] == "":
		return nil
	}
	if lack, failed := readiness.Finished(live); runs(info) && (lack != "" || failed != nil) {
		return nil //nolint:nilerr // The failure is the hook's.
	}
	return c.delete(info)
}
