package reconciler

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/process"
	"github.com/helmward/helmward/internal/referenced"
)

// references reads what releases refer to: Secrets and ConfigMaps from contents, and all else from the caches.
type references struct {
	cached, live client.Reader
	inputs       inputs.Resolver
	scope        process.Scope
	contents     *referenced.Store
	pushes       *pushes
}

func newReferences(p *process.Process) *references {
	return &references{
		cached: p.GetClient(), live: p.Live(), inputs: p.Inputs, scope: p.Scope(), contents: referenced.NewStore(p.Live()),
		pushes: &pushes{seen: map[types.NamespacedName]push{}},
	}
}

// watch starts to follow the metadata of all Secrets and ConfigMaps in scope, and calls changed for each change.
func (r *references) watch(ctx context.Context, p *process.Process, changed func(inputs.Reference)) {
	failed := func(err error) { p.WatchFailed(ctx, err) }
	for _, kind := range []string{inputs.KindSecret, inputs.KindConfigMap} {
		for _, namespace := range r.scope.Namespaces() {
			go p.Cluster.WatchKind(ctx,
				cluster.Selection{Kind: corev1.SchemeGroupVersion.WithKind(kind), Namespace: namespace, MetadataOnly: true},
				referenced.Observer{Store: r.contents, Kind: kind, Namespace: namespace, Changed: changed, WatchFailed: failed})
		}
	}
}

// resolver returns one that, if thorough, asks the API server before it calls an object missing.
func (r *references) resolver(thorough bool) *inputs.Resolver {
	resolver := r.inputs
	resolver.Objects, resolver.PushedAt = referenceGetter{r, thorough}, r.pushes.at
	return &resolver
}

type referenceGetter struct {
	*references
	thorough bool
}

func (g referenceGetter) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	return g.cached.List(ctx, into, options...)
}

// Get shares the content of Secrets and ConfigMaps among its callers, which must not change it.
func (g referenceGetter) Get(ctx context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	if !g.scope.Watches(key.Namespace) {
		return g.live.Get(ctx, key, into)
	}
	switch into := into.(type) {
	case *corev1.Secret:
		return referenced.Get(ctx, g.contents, inputs.Reference{Kind: inputs.KindSecret, NamespacedName: key}, into, g.thorough)
	case *corev1.ConfigMap:
		return referenced.Get(ctx, g.contents, inputs.Reference{Kind: inputs.KindConfigMap, NamespacedName: key}, into, g.thorough)
	}
	err := g.cached.Get(ctx, key, into)
	if apierrors.IsNotFound(err) && g.thorough {
		return g.live.Get(ctx, key, into)
	}
	return err
}
