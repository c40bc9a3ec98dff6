package helm

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/kube"
	"helm.sh/helm/v3/pkg/release"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/helmward/helmward/internal/readiness"
)

// leftHooks are the hooks that an unfinished revision has started and has not come to delete.
func (c *cluster) leftHooks(stored *Stored) (kube.ResourceList, error) {
	if status := stored.release.Info.Status; status != Failed && status != Uninstalling {
		return nil, nil
	}
	var left kube.ResourceList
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
		for _, info := range objects {
			switch spent, err := c.isSpent(info); {
			case err != nil:
				return nil, c.failure(fmt.Errorf("reading %s: %w", nameOf(info), err))
			case spent:
				left = append(left, info)
			}
		}
	}
	return left, nil
}

// isSpent is false of a hook that still runs, and of one that has failed, whose log someone may want. It asks the
// object itself whether it is to go, since a later revision or another release may have made one of that name to stay.
func (c *cluster) isSpent(info *resource.Info) (bool, error) {
	if info.Name == "" {
		return false, nil
	}
	live, err := c.resource(info).Get(c.ctx, info.Name, metav1.GetOptions{})
	switch {
	// A hook may be the very thing that was forbidden, and must not then stand in the way of a rollback.
	case apierrors.IsNotFound(err) || apierrors.IsForbidden(err):
		return false, nil
	case err != nil:
		return false, err
	}
	notes := live.GetAnnotations()
	toGo := notes[release.HookAnnotation] != "" && strings.Contains(strings.ToLower(notes[release.HookDeleteAnnotation]), string(release.HookSucceeded))
	lack, failed := readiness.Finished(live)
	return toGo && (!runs(info) || lack == "" && failed == nil), nil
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
		hooks, err := c.leftHooks(stored)
		if err != nil {
			return err
		}
		for _, info := range hooks {
			if settled[identify(info)] {
				continue
			}
			settled[identify(info)] = true
			if err := c.delete(info); err != nil {
				failures = append(failures, c.failure(fmt.Errorf("deleting %s: %w", nameOf(info), err)))
			}
		}
	}
	return errors.Join(failures...)
}
