// Package v1 holds the types of the helmward.io/v1 API.
//
// +kubebuilder:object:generate=true
// +groupName=helmward.io
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the group and version of this API.
var GroupVersion = schema.GroupVersion{Group: "helmward.io", Version: "v1"}

// AddToScheme registers the types of this API.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &HelmRelease{}, &HelmReleaseList{}, &ChartSource{}, &ChartSourceList{},
		&HelmReleasePolicy{}, &HelmReleasePolicyList{}, &HelmReleaseApproval{}, &HelmReleaseApprovalList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

const (
	// SpecHashAnnotation shows the hash of what shapes a release. It is a report: nothing is decided from it.
	SpecHashAnnotation = "helmward.io/spec-hash"
	// AdoptAnnotation with the value "true" lets a HelmRelease take over a Helm release that it did not install.
	AdoptAnnotation = "helmward.io/adopt"
	// SyncAnnotation with any new value has the sources of a HelmRelease, or a ChartSource, asked at once.
	SyncAnnotation = "helmward.io/sync"
	// VouchAnnotation vouches for a revision that was made or changed by hand. The status gives the value to
	// use, and only a user who may get that record may set it.
	VouchAnnotation = "helmward.io/vouch"
	// CRDRevisionAnnotation numbers the revisions of a CRD. Raise it with every change to the schema.
	CRDRevisionAnnotation = "helmward.io/crd-revision"
	// Finalizer keeps a HelmRelease until its Helm release is uninstalled.
	Finalizer = "helmward.io/uninstall"
)
