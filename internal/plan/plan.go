// Package plan works out what a revision would create, change and delete, and whether anything is in its way. It only
// reads.
package plan

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"helm.sh/helm/v3/pkg/release"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/manifest"
)

// Previous is a revision that may have left objects in the cluster.
type Previous struct {
	Objects []cluster.Object
	// Succeeded is true of the deployed revision, and false of the failed ones after it.
	Succeeded bool
}

// Request is what a plan is made from.
type Request struct {
	Owner    Owner
	Takeover Takeover
	// SkipForbidden leaves out the objects that the client may not read. Such a plan is only for looking at.
	SkipForbidden bool
	// Wanted are the objects of the new manifest, in the order of install.
	Wanted []cluster.Object
	// Hooks are those that the revision will run.
	Hooks []*release.Hook
	// Previous is oldest first.
	Previous []Previous
	// PreviousPruned says that the record of a failed revision among those has been pruned.
	PreviousPruned bool
	// RepeatsTakeover says that one of the previous revisions was a takeover from Argo CD.
	RepeatsTakeover bool
	// Unrecorded are objects of the release that no record knows of any more.
	Unrecorded []cluster.Object
}

// Plan is the writes that lead from what is in the cluster to a manifest.
type Plan struct {
	// Apply is in the order of install, and each object in it carries the release's marks.
	Apply []Item
	// Delete are the objects that only previous revisions have, in the order of deletion. Each is deleted only
	// if it is still ours when its turn comes.
	Delete []cluster.Object
	// Conflicts are the items of Apply that exist and are not ours. None of them may be written while that is so.
	Conflicts []*Conflict
	// Destructive names what holds data or other objects, and would be deleted or made anew.
	Destructive []string
	// Unread are the objects that SkipForbidden has left out.
	Unread []cluster.Object
	// Recreate are the items that the preflight has found to need making anew.
	Recreate []cluster.ID
	// Duplicates names what the manifest has more than once.
	Duplicates []string
	// FromArgoCD is true of an install over the objects of an Argo CD Application. That system is live, so the revision
	// runs no hook, and only patches: an apply would remove fields, and might thereby restart pods.
	FromArgoCD bool
	// Made is when the reading of the live objects began.
	Made time.Time
}

// Make reads the wanted objects, and those whose deletion would be destructive.
func Make(ctx context.Context, client *cluster.Client, request Request) (*Plan, error) {
	p := &Plan{Made: time.Now()}
	request.Wanted, p.Duplicates = cluster.MergeDuplicates(request.Wanted)
	if err := p.read(ctx, client, items(request), request.SkipForbidden); err != nil {
		return nil, err
	}
	for _, item := range p.Apply {
		if conflict := request.Owner.CheckItem(item, request.Takeover); conflict != nil {
			p.Conflicts = append(p.Conflicts, conflict)
		}
	}
	p.FromArgoCD = request.isFromArgoCD(p.Apply)
	if p.FromArgoCD {
		request.Hooks = nil
	}
	p.Delete = Obsolete(append([]Previous{{Objects: request.Unrecorded}}, request.Previous...), request.Wanted)
	endangered, err := replacedByHooks(client, request)
	if err != nil {
		return nil, err
	}
	for _, object := range slices.Concat(p.Delete, endangered) {
		if !destroysData(object) || slices.Contains(p.Destructive, object.String()) {
			continue
		}
		live, err := client.Get(ctx, object)
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, fmt.Errorf("reading %s: %w", object, err)
		}
		isHook := slices.Contains(endangered, object)
		if live != nil && live.GetDeletionTimestamp() == nil && (isHook || request.Owner.MayDelete(object, live)) {
			p.Destructive = append(p.Destructive, object.String())
		}
	}
	return p, nil
}

// maxReads is how many objects are read side by side.
const maxReads = 8

// read adds the items to the plan with their live forms. Of several failures it returns the first in the order of the
// items, so that the same input gets the same answer.
func (p *Plan) read(ctx context.Context, client *cluster.Client, items []Item, skipForbidden bool) error {
	var (
		failures = make([]error, len(items))
		reads    errgroup.Group
		failed   atomic.Bool
	)
	isSkipped := func(err error) bool { return skipForbidden && cluster.LacksRights(err) }
	reads.SetLimit(maxReads)
	for i := 0; i < len(items) && !failed.Load(); i++ {
		reads.Go(func() error {
			items[i].Live, failures[i] = client.Get(ctx, items[i].Object)
			if failures[i] != nil && !isSkipped(failures[i]) {
				failed.Store(true)
			}
			return nil
		})
	}
	_ = reads.Wait() // The failures are kept above.
	for i, item := range items {
		switch {
		case failures[i] == nil:
			p.Apply = append(p.Apply, item)
		case isSkipped(failures[i]):
			p.Unread = append(p.Unread, item.Object)
		default:
			return fmt.Errorf("reading %s: %w", item, failures[i])
		}
	}
	return nil
}

// Obsolete returns the newest form of each previous object that is not wanted, in the order of deletion.
func Obsolete(previous []Previous, wanted []cluster.Object) []cluster.Object {
	seen := map[cluster.ID]bool{}
	for _, object := range wanted {
		seen[object.ID()] = true
	}
	var obsolete []cluster.Object
	for _, revision := range slices.Backward(previous) {
		for _, object := range slices.Backward(revision.Objects) {
			if !seen[object.ID()] {
				seen[object.ID()] = true
				obsolete = append(obsolete, object)
			}
		}
	}
	SortForDeletion(obsolete)
	return obsolete
}

// replacedByHooks returns the objects of destructive kinds that a hook deletes, if they exist, before it makes its own.
func replacedByHooks(client *cluster.Client, request Request) ([]cluster.Object, error) {
	var objects []*unstructured.Unstructured
	for _, hook := range request.Hooks {
		if HoldsData(hook.Kind) && DeletesOn(hook, release.HookBeforeHookCreation) {
			objects = append(objects, manifest.Readable(hook.Manifest)...)
		}
	}
	return client.ResolveStored(objects, request.Owner.Namespace)
}
