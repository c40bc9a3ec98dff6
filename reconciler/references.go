package reconciler

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/lru"
)

// referencesBudget bounds the content of Secrets and ConfigMaps that is kept.
const referencesBudget = 64 << 20

// references reads what releases refer to. Of Secrets and ConfigMaps only the metadata is watched; the content of
// one that is referred to is read when its resource version has changed.
type references struct {
	cached, live client.Reader
	inputs       inputs.Resolver
	contents     *lru.Cache[inputs.Reference, client.Object]
}

// resolver returns one that, if thorough, asks the API server before it calls an object missing.
func (r *references) resolver(thorough bool) *inputs.Resolver {
	resolver := r.inputs
	resolver.Objects = referenceGetter{r, thorough}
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
	switch into := into.(type) {
	case *corev1.Secret:
		return getContent(ctx, g, inputs.Reference{Kind: inputs.KindSecret, NamespacedName: key}, into)
	case *corev1.ConfigMap:
		return getContent(ctx, g, inputs.Reference{Kind: inputs.KindConfigMap, NamespacedName: key}, into)
	}
	err := g.cached.Get(ctx, key, into)
	if apierrors.IsNotFound(err) && g.thorough {
		return g.live.Get(ctx, key, into)
	}
	return err
}

func getContent[T any, P interface {
	*T
	client.Object
	Size() int
}](ctx context.Context, g referenceGetter, ref inputs.Reference, into P) error {
	watched := metadataOf(ref.Kind)
	err := g.cached.Get(ctx, ref.NamespacedName, watched)
	if err != nil && (!apierrors.IsNotFound(err) || !g.thorough) {
		return err
	}
	kept, ok := g.contents.Get(ref)
	if ok && err == nil && kept.GetUID() == watched.UID && !cluster.IsOlder(kept.GetResourceVersion(), watched.ResourceVersion) {
		*into = *kept.(P)
		return nil
	}
	if err := g.live.Get(ctx, ref.NamespacedName, into); err != nil {
		return err
	}
	into.SetAnnotations(nil)
	into.SetManagedFields(nil)
	copied := *into
	g.contents.Put(ref, P(&copied), int64(into.Size()))
	return nil
}
