package process

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/policy"
)

// Policies watches the policies. It returns nil for a process that has only namespaced roles, and so cannot.
func (p *Process) Policies(ctx context.Context, namespaces client.Reader) (*policy.Store, error) {
	if !p.options.Scope.Watches("") && apierrors.IsForbidden(p.live.List(ctx, &v1.HelmReleasePolicyList{}, client.Limit(1))) {
		log.FromContext(ctx).Info("No policy is enforced here, as this service account may not list HelmReleasePolicies")
		return nil, nil
	}
	_, err := p.GetCache().GetInformer(ctx, &v1.HelmReleasePolicy{})
	return policy.NewStore(p.GetCache(), namespaces), err
}
