package cli

import (
	"context"
	"errors"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/gates"
	"github.com/helmward/helmward/internal/policy"
	"github.com/helmward/helmward/reconciler"
)

// errMovedOn says that what was rendered here is not the change that the status reports.
var errMovedOn = errors.New("the release's inputs have changed since its status was written; try again in a moment")

// OfStored prints the change that a stored release waits to make, and tells whether there is one.
func (d Diff) OfStored(ctx context.Context, name string) (isChange bool, err error) {
	objects, err := Connect(d.Config)
	if err != nil {
		return false, err
	}
	var release v1.HelmRelease
	if err := objects.Get(ctx, client.ObjectKey{Namespace: d.Tools.Namespace, Name: name}, &release); err != nil {
		return false, err
	}
	resolver := d.Tools.Inputs
	resolver.Objects, resolver.Accounts = objects, objects
	outlook := reportedOutlook(&release)
	if unread := unreadableSource(ctx, &resolver, &release); unread != "" {
		if d.Live {
			return false, liveNeedsChart(unread)
		}
		_, _ = fmt.Fprintln(d.Notes, "warning: this is only what the status says, as", unread)
	} else if outlook, err = d.previewStored(ctx, objects, &release); err != nil {
		return false, err
	}
	return differs(outlook), printOutlook(d.Out, &release, outlook)
}

// previewStored renders a stored release with the user's rights. The id and the gates of a pending change are those of the
// status, as the reconciler may see more.
func (d Diff) previewStored(ctx context.Context, objects client.Client, release *v1.HelmRelease) (reconciler.Outlook, error) {
	tools, config := d.Tools, d.Config
	target, err := cluster.New(config)
	if err != nil {
		return reconciler.Outlook{}, err
	}
	readable := &files{Client: objects}
	tools.Inputs.Objects, tools.Inputs.Accounts = readable, objects
	previewer := reconciler.Previewer{
		Client: readable, Inputs: &tools.Inputs, Helm: target, Pool: tools.Pool, Policies: policy.NewStore(readable, readable), Live: d.Live,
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
