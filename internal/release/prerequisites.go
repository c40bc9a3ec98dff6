package release

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmward/helmward/internal/cluster"
	"github.com/helmward/helmward/internal/manifest"
	"github.com/helmward/helmward/internal/plan"
)

// createPrerequisites makes what the release needs but does not own: its namespaces, and what is in crds/.
func (e *execution) createPrerequisites(ctx context.Context, crds []*unstructured.Unstructured) error {
	for _, name := range e.CreateNamespaces {
		_, err := e.client.Create(ctx, namespaceObject(name), cluster.WriteOptions{})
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
		_, err = s.client.Create(ctx, object, options)
	} else {
		var live metav1.Object
		live, err = s.client.GetMetadata(ctx, object)
		if live != nil && !plan.IsUnmarked(live) && !s.options.Owns(live) {
			s.warn(fmt.Sprintf("%s was not updated, as it belongs to release %s", object, plan.OwnerOf(live)))
			return false, nil
		}
		if err == nil {
			err = s.client.ApplyServerSide(ctx, object, options)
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

// schemaLag is how long the API server may go on judging objects by the old schema of a CRD that has changed.
const schemaLag = 2 * time.Second

// awaitDefinition waits until the API server is ready for an object whose CRD the manifest has just created or changed.
// written says when that was, by the name of the CRD. The old schema would drop the new fields with only a warning.
func (e *execution) awaitDefinition(ctx context.Context, item plan.Item, written map[string]time.Time) error {
	at, isNew := written[item.Resource.GroupResource().String()]
	if !isNew {
		return nil
	}
	objects := []*unstructured.Unstructured{item.Unstructured}
	if _, unserved := e.client.Cluster().Place(objects, e.options.Namespace, time.Time{}); len(unserved) > 0 {
		return e.awaitServed(manifest.KindsOf(unserved))
	}
	options := e.WriteOptions
	options.DryRun, options.IgnoreUnknownFields = true, false
	return e.poll(e.control.State().Timeout, func() (string, error) {
		if time.Since(at) > schemaLag {
			return "", nil
		}
		warned := false
		_, err := e.client.Write(cluster.WithWarnings(ctx, func(string) { warned = true }), item.Object, item.Change(false), options)
		if warned || err != nil {
			return "the new schema of " + item.GetKind() + " to take effect", nil
		}
		return "", nil
	})
}

// awaitServed waits until the cluster serves some kinds. It polls, as discovery cannot be watched.
func (e *execution) awaitServed(kinds []schema.GroupVersionKind) error {
	if len(kinds) == 0 {
		return nil
	}
	return e.poll(e.control.State().Timeout, func() (string, error) {
		unserved, err := e.client.Cluster().FirstUnserved(kinds)
		if unserved != nil {
			return fmt.Sprintf("the kind %s to be served in %s", unserved.Kind, unserved.GroupVersion()), nil
		}
		return "", err
	})
}
