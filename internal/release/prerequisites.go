package release

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/manifest"
	"github.com/helmward/helmward/internal/plan"
)

// createPrerequisites makes what the release needs but does not own: its namespaces, and what is in crds/.
func (e *execution) createPrerequisites(ctx context.Context, crds []*unstructured.Unstructured, p *plan.Plan) error {
	for _, name := range e.CreateNamespaces {
		namespace := namespaceObject(name)
		if slices.ContainsFunc(p.Apply, func(item plan.Item) bool { return item.ID() == namespace.ID() }) {
			e.options.Mark(namespace) // The chart has it too, and would otherwise find it in its way.
		}
		_, err := e.client.Create(ctx, namespace, cluster.WriteOptions{})
		if client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("creating namespace %s: %w", name, err)
		}
	}
	objects, err := e.client.Resolve(crds, e.options.Namespace, nil)
	if err != nil {
		return err
	}
	var written []*unstructured.Unstructured
	for _, object := range objects {
		wrote, err := e.applyCRD(ctx, object, e.UpgradeCRDs, e.WriteOptions)
		if err != nil {
			return err
		}
		if wrote {
			written = append(written, object.Unstructured)
		}
	}
	return e.awaitServed(manifest.Defined(written))
}

// namespaceObject is a namespace as Helm creates it.
func namespaceObject(name string) cluster.Object {
	namespace := coreObject("Namespace", "namespaces", "", name)
	namespace.SetLabels(map[string]string{"name": name})
	return namespace
}

// applyCRD creates an object of crds/, and with update also brings one that exists up to date. Nobody owns such an
// object, so it leaves one alone that another release has among its templates.
func (s *Session) applyCRD(
	ctx context.Context, object cluster.Object, update bool, options cluster.WriteOptions,
) (wrote bool, err error) {
	if !update {
		err = s.client.CreateShared(ctx, object, options)
	} else {
		var live metav1.Object
		live, err = s.client.GetMetadata(ctx, object)
		if live != nil && !plan.IsUnmarked(live) && !s.options.Owns(live) {
			s.warn(fmt.Sprintf("%s was not updated, as it belongs to release %s", object, plan.OwnerOf(live)))
			return false, nil
		}
		if err == nil {
			_, err = s.client.ApplyServerSide(ctx, object, options)
		}
	}
	if client.IgnoreAlreadyExists(err) != nil {
		return false, fmt.Errorf("applying %s: %w", object, err)
	}
	return err == nil, nil
}

// tryCRDs sends crds/ as a dry run. It is applied before there is a record, so a failure there makes no revision.
func (s *Session) tryCRDs(ctx context.Context, crds []*unstructured.Unstructured, update bool) error {
	objects, err := s.client.Resolve(crds, s.options.Namespace, nil)
	if err != nil {
		return err
	}
	for _, object := range objects {
		if _, err := s.applyCRD(ctx, object, update, cluster.WriteOptions{IgnoreUnknownFields: true, DryRun: true}); err != nil {
			return err
		}
	}
	return nil
}
