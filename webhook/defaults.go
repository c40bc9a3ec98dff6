package webhook

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"gomodules.xyz/jsonpatch/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/source"
)

// Defaults writes the defaults into a release, and returns them as a patch that only adds. old is nil on create.
func Defaults(release, old *v1.HelmRelease) []jsonpatch.Operation {
	var patch []jsonpatch.Operation
	spec, named := &release.Spec, release
	if old != nil {
		named = old
	}
	for _, name := range []struct {
		path  string
		field *string
		value string
	}{
		{"/spec/releaseName", &spec.ReleaseName, named.GetReleaseName()},
		{"/spec/targetNamespace", &spec.TargetNamespace, named.GetTargetNamespace()},
		{"/spec/storageNamespace", &spec.StorageNamespace, named.GetStorageNamespace()},
	} {
		// With generateName, the object gets its name only after mutation.
		if *name.field == "" && (release.Name != "" || name.field != &spec.ReleaseName) {
			*name.field, patch = name.value, append(patch, jsonpatch.NewOperation("add", name.path, name.value))
		}
	}
	if spec.Timeout == nil {
		spec.Timeout = new(intstr.FromInt32(v1.DefaultTimeoutSeconds))
		patch = append(patch, jsonpatch.NewOperation("add", "/spec/timeout", spec.Timeout))
	}
	if spec.MaxHistory == nil {
		spec.MaxHistory = new(int32(v1.DefaultMaxHistory))
		patch = append(patch, jsonpatch.NewOperation("add", "/spec/maxHistory", spec.MaxHistory))
	}
	if spec.Wait == nil {
		spec.Wait = new(true)
		patch = append(patch, jsonpatch.NewOperation("add", "/spec/wait", spec.Wait))
	}
	if !slices.Contains(release.Finalizers, v1.Finalizer) {
		release.Finalizers = append(release.Finalizers, v1.Finalizer)
		patch = append(patch, jsonpatch.NewOperation("add", "/metadata/finalizers", release.Finalizers))
	}
	return patch
}

// stamp returns the patch that sets the hash annotation of a release with its defaults. If the hash cannot be
// computed, the old one stays, and validation or the reconciler says why.
func (a *Admission) stamp(ctx context.Context, release, old *v1.HelmRelease) []jsonpatch.Operation {
	var hash string
	if old != nil {
		hash = old.Annotations[v1.SpecHashAnnotation]
	}
	if release.Spec.ReleaseName != "" && (old == nil || !equality.Semantic.DeepEqual(release.Spec, old.Spec)) {
		r := &review{Admission: a, Request: Request{Arrived: time.Now()}}
		var chart source.Resolved
		if inputs.NeedsChart(release) {
			chart = r.checkChart(ctx, release, old == nil || !equality.Semantic.DeepEqual(release.Spec.Chart, old.Spec.Chart))
		}
		values, _ := r.values(ctx, release, chart)
		hash = cmp.Or(values.SpecHash, hash)
	}
	path := "/metadata/annotations/" + strings.ReplaceAll(v1.SpecHashAnnotation, "/", "~1")
	switch sent, wasSent := release.Annotations[v1.SpecHashAnnotation]; {
	case hash == "" && wasSent:
		return []jsonpatch.Operation{jsonpatch.NewOperation("remove", path, nil)}
	case hash == sent:
		return nil
	case release.Annotations == nil:
		return []jsonpatch.Operation{jsonpatch.NewOperation("add", "/metadata/annotations", map[string]string{v1.SpecHashAnnotation: hash})}
	default:
		return []jsonpatch.Operation{jsonpatch.NewOperation("add", path, hash)}
	}
}
