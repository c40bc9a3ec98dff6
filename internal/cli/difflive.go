package cli

import (
	"context"
	"errors"
	"io"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/policy"
	"github.com/helmward/helmward/reconciler"
)

// errMovedOn says that what was rendered here is not the change that the status reports.
var errMovedOn = errors.New("the release's inputs have changed since its status was written; try again in a moment")

// DiffLive prints the change that a stored release waits to make, and tells whether there is one. It changes nothing.
func DiffLive(ctx context.Context, tools Tools, config *rest.Config, name string, out io.Writer) (differs bool, err error) {
	objects, err := Connect(config)
	if err != nil {
		return false, err
	}
	var release v1.HelmRelease
	if err := objects.Get(ctx, client.ObjectKey{Namespace: tools.Namespace, Name: name}, &release); err != nil {
		return false, err
	}
	outlook, err := previewLive(ctx, tools, config, objects, &release)
	if err != nil {
		return false, err
	}
	return outlook.Action != "", printOutlook(out, &release, outlook)
}

// previewLive renders a stored release with the user's rights. The id and the gates of a pending change are those of the
// status, as the reconciler may see more.
func previewLive(
	ctx context.Context, tools Tools, config *rest.Config, objects client.Client, release *v1.HelmRelease,
) (reconciler.Outlook, error) {
	target, err := cluster.New(config)
	if err != nil {
		return reconciler.Outlook{}, err
	}
	readable := &files{Client: objects}
	tools.Inputs.Objects = readable
	previewer := reconciler.Previewer{
		Client: readable, Inputs: &tools.Inputs, Helm: target, Pool: tools.Pool, Policies: policy.NewStore(readable, readable),
	}
	outlook, err := previewer.PreviewPending(ctx, release.DeepCopy())
	pending := release.Status.Pending
	if err != nil || pending == nil || outlook.Blocked {
		return outlook, err
	}
	if !gates.ID(outlook.ID).SameChange(gates.ID(pending.ID)) {
		return outlook, errMovedOn
	}
	// Until the reconciler has planned the change, its id does not say what that would destroy.
	if pending.Summary != "" {
		outlook.ID, outlook.Held = pending.ID, ""
	}
	return outlook, nil
}
