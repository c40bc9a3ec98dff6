package reconciler

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/helm"
)

func (p *pass) uninstall(ctx context.Context, next step) {
	// A hook cannot be created in a namespace that is going or gone, and would hold up its deletion.
	session, skipHooks := p.session, p.release.Spec.DisableHooks || len(p.seen.terminating)+len(p.seen.missing) > 0
	p.start(ctx, next, func(pace *helm.Pace) error { return session.Uninstall(skipHooks, pace) })
}

// setFinalizer writes only over the version that was decided on. After the finalizer is removed, the pass is over.
func (p *pass) setFinalizer(ctx context.Context, present bool) error {
	patch := client.MergeFromWithOptions(p.release.DeepCopy(), client.MergeFromWithOptimisticLock{})
	if present {
		controllerutil.AddFinalizer(p.release, v1.Finalizer)
	} else {
		controllerutil.RemoveFinalizer(p.release, v1.Finalizer)
	}
	if err := p.client.Patch(ctx, p.release, patch); err != nil {
		return err
	}
	if p.memo.written = p.release.DeepCopy(); !present {
		p.release = nil
	}
	return nil
}
