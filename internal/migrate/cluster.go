package migrate

import (
	"cmp"
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmward/helmward/internal/documents"
)

// FromCluster converts the live releases of a namespace, or of all if that is empty, with their sources wherever
// those are. It only reads.
func FromCluster(ctx context.Context, config *rest.Config, namespace string) (Result, error) {
	config = rest.CopyConfig(config)
	// The warnings would say that the older APIs are deprecated.
	config.Timeout, config.QPS, config.WarningHandlerWithContext = time.Minute, -1, rest.NoWarnings{}
	cluster, err := client.New(config, client.Options{})
	if err != nil {
		return Result{}, err
	}
	var found []documents.Document
	for _, group := range []string{groupWeave, groupOperator, groupFlux} {
		releases, err := listReleases(ctx, cluster, group, namespace)
		if err != nil && !meta.IsNoMatchError(err) {
			return Result{}, fmt.Errorf("listing helmreleases.%s: %w", group, err)
		}
		for i := range releases {
			found = append(found, documents.Document{Object: &releases[i]})
		}
	}
	var failure error
	result := convert(found, namespace, func(wanted reference) *object {
		live, err := get(ctx, cluster, wanted)
		switch {
		case err == nil:
			return newObject(documents.Document{Object: live}, namespace)
		case apierrors.IsNotFound(err), meta.IsNoMatchError(err):
		case apierrors.IsForbidden(err) && wanted.kind == kindSecret:
			// A Secret is read only to advise on its keys, and a note says that it was not seen.
		default:
			failure = cmp.Or(failure, fmt.Errorf("reading %s: %w", wanted, err))
		}
		return nil
	})
	return result, failure
}

func listReleases(ctx context.Context, cluster client.Client, group, namespace string) ([]unstructured.Unstructured, error) {
	mapping, err := cluster.RESTMapper().RESTMapping(schema.GroupKind{Group: group, Kind: kindRelease})
	if err != nil {
		return nil, err
	}
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(mapping.GroupVersionKind)
	err = cluster.List(ctx, &list, client.InNamespace(namespace))
	return list.Items, err
}

func get(ctx context.Context, cluster client.Client, wanted reference) (*unstructured.Unstructured, error) {
	kind := schema.GroupKind{Group: groupSources, Kind: wanted.kind}
	if wanted.kind == kindSecret {
		kind.Group = ""
	}
	mapping, err := cluster.RESTMapper().RESTMapping(kind)
	if err != nil {
		return nil, err
	}
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(mapping.GroupVersionKind)
	return live, cluster.Get(ctx, client.ObjectKey{Namespace: wanted.namespace, Name: wanted.name}, live)
}
