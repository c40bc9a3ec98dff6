package webhook

import (
	"context"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/postrender"
	"github.com/helmward/helmward/internal/values"
)

const migrateAnnotation = "helm.fluxcd.io/migrate"

// renamed compares the effective names. The CRD's own rules see only those that are written out.
func renamed(release, old *v1.HelmRelease) field.ErrorList {
	var errs field.ErrorList
	for _, name := range []struct{ field, now, before string }{
		{"releaseName", release.GetReleaseName(), old.GetReleaseName()},
		{"targetNamespace", release.GetTargetNamespace(), old.GetTargetNamespace()},
		{"storageNamespace", release.GetStorageNamespace(), old.GetStorageNamespace()},
	} {
		if name.now != name.before {
			errs = append(errs, field.Invalid(specPath.Child(name.field), name.now,
				"cannot change from "+name.before+"; create another HelmRelease and delete this one"))
		}
	}
	return errs
}

func (r *review) checkOwner(ctx context.Context, release *v1.HelmRelease) {
	path := specPath.Child("releaseName")
	if owner, err := r.Owners.Rival(ctx, release); err != nil {
		r.Errors = append(r.Errors, field.InternalError(path, err))
	} else if owner != "" {
		r.Errors = append(r.Errors, field.Invalid(path, release.GetReleaseName(),
			"HelmRelease "+owner+" owns this release; choose another name, or delete that one with deletionPolicy: Orphan and adopt the release"))
	}
}

// checkNamespaces only warns, as a namespace is often made by what is applied next.
func (r *review) checkNamespaces(ctx context.Context, release *v1.HelmRelease) {
	for _, name := range slices.Compact([]string{release.GetTargetNamespace(), release.GetStorageNamespace()}) {
		if name != release.Namespace && !release.Spec.CreateNamespace &&
			apierrors.IsNotFound(r.Inputs.Objects.Get(ctx, client.ObjectKey{Name: name}, &corev1.Namespace{})) {
			r.warn("namespace %s does not exist; the release waits for it, unless you set spec.createNamespace: true", name)
		}
	}
}

// selfContained applies the rules that need only the object, but are beyond CEL.
func selfContained(release *v1.HelmRelease) field.ErrorList {
	errs := postrender.Of(release).Validate()
	if drift := release.Spec.DriftDetection; drift != nil {
		for i, rule := range drift.Ignore {
			if _, err := postrender.Matcher(rule.Target); err != nil {
				errs = append(errs, field.Invalid(specPath.Child("driftDetection", "ignore").Index(i).Child("target"), *rule.Target, err.Error()))
			}
		}
	}
	return errs
}

// changedErrors leaves out what was wrong with the old object too.
func changedErrors(check func(*v1.HelmRelease) field.ErrorList, release, old *v1.HelmRelease) field.ErrorList {
	errs := check(release)
	if old != nil && len(errs) > 0 {
		for _, before := range check(old) {
			errs = slices.DeleteFunc(errs, func(err *field.Error) bool { return err.Error() == before.Error() })
		}
	}
	return errs
}

func (r *review) checkDependencies(ctx context.Context, release, old *v1.HelmRelease) {
	if old != nil && slices.Equal(release.Spec.DependsOn, old.Spec.DependsOn) {
		return
	}
	if cycle := inputs.Cycle(ctx, r.Inputs.Objects, release); cycle != nil {
		r.refuse(cycle.Field)
		return
	}
	for i, ref := range release.Spec.DependsOn {
		if key := ref.From(release.Namespace); apierrors.IsNotFound(r.Inputs.Objects.Get(ctx, key, &v1.HelmRelease{})) {
			r.warn("spec.dependsOn[%d]: HelmRelease %s does not exist; the release waits for it", i, key)
		}
	}
}

// warnOfSlips tells of what does not do what its author will think.
func (r *review) warnOfSlips(release *v1.HelmRelease) {
	if _, ok := release.Annotations[migrateAnnotation]; ok {
		r.warn("the annotation %s does nothing: Helmward does not talk to Tiller; convert a Helm 2 release with the helm-2to3 plugin", migrateAnnotation)
	}
	// A client-side apply keeps what it was given in an annotation, and sends no nulls.
	var (
		applied     v1.HelmRelease
		typed, sent map[string]any
	)
	if json.Unmarshal([]byte(release.Annotations[corev1.LastAppliedConfigAnnotation]), &applied) != nil || applied.Spec.Values == nil {
		return
	}
	// Both are JSON objects, or the schema would have refused them.
	if _ = json.Unmarshal(applied.Spec.Values.Raw, &typed); release.Spec.Values != nil {
		_ = json.Unmarshal(release.Spec.Values.Raw, &sent)
	}
	kept := values.Nulls(sent)
	for _, path := range values.Nulls(typed) {
		if !slices.Contains(kept, path) {
			r.warn("spec.values.%s: kubectl has dropped this null, so the chart's default stays; apply with --server-side, or put it in a ConfigMap", path)
		}
	}
}
