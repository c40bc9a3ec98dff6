package webhook

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
)

// checkPrerequisites warns of a namespace or a service account that does not exist. It refuses neither, as they are often
// made by what is applied next. It says nothing while a dependency may still bring them.
func (r review) checkPrerequisites(ctx context.Context, release, old *v1.HelmRelease) (findings Findings) {
	if old == nil && !release.Spec.CreateNamespace {
		for _, name := range r.missingNamespaces(ctx, release) {
			findings.add(warning("",
				"namespace %s does not exist; the release waits for it, unless you set spec.createNamespace: true", name))
		}
	}
	if (old == nil || old.Spec.ServiceAccountName != release.Spec.ServiceAccountName) && r.lacksAccount(ctx, release) {
		findings.add(warning("spec.serviceAccountName", "there is no ServiceAccount %s in namespace %s; create it, or correct the name",
			r.accountOf(release), release.Namespace))
	}
	if len(findings.Notes) > 0 && r.awaitsDependency(ctx, release) {
		return Findings{}
	}
	return findings
}

// missingNamespaces are among the target and the storage namespace.
func (r review) missingNamespaces(ctx context.Context, release *v1.HelmRelease) []string {
	names := slices.Compact([]string{release.GetTargetNamespace(), release.GetStorageNamespace()})
	return slices.DeleteFunc(names, func(name string) bool {
		return name == release.Namespace ||
			!apierrors.IsNotFound(r.settings.Inputs.Objects.Get(ctx, client.ObjectKey{Name: name}, &corev1.Namespace{}))
	})
}

// accountOf returns the service account that a release is deployed as, or "".
func (r review) accountOf(release *v1.HelmRelease) string {
	return cmp.Or(release.Spec.ServiceAccountName, r.settings.DefaultServiceAccount)
}

// lacksAccount is true only if that account is known not to exist. Files are not expected to hold it.
func (r review) lacksAccount(ctx context.Context, release *v1.HelmRelease) bool {
	key := client.ObjectKey{Namespace: release.Namespace, Name: r.accountOf(release)}
	if key.Name == "" || r.settings.Cluster == nil || r.request.caller != trusted {
		return false
	}
	return apierrors.IsNotFound(r.settings.Inputs.Objects.Get(ctx, key, &corev1.ServiceAccount{}))
}

// awaitsDependency is true if a dependency is not Ready, and so has yet to bring what it brings.
func (r review) awaitsDependency(ctx context.Context, release *v1.HelmRelease) bool {
	return slices.ContainsFunc(release.Spec.DependsOn, func(ref v1.ObjectReference) bool {
		var dependency v1.HelmRelease
		if err := r.settings.Inputs.Objects.Get(ctx, ref.From(release.Namespace), &dependency); err != nil {
			return true
		}
		status := dependency.Status
		return status.ObservedGeneration != dependency.Generation || !meta.IsStatusConditionTrue(status.Conditions, v1.ConditionReady)
	})
}
