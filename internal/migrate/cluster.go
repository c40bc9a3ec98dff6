package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/documents"
	"github.com/helmward/helmward/internal/record"
)

// FromCluster converts the live releases of a namespace, or of all if that is empty, with their sources wherever
// those are. With names, it converts only those releases. It only reads.
func FromCluster(ctx context.Context, config *rest.Config, namespace string, names []string) (Result, error) {
	config = rest.CopyConfig(config)
	// The warnings would say that the older APIs are deprecated.
	config.Timeout, config.QPS, config.WarningHandlerWithContext = time.Minute, -1, rest.NoWarnings{}
	target, targetErr := cluster.New(config)
	objects, err := client.New(config, client.Options{})
	if err := errors.Join(err, targetErr); err != nil {
		return Result{}, err
	}
	var found []documents.Document
	var notes []string
	for _, kind := range []schema.GroupKind{
		{Group: groupWeave, Kind: kindRelease}, {Group: groupOperator, Kind: kindRelease}, {Group: groupFlux, Kind: kindRelease}, application,
	} {
		releases, err := list(ctx, objects, kind, namespace)
		switch {
		case kind == application && apierrors.IsForbidden(err):
			notes = append(notes, "the Applications of Argo CD were left out, as you may not list them")
		case err != nil && !meta.IsNoMatchError(err):
			return Result{}, fmt.Errorf("listing %ss.%s: %w", strings.ToLower(kind.Kind), kind.Group, err)
		}
		for i := range releases {
			if len(names) == 0 || slices.Contains(names, releases[i].GetName()) {
				found = append(found, documents.Document{Object: &releases[i]})
			}
		}
	}
	for _, name := range names {
		if !slices.ContainsFunc(found, func(d documents.Document) bool { return d.Object.GetName() == name }) {
			return Result{}, fmt.Errorf("found no HelmRelease and no Application called %q; check --namespace", name)
		}
	}
	var failure error
	c := newConversion()
	c.deployed = func(namespace, name string) (*record.Revision, error) {
		_, stored, err := readDeployed(ctx, target, namespace, name)
		return stored, err
	}
	c.fetch = func(wanted reference) *object {
		live, err := get(ctx, objects, wanted)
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
	}
	result := c.convert(found, namespace)
	result.Notes = append(result.Notes, notes...)
	return result, failure
}

func list(ctx context.Context, cluster client.Client, kind schema.GroupKind, namespace string) ([]unstructured.Unstructured, error) {
	mapping, err := cluster.RESTMapper().RESTMapping(kind)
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
