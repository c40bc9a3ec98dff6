package webhook

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/postrender"
	"github.com/helmward/helmward/internal/source"
	"github.com/helmward/helmward/internal/values"
)

const migrateAnnotation = "helm.fluxcd.io/migrate"

var specPath = field.NewPath("spec")

// Request is what validation knows besides the object.
type Request struct {
	// Arrived is when the request came. What was fetched earlier is fetched again before anything is refused.
	Arrived time.Time
	DryRun  bool
	// FieldManager names the client.
	FieldManager string
}

// Findings are the reasons to refuse an object, and the warnings to give either way.
type Findings struct {
	Errors   field.ErrorList
	Warnings []string
}

func (f *Findings) warn(format string, args ...any) {
	f.Warnings = append(f.Warnings, fmt.Sprintf(format, args...))
}

// review is the validation of one request.
type review struct {
	*Admission
	Request
	Findings
}

// Validate finds every problem that a release, or the change from old, brings. old is nil on create.
func (a *Admission) Validate(ctx context.Context, request Request, release, old *v1.HelmRelease) Findings {
	if release.DeletionTimestamp != nil || old != nil && equality.Semantic.DeepEqual(release.Spec, old.Spec) {
		return Findings{}
	}
	r := &review{Admission: a, Request: request}
	if old == nil {
		r.checkOwner(ctx, release)
		r.checkNamespaces(ctx, release)
	} else {
		r.Errors = append(r.Errors, renamed(release, old)...)
	}
	chartChanged := old == nil || !equality.Semantic.DeepEqual(release.Spec.Chart, old.Spec.Chart)
	valuesChanged := old == nil || valuesDiffer(release, old) || chartChanged && inputs.NeedsChart(release)
	var chart source.Resolved
	if chartChanged || valuesChanged && inputs.NeedsChart(release) {
		chart = r.checkChart(ctx, release, chartChanged)
	}
	if valuesChanged {
		r.checkValues(ctx, release, old, chart, chartChanged)
	}
	r.Errors = append(r.Errors, changedErrors(selfContained, release, old)...)
	if old == nil || !slices.Equal(release.Spec.DependsOn, old.Spec.DependsOn) {
		r.checkDependencies(ctx, release)
	}
	r.checkDroppedNulls(release)
	if _, ok := release.Annotations[migrateAnnotation]; ok {
		r.warn("the annotation %s does nothing: Helmward does not talk to Tiller; convert a Helm 2 release with the helm-2to3 plugin", migrateAnnotation)
	}
	if old == nil && len(r.Errors) == 0 && !r.DryRun {
		a.Owners.Claim(release)
	}
	return r.Findings
}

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

func (r *review) checkDependencies(ctx context.Context, release *v1.HelmRelease) {
	if cycle := inputs.Cycle(ctx, r.Inputs.Objects, release); cycle != nil {
		r.add(*cycle)
		return
	}
	for i, ref := range release.Spec.DependsOn {
		if key := ref.From(release.Namespace); apierrors.IsNotFound(r.Inputs.Objects.Get(ctx, key, &v1.HelmRelease{})) {
			r.warn("spec.dependsOn[%d]: HelmRelease %s does not exist; the release waits for it", i, key)
		}
	}
}

// checkDroppedNulls finds the nulls that a client-side apply was given, and did not send.
func (r *review) checkDroppedNulls(release *v1.HelmRelease) {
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

func valuesDiffer(release, old *v1.HelmRelease) bool {
	return !equality.Semantic.DeepEqual(release.Spec.Values, old.Spec.Values) || !slices.Equal(release.Spec.ValueFileSecrets, old.Spec.ValueFileSecrets) ||
		!equality.Semantic.DeepEqual(release.Spec.ValuesFrom, old.Spec.ValuesFrom)
}

// checkValues only warns of a fault that the release had before, so that it blocks no other edit.
func (r *review) checkValues(ctx context.Context, release, old *v1.HelmRelease, chart source.Resolved, chartChanged bool) {
	_, problems := r.values(ctx, release, chart)
	var inherited []inputs.Problem
	if old != nil && len(problems) > 0 {
		if chartChanged {
			chart = source.Resolved{}
		}
		_, inherited = r.values(ctx, old, chart)
	}
	for _, problem := range problems {
		// The path is not compared: an entry may have moved in the list.
		if slices.ContainsFunc(inherited, func(before inputs.Problem) bool { return before.Field.ErrorBody() == problem.Field.ErrorBody() }) {
			r.warn("%v", problem.Field)
		} else {
			r.add(problem)
		}
	}
}

// add makes a problem a refusal, or a warning where a refusal would leave a cluster stuck.
func (r *review) add(problem inputs.Problem) {
	switch problem.Reason {
	case v1.ReasonReferenceNotFound:
		if r.DryRun && slices.Contains(r.GitOpsFieldManagers, r.FieldManager) {
			r.warn("%v; the real write is refused if it is still missing", problem.Field)
			return
		}
	case v1.ReasonSourceUnreachable, v1.ReasonProgressing:
		if r.AdmitUnreachable {
			r.warn("%v; admitted unchecked", problem.Field)
			return
		}
		if problem.Reason == v1.ReasonProgressing {
			problem.Field.Detail += "; that goes on in the background, so apply again in a moment"
		}
	}
	r.Errors = append(r.Errors, problem.Field)
}
