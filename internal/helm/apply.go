package helm

import (
	"encoding/json"
	"fmt"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"helm.sh/helm/v3/pkg/kube"
	"helm.sh/helm/v3/pkg/release"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/util/retry"
)

// Create makes the objects of a first install, or of a hook.
func (c *cluster) Create(objects kube.ResourceList) (*kube.Result, error) {
	for _, info := range objects {
		err := c.create(info)
		if apierrors.IsAlreadyExists(err) && c.isEarlierHook(info) {
			err = c.replaceHook(info)
		}
		if err != nil {
			return &kube.Result{}, c.failure(fmt.Errorf("creating %s: %w", nameOf(info), err))
		}
	}
	return &kube.Result{Created: objects}, nil
}

func (c *cluster) create(info *resource.Info) error {
	object := objectOf(info)
	object.SetResourceVersion("")
	// A resource quota answers concurrent creations with a conflict.
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		created, err := c.resource(info).Create(c.ctx, object, metav1.CreateOptions{FieldManager: fieldManager, FieldValidation: c.validation})
		return c.refresh(info, created, err)
	})
}

// refresh keeps the answer to a write, which spares the wait its first read.
func (c *cluster) refresh(info *resource.Info, live *unstructured.Unstructured, err error) error {
	if err != nil {
		return err
	}
	info.Object, info.Name = live, live.GetName()
	if kind := live.GetKind(); kind == "CustomResourceDefinition" || kind == "APIService" {
		c.engine.APIsChanged()
	}
	return nil
}

func (c *cluster) isEarlierHook(info *resource.Info) bool {
	_, isHook := objectOf(info).GetAnnotations()[release.HookAnnotation]
	return isHook && c.earlierHooks[[2]string{objectOf(info).GetKind(), info.Name}]
}

// replaceHook deals with what a hook left when it failed or was cut short, which Helm would stop at for good.
// What runs is run again. Anything else may hold data, and stays as it is.
func (c *cluster) replaceHook(info *resource.Info) error {
	if !runs(info) {
		return nil
	}
	if err := c.delete(info); err != nil {
		return err
	}
	if err := c.awaitGone(info); err != nil {
		return err
	}
	return c.create(info)
}

// Update brings objects to their new form. It patches against all earlier revisions, not only the deployed one that
// Helm passes, so that fields of a failed revision go too. Objects that are no longer wanted go in Wait.
func (c *cluster) Update(_, objects kube.ResourceList, force bool) (*kube.Result, error) {
	earlier := map[identity][]*unstructured.Unstructured{}
	for _, info := range c.earlier {
		earlier[identify(info)] = append(earlier[identify(info)], objectOf(info))
	}
	for _, info := range objects {
		if err := c.update(info, earlier[identify(info)], force); err != nil {
			return &kube.Result{}, c.failure(fmt.Errorf("applying %s: %w", nameOf(info), err))
		}
	}
	return &kube.Result{Updated: objects}, nil
}

func (c *cluster) update(info *resource.Info, earlier []*unstructured.Unstructured, force bool) error {
	live, err := c.resource(info).Get(c.ctx, info.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return c.create(info)
	case err != nil:
		return err
	case live.GetDeletionTimestamp() != nil:
		if err := c.awaitGone(info); err != nil {
			return err
		}
		return c.create(info)
	case force:
		objectOf(info).SetResourceVersion(live.GetResourceVersion())
		live, err = c.resource(info).Update(c.ctx, objectOf(info), metav1.UpdateOptions{FieldManager: fieldManager, FieldValidation: c.validation})
		return c.refresh(info, live, err)
	}
	err = c.patch(info, earlier, live, true)
	// Merging lists by key fails on an entry whose key was edited by hand, such as a port that keeps its name.
	if apierrors.IsInvalid(err) && strings.Contains(err.Error(), "Duplicate value") && c.patch(info, earlier, live, false) == nil {
		return nil
	}
	return err
}

func (c *cluster) patch(info *resource.Info, earlier []*unstructured.Unstructured, live *unstructured.Unstructured, mergeLists bool) error {
	patchType, patch, err := threeWayPatch(earlier, objectOf(info), live, mergeLists)
	if err != nil {
		return err
	}
	if string(patch) == "{}" {
		info.Object = live
		return nil
	}
	live, err = c.resource(info).Patch(c.ctx, info.Name, patchType, patch, metav1.PatchOptions{FieldManager: fieldManager, FieldValidation: c.validation})
	return c.refresh(info, live, err)
}

// threeWayPatch sets what is wanted, and removes what any earlier form had and the wanted one has not.
func threeWayPatch(earlier []*unstructured.Unstructured, wanted, live *unstructured.Unstructured, mergeLists bool) (types.PatchType, []byte, error) {
	modified, err := json.Marshal(wanted.Object)
	if err != nil {
		return "", nil, err
	}
	current, err := json.Marshal(live.Object)
	if err != nil {
		return "", nil, err
	}
	builtIn, err := scheme.Scheme.New(wanted.GroupVersionKind())
	if err != nil || !mergeLists {
		patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(union(earlier, wanted, jsonpatch.MergePatch), modified, current)
		return types.MergePatchType, patch, err
	}
	schema, err := strategicpatch.NewPatchMetaFromStruct(builtIn)
	if err != nil {
		return "", nil, err
	}
	original := union(earlier, wanted, func(older, newer []byte) ([]byte, error) {
		return strategicpatch.StrategicMergePatchUsingLookupPatchMeta(older, newer, schema)
	})
	patch, err := strategicpatch.CreateThreeWayMergePatch(original, modified, current, schema, true)
	if err != nil {
		// An earlier form may be the malformed one that is now being mended.
		patch, err = strategicpatch.CreateThreeWayMergePatch(union(earlier[:min(1, len(earlier))], wanted, nil), modified, current, schema, true)
	}
	return types.StrategicMergePatchType, patch, err
}

// union lays the earlier forms of an object over each other. It leaves out one that does not merge.
func union(earlier []*unstructured.Unstructured, wanted *unstructured.Unstructured, merge func(older, newer []byte) ([]byte, error)) []byte {
	var all []byte
	for _, form := range earlier {
		form.SetAPIVersion(wanted.GetAPIVersion())
		next, err := json.Marshal(form.Object)
		if err == nil && all != nil {
			next, err = merge(all, next)
		}
		if err == nil {
			all = next
		}
	}
	return all
}
