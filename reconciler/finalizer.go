package reconciler

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	v1 "github.com/helmward/helmward/api/v1"
)

// setFinalizer writes only over the version that was decided on, whose labels put it in this shard.
func (p *pass) setFinalizer(ctx context.Context, present bool) error {
	hr := p.facts.HelmRelease
	patch := client.MergeFromWithOptions(hr.DeepCopy(), client.MergeFromWithOptimisticLock{})
	if present {
		controllerutil.AddFinalizer(hr, v1.Finalizer)
	} else {
		controllerutil.RemoveFinalizer(hr, v1.Finalizer)
	}
	if err := p.client.Patch(ctx, hr, patch); err != nil {
		return err
	}
	p.state.written, p.finalizerRemoved = hr.DeepCopy(), !present
	return nil
}
