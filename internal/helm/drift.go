package helm

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/util/retry"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/postrender"
)

// Drift is what an inspection found. Each entry names an object and paths, never content.
type Drift struct {
	// Found is drift that is still there, and Corrected is what was put back.
	Found, Corrected []string
	// Unchecked are objects that could not be compared.
	Unchecked []string
}

// Inspect compares the objects of the last revision with the cluster, and with correct restores them.
func (s *Session) Inspect(ignore []v1.DriftIgnore, correct bool) (Drift, error) {
	stored, err := s.Stored(s.History().Last().Revision)
	if err != nil {
		return Drift{}, err
	}
	c := s.newCluster(nil)
	// What the API server has to say of these objects was passed on when they were deployed.
	c.validation, s.quiet = metav1.FieldValidationIgnore, true
	objects, err := c.build(stored.release.Manifest, false)
	if err != nil {
		return Drift{}, s.redacted(err)
	}
	ignoredOf, err := ignoring(ignore)
	if err != nil {
		return Drift{}, err
	}
	var drift Drift
	for _, info := range objects {
		ignored := ignoredOf(objectOf(info))
		if slices.Contains(ignored, "") {
			continue
		}
		var found string
		err = retry.OnError(retry.DefaultRetry, changedMeanwhile, func() (err error) {
			found, err = c.inspect(info, ignored, correct)
			return err
		})
		switch name := nameOf(info); {
		case found == "" && err != nil:
			drift.Unchecked = append(drift.Unchecked, s.secrets.From(fmt.Sprintf("%s: %v", name, err)))
		case err != nil:
			drift.Found = append(drift.Found, s.secrets.From(fmt.Sprintf("%s %s, and cannot be restored: %v", name, found, err)))
		case found != "" && correct:
			drift.Corrected = append(drift.Corrected, s.secrets.From(name+" "+found))
		case found != "":
			drift.Found = append(drift.Found, s.secrets.From(name+" "+found))
		}
	}
	return drift, nil
}

var errBusy = errors.New("it keeps changing")

func changedMeanwhile(err error) bool {
	return errors.Is(err, errBusy) || apierrors.IsConflict(err)
}

// ignoring returns a function that gives the paths to ignore in an object.
func ignoring(rules []v1.DriftIgnore) (_ func(*unstructured.Unstructured) []string, err error) {
	matchers := make([]func(*unstructured.Unstructured) bool, len(rules))
	for i, rule := range rules {
		if matchers[i], err = postrender.Matcher(rule.Target); err != nil {
			return nil, fmt.Errorf("spec.driftDetection.ignore[%d].target: %w", i, err)
		}
	}
	return func(object *unstructured.Unstructured) (paths []string) {
		for i, matches := range matchers {
			if matches(object) {
				paths = append(paths, rules[i].Paths...)
			}
		}
		return paths
	}, nil
}

// inspect says how one object has drifted, or "". The server's dry run brings its defaults and its ways of
// writing things, so neither looks like drift.
func (c *cluster) inspect(info *resource.Info, ignored []string, correct bool) (found string, err error) {
	wanted := c.asDeployed(objectOf(info))
	live, err := c.resource(info).Get(c.ctx, info.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		if _, expires, _ := unstructured.NestedFieldNoCopy(wanted.Object, "spec", "ttlSecondsAfterFinished"); expires && runs(info) {
			return "", nil
		}
		if err = nil; correct {
			_, err = c.resource(info).Create(c.ctx, wanted, metav1.CreateOptions{FieldManager: fieldManager, FieldValidation: c.validation})
		}
		return "was deleted", err
	}
	if err != nil {
		return "", err
	}
	if c.belongsToAnother(live) {
		return "", errors.New("it belongs to another release now")
	}
	applied, err := c.dryRun(info, wanted)
	if err != nil {
		return "", err
	}
	if applied.GetResourceVersion() != live.GetResourceVersion() {
		return "", errBusy
	}
	patch, err := difference(live, applied, ignored)
	if err != nil || len(patch) == 0 {
		return "", err
	}
	if found = "was changed at " + pathsOf(patch); correct {
		// A real apply would make us the owner of fields, and a later one would remove those that are then ignored.
		encoded, _ := json.Marshal(append(patch, jsonpatch.NewOperation("add", "/metadata/resourceVersion", live.GetResourceVersion())))
		_, err = c.resource(info).Patch(c.ctx, info.Name, types.JSONPatchType, encoded, metav1.PatchOptions{FieldManager: fieldManager})
	}
	return found, err
}

// dryRun merges lists by their keys, which leaves what others have added to them. The server refuses that for a
// manifest with a duplicate or an unknown field, and for an edit that clashes with it; then lists are replaced.
func (c *cluster) dryRun(info *resource.Info, wanted *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	dry := []string{metav1.DryRunAll}
	applied, err := c.resource(info).Apply(c.ctx, info.Name, wanted, metav1.ApplyOptions{FieldManager: fieldManager, Force: true, DryRun: dry})
	if !apierrors.IsInvalid(err) && (err == nil || !strings.Contains(err.Error(), "failed to create typed")) {
		return applied, err
	}
	patch, err := wanted.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return c.resource(info).Patch(c.ctx, info.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager, DryRun: dry, FieldValidation: c.validation})
}

// asDeployed returns an object of the manifest with the marks that Helm adds on the way.
func (c *cluster) asDeployed(object *unstructured.Unstructured) *unstructured.Unstructured {
	wanted := object.DeepCopy()
	dropNulls(wanted.Object)
	delete(wanted.Object, "status")
	if wanted.Object["aggregationRule"] != nil {
		delete(wanted.Object, "rules") // A controller fills them in.
	}
	wanted.SetResourceVersion("")
	wanted.SetLabels(labels.Merge(wanted.GetLabels(), labels.Set{"app.kubernetes.io/managed-by": "Helm"}))
	wanted.SetAnnotations(labels.Merge(wanted.GetAnnotations(), labels.Set{releaseNameAnnotation: c.target.Name, releaseNamespaceAnnotation: c.target.Namespace}))
	return wanted
}

// dropNulls removes the keys that a template left without a value. They ask for nothing.
func dropNulls(node any) {
	switch node := node.(type) {
	case map[string]any:
		for key, value := range node {
			if dropNulls(value); value == nil {
				delete(node, key)
			}
		}
	case []any:
		for _, value := range node {
			dropNulls(value)
		}
	}
}

// difference is the patch from the live object to the applied one, but for what is ignored or is the server's.
func difference(live, applied *unstructured.Unstructured, ignored []string) ([]jsonpatch.Operation, error) {
	before, beforeErr := live.MarshalJSON()
	after, afterErr := applied.MarshalJSON()
	patch, err := jsonpatch.CreatePatch(before, after)
	ignored = append([]string{"/status", "/metadata/managedFields", "/metadata/generation"}, ignored...)
	return slices.DeleteFunc(patch, func(operation jsonpatch.Operation) bool {
		return slices.ContainsFunc(ignored, func(path string) bool { return strings.HasPrefix(operation.Path+"/", path+"/") })
	}), errors.Join(beforeErr, afterErr, err)
}

func pathsOf(patch []jsonpatch.Operation) string {
	const most = 5
	paths := make([]string, len(patch))
	for i, operation := range patch {
		paths[i] = operation.Path
	}
	slices.Sort(paths)
	if paths = slices.Compact(paths); len(paths) > most {
		paths = append(paths[:most], "…")
	}
	return strings.Join(paths, ", ")
}
