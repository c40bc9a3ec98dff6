package webhook

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"gomodules.xyz/jsonpatch/v2"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/policy"
)

// Defaults writes the defaults into a release, and returns them as a patch that only adds. old is nil on create.
func Defaults(release, old *v1.HelmRelease) []jsonpatch.Operation {
	var patch []jsonpatch.Operation
	spec, full := &release.Spec, release.WithDefaults().Spec
	if old != nil {
		full.ReleaseName, full.TargetNamespace, full.StorageNamespace = old.GetReleaseName(), old.GetTargetNamespace(), old.GetStorageNamespace()
	}
	// With generateName, the object gets its name only after mutation.
	if release.Name != "" {
		patch = fill(patch, "releaseName", &spec.ReleaseName, full.ReleaseName)
	}
	patch = fill(patch, "targetNamespace", &spec.TargetNamespace, full.TargetNamespace)
	patch = fill(patch, "storageNamespace", &spec.StorageNamespace, full.StorageNamespace)
	patch = fill(patch, "timeout", &spec.Timeout, full.Timeout)
	patch = fill(patch, "maxHistory", &spec.MaxHistory, full.MaxHistory)
	patch = fill(patch, "wait", &spec.Wait, full.Wait)
	if !slices.Contains(release.Finalizers, v1.Finalizer) {
		release.Finalizers = append(release.Finalizers, v1.Finalizer)
		patch = append(patch, jsonpatch.NewOperation("add", "/metadata/finalizers", release.Finalizers))
	}
	return patch
}

func fill[T comparable](patch []jsonpatch.Operation, name string, field *T, value T) []jsonpatch.Operation {
	if *field != *new(T) {
		return patch
	}
	*field = value
	return append(patch, jsonpatch.NewOperation("add", "/spec/"+name, value))
}

// stamp returns the patch that sets the hash annotation of a release with its defaults. If the hash cannot be
// computed, the old one stays, and validation or the reconciler says why.
func (a *Admission) stamp(ctx context.Context, request Request, release, old *v1.HelmRelease) []jsonpatch.Operation {
	refers := len(release.Spec.ValuesFrom)+len(release.Spec.ValueFileSecrets) > 0
	if refers && request.caller == accessOnly {
		return nil // The route with the token stamps it.
	}
	var hash string
	if old != nil {
		hash = old.Annotations[v1.SpecHashAnnotation]
	}
	if changed := changeOf(release, old); release.Spec.ReleaseName != "" && changed.content {
		hash = cmp.Or(a.specHash(ctx, request, release, old, changed), hash)
	}
	path := "/metadata/annotations/" + strings.ReplaceAll(v1.SpecHashAnnotation, "/", "~1")
	switch sent, wasSent := release.Annotations[v1.SpecHashAnnotation]; {
	case hash == "" && wasSent:
		return []jsonpatch.Operation{jsonpatch.NewOperation("remove", path, nil)}
	case hash == sent:
		return nil
	case release.Annotations == nil:
		return []jsonpatch.Operation{
			jsonpatch.NewOperation("add", "/metadata/annotations", map[string]string{v1.SpecHashAnnotation: hash}),
		}
	default:
		return []jsonpatch.Operation{jsonpatch.NewOperation("add", path, hash)}
	}
}

// specHash returns "" if the values cannot be had. The hash would let someone test guesses of what they may not read.
func (a *Admission) specHash(ctx context.Context, request Request, release, old *v1.HelmRelease, changed change) string {
	var policies policy.Set
	if len(release.Spec.ValuesFrom) > 0 {
		// Only what is fetched is judged here.
		var err error
		if policies, err = a.Policies.For(ctx, release); err != nil {
			return ""
		}
	}
	r := a.review(request, policies).updating(old)
	needsChart := inputs.NeedsChart(release)
	guarded := inputs.GuardedValues(release)
	if needsChart {
		guarded = inputs.Guarded(release)
	}
	if !r.withholds && len(r.checkAccess(ctx, guarded).Errors) > 0 {
		return ""
	}
	if c := r.gather(ctx, release, changed.chart, needsChart); len(c.withheld) == 0 {
		return c.values.SpecHash
	}
	return ""
}
