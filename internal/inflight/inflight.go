// Package inflight lets the webhook tell the reconciler that an update of a HelmRelease is being admitted.
//
// The note cannot be on the HelmRelease, because a write to it would make the API server start the admission again. So
// it is a Lease beside the HelmRelease, which is deleted with it.
package inflight

import (
	"context"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	coordinationapply "k8s.io/client-go/applyconfigurations/coordination/v1"
	metaapply "k8s.io/client-go/applyconfigurations/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/record"
)

const (
	label = "helmward.io/admission"
	// longestSeconds outlasts any admission: the API server gives up on a write after 34 seconds.
	longestSeconds = 35
)

// Selector selects the Leases of this package.
func Selector() labels.Selector {
	return labels.SelectorFromSet(labels.Set{label: "true"})
}

// Key returns the namespace and the name of a release's Lease.
func Key(release *v1.HelmRelease) types.NamespacedName {
	return types.NamespacedName{Namespace: release.Namespace, Name: "helmward-admission-" + record.Token(release.Name)[:16]}
}

// holder names the generation that the update replaces. Once that is gone, the Lease no longer counts.
func holder(stored *v1.HelmRelease) string {
	return fmt.Sprint(stored.UID, "/", stored.Generation)
}

// Begin notes that an update of a stored release is being admitted.
func Begin(ctx context.Context, writer client.Writer, stored *v1.HelmRelease) error {
	key := Key(stored)
	owner := metaapply.OwnerReference().
		WithAPIVersion(v1.GroupVersion.String()).WithKind("HelmRelease").WithName(stored.Name).WithUID(stored.UID)
	spec := coordinationapply.LeaseSpec().
		WithHolderIdentity(holder(stored)).WithRenewTime(metav1.NowMicro()).WithLeaseDurationSeconds(longestSeconds)
	lease := coordinationapply.Lease(key.Name, key.Namespace).
		WithLabels(map[string]string{label: "true"}).WithOwnerReferences(owner).WithSpec(spec)
	return writer.Apply(ctx, lease, client.FieldOwner(cluster.FieldManager), client.ForceOwnership)
}

// Refuse notes that the update will not be stored.
func Refuse(ctx context.Context, writer client.Writer, stored *v1.HelmRelease) error {
	key := Key(stored)
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	return client.IgnoreNotFound(writer.Delete(ctx, lease))
}

// Until returns the time by which the admission that a Lease tells of will have ended. It returns zero if the update
// has been stored.
func Until(lease *coordinationv1.Lease, stored *v1.HelmRelease) time.Time {
	if lease.Spec.RenewTime == nil || ptr.Deref(lease.Spec.HolderIdentity, "") != holder(stored) {
		return time.Time{}
	}
	return lease.Spec.RenewTime.Add(longestSeconds * time.Second)
}

// Release returns the HelmRelease that a Lease is about.
func Release(lease metav1.Object) types.NamespacedName {
	key := types.NamespacedName{Namespace: lease.GetNamespace()}
	if owners := lease.GetOwnerReferences(); len(owners) > 0 {
		key.Name = owners[0].Name
	}
	return key
}
