package reconciler

import (
	"context"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
)

// report writes what has changed of the events, the status and the hash annotation.
func (p *pass) report(ctx context.Context, next step) error {
	if next.action == removeFinalizer || next.provisional && p.release.Status.ObservedGeneration == p.release.Generation {
		return nil
	}
	status := statusOf(p.release, p.seen, next)
	if status.Violations = p.violations(ctx, next); !equality.Semantic.DeepEqual(status, p.release.Status) {
		// Events go first: the status is what says that they have been sent.
		p.events().announce(ctx, p.release.Status, status)
		before := p.release.Generation
		if err := replaceStatus(ctx, p.client, p.release, status); err != nil {
			return err
		}
		if p.memo.written = p.release.DeepCopy(); p.release.Generation != before {
			return nil
		}
	}
	return p.stamp(ctx)
}

// stamp brings the annotation up to date after a referenced value has changed.
func (p *pass) stamp(ctx context.Context) error {
	hash := p.seen.values.SpecHash
	if hash == "" || p.release.Annotations[v1.SpecHashAnnotation] == hash {
		return nil
	}
	patch := client.MergeFromWithOptions(p.release.DeepCopy(), client.MergeFromWithOptimisticLock{})
	metav1.SetMetaDataAnnotation(&p.release.ObjectMeta, v1.SpecHashAnnotation, hash)
	if err := p.client.Patch(ctx, p.release, patch); err != nil {
		return fmt.Errorf("stamping the spec hash: %w", err)
	}
	p.memo.written = p.release.DeepCopy()
	return nil
}

// replaceStatus writes a whole status, and reads the answer into the object. It does not conflict with an edit of
// the spec, which the observed generation accounts for, but never lands on a namesake.
func replaceStatus[T client.Object, S any](ctx context.Context, writer client.Client, object T, status S) error {
	encoded, err := json.Marshal(status)
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `[{"op":"test","path":"/metadata/uid","value":%q},{"op":"add","path":"/status","value":%s}]`, object.GetUID(), encoded)
	if err := writer.Status().Patch(ctx, object, client.RawPatch(types.JSONPatchType, patch)); err != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	return nil
}
