package webhook

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/inflight"
)

// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=create;patch;delete

const (
	// byDependency is the index that finds HelmReleases by what they depend on.
	byDependency = "dependsOn"
	// announceTimeout bounds how long an announcement may hold up an admission.
	announceTimeout = 2 * time.Second
)

// announcer tells the reconciler of updates that are being admitted, so that it does not deploy the part of an apply
// that has arrived before them. A nil announcer tells nobody.
type announcer struct {
	cached client.Reader
	writer client.Writer
}

// begin announces an update. old is nil on create.
func (a *announcer) begin(ctx context.Context, request Request, release, old *v1.HelmRelease) {
	a.send(ctx, inflight.Begin, request, release, old)
}

// refuse takes that back.
func (a *announcer) refuse(ctx context.Context, request Request, release, old *v1.HelmRelease) {
	a.send(ctx, inflight.Refuse, request, release, old)
}

type announcement func(ctx context.Context, writer client.Writer, stored *v1.HelmRelease) error

// send only logs a failure, which must not keep the update from being admitted.
func (a *announcer) send(ctx context.Context, write announcement, request Request, release, old *v1.HelmRelease) {
	if a == nil || old == nil || request.DryRun || request.caller != trusted || !changeOf(release, old).needsValidation {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), announceTimeout)
	defer cancel()
	if !gates.Settles(old) && !a.hasDependants(ctx, old) {
		return // No other object of the same apply can start a change that would have to wait for this one.
	}
	if err := write(ctx, a.writer, old); err != nil {
		log.FromContext(ctx).Info("Cannot tell the reconciler of an admission, so it will not wait for it", "error", err.Error())
	}
}

func (a *announcer) hasDependants(ctx context.Context, release *v1.HelmRelease) bool {
	var dependants v1.HelmReleaseList
	key := client.MatchingFields{byDependency: client.ObjectKeyFromObject(release).String()}
	return a.cached.List(ctx, &dependants, key, client.UnsafeDisableDeepCopy) != nil || len(dependants.Items) > 0
}

func dependenciesOf(object client.Object) (keys []string) {
	for _, ref := range object.(*v1.HelmRelease).Spec.DependsOn {
		keys = append(keys, ref.From(object.GetNamespace()).String())
	}
	return keys
}
