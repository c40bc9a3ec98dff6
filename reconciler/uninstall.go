package reconciler

import (
	"cmp"
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/helm"
)

func (p *pass) uninstall(ctx context.Context, next step) {
	session, skipHooks := p.session, p.situation().skipsDeleteHooks()
	p.memo.uninstalled = true
	p.start(ctx, next, func(pace *helm.Pace) error { return session.Uninstall(skipHooks, pace) })
}

// letGo removes the finalizer once there is nothing to uninstall.
func (p *pass) letGo(ctx context.Context) error {
	// The reconciler was away while the namespace was emptied.
	if status := p.release.Status; p.seen.evicted && p.release.Spec.DeletionPolicy != v1.DeletionPolicyOrphan && !p.memo.uninstalled &&
		len(p.seen.history) == 0 && len(status.History) > 0 {
		p.tellOfRemains(ctx, "Helm's records were deleted first, so any of its objects outside the namespace are left")
	}
	return p.setFinalizer(ctx, false)
}

// relinquish gives up an uninstall, and says what that leaves.
func (p *pass) relinquish(ctx context.Context) error {
	var remains []string
	session, err := p.ownSession(ctx)
	if err == nil {
		remains, err = session.Remains(p.release.Namespace)
	}
	left := "left outside the namespace: " + cmp.Or(strings.Join(remains, ", "), "nothing")
	if err != nil {
		left = "what is left cannot be told: " + err.Error()
	}
	p.tellOfRemains(ctx, left+"; "+p.seen.setback.verdict.message)
	return p.setFinalizer(ctx, false)
}

// tellOfRemains writes an event on the namespace, as none can be written in it any more.
func (p *pass) tellOfRemains(ctx context.Context, message string) {
	namespace := metadataOf(kindNamespace)
	// Without its UID the event is still written, but `kubectl describe` does not show it.
	_ = p.client.Get(ctx, client.ObjectKey{Name: p.release.Namespace}, namespace)
	message = "HelmRelease " + p.release.Name + " was not uninstalled; " + message
	log.FromContext(ctx).Info(message)
	events{p.client, corev1.ObjectReference{APIVersion: "v1", Kind: kindNamespace, Name: p.release.Namespace, UID: namespace.UID}}.
		send(ctx, string(p.release.UID), corev1.EventTypeWarning, v1.ReasonUninstallFailed, message)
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
