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
	"github.com/helmward/helmward/internal/readiness"
	"github.com/helmward/helmward/internal/values"
)

const migrateAnnotation = "helm.fluxcd.io/migrate"

var healthChecksPath = specPath.Child("healthCheckExprs")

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

// checkOwner refuses a release name that another HelmRelease has.
func checkOwner(ctx context.Context, owners Owners, release *v1.HelmRelease) Findings {
	rival, err := owners.Rival(ctx, release)
	return rivalFindings(release, rival, err)
}

// checkMarks refuses the one clash of names that the reconciler cannot see: with a release that marks its objects alike,
// and keeps its records in another namespace.
func checkMarks(ctx context.Context, owners clusterOwners, release *v1.HelmRelease) Findings {
	for _, claim := range claims(release) {
		switch rival, err := owners.rivalFor(ctx, release, claim); {
		case err != nil:
			return rivalFindings(release, "", err)
		case rival != "" && claim.onRecords:
			return Findings{} // The call with the token refuses this, and names the other HelmRelease.
		case rival != "":
			return refusal(field.Invalid(specPath.Child("releaseName"), claim.name,
				"another HelmRelease owns this release in namespace "+claim.namespace+"; choose another name"))
		}
	}
	return Findings{}
}

// claim takes the release name for a HelmRelease that has passed every other rule, unless a create that is being
// admitted at the same moment was first. Only a trusted caller can hold a name against others.
func (a *Admission) claim(ctx context.Context, request Request, release *v1.HelmRelease) Findings {
	if a.reservations != nil && request.caller == trusted {
		if rival, err := a.reservations.reserve(ctx, release); rival != "" || err != nil {
			return rivalFindings(release, rival, err)
		}
	}
	a.Owners.Claim(release)
	return Findings{}
}

func rivalFindings(release *v1.HelmRelease, rival string, err error) Findings {
	path := specPath.Child("releaseName")
	switch {
	case err != nil:
		return refusal(field.InternalError(path, err))
	case rival != "":
		return refusal(field.Invalid(path, release.GetReleaseName(), "HelmRelease "+rival+" owns this release; "+
			"choose another name, or delete that one with deletionPolicy: Orphan and adopt the release"))
	default:
		return Findings{}
	}
}

// selfContained applies the rules that need only the object, but are beyond CEL.
func selfContained(release *v1.HelmRelease) field.ErrorList {
	errs := postrender.Of(release).Validate()
	errs = append(errs, readiness.ValidateRules(healthChecksPath, release.Spec.HealthCheckExprs)...)
	errs = append(errs, gateErrors(release)...)
	for i, target := range release.Spec.Recreate {
		if _, err := postrender.Matcher(&target); err != nil {
			errs = append(errs, field.Invalid(specPath.Child("recreate").Index(i), target, err.Error()))
		}
	}
	if drift := release.Spec.DriftDetection; drift != nil {
		for i, rule := range drift.Ignore {
			if _, err := postrender.Matcher(rule.Target); err != nil {
				errs = append(errs,
					field.Invalid(specPath.Child("driftDetection", "ignore").Index(i).Child("target"), *rule.Target, err.Error()))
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

// checkDependencies refuses a cycle, and warns of a dependency that does not exist.
func checkDependencies(ctx context.Context, objects client.Reader, release, old *v1.HelmRelease) (findings Findings) {
	if old != nil && slices.Equal(release.Spec.DependsOn, old.Spec.DependsOn) {
		return Findings{}
	}
	if cycle := inputs.Cycle(ctx, objects, release); cycle != nil {
		return refusal(cycle.Field)
	}
	for i, ref := range release.Spec.DependsOn {
		if key := ref.From(release.Namespace); apierrors.IsNotFound(objects.Get(ctx, key, &v1.HelmRelease{})) {
			findings.add(
				warning(specPath.Child("dependsOn").Index(i).String(),
					"HelmRelease %s does not exist; the release waits for it", key),
			)
		}
	}
	return findings
}

// specWarnings warns of what does not do what its author will think.
func specWarnings(release *v1.HelmRelease) (findings Findings) {
	if _, ok := release.Annotations[migrateAnnotation]; ok {
		findings.add(
			warning("",
				"the annotation %s does nothing: Helmward does not talk to Tiller; convert a Helm 2 release with the helm-2to3 plugin",
				migrateAnnotation),
		)
	}
	findings.add(idleSettings(release))
	readiness.SuspectRules(healthChecksPath, release.Spec.HealthCheckExprs, func(path *field.Path, message string) {
		findings.add(warning(path.String(), "%s", message))
	})
	for _, path := range droppedNulls(release) {
		findings.add(warning("spec.values."+path,
			"kubectl has dropped this null, so the chart's default stays; apply with --server-side, or put it in a ConfigMap"))
	}
	return findings
}

// idleSettings warns of each setting that does nothing without another.
func idleSettings(release *v1.HelmRelease) (findings Findings) {
	spec, back, retry, test := release.Spec, release.GetRollback(), release.GetRetry(), release.GetTest()
	ignoresDrift := spec.DriftDetection != nil && len(spec.DriftDetection.Ignore) > 0
	for _, setting := range []struct {
		idle        bool
		path, cause string
	}{
		{back.Retry && !back.Enable && !retry.Enable, "rollback.retry",
			"without rollback.enable; to try again with no rollback, set spec.retry.enable"},
		{back.MaxRetries != nil && !back.Retry && !retry.Enable, "rollback.maxRetries", "without rollback.retry"},
		{back.MaxRetries != nil && retry.Enable, "rollback.maxRetries", "with retry.enable, as retry.maxRetries counts then"},
		{back.ObserveFor != nil && !back.Enable, "rollback.observeFor", "without rollback.enable"},
		{retry.MaxRetries != nil && !retry.Enable, "retry.maxRetries", "without retry.enable"},
		{test.IgnoreFailures && !test.Enable, "test.ignoreFailures", "without test.enable"},
		{spec.WaitForJobs && !release.GetWait(), "waitForJobs", "with wait: false"},
		{spec.ApplyMethod == v1.ApplyServerSide && spec.ForceUpgrade, "applyMethod", "with forceUpgrade, which replaces objects"},
		{spec.UpgradeCRDs && spec.SkipCRDs, "upgradeCRDs", "with skipCRDs"},
		{ignoresDrift && spec.DriftDetection.Mode == "", "driftDetection.ignore", "without driftDetection.mode"},
	} {
		if setting.idle {
			findings.add(warning("spec."+setting.path, "this does nothing %s", setting.cause))
		}
	}
	return findings
}

// droppedNulls returns the paths of the nulls that a client-side apply was given and did not send. kubectl keeps what it
// was given in an annotation.
func droppedNulls(release *v1.HelmRelease) []string {
	var applied v1.HelmRelease
	err := json.Unmarshal([]byte(release.Annotations[corev1.LastAppliedConfigAnnotation]), &applied)
	if err != nil || applied.Spec.Values == nil {
		return nil
	}
	// Both are JSON objects, or the schema would have refused them.
	var typed, sent map[string]any
	_ = json.Unmarshal(applied.Spec.Values.Raw, &typed)
	if release.Spec.Values != nil {
		_ = json.Unmarshal(release.Spec.Values.Raw, &sent)
	}
	kept := values.Nulls(sent)
	return slices.DeleteFunc(values.Nulls(typed), func(path string) bool { return slices.Contains(kept, path) })
}
